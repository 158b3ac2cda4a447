//! The operator's token, of which only a digest is kept.

use jiff::Timestamp;

use crate::sql::{self, row};
use crate::{Result, Store};

impl Store {
    /// Sets the token, unless there is one and `replace` is false. Returns whether it was set.
    pub async fn set_operator_token(&self, digest: &str, replace: bool, now: Timestamp) -> Result<bool> {
        let mut write = self.write().await?;
        let replaced =
            sqlx::query("DELETE FROM tokens WHERE role = 'operator'").execute(&mut *write.tx).await?.rows_affected();
        if replaced > 0 && !replace {
            write.tx.rollback().await?;
            return Ok(false);
        }
        let statement = "INSERT INTO tokens (digest, role, created_at) VALUES ($1, 'operator', $2)";
        sql::query(statement, row![digest, now]).execute(&mut *write.tx).await?;
        write.commit().await?;
        Ok(true)
    }

    pub async fn is_operator_token(&self, digest: &str) -> Result<bool> {
        let query = sql::query("SELECT role FROM tokens WHERE digest = $1 AND role = 'operator'", row![digest]);
        Ok(query.fetch_optional(&self.reader).await?.is_some())
    }
}
