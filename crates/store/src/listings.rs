//! Listings, as their sources gave them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assay_model::{AgentId, ListingState, Record, Tally};
use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Write;
use crate::sql::{self, for_keys, from_json, insert, json, keys, row};
use crate::{Result, Store, regroup};

/// How a listing came, which decides what it may overwrite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// The source's word is current, but does not undo the operator's `remove`.
    Crawl,
    /// The operator wants it listed, but a file may be older than what is stored.
    Operator,
}

#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub id: i64,
    pub agent_id: Option<String>,
    pub removed: bool,
    pub record: Record,
}

pub(crate) const COLUMNS: &str = "listings.id, agent_id, removed, listing, raw";

impl Stored {
    pub fn read(row: &AnyRow) -> Result<Self> {
        let record = Record { listing: from_json(row, "listing")?, raw: row.try_get("raw")? };
        Ok(Self {
            id: row.try_get("id")?,
            agent_id: row.try_get("agent_id")?,
            removed: row.try_get::<i64, _>("removed")? != 0,
            record,
        })
    }

    pub fn is_live(&self) -> bool {
        !self.removed && self.record.listing.state != ListingState::Deleted
    }

    pub fn endpoint_keys(&self) -> impl Iterator<Item = String> {
        self.record.listing.targets.iter().map(|target| target.url.key())
    }
}

impl Store {
    /// Stores records and regroups the agents that they touch, all or nothing.
    pub async fn save_listings(&self, records: Vec<Record>, arrival: Arrival, now: Timestamp) -> Result<Tally> {
        let mut write = self.write().await?;
        let mut known = load_known(&mut write, &records).await?;
        let mut ids = write.new_ids(records.len()).await?;
        let mut tally = Tally { read: records.len() as u64, ..Tally::default() };
        let (mut changed, mut former_keys) = (BTreeMap::new(), BTreeSet::new());
        for record in records {
            let identity = (record.listing.source.clone(), record.listing.key.clone());
            let old = known.get(&identity);
            let new = match old {
                Some(old) => revise(old, record, arrival),
                None => Some(Stored { id: ids.next().unwrap_or_default(), agent_id: None, removed: false, record }),
            };
            let Some(new) = new else {
                tally.superseded += 1;
                continue;
            };
            if old.is_some_and(|old| old.record == new.record && old.removed == new.removed) {
                tally.unchanged += 1;
                continue;
            }
            match (old.is_some_and(Stored::is_live), new.is_live()) {
                _ if new.record.listing.state == ListingState::Deleted => tally.deleted += 1,
                (false, true) => tally.added += 1,
                _ => tally.updated += 1,
            }
            former_keys.extend(old.into_iter().flat_map(Stored::endpoint_keys));
            changed.insert(new.id, new.clone());
            known.insert(identity, new);
        }
        if !changed.is_empty() {
            apply(&mut write, changed, former_keys, now).await?;
            write.commit().await?;
        }
        Ok(tally)
    }

    /// Takes an agent out of the index. Later crawls leave it out; `add` or `import` brings it back.
    pub async fn remove_agent(&self, agent: &AgentId, now: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        let rows = listings_of_agent(agent).fetch_all(&mut *write.tx).await?;
        let removed =
            rows.iter().map(|row| Stored::read(row).map(|stored| (stored.id, Stored { removed: true, ..stored })));
        apply(&mut write, removed.collect::<Result<_>>()?, BTreeSet::new(), now).await?;
        write.commit().await
    }

    /// An agent's live listings, the one that speaks for it first.
    pub async fn listings_of(&self, agent: &AgentId) -> Result<Vec<Record>> {
        let rows = listings_of_agent(agent).fetch_all(&self.reader).await?;
        rows.iter().map(|row| Ok(Stored::read(row)?.record)).collect()
    }

    /// The agent of the live listing that its source knows by `key`.
    pub async fn agent_listed_as(&self, source: &str, key: &str) -> Result<Option<AgentId>> {
        let query = sqlx::query_scalar("SELECT agent_id FROM listings WHERE source = $1 AND key = $2 AND live = 1");
        Ok(query.bind(source).bind(key.replace('\0', "")).fetch_optional(&self.reader).await?.map(AgentId))
    }

    pub async fn count_listings(&self, source: &str) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM listings WHERE source = $1 AND live = 1").bind(source);
        Ok(i64::unsigned_abs(query.fetch_one(&self.reader).await?))
    }
}

fn listings_of_agent<'q>(agent: &AgentId) -> sqlx::query::Query<'q, sqlx::Any, sqlx::any::AnyArguments> {
    let statement = format!(
        "SELECT {COLUMNS} FROM listings JOIN agents ON agents.id = agent_id WHERE agent_id = $1 AND listings.live = 1
         ORDER BY CASE WHEN listings.id = lead_listing_id THEN 0 ELSE listings.id END"
    );
    sql::query(statement, row![&agent.0])
}

async fn load_known(write: &mut Write, records: &[Record]) -> Result<HashMap<(String, String), Stored>> {
    let mut by_source: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for Record { listing, .. } in records {
        by_source.entry(&listing.source).or_default().push(&listing.key);
    }
    let mut known = HashMap::new();
    for (source, wanted) in by_source {
        let statement = format!("SELECT {COLUMNS} FROM listings WHERE source = $1 AND key IN (…)");
        for row in for_keys(&mut write.tx, &statement, &row![source], keys(wanted)).await? {
            let stored = Stored::read(&row)?;
            known.insert((source.to_owned(), stored.record.listing.key.clone()), stored);
        }
    }
    Ok(known)
}

/// What `old` becomes, or `None` if `record` is the staler of the two.
fn revise(old: &Stored, mut record: Record, arrival: Arrival) -> Option<Stored> {
    if arrival == Arrival::Operator && record.listing.is_staler_than(&old.record.listing) {
        return old.removed.then(|| Stored { removed: false, ..old.clone() });
    }
    // Registries date each version, and a new release must not cost a listing its seniority.
    record.listing.published_at = old.record.listing.published_at.into_iter().chain(record.listing.published_at).min();
    Some(Stored {
        id: old.id,
        agent_id: old.agent_id.clone(),
        removed: old.removed && arrival == Arrival::Crawl,
        record,
    })
}

async fn apply(
    write: &mut Write,
    changed: BTreeMap<i64, Stored>,
    former_keys: BTreeSet<String>,
    now: Timestamp,
) -> Result<()> {
    for_keys(&mut write.tx, "DELETE FROM mentions WHERE listing_id IN (…)", &[], keys(changed.keys().copied())).await?;
    let live = changed.values().filter(|stored| stored.is_live());
    let mentions = live.flat_map(|stored| stored.endpoint_keys().map(|key| row![key, stored.id])).collect();
    insert(
        &mut write.tx,
        "INSERT INTO mentions (endpoint_key, listing_id) VALUES (…) ON CONFLICT DO NOTHING",
        mentions,
    )
    .await?;

    let mut rows = Vec::new();
    for stored in regroup::around(write, changed, former_keys, now).await? {
        let (live, Record { listing, raw }) = (stored.is_live(), stored.record);
        rows.push(row![
            stored.id,
            &listing.source,
            &listing.key,
            stored.agent_id,
            live,
            stored.removed,
            json(&listing)?,
            raw
        ]);
    }
    let statement = "INSERT INTO listings (id, source, key, agent_id, live, removed, listing, raw) VALUES (…)
        ON CONFLICT (id) DO UPDATE SET agent_id = excluded.agent_id, live = excluded.live, removed = excluded.removed,
            listing = excluded.listing, raw = excluded.raw";
    insert(&mut write.tx, statement, rows).await
}
