//! Recomputes the agents around changed listings, keeping ids, handles and evidence where they can stay.

mod endpoints;
mod identity;

use std::collections::{BTreeMap, BTreeSet};

use assay_model::grouping;
use jiff::Timestamp;
use sqlx::Row;

use crate::Result;
use crate::database::Write;
use crate::listings::{COLUMNS, Stored};
use crate::sql::{for_keys, keys};

/// Writes agents and endpoints, and returns the listings that are still to be written.
pub(crate) async fn around(
    write: &mut Write,
    mut listings: BTreeMap<i64, Stored>,
    former_keys: BTreeSet<String>,
    now: Timestamp,
) -> Result<Vec<Stored>> {
    let mut unwritten: BTreeSet<i64> = listings.keys().copied().collect();
    let endpoint_keys = gather_neighbours(write, &mut listings, former_keys).await?;
    let known_endpoints = endpoints::load(write, &endpoint_keys).await?;

    let live: Vec<&Stored> = listings.values().filter(|stored| stored.is_live()).collect();
    let groups = grouping::group(&live.iter().map(|stored| &stored.record.listing).collect::<Vec<_>>());
    let agent_ids = identity::assign(write, &groups, &live, &listings, &known_endpoints, now).await?;
    endpoints::save(write, groups.iter().zip(&agent_ids), known_endpoints, now).await?;

    let members =
        groups.iter().zip(&agent_ids).flat_map(|(group, agent)| group.listings.iter().map(move |&at| (at, agent)));
    let membership: Vec<(i64, &String)> = members.map(|(at, agent)| (live[at].id, agent)).collect();
    for (id, agent) in membership {
        if listings.get_mut(&id).is_some_and(|stored| stored.agent_id.replace(agent.clone()).as_ref() != Some(agent)) {
            unwritten.insert(id);
        }
    }
    Ok(listings.into_values().filter(|stored| unwritten.contains(&stored.id)).collect())
}

/// Adds every listing that is linked to these through shared endpoints, and returns those endpoints.
async fn gather_neighbours(
    write: &mut Write,
    listings: &mut BTreeMap<i64, Stored>,
    mut frontier: BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    frontier.extend(listings.values().flat_map(Stored::endpoint_keys));
    let mut reached = BTreeSet::new();
    while !frontier.is_empty() {
        let mentions =
            for_keys(&mut write.tx, "SELECT listing_id FROM mentions WHERE endpoint_key IN (…)", &[], keys(&frontier))
                .await?;
        reached.append(&mut frontier);
        let mut ids = mentions.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<BTreeSet<i64>>>()?;
        ids.retain(|id| !listings.contains_key(id));
        for row in
            for_keys(&mut write.tx, &format!("SELECT {COLUMNS} FROM listings WHERE id IN (…)"), &[], keys(ids)).await?
        {
            let stored = Stored::read(&row)?;
            frontier.extend(stored.endpoint_keys().filter(|key| !reached.contains(key)));
            listings.insert(stored.id, stored);
        }
    }
    Ok(reached)
}
