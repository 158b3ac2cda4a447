//! Keeping the read model in step with the store.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use assay_model::{AgentId, Viewer, text};
use assay_search::{Change, Entry, Index};
use assay_store::AgentChange;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::jobs::persist;
use crate::{Error, Result, Service};

/// How old an answer may be before its request looks for changes first.
const FRESH_FOR: Duration = Duration::from_millis(300);
/// How often a server looks by itself, so that its requests seldom have to.
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
/// How long a request waits for other processes' changes to be taken in, before it answers without them.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Follower {
    index: Index,
    /// Held while changes are taken in.
    revision: tokio::sync::Mutex<i64>,
    /// The same, for reading without a wait.
    taken_in: AtomicI64,
    /// When the last look that has ended began.
    looked_at: Mutex<Option<Instant>>,
    written_at: Mutex<Option<Instant>>,
    /// When a look last failed.
    failed_at: Mutex<Option<Instant>>,
}

impl Follower {
    /// Without looking for changes first.
    pub fn as_it_stands(&self) -> &Index {
        &self.index
    }

    /// Makes the next read see this process's own writes.
    pub fn invalidate(&self) {
        *self.written_at.lock() = Some(Instant::now());
    }
}

impl Service {
    /// Keeps the read model, its text index and its embeddings ready, until `stop`.
    pub async fn follow(self, stop: CancellationToken) {
        let (service, stop) = (&self, &stop);
        let following = persist("reading the index", stop, || async move {
            service.searchable_index().await?;
            while stop.run_until_cancelled(sleep(FOLLOW_EVERY)).await.is_some() {
                service.clone().catch_up(Instant::now()).await?;
            }
            Ok(())
        });
        let embedding = persist("embedding", stop, || self.keep_embedding(stop));
        stop.run_until_cancelled(async { tokio::join!(following, embedding) }).await;
    }

    pub(crate) async fn index(&self) -> Result<&Index> {
        let follower = &self.0.index;
        let (looked_at, written_at) = (*follower.looked_at.lock(), *follower.written_at.lock());
        // While the database is away, what is in memory is the best answer, even if it lacks a last write.
        let must_wait = looked_at.is_none() || looked_at.max(*follower.failed_at.lock()) <= written_at;
        if must_wait || looked_at.is_some_and(|at| at.elapsed() > FRESH_FOR) {
            // On its own task, so that a client that hangs up does not waste the work.
            let catching_up = tokio::spawn(self.clone().catch_up(Instant::now()));
            if must_wait {
                catching_up.await??;
            } else if let Ok(Ok(Err(error))) = timeout(PATIENCE, catching_up).await {
                tracing::debug!("answering without the latest changes: {error}");
            }
        }
        Ok(&follower.index)
    }

    /// Whether a question would be answered now, without a wait for the index to load.
    pub async fn is_ready(&self) -> bool {
        self.0.index.index.has_text()
            && timeout(Duration::from_secs(2), self.store().ping()).await.is_ok_and(|outcome| outcome.is_ok())
    }

    /// The store's revision that the index is as of.
    pub(crate) async fn revision(&self) -> Result<i64> {
        self.index().await?;
        Ok(self.0.index.taken_in.load(Ordering::Acquire))
    }

    /// The index, with its text index built. Commands that search no text never pay for that.
    pub(crate) async fn searchable_index(&self) -> Result<&Index> {
        let index = self.index().await?;
        if !index.has_text() {
            let service = self.clone();
            tokio::task::spawn_blocking(move || service.0.index.index.index_text()).await??;
        }
        Ok(index)
    }

    /// An agent by id or handle, or else by an endpoint's URL or its name in a registry.
    pub(crate) async fn find(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        const MOST_COMPARED: usize = 2000;
        let index = self.index().await?;
        let mut found = index.read().find(name, viewer).cloned();
        if found.is_none() {
            found = self.agent_listed_as(name).await?.and_then(|id| index.read().find(&id.0, viewer).cloned());
        }
        found.ok_or_else(|| {
            let (typed, catalog) = (text::excerpt(name, 80), index.read());
            let handles = catalog.entries(viewer).map(|entry| entry.agent.handle.as_str());
            let near = handles
                .filter(|handle| handle.len().abs_diff(typed.len()) <= 3 && handle.get(..1) == typed.get(..1))
                .take(MOST_COMPARED);
            let hint = text::closest(&typed, near).map(|handle| format!("; did you mean `{handle}`?"));
            Error::NotFound(format!("no agent is called `{typed}`{}", hint.unwrap_or_default()))
        })
    }

    /// Where several sources have the key, the one that is first in the settings speaks.
    pub(crate) async fn agent_listed_as(&self, key: &str) -> Result<Option<AgentId>> {
        let place =
            |source: &str| self.settings().sources.iter().position(|known| known.name == source).unwrap_or(usize::MAX);
        Ok(self
            .store()
            .agents_listed_as(key)
            .await?
            .into_iter()
            .min_by_key(|(source, _)| place(source))
            .map(|(_, agent)| agent))
    }

    /// Takes in everything that was stored before `asked_at`.
    async fn catch_up(self, asked_at: Instant) -> Result<()> {
        self.look(asked_at).await.inspect_err(|_| *self.0.index.failed_at.lock() = Some(Instant::now()))
    }

    async fn look(&self, asked_at: Instant) -> Result<()> {
        let follower = &self.0.index;
        let mut revision = follower.revision.lock().await;
        if *follower.looked_at.lock() > Some(asked_at) {
            return Ok(());
        }
        let started = Instant::now();
        let (service, now) = (self.clone(), Timestamp::now());
        let digest = move |change| match change {
            AgentChange::Live(agent, endpoints) => {
                Change::Live(Arc::new(Entry::new(agent, endpoints, &service.methodologies().operational, now)))
            }
            AgentChange::Ended { id, handle, merged_into } => Change::Ended { id, handle, merged_into },
        };
        let changes = self.store().changes_since(*revision, digest).await?;
        if changes.revision != *revision {
            self.heed_blocks().await?;
            self.book().await?;
        }
        let mut reputed = self.reputations_to_show();
        if self.policy_has_changed() {
            reputed.extend(follower.index.read().entries(Viewer::Operator).map(|entry| entry.agent.id.clone()));
        }
        if !changes.agents.is_empty() || !reputed.is_empty() {
            let service = self.clone();
            tokio::task::spawn_blocking(move || service.take_in(changes.agents, reputed)).await??;
        }
        follower.taken_in.store(changes.revision, Ordering::Release);
        (*revision, *follower.looked_at.lock()) = (changes.revision, Some(started));
        Ok(())
    }

    /// `reputed` are agents that may not have changed themselves, but whose owners' reputations have, or the policy.
    fn take_in(&self, mut changes: Vec<Change>, mut reputed: HashSet<AgentId>) -> assay_search::Result<()> {
        let (index, fleet, now) = (&self.0.index.index, self.fleet_settings(), Timestamp::now());
        for change in &changes {
            reputed.remove(change.agent());
        }
        let current = |id: AgentId| index.read().find(&id.0, Viewer::Operator).filter(|it| it.agent.id == id).cloned();
        changes.extend(reputed.into_iter().filter_map(current).map(Change::Live));
        for change in &mut changes {
            if let Change::Live(entry) = change {
                let entry = Arc::make_mut(entry);
                entry.withdrawn = fleet.policy.objection(entry);
                self.add_reputation(entry, now);
            }
        }
        index.apply(changes)
    }
}
