//! Which listings are one agent.
//!
//! Anyone can list any URL, so naming an endpoint is not enough to speak for it. Each endpoint has
//! one *keeper*, the listing most entitled to it, and goes to that listing's agent. A listing that
//! keeps nothing joins the agent of the first endpoint that it names, without describing it. The
//! result depends on the listings alone, not on the order in which they arrived.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Listing, ListingState, Profile, Target, Visibility};

/// One agent.
#[derive(Debug, PartialEq)]
pub struct Group {
    /// Positions among the given listings, the one that speaks for the agent first.
    pub listings: Vec<usize>,
    /// Its endpoints, each as its keeper describes it.
    pub targets: Vec<Target>,
    pub profile: Profile,
}

/// Groups `listings`, which must include every listing that shares an endpoint with any of them.
pub fn group(listings: &[&Listing]) -> Vec<Group> {
    let keepers = keepers(listings);
    let keeper_of = |target: &Target| keepers[&target.url.key()].0;

    let mut sets = DisjointSets::new(listings.len());
    let keeping: BTreeSet<usize> = keepers.values().map(|(keeper, _)| *keeper).collect();
    for (position, listing) in listings.iter().enumerate() {
        if let Some(first) = listing.targets.first().filter(|_| !keeping.contains(&position)) {
            sets.join(position, keeper_of(first));
        }
        // Two transports of one server stay together, whoever keeps each.
        let mut keeper_by_stem = BTreeMap::new();
        for target in &listing.targets {
            sets.join(keeper_of(target), *keeper_by_stem.entry(target.url.stem()).or_insert(keeper_of(target)));
        }
    }

    let mut members: BTreeMap<usize, (Vec<usize>, Vec<Target>)> = BTreeMap::new();
    for position in 0..listings.len() {
        members.entry(sets.root(position)).or_default().0.push(position);
    }
    for (keeper, target) in keepers.values() {
        members.entry(sets.root(*keeper)).or_default().1.push((*target).clone());
    }
    let into_group = |(mut positions, targets): (Vec<usize>, Vec<Target>)| {
        positions.sort_by_cached_key(|&at| (targets.iter().map(|target| standing(listings[at], target)).min(), at));
        let ranked: Vec<&Listing> = positions.iter().map(|&at| listings[at]).collect();
        Group { profile: profile(&ranked), listings: positions, targets }
    };
    members.into_values().map(into_group).collect()
}

/// Each endpoint's keeper and that listing's description of it, by the endpoint's key.
fn keepers<'a>(listings: &[&'a Listing]) -> BTreeMap<String, (usize, &'a Target)> {
    let mut keepers: BTreeMap<String, (usize, &Target)> = BTreeMap::new();
    for (position, listing) in listings.iter().enumerate() {
        for target in &listing.targets {
            let kept = keepers.entry(target.url.key()).or_insert((position, target));
            if kept.0 != position && standing(listing, target) < standing(listings[kept.0], target) {
                *kept = (position, target);
            }
        }
    }
    keepers
}

/// A listing's claim to an endpoint; the least is the strongest.
fn standing<'a>(listing: &'a Listing, target: &Target) -> impl Ord + use<'a> {
    let verified = listing.verified_domain.as_deref().is_some_and(|domain| target.url.is_under(domain));
    // A listing of several servers may be passing one off as its own.
    let servers = listing.targets.iter().map(|target| target.url.stem()).collect::<BTreeSet<_>>().len();
    (
        !listing.is_own(),
        !verified,
        servers,
        listing.state != ListingState::Active,
        listing.published_at.unwrap_or(jiff::Timestamp::MAX),
        &listing.source,
        &listing.key,
    )
}

fn profile(ranked: &[&Listing]) -> Profile {
    // `assay add URL` gives no name, and the next listing's is better than none.
    let voice = ranked.iter().find(|listing| listing.name.is_some()).or(ranked.first());
    let private = ranked.iter().any(|listing| listing.visibility == Visibility::Private);
    Profile {
        name: voice.and_then(|listing| listing.name.clone()),
        description: voice.and_then(|listing| listing.description.clone()),
        provider: voice.and_then(|listing| listing.provider.clone()),
        protocol: voice.and_then(|listing| listing.protocol),
        sources: ranked.iter().map(|listing| listing.source.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        deprecated: voice.is_some_and(|listing| listing.state == ListingState::Deprecated),
        visibility: if private { Visibility::Private } else { Visibility::Public },
    }
}

struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn new(size: usize) -> Self {
        Self((0..size).collect())
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
