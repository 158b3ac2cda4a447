//! Making the read model anew, without ever having all of a large index in memory.

use std::collections::HashSet;
use std::sync::Arc;

use assay_search::{Change, Index};
use tokio::task::spawn_blocking;

use super::Follower;
use crate::Result;

/// A part is this many times the least index that is cached, or else an eighth of what has been read. Each part writes
/// all before it again, so they must not be many.
const PART_PER_LEAST_CACHED: usize = 128;
const PARTS_OF_WHAT_IS_READ: usize = 8;

impl Follower {
    /// From the cache if that will do. Returns the revision that the index has reached.
    pub(super) async fn load(self: &Arc<Self>) -> Result<i64> {
        let (settings, now) = (self.settings_in_force(), self.clock.now());
        let cached = match &self.cache {
            Some(cache) => cache.open(&settings, now).await?,
            None => None,
        };
        let (index, in_use) = cached.unzip();
        let (mut index, since) = (index.unwrap_or_default(), in_use.as_ref().map_or(0, |it| it.stamp.revision));
        let (mut feed, mut unsaved) = (self.store.change_feed(since, self.digest()).await?, 0);
        self.tell_hooks().await?;
        let last_part = loop {
            let (part, follower) = (feed.take(self.part_size(&index)).await?, self.clone());
            unsaved += part.len();
            if feed.is_finished() {
                break part;
            }
            index = spawn_blocking(move || follower.put_on_disk(part, index)).await??;
        };
        let (revision, mut outdated, follower) = (feed.revision, self.take_outdated(&index), self.clone());
        let work = move || {
            let expired = index.read().expired(now);
            unsaved += expired.len();
            outdated.extend(expired.into_iter().chain(index.read().claimed()));
            follower.apply(last_part, outdated, &index)?;
            if follower.index.has_text() {
                index.index_text()?;
            }
            follower.index.replace(index);
            *follower.cache_in_use.lock() = in_use.map(Arc::new);
            follower.progress.lock().unsaved = unsaved;
            Ok(revision)
        };
        spawn_blocking(work).await?
    }

    fn part_size(&self, index: &Index) -> usize {
        let least = self.min_cached.max(1).saturating_mul(PART_PER_LEAST_CACHED);
        if self.cache.is_some() { least.max(index.size() / PARTS_OF_WHAT_IS_READ) } else { usize::MAX }
    }

    /// Where no draft can be written, the part stays in memory.
    fn put_on_disk(&self, part: Vec<Change>, index: Index) -> Result<Index> {
        self.apply(part, HashSet::new(), &index)?;
        // A damaged index must stay known as one, so that it is made anew.
        let draft = self.cache.as_ref().filter(|_| !index.is_damaged()).map_or(Ok(None), |cache| cache.draft());
        match draft.and_then(|draft| draft.map(|draft| draft.hold(&index)).transpose()) {
            Ok(Some(())) => tracing::debug!("read {} agents, and moved them to the disk", index.size()),
            Ok(None) => {}
            Err(error) => tracing::debug!("keeping what has been read in memory: {error}"),
        }
        Ok(index)
    }
}
