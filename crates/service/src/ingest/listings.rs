//! Adding and removing the operator's own agents.

use assay_model::{EndpointUrl, Listing, Protocol, RealCall, Record, Target, Viewer, Visibility, text};
use assay_store::ListingOrigin;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Ingest;
use crate::access::require_operator;
use crate::blocklist::BLOCKED;
use crate::fleet::{OWNED_BY_TABLE, own_endpoints};
use crate::views::AgentSummary;
use crate::{Error, Result};

/// An endpoint that the operator vouches for. Adding its URL again replaces these settings.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    pub url: EndpointUrl,
    /// Defaults to the name that the agent gives itself.
    pub name: Option<String>,
    /// Detected if absent.
    pub protocol: Option<Protocol>,
    /// Its code, whose signals then count for it.
    pub repository: Option<EndpointUrl>,
    /// Whether anyone but the operator may see it.
    #[serde(default)]
    pub public: bool,
    #[serde(default)]
    pub call: RealCall,
}

impl Ingest {
    pub async fn add(&self, addition: Addition, viewer: Viewer) -> Result<AgentSummary> {
        require_operator(viewer)?;
        if self.blocker.covers(&addition.url).await? {
            return Err(Error::invalid("url", format!("{BLOCKED}; `assay unblock` lets it back")));
        }
        let key = addition.url.key();
        if self.fleet.owned_keys().await?.contains(&key) {
            return Err(Error::invalid("url", OWNED_BY_TABLE));
        }
        let raw =
            serde_json::to_string(&Addition { call: RealCall::default(), ..addition.clone() }).unwrap_or_default();
        let listing = Listing {
            key: key.clone(),
            name: addition.name.map(|name| text::excerpt(&name, 200)).filter(|name| !name.is_empty()),
            protocol: addition.protocol,
            repository: addition.repository.map(String::from),
            targets: vec![Target { call: addition.call, ..Target::new(addition.url, addition.protocol) }],
            ..Listing::default()
        };
        let visibility = if addition.public { Visibility::Public } else { Visibility::Private };
        let saved = self
            .store
            .save_listings(
                vec![Record { listing: listing.adopted(visibility), raw }],
                ListingOrigin::Operator,
                self.clock.now(),
            )
            .await?
            .pop();
        Ok(AgentSummary::of(
            &*self
                .directory
                .find_alone(&saved.and_then(|saved| saved.agent).map_or(key, |handle| handle.0), viewer)
                .await?,
        ))
    }

    /// Returns the agent as it last was.
    pub async fn remove(&self, agent: &str, viewer: Viewer) -> Result<AgentSummary> {
        require_operator(viewer)?;
        let entry = self.directory.find_alone(agent, viewer).await?;
        // It would come back at the next reload as a new agent, whose first version needs no approval.
        let owned = self.fleet.owned_keys().await?;
        if own_endpoints(&entry).any(|endpoint| owned.contains(&endpoint.target.url.key())) {
            return Err(Error::invalid(
                "agent",
                "it is in the fleet; take its table out of the settings, and `assay serve` retires it",
            ));
        }
        self.store.remove_agent(&entry.agent.id, self.clock.now()).await?;
        Ok(AgentSummary::of(&entry))
    }
}
