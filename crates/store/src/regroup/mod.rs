//! Recomputes the agents around changed listings, keeping ids, handles and evidence where they can stay.

mod endpoints;
mod identity;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use assay_model::{Handle, Host, Listing, grouping};
use jiff::Timestamp;
use sqlx::Row;

use crate::database::Write;
use crate::listings::{Stored, with_ids};
use crate::sql::{for_keys, keys};
use crate::{Result, curation};
pub(crate) use endpoints::forget;

/// The agent that a listing is part of.
pub(crate) struct Home {
    pub id: String,
    pub handle: Handle,
    /// It was not in the index before this change.
    pub is_new: bool,
}

/// By listing, for those that are in the index.
pub(crate) type Homes = HashMap<i64, Arc<Home>>;

/// Writes agents and endpoints, and returns the listings that are still to be written.
pub(crate) async fn around(
    write: &mut Write,
    mut listings: BTreeMap<i64, Stored>,
    former_keys: BTreeSet<String>,
    now: Timestamp,
) -> Result<(Vec<Stored>, Homes)> {
    let mut unwritten: BTreeSet<i64> = listings.keys().copied().collect();
    let grouping_keys = gather_neighbours(write, &mut listings, former_keys).await?;
    let known_endpoints = endpoints::load(write, &grouping_keys).await?;
    let blocked: Vec<Host> = curation::blocks(&mut write.tx).await?.into_iter().map(|(host, _)| host).collect();

    let live = listings.values().filter(|stored| stored.is_live());
    let (live, admitted): (Vec<&Stored>, Vec<Cow<'_, Listing>>) =
        live.filter_map(|stored| Some((stored, without_blocked(&stored.record.listing, &blocked)?))).unzip();
    let groups = grouping::group(&admitted.iter().map(|listing| &**listing).collect::<Vec<_>>());
    let agents = identity::assign(write, &groups, &live, &listings, &known_endpoints, now).await?;
    endpoints::save(write, groups.iter().zip(agents.iter().map(|home| &home.id)), known_endpoints, now).await?;

    let members = groups.iter().zip(&agents).flat_map(|(group, home)| group.listings.iter().map(move |&at| (at, home)));
    let homes: Homes = members.map(|(at, home)| (live[at].id, home.clone())).collect();
    for (id, home) in &homes {
        if listings
            .get_mut(id)
            .is_some_and(|stored| stored.agent_id.replace(home.id.clone()).as_ref() != Some(&home.id))
        {
            unwritten.insert(*id);
        }
    }
    Ok((listings.into_values().filter(|stored| unwritten.contains(&stored.id)).collect(), homes))
}

/// `None` if it is on a blocked host, and has no endpoint elsewhere.
fn without_blocked<'a>(listing: &'a Listing, blocked: &[Host]) -> Option<Cow<'a, Listing>> {
    let is_open = |target: &&assay_model::Target| !blocked.iter().any(|host| host.covers(target.url.as_url()));
    if !blocked.iter().any(|host| listing.addresses().any(|url| host.covers(&url))) {
        return Some(Cow::Borrowed(listing));
    }
    let targets: Vec<_> = listing.targets.iter().filter(is_open).cloned().collect();
    (!targets.is_empty()).then(|| Cow::Owned(Listing { targets, ..listing.clone() }))
}

/// Adds every listing that is linked to these through shared keys, and returns those keys.
async fn gather_neighbours(
    write: &mut Write,
    listings: &mut BTreeMap<i64, Stored>,
    mut frontier: BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    frontier.extend(listings.values().flat_map(Stored::grouping_keys));
    let mut reached = BTreeSet::new();
    while !frontier.is_empty() {
        let mentions =
            for_keys(&mut write.tx, "SELECT listing_id FROM mentions WHERE grouping_key IN (…)", &[], keys(&frontier))
                .await?;
        // `append` would copy all that was reached, at each link of a chain.
        reached.extend(std::mem::take(&mut frontier));
        let mut ids = mentions.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<BTreeSet<i64>>>()?;
        ids.retain(|id| !listings.contains_key(id));
        for stored in with_ids(write, ids.into_iter().collect()).await? {
            frontier.extend(stored.grouping_keys().filter(|key| !reached.contains(key)));
            listings.insert(stored.id, stored);
        }
    }
    Ok(reached)
}
