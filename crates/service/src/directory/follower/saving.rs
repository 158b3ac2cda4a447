//! When the cache is written anew, and when it is given up.

use std::sync::Arc;

use assay_search::Frozen;

use super::cache_file::Stamp;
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
                // The next try waits for as many changes again.
                self.progress.lock().unsaved = 0;
            }
        }
    }

    /// It does nothing while another process writes one, or holds the database.
    async fn save(self: Arc<Self>) -> Result<()> {
        let Some(cache) = &self.cache else { return Ok(()) };
        let Some(draft) = cache.draft()? else { return Ok(()) };
        let Some((frozen, stamp)) = self.freeze(cache).await? else { return Ok(()) };
        let write = move || {
            let Some(in_use) = draft.fill(&frozen, stamp, &self.index)? else { return Ok(()) };
            *self.cache_in_use.lock() = Some(Arc::new(in_use));
            drop(frozen);
            draft.publish()
        };
        tokio::task::spawn_blocking(write).await?
    }

    async fn freeze(self: &Arc<Self>, cache: &CacheFile) -> Result<Option<(Frozen, Stamp)>> {
        let settings = self.settings_in_force();
        // After this look, every entry is annotated by those settings, unless they have changed again.
        self.catch_up().await?;
        let _turn = self.turn.lock().await;
        let in_use = self.cache_in_use.lock().clone();
        if let Some(in_use) = in_use
            && !cache.is_vouched_for(&in_use.stamp).await?
        {
            // The database may have been replaced with another, and the index must not be passed off as that one's.
            self.progress.lock().looked_at = None;
            return Ok(None);
        }
        let stamp = cache.new_stamp(self.revision(), &settings, self.clock.now()).await?;
        let Some(stamp) = stamp.filter(|_| settings == self.settings_in_force()) else { return Ok(None) };
        let follower = self.clone();
        let frozen = tokio::task::spawn_blocking(move || follower.index.freeze()).await??;
        self.progress.lock().unsaved = 0;
        Ok(Some((frozen, stamp)))
    }

    /// Reading past the end of a mapped file that was cut would end the process, so this is asked before every answer.
    pub fn is_cache_damaged(&self) -> bool {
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
