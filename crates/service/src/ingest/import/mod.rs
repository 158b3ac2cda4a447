//! Importing files.

mod signals;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, Instant};

use assay_model::{EndpointUrl, Handle, Record, RecordOutcome, Skipped, Tally, Visibility, text};
use assay_net::{Reach, literal_addresses};
use assay_sources::{FILE_SOURCE, Filed, Listings, SignalRows, client_settings};
use assay_store::{ListingOrigin, Saved, SavedBatch};
use serde::Serialize;

use crate::blocklist::BLOCKED;
use crate::fleet::OWNED_BY_TABLE;
use crate::ingest::Ingest;
use crate::{Error, Progress, Result};

const RECORDS_PER_WRITE: RangeInclusive<usize> = 256..=4096;
/// Each write is sized to take about this long, so that a running server's probes are never kept waiting.
const TIME_PER_WRITE: Duration = Duration::from_millis(200);
/// A larger file is stored in the order of its URLs, or each record would dirty a page of its own in every index.
const MOST_UNSORTED: usize = 30_000;
/// Of each fate.
const MOST_LISTED: u64 = 1000;

/// A file that has been read in full, so that a bad one is refused before anything changes.
pub struct ImportFile {
    name: String,
    content: Content,
    /// For the commands in a client's settings, by their names.
    fleet_tables: HashMap<String, String>,
}

enum Content {
    Listings(Listings),
    Signals(SignalRows),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ImportOptions {
    /// Takes the listings as the operator's own, so that their URLs may be private.
    pub own: Option<Visibility>,
    /// Reports what would happen, and stores nothing.
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct ImportReport {
    pub file: String,
    /// Its records are the operator's values of signals, and not listings.
    pub of_signals: bool,
    #[serde(flatten)]
    pub tally: Tally,
    /// The first 1,000 records that were added, the first that were merged, and the first that were updated.
    pub records: Vec<Change>,
    /// Headings that were not understood. Nothing under them is kept.
    pub ignored_columns: Vec<String>,
    /// Listings on a private address, which are not probed unless they are the operator's own or in an allowed range.
    pub private_addresses: u64,
    /// The first 1,000 that have no endpoint, of the operator's own and of those whose URL could not be kept. An import never runs a command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unprobed: Vec<Unprobed>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unprobed {
    pub name: String,
    pub reason: String,
    /// What to put in the settings file to have it probed, without its keys.
    pub fleet_table: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub line: usize,
    pub fate: RecordOutcome,
    /// What the file calls it.
    pub name: String,
    /// Its first endpoint, as it is stored.
    pub url: Option<EndpointUrl>,
    /// The agent that it is part of.
    pub agent: Option<Handle>,
}

impl ImportFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = assay_sources::read_text(path).map_err(|error| unreadable(&name, error))?;
        let content = assay_sources::read_signals(&text).and_then(|signals| match signals {
            Some(signals) => Ok(Content::Signals(signals)),
            None => assay_sources::read_listings(&text).map(Content::Listings),
        });
        let fleet_tables = client_settings::fleet_tables(&text);
        Ok(Self { content: content.map_err(|error| unreadable(&name, error))?, name, fleet_tables })
    }
}

impl Ingest {
    pub async fn import(
        &self,
        files: Vec<ImportFile>,
        options: ImportOptions,
        progress: Progress<'_>,
    ) -> Result<Vec<ImportReport>> {
        let owned = self.fleet.owned_keys().await?;
        let mut dry_run = if options.dry_run { Some(self.store.begin_dry_run().await?) } else { None };
        let count =
            |file: &ImportFile| if let Content::Listings(listings) = &file.content { listings.count } else { 0 };
        let (total, mut done, mut reports) = (files.iter().map(count).sum::<usize>() as u64, 0, Vec::new());
        for ImportFile { name, content, fleet_tables } in files {
            let mut listings = match content {
                Content::Listings(listings) => listings,
                Content::Signals(signals) => {
                    reports.push(self.import_signals(name, signals, options.dry_run).await?);
                    continue;
                }
            };
            let mut report =
                ImportReport::new(name, std::mem::take(&mut listings.left_out), listings.ignored_columns.clone());
            if listings.count > MOST_UNSORTED {
                listings.sort_by_address();
            }
            let mut batch_size = *RECORDS_PER_WRITE.start();
            loop {
                let batch = listings.by_ref().take(batch_size).collect::<std::io::Result<Vec<Filed>>>();
                let mut batch = batch.map_err(|error| unreadable(&report.file, error))?;
                if batch.is_empty() {
                    break;
                }
                if options.own.is_some() {
                    let is_owned =
                        |it: &mut Filed| it.record.listing.targets.iter().any(|it| owned.contains(&it.url.key()));
                    for Filed { line, .. } in batch.extract_if(.., is_owned) {
                        report
                            .tally
                            .skip(Skipped { record: format!("line {line}"), reason: OWNED_BY_TABLE.to_owned() });
                    }
                }
                // Much of a registry has nothing to probe, but whoever wrote a URL down expects it to be probed.
                let expected = batch.iter().map(|it| &it.record).filter(|Record { listing, .. }| {
                    options.own.is_some() || (listing.is_sketch && !listing.unprobeable.is_empty())
                });
                let room = MOST_LISTED as usize - report.unprobed.len();
                report.unprobed.extend(expected.filter_map(|record| Unprobed::of(record, &fleet_tables)).take(room));
                let (count, batch) = (batch.len(), self.without_own_exports(batch).await?);
                (batch.len()..count).for_each(|_| report.tally.count(RecordOutcome::Unchanged));
                let (places, records): (Vec<_>, Vec<_>) =
                    batch.into_iter().map(|filed| report.admit(filed, options.own)).unzip();
                let started = Instant::now();
                let SavedBatch { saved, neighbours, .. } = match &mut dry_run {
                    Some(dry_run) => dry_run.save_batch(records, self.clock.now()).await?,
                    None => self.store.save_batch(records, ListingOrigin::Operator, self.clock.now()).await?,
                };
                // The next write may regroup the same neighbours again. With as many records, that stays a fixed share.
                batch_size = next_batch_size(batch_size, started.elapsed()).max(neighbours);
                done += count as u64;
                places.into_iter().zip(saved).for_each(|(place, saved)| report.note(place, saved));
                progress(done, Some(total));
            }
            report.records.sort_by_key(|change| change.line);
            reports.push(report);
        }
        Ok(reports)
    }

    /// An exported agent with no endpoint has only its handle, by which it is known if it comes back here.
    async fn without_own_exports(&self, mut batch: Vec<Filed>) -> Result<Vec<Filed>> {
        let listings = batch.iter().map(|filed| &filed.record.listing);
        let bare = listings.filter(|listing| listing.is_sketch && listing.targets.is_empty());
        let known = self.store.profiles_of(bare.map(|listing| listing.key.as_str()).collect()).await?;
        batch.retain(|Filed { record: Record { listing, .. }, .. }| {
            known.get(&listing.key).is_none_or(|profile| profile.voice == FILE_SOURCE || profile.name != listing.name)
        });
        Ok(batch)
    }
}

impl ImportReport {
    fn new(file: String, tally: Tally, ignored_columns: Vec<String>) -> Self {
        Self {
            file,
            of_signals: false,
            tally,
            ignored_columns,
            records: Vec::new(),
            private_addresses: 0,
            unprobed: Vec::new(),
        }
    }

    /// The record as it is to be stored, and its line of the report.
    fn admit(
        &mut self,
        Filed { line, record: Record { listing, raw } }: Filed,
        own: Option<Visibility>,
    ) -> (Change, Record) {
        let mut addresses =
            listing.targets.iter().filter_map(|target| literal_addresses(target.url.as_url())).flatten();
        self.private_addresses +=
            u64::from(own.is_none() && addresses.any(|address| Reach::of(address) != Reach::Public));
        let name = text::excerpt(listing.name.as_ref().unwrap_or(&listing.key), 80);
        (
            Change {
                line,
                fate: RecordOutcome::Added,
                name,
                url: listing.targets.first().map(|target| target.url.clone()),
                agent: None,
            },
            Record { listing: if let Some(visibility) = own { listing.adopted(visibility) } else { listing }, raw },
        )
    }

    fn note(&mut self, change: Change, Saved { fate, agent }: Saved) {
        let earlier = match fate {
            RecordOutcome::Skipped => {
                return self
                    .tally
                    .skip(Skipped { record: format!("line {}", change.line), reason: BLOCKED.to_owned() });
            }
            RecordOutcome::Added => self.tally.added,
            RecordOutcome::Merged => self.tally.merged,
            RecordOutcome::Updated => self.tally.updated,
            RecordOutcome::Unchanged | RecordOutcome::Deleted | RecordOutcome::Superseded => MOST_LISTED,
        };
        self.tally.count(fate);
        self.records.extend((earlier < MOST_LISTED).then_some(Change { fate, agent, ..change }));
    }
}

impl Unprobed {
    fn of(record: &Record, fleet_tables: &HashMap<String, String>) -> Option<Self> {
        let listing = Some(&record.listing).filter(|listing| listing.targets.is_empty())?;
        let name = listing.name.as_ref().unwrap_or(&listing.key);
        let fleet_table = fleet_tables.get(name).cloned().or_else(|| client_settings::fleet_table_of(record));
        let reason = match listing.unprobeable.first() {
            Some(address) => address.reason.clone(),
            None if fleet_table.is_some() => "it is started by a command".to_owned(),
            None => "it has no endpoint".to_owned(),
        };
        Some(Self { name: text::excerpt(name, 80), reason, fleet_table })
    }
}

fn next_batch_size(last: usize, took: Duration) -> usize {
    let fitting = last as f64 * TIME_PER_WRITE.div_duration_f64(took).min(2.0);
    (fitting as usize).clamp(*RECORDS_PER_WRITE.start(), *RECORDS_PER_WRITE.end())
}

fn unreadable(file: &str, reason: impl std::fmt::Display) -> Error {
    Error::invalid("file", format!("cannot read {file}: {reason}"))
}
