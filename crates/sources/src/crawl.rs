//! Walking a registry's pages.

use std::collections::HashSet;
use std::time::Duration;

use assay_model::{Record, Skipped, text};
use assay_net::{FetchError, Retry, Session};
use jiff::Timestamp;
use url::Url;

use crate::registry::{Batch, Registry, split_page};

/// A cursor that changes for ever without bringing anything new is a loop too.
const MOST_BARREN_PAGES: u32 = 50;

#[derive(Debug, thiserror::Error)]
pub enum CrawlError {
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("a page could not be read: {0}")]
    Page(String),
    #[error("its paging loops at cursor `{0}`")]
    Loop(String),
}

impl CrawlError {
    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Fetch(error) = self { error.retry_after() } else { None }
    }

    /// Whether the next crawl should start over rather than resume.
    pub fn spoils_cursor(&self) -> bool {
        match self {
            Self::Fetch(FetchError::Status { status, .. }) => matches!(status.as_u16(), 400 | 404 | 410 | 422),
            Self::Fetch(FetchError::Net(_)) => false,
            Self::Page(_) | Self::Loop(_) => true,
        }
    }
}

pub struct Crawl {
    registry: &'static dyn Registry,
    session: Session,
    base: Url,
    since: Option<Timestamp>,
    retry: Retry,
    state: State,
    visited: HashSet<String>,
    keys: HashSet<String>,
    pages: u32,
    barren_pages: u32,
}

enum State {
    At(Option<String>),
    Looping(String),
    Finished,
}

impl Crawl {
    /// Starts at `cursor`, or at the beginning, and asks only for what changed since `since`.
    pub fn new(
        registry: &'static dyn Registry,
        session: Session,
        base: Url,
        cursor: Option<String>,
        since: Option<Timestamp>,
    ) -> Self {
        let (visited, state) = (cursor.iter().cloned().collect(), State::At(cursor));
        Self {
            registry,
            session,
            base,
            since,
            retry: Retry::default(),
            state,
            visited,
            keys: HashSet::new(),
            pages: 0,
            barren_pages: 0,
        }
    }

    pub fn with_retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Where to resume once the pages so far are stored.
    pub fn cursor(&self) -> Option<&str> {
        if let State::At(cursor) = &self.state { cursor.as_deref() } else { None }
    }

    pub async fn next_page(&mut self) -> Result<Option<Batch>, CrawlError> {
        let cursor = match &self.state {
            State::At(cursor) => cursor.clone(),
            State::Looping(cursor) => return Err(CrawlError::Loop(text::excerpt(cursor, 80))),
            State::Finished => return Ok(None),
        };
        let url = self.registry.page_url(&self.base, cursor.as_deref(), self.since);
        self.pages += 1;
        // A cache or a replica can garble one page, or send it back to an earlier one, just once.
        let mut is_last_try = false;
        loop {
            let body = self.session.fetch(&url, self.retry).await?;
            let body = String::from_utf8_lossy(&body);
            match split_page(body.trim_start_matches('\u{feff}'), self.registry.entries_field()) {
                Ok((entries, envelope)) => {
                    let next = self.registry.next_cursor(&envelope, cursor.as_deref(), entries.len());
                    if is_last_try || next.as_ref().is_none_or(|next| !self.visited.contains(next)) {
                        let batch = self.read(entries.iter().map(|entry| entry.get()));
                        self.advance(next, &batch);
                        return Ok(Some(batch));
                    }
                }
                Err(problem) if is_last_try => return Err(CrawlError::Page(problem)),
                Err(_) => {}
            }
            tokio::time::sleep(self.retry.first_wait).await;
            is_last_try = true;
        }
    }

    fn read<'a>(&mut self, entries: impl Iterator<Item = &'a str>) -> Batch {
        let mut batch = Batch::default();
        for (position, text) in entries.enumerate() {
            let json = assay_model::parse_json(text.as_bytes()).map_err(|error| error.to_string());
            match json.and_then(|json| Ok((self.registry.read(&json)?, json))) {
                Ok((listing, json)) if !listing.outdated && self.keys.insert(listing.key.clone()) => {
                    batch.records.push(Record { listing, raw: json.to_string() });
                }
                Ok(_) => batch.left_out.supersede(),
                Err(reason) => batch
                    .left_out
                    .skip(Skipped { record: format!("page {}, entry {}", self.pages, position + 1), reason }),
            }
        }
        batch
    }

    fn advance(&mut self, next: Option<String>, batch: &Batch) {
        self.barren_pages = if batch.records.is_empty() { self.barren_pages + 1 } else { 0 };
        self.state = match next {
            None => State::Finished,
            Some(next) if self.barren_pages >= MOST_BARREN_PAGES || !self.visited.insert(next.clone()) => {
                State::Looping(next)
            }
            next => State::At(next),
        };
    }
}
