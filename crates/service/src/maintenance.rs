//! The hourly round that keeps the database from growing.

use std::sync::Arc;
use std::time::Duration;

use assay_model::history::DayNumber;
use assay_model::{EndpointId, Viewer};
use assay_scoring::operational;
use assay_search::Roster;
use assay_store::Store;
use jiff::Timestamp;

use crate::Result;
use crate::context::Context;
use crate::directory::Directory;
use crate::ingest::POSTS_KEPT;
use crate::rankings::Rankings;

/// The time that the next pruning goes by.
const MARK: &str = "pruning";
const PROBATION: Duration = Duration::from_hours(24);
/// Of the operator's own agents: days, incidents, alerts and silences. A month can be set beside the same a year before.
pub(crate) const FLEET_DAYS_KEPT: i64 = 400;

pub(crate) struct Maintenance {
    store: Store,
    directory: Arc<Directory>,
    rankings: Arc<Rankings>,
}

impl Maintenance {
    pub fn new(context: &Context, directory: &Arc<Directory>, rankings: &Arc<Rankings>) -> Self {
        Self { store: context.store.clone(), directory: directory.clone(), rankings: rankings.clone() }
    }

    /// Drops what has aged out, moves on the windows that no probe has moved for a day, and keeps the day's boards.
    pub async fn run(&self, now: Timestamp) -> Result<()> {
        self.prune(now).await?;
        let stale = self.directory.survey(Viewer::Operator, move |roster| stale_endpoints(roster, now)).await?;
        for ids in stale.chunks(256) {
            let revise = |health: &mut assay_model::Health, history: &_| {
                health.window = operational::window(history, health.verdict, health.window.timed_call, now);
            };
            self.store.resummarise(ids, revise).await?;
        }
        self.rankings.record_boards(now).await
    }

    /// It goes by a time only once the clock has been past that for a day, so a leap that is put right costs nothing.
    pub async fn prune(&self, now: Timestamp) -> Result<()> {
        match self.store.note::<Timestamp>(MARK).await?.filter(|mark| *mark <= now) {
            Some(mark) if now < mark + PROBATION => return Ok(()),
            Some(mark) => self.prune_as_of(mark).await?,
            None => {}
        }
        Ok(self.store.save_note(MARK, &now).await?)
    }

    async fn prune_as_of(&self, as_of: Timestamp) -> Result<()> {
        let today = DayNumber::of(as_of);
        self.store.prune_history(today).await?;
        self.store.prune_start_tests().await?;
        self.store.prune_feedback(today.window_start().start()).await?;
        let first_kept = DayNumber(today.0 - FLEET_DAYS_KEPT);
        self.store.prune_incidents(first_kept.start()).await?;
        self.store.prune_archived_days(first_kept).await?;
        self.store.prune_embeddings().await?;
        self.store.prune_posts(as_of - POSTS_KEPT).await?;
        self.rankings.prune(as_of).await
    }
}

fn stale_endpoints(roster: &Roster, now: Timestamp) -> Vec<EndpointId> {
    let is_stale = |as_of: Timestamp| as_of + Duration::from_hours(24) < now;
    let mut stale = Vec::new();
    for entry in roster.iter() {
        let endpoints = entry.endpoints.iter().map(|scored| &scored.endpoint);
        stale.extend(endpoints.filter(|it| it.health.window.as_of.is_some_and(is_stale)).map(|it| it.id));
    }
    stale
}
