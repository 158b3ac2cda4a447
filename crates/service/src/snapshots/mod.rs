//! Snapshots: the index's key, and the daily ones that a server offers.

mod importing;
mod making;

use std::path::PathBuf;
use std::time::Duration;

use assay_ledger::Key;
use assay_model::Viewer;
use assay_model::history::DayNumber;
use assay_snapshot::Origin;
use jiff::Timestamp;
use jiff::civil::Date;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::views::{SnapshotFile, SnapshotList};
use crate::{Error, Result, Service};

const KEY: &str = "signing key";
const ORIGIN: &str = "origin";
/// The day and the digest of the last daily one.
const LATEST: &str = "latest snapshot";
const ENDING: &str = ".jsonl.gz";

#[derive(Debug, Clone)]
pub struct SnapshotSettings {
    /// Without one, no daily snapshot is made.
    pub folder: Option<PathBuf>,
    pub keep: usize,
    /// From a server's start, so that a first one is not of an index that is half crawled.
    pub delay: Duration,
}

impl Default for SnapshotSettings {
    fn default() -> Self {
        Self { folder: None, keep: 14, delay: Duration::from_hours(1) }
    }
}

impl Service {
    pub async fn snapshots(&self) -> Result<SnapshotList> {
        Ok(SnapshotList { key: self.signing_key().await?.wallet(), snapshots: self.daily_files() })
    }

    pub fn open_snapshot(&self, day: Date) -> Result<std::fs::File> {
        let file = self.daily_path(day).and_then(|path| std::fs::File::open(path).ok());
        file.ok_or_else(|| Error::NotFound(format!("there is no snapshot of {day}")))
    }

    pub(crate) async fn origin(&self) -> Result<Option<Origin>> {
        Ok(self.store().note(ORIGIN).await?)
    }

    pub(crate) async fn keep_publishing(&self, stop: &CancellationToken) -> Result<()> {
        let delay = self.settings().snapshots.delay;
        let mut wait = delay;
        while stop.run_until_cancelled(sleep(wait)).await.is_some() {
            let publish = |_| async { stop.run_until_cancelled(self.publish(Timestamp::now())).await.transpose() };
            self.with_lease("snapshot", publish).await?;
            wait = delay.min(Duration::from_mins(10));
        }
        Ok(())
    }

    /// Makes the public snapshot of the day of `now` unless that is done, and drops the oldest.
    pub async fn publish(&self, now: Timestamp) -> Result<()> {
        let (SnapshotSettings { keep, .. }, today) = (&self.settings().snapshots, DayNumber::of(now).date());
        let Some(path) = self.daily_path(today).filter(|_| *keep > 0) else { return Ok(()) };
        let is_done = self.store().note::<(Date, String)>(LATEST).await?.is_some_and(|(day, _)| day >= today);
        if is_done || self.index().await?.read().entries(Viewer::Anyone).next().is_none() {
            return Ok(());
        }
        path.parent().map(std::fs::create_dir_all).transpose().map_err(|error| Error::writing(&path, error))?;
        let summary = self.snapshot(&path, Viewer::Anyone).await?;
        self.store().save_note(LATEST, &(today, summary.digest)).await?;
        for old in self.daily_files().iter().skip(*keep).filter_map(|file| self.daily_path(file.day)) {
            std::fs::remove_file(&old)
                .unwrap_or_else(|error| tracing::warn!("cannot remove {}: {error}", old.display()));
        }
        Ok(())
    }

    async fn signing_key(&self) -> Result<Key> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)
            .map_err(|error| Error::invalid("key", format!("no randomness for a key: {error}")))?;
        Ok(Key::solana(self.store().note_or(KEY, secret).await?))
    }

    fn daily_path(&self, day: Date) -> Option<PathBuf> {
        Some(self.settings().snapshots.folder.as_ref()?.join(format!("{day}{ENDING}")))
    }

    /// Newest first.
    fn daily_files(&self) -> Vec<SnapshotFile> {
        let listed = self.settings().snapshots.folder.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let file = |file: std::fs::DirEntry| {
            Some(SnapshotFile {
                day: file.file_name().to_str()?.strip_suffix(ENDING)?.parse().ok()?,
                bytes: file.metadata().ok()?.len(),
            })
        };
        let mut files: Vec<_> = listed.filter_map(file).collect();
        files.sort_unstable_by_key(|file| std::cmp::Reverse(file.day));
        files
    }
}
