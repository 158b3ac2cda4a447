//! Probing an agent out of turn, to update its status. Its uptime and score are left to the schedule.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use assay_model::{AgentId, EndpointId, Period, RealCall, Viewer};
use assay_search::Entry;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::measure::Purpose;
use super::sweep::Work;
use super::{Probing, endpoints_of};
use crate::access::refuse_reader;
use crate::{Error, Result};

/// How often a stranger may have one endpoint re-checked.
const STRANGERS_EVERY: Duration = Duration::from_mins(5);
/// How often the operator's own reports of failure may. Asking outright has no limit.
const OPERATORS_EVERY: Duration = Duration::from_secs(10);
const AT_ONCE: u32 = 8;
const MOST_QUEUED: usize = 1024;

pub(super) struct Rechecks {
    /// Limits how many booked ones run at once.
    turns: Arc<Semaphore>,
    /// Agents whose reported failure is waiting for its turn.
    queued: Mutex<HashSet<AgentId>>,
    /// One for each agent that someone is having re-checked.
    locks: Mutex<HashMap<AgentId, Weak<tokio::sync::Mutex<()>>>>,
}

struct Booking {
    endpoints: BTreeSet<EndpointId>,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Default for Rechecks {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(AT_ONCE as usize)), queued: Mutex::default(), locks: Mutex::default() }
    }
}

impl Rechecks {
    fn lock_of(&self, agent: &AgentId) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = self.locks.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(agent).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(agent.clone(), Arc::downgrade(&lock));
        lock
    }
}

impl Probing {
    pub async fn recheck(self: &Arc<Self>, agent: &str, viewer: Viewer) -> Result<()> {
        refuse_reader(viewer)?;
        let entry = self.directory.find(agent, viewer).await?;
        // A second request waits for the first, so that whatever it is told, the new verdict is in.
        let first_in_line = self.rechecks.lock_of(&entry.agent.id).lock_owned().await;
        let booking = match viewer {
            Viewer::Operator => Booking { endpoints: endpoints_of(&entry)?.into_iter().collect(), _turn: None },
            Viewer::Anyone | Viewer::Reader => self.book_recheck(&entry, STRANGERS_EVERY).await?,
        };
        // On its own task, so that a client that hangs up leaves no lease or session behind.
        let recheck = self.clone().run_recheck(booking, viewer);
        let holding_the_line = async move {
            let _first_in_line = first_in_line;
            recheck.await
        };
        tokio::spawn(holding_the_line).await?
    }

    /// Has an agent re-checked as soon as it may be, and says how long that is. `None` if it cannot be.
    pub(crate) async fn prompt_recheck(
        self: &Arc<Self>,
        entry: Arc<Entry>,
        viewer: Viewer,
    ) -> Result<Option<Duration>> {
        let every = if viewer == Viewer::Operator { OPERATORS_EVERY } else { STRANGERS_EVERY };
        let wait = match self.book_recheck(&entry, every).await {
            Ok(booking) => {
                tokio::spawn(self.clone().run_recheck(booking, viewer));
                return Ok(Some(Duration::ZERO));
            }
            Err(Error::TooSoon { wait, .. }) => wait,
            Err(Error::OperatorOnly | Error::Invalid { .. }) => return Ok(None),
            Err(error) => return Err(error),
        };
        // Dropping it would let an earlier false alarm hide a real failure.
        let mut queued = self.rechecks.queued.lock();
        if queued.len() < MOST_QUEUED && queued.insert(entry.agent.id.clone()) {
            tokio::spawn(self.clone().recheck_later(entry.clone(), every, wait, viewer));
        }
        Ok(queued.contains(&entry.agent.id).then_some(wait))
    }

    async fn recheck_later(self: Arc<Self>, entry: Arc<Entry>, every: Duration, wait: Duration, viewer: Viewer) {
        const SLACK: Duration = Duration::from_millis(100);
        tokio::time::sleep(wait + SLACK).await;
        self.rechecks.queued.lock().remove(&entry.agent.id);
        drop(self.rechecks.turns.acquire().await);
        if let Ok(booking) = self.book_recheck(&entry, every).await {
            self.run_recheck(booking, viewer).await.ok();
        }
    }

    /// Waits until no booked re-check is running.
    pub async fn finish_rechecks(&self) {
        drop(self.rechecks.turns.acquire_many(AT_ONCE).await);
    }

    async fn book_recheck(&self, entry: &Entry, every: Duration) -> Result<Booking> {
        // Real calls may cost the operator money, and a probe without them would say too little.
        let mut calls = entry.endpoints.iter().map(|scored| &scored.endpoint.target.call).chain([&self.settings.call]);
        let has_command = entry.endpoints.iter().any(|scored| scored.endpoint.target.url.is_command());
        if has_command || calls.any(|call| *call != RealCall::default()) {
            return Err(Error::OperatorOnly);
        }
        if entry.endpoints.iter().any(|scored| scored.endpoint.has_failed_trial()) {
            return Err(Error::invalid(
                "id",
                "it did not speak its protocol when it was registered; register it again",
            ));
        }
        let (ids, now) = (endpoints_of(entry)?, self.clock.now());
        let turn = self.rechecks.turns.clone().try_acquire_owned();
        let turn = turn.map_err(|_| too_soon("too many re-checks are running", Duration::from_secs(5)))?;
        match self.store.book_rechecks(&ids, every, now).await? {
            (booked, Some(next)) if booked.is_empty() => {
                let message = format!("an endpoint can be re-checked once in {}", Period(every));
                Err(too_soon(&message, next.duration_since(now).unsigned_abs()))
            }
            (endpoints, _) => Ok(Booking { endpoints, _turn: Some(turn) }),
        }
    }

    async fn run_recheck(self: Arc<Self>, Booking { endpoints, _turn }: Booking, viewer: Viewer) -> Result<()> {
        let stop = CancellationToken::new();
        let sweep = self.sweep(Work::Named(endpoints), Purpose::Recheck(viewer), &|_, _| {}, &stop);
        tokio::pin!(sweep);
        let report = match tokio::time::timeout(self.settings.probe_limits.time * 2, &mut sweep).await {
            Ok(report) => report?,
            Err(_) => {
                stop.cancel();
                sweep.await?
            }
        };
        if report.probed == 0 {
            Err(too_soon("its host is busy, or has asked for a pause", STRANGERS_EVERY))
        } else {
            Ok(())
        }
    }
}

fn too_soon(message: &str, wait: Duration) -> Error {
    Error::TooSoon { message: message.to_owned(), wait }
}
