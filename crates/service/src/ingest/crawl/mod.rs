//! Crawling one source: a page at a time, each stored before the place is noted.

mod losses;
mod state;

use std::collections::BTreeSet;
use std::time::Duration;

use assay_model::{CrawlState, EndpointUrl, RecordOutcome, Skipped, Tally, Viewer, is_forge};
use assay_search::Roster;
use assay_sources::{Batch, Context, Crawl, CrawlError};
use assay_store::{Lease, ListingOrigin, Sightings};
use jiff::Timestamp;
use serde::Serialize;

use losses::Losses;
pub(crate) use state::{explain, next_crawl};

use crate::blocklist::BLOCKED;
use crate::ingest::Ingest;
use crate::{Error, Progress, Result, SourceSettings};

/// How long a listing must have been missing before a crawl that may have missed it retires it all the same.
const BENEFIT_OF_DOUBT: Duration = Duration::from_hours(7 * 24);
/// More than this many, and more than half of a source's, are more likely its fault than gone.
const FEW_VANISHED: usize = 10;
/// From a source's start, to see whether its other entries have lost a field too.
const MOST_PAGES_COMPARED: usize = 3;

#[derive(Debug, Serialize)]
pub struct CrawlReport {
    pub source: String,
    pub url: String,
    /// Why it stopped early. What was read before that is stored.
    pub error: Option<String>,
    /// Why listings that it did not find were kept.
    pub doubt: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Ingest {
    /// Crawls now, first waiting for any other process that is doing so. `full` reads everything
    /// again, rather than only what changed.
    pub async fn crawl(&self, source: &SourceSettings, full: bool, progress: Progress<'_>) -> Result<CrawlReport> {
        if let Some(need) = source.need() {
            return Err(Error::invalid("source", format!("{} {}", source.name, need.advice(&source.name))));
        }
        let crawl = |lease| async move {
            let state = self.crawl_state(source).await?;
            let state =
                if full { CrawlState { succeeded_at: state.succeeded_at, ..CrawlState::default() } } else { state };
            self.crawl_from(source, state, &lease, progress).await
        };
        self.leases.run_now(&crawl_job_name(source), crawl).await
    }

    /// The stored state, unless it belongs to another address.
    pub(crate) async fn crawl_state(&self, source: &SourceSettings) -> Result<CrawlState> {
        let state = self.store.crawl_state(&source.name).await?;
        Ok(if state.url == source.address() { state } else { CrawlState::default() })
    }

    pub(crate) async fn crawl_from(
        &self,
        source: &SourceSettings,
        mut state: CrawlState,
        lease: &Lease,
        progress: Progress<'_>,
    ) -> Result<CrawlReport> {
        let (mut crawl, mut losses) = (self.begin(source, &mut state).await?, Losses::default());
        loop {
            self.blocker.refresh().await?;
            let mut seen = Sightings::new();
            let is_over = match crawl.next_page().await {
                Ok(Some(batch)) if let Some(loss) = self.loss_in(source, &batch, &mut losses).await? => {
                    state::note_failure(&mut state, loss, None, self.clock.now());
                    true
                }
                Ok(Some(batch)) => {
                    seen = self.take(batch, &mut state).await?;
                    state.cursor = crawl.cursor().map(str::to_owned);
                    progress(state.tally.read, None);
                    false
                }
                Ok(None) => {
                    self.conclude(source, &mut state).await?;
                    true
                }
                Err(error) => {
                    state::note_failure(&mut state, explain(&error, source), error.retry_after(), self.clock.now());
                    // Even a restart must wait for a limit that names no end.
                    if matches!(&error, CrawlError::Fetch(error) if error.is_rate_limit()) {
                        state.retry_after = next_crawl(&state, source, &self.settings);
                    }
                    state.cursor.take_if(|_| error.spoils_cursor());
                    true
                }
            };
            if !self.store.save_crawl_state(&source.name, &state, seen, lease).await? {
                return Err(Error::Interrupted(format!("another process took over the crawl of {}", source.name)));
            }
            if is_over {
                let CrawlState { url, error, doubt, tally, .. } = state;
                return Ok(CrawlReport {
                    source: source.name.clone(),
                    url,
                    doubt: doubt.filter(|_| error.is_none()),
                    error,
                    tally,
                });
            }
        }
    }

    async fn begin(&self, source: &SourceSettings, state: &mut CrawlState) -> Result<Crawl> {
        let (about, settings, is_afresh) = (source.kind.about(), &self.settings, state.started_at.is_none());
        state.url = source.address();
        if state.cursor.is_none() {
            state::note_start(state, about.is_incremental, self.clock.now());
        }
        let context = Context {
            since: state.synced_to,
            hosts: if about.visits_hosts {
                self.directory.survey(Viewer::Anyone, listed_hosts).await?
            } else {
                Vec::new()
            },
            ..source.context(state.started_at.unwrap_or_default())?
        };
        let crawl_policy = settings.crawl_policy(settings.page_pause(source));
        let mut known = self.store.sightings(&source.name, &state.url, Timestamp::MAX).await?;
        known.values_mut().filter(|_| is_afresh).for_each(|changed_at| *changed_at = None);
        Ok(Crawl::new(source.kind, context, &self.client, crawl_policy, state.cursor.clone(), known))
    }

    /// Why a page must not be stored, if the source seems to have changed.
    async fn loss_in(&self, source: &SourceSettings, batch: &Batch, losses: &mut Losses) -> Result<Option<String>> {
        if self.settings.accept_losses {
            return Ok(None);
        }
        self.compare_with_stored(source, batch, losses).await?;
        let mut lost = losses.certain();
        // A few changed entries cannot show whose doing a loss is, but the source's other entries can.
        if losses.is_in_doubt() && !losses.is_compared && !source.kind.about().visits_hosts {
            losses.is_compared = true;
            let (context, policy) =
                (source.context(self.clock.now())?, self.settings.crawl_policy(self.settings.page_pause(source)));
            let mut others = Crawl::new(source.kind, context, &self.client, policy, None, Sightings::new());
            for _ in 0..MOST_PAGES_COMPARED {
                match others.next_page().await {
                    Ok(Some(page)) => self.compare_with_stored(source, &page, losses).await?,
                    Ok(None) => break,
                    Err(error) => return Ok(Some(explain(&error, source))),
                }
                if !losses.is_in_doubt() {
                    break;
                }
            }
            lost = losses.likely(others.cursor().is_none());
        }
        Ok(lost.map(|field| {
            let advice = "If that is meant, crawl it once with `--set crawl.accept_losses=true`";
            format!("its entries have lost their {field}, so it may have changed, and they were not stored. {advice}")
        }))
    }

    async fn compare_with_stored(&self, source: &SourceSettings, batch: &Batch, losses: &mut Losses) -> Result<()> {
        let keys = losses.note_page(&Vec::from_iter(batch.records.iter().map(|record| &record.listing)));
        losses.note_stored(&self.store.live_listings(&source.name, keys).await?);
        Ok(())
    }

    async fn take(&self, Batch { records, left_out, seen, doubt }: Batch, state: &mut CrawlState) -> Result<Sightings> {
        state.newest_change =
            records.iter().map(|record| record.listing.updated_at).fold(state.newest_change, Ord::max);
        state.doubt = state.doubt.take().or(doubt);
        state.tally.absorb(left_out);
        let keys: Vec<String> = records.iter().map(|record| record.listing.key.clone()).collect();
        for (saved, record) in
            self.store.save_listings(records, ListingOrigin::Crawl, self.clock.now()).await?.into_iter().zip(keys)
        {
            match saved.fate {
                RecordOutcome::Skipped => state.tally.skip(Skipped { record, reason: BLOCKED.to_owned() }),
                fate => state.tally.count(fate),
            }
        }
        Ok(seen)
    }

    /// After the last page: retires what has vanished, unless the crawl itself is the likelier cause.
    async fn conclude(&self, source: &SourceSettings, state: &mut CrawlState) -> Result<()> {
        let (store, name, about) = (&self.store, &source.name, source.kind.about());
        let started_at = state.started_at.unwrap_or_default();
        let known = store.sightings(name, &state.url, Timestamp::MAX).await?.len();
        let is_whole = state.synced_to.is_none() && about.is_exhaustive;
        let vanished = if is_whole { store.sightings(name, &state.url, started_at).await? } else { Sightings::new() };

        let Tally { read, skipped, superseded, .. } = state.tally;
        // A few changes that cannot be read are more likely their authors' fault than the source's.
        let is_telling = if state.synced_to.is_some() { read > FEW_VANISHED as u64 } else { read > 0 || is_whole };
        if !about.visits_hosts && read == skipped && is_telling {
            let fault = if read == 0 { "it listed nothing" } else { "none of its entries could be read" };
            state::note_failure(state, format!("{fault}, so nothing was changed"), None, self.clock.now());
            return Ok(());
        }
        if vanished.len() > FEW_VANISHED.max(known / 2) {
            state.doubt.get_or_insert_with(|| "more than half of its listings are missing".to_owned());
        } else if superseded > 0 && !about.is_incremental {
            state.doubt.get_or_insert_with(|| "entries came twice, so others may have moved between pages".to_owned());
        }
        // A source that is next asked only for changes would never make up for what this crawl missed.
        state.doubt.take_if(|_| vanished.is_empty() && !about.is_incremental);
        let gone = match state.doubt {
            Some(_) if is_whole => {
                store.note_missing(name, &state.url, started_at, started_at - BENEFIT_OF_DOUBT).await?
            }
            _ => vanished.into_keys().collect(),
        };
        state.tally.retired = store.retire(name, &gone, self.clock.now()).await?;
        state::note_success(state, about.is_incremental, self.clock.now());
        Ok(())
    }
}

pub(crate) fn crawl_job_name(source: &SourceSettings) -> String {
    format!("crawl {}", source.name)
}

/// The origins of strangers' endpoints and homepages, in order.
fn listed_hosts(roster: &Roster) -> Vec<String> {
    let mut origins = BTreeSet::new();
    for entry in roster.iter() {
        let targets = entry.endpoints.iter().map(|scored| &scored.endpoint.target);
        let homepage = entry.agent.profile.homepage.as_ref().and_then(|url| url.parse::<EndpointUrl>().ok());
        let urls = targets.filter(|target| !target.own).map(|target| &target.url).chain(&homepage);
        origins.extend(urls.filter(|url| !is_forge(url.site())).map(|url| url.as_url().origin().ascii_serialization()));
    }
    origins.into_iter().collect()
}
