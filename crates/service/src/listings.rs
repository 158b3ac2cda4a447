//! The operator's changes to the index: add, import and remove.

use std::path::Path;

use assay_model::{
    EndpointUrl, Listing, OPERATOR_SOURCE, Protocol, RealCall, Record, Tally, Target, Viewer, Visibility, text,
};
use assay_sources::Batch;
use assay_store::Arrival;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::views::AgentSummary;
use crate::{Error, Progress, Result, Service};

/// An endpoint that the operator vouches for. Adding its URL again replaces these settings.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    pub url: EndpointUrl,
    /// Defaults to the name that the agent gives itself.
    pub name: Option<String>,
    /// Detected if absent.
    pub protocol: Option<Protocol>,
    /// Whether anyone but the operator may see it.
    #[serde(default)]
    pub public: bool,
    #[serde(default)]
    pub call: RealCall,
}

/// A file that has been read in full, so that a bad one is refused before anything changes.
pub struct ListingFile {
    name: String,
    batch: Batch,
}

#[derive(Debug, Serialize)]
pub struct ImportReport {
    pub file: String,
    #[serde(flatten)]
    pub tally: Tally,
}

impl ListingFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let unreadable =
            |reason: &dyn std::fmt::Display| Error::invalid("file", format!("cannot read {name}: {reason}"));
        let text = assay_sources::read_text(path).map_err(|error| unreadable(&error))?;
        let batch = assay_sources::read_listings(&text).map_err(|error| unreadable(&error))?;
        Ok(Self { name, batch })
    }

    /// Takes its listings as the operator's own, so that their URLs may be private.
    pub fn adopted(mut self, visibility: Visibility) -> Self {
        let adopt = |record: Record| Record { listing: record.listing.adopted(visibility), ..record };
        self.batch.records = self.batch.records.into_iter().map(adopt).collect();
        self
    }
}

impl Service {
    pub async fn add(&self, addition: Addition, viewer: Viewer) -> Result<AgentSummary> {
        require_operator(viewer)?;
        let key = addition.url.key();
        let raw =
            serde_json::to_string(&Addition { call: RealCall::default(), ..addition.clone() }).unwrap_or_default();
        let listing = Listing {
            key: key.clone(),
            name: addition.name.map(|name| text::excerpt(&name, 200)).filter(|name| !name.is_empty()),
            protocol: addition.protocol,
            targets: vec![Target { call: addition.call, ..Target::new(addition.url, addition.protocol) }],
            ..Listing::default()
        };
        let visibility = if addition.public { Visibility::Public } else { Visibility::Private };
        self.save(vec![Record { listing: listing.adopted(visibility), raw }], Arrival::Operator).await?;
        let id = self.store().agent_listed_as(OPERATOR_SOURCE, &key).await?.map_or(key, |id| id.0);
        Ok(AgentSummary::of(&*self.find(&id, viewer).await?))
    }

    pub async fn import(&self, file: ListingFile, progress: Progress<'_>) -> Result<ImportReport> {
        // Small enough that a running server's writes are never kept waiting for long.
        const RECORDS_PER_WRITE: usize = 1024;
        let Batch { records, left_out: mut tally } = file.batch;
        let total = records.len();
        let mut records = records.into_iter();
        while records.len() > 0 {
            tally.absorb(self.save(records.by_ref().take(RECORDS_PER_WRITE).collect(), Arrival::Operator).await?);
            progress((total - records.len()) as u64, Some(total as u64));
        }
        Ok(ImportReport { file: file.name, tally })
    }

    /// Returns the agent as it last was.
    pub async fn remove(&self, agent: &str, viewer: Viewer) -> Result<AgentSummary> {
        require_operator(viewer)?;
        let entry = self.find(agent, viewer).await?;
        self.store().remove_agent(&entry.agent.id, Timestamp::now()).await?;
        self.0.index.invalidate();
        Ok(AgentSummary::of(&entry))
    }

    pub(crate) async fn save(&self, records: Vec<Record>, arrival: Arrival) -> Result<Tally> {
        let tally = self.store().save_listings(records, arrival, Timestamp::now()).await?;
        self.0.index.invalidate();
        self.0.probing.new_work.notify_one();
        Ok(tally)
    }
}

fn require_operator(viewer: Viewer) -> Result<()> {
    if viewer == Viewer::Operator { Ok(()) } else { Err(Error::OperatorOnly) }
}
