//! Wallets' reputations, on the agents that they own.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use assay_ledger::{Citation, CitationVerdict, TagSummary, Wallet};
use assay_model::Viewer;
use assay_search::Entry;

use super::{Ledger, owner_of};
use crate::views::{AgentSummary, CitationView, Named, Party, ReputationView};
use crate::{Error, Result};

const CITATIONS_SHOWN: usize = 50;

impl Ledger {
    /// Of a wallet, or of an agent's owner.
    pub async fn reputation(&self, name: &str, viewer: Viewer) -> Result<ReputationView> {
        self.view_reputation(self.wallet_named(name, viewer).await?, viewer).await
    }

    /// The agents with the most weight of citations in the last week.
    pub async fn trending(&self, viewer: Viewer) -> Result<Vec<(AgentSummary, u64)>> {
        let (since, mut gains) =
            (self.clock.now() - Duration::from_hours(7 * 24), HashMap::<Wallet, (f64, u64)>::new());
        self.directory.index().await?;
        let ledger = self.log.current().await?.read();
        for citation in ledger.web.all_citations().iter().rev().take_while(|citation| since < citation.at) {
            if let (CitationVerdict::Counted, weight) = ledger.web.weigh(citation) {
                let gain = gains.entry(citation.to).or_default();
                *gain = (gain.0 + weight, gain.1 + 1);
            }
        }
        drop(ledger);
        let mut gains: Vec<_> = gains.into_iter().collect();
        gains.sort_unstable_by(|(a, of_a), (b, of_b)| of_b.0.total_cmp(&of_a.0).then(a.cmp(b)));
        let owned = gains
            .into_iter()
            .filter_map(|(wallet, (_, count))| Some((AgentSummary::of(&*self.owned_by(wallet, viewer)?), count)));
        Ok(owned.take(20).collect())
    }

    pub(crate) async fn reputation_of(&self, entry: &Entry, viewer: Viewer) -> Result<Option<ReputationView>> {
        match owner_of(entry) {
            Some(wallet) => self.view_reputation(wallet, viewer).await.map(Some),
            None => Ok(None),
        }
    }

    /// On the identity that it was listed by, and those that its owner holds.
    pub(crate) async fn chain_feedback(&self, entry: &Entry) -> Result<Vec<TagSummary>> {
        let chain = &self.log.current().await?.read().chain;
        let listed =
            || entry.agent.profile.same_as.as_ref()?.strip_prefix(&format!("erc8004:{}:", chain.id()?))?.parse().ok();
        let identities: BTreeSet<u64> =
            owner_of(entry).into_iter().flat_map(|wallet| chain.identities_of(wallet)).chain(listed()).collect();
        Ok(chain.feedback_on(&identities))
    }

    pub(super) async fn wallet_named(&self, name: &str, viewer: Viewer) -> Result<Wallet> {
        match name.parse() {
            Ok(wallet) => Ok(wallet),
            Err(fault) if name.starts_with("0x") && name.len() > 32 => Err(Error::invalid("wallet", fault)),
            Err(_) => owner_of(&*self.directory.find(name, viewer).await?).ok_or_else(|| {
                Error::NotFound("no wallet owns that agent, so it is class 0; its keeper can claim it".to_owned())
            }),
        }
    }

    /// As the read model last stood.
    pub(super) fn party(&self, wallet: Wallet, viewer: Viewer) -> Party {
        Party { wallet, agent: self.owned_by(wallet, viewer).as_deref().map(Named::of) }
    }

    fn owned_by(&self, wallet: Wallet, viewer: Viewer) -> Option<std::sync::Arc<Entry>> {
        let id = self.owners.agent_of(wallet)?;
        self.directory.as_it_stands(&id, viewer).filter(|entry| owner_of(entry) == Some(wallet))
    }

    async fn view_reputation(&self, wallet: Wallet, viewer: Viewer) -> Result<ReputationView> {
        self.directory.index().await?;
        let (record, believed, [received, given]) = {
            let graph = &self.log.current().await?.read().web;
            let latest = |is_own: &dyn Fn(&&Citation) -> bool| -> Vec<_> {
                graph
                    .citations(wallet)
                    .rev()
                    .filter(is_own)
                    .take(CITATIONS_SHOWN)
                    .map(|it| (it.clone(), graph.weigh(it)))
                    .collect()
            };
            (
                graph.reputation(wallet),
                graph.is_believed(wallet),
                [latest(&|it| it.to == wallet), latest(&|it| it.to != wallet)],
            )
        };
        let view =
            |(Citation { from, to, seq, at, block, .. }, (verdict, weight)): (Citation, (CitationVerdict, f64))| {
                let party = self.party(if to == wallet { from } else { to }, viewer);
                CitationView { party, verdict, reason: verdict.to_string(), weight, seq, at, block }
            };
        Ok(ReputationView {
            party: self.party(wallet, viewer),
            trust_class: record.class(),
            trust_class_name: record.class_name().to_owned(),
            score: (self.owners.score(record) * 1e4).round() / 1e4,
            record,
            needs: record.needs(),
            anchored: !self.settings.ledger.anchors.is_empty(),
            believed,
            citations_received: received.into_iter().map(view).collect(),
            citations_given: given.into_iter().map(view).collect(),
        })
    }
}
