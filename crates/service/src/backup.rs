//! Backups. One is a SQLite index in its own right, whichever engine it came from.

use std::io;
use std::path::Path;

use assay_store::{Database, Store};

use crate::{Error, Result};

/// Only its owner can read the file, and it appears only when it is whole. Returns how many rows it has.
pub(crate) async fn backup(store: &Store, file: &Path) -> Result<u64> {
    let unwritable = |error| Error::writing(file, error);
    if file.exists() {
        return Err(unwritable(io::Error::new(
            io::ErrorKind::AlreadyExists,
            "it exists, and a backup replaces no file",
        )));
    }
    // A folder, so that SQLite's other files go with it. It is not hidden, since a process that is killed leaves it.
    let mut prefix = file.file_name().unwrap_or_default().to_owned();
    prefix.push(".unfinished-");
    let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(file.with_file_name(".")).map_err(unwritable)?;
    let draft = tempfile::NamedTempFile::new_in(&folder).map_err(unwritable)?;
    let copy = Store::open(&Database::Sqlite(draft.path().to_owned())).await?;
    let copied = store.copy_to(&copy).await;
    copy.close().await;
    let rows = copied?;
    draft.persist_noclobber(file).map_err(|error| unwritable(error.error))?;
    Ok(rows)
}

/// Fills an unused database from a backup, or from any index on SQLite. Returns how many rows it copied.
pub async fn restore(file: &Path, database: &Database) -> Result<u64> {
    if file.metadata().map_or(true, |it| it.len() == 0) {
        return Err(Error::invalid("file", format!("cannot read {}: it is missing or empty", file.display())));
    }
    let (backup, store) = (Store::open(&Database::Sqlite(file.to_owned())).await?, Store::open(database).await?);
    let copied = backup.copy_to(&store).await;
    tokio::join!(backup.close(), store.close());
    Ok(copied?)
}
