//! Evidence in bulk, on its way into a snapshot or out of one.

use std::collections::HashMap;

use assay_model::history::History;
use assay_model::{AgentId, EndpointId, Health, Listing};
use sqlx::Row;

use crate::evidence::touch_agents;
use crate::sql::{self, for_keys, from_json, json, keys, row};
use crate::{Result, Store, history};

impl Store {
    /// The live listings of each.
    pub async fn listings_of_all(&self, agents: Vec<&str>) -> Result<HashMap<AgentId, Vec<Listing>>> {
        let statement = "SELECT agent_id, listing FROM listings WHERE live = 1 AND agent_id IN (…) ORDER BY id";
        let mut listings: HashMap<AgentId, Vec<Listing>> = HashMap::new();
        for row in for_keys(&mut *self.reader.acquire().await?, statement, &[], keys(agents)).await? {
            listings.entry(AgentId(row.try_get("agent_id")?)).or_default().push(from_json(&row, "listing")?);
        }
        Ok(listings)
    }

    /// Gives endpoints, named by their keys, a past that was measured elsewhere.
    pub async fn adopt_evidence(&self, evidence: &[(String, Health, History)]) -> Result<()> {
        let (mut write, mut adopted) = (self.write().await?, Vec::new());
        for (key, health, history) in evidence {
            let update =
                sql::query("UPDATE endpoints SET health = $1 WHERE key = $2 RETURNING id", row![json(health)?, key]);
            if let Some(row) = update.fetch_optional(&mut *write.tx).await? {
                adopted.push((EndpointId(row.try_get("id")?), history));
            }
        }
        touch_agents(&mut write, &Vec::from_iter(adopted.iter().map(|(id, _)| *id))).await?;
        history::save(&mut write, adopted).await?;
        write.commit().await
    }
}
