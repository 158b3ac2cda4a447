//! Keeping the boards that rest on signals in step with the store.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{AgentId, Clock, Subject, SubjectKind, Viewer};
use assay_search::{Boards, Entry, Roster};
use assay_store::{Readings, Store};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::revalidating::Revalidating;
use crate::context::Context;
use crate::directory::Directory;
use crate::{Methodologies, Result};

pub(super) struct BoardCache {
    store: Store,
    methodologies: Arc<Methodologies>,
    clock: Clock,
    directory: Arc<Directory>,
    boards: Arc<Revalidating<Boards>>,
    /// As of this revision.
    readings: Arc<Mutex<(i64, Readings)>>,
}

impl BoardCache {
    pub fn new(context: &Context, directory: &Arc<Directory>) -> Self {
        Self {
            store: context.store.clone(),
            methodologies: context.methodologies.clone(),
            clock: context.clock.clone(),
            directory: directory.clone(),
            boards: Revalidating::new(directory),
            readings: Arc::default(),
        }
    }

    pub async fn recent(self: &Arc<Self>) -> Result<Arc<Boards>> {
        self.boards.clone().recent(Box::pin(self.clone().score(None))).await
    }

    pub async fn current(self: &Arc<Self>) -> Result<Arc<Boards>> {
        self.boards.clone().current(Box::pin(self.clone().score(None))).await
    }

    /// Boards that are right about one agent, and perhaps no other. They spare the decoding of a whole cached index.
    pub async fn about(self: &Arc<Self>, entry: &Entry) -> Result<Arc<Boards>> {
        let index = self.directory.index().await?;
        let is_costly = !self.boards.has_answer() && !index.is_all_decoded();
        if let Some(neighbourhood) = is_costly.then(|| index.read().neighbourhood(entry)).flatten() {
            let boards = Box::pin(self.clone().score(Some(neighbourhood))).await?;
            if boards.suffice_for(&entry.agent.id) {
                return Ok(Arc::new(boards));
            }
        }
        self.recent().await
    }

    /// Of some agents, or else of all.
    async fn score(self: Arc<Self>, some: Option<Vec<Arc<Entry>>>) -> Result<Boards> {
        let (mut known, revision) = (self.readings.clone().lock_owned().await, self.directory.revision().await?);
        let changed = self.store.readings_since(known.0).await?;
        known.0 = revision;
        known.1.extend(changed);

        let mut operators: HashMap<AgentId, Vec<Subject>> = HashMap::new();
        let index = self.directory.index().await?;
        for subject in known.1.keys().filter(|subject| subject.kind == SubjectKind::Agent) {
            if let Some(heir) = index.read().find(subject.name(), Viewer::Operator) {
                operators.entry(heir.agent.id.clone()).or_default().push(subject.clone());
            }
        }
        let (methodologies, clock) = (self.methodologies.clone(), self.clock.clone());
        let work = move |roster: &Roster| {
            let scoring = Instant::now();
            let boards = Boards::of(roster, &known.1, &operators, clock.now(), methodologies.boards());
            tracing::debug!("scored {} agents in {} ms", roster.iter().len(), scoring.elapsed().as_millis());
            boards
        };
        match some {
            Some(entries) => Ok(tokio::task::spawn_blocking(move || work(&entries.into_iter().collect())).await?),
            None => self.directory.survey(Viewer::Operator, work).await,
        }
    }
}
