//! Keeping the read model in step with the store.

mod cache_file;
mod loading;
mod saving;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use assay_model::{AgentId, Clock, Viewer};
use assay_search::{Change, Entry, Index};
use assay_store::{AgentChange, Changes, Store};
use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use cache_file::{CacheFile, InUse};

use crate::context::Context;
use crate::{Methodologies, Result};

/// How old an answer may be before its request looks for changes first.
const FRESH_FOR: Duration = Duration::from_millis(300);
/// How long a request waits for other processes' changes to be taken in, before it answers without them.
const PATIENCE: Duration = Duration::from_millis(250);

/// State elsewhere that keeps in step with the read model, or adds to its entries.
#[async_trait]
pub(crate) trait IndexHook: Send + Sync {
    /// Runs when the store has changed, before the changes are taken in.
    async fn store_changed(&self) -> Result<()> {
        Ok(())
    }

    /// The agents to annotate again, though they have not changed themselves. Each is reported once.
    fn take_outdated(&self, _index: &Index) -> Vec<AgentId> {
        Vec::new()
    }

    fn annotate(&self, _entry: &mut Entry) {}

    /// The settings that it annotates strangers' agents by. A cache that was made under others is not used.
    fn settings_in_force(&self) -> String {
        String::new()
    }
}

pub(super) struct Follower {
    store: Store,
    methodologies: Arc<Methodologies>,
    clock: Clock,
    hooks: Vec<Arc<dyn IndexHook>>,
    pub index: Index,
    cache: Option<CacheFile>,
    min_cached: usize,
    cache_in_use: Mutex<Option<Arc<InUse>>>,
    /// Held while changes are taken in, or the index is frozen for the cache.
    turn: tokio::sync::Mutex<()>,
    progress: Mutex<Progress>,
}

#[derive(Default, Clone, Copy)]
struct Progress {
    revision: i64,
    /// When the last look that succeeded began.
    looked_at: Option<Instant>,
    /// How many of this process's writes have been looked for. A look that failed counts, because while the database
    /// is away, what is in memory is the best answer.
    writes_looked_for: u64,
    /// How many changes have been taken in since the cache was written.
    unsaved: usize,
}

impl Follower {
    pub fn new(context: &Context, hooks: Vec<Arc<dyn IndexHook>>) -> Self {
        Self {
            store: context.store.clone(),
            methodologies: context.methodologies.clone(),
            clock: context.clock.clone(),
            hooks,
            index: Index::default(),
            cache: CacheFile::new(context),
            min_cached: context.settings.cache.min_agents,
            cache_in_use: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            progress: Mutex::default(),
        }
    }

    pub fn revision(&self) -> i64 {
        self.progress.lock().revision
    }

    pub fn is_loaded(&self) -> bool {
        self.progress.lock().looked_at.is_some()
    }

    pub async fn fresh_index(self: &Arc<Self>) -> Result<&Index> {
        let Progress { looked_at, writes_looked_for, .. } = *self.progress.lock();
        if looked_at.is_none() || writes_looked_for < self.store.write_count() || self.is_cache_damaged() {
            self.catch_up().await?;
        } else if looked_at.is_some_and(|at| at.elapsed() > FRESH_FOR)
            && let Ok(Err(error)) = timeout(PATIENCE, self.catch_up()).await
        {
            tracing::debug!("answering without the latest changes: {error}");
        }
        Ok(&self.index)
    }

    /// One agent by id or handle, following merges, from the store. It is as the read model would have it.
    pub async fn read_one(&self, name: &str) -> Result<Option<Entry>> {
        const LONGEST_CHAIN: usize = 32;
        let mut name = name.to_ascii_lowercase();
        for _ in 0..LONGEST_CHAIN {
            match self.store.agent_named(&name).await? {
                Some(AgentChange::Live(agent, endpoints)) => {
                    let mut entry = Entry::new(agent, endpoints, &self.methodologies.operational, self.clock.now());
                    for hook in &self.hooks {
                        hook.store_changed().await?;
                        hook.annotate(&mut entry);
                    }
                    return Ok(Some(entry));
                }
                Some(AgentChange::Ended { merged_into: Some(heir), .. }) => name = heir.0,
                _ => break,
            }
        }
        Ok(None)
    }

    /// Takes in everything that is stored by now.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        // On its own task, so that a client that hangs up does not waste the work.
        tokio::spawn(self.clone().look_unless_done_since(Instant::now())).await?
    }

    async fn look_unless_done_since(self: Arc<Self>, asked_at: Instant) -> Result<()> {
        let _turn = self.turn.lock().await;
        let looked_at = self.progress.lock().looked_at;
        if looked_at > Some(asked_at) {
            return Ok(());
        }
        let (started, writes) = (Instant::now(), self.store.write_count());
        let must_load = looked_at.is_none() || self.discard_cache_if_damaged();
        let outcome = if must_load { self.load().await } else { self.take_in_changes().await };
        let mut progress = self.progress.lock();
        match outcome {
            Ok(revision) => {
                (progress.revision, progress.looked_at, progress.writes_looked_for) = (revision, Some(started), writes);
            }
            Err(_) => progress.writes_looked_for = self.store.write_count(),
        }
        outcome.map(drop)
    }

    /// Returns the revision that the index has reached.
    async fn take_in_changes(self: &Arc<Self>) -> Result<i64> {
        let Changes { revision, agents: changes } = self.store.changes_since(self.revision(), self.digest()).await?;
        if revision != self.revision() {
            self.tell_hooks().await?;
        }
        if revision < self.revision() {
            tracing::warn!("the database has gone back to an earlier state, so the index is read again");
            // Should this fail, the next look must not go on from a revision that the database may have reached anew.
            self.progress.lock().looked_at = None;
            return self.load().await;
        }
        let outdated = self.take_outdated(&self.index);
        let (count, follower) = (changes.len() + outdated.len(), self.clone());
        if count > 0 {
            self.progress.lock().unsaved += count;
            tokio::task::spawn_blocking(move || follower.apply(changes, outdated, &follower.index)).await??;
        }
        Ok(revision)
    }

    /// What scores a change as it is read.
    fn digest(&self) -> impl Fn(AgentChange) -> Change + Clone + use<> {
        let (methodologies, now) = (self.methodologies.clone(), self.clock.now());
        move |change| match change {
            AgentChange::Live(agent, endpoints) => {
                Change::Live(Arc::new(Entry::new(agent, endpoints, &methodologies.operational, now)))
            }
            AgentChange::Ended { id, handle, merged_into } => Change::Ended { id, handle, merged_into },
        }
    }

    async fn tell_hooks(&self) -> Result<()> {
        for hook in &self.hooks {
            hook.store_changed().await?;
        }
        Ok(())
    }

    fn take_outdated(&self, index: &Index) -> HashSet<AgentId> {
        self.hooks.iter().flat_map(|hook| hook.take_outdated(index)).collect()
    }

    /// Those that are `outdated` are scored and annotated again.
    fn apply(
        &self,
        mut changes: Vec<Change>,
        mut outdated: HashSet<AgentId>,
        index: &Index,
    ) -> assay_search::Result<()> {
        for change in &changes {
            outdated.remove(change.agent());
        }
        let rescored = |id: AgentId| {
            let entry = index.read().find(&id.0, Viewer::Operator).filter(|it| it.agent.id == id)?.clone();
            let Entry { agent, endpoints, .. } = Arc::unwrap_or_clone(entry);
            let endpoints = endpoints.into_iter().map(|scored| (scored.endpoint, scored.skills)).collect();
            Some(Arc::new(Entry::new(agent, endpoints, &self.methodologies.operational, self.clock.now())))
        };
        changes.extend(outdated.into_iter().filter_map(rescored).map(Change::Live));
        for change in &mut changes {
            if let Change::Live(entry) = change {
                let entry = Arc::make_mut(entry);
                self.hooks.iter().for_each(|hook| hook.annotate(entry));
            }
        }
        index.apply(changes)
    }
}
