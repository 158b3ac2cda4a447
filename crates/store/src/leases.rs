//! Leases: work belongs to one process at a time, and returns to the pool if that process dies.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::Row;
use uuid::Uuid;

use crate::database::Write;
use crate::sql::{self, row, time};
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
    /// Takes a job whether it is due or not. `None` while another worker has it.
    pub async fn claim_job(&self, name: &str, holder: &Holder, now: Timestamp) -> Result<Option<Lease>> {
        self.claim_scheduled_job(name, Duration::ZERO, holder, now).await
    }

    /// `None` while another worker has the job, and until the due time that its last holder left. A due time well over
    /// one `interval` away was set by another interval or a wrong clock, and does not count.
    pub async fn claim_scheduled_job(
        &self,
        name: &str,
        interval: Duration,
        holder: &Holder,
        now: Timestamp,
    ) -> Result<Option<Lease>> {
        let mut write = self.unannounced().write_shared().await?;
        let statement = "INSERT INTO leases (kind, name, free_at, holder, token) VALUES ('job', $1, $2, $3, $4)
            ON CONFLICT (name, kind) DO UPDATE SET free_at = $2, holder = $3, token = $4
            WHERE leases.free_at <= $5 OR (leases.holder IS NULL AND leases.free_at > $6)";
        let token = new_token();
        let params = row![name, now + LEASE, &holder.0, token, now, latest_due_time(now, interval)];
        let granted = sql::query(statement, params).execute(&mut *write.tx).await?;
        write.commit().await?;
        Ok((granted.rows_affected() == 1).then(|| Lease { name: name.to_owned(), token }))
    }

    /// The time before which [`Store::claim_scheduled_job`] would refuse, found without a write.
    pub async fn job_due_at(&self, name: &str, interval: Duration, now: Timestamp) -> Result<Timestamp> {
        let statement =
            "SELECT free_at FROM leases WHERE kind = 'job' AND name = $1 AND (holder IS NOT NULL OR free_at <= $2)";
        let row =
            sql::query(statement, row![name, latest_due_time(now, interval)]).fetch_optional(&self.reader).await?;
        row.map_or(Ok(now), |row| time(row.try_get(0)?))
    }

    /// Extends every lease that `holder` still has.
    pub async fn renew(&self, holder: &Holder, now: Timestamp) -> Result<()> {
        self.update_leases("UPDATE leases SET free_at = $1 WHERE holder = $2", holder, now + LEASE).await
    }

    /// Gives up every lease that `holder` still has. A job is next due at `due_at`.
    pub async fn release(&self, holder: &Holder, due_at: Timestamp) -> Result<()> {
        self.update_leases("UPDATE leases SET free_at = $1, holder = NULL WHERE holder = $2", holder, due_at).await
    }

    async fn update_leases(&self, statement: &str, holder: &Holder, free_at: Timestamp) -> Result<()> {
        let mut write = self.unannounced().write_shared().await?;
        sql::query(statement, row![free_at, &holder.0]).execute(&mut *write.tx).await?;
        write.commit().await
    }
}

/// Drawn and not counted, so that granting a lease needs no counter.
pub(crate) fn new_token() -> i64 {
    Uuid::new_v4().as_u64_pair().1.cast_signed()
}

/// With a margin, since the last holder's `now` may be a little later than ours: its clock is ahead, or we waited to write.
fn latest_due_time(now: Timestamp, interval: Duration) -> Timestamp {
    now + interval + interval.min(Duration::from_mins(1))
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
