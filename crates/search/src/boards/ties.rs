//! The order of agents that have the same score, and so the same rank.

use std::cmp::Ordering;

use assay_model::{AgentId, Handle, Visibility};
use assay_scoring::Methodology;

use crate::Entry;
use crate::entry::SortKey;

/// What a board needs to know of an agent, beside its facts.
pub(super) struct Contender {
    pub id: AgentId,
    pub visibility: Visibility,
    handle: Handle,
    lowercase_name: String,
    status_and_latency: SortKey,
}

impl Contender {
    pub fn of(entry: &Entry) -> Self {
        Self {
            id: entry.agent.id.clone(),
            visibility: entry.agent.profile.visibility,
            handle: entry.agent.handle.clone(),
            lowercase_name: entry.name().to_ascii_lowercase(),
            status_and_latency: SortKey::of(entry.best()).without_points(),
        }
    }
}

/// An agent, and how many components earned it points.
type Tied<'a> = (&'a Contender, usize);

/// The better evidence comes first. From probes that is the status and then the latency, as in every list. From
/// signals it is more components, and then AgentCrush goes by name. The handle settles the rest.
pub(super) fn break_tie(
    methodology: &Methodology,
    (a, breadth_of_a): Tied<'_>,
    (b, breadth_of_b): Tied<'_>,
) -> Ordering {
    let by_evidence = match methodology.population() {
        None => a.status_and_latency.cmp(&b.status_and_latency),
        Some(_) => breadth_of_b.cmp(&breadth_of_a).then_with(|| a.lowercase_name.cmp(&b.lowercase_name)),
    };
    by_evidence.then_with(|| a.handle.cmp(&b.handle))
}
