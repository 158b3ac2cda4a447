use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use assay_model::{EndpointUrl, RealCall, Target, text};
use assay_net::{Client, Limits, Retry};
use assay_probe::Prober;
use assay_sources::{COLLECTORS, Key, Manners, SOURCES, Source, Standing};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{CollectorSettings, Error, Fleet, LedgerSettings, Result};

#[derive(Clone)]
pub struct Settings {
    pub net: assay_net::Config,
    pub probe_limits: assay_probe::Limits,
    pub probe_interval: Duration,
    /// The pause between probes of one stranger's domain. Unset, it is 1 s, and none on loopback.
    pub host_interval: Option<Duration>,
    pub probe_concurrency: usize,
    /// The most that are begun in a second.
    pub probe_rate: usize,
    /// Made on every agent that can take it.
    pub call: RealCall,
    pub crawl_interval: Duration,
    /// The wait after a first failed crawl. It doubles with each further one.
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
    pub snapshots: crate::SnapshotSettings,
    /// A sentence-embedding model's name or folder, for search by meaning.
    pub model: Option<String>,
    /// In place of the public model hub.
    pub model_hub: Option<EndpointUrl>,
    /// As the process started. [`Service::fleet_settings`](crate::Service::fleet_settings) has it as it is now.
    pub fleet: Fleet,
    pub ledger: LedgerSettings,
    /// The agents are made up, and every page must say so.
    pub is_demo: bool,
    /// In whole seconds. Only the demo's is short, so that its series grow as one watches.
    pub hour: Duration,
}

#[derive(Clone)]
pub struct SourceSettings {
    pub name: String,
    pub kind: &'static dyn Source,
    /// In place of the public address.
    pub url: Option<EndpointUrl>,
    pub enabled: Option<bool>,
    pub key: Option<String>,
    /// Between pages, in place of what the source asks for.
    pub pause: Option<Duration>,
    /// The settings that only its kind has.
    pub choices: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            net: assay_net::Config::default(),
            probe_limits: assay_probe::Limits::default(),
            probe_interval: Duration::from_mins(30),
            host_interval: None,
            probe_concurrency: 64,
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
            snapshots: crate::SnapshotSettings::default(),
            model: None,
            model_hub: None,
            fleet: Fleet::default(),
            ledger: LedgerSettings::default(),
            is_demo: false,
            hour: Duration::from_hours(1),
        }
    }
}

impl Settings {
    pub fn prober(&self) -> Prober {
        Prober { client: Client::new(self.net.clone()), limits: self.probe_limits, call: self.call.clone() }
    }

    pub fn source(&self, name: &str) -> Result<&SourceSettings> {
        let unknown = || {
            let complaint = text::unknown("source", name, self.sources.iter().map(|source| source.name.as_str()));
            Error::invalid(
                "source",
                if complaint.ends_with('?') { complaint } else { format!("{complaint}; `assay sources` lists them") },
            )
        };
        self.sources.iter().find(|source| source.name == name).ok_or_else(unknown)
    }

    /// A source that was given an address or a key is the operator's choice, and is on without being asked for.
    pub fn is_enabled(&self, source: &SourceSettings) -> bool {
        let about = source.kind.about();
        let is_public = match about.standing {
            Standing::Default => self.public_sources,
            Standing::Extra => self.public_sources && self.all_sources && (about.url.is_some() || about.visits_hosts),
            Standing::Retired => false,
        };
        source.enabled.unwrap_or(is_public || source.url.is_some() || (self.public_sources && source.key.is_some()))
    }

    /// Those that are on, and have all that they need.
    pub fn enabled_sources(&self) -> impl Iterator<Item = &SourceSettings> {
        self.sources.iter().filter(|source| self.is_enabled(source) && source.need().is_none())
    }

    pub(crate) fn manners(&self, page_pause: Duration) -> Manners {
        Manners { limits: self.page_limits, retry: self.page_retry, page_pause, host_pause: self.host_interval }
    }

    /// The wait after so many failed crawls or collections in a row.
    pub(crate) fn backoff(&self, failures: u32) -> Duration {
        (self.crawl_retry * 2u32.pow(failures.saturating_sub(1).min(16))).min(Duration::from_hours(1))
    }

    pub fn strangers_pause(&self) -> Duration {
        self.host_interval.unwrap_or(Duration::from_secs(1))
    }

    pub(crate) fn pause_after(&self, target: &Target) -> Duration {
        if target.own || (target.is_loopback() && self.host_interval.is_none()) {
            Duration::ZERO
        } else {
            self.strangers_pause()
        }
    }
}

/// What a source lacks before it can be crawled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Key,
    Url,
}

impl Need {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Key => "needs a key",
            Self::Url => "needs an address",
        }
    }

    pub fn advice(self, source: &str) -> String {
        format!("{} (`sources.{source}.{}`)", self.phrase(), if self == Self::Key { "key" } else { "url" })
    }
}

impl SourceSettings {
    pub fn new(name: &str, kind: &'static dyn Source) -> Self {
        Self { name: name.to_owned(), kind, url: None, enabled: None, key: None, pause: None, choices: BTreeMap::new() }
    }

    /// Empty for a source that has none.
    pub fn address(&self) -> String {
        let public =
            || self.kind.about().url.filter(|_| self.name == self.kind.about().name).unwrap_or_default().to_owned();
        let address = self.url.as_ref().map_or_else(public, |url| url.to_string().trim_end_matches('/').to_owned());
        self.key_in_url().map_or(address.clone(), |key| address.replacen(&format!("/{key}/"), "/", 1))
    }

    pub(crate) fn secret(&self) -> Option<&str> {
        self.key.as_deref().or(self.key_in_url())
    }

    /// The Graph hands out addresses with the key written in.
    fn key_in_url(&self) -> Option<&str> {
        let (key, rest) = self.url.as_ref()?.as_url().path().strip_prefix("/api/")?.split_once('/')?;
        (self.kind.about().key == Key::InPath && rest.starts_with("subgraphs/")).then_some(key)
    }

    pub fn need(&self) -> Option<Need> {
        let about = self.kind.about();
        if self.address().is_empty() && !about.visits_hosts {
            Some(Need::Url)
        } else {
            (self.secret().is_none() && about.needs_key_at(&self.address())).then_some(Need::Key)
        }
    }

    pub(crate) fn page_pause(&self) -> Duration {
        let asked = self.kind.about().pauses[usize::from(self.key.is_some())];
        self.pause.unwrap_or(if self.url.as_ref().is_some_and(EndpointUrl::is_loopback) {
            Duration::ZERO
        } else {
            asked
        })
    }
}
