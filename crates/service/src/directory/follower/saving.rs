//! When the cache is written anew, and when it is given up.

use std::sync::Arc;

use super::{CacheFile, Follower};
use crate::Result;

impl Follower {
    /// Writes it anew once more than one agent in `share` has changed. Nothing is lost if that fails.
    pub async fn save_if_due(self: &Arc<Self>, share: usize) {
        let (unsaved, size) = (self.progress.lock().unsaved, self.index.size());
        if self.cache.is_some() && size >= self.min_cached && unsaved * share > size {
            // On its own task, so that it ends tidily whatever becomes of the caller.
            let saved = tokio::spawn(self.clone().save()).await;
            if let Err(error) = saved.unwrap_or_else(|error| Err(error.into())) {
                tracing::warn!("the cache was not written, so the index will be slow to load: {error}");
            }
        }
    }

    async fn save(self: Arc<Self>) -> Result<()> {
        let Some(cache) = &self.cache else { return Ok(()) };
        let settings = self.settings_in_force();
        // After this look, every entry is annotated by those settings, unless they have changed again.
        self.catch_up().await?;
        let turn = self.turn.lock().await;
        // Whatever comes of it, the next try waits for as many changes again.
        self.progress.lock().unsaved = 0;
        let in_use = self.cache_in_use.lock().clone();
        if let Some(in_use) = in_use
            && !cache.is_vouched_for(&in_use.stamp).await?
        {
            // The database may have been replaced with an older copy, and the index must not be passed off as its.
            self.progress.lock().looked_at = None;
            return Ok(());
        }
        let Some(draft) = cache.draft()?.filter(|_| settings == self.settings_in_force()) else { return Ok(()) };
        let Some(stamp) = cache.new_stamp(self.revision(), &settings, self.clock.now()).await? else { return Ok(()) };
        let follower = self.clone();
        let fill = move || -> Result<_> {
            let in_use = draft.fill(&follower.index, stamp)?;
            *follower.cache_in_use.lock() = Some(Arc::new(in_use));
            Ok(draft)
        };
        let draft = tokio::task::spawn_blocking(fill).await??;
        drop(turn);
        tokio::task::spawn_blocking(|| draft.publish()).await?
    }

    /// Reading past the end of a mapped file that was cut would end the process, so this is asked before every answer.
    pub(super) fn is_cache_damaged(&self) -> bool {
        let in_use = self.cache_in_use.lock().clone();
        in_use.is_some_and(|in_use| !in_use.is_intact() || self.index.is_damaged())
    }

    pub fn discard_cache_if_damaged(&self) -> bool {
        self.cache.as_ref().filter(|_| self.is_cache_damaged()).map(CacheFile::discard).is_some()
    }

    pub(super) fn settings_in_force(&self) -> String {
        self.hooks.iter().map(|hook| hook.settings_in_force()).collect()
    }
}
