//! The front page: a search, the state of the index, and a way into each board.

use std::collections::BTreeMap;

use askama::Template;
use assay_model::{Status, text};
use assay_scoring::{Description, operational};
use assay_search::Query;
use assay_service::MoverQuery;
use assay_service::views::{Movers, Ranking, SourceView, Stats};
use axum::response::Response;

use super::drawing::bars;
use super::{Frame, Visit, format};
use crate::Problem;

const LEADERS: usize = 3;
const MOVERS: MoverQuery = MoverQuery { days: None, direction: None, limit: Some(6) };
const SOURCES_SHOWN: usize = 6;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    frame: Frame,
    stats: Stats,
    /// Those that are on.
    sources: Vec<SourceView>,
    boards: Vec<(Description, Ranking)>,
    movers: Movers,
}

/// Some of the agents, by status.
struct Group<'a> {
    label: &'a str,
    href: Option<String>,
    counts: &'a BTreeMap<Status, u64>,
}

pub(super) async fn page(visit: Visit) -> Response {
    visit.show(load(&visit).await)
}

async fn load(visit @ Visit { service, viewer, .. }: &Visit) -> Result<HomePage, Problem> {
    let (leaders, mut boards) =
        (Query { limit: Some(LEADERS), evidence_ready: Some(true), ..Query::default() }, Vec::new());
    for methodology in service.methodologies().all() {
        boards.push((methodology.describe(), service.ranking(methodology.name(), &leaders, *viewer).await?));
    }
    let mut sources = service.sources(*viewer).await?.sources;
    sources.retain(|source| source.enabled && source.needs.is_none());
    Ok(HomePage {
        frame: visit.frame(""),
        stats: service.stats(*viewer).await?,
        movers: service.movers(operational::NAME, MOVERS, *viewer).await?,
        sources,
        boards,
    })
}

impl HomePage {
    fn failed_sources(&self) -> Vec<&SourceView> {
        self.sources.iter().filter(|source| source.error.is_some()).collect()
    }

    fn first_crawls(&self) -> Vec<&SourceView> {
        self.sources.iter().filter(|source| source.error.is_none() && source.last_success_at.is_none()).collect()
    }

    fn is_starting(&self) -> bool {
        !self.first_crawls().is_empty() || self.stats.endpoints_probed < self.stats.endpoints
    }

    /// Before any probe, that is unmeasured.
    fn working(&self) -> Option<u64> {
        working(&self.stats.by_status)
    }

    fn share(&self, count: &u64) -> String {
        format!("{:.0}%", *count as f64 * 100.0 / self.stats.with_endpoint.max(1) as f64)
    }

    fn groups(&self) -> [(&'static str, Vec<Group<'_>>); 2] {
        let protocols = self.stats.status_by_protocol.iter().map(|(protocol, counts)| Group {
            label: protocol.title(),
            href: Some(format!("/rankings/operational?protocol={protocol}")),
            counts,
        });
        let undetected = Group { label: "Not detected", href: None, counts: &self.stats.status_of_undetected };
        let protocols = protocols.chain(Some(undetected).filter(|group| group.total() > 0));
        let sources = self.stats.status_by_source.iter().map(|(source, counts)| Group {
            label: source,
            href: Some(format!("/rankings/operational?source={source}")),
            counts,
        });
        let mut sources: Vec<_> = sources.collect();
        sources.sort_by_key(|group| std::cmp::Reverse(group.total()));
        sources.truncate(SOURCES_SHOWN);
        [
            ("By how it is called: MCP offers tools, and A2A takes tasks", protocols.collect()),
            ("By where it is listed", sources),
        ]
    }
}

impl Group<'_> {
    fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    fn working(&self) -> Option<String> {
        working(self.counts).map(format::count)
    }
}

/// `None` while none is measured.
fn working(counts: &BTreeMap<Status, u64>) -> Option<u64> {
    let is_measured = counts.iter().any(|(status, count)| *count > 0 && status.is_up().is_some());
    is_measured.then(|| counts.iter().filter(|(status, _)| format::works(**status)).map(|(_, count)| count).sum())
}
