//! Silences that someone asks for, and those that windows of maintenance open.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use assay_model::{Period, Viewer, text};
use assay_search::Entry;
use assay_store::StoredSilence;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use super::members::{by_endpoint, endpoint_ids, own_endpoints};
use super::{FleetMonitor, MemberFilter};
use crate::access::require_operator;
use crate::views::{Silence, SilenceList};
use crate::{Error, MaintenanceWindow, Result, Selection};

/// Who is said to have set a window's silence.
const WINDOW: &str = "maintenance";
/// A window is stored this long before it opens, so that no probe misses its start.
const AHEAD: Duration = Duration::from_secs(30);

/// It is for the agents that are named, and for those that the owners and tags choose.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SilenceRequest {
    #[serde(default)]
    pub agents: Vec<String>,
    #[serde(default)]
    pub owners: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// How long, such as `10m`.
    #[serde(rename = "for")]
    pub length: String,
    pub reason: Option<String>,
}

impl FleetMonitor {
    /// `by` is who asks.
    pub async fn silence(&self, request: SilenceRequest, by: &str, viewer: Viewer) -> Result<SilenceList> {
        require_operator(viewer)?;
        let length =
            request.length.parse::<Period>().map_err(|error| Error::invalid("for", format!("`for`: {error}")))?;
        if length.0.is_zero() {
            return Err(Error::invalid("for", "`for`: a silence must last some time"));
        }
        let members = self.named_members(&MemberFilter::new(&request.agents, &request.owners, &request.tags)).await?;
        let (now, reason) = (self.clock.now(), request.reason.map(|reason| text::excerpt(&reason, 200)));
        let silence =
            |endpoint| StoredSilence::new(endpoint, now..now + length.0, text::excerpt(by, 100), reason.clone());
        let silences: Vec<StoredSilence> = endpoint_ids(&members).into_iter().map(silence).collect();
        self.store.add_silences(&silences).await?;
        Ok(list(silences, &members, viewer))
    }

    /// Gives those that it ended.
    pub async fn end_silences(&self, filter: &MemberFilter, viewer: Viewer) -> Result<SilenceList> {
        require_operator(viewer)?;
        let members = self.named_members(filter).await?;
        Ok(list(self.store.end_silences(endpoint_ids(&members), self.clock.now()).await?, &members, viewer))
    }

    /// Those that are in force.
    pub async fn silences(&self, filter: &MemberFilter, viewer: Viewer) -> Result<SilenceList> {
        let (members, now) = (self.members(filter, viewer).await?, self.clock.now());
        let in_force = self.store.silences(now, now).await?.into_iter().filter(|silence| silence.time.contains(&now));
        Ok(list(in_force.collect(), &members, viewer))
    }

    /// Those that windows of maintenance will open within some time, the earliest first.
    pub async fn planned_silences(&self, within: Duration, viewer: Viewer) -> Result<SilenceList> {
        let (members, now) = (self.members(&MemberFilter::default(), viewer).await?, self.clock.now());
        let mut planned = self.silences_of_windows(now, now + within).await?;
        planned.retain(|silence| now < silence.time.start);
        planned.sort_by_key(|silence| (silence.time.start, silence.time.end));
        Ok(list(planned, &members, viewer))
    }

    /// A slip must not silence everything, nor seem to have worked when it chose nothing.
    async fn named_members(&self, filter: &MemberFilter) -> Result<Vec<Arc<Entry>>> {
        if filter.is_everyone() {
            return Err(Error::invalid("agents", "name an agent, an owner or a tag"));
        }
        let members = self.active_members(filter, Viewer::Operator).await?;
        if members.is_empty() {
            Err(Error::NotFound("no agent in the fleet has that owner and tag".to_owned()))
        } else {
            Ok(members)
        }
    }

    pub(crate) async fn open_windows(&self) -> Result<()> {
        let silences = self.unopened_windows().await?;
        if silences.is_empty() { Ok(()) } else { Ok(self.store.add_silences(&silences).await?) }
    }

    /// The silences that windows call for about now, and that are not yet stored. The longest come first.
    pub(crate) async fn unopened_windows(&self) -> Result<Vec<StoredSilence>> {
        let now = self.clock.now();
        let mut wanted = self.silences_of_windows(now, now + AHEAD).await?;
        let Some(earliest) = wanted.iter().map(|silence| silence.time.start).min() else { return Ok(wanted) };
        let stored = self.store.silences(earliest, Timestamp::MAX).await?;
        let stored: HashSet<_> =
            stored.iter().filter(|it| it.set_by == WINDOW).map(|it| (it.endpoint, it.time.start)).collect();
        wanted.retain(|silence| !stored.contains(&(silence.endpoint, silence.time.start)));
        wanted.sort_by_key(|silence| std::cmp::Reverse(silence.time.end));
        Ok(wanted)
    }

    async fn silences_of_windows(&self, from: Timestamp, to: Timestamp) -> Result<Vec<StoredSilence>> {
        let (fleet, mut silences) = (self.fleet_settings(), Vec::new());
        for window in &fleet.maintenance {
            for (start, end) in window.when.between(from, to) {
                let silence =
                    |endpoint| StoredSilence::new(endpoint, start..end, WINDOW.to_owned(), window.reason.clone());
                silences.extend(endpoint_ids(&self.members_in(window).await?).into_iter().map(silence));
            }
        }
        Ok(silences)
    }

    async fn members_in(
        &self,
        MaintenanceWindow { agents, selection, .. }: &MaintenanceWindow,
    ) -> Result<Vec<Arc<Entry>>> {
        let fleet = self.fleet_settings();
        let is_named = |entry: &Entry| {
            let mut members = own_endpoints(entry).filter_map(|endpoint| fleet.members.get(&endpoint.target.url.key()));
            members.any(|member| agents.iter().any(|name| name == fleet.table_of(member)))
        };
        let is_chosen = |entry: &Entry| {
            (agents.is_empty() || !selection.is_everyone())
                && selection.matches(entry.agent.profile.provider.as_deref(), &entry.agent.profile.tags)
        };
        let mut members = self.selected(&Selection::default(), Viewer::Operator).await?;
        members.retain(|entry| !entry.agent.profile.retired && (is_named(entry) || is_chosen(entry)));
        Ok(members)
    }
}

fn list(silences: Vec<StoredSilence>, members: &[Arc<Entry>], viewer: Viewer) -> SilenceList {
    let entries = by_endpoint(members);
    let view = |silence: StoredSilence| Some(Silence::new(entries.get(&silence.endpoint)?, silence, viewer));
    SilenceList { silences: silences.into_iter().filter_map(view).collect() }
}
