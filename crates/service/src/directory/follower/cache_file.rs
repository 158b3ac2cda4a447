//! The read model's cache on disk: where it is, whether it may be trusted, and replacing it in one step.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use assay_model::history::DayNumber;
use assay_search::{Cache, Frozen, Index};
use assay_store::{Database, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::context::Context;
use crate::{Error, Result};

/// The note that lists the marks of the latest caches, of which each machine has its own.
const MARKS: &str = "cache marks";
const MOST_MARKS: usize = 64;
const OWNER_ONLY: u32 = 0o600;
/// A command that only reads should not wait long for another's write.
const PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct CacheFile {
    path: PathBuf,
    /// The SQLite file, whose owner and mode it takes.
    database: Option<PathBuf>,
    store: Store,
    /// What its entries follow from, beside the store and the settings: this build, and the methodology.
    origin: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Random, and stored in the database after `revision` was reached. So any database that has it has had all those
    /// changes, and an older copy that has since gone its own way does not.
    mark: String,
    pub revision: i64,
    /// A digest of the origin and the settings.
    recipe: String,
    written_at: Timestamp,
}

/// A cache that an index is reading from.
pub(super) struct InUse {
    file: File,
    pub stamp: Stamp,
}

/// The next cache, under a name and a lock that one process has at a time. It is removed unless it is published.
pub(super) struct Draft {
    file: File,
    path: PathBuf,
    destination: PathBuf,
    is_published: bool,
}

impl CacheFile {
    /// `None` if the settings want none, or there is nowhere to keep it.
    pub fn new(context: &Context) -> Option<Self> {
        let settings = Some(&context.settings.cache).filter(|it| it.enabled)?;
        let (database, name) = match &context.database {
            Database::Sqlite(file) => {
                let file = file.canonicalize().ok()?;
                (Some(file.clone()), file.to_string_lossy().into_owned())
            }
            Database::Postgres(url) => (None, format!("{}{}", url.username(), &url[url::Position::BeforeHost..])),
        };
        let within = |folder: &Path| folder.join(format!("{}.cache", &digest(&name)[..16]));
        let path = match (&settings.folder, &database) {
            (Some(folder), _) => within(folder),
            (None, Some(file)) => with_ending(file, "-cache"),
            (None, None) => within(&dirs::cache_dir()?.join("assay")),
        };
        let program = std::env::current_exe().and_then(fs::metadata).ok()?;
        let build = format!("{} {} {}", env!("CARGO_PKG_VERSION"), program.len(), program.mtime());
        let origin = format!("{build} {}", context.methodologies.operational.source());
        Some(Self { path, database, store: context.store.clone(), origin })
    }

    /// The index that it holds, if it is whole and was made from this database, by this build, with these settings.
    pub async fn open(&self, settings: &str, now: Timestamp) -> Result<Option<(Index, InUse)>> {
        let (path, recipe, marks) = (self.path.clone(), self.recipe(settings), self.marks().await?);
        let open = move || {
            let (file, cache) = (File::open(&path)?, Cache::open(&path)?);
            let in_use = InUse { file, stamp: cache.stamp()? };
            let faults = [
                (!in_use.is_intact(), "it was changed after it was written"),
                (in_use.stamp.recipe != recipe, "it is of another build or other settings"),
                (!marks.contains(&in_use.stamp.mark), "it is of another database"),
                // Evidence that had aged out by then would still count today.
                (DayNumber::of(in_use.stamp.written_at) > DayNumber::of(now), "it is from a later day"),
            ];
            match faults.into_iter().find(|(holds, _)| *holds) {
                Some((_, fault)) => Err(io::Error::other(fault)),
                None => Ok((Index::from_cache(&cache).map_err(io::Error::other)?, in_use)),
            }
        };
        let opened = tokio::task::spawn_blocking(open).await?;
        match &opened {
            Ok((_, in_use)) => {
                tracing::debug!("starting from the cache {}", self.path.display());
                // The database's mode may have changed since. Only the file's owner can follow that.
                self.share_as_the_database(&in_use.file).ok();
            }
            Err(error) => tracing::debug!("not using the cache {}: {error}", self.path.display()),
        }
        Ok(opened.ok())
    }

    /// `None` while another process is writing one.
    pub fn draft(&self) -> Result<Option<Draft>> {
        let path = with_ending(&self.path, ".draft");
        self.take_draft(&path).map_err(|error| Error::writing(&path, error))
    }

    /// Records a new mark in the database. `None` if that is busy.
    pub async fn new_stamp(&self, revision: i64, settings: &str, now: Timestamp) -> Result<Option<Stamp>> {
        let (mark, mut marks) = (uuid::Uuid::new_v4().simple().to_string(), self.marks().await?);
        marks.insert(0, mark.clone());
        marks.truncate(MOST_MARKS);
        let stored = timeout(PATIENCE, self.store.unannounced().save_note(MARKS, &marks)).await.ok().transpose()?;
        Ok(stored.map(|()| Stamp { mark, revision, recipe: self.recipe(settings), written_at: now }))
    }

    /// Whether the database is still the one that `stamp` was made from.
    pub async fn is_vouched_for(&self, stamp: &Stamp) -> Result<bool> {
        Ok(self.marks().await?.contains(&stamp.mark))
    }

    pub fn discard(&self) {
        tracing::warn!("{} is damaged, and will be made again from the database", self.path.display());
        fs::remove_file(&self.path).ok();
    }

    async fn marks(&self) -> Result<Vec<String>> {
        Ok(self.store.note(MARKS).await?.unwrap_or_default())
    }

    fn recipe(&self, settings: &str) -> String {
        digest(&format!("{} {settings}", self.origin))
    }

    fn take_draft(&self, path: &Path) -> io::Result<Option<Draft>> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = OpenOptions::new().write(true).create(true).truncate(false).mode(OWNER_ONLY).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            outcome => outcome?,
        }
        // Whoever had the lock may have published this very file meanwhile. Nor may it be a link to another.
        if fs::symlink_metadata(path).map(|it| it.ino()).ok() != Some(file.metadata()?.ino()) {
            return Ok(None);
        }
        let draft = Draft { file, path: path.to_owned(), destination: self.path.clone(), is_published: false };
        draft.file.set_len(0)?;
        self.share_as_the_database(&draft.file)?;
        Ok(Some(draft))
    }

    /// Only root can give a file away. One that cannot have the database's group stays its owner's alone.
    fn share_as_the_database(&self, file: &File) -> io::Result<()> {
        let Some(database) = self.database.as_deref().map(fs::metadata).transpose()? else { return Ok(()) };
        let (owner, group) = (Some(database.uid()), Some(database.gid()));
        let has_group = fchown(file, owner, group).or_else(|_| fchown(file, None, group)).is_ok();
        file.set_permissions(if has_group { database.permissions() } else { Permissions::from_mode(OWNER_ONLY) })
    }
}

impl Stamp {
    /// The time of modification that the file is given. It is in the past, so that any later write changes it.
    fn seal(&self) -> SystemTime {
        // Some file systems keep only even seconds.
        SystemTime::UNIX_EPOCH + Duration::from_secs((self.written_at.as_second() - 2).unsigned_abs() & !1)
    }
}

impl InUse {
    pub fn is_intact(&self) -> bool {
        let modified_at = self.file.metadata().and_then(|it| it.modified());
        modified_at.is_ok_and(|time| time == self.stamp.seal())
    }
}

impl Draft {
    /// The index then reads from it, unless it has been replaced since it was frozen.
    pub fn fill(&self, frozen: &Frozen, stamp: Stamp, index: &Index) -> Result<Option<InUse>> {
        let write = || {
            frozen.write(&stamp, &self.file)?;
            self.file.set_modified(stamp.seal())?;
            Ok((Cache::open(&self.path)?, self.file.try_clone()?))
        };
        let (cache, file) = write().map_err(|error| Error::writing(&self.path, error))?;
        Ok(index.move_onto(&cache, frozen)?.then_some(InUse { file, stamp }))
    }

    /// The same for an index that is not yet whole. The file loses its name, and lasts as long as the index reads from it.
    pub fn hold(self, index: &Index) -> Result<()> {
        let frozen = index.freeze()?;
        let cache = frozen.write(&(), &self.file).and_then(|()| Cache::open(&self.path));
        index.move_onto(&cache.map_err(|error| Error::writing(&self.path, error))?, &frozen)?;
        Ok(())
    }

    pub fn publish(mut self) -> Result<()> {
        let renamed = self.file.sync_all().and_then(|()| fs::rename(&self.path, &self.destination));
        self.is_published = renamed.is_ok();
        renamed.map_err(|error| Error::writing(&self.destination, error))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_published {
            fs::remove_file(&self.path).ok();
        }
    }
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
