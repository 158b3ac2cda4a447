//! The whole index in figures.

use assay_model::{Protocol, Status, Viewer};
use jiff::Timestamp;
use strum::VariantArray;

use crate::facets::Counter;
use crate::labels::set_bits;
use crate::row::Row;
use crate::{Catalog, Facets};

/// Of the agents that are not retired, each as its best endpoint shows it.
#[derive(Debug, Default)]
pub struct Census {
    pub all: Facets,
    pub agents: u64,
    /// The statuses of those with an endpoint: of all of them, then by protocol and by source.
    pub statuses: Statuses,
    pub by_protocol: Vec<(Protocol, Statuses)>,
    /// Of those whose protocol no listing names and no probe has found, as with most that were never up.
    pub undetected: Statuses,
    pub by_source: Vec<(String, Statuses)>,
    pub endpoints: u64,
    pub endpoints_probed: u64,
    pub last_probed_at: Option<Timestamp>,
    pub mean_score: Option<f64>,
    pub median_p95_latency_ms: Option<u32>,
}

/// By position in `Status::VARIANTS`.
pub type Statuses = [u64; Status::VARIANTS.len()];

impl Catalog {
    pub fn census(&self, viewer: Viewer) -> Census {
        let mut census = Census {
            by_protocol: Protocol::VARIANTS.iter().map(|protocol| (*protocol, Statuses::default())).collect(),
            by_source: self.sources.iter().map(|source| (source.clone(), Statuses::default())).collect(),
            ..Census::default()
        };
        let (mut counter, mut merits, mut latencies) = (Counter::new(self.sources.len()), Vec::new(), Vec::new());
        let mut latest: Option<(f64, &Row)> = None;
        for (_, row) in self.visible(viewer).filter(|(_, row)| !row.is_retired) {
            census.endpoints += u64::from(row.has_endpoint);
            if let Some(time) = row.probed_at.get() {
                census.endpoints_probed += 1;
                latest = latest.filter(|(known, _)| *known > time).or(Some((time, row)));
            }
            if row.is_lead() {
                census.agents += 1;
                counter.count(row);
            }
            if row.is_lead() && row.has_endpoint {
                let status = row.status as usize;
                census.statuses[status] += 1;
                match row.protocol {
                    Some(protocol) => census.by_protocol[protocol as usize].1[status] += 1,
                    None => census.undetected[status] += 1,
                }
                set_bits(row.sources).for_each(|source| census.by_source[source].1[status] += 1);
                merits.extend(row.standing.merit());
                latencies.extend(row.p95_latency_ms.get().map(|ms| ms as u32));
            }
        }
        let middle = latencies.len().checked_sub(1).map(|last| last / 2);
        Census {
            all: counter.into_facets(&self.sources),
            last_probed_at: latest.and_then(|(_, row)| row.scored()?.endpoint.health.probed_at),
            mean_score: (!merits.is_empty()).then(|| merits.iter().sum::<f64>() / merits.len() as f64),
            median_p95_latency_ms: middle.map(|middle| *latencies.select_nth_unstable(middle).1),
            ..census
        }
    }
}
