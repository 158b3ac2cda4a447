//! Listings, as their sources gave them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use assay_model::{AgentId, Handle, Listing, ListingState, Profile, Record, RecordOutcome};
use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Write;
use crate::regroup::{self, Homes};
use crate::sql::{self, for_keys, from_json, insert, json, keys, row};
use crate::{Result, Store};

/// How a listing came, which decides what it may overwrite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListingOrigin {
    /// The source's word is current, but does not undo the operator's `remove`.
    Crawl,
    /// The operator wants it listed, but a file may be older than what is stored.
    Operator,
}

/// What became of one record. Only one on a blocked host is skipped here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Saved {
    pub fate: RecordOutcome,
    /// Of a record that changed anything.
    pub agent: Option<Handle>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct SavedBatch {
    /// In the order of the records.
    pub saved: Vec<Saved>,
    /// About how many other listings were regrouped, because they share URLs with these.
    pub neighbours: usize,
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

    pub fn grouping_keys(&self) -> impl Iterator<Item = String> {
        self.record.listing.grouping_keys()
    }
}

impl Store {
    /// Stores records and regroups the agents that they touch, all or nothing. The answers are in their order.
    pub async fn save_listings(
        &self,
        records: Vec<Record>,
        origin: ListingOrigin,
        now: Timestamp,
    ) -> Result<Vec<Saved>> {
        Ok(self.save_batch(records, origin, now).await?.saved)
    }

    /// The same, with how much work that was.
    pub async fn save_batch(&self, records: Vec<Record>, origin: ListingOrigin, now: Timestamp) -> Result<SavedBatch> {
        let mut write = self.write().await?;
        let batch = save(&mut write, records, origin, now).await?;
        if batch.saved.iter().any(|saved| !matches!(saved.fate, RecordOutcome::Unchanged | RecordOutcome::Superseded)) {
            write.commit().await?;
        }
        Ok(batch)
    }

    /// An agent's live listings, the one that speaks for it first.
    pub async fn listings_of(&self, agent: &AgentId) -> Result<Vec<Record>> {
        let rows = listings_of_agent(agent).fetch_all(&self.reader).await?;
        rows.iter().map(|row| Ok(Stored::read(row)?.record)).collect()
    }

    /// The sources that know a live listing by `key`, each with that listing's agent.
    pub async fn agents_listed_as(&self, key: &str) -> Result<Vec<(String, AgentId)>> {
        let query = sqlx::query_as("SELECT source, agent_id FROM listings WHERE key = $1 AND live = 1");
        let rows: Vec<(String, String)> = query.bind(key.replace('\0', "")).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(source, agent)| (source, AgentId(agent))).collect())
    }

    /// Whether a source has ever had a listing under `key`, and if so whether the operator removed it.
    pub async fn was_removed(&self, source: &str, key: &str) -> Result<Option<bool>> {
        let query = sqlx::query_scalar("SELECT removed FROM listings WHERE source = $1 AND key = $2");
        Ok(query.bind(source).bind(key).fetch_optional(&self.reader).await?.map(|removed: i64| removed != 0))
    }

    /// The agents whose live listings have one of these grouping keys.
    pub async fn agents_naming(&self, grouping_keys: Vec<String>) -> Result<Vec<AgentId>> {
        let statement =
            "SELECT agent_id FROM mentions JOIN listings ON id = listing_id WHERE live = 1 AND grouping_key IN (…)";
        let rows = for_keys(&mut *self.reader.acquire().await?, statement, &[], keys(&grouping_keys)).await?;
        rows.iter().map(|row| Ok(AgentId(row.try_get("agent_id")?))).collect()
    }

    /// Those of `handles` that live agents have, each with that agent's profile.
    pub async fn profiles_of(&self, handles: Vec<&str>) -> Result<HashMap<String, Profile>> {
        let statement = "SELECT handle, profile FROM agents WHERE live = 1 AND handle IN (…)";
        let rows = for_keys(&mut *self.reader.acquire().await?, statement, &[], keys(handles)).await?;
        rows.iter().map(|row| Ok((row.try_get("handle")?, from_json(row, "profile")?))).collect()
    }

    /// The keys of a source's live listings.
    pub async fn listing_keys(&self, source: &str) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT key FROM listings WHERE source = $1 AND live = 1 AND retired = 0");
        Ok(query.bind(source).fetch_all(&self.reader).await?)
    }

    /// Those of a source's that have these keys.
    pub async fn live_listings(&self, source: &str, listing_keys: Vec<&str>) -> Result<Vec<Listing>> {
        let statement = "SELECT listing FROM listings WHERE source = $1 AND live = 1 AND key IN (…)";
        let rows = for_keys(&mut *self.reader.acquire().await?, statement, &row![source], keys(listing_keys)).await?;
        rows.iter().map(|row| from_json(row, "listing")).collect()
    }

    pub async fn count_listings(&self, source: &str) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM listings WHERE source = $1 AND live = 1 AND retired = 0");
        Ok(i64::unsigned_abs(query.bind(source).fetch_one(&self.reader).await?))
    }
}

pub(crate) async fn save(
    write: &mut Write,
    records: Vec<Record>,
    origin: ListingOrigin,
    now: Timestamp,
) -> Result<SavedBatch> {
    let mut by_source: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for Record { listing, .. } in &records {
        by_source.entry(&listing.source).or_default().push(&listing.key);
    }
    let (mut known, mut ids_by_identity) = (HashMap::new(), HashMap::new());
    for (source, wanted) in by_source {
        for stored in listed_as(write, source, wanted).await? {
            ids_by_identity.insert((source.to_owned(), stored.record.listing.key.clone()), stored.id);
            known.insert(stored.id, stored);
        }
    }
    let mut new_ids = write.new_ids(records.len()).await?;
    let (mut changed, mut former_keys, mut fates) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    for record in records {
        let identity = (record.listing.source.clone(), record.listing.key.clone());
        let id = *ids_by_identity.entry(identity).or_insert_with(|| new_ids.next().unwrap_or_default());
        let old = changed.get(&id).or_else(|| known.get(&id));
        let new = match old {
            Some(old) => revise(old, record, origin),
            None => Some(Stored { id, agent_id: None, removed: false, record }),
        };
        let fate = match (old, &new) {
            (_, None) => RecordOutcome::Superseded,
            (Some(old), Some(new)) if old.record == new.record && old.removed == new.removed => {
                RecordOutcome::Unchanged
            }
            (_, Some(new)) if new.record.listing.state == ListingState::Deleted => RecordOutcome::Deleted,
            (_, Some(new)) if new.is_live() && !old.is_some_and(Stored::is_live) => RecordOutcome::Added,
            _ => RecordOutcome::Updated,
        };
        fates.push((id, fate));
        if let Some(new) = new.filter(|_| fate != RecordOutcome::Unchanged) {
            former_keys.extend(old.into_iter().flat_map(Stored::grouping_keys));
            changed.insert(id, new);
        }
    }
    let homes = if changed.is_empty() { Homes::new() } else { apply(write, changed, former_keys, now).await? };
    let mut announced = HashSet::new();
    let conclude = |(id, fate): (i64, RecordOutcome)| {
        let home = homes.get(&id).filter(|_| !matches!(fate, RecordOutcome::Unchanged | RecordOutcome::Superseded));
        let fate = match (fate, home) {
            (RecordOutcome::Added, None) => RecordOutcome::Skipped,
            (RecordOutcome::Added, Some(home)) if !home.is_new || !announced.insert(&home.id) => RecordOutcome::Merged,
            _ => fate,
        };
        Saved { fate, agent: home.map(|home| home.handle.clone()) }
    };
    let neighbours = homes.len().saturating_sub(fates.len());
    Ok(SavedBatch { saved: fates.into_iter().map(conclude).collect(), neighbours })
}

pub(crate) fn listings_of_agent<'q>(agent: &AgentId) -> sqlx::query::Query<'q, sqlx::Any, sqlx::any::AnyArguments> {
    let statement = format!(
        "SELECT {COLUMNS} FROM listings JOIN agents ON agents.id = agent_id WHERE agent_id = $1 AND listings.live = 1
         ORDER BY CASE WHEN listings.id = lead_listing_id THEN 0 ELSE listings.id END"
    );
    sql::query(statement, row![&agent.0])
}

pub(crate) async fn with_ids(write: &mut Write, ids: Vec<i64>) -> Result<Vec<Stored>> {
    let statement = format!("SELECT {COLUMNS} FROM listings WHERE id IN (…)");
    for_keys(&mut write.tx, &statement, &[], keys(ids)).await?.iter().map(Stored::read).collect()
}

pub(crate) async fn listed_as(write: &mut Write, source: &str, wanted: Vec<&str>) -> Result<Vec<Stored>> {
    let statement = format!("SELECT {COLUMNS} FROM listings WHERE source = $1 AND key IN (…)");
    for_keys(&mut write.tx, &statement, &row![source], keys(wanted)).await?.iter().map(Stored::read).collect()
}

/// What `old` becomes, or `None` if `record` is the staler of the two.
fn revise(old: &Stored, mut record: Record, origin: ListingOrigin) -> Option<Stored> {
    if origin == ListingOrigin::Operator
        && record.listing.version_in_source().is_staler_than(old.record.listing.version_in_source())
    {
        return old.removed.then(|| Stored { removed: false, ..old.clone() });
    }
    // Registries date each version, and a new release must not cost a listing its seniority.
    // A registration that moves or returns has earned none where it now is.
    let (was, is) = (&old.record.listing, &mut record.listing);
    if !is.is_registered() || (was.targets == is.targets && was.state != ListingState::Deleted) {
        is.published_at = was.published_at.into_iter().chain(is.published_at).min();
    }
    if record.listing.is_sketch && origin == ListingOrigin::Operator {
        record.listing.fill_from(&old.record.listing);
    }
    record.listing.arrangement = old.record.listing.arrangement.clone();
    Some(Stored {
        id: old.id,
        agent_id: old.agent_id.clone(),
        removed: old.removed && origin == ListingOrigin::Crawl,
        record,
    })
}

/// Changes stored listings with `edit`, and regroups around them.
pub(crate) async fn edit(
    write: &mut Write,
    listings: Vec<Stored>,
    now: Timestamp,
    mut edit: impl FnMut(&mut Stored),
) -> Result<Homes> {
    let former_keys = listings.iter().flat_map(Stored::grouping_keys).collect();
    let edited = listings.into_iter().map(|mut stored| {
        edit(&mut stored);
        (stored.id, stored)
    });
    apply(write, edited.collect(), former_keys, now).await
}

async fn apply(
    write: &mut Write,
    changed: BTreeMap<i64, Stored>,
    former_keys: BTreeSet<String>,
    now: Timestamp,
) -> Result<Homes> {
    for_keys(&mut write.tx, "DELETE FROM mentions WHERE listing_id IN (…)", &[], keys(changed.keys().copied())).await?;
    let live = changed.values().filter(|stored| stored.is_live());
    let mentions = live.flat_map(|stored| stored.grouping_keys().map(|key| row![key, stored.id])).collect();
    let statement = "INSERT INTO mentions (grouping_key, listing_id) VALUES (…) ON CONFLICT DO NOTHING";
    insert(&mut write.tx, statement, mentions).await?;

    let (unwritten, homes) = regroup::around(write, changed, former_keys, now).await?;
    let mut rows = Vec::new();
    for Stored { id, agent_id, removed, record: Record { listing, raw } } in unwritten {
        let (live, retired) = (homes.contains_key(&id), listing.is_retired());
        rows.push(row![id, &listing.source, &listing.key, agent_id, live, retired, removed, json(&listing)?, raw]);
    }
    let statement = "INSERT INTO listings (id, source, key, agent_id, live, retired, removed, listing, raw) VALUES (…)
        ON CONFLICT (id) DO UPDATE SET agent_id = excluded.agent_id, live = excluded.live, retired = excluded.retired,
            removed = excluded.removed, listing = excluded.listing, raw = excluded.raw";
    insert(&mut write.tx, statement, rows).await?;
    Ok(homes)
}
