//! The ledger: taking signed statements in, and answering about tasks and reputations.

mod chain;
mod claims;
mod form;
mod log;
mod owners;
mod registration;
mod reputation;
mod rpc;
mod tasks;

use std::sync::Arc;

use assay_ledger::{Act, Event, LedgerState, Listed, Signed};
use assay_model::{Clock, Listing, ListingState, Record, Viewer};
use assay_net::Client;
use assay_store::Store;
use quick_cache::sync::Cache;

pub use chain::ChainReport;
pub use form::{Capabilities, Dollars, Pricing, Registration};
pub(crate) use log::Log;
pub(crate) use owners::{Owners, owner_of};
pub use registration::Answered;
pub use tasks::TaskQuery;

use crate::access::refuse_reader;
use crate::blocklist::Blocker;
use crate::context::Context;
use crate::directory::Directory;
use crate::views::{Acknowledgement, LedgerSummary};
use crate::{Result, Settings};

pub(crate) struct Ledger {
    store: Store,
    settings: Arc<Settings>,
    client: Client,
    clock: Clock,
    log: Arc<Log>,
    owners: Arc<Owners>,
    blocker: Arc<Blocker>,
    directory: Arc<Directory>,
    /// The files that claims have pointed to of late.
    proofs: Cache<url::Url, claims::Fetched>,
}

impl Ledger {
    pub fn new(
        context: &Context,
        log: &Arc<Log>,
        owners: &Arc<Owners>,
        blocker: &Arc<Blocker>,
        directory: &Arc<Directory>,
    ) -> Self {
        Self {
            store: context.store.clone(),
            settings: context.settings.clone(),
            client: context.client.clone(),
            clock: context.clock.clone(),
            log: log.clone(),
            owners: owners.clone(),
            blocker: blocker.clone(),
            directory: directory.clone(),
            proofs: Cache::new(1000),
        }
    }

    pub async fn summary(&self) -> Result<LedgerSummary> {
        self.log.open().await?;
        let ledger = self.log.as_it_stands().read();
        let ((length, head), index) = (ledger.head(), ledger.index().unwrap_or_default().to_owned());
        Ok(LedgerSummary { index, length, head, anchors: self.settings.ledger.anchors.clone() })
    }

    /// Takes a signed message into the log, or refuses it and changes nothing.
    pub async fn submit(&self, signed: Signed, viewer: Viewer) -> Result<Acknowledgement> {
        refuse_reader(viewer)?;
        let (statement, id) = (signed.open()?, signed.id());
        let (wallet, act) = (statement.wallet, &statement.act);
        // It is judged again as it is appended, but must not cost a request or a quota unless it can pass.
        self.log.current().await?.read().admit(&statement, id, self.clock.now())?;
        statement.check_limits(self.clock.now())?;
        let grant = match act {
            Act::Register(details) => {
                self.admit_registration(Some(wallet), details, None, viewer).await.map(|_| None)?
            }
            Act::Claim { agent } => Some(self.examine_claim(agent, wallet, viewer).await?),
            _ => None,
        };
        let compose = |ledger: &LedgerState, at| {
            ledger.admit(&statement, id, at)?;
            let listing = match (act, ledger.listing(wallet)) {
                (Act::Withdraw {}, Some(listed)) => {
                    Some(Listing { state: ListingState::Deleted, ..listed.listing(None, at) })
                }
                (_, earlier) => Listed::after(earlier, wallet, act, grant.as_ref(), at)
                    .map(|listed| listed.listing(Some(wallet), at)),
            };
            let event = grant
                .clone()
                .map_or_else(|| Event::Signed(signed.clone()), |grant| Event::Granted { claim: signed.clone(), grant });
            Ok((vec![event], Vec::from_iter(listing.map(|listing| Record { listing, raw: signed.message.clone() }))))
        };
        let (seq, hash) = self.log.append(compose).await?;

        let citation = {
            let graph = &self.log.as_it_stands().read().web;
            graph
                .citations(wallet)
                .next_back()
                .filter(|citation| citation.seq == seq)
                .map(|citation| graph.weigh(citation).0)
        };
        let task = match act.task().or(matches!(act, Act::Offer(_)).then_some(id)) {
            Some(task) => Some(self.task(task, viewer).await?),
            None => None,
        };
        self.directory.index().await?;
        Ok(Acknowledgement { seq, hash, signer: self.party(wallet, viewer), task, citation })
    }
}
