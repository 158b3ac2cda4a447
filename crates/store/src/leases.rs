//! Leases: work belongs to one process at a time, and returns to the pool if that process dies.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::Row;
use uuid::Uuid;

use crate::database::Write;
use crate::sql::{self, row};
use crate::{Result, Store};

/// Short, so that a killed process is soon replaced. Holders renew well within it.
pub const LEASE: Duration = Duration::from_secs(10);

/// One worker's name on the leases that it holds.
#[derive(Debug, Clone)]
pub struct Holder(pub(crate) String);

impl Holder {
    pub fn unique() -> Self {
        Self(Uuid::new_v4().to_string())
    }
}

/// Proof of holding one lease. It stops working once another worker takes that lease over.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lease {
    pub(crate) name: String,
    pub(crate) token: i64,
}

impl Store {
    /// `None` while another worker has the job.
    pub async fn claim_job(&self, name: &str, holder: &Holder, now: Timestamp) -> Result<Option<Lease>> {
        let mut write = self.write().await?;
        let statement = "INSERT INTO leases (kind, name, free_at, holder, token) VALUES ('job', $1, $2, $3, $4)
            ON CONFLICT (name, kind) DO UPDATE SET free_at = $2, holder = $3, token = $4
            WHERE leases.holder IS NULL OR leases.free_at <= $5";
        let token = write.revision;
        let granted =
            sql::query(statement, row![name, now + LEASE, &holder.0, token, now]).execute(&mut *write.tx).await?;
        write.commit().await?;
        Ok((granted.rows_affected() == 1).then(|| Lease { name: name.to_owned(), token }))
    }

    /// Extends every lease that `holder` still has.
    pub async fn renew(&self, holder: &Holder, now: Timestamp) -> Result<()> {
        self.update_leases("UPDATE leases SET free_at = $1 WHERE holder = $2", holder, now + LEASE).await
    }

    /// Gives up every lease that `holder` still has.
    pub async fn release(&self, holder: &Holder, now: Timestamp) -> Result<()> {
        self.update_leases("UPDATE leases SET free_at = $1, holder = NULL WHERE holder = $2", holder, now).await
    }

    async fn update_leases(&self, statement: &str, holder: &Holder, free_at: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        sql::query(statement, row![free_at, &holder.0]).execute(&mut *write.tx).await?;
        write.commit().await
    }
}

impl Write {
    pub async fn holds_job(&mut self, lease: &Lease) -> Result<bool> {
        let statement = "SELECT COUNT(*) FROM leases WHERE kind = 'job' AND name = $1 AND token = $2";
        Ok(sql::query(statement, row![&lease.name, lease.token])
            .fetch_one(&mut *self.tx)
            .await?
            .try_get::<i64, _>(0)?
            == 1)
    }
}
