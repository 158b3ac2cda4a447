#![allow(clippy::unwrap_used)]

mod daily_ranks;
mod listings;
mod opening;
mod schedule;

use std::time::Duration;

use assay_model::{Agent, Endpoint, Listing, Record, Tally, Target};
use assay_store::{AgentChange, ListingOrigin, Store};
use assay_testkit::TestDatabase;
use jiff::Timestamp;

async fn open(database: &TestDatabase) -> Store {
    Store::open(&database.address.parse().unwrap()).await.unwrap()
}

fn at(seconds: u64) -> Timestamp {
    Timestamp::constant(1_800_000_000, 0) + Duration::from_secs(seconds)
}

fn listing(name: &str, urls: &[&str]) -> Listing {
    let targets = urls.iter().map(|url| Target::new(url.parse().unwrap(), None)).collect();
    Listing { source: "registry".into(), key: name.into(), name: Some(name.into()), targets, ..Listing::default() }
}

async fn save(store: &Store, origin: ListingOrigin, listings: impl IntoIterator<Item = Listing>) -> Tally {
    let records = listings.into_iter().map(|listing| Record { listing, raw: "{}".into() }).collect();
    let mut tally = Tally::default();
    store.save_listings(records, origin, at(0)).await.unwrap().into_iter().for_each(|saved| tally.count(saved.fate));
    tally
}

async fn crawl(store: &Store, listings: impl IntoIterator<Item = Listing>) -> Tally {
    save(store, ListingOrigin::Crawl, listings).await
}

/// The live agents, by handle.
async fn agents(store: &Store) -> Vec<(Agent, Vec<Endpoint>)> {
    let live = |change| match change {
        AgentChange::Live(agent, endpoints) => {
            Some((agent, endpoints.into_iter().map(|(endpoint, _)| endpoint).collect()))
        }
        AgentChange::Ended { .. } => None,
    };
    let mut agents: Vec<_> =
        store.changes_since(0, |change| change).await.unwrap().agents.into_iter().filter_map(live).collect();
    agents.sort_by(|a, b| a.0.handle.cmp(&b.0.handle));
    agents
}
