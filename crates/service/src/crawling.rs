//! Crawling one source: a page at a time, each stored before the place is noted.

use std::time::Duration;

use assay_model::{CrawlState, EndpointUrl, Tally};
use assay_net::{FetchError, Trust};
use assay_sources::{Crawl, CrawlError};
use assay_store::{Arrival, Lease};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Error, Progress, Result, Service, Settings, SourceSettings};

/// Covers changes that a source commits out of order, and a difference between its clock and ours.
const OVERLAP: Duration = Duration::from_mins(10);

#[derive(Debug, Serialize)]
pub struct CrawlReport {
    pub source: String,
    pub url: String,
    /// Why it stopped early. What was read before that is stored.
    pub error: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Service {
    /// Crawls now, first waiting for any other process that is doing so. `full` reads everything
    /// again, rather than only what changed.
    pub async fn crawl(&self, source: &SourceSettings, full: bool, progress: Progress<'_>) -> Result<CrawlReport> {
        loop {
            let crawl = async |lease| {
                let state = if full { CrawlState::default() } else { self.crawl_state(source).await? };
                self.crawl_from(source, state, &lease, progress).await
            };
            match self.with_lease(&job_name(source), crawl).await? {
                Some(report) => return Ok(report),
                None => tokio::time::sleep(Duration::from_millis(500)).await,
            }
        }
    }

    /// The stored state, unless it belongs to another address.
    pub(crate) async fn crawl_state(&self, source: &SourceSettings) -> Result<CrawlState> {
        let state = self.store().crawl_state(source.registry.name()).await?;
        Ok(if state.url == source.address() { state } else { CrawlState::default() })
    }

    pub(crate) async fn crawl_from(
        &self,
        source: &SourceSettings,
        mut state: CrawlState,
        lease: &Lease,
        progress: Progress<'_>,
    ) -> Result<CrawlReport> {
        let (name, settings) = (source.registry.name(), self.settings());
        state.url = source.address();
        let base = state
            .url
            .parse::<EndpointUrl>()
            .map_err(|error| Error::invalid("url", error.to_string()))?
            .as_url()
            .clone();
        if state.cursor.is_none() {
            (state.started_at, state.tally) = (Some(Timestamp::now()), Tally::default());
        }
        let session = self.client().session(Trust::Operator(base.clone()), settings.page_limits);
        let mut crawl = Crawl::new(source.registry, session, base, state.cursor.clone(), state.synced_to)
            .with_retry(settings.page_retry);
        loop {
            let is_over = match crawl.next_page().await {
                Ok(Some(page)) => {
                    state.newest_change =
                        page.records.iter().map(|record| record.listing.updated_at).fold(state.newest_change, Ord::max);
                    state.tally.absorb(page.left_out);
                    state.tally.absorb(self.save(page.records, Arrival::Crawl).await?);
                    state.cursor = crawl.cursor().map(str::to_owned);
                    progress(state.tally.read, None);
                    false
                }
                Ok(None) => {
                    note_success(&mut state);
                    true
                }
                Err(error) => {
                    note_failure(&mut state, &error, name);
                    true
                }
            };
            if !self.store().save_crawl_state(name, &state, lease).await? {
                return Err(Error::Interrupted(format!("another process took over the crawl of {name}")));
            }
            if is_over {
                return Ok(CrawlReport {
                    source: name.to_owned(),
                    url: state.url,
                    error: state.error,
                    tally: state.tally,
                });
            }
        }
    }
}

pub(crate) fn job_name(source: &SourceSettings) -> String {
    format!("crawl {}", source.registry.name())
}

/// When a source should next be crawled; `None` is at once.
pub(crate) fn next_crawl(state: &CrawlState, settings: &Settings) -> Option<Timestamp> {
    const LONGEST_BACKOFF: Duration = Duration::from_hours(1);
    if state.error.is_some() {
        let backoff = settings.crawl_retry * 2u32.pow(state.failures.saturating_sub(1).min(16));
        state
            .failed_at
            .map(|failed| failed + backoff.min(LONGEST_BACKOFF).min(settings.crawl_interval))
            .max(state.retry_after)
    } else {
        state.succeeded_at.filter(|_| state.cursor.is_none()).map(|succeeded| succeeded + settings.crawl_interval)
    }
}

fn note_success(state: &mut CrawlState) {
    // The earlier of the two clocks: an entry may have changed behind the cursor while we read on.
    state.synced_to = state.started_at.min(state.newest_change).and_then(|time| time.checked_sub(OVERLAP).ok());
    state.succeeded_at = Some(Timestamp::now());
    (state.error, state.failures, state.retry_after) = (None, 0, None);
}

fn note_failure(state: &mut CrawlState, error: &CrawlError, source: &str) {
    let now = Timestamp::now();
    let advice = match error {
        CrawlError::Fetch(FetchError::Net(assay_net::Error::TooLarge(_))) => " (`limits.page_size`)".to_owned(),
        CrawlError::Fetch(FetchError::Net(assay_net::Error::Timeout { .. })) => " (`limits.page_time`)".to_owned(),
        CrawlError::Page(_) => format!("; check `sources.{source}.url`"),
        _ => String::new(),
    };
    state.error = Some(format!("{error}{advice}"));
    state.failures = state.failures.saturating_add(1);
    (state.failed_at, state.retry_after) = (Some(now), error.retry_after().map(|wait| now + wait));
    state.cursor.take_if(|_| error.spoils_cursor());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_crawl_is_retried_from_one_minute_on() {
        let (settings, then) = (Settings::default(), Timestamp::UNIX_EPOCH);
        let minutes_until = |state: &CrawlState| next_crawl(state, &settings).map(|next| next.as_second() / 60);
        let failed = |failures| CrawlState {
            error: Some(String::new()),
            failed_at: Some(then),
            failures,
            ..CrawlState::default()
        };
        assert_eq!([1, 2, 3, 99].map(|failures| minutes_until(&failed(failures))), [1, 2, 4, 60].map(Some));
        assert_eq!(
            minutes_until(&CrawlState { retry_after: Some(then + Duration::from_hours(3)), ..failed(1) }),
            Some(180)
        );

        let done = CrawlState { succeeded_at: Some(then), ..CrawlState::default() };
        assert_eq!(minutes_until(&done), Some(24 * 60));
        assert_eq!(minutes_until(&CrawlState { cursor: Some("cut short".into()), ..done }), None);
    }
}
