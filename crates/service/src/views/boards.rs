use assay_model::{LayerEvidence, Population, Signal, Stack, Workload, text};
use assay_scoring::{Description, Methodology, Score};
use assay_sources::COLLECTORS;
use assay_store::DailyRank;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::signals::INDEX_SOURCE;
use super::{AgentSummary, Uncertainty};

/// An agent's place on one board, and the breakdown of its score.
#[derive(Debug, Serialize, ToSchema)]
pub struct BoardScore {
    pub board: String,
    pub title: String,
    /// Ties share a rank. `null` until it is evidence-ready.
    pub rank: Option<usize>,
    #[serde(flatten)]
    pub score: Score,
    /// On the payments stack, its layers and the evidence for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Stack>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pulse: Option<Pulse>,
    /// For an agent that has a rank.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncertainty: Option<Uncertainty>,
}

/// What only a place on a pulse board has.
#[derive(Debug, Serialize, ToSchema)]
pub struct Pulse {
    /// The one that its score is from: on the overall board, its best.
    pub workload: Option<Workload>,
    /// On the overall board, all that it is in.
    pub workloads: Vec<WorkloadScore>,
    /// The sources of posts that its mentions and sentiment rest on.
    pub heard_from: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct WorkloadScore {
    pub board: String,
    pub title: String,
    pub rank: Option<usize>,
    pub score: Option<f64>,
}

impl Pulse {
    pub fn sources_in_words(&self) -> String {
        match &self.heard_from[..] {
            [] => "No source of posts has been heard from.".to_owned(),
            sources => format!("Posts heard from {}.", sources.join(", ")),
        }
    }
}

impl BoardScore {
    /// `sharers` are the other agents that have one of its subjects.
    pub(crate) fn new(
        methodology: &Methodology,
        rank: Option<usize>,
        mut score: Score,
        stack: Option<&Stack>,
        sharers: usize,
    ) -> Self {
        let stack = stack.filter(|_| methodology.population() == Some(Population::PaymentsStack)).cloned();
        if stack.as_ref().is_some_and(|stack| stack.evidence == LayerEvidence::SelfReported) {
            score.reasons = vec!["Needs evidence of its layers beyond its own word.".to_owned()];
        }
        if sharers > 0 && score.score.is_some() {
            score.cautions.push(format!("Shares signals with {}", text::count(sharers as u64, "other")));
        }
        Self {
            board: methodology.name().to_owned(),
            title: methodology.title().to_owned(),
            rank,
            score,
            stack,
            pulse: None,
            uncertainty: None,
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MethodologyView {
    #[serde(flatten)]
    pub description: Description,
    /// Where each fact that is a signal comes from.
    pub signals: Vec<SignalOrigin>,
    /// The agents that it applies to now.
    pub tracked: usize,
    /// Those of them that pass its gate.
    pub evidence_ranked: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SignalOrigin {
    #[schema(value_type = String)]
    pub name: Signal,
    /// Collectors, or `index` for what is derived from the index itself.
    pub sources: Vec<&'static str>,
    /// After this a value is unmeasured again. `null` for one that is derived.
    pub stale_after_days: Option<u64>,
}

impl MethodologyView {
    pub(crate) fn new(description: Description, tracked: usize, evidence_ranked: usize) -> Self {
        Self {
            signals: description.facts.keys().filter_map(SignalOrigin::of).collect(),
            tracked,
            evidence_ranked,
            description,
        }
    }
}

impl SignalOrigin {
    /// `None` for a fact that is not a signal.
    pub fn of(fact: impl AsRef<str>) -> Option<Self> {
        let name: Signal = fact.as_ref().parse().ok()?;
        let collectors = COLLECTORS.into_iter().filter(|collector| collector.signals().any(|signal| signal == name));
        let is_derived = name.stale_after_days().is_none() || name == Signal::DaysSinceActivity;
        let sources = collectors.map(|collector| collector.name).chain(is_derived.then_some(INDEX_SOURCE)).collect();
        Some(Self { name, sources, stale_after_days: name.stale_after_days() })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Movers {
    pub board: String,
    /// The day compared with: the one asked for, or the nearest that was kept. `null` before there is one.
    pub since: Option<Timestamp>,
    /// The largest change first.
    pub agents: Vec<Mover>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Mover {
    /// Places gained; negative for places lost.
    pub change: i64,
    pub rank: usize,
    pub previous_rank: usize,
    pub score: f64,
    pub previous_score: f64,
    #[serde(flatten)]
    pub agent: AgentSummary,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BoardHistory {
    pub board: String,
    /// Those of the last 90 on which it had a score and the index was running, oldest first.
    pub days: Vec<BoardDay>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BoardDay {
    pub start: Timestamp,
    /// Among public agents.
    pub rank: Option<usize>,
    pub score: f64,
    /// Of the methodology.
    pub version: String,
}

impl BoardHistory {
    pub(crate) fn new(board: &str, days: Vec<DailyRank>) -> Self {
        let day = |DailyRank { day, rank, score, version, .. }| BoardDay { start: day.start(), rank, score, version };
        Self { board: board.to_owned(), days: days.into_iter().map(day).collect() }
    }
}
