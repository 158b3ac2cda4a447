//! Assay's use cases and recurring jobs. Each exists once, here; the CLI, REST, AXL, MCP and pages only translate.

mod backfill;
mod backup;
mod boards;
mod catalog;
mod check;
mod collecting;
mod crawling;
mod curation;
mod error;
mod feedback;
mod finding;
mod fleet;
mod importing;
mod index;
mod jobs;
mod ledger;
mod listings;
mod methodologies;
mod probing;
mod queries;
mod semantic;
mod settings;
mod snapshots;
mod tidying;
mod tokens;
pub mod views;

use std::sync::Arc;

use assay_model::{EndpointId, Probe};
use assay_net::Client;
use assay_probe::Prober;
use assay_store::{Database, Store};
use jiff::Timestamp;

pub use backup::restore;
pub use boards::{
    BacktestQuery, ChangeQuery, DayQuery, Direction, ForecastQuery, MoverQuery, RecentScores, TREND_DAYS,
};
pub use check::{Check, CheckReport};
pub use collecting::{CollectReport, CollectorSettings};
pub use crawling::CrawlReport;
pub use curation::{Block, BlockChange, BlockList, Parts};
pub use error::{Error, Result};
pub use feedback::{FeedbackSummary, Outcome, Receipt};
pub use fleet::{AlertSettings, Credentials, Fleet, Member, OAuth, Policy, RegistryQuery, Secret};
pub use importing::{Change, ImportFile, ImportOptions, ImportReport};
pub use ledger::{Answered, Capabilities, ChainReport, Dollars, LedgerSettings, Pricing, Registration, TaskQuery};
pub use listings::Addition;
pub use methodologies::Methodologies;
pub use probing::SweepReport;
pub use settings::{Need, Settings, SourceSettings};
pub use snapshots::SnapshotSettings;
pub use tokens::{Role, TokenView};

/// Hears how much of a long job is done, and of how much where that is known.
pub type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

#[derive(Clone)]
pub struct Service(Arc<Inner>);

struct Inner {
    settings: Settings,
    store: Store,
    prober: Prober,
    methodologies: Methodologies,
    index: index::Follower,
    boards: boards::Cache,
    ledger: ledger::Shared,
    fleet: fleet::Shared,
    model: tokio::sync::OnceCell<assay_semantic::Model>,
    probing: probing::Shared,
    /// By the time that the read model has for each.
    latest_probes: quick_cache::sync::Cache<(EndpointId, Timestamp), Arc<Probe>>,
    /// Held while posts are summed up, so that a later sum is of more posts.
    summing: tokio::sync::Mutex<()>,
}

impl Service {
    pub async fn open(database: &Database, settings: Settings) -> Result<Self> {
        Ok(Self(Arc::new(Inner {
            methodologies: Methodologies::load(&settings.methodology_files)?,
            store: Store::open(database).await?,
            prober: settings.prober(),
            index: index::Follower::default(),
            boards: boards::Cache::default(),
            fleet: fleet::Shared::new(settings.fleet.clone()),
            ledger: ledger::Shared::new(&settings.ledger.anchors),
            model: tokio::sync::OnceCell::new(),
            probing: probing::Shared::default(),
            latest_probes: quick_cache::sync::Cache::new(10_000),
            summing: tokio::sync::Mutex::default(),
            settings,
        })))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn methodologies(&self) -> &Methodologies {
        &self.0.methodologies
    }

    pub async fn close(&self) {
        self.store().close().await;
    }

    fn store(&self) -> &Store {
        &self.0.store
    }

    fn client(&self) -> &Client {
        &self.0.prober.client
    }
}
