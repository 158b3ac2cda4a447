//! The hourly round that keeps the database from growing.

use std::time::Duration;

use assay_model::history::DayNumber;
use assay_model::{EndpointId, Viewer};
use assay_scoring::operational;
use jiff::Timestamp;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{Result, Service};

const PRUNED: &str = "pruned";
/// How far pruning may move on in one round. So a clock that leaps ahead for a while does not empty the index.
const LONGEST_STEP: Duration = Duration::from_hours(25);

impl Service {
    pub(crate) async fn keep_tidying(&self, stop: &CancellationToken) -> Result<()> {
        while !stop.is_cancelled() {
            self.with_lease("tidy", |_| self.tidy(Timestamp::now())).await?;
            stop.run_until_cancelled(sleep(Duration::from_hours(1))).await;
        }
        Ok(())
    }

    /// Drops what has aged out, moves on the windows that no probe has moved for a day, and keeps the day's boards.
    pub async fn tidy(&self, now: Timestamp) -> Result<()> {
        self.prune(now).await?;
        let is_stale = |as_of: Timestamp| as_of + Duration::from_hours(24) < now;
        let stale: Vec<EndpointId> = (self.index().await?.read().entries(Viewer::Operator))
            .flat_map(|entry| entry.endpoints.iter().map(|scored| &scored.endpoint))
            .filter(|endpoint| endpoint.health.window.as_of.is_some_and(is_stale))
            .map(|endpoint| endpoint.id)
            .collect();
        for ids in stale.chunks(256) {
            let revise = |health: &mut assay_model::Health, history: &_| {
                health.window = operational::window(history, health.verdict, health.window.timed_call, now);
            };
            self.store().resummarise(ids, revise).await?;
        }
        self.0.index.invalidate();
        self.record_boards(now).await
    }

    pub async fn prune(&self, now: Timestamp) -> Result<()> {
        let as_of = self.store().note::<Timestamp>(PRUNED).await?.map_or(now, |last| now.min(last + LONGEST_STEP));
        let today = DayNumber::of(as_of);
        self.store().prune_history(today).await?;
        self.store().prune_feedback(today.window_start().start()).await?;
        self.store().prune_incidents(as_of - Duration::from_hours(90 * 24)).await?;
        self.store().prune_embeddings().await?;
        self.prune_boards(as_of).await?;
        Ok(self.store().save_note(PRUNED, &as_of).await?)
    }
}
