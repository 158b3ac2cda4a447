//! The fleet as it is now, with its incidents and alerts. They are filtered first, and only then cut into pages.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use assay_model::history::DayNumber;
use assay_model::watch::IncidentKind;
use assay_model::{EndpointId, Viewer};
use assay_search::Entry;
use assay_store::{EventFilter, StoredIncident};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use utoipa::IntoParams;

use super::members::{by_endpoint, endpoint_ids, own_endpoints};
use super::{FleetMonitor, MemberFilter};
use crate::views::{Alert, AlertPage, FleetMember, FleetStatus, FleetView, Incident, Lateness};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[non_exhaustive]
pub struct TimeRange {
    /// A day in UTC, such as 2026-11-01, or a time in RFC 3339.
    pub from: Option<String>,
    /// The same. A day is included whole.
    pub to: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[non_exhaustive]
pub struct Paging {
    /// Only those with a lower `id`. A page's `next_before` leads to the next.
    pub before: Option<i64>,
    /// 100 unless given.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

impl TimeRange {
    pub fn new(from: Option<String>, to: Option<String>) -> Self {
        Self { from, to }
    }

    pub(crate) fn bounds(&self) -> Result<std::ops::Range<Timestamp>> {
        let read = |field: &'static str, text: &Option<String>, days_later: i64| {
            let Some(text) = text.as_deref().map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
            let of_day =
                || Some(DayNumber(DayNumber::on(Date::strptime("%Y-%m-%d", text).ok()?).0 + days_later).start());
            let time = text.parse().ok().or_else(of_day).map(Some);
            time.ok_or_else(|| {
                Error::invalid(
                    field,
                    format!("`{field}`: expected a day such as 2026-11-01, or a time such as 2026-11-01T09:00:00Z"),
                )
            })
        };
        let range = read("from", &self.from, 0)?.unwrap_or(Timestamp::UNIX_EPOCH)
            ..read("to", &self.to, 1)?.unwrap_or(Timestamp::MAX);
        if range.is_empty() { Err(Error::invalid("to", "`to` must come after `from`")) } else { Ok(range) }
    }
}

impl Paging {
    pub fn new(before: Option<i64>, limit: Option<usize>) -> Self {
        Self { before, limit }
    }

    fn size(self) -> Result<usize> {
        let limit = Some(self.limit.unwrap_or(100)).filter(|limit| (1..=1000).contains(limit));
        limit.ok_or_else(|| Error::invalid("limit", "`limit`: expected a whole number from 1 to 1000"))
    }
}

impl FleetMonitor {
    pub async fn fleet(&self, viewer: Viewer) -> Result<FleetView> {
        let status = self.status(&MemberFilter::default(), &TimeRange::default(), Paging::default(), viewer).await?;
        Ok(FleetView { agents: status.agents, incidents: status.incidents })
    }

    pub async fn alerts(&self, viewer: Viewer) -> Result<Vec<Alert>> {
        Ok(self.alert_page(&MemberFilter::default(), &TimeRange::default(), Paging::default(), viewer).await?.alerts)
    }

    pub async fn status(
        &self,
        filter: &MemberFilter,
        range: &TimeRange,
        paging: Paging,
        viewer: Viewer,
    ) -> Result<FleetStatus> {
        let (mut members, open) = (self.active_members(filter, viewer).await?, self.store.open_incidents().await?);
        // The read model may be a moment behind the store. It is waited for only if the answer would contradict itself.
        if !troubles_match(&members, &open) {
            self.directory.latest_index().await?;
            members = self.active_members(filter, viewer).await?;
        }
        let now = self.clock.now();
        let (mut incidents, next_before) =
            self.incident_page(&members, open, events_of(&members, filter, range, viewer)?, paging).await?;
        self.attach_notes(&mut incidents, viewer).await?;
        let overdue: HashMap<EndpointId, Timestamp> =
            self.overdue(self.fleet_settings().alerts.late).await?.into_iter().collect();
        let mut silences = self.store.silences(now, now).await?;
        silences.sort_by_key(|silence| silence.time.end);
        let silences: HashMap<EndpointId, Timestamp> = silences.iter().map(|it| (it.endpoint, it.time.end)).collect();

        let time_of = |entry: &Entry, times: &HashMap<EndpointId, Timestamp>| {
            own_endpoints(entry).find_map(|it| times.get(&it.id).copied())
        };
        let view = |entry: &Arc<Entry>| FleetMember::new(entry, time_of(entry, &overdue), time_of(entry, &silences));
        let mut agents: Vec<FleetMember> = members.iter().map(view).collect();
        agents.sort_by_key(|it| (it.troubles.is_empty(), !it.unapproved_drift));
        Ok(FleetStatus { as_of: now, lateness: Lateness::of(&agents, now), next_before, agents, incidents })
    }

    pub async fn alert_page(
        &self,
        filter: &MemberFilter,
        range: &TimeRange,
        paging: Paging,
        viewer: Viewer,
    ) -> Result<AlertPage> {
        let (members, size) = (self.members(filter, viewer).await?, paging.size()?);
        let mut stored =
            self.store.alerts_of(&events_of(&members, filter, range, viewer)?.page(paging.before, size + 1)).await?;
        let next_before = stored.get(size).map(|_| stored[size - 1].id);
        stored.truncate(size);
        let (entries, base) = (by_endpoint(&members), self.base_url());
        let alerts =
            stored.into_iter().map(|it| Alert::new(entries.get(&it.endpoint).copied(), it, base.as_deref())).collect();
        Ok(AlertPage { alerts, next_before })
    }

    /// The first page has every open one, and then the latest.
    async fn incident_page(
        &self,
        members: &[Arc<Entry>],
        mut open: Vec<StoredIncident>,
        events: EventFilter,
        paging: Paging,
    ) -> Result<(Vec<Incident>, Option<i64>)> {
        let (wanted, size) = (HashSet::<EndpointId>::from_iter(events.endpoints.clone()), paging.size()?);
        open.retain(|it| wanted.contains(&it.endpoint) && it.started_at < events.to);
        let mut ended = self.store.incidents_of(&events.page(paging.before, size + open.len() + 1)).await?;
        // One that has ended since `open` was read is not shown twice.
        let open_ids: HashSet<i64> = open.iter().map(|it| it.id).collect();
        ended.retain(|it| it.ended_at.is_some() && !open_ids.contains(&it.id));
        let next_before = ended.get(size).map(|_| ended[size - 1].id);
        let shown = open.into_iter().rev().filter(|_| paging.before.is_none()).chain(ended.into_iter().take(size));
        let entries = by_endpoint(members);
        Ok((
            shown.map(|it: StoredIncident| Incident::new(entries.get(&it.endpoint).copied(), it)).collect(),
            next_before,
        ))
    }
}

fn troubles_match(members: &[Arc<Entry>], open: &[StoredIncident]) -> bool {
    let mut stored: HashMap<EndpointId, BTreeSet<IncidentKind>> = HashMap::new();
    for incident in open {
        stored.entry(incident.endpoint).or_default().insert(incident.trouble);
    }
    let mut endpoints = members.iter().flat_map(|entry| own_endpoints(entry));
    endpoints.all(|it| BTreeSet::from_iter(it.health.watch.open()) == stored.remove(&it.id).unwrap_or_default())
}

/// The monitor's own count private agents, so strangers do not see them.
fn events_of(members: &[Arc<Entry>], filter: &MemberFilter, range: &TimeRange, viewer: Viewer) -> Result<EventFilter> {
    let (mut endpoints, time) = (endpoint_ids(members), range.bounds()?);
    endpoints.extend((viewer != Viewer::Anyone && filter.is_everyone()).then_some(EndpointId::MONITOR));
    Ok(EventFilter::new(endpoints, time.start, time.end))
}
