//! Keeping the boards that rest on signals in step with the store.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{AgentId, Subject, SubjectKind, Viewer};
use assay_search::{Boards, Survey};
use assay_store::Readings;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::lagging::Lagging;
use super::movers::Moves;
use super::trends::Trends;
use crate::{Result, Service};

/// A board, and a number of days back.
type Span = (String, i64);

#[derive(Default)]
pub(crate) struct Cache {
    boards: Arc<Lagging<Boards>>,
    /// As of this revision.
    readings: Arc<tokio::sync::Mutex<(i64, Readings)>>,
    pub(super) moves: Mutex<HashMap<Span, Arc<Lagging<Moves>>>>,
    pub(super) trends: Trends,
    pub(super) reweighing: Arc<tokio::sync::Mutex<()>>,
}

impl Service {
    pub(crate) async fn boards(&self) -> Result<Arc<Boards>> {
        self.0.boards.boards.clone().get(self, Box::pin(self.clone().rescore())).await
    }

    /// With every change so far, however long that takes.
    pub(crate) async fn current_boards(&self) -> Result<Arc<Boards>> {
        self.0.boards.boards.clone().current(self, Box::pin(self.clone().rescore())).await
    }

    async fn rescore(self) -> Result<Boards> {
        let (mut known, revision) = (self.0.boards.readings.clone().lock_owned().await, self.revision().await?);
        let changed = self.store().readings_since(known.0).await?;
        known.0 = revision;
        known.1.extend(changed);

        let (mut operators, entries): (HashMap<AgentId, Vec<Subject>>, Vec<_>);
        {
            let catalog = self.index().await?.read();
            (operators, entries) = (HashMap::new(), catalog.entries(Viewer::Operator).cloned().collect());
            for subject in known.1.keys().filter(|subject| subject.kind == SubjectKind::Agent) {
                let heir = catalog.find(subject.name(), Viewer::Operator);
                heir.into_iter()
                    .for_each(|heir| operators.entry(heir.agent.id.clone()).or_default().push(subject.clone()));
            }
        }
        let work = move || {
            let survey = Survey { entries: &entries, readings: &known.1, operators: &operators, now: Timestamp::now() };
            let scoring = Instant::now();
            let boards = Boards::new(&survey, self.methodologies().boards());
            tracing::debug!("scored {} agents in {} ms", entries.len(), scoring.elapsed().as_millis());
            boards
        };
        Ok(tokio::task::spawn_blocking(work).await?)
    }
}
