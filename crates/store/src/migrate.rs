//! Brings a database to the current schema in one transaction, safely beside other processes.

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

use crate::{Database, Error, Result};

/// Append only: a database's version is how many of these it has had.
const MIGRATIONS: [&str; 7] = [
    include_str!("../migrations/0001_index.sql"),
    include_str!("../migrations/0002_start_tests.sql"),
    include_str!("../migrations/0003_version_numbers.sql"),
    include_str!("../migrations/0004_fleet.sql"),
    include_str!("../migrations/0005_confirmed_tasks.sql"),
    include_str!("../migrations/0006_incident_notes.sql"),
    include_str!("../migrations/0007_archived_ranks.sql"),
];

pub(crate) async fn run(database: &Database, connection: &mut AnyConnection) -> Result<()> {
    if version(database, connection).await? == MIGRATIONS.len() {
        return Ok(());
    }
    let mut tx = connection.begin_with(database.begin_migration()).await?;
    // Another process may have migrated while this one waited for the lock.
    let pending = MIGRATIONS.iter().zip(1i64..).skip(version(database, &mut tx).await?);
    tx.execute("CREATE TABLE IF NOT EXISTS assay_migrations (version BIGINT NOT NULL)").await?;
    for (migration, version) in pending {
        tx.execute(AssertSqlSafe(database.adapt_schema(migration))).await?;
        sqlx::query("INSERT INTO assay_migrations (version) VALUES ($1)").bind(version).execute(&mut *tx).await?;
    }
    Ok(tx.commit().await?)
}

async fn version(database: &Database, connection: &mut AnyConnection) -> Result<usize> {
    let refuse = |reason: &str| Err(Error::Open { database: database.to_string(), reason: reason.to_owned() });
    let tables: Vec<String> = sqlx::query_scalar(database.tables_query()).fetch_all(&mut *connection).await?;
    if !tables.iter().any(|table| table == "assay_migrations") {
        let is_foreign = matches!(database, Database::Sqlite(_)) && !tables.is_empty();
        return if is_foreign { refuse("it belongs to another program") } else { Ok(0) };
    }
    let version: i64 =
        sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM assay_migrations").fetch_one(connection).await?;
    match usize::try_from(version) {
        Ok(version) if version <= MIGRATIONS.len() => Ok(version),
        _ => refuse("it was written by a newer version of Assay; upgrade to open it"),
    }
}
