//! Trying out an import on a scratch copy, so that the index itself is neither changed nor locked.

use assay_model::Record;
use jiff::Timestamp;
use tempfile::TempDir;

use crate::{Database, Error, ListingOrigin, Result, Saved, SavedBatch, Store};

/// Saves that see the index and each other, and are thrown away when this is dropped.
pub struct DryRun {
    scratch: Store,
    _folder: TempDir,
}

impl Store {
    pub async fn begin_dry_run(&self) -> Result<DryRun> {
        let failed =
            |error: std::io::Error| Error::Open { database: "for a dry run".to_owned(), reason: error.to_string() };
        let folder = tempfile::Builder::new().prefix("assay-dry-run-").tempdir().map_err(failed)?;
        let scratch = Self::open(&Database::Sqlite(folder.path().join("scratch.db"))).await?;
        let decides_grouping = |table: &str| ["listings", "mentions", "agents", "endpoints", "blocks"].contains(&table);
        self.copy_tables(&scratch, decides_grouping).await?;
        Ok(DryRun { scratch, _folder: folder })
    }
}

impl DryRun {
    pub async fn save_listings(&mut self, records: Vec<Record>, now: Timestamp) -> Result<Vec<Saved>> {
        Ok(self.save_batch(records, now).await?.saved)
    }

    pub async fn save_batch(&mut self, records: Vec<Record>, now: Timestamp) -> Result<SavedBatch> {
        self.scratch.save_batch(records, ListingOrigin::Operator, now).await
    }
}
