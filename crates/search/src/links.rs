//! Whether an agent's repository and packages are its own, and whose else.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{Corroboration, Endpoint, Link, Target, Viewer};
use serde::Serialize;
use utoipa::ToSchema;

use crate::entries::Column;
use crate::{Entry, ReadModel, Roster};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct LinkView {
    #[serde(flatten)]
    pub link: Link,
    /// How many other agents have a corroborated link to it, and so the same signals.
    pub shared_with: usize,
}

/// The repositories and packages in the index that name anything as their own.
pub(crate) struct Witnesses<'a> {
    roster: &'a Roster,
    /// By their keys.
    positions: HashMap<&'a [u8], usize>,
}

impl Entry {
    /// The key of the repository or package that it is, if it names anything as its own.
    pub(crate) fn witness_key(&self) -> Option<&str> {
        let profile = &self.agent.profile;
        profile.same_as.as_deref().filter(|_| !profile.links_back_to.is_empty() || profile.links.len() > 1)
    }
}

impl<'a> Witnesses<'a> {
    pub fn among(roster: &'a Roster) -> Self {
        Self { roster, positions: roster.witness_keys().collect() }
    }

    /// An agent's links, with the corroboration that the rest of the index adds.
    pub fn links_of(&self, claimant: &Entry) -> impl Iterator<Item = Link> {
        claimant.agent.profile.links.iter().map(|link| {
            let target = || self.positions.get(link.to.as_bytes()).map(|position| self.roster.get(*position));
            let is_returned = || target().is_some_and(|target| links_back(&target, claimant));
            let corroborated_by = link.corroborated_by.or_else(|| is_returned().then_some(Corroboration::LinkBack));
            Link { to: link.to.clone(), corroborated_by }
        })
    }
}

impl ReadModel {
    pub fn links(&self, entry: &Entry, viewer: Viewer) -> Vec<LinkView> {
        let linked = self.linked_with(entry, viewer);
        let roster = linked.iter().copied().cloned().collect();
        let witnesses = Witnesses::among(&roster);
        let view = |link: Link| {
            let names_it = |other: &&Arc<Entry>| {
                other.agent.id != entry.agent.id && other.agent.profile.links.iter().any(|named| named.to == link.to)
            };
            let claims = linked.iter().copied().filter(names_it).flat_map(|other| witnesses.links_of(other));
            let is_shared = |claim: &Link| {
                claim.to == link.to && claim.corroborated_by.is_some_and(|how| how != Corroboration::Itself)
            };
            LinkView { shared_with: claims.filter(is_shared).count(), link }
        };
        witnesses.links_of(entry).map(view).collect()
    }

    /// The agents that link to, or are the same as, anything that `entry` does or is.
    pub(crate) fn linked_with(&self, entry: &Entry, viewer: Viewer) -> Vec<&Arc<Entry>> {
        let names: Vec<&String> = entry.linked_names().collect();
        if names.is_empty() {
            return Vec::new();
        }
        let if_linked = |(_, row)| {
            let other = names.iter().find_map(|name| self.entries.if_it_may_have(Column::Links, name, row))?;
            other.linked_names().any(|name| names.contains(&name)).then_some(other)
        };
        self.listed(viewer).filter_map(if_linked).collect()
    }
}

/// Naming a URL that the target links to is not enough: the claimant must be nowhere else.
fn links_back(target: &Entry, claimant: &Entry) -> bool {
    let is_named = |name: &String| target.agent.profile.links_back_to.contains(name);
    let endpoints = || claimant.endpoints.iter().map(|scored| &scored.endpoint);
    let is_linked = |Endpoint { target: Target { url, .. }, health, .. }: &Endpoint| {
        (is_named(&url.key()) || (health.status.is_up() == Some(true) && is_named(&url.stem())))
            && endpoints().all(|other| other.target.url.party() == url.party())
    };
    // A repository that builds a package, and that package naming the repository, bear each other out.
    let is_mutual = |name: &String| target.agent.profile.links.iter().any(|link| link.to == *name);
    // Other registries let anyone reuse a name from the official one.
    let is_its_own = |name: &&String| claimant.agent.profile.is_verified || !name.starts_with("mcp:");
    claimant.agent.profile.same_as.as_ref().filter(is_its_own).is_some_and(|name| is_named(name) || is_mutual(name))
        || endpoints().any(is_linked)
}
