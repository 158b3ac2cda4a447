//! Probing on a schedule, on demand, and as a re-check.

mod measure;
mod outage;
mod schedule;
mod stall;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use assay_model::{EndpointId, Period, RealCall, Status, Viewer};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::index::Entry;
use crate::views::AgentStatus;
use crate::{Error, Progress, Result, Service};
use measure::Purpose;
use sweep::Work;

/// How often a stranger may have one endpoint re-checked, and how many such re-checks run at once.
const RECHECK_EVERY: Duration = Duration::from_mins(5);
const RECHECKS_AT_ONCE: usize = 8;

pub(crate) struct Shared {
    pub new_work: Notify,
    rechecks: Semaphore,
    witnesses: outage::Witnesses,
}

impl Default for Shared {
    fn default() -> Self {
        Self {
            new_work: Notify::new(),
            rechecks: Semaphore::new(RECHECKS_AT_ONCE),
            witnesses: outage::Witnesses::default(),
        }
    }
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

    /// Probes an agent now to update its status. Its uptime and score are left to the schedule.
    pub async fn recheck(&self, agent: &str, viewer: Viewer) -> Result<AgentStatus> {
        let entry = self.find(agent, viewer).await?;
        // Real calls may cost the operator money, and a probe without them would say too little.
        let mut calls =
            entry.endpoints.iter().map(|scored| &scored.endpoint.target.call).chain([&self.settings().call]);
        if viewer != Viewer::Operator && calls.any(|call| *call != RealCall::default()) {
            return Err(Error::OperatorOnly);
        }
        let ids = endpoints_of(&entry)?;
        let service = self.clone();
        // On its own task, so that a client that hangs up leaves no lease or session behind.
        let recheck = tokio::spawn(async move { service.recheck_endpoints(ids, viewer).await });
        recheck.await.map_err(|error| Error::Interrupted(error.to_string()))??;
        self.status(agent, viewer).await
    }

    pub(crate) async fn keep_probing(&self, stop: &CancellationToken) -> Result<()> {
        self.respread().await?;
        self.sweep(Work::Everything, Purpose::Measure, &|_, _| {}, stop).await.map(drop)
    }

    async fn respread(&self) -> Result<()> {
        let interval = self.settings().probe_interval;
        Ok(self.store().respread(interval, schedule::longest_wait(interval), Timestamp::now()).await?)
    }

    async fn recheck_endpoints(&self, ids: Vec<EndpointId>, viewer: Viewer) -> Result<()> {
        let too_soon = |message: &str, wait| Error::TooSoon { message: message.to_owned(), wait };
        let (_turn, ids) = if viewer == Viewer::Operator {
            (None, ids.into_iter().collect())
        } else {
            let turn = self
                .0
                .probing
                .rechecks
                .try_acquire()
                .map_err(|_| too_soon("too many re-checks are running", Duration::from_secs(5)))?;
            let now = Timestamp::now();
            match self.store().book_rechecks(&ids, RECHECK_EVERY, now).await? {
                (booked, Some(next)) if booked.is_empty() => {
                    let message = format!("an endpoint can be re-checked once in {}", Period(RECHECK_EVERY));
                    return Err(too_soon(&message, next.duration_since(now).unsigned_abs()));
                }
                (booked, _) => (Some(turn), booked),
            }
        };
        let stop = CancellationToken::new();
        let sweep = self.sweep(Work::Named(ids), Purpose::Recheck(viewer), &|_, _| {}, &stop);
        tokio::pin!(sweep);
        let report = match tokio::time::timeout(self.settings().probe_limits.time * 2, &mut sweep).await {
            Ok(report) => report?,
            Err(_) => {
                stop.cancel();
                sweep.await?
            }
        };
        if report.probed == 0 {
            Err(too_soon("its host is busy, or has asked for a pause", RECHECK_EVERY))
        } else {
            Ok(())
        }
    }
}

fn endpoints_of(entry: &Entry) -> Result<Vec<EndpointId>> {
    if entry.endpoints.is_empty() {
        return Err(Error::invalid("agent", format!("`{}` has no endpoint to probe", entry.agent.handle)));
    }
    Ok(entry.endpoints.iter().map(|scored| scored.endpoint.id).collect())
}
