//! The recurring work of `serve`. Each job is leased and safe to repeat, and outlives its own failures.

use std::time::Duration;

use assay_model::Period;
use assay_sources::Standing;
use assay_store::{Holder, LEASE, Lease};
use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::crawling::{job_name, next_crawl};
use crate::{Result, Service, SourceSettings};

/// Timers stand still while a laptop sleeps, so long waits look at the clock this often.
pub(crate) const GLANCE: Duration = Duration::from_secs(5);

impl Service {
    /// Crawls, collects, alerts and tidies until `stop`, then hands back its leases. Probing is [`Service::run_probes`].
    pub async fn run_jobs(&self, stop: &CancellationToken) {
        let crawls = join_all(
            self.settings()
                .enabled_sources()
                .map(|source| persist("crawling", stop, move || self.keep_crawling(source, stop))),
        );
        let collect = |collector| persist("collecting", stop, move || self.keep_collecting(collector, stop));
        let collections = join_all(self.settings().enabled_collectors().map(collect));
        let tidying = persist("tidying", stop, || self.keep_tidying(stop));
        let recording = persist("recording", stop, || self.keep_recording(stop));
        let expiring = persist("expiring tasks", stop, || self.keep_expiring(stop));
        let following = persist("following the chain", stop, || self.keep_following_chain(stop));
        let alerting = persist("alerting", stop, || self.keep_alerting(stop));
        let publishing = persist("making a snapshot", stop, || self.keep_publishing(stop));
        tokio::join!(publishing, alerting, crawls, collections, tidying, recording, expiring, following);
    }

    /// Probes whatever falls due, until `stop`. It does not need the read model.
    pub async fn run_probes(&self, stop: &CancellationToken) {
        persist("probing", stop, || self.keep_probing(stop)).await;
    }

    /// Runs `work` under the named lease, or gives `None` at once if another worker has it.
    pub(crate) async fn with_lease<T, F>(&self, job: &str, work: impl FnOnce(Lease) -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<T>>,
    {
        let holder = Holder::unique();
        let Some(lease) = self.store().claim_job(job, &holder, Timestamp::now()).await? else { return Ok(None) };
        let renewing = async {
            loop {
                sleep(LEASE / 3).await;
                self.store().renew(&holder, Timestamp::now()).await?;
            }
        };
        let outcome = tokio::select! {
            outcome = work(lease) => outcome,
            failure = renewing => failure,
        };
        self.store().release(&holder, Timestamp::now()).await?;
        outcome.map(Some)
    }

    async fn keep_crawling(&self, source: &SourceSettings, stop: &CancellationToken) -> Result<()> {
        let started = Timestamp::now();
        let due = async || -> Result<_> {
            let state = self.crawl_state(source).await?;
            // Whoever restarts after a failure has probably mended its cause.
            let is_old_failure = state.error.is_some() && state.failed_at < Some(started);
            Ok((if is_old_failure { state.retry_after } else { next_crawl(&state, source, self.settings()) }, state))
        };
        if source.kind.about().visits_hosts {
            // On a first start there is nobody to visit until the others have been crawled.
            stop.run_until_cancelled(self.other_crawls_end()).await.transpose()?;
        }
        while !stop.is_cancelled() {
            let wait = due().await?.0.and_then(|due| Duration::try_from(due.duration_since(Timestamp::now())).ok());
            let crawl = |lease| async move {
                // Another process may have finished a crawl since we looked.
                let (due, state) = due().await?;
                if due <= Some(Timestamp::now()) {
                    stop.run_until_cancelled(self.crawl_and_tell(source, state, &lease)).await.transpose()?;
                }
                Ok(())
            };
            if wait.is_some() || self.with_lease(&job_name(source), crawl).await?.is_none() {
                stop.run_until_cancelled(sleep(wait.unwrap_or(Duration::from_secs(1)).min(GLANCE))).await;
            }
        }
        Ok(())
    }

    async fn other_crawls_end(&self) -> Result<()> {
        for other in self.settings().enabled_sources().filter(|other| !other.kind.about().visits_hosts) {
            while self.crawl_state(other).await.map(|state| state.succeeded_at.or(state.failed_at).is_none())? {
                sleep(Duration::from_secs(1)).await;
            }
        }
        Ok(())
    }

    async fn crawl_and_tell(
        &self,
        source: &SourceSettings,
        state: assay_model::CrawlState,
        lease: &Lease,
    ) -> Result<()> {
        let report = self.crawl_from(source, state, lease, &|_, _| {}).await?;
        let Some(error) = &report.error else {
            tracing::info!("crawled {}: {}", report.source, report.tally.summary());
            report
                .doubt
                .iter()
                .for_each(|doubt| tracing::warn!("{}: {doubt}, so missing listings are kept for now", report.source));
            return Ok(());
        };
        let state = self.crawl_state(source).await?;
        let wait = next_crawl(&state, source, self.settings())
            .zip(state.failed_at)
            .map(|(next, failed)| next.duration_since(failed).unsigned_abs());
        tracing::warn!(
            "could not crawl {} at {}: {error}. Trying again in {}.",
            report.source,
            report.url,
            Period(wait.unwrap_or_default()).roughly()
        );
        if source.kind.about().standing == Standing::Default
            && (state.failures == 1 || self.store().count_listings(&report.source).await? == 0)
        {
            tracing::warn!(
                "without {}, try `assay demo` (needs no network), `assay add URL` or `assay import FILE`",
                report.source
            );
        }
        Ok(())
    }
}

/// Runs a job until it ends well, which it does only on `stop`.
pub(crate) async fn persist<F: Future<Output = Result<()>>>(name: &str, stop: &CancellationToken, job: impl Fn() -> F) {
    while let Err(error) = Box::pin(job()).await {
        tracing::error!("{name} failed, and starts again in {}: {error}", Period(GLANCE));
        if stop.run_until_cancelled(sleep(GLANCE)).await.is_none() {
            return;
        }
    }
}
