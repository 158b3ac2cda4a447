//! The tables of the settings file as listings. A table's name is the agent, so a new URL moves the listing, and its
//! endpoint's history and versions with it.

use std::collections::{HashMap, HashSet};

use assay_model::{AgentId, EndpointId, Health, Listing, ListingState, OPERATOR_SOURCE, Record};
use jiff::Timestamp;
use sqlx::Row;

use crate::database::Write;
use crate::listings::{self, Stored, edit, listed_as, with_ids};
use crate::sql::{self, for_keys, from_json, insert, json, keys, row};
use crate::{ListingOrigin, Result, Store, lanes, regroup};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FleetTable {
    pub name: String,
    pub approval_group: Option<String>,
    /// Its key is that of its one endpoint.
    pub record: Record,
}

impl FleetTable {
    pub fn new(name: String, approval_group: Option<String>, record: Record) -> Self {
        Self { name, approval_group, record }
    }

    fn key(&self) -> &str {
        &self.record.listing.key
    }
}

impl Store {
    /// Lists the tables' agents, all or nothing. `earlier_keys` are those that tables had before.
    pub async fn save_fleet(&self, tables: Vec<FleetTable>, earlier_keys: &[String], now: Timestamp) -> Result<()> {
        if tables.is_empty() {
            return Ok(());
        }
        let mut write = self.write().await?;
        let moves = plan_moves(&mut write, &tables, earlier_keys).await?;
        move_listings(&mut write, moves, now).await?;
        let records = tables.iter().map(|table| table.record.clone()).collect();
        listings::save(&mut write, records, ListingOrigin::Operator, now).await?;
        name_listings(&mut write, &tables).await?;
        write.commit().await
    }

    /// Puts `record` in the place of its source's listing `key`. The agent keeps its id, and an endpoint of the
    /// operator's its past.
    pub async fn replace_listing(&self, key: &str, record: Record, now: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        let former = listed_as(&mut write, &record.listing.source, vec![key]).await?;
        let moves = former.into_iter().filter(|_| key != record.listing.key).map(|it| (it, record.clone())).collect();
        let moves = with_displaced(&mut write, &record.listing.source, moves).await?;
        move_listings(&mut write, moves, now).await?;
        listings::save(&mut write, vec![record], ListingOrigin::Operator, now).await?;
        write.commit().await
    }

    /// The operator's own endpoints, those of retired agents included.
    pub async fn own_endpoints(&self) -> Result<Vec<(EndpointId, AgentId)>> {
        let statement = "SELECT id, agent_id FROM endpoints WHERE agent_id IS NOT NULL AND lane IN (SELECT name FROM leases WHERE is_own = 1)";
        let rows: Vec<(i64, String)> = sqlx::query_as(statement).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(id, agent)| (EndpointId(id), AgentId(agent))).collect())
    }

    /// The endpoints of the other tables in the same `approval_group`, with those tables' names.
    pub async fn approval_peers(&self, endpoint: EndpointId) -> Result<Vec<(EndpointId, String)>> {
        let statement = "WITH grouped AS (SELECT endpoints.id, name, approval_group FROM fleet_tables
                JOIN listings ON listings.id = listing_id JOIN endpoints ON endpoints.key = listings.key
                WHERE approval_group IS NOT NULL AND retired = 0)
            SELECT id, name FROM grouped WHERE id <> $1 AND approval_group IN (SELECT approval_group FROM grouped WHERE id = $1)";
        let rows: Vec<(i64, String)> = sqlx::query_as(statement).bind(endpoint.0).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(id, name)| (EndpointId(id), name)).collect())
    }
}

/// Each listing that must change its key, and what it becomes.
async fn plan_moves(
    write: &mut Write,
    tables: &[FleetTable],
    earlier_keys: &[String],
) -> Result<Vec<(Stored, Record)>> {
    let named = sqlx::query_as("SELECT name, listing_id FROM fleet_tables").fetch_all(&mut *write.tx).await?;
    let named: HashMap<String, i64> = named.into_iter().collect();
    let ids = tables.iter().filter_map(|table| named.get(&table.name).copied()).collect();
    let mut known: HashMap<i64, Stored> = with_ids(write, ids).await?.into_iter().map(|it| (it.id, it)).collect();

    // Earlier releases did not keep a table's name, so a listing whose URL has left the file is known by its own.
    let (current, has_table): (HashSet<&str>, HashSet<&i64>) =
        (tables.iter().map(FleetTable::key).collect(), named.values().collect());
    let gone = earlier_keys.iter().map(String::as_str).filter(|key| !current.contains(key)).collect();
    let mut unnamed = listed_as(write, OPERATOR_SOURCE, gone).await?;
    unnamed.retain(|stored| !has_table.contains(&stored.id));

    let mut moves = Vec::new();
    for table in tables {
        let is_namesake = |stored: &mut Stored| stored.record.listing.name == table.record.listing.name;
        let former = match named.get(&table.name) {
            Some(id) => known.remove(id),
            None => unnamed.extract_if(.., is_namesake).next(),
        };
        moves.extend(former.filter(|it| it.record.listing.key != table.key()).map(|it| (it, table.record.clone())));
    }
    with_displaced(write, OPERATOR_SOURCE, moves).await
}

/// Adds a move for each listing that has a key which another is about to take.
async fn with_displaced(
    write: &mut Write,
    source: &str,
    mut moves: Vec<(Stored, Record)>,
) -> Result<Vec<(Stored, Record)>> {
    let arrivals = moves.iter().map(|(_, record)| record.listing.key.as_str()).collect();
    let mut displaced = listed_as(write, source, arrivals).await?;
    displaced.retain(|occupant| moves.iter().all(|(mover, _)| mover.id != occupant.id));
    moves.extend(displaced.into_iter().map(|occupant| {
        let record = set_aside(&occupant);
        (occupant, record)
    }));
    Ok(moves)
}

/// An agent of the operator's whose URL another takes over is retired under one of its own, and so keeps its past.
fn set_aside(Stored { id, record, .. }: &Stored) -> Record {
    let mut listing =
        Listing { state: ListingState::Retired, key: format!("{}#{id}", record.listing.key), ..record.listing.clone() };
    for target in listing.targets.iter_mut().filter(|target| target.url.key() == record.listing.key) {
        let mut url = target.url.as_url().clone();
        url.query_pairs_mut().append_pair("replaced", &id.to_string());
        if let Ok(url) = url.as_str().parse() {
            target.url = url;
            listing.key = target.url.key();
        }
    }
    Record { listing, raw: record.raw.clone() }
}

async fn move_listings(write: &mut Write, moves: Vec<(Stored, Record)>, now: Timestamp) -> Result<()> {
    // Keys are unique, and two tables may swap theirs, so every old key is given up before any new one is taken.
    let in_transit = |stored: &Stored| format!("moving {}", stored.id);
    for (stored, _) in &moves {
        let old_key = &stored.record.listing.key;
        rekey(write, stored.id, old_key, &in_transit(stored)).await?;
        // A probe of the old address that is under way must not be stored.
        let statement = "UPDATE leases SET holder = NULL, token = 0, free_at = 0 WHERE kind = 'lane' AND name = $1";
        sql::query(statement, row![old_key]).execute(&mut *write.tx).await?;
    }
    for (stored, Record { listing, .. }) in &moves {
        // What a stranger's listing of the new address had gathered gives way.
        let at_address = sqlx::query_as("SELECT id, lane FROM endpoints WHERE key = $1").bind(&listing.key);
        if let Some((occupant, lane)) = at_address.fetch_optional(&mut *write.tx).await? {
            regroup::forget(write, &[occupant]).await?;
            lanes::refresh(write, [lane].into()).await?;
        }
        rekey(write, stored.id, &in_transit(stored), &listing.key).await?;
        forget_address(write, &listing.key).await?;
    }
    let mut records: HashMap<i64, Record> = moves.iter().map(|(stored, record)| (stored.id, record.clone())).collect();
    let arrive = |stored: &mut Stored| {
        if let Some(mut record) = records.remove(&stored.id) {
            record.listing.arrangement = stored.record.listing.arrangement.take();
            stored.record = record;
        }
    };
    edit(write, moves.into_iter().map(|(stored, _)| stored).collect(), now, arrive).await.map(drop)
}

async fn rekey(write: &mut Write, listing: i64, from: &str, to: &str) -> Result<()> {
    sql::query("UPDATE listings SET key = $1 WHERE id = $2", row![to, listing]).execute(&mut *write.tx).await?;
    // An endpoint that has passed to a stranger's listing is no longer this one's to move.
    let statement =
        "UPDATE endpoints SET key = $1 WHERE key = $2 AND lane IN (SELECT name FROM leases WHERE is_own = 1)";
    sql::query(statement, row![to, from]).execute(&mut *write.tx).await?;
    Ok(())
}

/// Drops what was true only of the old address, such as its dialect and its open session.
async fn forget_address(write: &mut Write, key: &str) -> Result<()> {
    let row =
        sql::query("SELECT health FROM endpoints WHERE key = $1", row![key]).fetch_optional(&mut *write.tx).await?;
    if let Some(row) = row {
        let health = Health {
            memory: Default::default(),
            call_url: None,
            address: None,
            confirming_until: None,
            ..from_json(&row, "health")?
        };
        sql::query("UPDATE endpoints SET health = $1 WHERE key = $2", row![json(&health)?, key])
            .execute(&mut *write.tx)
            .await?;
    }
    Ok(())
}

/// A table that is renamed and keeps its URL takes the listing over from its old name.
async fn name_listings(write: &mut Write, tables: &[FleetTable]) -> Result<()> {
    let statement = "SELECT key, id FROM listings WHERE source = $1 AND key IN (…)";
    let rows =
        for_keys(&mut write.tx, statement, &row![OPERATOR_SOURCE], keys(tables.iter().map(FleetTable::key))).await?;
    let ids =
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect::<Result<HashMap<String, i64>>>()?;
    for_keys(&mut write.tx, "DELETE FROM fleet_tables WHERE listing_id IN (…)", &[], keys(ids.values().copied()))
        .await?;
    let row = |table: &FleetTable| Some(row![&table.name, *ids.get(table.key())?, table.approval_group.clone()]);
    let statement = "INSERT INTO fleet_tables (name, listing_id, approval_group) VALUES (…)
        ON CONFLICT (name) DO UPDATE SET listing_id = excluded.listing_id, approval_group = excluded.approval_group";
    insert(&mut write.tx, statement, tables.iter().filter_map(row).collect()).await
}
