//! The table of agents that boards and searches share.

use assay_model::text;
use assay_scoring::ComponentDescription;
use assay_search::Sort;
use assay_service::views::{AgentSummary, RankedAgent, Uncertainty};
use assay_service::{RecentScores, TREND_DAYS};

use super::drawing::bars::{self, Segment};
use super::drawing::chart::sparkline;
use super::format;
use super::paging::{Link, Pager};

pub(super) struct Listing {
    pub rows: Vec<Row>,
    pub pager: Pager,
    pub is_ranking: bool,
    /// Whether it has columns for what probes measure.
    pub is_probed: bool,
    /// Whether its scores are the operational ones.
    pub is_operational: bool,
    pub components: Vec<ComponentDescription>,
    pub usual_order: Sort,
    /// The handles that were last compared, which stay ticked.
    pub compared: Vec<String>,
}

pub(super) struct Row {
    pub agent: AgentSummary,
    pub note: Option<String>,
    pub cells: Option<ScoreCells>,
}

/// A row's place on a board.
pub(super) struct ScoreCells {
    pub rank: Option<usize>,
    pub uncertainty: Option<Uncertainty>,
    pub score: Option<f64>,
    pub range: Option<[f64; 2]>,
    pub coverage: f64,
    pub cautions: Vec<String>,
    pub bar: Vec<Segment>,
    /// A line, and the same in words.
    pub trend: Option<(String, String)>,
}

impl Row {
    pub fn found(agent: AgentSummary) -> Self {
        Self { note: agent.description.as_deref().map(|all| text::excerpt(all, 160)), agent, cells: None }
    }

    pub fn ranked(it: RankedAgent, earlier: RecentScores) -> Self {
        let scores = [&earlier[..], &[it.score]].concat();
        let first = scores.iter().flatten().next().zip(it.score);
        let words = first.map(|(first, now)| format!("From {first} to {now} within {TREND_DAYS} days"));
        let cells = ScoreCells {
            trend: sparkline(&scores, it.agent.max_score.unwrap_or(100.0)).zip(words),
            bar: bars::score(&it.components),
            rank: it.rank,
            uncertainty: it.uncertainty,
            score: it.score,
            range: it.range,
            coverage: it.coverage,
            cautions: it.cautions,
        };
        let lack = Some(it.reasons.join(" ")).filter(|lack| !lack.is_empty() && it.score.is_some());
        let layers = it.stack.map(|stack| {
            format!(
                "{} · Evidence: {}",
                Vec::from_iter(stack.layers.iter().map(ToString::to_string)).join(" "),
                stack.evidence
            )
        });
        let row = Self::found(it.agent);
        Self { note: lack.or(layers).or(row.note), cells: Some(cells), ..row }
    }

    pub fn is_unranked(&self) -> bool {
        self.cells.as_ref().is_some_and(|cells| cells.rank.is_none())
    }
}

impl Listing {
    pub fn order(&self, sort: Sort, label: &str) -> Link {
        self.pager.sorted_by(sort, label, self.usual_order)
    }

    pub fn orders(&self) -> Vec<Link> {
        let all = [
            (Sort::Relevance, "Relevance", self.usual_order == Sort::Relevance),
            (Sort::Score, "Score", true),
            (Sort::Uptime, "Uptime", self.is_probed),
            (Sort::Latency, "Latency", self.is_probed),
            (Sort::Price, "Price", !self.is_ranking),
            (Sort::Rank, "Reputation", !self.is_ranking),
            (Sort::Newest, "Newest", !self.is_ranking),
            (Sort::Name, "Name", true),
        ];
        all.into_iter().filter(|(.., is_offered)| *is_offered).map(|(sort, label, _)| self.order(sort, label)).collect()
    }

    /// The heading of a column for the figure that it is ordered by, if no other column has that.
    pub fn extra_column(&self) -> Option<Link> {
        let sort = self.pager.query.sort?;
        let label = match sort {
            Sort::Price => "Price",
            Sort::Rank => "Reputation",
            Sort::Newest => "First seen",
            Sort::Uptime if !self.is_probed => "Uptime",
            Sort::Latency if !self.is_probed => "P95",
            _ => return None,
        };
        Some(self.order(sort, label))
    }

    pub fn extra_cell(&self, agent: &AgentSummary) -> Option<String> {
        match self.pager.query.sort? {
            Sort::Price => agent.price_usd.map(format::dollars),
            Sort::Rank => agent.reputation_score.map(format::points),
            Sort::Newest => Some(format::relative(agent.first_seen_at)),
            Sort::Uptime => format::percent(agent.uptime_30d),
            _ => format::latency(agent.p95_latency_ms),
        }
    }

    pub fn is_compared(&self, agent: &AgentSummary) -> bool {
        self.compared.contains(&agent.handle.0)
    }

    /// Those of the compared that have no row here to be ticked in.
    pub fn compared_elsewhere(&self) -> impl Iterator<Item = &String> {
        self.compared.iter().filter(|handle| self.rows.iter().all(|row| row.agent.handle.0 != **handle))
    }

    pub fn has_trends(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.cells).any(|cells| cells.trend.is_some())
    }

    /// `None` if no bar on the page has any.
    pub fn meaning_of_grey(&self) -> Option<&'static str> {
        let mut segments = self.rows.iter().flat_map(|row| &row.cells).flat_map(|cells| &cells.bar);
        let is_any_unranked =
            self.rows.iter().filter(|row| row.is_unranked()).flat_map(|row| &row.cells).any(|it| it.score.is_some());
        match (segments.any(|segment| segment.class == bars::ASSUMED), is_any_unranked) {
            (true, true) => Some("Assumed, or not ranked"),
            (true, false) => Some("Assumed"),
            (false, true) => Some("Not ranked"),
            (false, false) => None,
        }
    }

    pub fn rest_of_group(&self, position: &usize) -> Option<Link> {
        self.pager.rest_of_group(self.rows[..=*position].iter().map(|row| &row.agent))
    }
}
