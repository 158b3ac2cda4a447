use assay_model::drift::{Class, Difference, Review};
use assay_model::watch::{IncidentKind, IncidentNote};
use assay_model::{AgentId, EndpointUrl, Handle, Health, Transport, Viewer};
use assay_search::Entry;
use assay_store::{StoredIncident, StoredSilence};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{AgentSummary, Named};

#[derive(Debug, Serialize, ToSchema)]
pub struct FleetView {
    pub agents: Vec<FleetMember>,
    /// The open ones, and then the latest.
    pub incidents: Vec<Incident>,
}

/// Released programs write out every field of a [`FleetView`], so this stands in for it.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = FleetView)]
#[non_exhaustive]
pub struct FleetStatus {
    pub as_of: Timestamp,
    /// `null` while every probe is on time.
    pub lateness: Option<Lateness>,
    pub agents: Vec<FleetMember>,
    /// The open ones, and then the latest.
    pub incidents: Vec<Incident>,
    /// The `before` of the next page of incidents; `null` on the last.
    pub next_before: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Lateness {
    /// Those whose probe is overdue.
    pub agents: u64,
    pub longest_s: u64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FleetMember {
    #[serde(flatten)]
    pub agent: AgentSummary,
    pub tags: Vec<String>,
    /// Those that have an open incident.
    pub troubles: Vec<IncidentKind>,
    /// Those of them that the latest probe found gone. Their incidents end when more probes agree.
    pub recovering: Vec<IncidentKind>,
    pub unapproved_drift: bool,
    /// When it should have been probed, if that is too long ago.
    pub overdue_since: Option<Timestamp>,
    pub silenced_until: Option<Timestamp>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Incident {
    pub id: i64,
    pub agent: Named,
    pub trouble: IncidentKind,
    /// The first probe that showed it, and the first that showed it over.
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub cause: String,
    /// A silence has covered all of it, so nobody was told.
    pub silenced: bool,
    /// Oldest first. Strangers see only the public ones.
    pub notes: Vec<IncidentNote>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct SilenceList {
    pub silences: Vec<Silence>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Silence {
    pub agent: Named,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    /// A token's name, a user of the command line, or `maintenance`. Strangers see neither this nor `reason`.
    pub by: Option<String>,
    pub reason: Option<String>,
}

/// The approved fleet as a client's settings.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The whole file.
    pub text: String,
    /// Those in which each user keeps a secret.
    pub variables: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    pub agent: Handle,
    pub reason: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct VersionList {
    pub agent_id: AgentId,
    /// Newest first. Only the operator's own agents and tested packages have any.
    pub versions: Vec<VersionView>,
    /// The `before` of the next page; `null` on the last.
    pub next_before: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct VersionView {
    pub id: i64,
    /// From 1 for each agent.
    pub number: i64,
    pub endpoint_url: EndpointUrl,
    pub first_seen_at: Timestamp,
    pub approved_at: Option<Timestamp>,
    /// `null` for a first version, which is approved as it is seen. Strangers see neither this nor `reviews`.
    pub approved_by: Option<String>,
    pub rejected: bool,
    /// Every approval and rejection of it, oldest first.
    pub reviews: Vec<Review>,
    pub current: bool,
    /// The last approved version before it.
    pub compared_with: Option<i64>,
    pub compared_with_number: Option<i64>,
    /// That of its gravest difference.
    pub class: Option<Class>,
    /// Every class that is present, the gravest first.
    pub classes: Vec<Class>,
    /// Past 200, or 96 KB of quotations, it says how many more there are.
    pub differences: Vec<Difference>,
}

/// What the registry's API says of one server.
#[derive(Debug)]
pub struct RegistryEntry {
    pub name: String,
    pub version: String,
    /// Each with the names of the headers that a caller must fill in.
    pub remotes: Vec<(EndpointUrl, Option<Transport>, Vec<String>)>,
    /// Those of each remote in full, in the form of `server.json`.
    pub remote_headers: Vec<Vec<serde_json::Value>>,
    /// In that form too.
    pub packages: Vec<serde_json::Value>,
    pub homepage: Option<String>,
    pub published_at: Timestamp,
    pub updated_at: Timestamp,
    pub agent: AgentSummary,
}

impl FleetMember {
    pub(crate) fn new(entry: &Entry, overdue_since: Option<Timestamp>, silenced_until: Option<Timestamp>) -> Self {
        let healths = || entry.endpoints.iter().map(|scored| &scored.endpoint.health);
        let recovering = |health: &Health| {
            let is_up = health.status.is_up() == Some(true);
            let is_gone = |trouble: &IncidentKind| {
                health.watch.is_in_doubt(*trouble) || (*trouble == IncidentKind::Down && is_up)
            };
            Vec::from_iter(health.watch.open().filter(is_gone))
        };
        Self {
            agent: AgentSummary::of(entry),
            tags: entry.agent.profile.tags.clone(),
            troubles: healths().flat_map(|health| health.watch.open()).collect(),
            recovering: healths().flat_map(recovering).collect(),
            unapproved_drift: healths().any(|health| health.has_unapproved_drift),
            overdue_since,
            silenced_until,
        }
    }

    /// What is said of it beside its status, such as "is slow". None contradicts that status.
    pub fn notes(&self) -> Vec<String> {
        let of_trouble = |trouble: &IncidentKind| match trouble {
            _ if self.recovering.contains(trouble) => format!("{}, if that holds", trouble.phrases()[1]),
            IncidentKind::Down if self.agent.status.is_up() == Some(true) => {
                "has another endpoint that is down".to_owned()
            }
            _ => trouble.phrases()[0].to_owned(),
        };
        let overdue = self.overdue_since.map(|_| "is overdue for a probe".to_owned());
        let silenced =
            self.silenced_until.map(|end| format!("is silenced until {}", end.strftime("%Y-%m-%d %H:%M UTC")));
        self.troubles.iter().map(of_trouble).chain(overdue).chain(silenced).collect()
    }
}

impl Lateness {
    pub(crate) fn of(agents: &[FleetMember], now: Timestamp) -> Option<Self> {
        let overdue = || agents.iter().filter_map(|member| member.overdue_since);
        Some(Self {
            agents: overdue().count() as u64,
            longest_s: now.duration_since(overdue().min()?).as_secs().unsigned_abs(),
        })
    }
}

impl Incident {
    /// With no entry, it is the monitor's own.
    pub(crate) fn new(entry: Option<&Entry>, stored: StoredIncident) -> Self {
        let StoredIncident { id, trouble, started_at, told_at, ended_at, cause, .. } = stored;
        Self {
            id,
            agent: entry.map_or_else(Named::monitor, Named::of),
            trouble,
            started_at,
            ended_at,
            cause,
            silenced: told_at.is_none(),
            notes: Vec::new(),
        }
    }
}

impl Named {
    /// Assay itself, in place of an agent.
    pub(crate) fn monitor() -> Self {
        Self { id: AgentId("assay".to_owned()), handle: Handle("assay".to_owned()), name: "Assay".to_owned() }
    }
}

impl Silence {
    pub(crate) fn new(
        entry: &Entry,
        StoredSilence { time, set_by, reason, .. }: StoredSilence,
        viewer: Viewer,
    ) -> Self {
        let [by, reason] = [Some(set_by), reason].map(|words| words.filter(|_| viewer != Viewer::Anyone));
        Self { agent: Named::of(entry), starts_at: time.start, ends_at: time.end, by, reason }
    }
}
