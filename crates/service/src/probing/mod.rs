//! Probing on a schedule, on demand, and as a re-check.

mod measure;
mod outage;
mod pace;
mod recheck;
mod schedule;
mod stall;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use assay_model::{EndpointId, Status, Viewer};
use assay_search::Entry;
use assay_store::LEASE;
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{Error, Progress, Result, Service};
use measure::Purpose;
use sweep::Work;

#[derive(Default)]
pub(crate) struct Shared {
    pub new_work: Notify,
    /// How many probes this process has stored.
    pub stored: std::sync::atomic::AtomicU64,
    rechecks: recheck::Rechecks,
    witnesses: outage::Witnesses,
}

#[derive(Debug, Default, Serialize)]
pub struct SweepReport {
    pub probed: u64,
    /// Endpoints that were not visited, because their hosts asked for a long pause.
    pub postponed: u64,
    pub statuses: BTreeMap<Status, u64>,
    /// Why endpoints went unmeasured, by finding code.
    pub unmeasured: BTreeMap<String, u64>,
}

impl Service {
    /// Probes the named agents now, or all of them. The verdicts count as scheduled ones do.
    pub async fn probe(
        &self,
        agents: &[String],
        progress: Progress<'_>,
        stop: &CancellationToken,
    ) -> Result<SweepReport> {
        self.list_fleet(false).await?;
        let work = if agents.is_empty() {
            let now = Timestamp::now();
            self.store().schedule_all(now).await?;
            Work::DueBy(now)
        } else {
            let mut ids = BTreeSet::new();
            for agent in agents {
                ids.extend(endpoints_of(&*self.find(agent, Viewer::Operator).await?)?);
            }
            Work::Named(ids)
        };
        self.sweep(work, Purpose::Measure, progress, stop).await
    }

    pub async fn endpoints_scheduled(&self) -> Result<u64> {
        Ok(self.store().count_due(Timestamp::MAX).await?)
    }

    pub(crate) async fn keep_probing(&self, stop: &CancellationToken) -> Result<()> {
        self.respread(false).await?;
        self.sweep(Work::Everything, Purpose::Measure, &|_, _| {}, stop).await.map(drop)
    }

    /// After the clock was set back, no time in the schedule can be believed.
    async fn respread(&self, was_set_back: bool) -> Result<()> {
        let (interval, now) = (self.settings().probe_interval, Timestamp::now());
        let longest_pause = measure::LONGEST_HOST_REST.max(self.settings().strangers_pause());
        self.store().cut_pauses(now + if was_set_back { LEASE } else { longest_pause }, now).await?;
        if was_set_back {
            self.store().schedule_all(now - Duration::from_secs(1)).await?;
        }
        let longest =
            self.fleet_settings().members.values().map(|member| member.interval).fold(interval, Duration::max);
        Ok(self.store().respread(interval, schedule::longest_wait(longest), now).await?)
    }
}

fn endpoints_of(entry: &Entry) -> Result<Vec<EndpointId>> {
    if entry.agent.profile.retired {
        return Err(Error::invalid(
            "agent",
            format!("`{}` is retired, since no source lists it; `assay add` brings it back", entry.agent.handle),
        ));
    } else if entry.endpoints.is_empty() {
        return Err(Error::invalid("agent", format!("`{}` has no endpoint to probe", entry.agent.handle)));
    }
    Ok(entry.endpoints.iter().map(|scored| scored.endpoint.id).collect())
}
