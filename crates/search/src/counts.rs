//! The whole index in figures.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use assay_model::{AgentId, Protocol, StartVerdict, Status, Viewer};
use itertools::Itertools;
use jiff::Timestamp;
use strum::VariantArray;

use crate::entries::Column;
use crate::facets::Counter;
use crate::labels::{Capabilities, set_bits};
use crate::row::Row;
use crate::{Facets, ReadModel};

/// Of the agents that are not retired, each as its best endpoint shows it.
#[derive(Debug, Default)]
pub struct IndexCounts {
    pub all: Facets,
    pub agents: u64,
    /// The statuses of those with an endpoint: of all of them, then by protocol and by source.
    pub statuses: Statuses,
    pub by_protocol: Vec<(Protocol, Statuses)>,
    /// Of those whose protocol no listing names and no probe has found, as with most that were never up.
    pub undetected: Statuses,
    pub by_source: Vec<(String, Statuses)>,
    pub by_start_verdict: BTreeMap<StartVerdict, u64>,
    pub endpoints: u64,
    pub endpoints_probed: u64,
    pub last_probed_at: Option<Timestamp>,
    pub mean_score: Option<f64>,
    pub median_p95_latency_ms: Option<u32>,
}

/// By position in `Status::VARIANTS`.
pub type Statuses = [u64; Status::VARIANTS.len()];

impl ReadModel {
    pub fn counts(&self, viewer: Viewer) -> IndexCounts {
        self.counts_where(viewer, |row| !row.is_retired)
    }

    /// Of these agents, retired or not.
    pub fn counts_among(&self, viewer: Viewer, agents: &HashSet<&AgentId>) -> IndexCounts {
        self.counts_where(viewer, |row| agents.contains(&self.id_of(row)))
    }

    /// The commonest first, with how many agents have each.
    pub fn common_capabilities(&self, viewer: Viewer, limit: usize) -> Vec<(String, u64)> {
        let texts: Vec<_> = self.listed(viewer).map(|(_, row)| self.entries.text(Column::Capabilities, row)).collect();
        let counts = texts.iter().flat_map(|text| Capabilities::shown_in(text)).counts();
        let commonest = counts.into_iter().k_smallest_by_key(limit, |(name, count)| (Reverse(*count), *name));
        commonest.map(|(name, count)| (name.to_owned(), count as u64)).collect()
    }

    fn counts_where(&self, viewer: Viewer, is_counted: impl Fn(&Row) -> bool) -> IndexCounts {
        let mut counts = IndexCounts {
            by_protocol: Protocol::VARIANTS.iter().map(|protocol| (*protocol, Statuses::default())).collect(),
            by_source: self.sources.iter().map(|source| (source.clone(), Statuses::default())).collect(),
            ..IndexCounts::default()
        };
        let (mut counter, mut merits, mut latencies) = (Counter::new(self.sources.len()), Vec::new(), Vec::new());
        let mut latest: Option<(f64, &Row)> = None;
        for (_, row) in self.visible(viewer).filter(|(_, row)| is_counted(row)) {
            counts.endpoints += u64::from(row.has_endpoint);
            if let Some(time) = row.probed_at.get() {
                counts.endpoints_probed += 1;
                latest = latest.filter(|(known, _)| *known > time).or(Some((time, row)));
            }
            if row.is_lead() {
                counts.agents += 1;
                counter.count(row);
                row.start.into_iter().for_each(|verdict| *counts.by_start_verdict.entry(verdict).or_default() += 1);
            }
            if row.is_lead() && row.has_endpoint {
                let status = row.status as usize;
                counts.statuses[status] += 1;
                match row.protocol {
                    Some(protocol) => counts.by_protocol[protocol as usize].1[status] += 1,
                    None => counts.undetected[status] += 1,
                }
                set_bits(row.sources).for_each(|source| counts.by_source[source].1[status] += 1);
                merits.extend(row.sort_key.merit());
                latencies.extend(row.p95_latency_ms.get().map(|ms| ms as u32));
            }
        }
        let middle = latencies.len().checked_sub(1).map(|last| last / 2);
        IndexCounts {
            all: counter.into_facets(&self.sources),
            last_probed_at: latest
                .and_then(|(_, row)| self.entries.of(row).endpoints.get(row.place())?.endpoint.health.probed_at),
            mean_score: (!merits.is_empty()).then(|| merits.iter().sum::<f64>() / merits.len() as f64),
            median_p95_latency_ms: middle.map(|middle| *latencies.select_nth_unstable(middle).1),
            ..counts
        }
    }
}
