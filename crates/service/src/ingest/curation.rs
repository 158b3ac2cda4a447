//! The operator's corrections: merging and splitting agents.

use assay_model::{AgentId, Arrangement, Listing, Viewer, text};
use serde::Serialize;
use utoipa::ToSchema;

use super::Ingest;
use crate::access::require_operator;
use crate::views::AgentSummary;
use crate::{Error, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct Parts {
    /// What the agent's listings now make.
    pub agents: Vec<AgentSummary>,
}

impl Ingest {
    /// Makes `others` part of `survivor`, whose id, handle and description stand. Theirs then lead to it.
    pub async fn merge(&self, survivor: &str, others: &[String], viewer: Viewer) -> Result<AgentSummary> {
        require_operator(viewer)?;
        let (survivor, mut ids) = (self.directory.find_alone(survivor, viewer).await?, Vec::new());
        for other in others {
            ids.push(self.directory.find_alone(other, viewer).await?.agent.id.clone());
        }
        ids.retain(|id| *id != survivor.agent.id);
        if ids.is_empty() {
            return Err(Error::invalid(
                "agents",
                format!("name an agent other than `{}` to merge into it", survivor.agent.handle),
            ));
        }
        self.store.merge_agents(&survivor.agent.id, &ids, self.clock.now()).await?;
        Ok(AgentSummary::of(&*self.directory.find_alone(&survivor.agent.id.0, viewer).await?))
    }

    /// Sets one of an agent's listings apart for good. With none named, undoes the operator's merges and splits of it.
    pub async fn split(&self, agent: &str, listing: Option<&str>, viewer: Viewer) -> Result<Parts> {
        require_operator(viewer)?;
        let agent = self.directory.find_alone(agent, viewer).await?.agent.clone();
        let listings: Vec<Listing> =
            self.store.listings_of(&agent.id).await?.into_iter().map(|record| record.listing).collect();
        let is_chosen = |known: &Listing| match listing {
            Some(name) => {
                [&known.key, &known.source, &format!("{}:{}", known.source, known.key)].contains(&&name.to_owned())
            }
            None => known.arrangement.is_some(),
        };
        let names = || {
            listings
                .iter()
                .take(12)
                .map(|known| format!("`{}:{}`", known.source, text::excerpt(&known.key, 200)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let refusal = match (listings.iter().filter(|known| is_chosen(known)).count(), listing) {
            (0, None) if listings.len() == 1 => Some(format!(
                "`{}` has only one listing; to bring back one that was set apart, split the agent that it became",
                agent.handle
            )),
            (0, None) => {
                Some(format!("`{}` was not merged by hand; name the listing to set apart: {}", agent.handle, names()))
            }
            (1, Some(_)) if listings.len() == 1 => Some(format!("`{}` has only that listing", agent.handle)),
            (0 | 2.., Some(_)) => Some(format!("name exactly one of the listings of `{}`: {}", agent.handle, names())),
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(Error::invalid("listing", refusal));
        }
        let arrangement = listing.map(|_| Arrangement::Apart);
        let ids: Vec<AgentId> = self.store.rearrange(&agent.id, is_chosen, arrangement, self.clock.now()).await?;
        let mut agents = Vec::new();
        for id in ids {
            match self.directory.find_alone(&id.0, viewer).await {
                Err(Error::NotFound(_)) => {}
                found => agents.push(AgentSummary::of(&*found?)),
            }
        }
        Ok(Parts { agents })
    }
}
