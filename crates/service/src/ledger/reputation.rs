//! Wallets' reputations, on the agents that they own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use assay_ledger::{Citation, TagSummary, Verdict, Wallet};
use assay_model::{AgentId, Reputation, Viewer};
use assay_scoring::FactValue;
use assay_search::Entry;
use jiff::Timestamp;

use crate::views::{AgentSummary, CitationView, Named, Party, ReputationView};
use crate::{Error, Result, Service};

const CITATIONS_SHOWN: usize = 50;

impl Service {
    /// Of a wallet, or of an agent's owner.
    pub async fn reputation(&self, name: &str, viewer: Viewer) -> Result<ReputationView> {
        self.view_reputation(self.wallet_named(name, viewer).await?, viewer).await
    }

    /// The agents with the most weight of citations in the last week.
    pub async fn trending(&self, viewer: Viewer) -> Result<Vec<(AgentSummary, u64)>> {
        let (since, mut gains) =
            (Timestamp::now() - Duration::from_hours(7 * 24), HashMap::<Wallet, (f64, u64)>::new());
        self.index().await?;
        let book = self.book().await?.read();
        for citation in book.web.all_citations().iter().rev().take_while(|citation| since < citation.at) {
            if let (Verdict::Counted, weight) = book.web.weigh(citation) {
                let gain = gains.entry(citation.to).or_default();
                *gain = (gain.0 + weight, gain.1 + 1);
            }
        }
        drop(book);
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
        let chain = &self.book().await?.read().chain;
        let listed =
            || entry.agent.profile.same_as.as_ref()?.strip_prefix(&format!("erc8004:{}:", chain.id()?))?.parse().ok();
        let identities: BTreeSet<u64> =
            owner_of(entry).into_iter().flat_map(|wallet| chain.identities_of(wallet)).chain(listed()).collect();
        Ok(chain.feedback_on(&identities))
    }

    /// The agents whose owners' reputations have changed since this was last asked.
    pub(crate) fn reputations_to_show(&self) -> HashSet<AgentId> {
        let (shared, now) = (&self.0.ledger, Timestamp::now());
        let changed = shared.book.write().web.take_changed();
        let (owners, mut faded_at) = (shared.owners.lock(), shared.faded_at.lock());
        if now < *faded_at + Duration::from_hours(1) {
            return changed.iter().filter_map(|wallet| owners.get(wallet).cloned()).collect();
        }
        *faded_at = now;
        owners.values().cloned().collect()
    }

    pub(crate) fn add_reputation(&self, entry: &mut Entry, now: Timestamp) {
        entry.reputation = owner_of(entry).map(|wallet| {
            self.0.ledger.owners.lock().insert(wallet, entry.agent.id.clone());
            let reputation = self.0.ledger.book.read().web.reputation(wallet);
            (reputation, self.score_reputation(reputation, now))
        });
    }

    pub(super) async fn wallet_named(&self, name: &str, viewer: Viewer) -> Result<Wallet> {
        match name.parse() {
            Ok(wallet) => Ok(wallet),
            Err(fault) if name.starts_with("0x") && name.len() > 32 => Err(Error::invalid("wallet", fault)),
            Err(_) => owner_of(&*self.find(name, viewer).await?).ok_or_else(|| {
                Error::NotFound("no wallet owns that agent, so it is class 0; its keeper can claim it".to_owned())
            }),
        }
    }

    /// As the read model last stood.
    pub(super) fn party(&self, wallet: Wallet, viewer: Viewer) -> Party {
        Party { wallet, agent: self.owned_by(wallet, viewer).as_deref().map(Named::of) }
    }

    fn owned_by(&self, wallet: Wallet, viewer: Viewer) -> Option<std::sync::Arc<Entry>> {
        let id = self.0.ledger.owners.lock().get(&wallet).cloned()?;
        self.0.index.as_it_stands().read().find(&id.0, viewer).filter(|entry| owner_of(entry) == Some(wallet)).cloned()
    }

    async fn view_reputation(&self, wallet: Wallet, viewer: Viewer) -> Result<ReputationView> {
        self.index().await?;
        let (record, believed, [received, given]) = {
            let web = &self.book().await?.read().web;
            let latest = |is_own: &dyn Fn(&&Citation) -> bool| -> Vec<_> {
                web.citations(wallet)
                    .rev()
                    .filter(is_own)
                    .take(CITATIONS_SHOWN)
                    .map(|it| (it.clone(), web.weigh(it)))
                    .collect()
            };
            (
                web.reputation(wallet),
                web.is_believed(wallet),
                [latest(&|it| it.to == wallet), latest(&|it| it.to != wallet)],
            )
        };
        let view = |(Citation { from, to, seq, at, block, .. }, (verdict, weight)): (Citation, (Verdict, f64))| {
            let party = self.party(if to == wallet { from } else { to }, viewer);
            CitationView { party, verdict, reason: verdict.to_string(), weight, seq, at, block }
        };
        Ok(ReputationView {
            party: self.party(wallet, viewer),
            trust_class: record.class(),
            trust_class_name: record.class_name().to_owned(),
            score: (self.score_reputation(record, Timestamp::now()) * 1e4).round() / 1e4,
            record,
            needs: record.needs(),
            anchored: !self.settings().ledger.anchors.is_empty(),
            believed,
            citations_received: received.into_iter().map(view).collect(),
            citations_given: given.into_iter().map(view).collect(),
        })
    }

    fn score_reputation(&self, reputation: Reputation, now: Timestamp) -> f64 {
        let facts = |it: &Reputation| it.facts(now).map(|(name, value)| (name, FactValue::Number(value))).collect();
        self.methodologies().reputation.assess(&[reputation], facts).first().and_then(|it| it.unrounded).unwrap_or(0.0)
    }
}

pub(crate) fn owner_of(entry: &Entry) -> Option<Wallet> {
    entry.agent.profile.owner.as_ref()?.wallet.parse().ok()
}
