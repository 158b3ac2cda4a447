//! An answer about the whole index, which in a large one may lag a little behind it.

use std::sync::Arc;
use std::time::Duration;

use assay_model::Viewer;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Result;
use crate::directory::Directory;

/// Signals age even when nothing is written.
const LONGEST_LIFE: Duration = Duration::from_mins(1);
/// Up to this many agents, every change shows at once. Past it, the answer is worked out again in the background,
/// for a small share of the time.
const FEW_AGENTS: usize = 2000;
const REST_PER_WORK: u32 = 20;

pub(super) struct Revalidating<T> {
    directory: Arc<Directory>,
    latest: Mutex<Option<Computed<T>>>,
    computing: tokio::sync::Mutex<()>,
}

struct Computed<T> {
    answer: Arc<T>,
    revision: i64,
    is_of_many: bool,
    at: Instant,
    took: Duration,
}

impl<T: Send + Sync + 'static> Revalidating<T> {
    pub fn new(directory: &Arc<Directory>) -> Arc<Self> {
        Arc::new(Self {
            directory: directory.clone(),
            latest: Mutex::default(),
            computing: tokio::sync::Mutex::default(),
        })
    }

    pub fn has_answer(&self) -> bool {
        self.latest.lock().is_some()
    }

    /// The last answer while that will do, and otherwise that of `work`.
    pub async fn recent<F>(self: Arc<Self>, work: F) -> Result<Arc<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let revision = self.directory.revision().await?;
        let usable = self
            .latest
            .lock()
            .as_ref()
            .filter(|it| it.is_of_many || it.is_current(revision))
            .map(|it| (it.answer.clone(), !it.is_current(revision) && it.at.elapsed() > it.took * REST_PER_WORK));
        let Some((answer, is_due)) = usable else { return self.current(work).await };
        if is_due && self.computing.try_lock().is_ok() {
            let renewing = self.renew(work);
            tokio::spawn(async { renewing.await.inspect_err(|error| tracing::error!("scoring failed: {error}")) });
        }
        Ok(answer)
    }

    /// With every change so far, however long that takes.
    pub async fn current<F>(self: Arc<Self>, work: F) -> Result<Arc<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        // On its own task, so that a client that hangs up does not waste the work.
        tokio::spawn(self.renew(work)).await?
    }

    async fn renew(self: Arc<Self>, work: impl Future<Output = Result<T>>) -> Result<Arc<T>> {
        let _turn = self.computing.lock().await;
        let (revision, started) = (self.directory.revision().await?, Instant::now());
        if let Some(latest) = self.latest.lock().as_ref().filter(|latest| latest.is_current(revision)) {
            return Ok(latest.answer.clone());
        }
        let answer = Arc::new(work.await?);
        let is_of_many = self.directory.index().await?.read().handles(Viewer::Operator).nth(FEW_AGENTS).is_some();
        let computed =
            Computed { answer: answer.clone(), revision, is_of_many, at: Instant::now(), took: started.elapsed() };
        // The old one is dropped outside the lock.
        let _old = self.latest.lock().replace(computed);
        Ok(answer)
    }
}

impl<T> Computed<T> {
    fn is_current(&self, revision: i64) -> bool {
        self.revision == revision && self.at.elapsed() < LONGEST_LIFE
    }
}
