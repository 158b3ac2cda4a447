//! Summing up what all sources have said of one agent.

use std::time::Duration;

use assay_model::{Attempt, AttemptOutcome, CachedReplies, POSTS_SOURCE, Reading, StoredPost, Subject, Viewer};
use assay_scoring::mentions;
use assay_sources::Names;
use assay_store::Observation;
use jiff::Timestamp;

use crate::Result;
use crate::ingest::Ingest;

/// For so long a source that has gone quiet counts as it last stood.
pub(super) const PATIENCE: Duration = Duration::from_hours(3 * 24);
pub(crate) const POSTS_KEPT: Duration = mentions::WINDOW.saturating_add(PATIENCE);

impl Ingest {
    pub(super) async fn names(&self) -> Result<Names> {
        let read_model = self.directory.index().await?.read();
        Ok(Names::new(read_model.tracked(Viewer::Anyone).filter_map(|entry| entry.agent.profile.tracking.as_deref())))
    }

    /// Takes in what `source` had that is new, which is all that it had up to `now`.
    pub(super) async fn store_posts(
        &self,
        subject: &Subject,
        source: &str,
        posts: &[StoredPost],
        now: Timestamp,
    ) -> Result<()> {
        self.store.save_posts(subject, source, posts, now).await?;
        let _summing = self.summing.lock().await;
        let ((posts, mut heard), now) = (self.store.posts(subject).await?, self.clock.now());
        heard.retain(|_, heard_at| now < *heard_at + PATIENCE);
        let basis = Some(heard.keys().cloned().collect::<Vec<_>>().join(", "));
        let reading =
            |(signal, value)| Reading { basis: basis.clone(), ..Reading::new(signal, value, POSTS_SOURCE, now) };
        let readings: Vec<Reading> = mentions::measure(posts, &heard).into_iter().map(reading).collect();
        let unsaid = StoredPost::SIGNALS
            .iter()
            .copied()
            .filter(|signal| readings.iter().all(|reading| reading.signal != *signal));
        let observation = Observation {
            subject: subject.clone(),
            attempt: Attempt { outcome: AttemptOutcome::Measured, tried_at: now, due_at: now },
            withdrawn: unsaid.collect(),
            readings,
            recollections: CachedReplies::new(),
        };
        Ok(self.store.save_observations(POSTS_SOURCE, vec![observation]).await?)
    }
}
