//! A plain status page. Whoever looks, it has only what anyone may see.

use std::collections::BTreeMap;
use std::time::Duration;

use askama::Template;
use assay_model::watch::IncidentKind;
use assay_model::{Viewer, text};
use assay_service::views::{AgentHistory, FleetMember, FleetStatus, Named};
use assay_service::{MemberFilter, Paging, TimeRange};
use axum::response::Response;
use jiff::Timestamp;

use super::uptimes;
use crate::Problem;
use crate::pages::drawing::bars;
use crate::pages::{Frame, Visit, format};

const INCIDENTS_SHOWN: usize = 20;
const WINDOWS_SHOWN: usize = 5;
const AHEAD: Duration = Duration::from_hours(7 * 24);

#[derive(Template)]
#[template(path = "fleet/status.html")]
struct StatusPage {
    frame: Frame,
    fleet: FleetStatus,
    /// In the order of its agents.
    uptimes: Vec<AgentHistory>,
    /// The agents of each time, from its start to its end: now, and then within a week.
    maintenance: BTreeMap<(Timestamp, Timestamp), Vec<Named>>,
}

pub(super) async fn page(visit: Visit) -> Response {
    visit.show(load(&visit).await)
}

async fn load(visit @ Visit { service, .. }: &Visit) -> Result<StatusPage, Problem> {
    let (everyone, latest, viewer) =
        (MemberFilter::default(), Paging::new(None, Some(INCIDENTS_SHOWN)), Viewer::Anyone);
    let fleet = service.fleet_status(&everyone, &TimeRange::default(), latest, viewer).await?;
    let uptimes = uptimes(service, &fleet, viewer).await?;
    let (in_force, planned) =
        (service.silences(&everyone, viewer).await?, service.planned_silences(AHEAD, viewer).await?);
    let mut maintenance: BTreeMap<_, Vec<Named>> = BTreeMap::new();
    for silence in in_force.silences.into_iter().chain(planned.silences) {
        maintenance.entry((silence.starts_at, silence.ends_at)).or_default().push(silence.agent);
    }
    Ok(StatusPage { frame: visit.frame(""), fleet, uptimes, maintenance })
}

impl StatusPage {
    /// Its tone, and its words. What has not been measured is not called well.
    fn headline(&self) -> (&'static str, String) {
        let count = |is_so: fn(&FleetMember) -> bool| self.fleet.agents.iter().filter(|member| is_so(member)).count();
        let troubled = count(|it| !it.troubles.is_empty() || it.agent.status.is_up() == Some(false));
        let unmeasured = count(|it| it.agent.status.is_up().is_none() || it.overdue_since.is_some());
        let all = text::count(self.fleet.agents.len() as u64, "agent");
        match (troubled, unmeasured) {
            (0, 0) => ("operational", "No agent has a known problem".to_owned()),
            (0, _) => ("unknown", format!("There is no recent result for {unmeasured} of {all}")),
            _ => ("offline", format!("There is a problem with {troubled} of {all}")),
        }
    }
}
