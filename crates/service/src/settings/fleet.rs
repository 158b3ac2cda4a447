//! The part of the settings that can change while a server runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use assay_model::{EndpointUrl, Protocol};
use assay_probe::checks::CheckFile;
use assay_sources::client_settings::writing::SettingsFormat;
use http::{HeaderName, HeaderValue};

use super::{Address, Channel, MaintenanceWindow, Secret, Selection};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fleet {
    /// By their endpoints' keys.
    pub members: BTreeMap<String, Member>,
    /// By the same keys.
    pub extras: BTreeMap<String, MemberExtras>,
    pub policy: Policy,
    pub alerts: AlertSettings,
    /// Those of `[channels.NAME]`. The two that `alerts` can name are not among them.
    pub channels: Vec<Channel>,
    pub maintenance: Vec<MaintenanceWindow>,
    pub client_files: Vec<ClientFile>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub name: String,
    pub url: EndpointUrl,
    pub protocol: Option<Protocol>,
    pub description: Option<String>,
    pub owner: Option<String>,
    pub tags: Vec<String>,
    pub interval: Duration,
    /// In place of the usual.
    pub slow: Option<Duration>,
    pub public: bool,
    pub credentials: Credentials,
}

impl Member {
    pub const USUAL_INTERVAL: Duration = Duration::from_mins(1);

    /// Refuses a time between probes that would burden `url`. A test or a trial on this machine disturbs nobody.
    pub fn admit_interval(url: &EndpointUrl, interval: Duration) -> Result<Duration, &'static str> {
        let is_local = url.is_loopback() || url.is_command();
        match interval {
            Duration::ZERO => Err("expected more than no time"),
            _ if interval < Duration::from_secs(10) && !is_local => Err("expected 10s or more"),
            _ => Ok(interval),
        }
    }
}

/// The rest of a member's table. Released programs write out every field of a [`Member`], so that can gain none.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MemberExtras {
    /// The name of its table, by which the agent is known across a change of URL. Unset, it is the member's name.
    pub table: Option<String>,
    /// For a server on stdio, whose `url` is then only a name.
    pub command: Option<MemberCommand>,
    pub checks: Option<MemberChecks>,
    /// For a server whose resources are its data, and come and go.
    pub ignores_resources: bool,
    /// The longest wait for each reply, in place of the usual.
    pub timeout: Option<Duration>,
    /// The share of a month for which it should be up.
    pub slo: Option<f64>,
    /// An approval covers the same version of every agent that has the same one.
    pub approval_group: Option<String>,
    pub plain_headers: Vec<(HeaderName, HeaderValue)>,
    /// What OAuth's client credentials ask a token for. Unset, it is the agent's URL, and empty, it is not sent.
    pub oauth_resource: Option<String>,
    pub oauth_audience: Option<String>,
    /// Tasks that it does, as people would ask for them.
    pub examples: Vec<String>,
}

/// A client's settings that a server keeps current.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClientFile {
    pub path: PathBuf,
    pub format: SettingsFormat,
    pub selection: Selection,
}

impl ClientFile {
    pub fn new(path: PathBuf, format: SettingsFormat, selection: Selection) -> Self {
        Self { path, format, selection }
    }
}

/// Like a command, they come from the settings alone.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MemberChecks {
    pub path: PathBuf,
    pub file: Arc<CheckFile>,
    pub interval: Duration,
}

impl MemberChecks {
    pub fn read(path: PathBuf, interval: Duration) -> Result<Self, String> {
        let text =
            assay_sources::read_text(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let file = CheckFile::parse(&text).map_err(|error| format!("{}, {error}", path.display()))?;
        Ok(Self { path, file: Arc::new(file), interval })
    }
}

/// It is held in the settings alone, and never stored, so nothing in a database can have one run.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MemberCommand {
    /// The program, and its arguments.
    pub words: Vec<String>,
    pub plain_variables: Vec<(String, String)>,
    pub secret_variables: Vec<(String, Secret)>,
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Credentials {
    pub headers: Vec<(HeaderName, Secret)>,
    pub bearer: Option<Secret>,
    pub oauth: Option<OAuth>,
    pub ca: Option<Secret>,
    /// A certificate and its key.
    pub client: Option<(Secret, Secret)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OAuth {
    pub token_url: EndpointUrl,
    pub client_id: String,
    pub client_secret: Secret,
    pub scope: Option<String>,
}

/// What an agent must be to be routed to, and to be in the registry.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// With any, it must be the operator's own and have one of them.
    pub tags: Vec<String>,
    pub min_score: Option<f64>,
    pub min_uptime: Option<f64>,
    pub approved_only: bool,
    /// A change that only adds is approved as it is seen.
    pub approve_additive: bool,
    /// Its credentials must get a probe in.
    pub working_credentials: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct AlertSettings {
    pub webhook_url: Option<EndpointUrl>,
    pub webhook_secret: Option<Secret>,
    pub slack_url: Option<Secret>,
    /// How many probes in a row open an incident, or close it.
    pub after: usize,
    pub slow: Duration,
    pub unmeasured: Duration,
    pub certificate: Duration,
    /// How far past its turn a probe of the fleet may be.
    pub late: Duration,
    /// A dead man's switch, which is pinged for as long as the fleet is probed on time.
    pub heartbeat_url: Option<Address>,
    pub heartbeat_interval: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            tags: Vec::new(),
            min_score: None,
            min_uptime: None,
            approved_only: true,
            approve_additive: false,
            working_credentials: true,
        }
    }
}

impl Default for AlertSettings {
    fn default() -> Self {
        Self {
            webhook_url: None,
            webhook_secret: None,
            slack_url: None,
            after: 2,
            slow: Duration::from_secs(5),
            unmeasured: Duration::from_hours(1),
            certificate: Duration::from_hours(14 * 24),
            late: Duration::from_secs(30),
            heartbeat_url: None,
            heartbeat_interval: Duration::from_mins(1),
        }
    }
}
