//! The fleet as it is now. It has no form, so that it can be redrawn under the reader at any time.

use std::collections::BTreeMap;

use askama::Template;
use assay_model::watch::IncidentKind;
use assay_model::{Period, Visibility, text};
use assay_service::views::{
    AgentHistory, AgentSummary, ChannelStatus, FleetMember, FleetStatus, Grouping, VersionView,
};
use assay_service::{MemberFilter, Paging, TimeRange, VersionQuery};
use axum::response::Response;
use serde::Deserialize;

use super::uptimes;
use crate::Problem;
use crate::extract::Params;
use crate::pages::drawing::bars;
use crate::pages::{Frame, Visit, format};

const MOST_CHANGES: usize = 10;
const INCIDENTS_SHOWN: usize = 20;

#[derive(Deserialize)]
pub(super) struct Layout {
    by: Option<Grouping>,
    /// Of the incidents.
    before: Option<i64>,
}

#[derive(Template)]
#[template(path = "fleet/dashboard.html")]
struct DashboardPage {
    frame: Frame,
    fleet: FleetStatus,
    filter: MemberFilter,
    by: Grouping,
    /// Those whose latest message did not arrive.
    failing_channels: Vec<ChannelStatus>,
    /// In the order of its agents.
    uptimes: Vec<AgentHistory>,
    /// The versions that wait for approval.
    changes: Vec<(AgentSummary, VersionView)>,
}

/// The agents of one owner or tag, or those that have none.
struct Group<'a> {
    name: Option<&'a str>,
    members: Vec<(&'a FleetMember, Option<&'a AgentHistory>)>,
}

pub(super) async fn page(
    visit: Visit,
    filter: Result<Params<MemberFilter>, Problem>,
    range: Result<Params<TimeRange>, Problem>,
    layout: Result<Params<Layout>, Problem>,
) -> Response {
    visit.show(async { load(&visit, filter?.0, &range?.0, layout?.0).await }.await)
}

async fn load(
    visit @ &Visit { ref service, viewer, .. }: &Visit,
    filter: MemberFilter,
    range: &TimeRange,
    Layout { by, before }: Layout,
) -> Result<DashboardPage, Problem> {
    let fleet = service.fleet_status(&filter, range, Paging::new(before, Some(INCIDENTS_SHOWN)), viewer).await?;
    let (mut failing_channels, mut changes) = (service.channels(viewer).await?, Vec::new());
    failing_channels.retain(|channel| channel.fault.is_some());
    let uptimes = uptimes(service, &fleet, viewer).await?;
    for member in Vec::from_iter(fleet.agents.iter().filter(|member| member.unapproved_drift).take(MOST_CHANGES)) {
        let current = service.version_page(&member.agent.id.0, VersionQuery::current(), viewer).await?.versions;
        let waiting = current.into_iter().filter(|it| it.approved_at.is_none() && !it.rejected);
        changes.extend(waiting.map(|it| (member.agent.clone(), it)));
    }
    let by = by.unwrap_or(Grouping::Owner);
    Ok(DashboardPage { frame: visit.frame("/fleet"), fleet, filter, by, failing_channels, uptimes, changes })
}

impl DashboardPage {
    const GROUPINGS: [(Grouping, &str); 3] =
        [(Grouping::Owner, "Owner"), (Grouping::Tag, "Tag"), (Grouping::Agent, "Nothing")];

    /// Those with a troubled agent first.
    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: BTreeMap<Option<&str>, Vec<_>> = BTreeMap::new();
        for (position, member) in self.fleet.agents.iter().enumerate() {
            let names: Vec<Option<&str>> = match self.by {
                Grouping::Owner => vec![member.agent.provider.as_deref()],
                Grouping::Tag if !member.tags.is_empty() => member.tags.iter().map(|tag| Some(tag.as_str())).collect(),
                _ => vec![None],
            };
            names
                .into_iter()
                .for_each(|name| groups.entry(name).or_default().push((member, self.uptimes.get(position))));
        }
        let mut groups = Vec::from_iter(groups.into_iter().map(|(name, members)| Group { name, members }));
        groups.sort_by_key(|group| (group.members.iter().all(|(it, _)| it.troubles.is_empty()), group.name.is_none()));
        groups
    }

    /// This page with the same filter, and one parameter more.
    fn href(&self, path: &str, name: &str, value: impl ToString) -> String {
        let (MemberFilter { agent, owner, tag, .. }, by) = (&self.filter, Some(self.by.to_string()));
        let kept = [("agent", agent), ("owner", owner), ("tag", tag), ("by", &by)]
            .into_iter()
            .filter(|(known, _)| *known != name);
        let pairs = kept.filter_map(|(name, value)| Some((name, value.clone()?))).chain([(name, value.to_string())]);
        format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }

    fn working(&self) -> usize {
        self.fleet.agents.iter().filter(|it| format::works(it.agent.status)).count()
    }

    fn open_incidents(&self) -> usize {
        self.fleet.incidents.iter().filter(|it| it.ended_at.is_none()).count()
    }

    fn unapproved(&self) -> usize {
        self.fleet.agents.iter().filter(|it| it.unapproved_drift).count()
    }
}

impl Group<'_> {
    fn working(&self) -> usize {
        self.members.iter().filter(|(it, _)| format::works(it.agent.status)).count()
    }
}
