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

    /// Each with the statuses that it covers, and how many agents have them. Before any probe, that is unmeasured.
    fn conditions(&self) -> [(&'static str, String, Option<u64>); 3] {
        let all = [
            ("Working", [Status::Operational, Status::Degraded]),
            ("Gated", [Status::AuthRequired, Status::PaymentRequired]),
            ("Dead", [Status::Reachable, Status::Offline]),
        ];
        all.map(|(label, [one, other])| {
            let count =
                self.stats.mean_operational_score.map(|_| self.stats.by_status[&one] + self.stats.by_status[&other]);
            (label, format!("{one},{other}"), count)
        })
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
        [("By protocol", protocols.collect()), ("By source", sources)]
    }
}

impl Group<'_> {
    fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    /// `None` while none is measured.
    fn up(&self) -> Option<String> {
        let count = |is_up| {
            self.counts
                .iter()
                .filter(move |(status, _)| status.is_up() == Some(is_up))
                .map(|(_, count)| count)
                .sum::<u64>()
        };
        (count(true) + count(false) > 0).then(|| format!("{} up", format::count(count(true))))
    }
}
