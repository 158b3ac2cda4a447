use std::collections::BTreeMap;

use assay_model::{Protocol, Status};
use jiff::Timestamp;
use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;

use assay_search::{Category, Census, Statuses};

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Stats {
    /// Agents.
    pub total: u64,
    /// Agents that can be probed. The rest are packages, or have only templated URLs.
    pub with_endpoint: u64,
    /// Agents whose status counts as up.
    pub online: u64,
    pub endpoints: u64,
    pub endpoints_probed: u64,
    /// Of the agents with an endpoint.
    pub by_status: BTreeMap<Status, u64>,
    pub by_protocol: BTreeMap<Protocol, u64>,
    /// Agents with an endpoint whose protocol is not known. Most of them have never answered.
    pub protocol_undetected: u64,
    /// An agent that several sources list counts in each.
    pub by_source: BTreeMap<String, u64>,
    /// `by_status` within each protocol, and within each source.
    pub status_by_protocol: BTreeMap<Protocol, BTreeMap<Status, u64>>,
    pub status_by_source: BTreeMap<String, BTreeMap<Status, u64>>,
    /// `by_status` for the agents that `status_by_protocol` leaves out, so that the two add up to it.
    pub status_of_undetected: BTreeMap<Status, u64>,
    /// An agent may be in up to three, or in none.
    pub by_category: BTreeMap<Category, u64>,
    pub mean_operational_score: Option<f64>,
    pub median_p95_latency_ms: Option<u32>,
    pub last_probed_at: Option<Timestamp>,
    /// The snapshot that this index was started from. What was measured before it is that index's word.
    pub origin: Option<assay_snapshot::Origin>,
}

impl Stats {
    pub(crate) fn of(census: Census) -> Self {
        let by_status = named(census.statuses);
        Self {
            total: census.agents,
            with_endpoint: by_status.values().sum(),
            online: by_status.iter().filter(|(status, _)| status.is_up() == Some(true)).map(|(_, count)| count).sum(),
            endpoints: census.endpoints,
            endpoints_probed: census.endpoints_probed,
            by_status,
            by_protocol: census.all.protocol,
            protocol_undetected: census.undetected.iter().sum(),
            status_of_undetected: named(census.undetected),
            by_source: census.all.source,
            status_by_protocol: groups(census.by_protocol),
            status_by_source: groups(census.by_source),
            by_category: census.all.category,
            mean_operational_score: census.mean_score.map(|mean| (mean * 100.0).round() / 100.0),
            median_p95_latency_ms: census.median_p95_latency_ms,
            last_probed_at: census.last_probed_at,
            origin: None,
        }
    }
}

fn named(counts: Statuses) -> BTreeMap<Status, u64> {
    Status::VARIANTS.iter().copied().zip(counts).collect()
}

/// An empty one is left out, since it may be there only for agents that the viewer does not see.
fn groups<K: Ord>(all: Vec<(K, Statuses)>) -> BTreeMap<K, BTreeMap<Status, u64>> {
    all.into_iter()
        .filter(|(_, counts)| *counts != Statuses::default())
        .map(|(key, counts)| (key, named(counts)))
        .collect()
}
