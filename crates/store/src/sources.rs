//! Where each source's crawling stands.

use assay_model::CrawlState;

use crate::sql::{self, from_json, json, row};
use crate::{Lease, Result, Store};

impl Store {
    pub async fn crawl_state(&self, source: &str) -> Result<CrawlState> {
        let row =
            sql::query("SELECT state FROM sources WHERE name = $1", row![source]).fetch_optional(&self.reader).await?;
        row.map_or_else(|| Ok(CrawlState::default()), |row| from_json(&row, "state"))
    }

    /// False, and nothing is saved, if the crawl has passed to another worker.
    pub async fn save_crawl_state(&self, source: &str, state: &CrawlState, lease: &Lease) -> Result<bool> {
        let mut write = self.write().await?;
        if !write.holds_job(lease).await? {
            return Ok(false);
        }
        let statement = "INSERT INTO sources (name, state) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET state = $2";
        sql::query(statement, row![source, json(state)?]).execute(&mut *write.tx).await?;
        write.commit().await?;
        Ok(true)
    }
}
