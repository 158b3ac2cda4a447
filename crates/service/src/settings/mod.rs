//! What the operator can set, with its defaults.

mod cache;
mod channels;
mod collectors;
mod fleet;
mod ledger;
mod packages;
mod secret;
mod selection;
mod snapshots;
mod sources;

use std::path::PathBuf;
use std::time::Duration;

use assay_model::{Clock, EndpointUrl, RealCall, Target};
use assay_net::{Backoff, Client, Limits, Retry};
use assay_probe::Prober;
use assay_sources::{COLLECTORS, CrawlPolicy, SOURCES};
use jiff::Timestamp;

pub use cache::CacheSettings;
pub use channels::{BodyTemplate, Channel, Destination, MailSettings};
pub use collectors::CollectorSettings;
pub use fleet::{
    AlertSettings, ClientFile, Credentials, Fleet, Member, MemberChecks, MemberCommand, MemberExtras, OAuth, Policy,
};
pub use ledger::LedgerSettings;
pub use packages::PackageSettings;
pub use secret::{Address, Secret};
pub use selection::{MaintenanceWindow, Selection};
pub use snapshots::SnapshotSettings;
pub use sources::{Need, SourceSettings};

#[derive(Clone)]
pub struct Settings {
    pub net: assay_net::Config,
    pub probe_limits: assay_probe::Limits,
    pub probe_interval: Duration,
    /// The pause between probes of one stranger's domain. Unset, it is 1 s, and none on loopback.
    pub host_interval: Option<Duration>,
    /// The most scheduled probes that one stranger's domain gets in one interval. A larger one is sampled.
    pub domain_budget: usize,
    /// Whether loopback is paced as other hosts are, as for a rehearsal.
    pub pace_loopback: bool,
    /// Whether a crawl goes on when its source's entries have all lost a field.
    pub accept_losses: bool,
    pub probe_concurrency: usize,
    /// The most probes of the operator's own agents that may be under way, those that hang included.
    pub fleet_concurrency: usize,
    /// The most that are begun in a second.
    pub probe_rate: usize,
    /// Made on every agent that can take it.
    pub call: RealCall,
    pub crawl_interval: Duration,
    /// The wait after a first failed crawl. It grows with each further one, as a [`Backoff`] does.
    pub crawl_retry: Duration,
    pub page_limits: Limits,
    pub page_retry: Retry,
    /// Whether sources are crawled at their default, public addresses.
    pub public_sources: bool,
    /// Whether that is all of them, and not only the default ones.
    pub all_sources: bool,
    pub sources: Vec<SourceSettings>,
    pub collectors: Vec<CollectorSettings>,
    /// Unset, it follows `public_sources`.
    pub built_in_catalog: Option<bool>,
    /// They add to the built-in catalog, or change it.
    pub catalog_files: Vec<PathBuf>,
    pub methodology_files: Vec<PathBuf>,
    pub snapshots: SnapshotSettings,
    pub cache: CacheSettings,
    /// A sentence-embedding model's name or folder, for search by meaning.
    pub model: Option<String>,
    /// In place of the public model hub.
    pub model_hub: Option<EndpointUrl>,
    /// As the process started. [`Service::fleet_settings`](crate::Service::fleet_settings) has it as it is now.
    pub fleet: Fleet,
    /// What encrypts the tokens of `assay login`. Unset, it is a file in the user's folder of settings.
    pub login_key: Option<Secret>,
    /// Tokens of this index that the operator keeps, beside those that it makes.
    pub operator_token: Option<Secret>,
    pub read_token: Option<Secret>,
    pub ledger: LedgerSettings,
    pub packages: PackageSettings,
    /// The agents are made up, and every page must say so.
    pub is_demo: bool,
    /// In whole seconds. Only the demo's is short, so that its series grow as one watches.
    pub hour: Duration,
    pub clock: Clock,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            net: assay_net::Config::default(),
            probe_limits: assay_probe::Limits::default(),
            probe_interval: Duration::from_mins(30),
            host_interval: None,
            domain_budget: 90,
            pace_loopback: false,
            accept_losses: false,
            probe_concurrency: 64,
            fleet_concurrency: 4096,
            probe_rate: 1000,
            call: RealCall::default(),
            crawl_interval: Duration::from_hours(24),
            crawl_retry: Duration::from_mins(1),
            page_limits: Limits { bytes: 64 << 20, time: Duration::from_secs(90) },
            page_retry: Retry::default(),
            public_sources: true,
            all_sources: false,
            sources: SOURCES.into_iter().map(|kind| SourceSettings::new(kind.about().name, kind)).collect(),
            collectors: COLLECTORS.into_iter().map(CollectorSettings::new).collect(),
            built_in_catalog: None,
            catalog_files: Vec::new(),
            methodology_files: Vec::new(),
            snapshots: SnapshotSettings::default(),
            cache: CacheSettings::default(),
            model: None,
            model_hub: None,
            fleet: Fleet::default(),
            login_key: None,
            operator_token: None,
            read_token: None,
            ledger: LedgerSettings::default(),
            packages: PackageSettings::default(),
            is_demo: false,
            hour: Duration::from_hours(1),
            clock: Clock::SYSTEM,
        }
    }
}

impl Settings {
    pub fn prober(&self) -> Prober {
        self.prober_with(Client::new(self.net.clone()))
    }

    pub(crate) fn prober_with(&self, client: Client) -> Prober {
        Prober { client, limits: self.probe_limits, call: self.call.clone() }
    }

    pub(crate) fn crawl_policy(&self, page_pause: Duration) -> CrawlPolicy {
        CrawlPolicy { limits: self.page_limits, retry: self.page_retry, page_pause, host_pause: self.host_interval }
    }

    /// When to try again after so many failed crawls or collections in a row. Every process works out the same time.
    pub(crate) fn retry_at(&self, failures: u32, failed_at: Timestamp) -> Timestamp {
        let backoff = Backoff::new(self.crawl_retry, Duration::from_hours(1));
        failed_at + backoff.after(failures, failed_at.as_millisecond().unsigned_abs())
    }

    pub fn strangers_pause(&self) -> Duration {
        self.host_interval.unwrap_or(Duration::from_secs(1))
    }

    pub(crate) fn is_unpaced(&self, url: &EndpointUrl) -> bool {
        url.is_loopback() && !self.pace_loopback
    }

    pub(crate) fn pause_after(&self, target: &Target) -> Duration {
        if target.own || (self.is_unpaced(&target.url) && self.host_interval.is_none()) {
            Duration::ZERO
        } else {
            self.strangers_pause()
        }
    }
}
