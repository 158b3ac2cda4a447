//! How listings and signals get in: by crawls, collectors, files, the catalog and the operator's own hand.

mod catalog;
mod collect;
mod crawl;
mod curation;
mod import;
mod listings;
mod own;

use std::sync::Arc;

use assay_model::{Clock, Viewer};
use assay_net::Client;
use assay_store::Store;

pub use collect::CollectReport;
pub(crate) use collect::{POSTS_KEPT, collect_job_name};
pub use crawl::CrawlReport;
pub(crate) use crawl::{crawl_job_name, explain as explain_crawl_error, next_crawl};
pub use curation::Parts;
pub use import::{Change, ImportFile, ImportOptions, ImportReport, Unprobed};
pub use listings::Addition;
pub use own::{DefinedIn, OwnAgent};

use crate::blocklist::Blocker;
use crate::context::Context;
use crate::directory::Directory;
use crate::fleet::FleetMonitor;
use crate::leases::Leases;
use crate::rankings::Rankings;
use crate::views::{CollectorView, SourceList, SourceView};
use crate::{Result, Settings};

pub(crate) struct Ingest {
    store: Store,
    settings: Arc<Settings>,
    client: Client,
    clock: Clock,
    leases: Arc<Leases>,
    blocker: Arc<Blocker>,
    directory: Arc<Directory>,
    fleet: Arc<FleetMonitor>,
    rankings: Arc<Rankings>,
    /// Held while posts are summed up, so that a later sum is of more posts.
    summing: tokio::sync::Mutex<()>,
}

impl Ingest {
    pub fn new(
        context: &Context,
        leases: &Arc<Leases>,
        blocker: &Arc<Blocker>,
        directory: &Arc<Directory>,
        fleet: &Arc<FleetMonitor>,
        rankings: &Arc<Rankings>,
    ) -> Self {
        Self {
            store: context.store.clone(),
            settings: context.settings.clone(),
            client: context.client.clone(),
            clock: context.clock.clone(),
            leases: leases.clone(),
            blocker: blocker.clone(),
            directory: directory.clone(),
            fleet: fleet.clone(),
            rankings: rankings.clone(),
            summing: tokio::sync::Mutex::default(),
        }
    }

    pub async fn sources(&self, viewer: Viewer) -> Result<SourceList> {
        let mut sources = Vec::new();
        for source in &self.settings.sources {
            // A crawl by hand from another address is still this source's last crawl.
            let (state, enabled) = (self.store.crawl_state(&source.name).await?, self.settings.is_enabled(source));
            let next = next_crawl(&state, source, &self.settings).filter(|_| enabled && state.url == source.address());
            sources.push(
                SourceView::new(source, enabled, self.store.count_listings(&source.name).await?, state, next)
                    .shown_to(viewer),
            );
        }
        let mut collectors = Vec::new();
        for collector in &self.settings.collectors {
            let state = self.store.collection_state(collector.kind.name).await?;
            collectors.push(CollectorView::new(collector, &self.settings, state, viewer));
        }
        Ok(SourceList { sources, collectors })
    }

    pub async fn has_listings_from(&self, source: &str) -> Result<bool> {
        Ok(self.store.count_listings(source).await? > 0)
    }
}
