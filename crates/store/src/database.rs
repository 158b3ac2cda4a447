//! Opening a database, and all that differs between the two engines.

use std::fmt;
use std::fs::{OpenOptions, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, Transaction};
use tokio::sync::watch;
use tokio::time::Instant;
use url::Url;

use crate::sql::placeholders;
use crate::{Error, Result, migrate};

#[derive(Clone, PartialEq, Eq)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Url),
}

impl FromStr for Database {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => {
                text.parse().map(Self::Postgres).map_err(|error| format!("not a valid PostgreSQL URL ({error})"))
            }
            Some(("sqlite", path)) => Ok(Self::Sqlite(path.into())),
            None if !text.trim().is_empty() => Ok(Self::Sqlite(text.into())),
            _ => Err("expected the path of a SQLite file, or a URL that starts with postgres://".to_owned()),
        }
    }
}

/// Never shows a password.
impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(url) => {
                write!(f, "postgres://{}", &url[url::Position::BeforeHost..url::Position::AfterPath])
            }
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Database {
    /// The host that a connection goes to over TCP, if any.
    pub fn host(&self) -> Option<String> {
        let Self::Postgres(url) = self else { return None };
        let options = PgConnectOptions::from_str(url.as_str()).ok()?;
        Some(options.get_host().to_owned()).filter(|host| options.get_socket().is_none() && !host.starts_with('/'))
    }

    /// Lists the tables that exist.
    pub(crate) fn tables_query(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "SELECT name FROM sqlite_master WHERE type = 'table'",
            Self::Postgres(_) => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()",
        }
    }

    /// Begins a transaction that no other process can migrate during.
    pub(crate) fn begin_migration(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            Self::Postgres(_) => "BEGIN; SELECT pg_advisory_xact_lock(418548310393)",
        }
    }

    pub(crate) fn adapt_schema(&self, schema: &str) -> String {
        match self {
            Self::Sqlite(_) => schema
                .replace("/* clustered */", "WITHOUT ROWID")
                .replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY")
                .replace("BYTEA", "BLOB"),
            Self::Postgres(_) => schema.to_owned(),
        }
    }

    fn prepare_url(&self) -> std::result::Result<String, String> {
        let path = match self {
            Self::Postgres(url) => return Ok(url.to_string()),
            Self::Sqlite(path) if path.is_dir() => return Err("it is a folder; name a file in it".to_owned()),
            Self::Sqlite(path) => std::path::absolute(path).map_err(|error| error.to_string())?,
        };
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .map_err(|error| format!("its folder cannot be made ({error})"))?;
        // If this fails, SQLite names the cause.
        OpenOptions::new().write(true).create_new(true).mode(OWNER_ONLY).open(&path).ok();
        let encoded: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
        Ok(format!("sqlite:{}?mode=rwc", encoded.replace('+', "%20")))
    }
}

#[derive(Clone)]
pub struct Store {
    pub(crate) reader: AnyPool,
    /// One connection, so that this process's writers queue here and not on the database's lock.
    writer: AnyPool,
    pub(crate) is_sqlite: bool,
    /// How many writes this process has announced.
    writes: watch::Sender<u64>,
    announces: bool,
}

/// A transaction that holds the write lock, alone or beside others.
pub(crate) struct Write {
    pub tx: Transaction<'static, Any>,
    /// It is 0 in a shared write until that raises it.
    pub revision: i64,
    announce_to: Option<watch::Sender<u64>>,
    locked_at: Instant,
}

/// SQLite keeps no queue of writers: each tries again every few milliseconds, and a process that writes without a
/// break would shut the others out. So a write that was long is followed by a gap in which they get their turn.
const LONG_WRITE: Duration = Duration::from_millis(20);
const GAP: Duration = Duration::from_millis(6);
/// Folding the log back waits for the disk twice, and by default that would be done after every 250 probes.
const SQLITE_WRITER_SETTINGS: &str = "PRAGMA busy_timeout = 8; PRAGMA wal_autocheckpoint = 4096";
const LONGEST_WAIT_TO_WRITE: Duration = Duration::from_secs(30);

const SQLITE_SETTINGS: &str =
    "PRAGMA busy_timeout = 30000; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY";
/// A frozen process must not hold the write lock for ever. And a plan that was made while the
/// tables were empty is kept as they fill, so it must be one that uses their indexes.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = warning;
    SET enable_seqscan = off; SET jit = off";
/// A pooler may give a transaction another connection than the one that had those settings.
const POSTGRES_BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s';
    SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
/// The write lock is named by the counter's table, so each schema has its own.
const POSTGRES_LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock('counters'::regclass::oid::bigint)";
const POSTGRES_SHARED_LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock_shared('counters'::regclass::oid::bigint)";
/// Any change takes SQLite's one lock.
const SQLITE_LOCK: &str = "UPDATE counters SET revision = revision";
const SQLITE_BEGIN: &str = "PRAGMA synchronous = NORMAL; BEGIN";

impl Store {
    /// Opens the database, creating or migrating it if need be. A failure changes nothing.
    pub async fn open(database: &Database) -> Result<Self> {
        let failed = |reason| Error::Open { database: database.to_string(), reason };
        let url = database.prepare_url().map_err(failed)?;
        Self::connect(database, &url).await.map_err(|error| failed(error.reason()))
    }

    async fn connect(database: &Database, url: &str) -> Result<Self> {
        const PATIENCE: Duration = Duration::from_secs(10);
        sqlx::any::install_default_drivers();
        let is_sqlite = matches!(database, Database::Sqlite(_));
        let settings = if is_sqlite { SQLITE_SETTINGS } else { POSTGRES_SETTINGS };

        // A pool would retry a refused connection until it timed out, and hide the cause.
        let mut first = tokio::time::timeout(PATIENCE, AnyConnection::connect(url))
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)??;
        first.execute(settings).await?;
        migrate::run(database, &mut first).await?;
        if let Database::Sqlite(file) = database {
            close_to_others(file);
            use_write_ahead_log(&mut first).await?;
        }
        first.close().await?;

        let pool = |connections, more: Option<&'static str>| {
            let options = AnyPoolOptions::new().max_connections(connections).test_before_acquire(!is_sqlite);
            let options = options.after_connect(move |connection, _| {
                Box::pin(async move {
                    for statements in [settings].into_iter().chain(more) {
                        connection.execute(statements).await?;
                    }
                    Ok(())
                })
            });
            options.connect_lazy(url)
        };
        let (reader, writer) = (pool(4, None)?, pool(1, is_sqlite.then_some(SQLITE_WRITER_SETTINGS))?);
        Ok(Self { reader, writer, is_sqlite, writes: watch::Sender::new(0), announces: true })
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.reader.execute("SELECT revision FROM counters").await.map(drop)?)
    }

    /// Takes the write lock, and changes nothing.
    pub async fn try_writing(&self) -> Result<()> {
        Ok(self.write().await?.tx.rollback().await?)
    }

    /// Waits for work in progress, and folds SQLite's log back into its file.
    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }

    /// How many writes this store and its clones have committed. A reader that has seen fewer is behind.
    pub fn write_count(&self) -> u64 {
        *self.writes.borrow()
    }

    /// Changes with every write from now on.
    pub fn watch_writes(&self) -> watch::Receiver<u64> {
        self.writes.subscribe()
    }

    /// A handle whose writes are not counted, for steady background work that no reader should wait for.
    pub fn unannounced(&self) -> Self {
        Self { announces: false, ..self.clone() }
    }

    /// Begins a transaction that every other writer waits for, and raises the revision.
    pub(crate) async fn write(&self) -> Result<Write> {
        self.begin(SQLITE_BEGIN, POSTGRES_LOCK).await?.with_new_revision().await
    }

    /// The same, and on the disk once it is committed, so that it outlasts a loss of power too.
    pub(crate) async fn write_durably(&self) -> Result<Write> {
        self.begin("PRAGMA synchronous = FULL; BEGIN", POSTGRES_LOCK).await?.with_new_revision().await
    }

    /// Begins a transaction that on PostgreSQL runs beside others of its kind. It may change only leases, and the
    /// endpoints that it holds leases for, unless it has raised the revision. That keeps it from any deadlock.
    pub(crate) async fn write_shared(&self) -> Result<Write> {
        self.begin(SQLITE_BEGIN, POSTGRES_SHARED_LOCK).await
    }

    /// The end of a `SELECT` that takes the leases that no other shared write is changing.
    pub(crate) fn skip_locked_leases(&self) -> &'static str {
        if self.is_sqlite { "" } else { "FOR UPDATE OF leases SKIP LOCKED" }
    }

    async fn begin(&self, sqlite_begin: &'static str, postgres_lock: &'static str) -> Result<Write> {
        let (begin, lock) = if self.is_sqlite { (sqlite_begin, SQLITE_LOCK) } else { (POSTGRES_BEGIN, postgres_lock) };
        let mut tx = self.writer.begin_with(begin).await?;
        let give_up = Instant::now() + LONGEST_WAIT_TO_WRITE;
        loop {
            match sqlx::query(lock).execute(&mut *tx).await {
                Err(error) if self.is_sqlite && is_busy(&error) && Instant::now() < give_up => {}
                outcome => break outcome.map(drop)?,
            }
        }
        let announce_to = self.announces.then(|| self.writes.clone());
        Ok(Write { tx, revision: 0, announce_to, locked_at: Instant::now() })
    }
}

fn is_busy(error: &sqlx::Error) -> bool {
    const SQLITE_BUSY: i32 = 5;
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    code.is_some_and(|extended| extended & 0xff == SQLITE_BUSY)
}

/// A database holds a signing key, so it is for its owner alone. SQLite gives its other files the same mode.
const OWNER_ONLY: u32 = 0o600;

/// Earlier releases made the file for anyone to read. A mode that someone chose, such as 640, is left.
fn close_to_others(file: &Path) {
    const OTHERS_READ: u32 = 0o004;
    for ending in ["", "-wal", "-shm"] {
        let mut path = file.as_os_str().to_owned();
        path.push(ending);
        if std::fs::metadata(&path).is_ok_and(|it| it.permissions().mode() & OTHERS_READ != 0) {
            std::fs::set_permissions(&path, Permissions::from_mode(OWNER_ONLY)).ok();
        }
    }
}

impl Write {
    /// The counter's row then stays locked until the commit, so revisions are in the order of commits.
    pub async fn with_new_revision(mut self) -> Result<Self> {
        let raise = sqlx::query_scalar("UPDATE counters SET revision = revision + 1 RETURNING revision");
        self.revision = raise.fetch_one(&mut *self.tx).await?;
        Ok(self)
    }

    /// `count` row ids that were never used before.
    pub async fn new_ids(&mut self, count: usize) -> Result<std::ops::RangeFrom<i64>> {
        let query =
            sqlx::query_scalar("UPDATE counters SET last_id = last_id + $1 RETURNING last_id").bind(count as i64);
        let last: i64 = query.fetch_one(&mut *self.tx).await?;
        Ok(last - count as i64 + 1..)
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await?;
        if let Some(writes) = self.announce_to {
            writes.send_modify(|count| *count += 1);
        }
        if self.locked_at.elapsed() > LONG_WRITE {
            tokio::time::sleep(GAP).await;
        }
        Ok(())
    }
}

/// One row of `VALUES`, in a statement with no other parameters. SQLite looks for a numbered one through all the rest.
pub(crate) fn tuple(connection: &AnyConnection, after: usize, count: usize) -> String {
    match connection.backend_name() {
        "SQLite" => format!("(?{})", ", ?".repeat(count - 1)),
        _ => placeholders(after, count),
    }
}

/// Changing the journal mode does not wait for other connections, as every other statement does.
async fn use_write_ahead_log(connection: &mut AnyConnection) -> Result<()> {
    const SWITCH: &str = "PRAGMA journal_mode = WAL";
    for _ in 0..50 {
        if connection.execute(SWITCH).await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(connection.execute(SWITCH).await.map(drop)?)
}
