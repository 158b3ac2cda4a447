//! The read model: finding agents by name, by filter and by meaning.
//!
//! Everything reads agents through [`Directory`], so this is the one place that knows where they are held.

mod embeddings;
mod follower;
mod search;

use std::sync::Arc;
use std::time::Duration;

use assay_model::{AgentId, Clock, EndpointUrl, Viewer, text};
use assay_search::{Entry, Index, Roster};
use assay_semantic::Model;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use assay_net::Client;
use assay_store::Store;
use follower::Follower;
pub(crate) use follower::IndexHook;
pub(crate) use search::{apart_from_tasks, cache_is_damaged, unmatched_excludes};

use crate::context::Context;
use crate::supervise::supervise;
use crate::{Error, Result, Settings};

/// How often a server looks for changes by itself, so that its requests seldom have to.
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
/// The cache is written anew when more than one agent in this many has changed. A server pays for each change once, so
/// it spares the disk. Every later command would pay again, so a process that is ending does it sooner.
const SHARE_TO_SAVE_WHILE_SERVING: usize = 8;
const SHARE_TO_SAVE_AT_THE_END: usize = 50;
/// With more of the cache's entries in memory than this, they are freed, once nothing has gone through them all lately.
const MOST_DECODED: usize = 50_000;
const KEPT_DECODED_FOR: Duration = Duration::from_mins(1);

pub(crate) struct Directory {
    store: Store,
    settings: Arc<Settings>,
    client: Client,
    clock: Clock,
    follower: Arc<Follower>,
    model: OnceCell<Model>,
    /// One for each core. More queries at once would only take those from probes.
    query_turns: Semaphore,
    wanted_whole_at: Mutex<Option<Instant>>,
}

impl Directory {
    pub fn new(context: &Context, hooks: Vec<Arc<dyn IndexHook>>) -> Self {
        Self {
            store: context.store.clone(),
            settings: context.settings.clone(),
            client: context.client.clone(),
            clock: context.clock.clone(),
            follower: Arc::new(Follower::new(context, hooks)),
            model: OnceCell::new(),
            query_turns: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)),
            wanted_whole_at: Mutex::default(),
        }
    }

    /// Keeps the read model, its text index and its embeddings ready, until `stop`.
    pub async fn follow(&self, stop: &CancellationToken) {
        let following = supervise("reading the index", stop, || async {
            self.searchable_index().await?;
            loop {
                sleep(FOLLOW_EVERY).await;
                self.follower.catch_up().await?;
                self.free_decoded().await?;
            }
        });
        let caching = async {
            loop {
                sleep(FOLLOW_EVERY).await;
                // Building the text index holds up no request, as it would if it were part of the save.
                if self.follower.index.has_text() {
                    self.follower.save_if_due(SHARE_TO_SAVE_WHILE_SERVING).await;
                }
            }
        };
        let embedding = supervise("embedding", stop, || self.embed_continually());
        stop.run_until_cancelled(async { tokio::join!(following, caching, embedding) }).await;
    }

    /// Leaves the cache fit for the next process to start from.
    pub async fn close(&self) {
        if self.follower.is_loaded() && !self.follower.discard_cache_if_damaged() {
            self.follower.save_if_due(SHARE_TO_SAVE_AT_THE_END).await;
        }
    }

    async fn free_decoded(&self) -> Result<()> {
        let is_wanted = self.wanted_whole_at.lock().is_some_and(|time| time.elapsed() < KEPT_DECODED_FOR);
        if !is_wanted && self.follower.index.decoded_count() > MOST_DECODED {
            let follower = self.follower.clone();
            tokio::task::spawn_blocking(move || follower.index.forget_decoded()).await?;
        }
        Ok(())
    }

    /// With all of this process's writes, and all but the very latest of others'.
    pub async fn index(&self) -> Result<&Index> {
        self.follower.fresh_index().await
    }

    /// Runs `work` over every agent, on a thread of its own. Should that show the cache to be damaged, the index is made
    /// anew and it runs once more.
    pub async fn survey<T: Send + 'static>(
        &self,
        viewer: Viewer,
        work: impl Fn(&Roster) -> T + Send + Sync + 'static,
    ) -> Result<T> {
        let work = Arc::new(work);
        for _ in 0..2 {
            let (roster, work) = (self.index().await?.read().roster(viewer), work.clone());
            let if_sound = move || Some(work(&roster)).filter(|_| !roster.is_damaged());
            if let Some(outcome) = tokio::task::spawn_blocking(if_sound).await? {
                return Ok(outcome);
            }
        }
        Err(cache_is_damaged())
    }

    /// The index for a request whose answer may have every entry in it. They are decoded first, with no lock held.
    pub async fn whole_index(&self) -> Result<&Index> {
        *self.wanted_whole_at.lock() = Some(Instant::now());
        let index = self.index().await?;
        if !index.is_all_decoded() {
            let follower = self.follower.clone();
            tokio::task::spawn_blocking(move || follower.index.decode_all()).await?;
            // It is made anew if that has shown it to be damaged.
            return self.index().await;
        }
        Ok(index)
    }

    /// With every write so far, whoever made it and however long that takes.
    pub async fn latest_index(&self) -> Result<&Index> {
        self.follower.catch_up().await?;
        Ok(&self.follower.index)
    }

    /// An agent, without a look for changes first.
    pub fn as_it_stands(&self, id: &AgentId, viewer: Viewer) -> Option<Arc<Entry>> {
        let index = Some(&self.follower.index).filter(|_| !self.follower.is_cache_damaged())?;
        index.read().find(&id.0, viewer).cloned()
    }

    /// The store's revision that the index is as of.
    pub async fn revision(&self) -> Result<i64> {
        self.index().await?;
        Ok(self.follower.revision())
    }

    /// For a change to a hook that came with no write. A process that has never read the index is spared it.
    pub async fn update_annotations(&self) {
        if self.follower.is_loaded()
            && let Err(error) = self.follower.catch_up().await
        {
            tracing::debug!("the index takes the change in later: {error}");
        }
    }

    /// Whether a question would be answered now, without a wait for the index to load.
    pub async fn is_ready(&self) -> bool {
        self.follower.index.has_text()
            && timeout(Duration::from_secs(2), self.store.ping()).await.is_ok_and(|outcome| outcome.is_ok())
    }

    /// An agent by id or handle, or else by an endpoint's URL or its name in a registry.
    pub async fn find(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        const MOST_COMPARED: usize = 2000;
        let index = self.index().await?;
        let mut found = index.read().find(name, viewer).cloned();
        if index.is_damaged() {
            found = self.index().await?.read().find(name, viewer).cloned();
        }
        if found.is_none() {
            found = self.agent_listed_as(name).await?.and_then(|id| index.read().find(&id.0, viewer).cloned());
        }
        found.ok_or_else(|| {
            let (typed, read_model) = (text::excerpt(name, 80), index.read());
            let near: Vec<_> = (read_model.handles(viewer))
                .filter(|handle| handle.len().abs_diff(typed.len()) <= 3 && handle.get(..1) == typed.get(..1))
                .take(MOST_COMPARED)
                .collect();
            let closest = text::closest(&typed, near.iter().map(AsRef::as_ref));
            let hint = closest.map(|handle| format!("; did you mean `{handle}`?"));
            Error::NotFound(format!("no agent is called `{typed}`{}", hint.unwrap_or_default()))
        })
    }

    /// The same, for work that needs no other agent. Only a name that leads to none loads the read model, for a hint.
    pub async fn find_alone(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        let stored = if self.follower.is_loaded() { None } else { self.find_in_store(name).await? };
        match stored.filter(|entry| viewer.sees(entry.agent.profile.visibility)) {
            Some(entry) => Ok(Arc::new(entry)),
            None => self.find(name, viewer).await,
        }
    }

    async fn find_in_store(&self, name: &str) -> Result<Option<Entry>> {
        if let Some(entry) = self.follower.read_one(name).await? {
            return Ok(Some(entry));
        }
        let mut id = None;
        if let Ok(url) = name.parse::<EndpointUrl>() {
            id = self.store.agent_at(&url.key()).await?;
        }
        if id.is_none() {
            id = self.agent_listed_as(name).await?;
        }
        let Some(id) = id else { return Ok(None) };
        self.follower.read_one(&id.0).await
    }

    /// Where several sources have the key, the one that is first in the settings speaks.
    pub async fn agent_listed_as(&self, key: &str) -> Result<Option<AgentId>> {
        let place =
            |source: &str| self.settings.sources.iter().position(|known| known.name == source).unwrap_or(usize::MAX);
        Ok(self
            .store
            .agents_listed_as(key)
            .await?
            .into_iter()
            .min_by_key(|(source, _)| place(source))
            .map(|(_, agent)| agent))
    }

    /// The index, with its text index built. Commands that search no text never pay for that.
    async fn searchable_index(&self) -> Result<&Index> {
        let index = self.index().await?;
        if !index.has_text() {
            let follower = self.follower.clone();
            tokio::task::spawn_blocking(move || follower.index.index_text()).await??;
        }
        Ok(index)
    }
}
