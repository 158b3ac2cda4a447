use assay_model::{Stack, Window};
use assay_scoring::{ComponentScore, RankIntervals, Score};
use assay_search::Entry;
use serde::Serialize;
use utoipa::ToSchema;

use super::{AgentSummary, BoardScore, Pulse};

/// An agent with its place on a board, and the breakdown of its score.
#[derive(Debug, Serialize, ToSchema)]
pub struct RankedAgent {
    /// Ties share a rank. `null` until it is evidence-ready.
    pub rank: Option<usize>,
    #[serde(flatten)]
    pub agent: AgentSummary,
    pub score: Option<f64>,
    pub coverage: f64,
    /// Beside a renormalised score: with its missing components at 0, and at their maximum.
    #[schema(value_type = Option<Vec<f64>>)]
    pub range: Option<[f64; 2]>,
    pub evidence_ready: bool,
    /// What it lacks to be ranked.
    pub reasons: Vec<String>,
    /// Warnings, which do not change its score.
    pub cautions: Vec<String>,
    pub components: Vec<ComponentScore>,
    /// On the payments stack, its layers and the evidence for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Stack>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pulse: Option<Pulse>,
    /// For an agent that has a rank.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncertainty: Option<Uncertainty>,
}

#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Uncertainty {
    /// From sampling error, and from components that are unmeasured.
    #[schema(value_type = Vec<f64>)]
    pub score_interval: [f64; 2],
    /// Its best and its worst rank, were every score anywhere in its interval.
    #[schema(value_type = Vec<usize>)]
    pub rank_interval: [usize; 2],
    /// It cannot be told apart from the agent before it in this reply.
    pub overlaps_previous: bool,
}

/// One agent's line in a whole board.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct BoardLine {
    pub rank: Option<usize>,
    pub uncertainty: Option<Uncertainty>,
    pub score: Option<f64>,
    pub max_score: Option<f64>,
}

impl Uncertainty {
    pub(crate) fn new(bounds: [f64; 2], intervals: &RankIntervals) -> Self {
        Self {
            score_interval: bounds.map(|end| (end * 1e4).round() / 1e4),
            rank_interval: intervals.ranks(bounds),
            overlaps_previous: false,
        }
    }

    /// Such as `≈ 2–7`. Empty for a rank that is sure.
    pub fn in_brief(&self) -> String {
        let [best, worst] = self.rank_interval;
        if best == worst {
            String::new()
        } else {
            format!("{}{best}–{worst}", if self.overlaps_previous { "≈ " } else { "" })
        }
    }
}

impl RankedAgent {
    pub(crate) fn new(rank: Option<usize>, entry: &Entry, score: Score) -> Self {
        let (Score { score, coverage, range, evidence_ready, reasons, cautions, components, .. }, agent) =
            (score, AgentSummary::of(entry));
        Self {
            rank,
            agent,
            score,
            coverage,
            range,
            evidence_ready,
            reasons,
            cautions,
            components,
            stack: None,
            pulse: None,
            uncertainty: None,
        }
    }

    /// With that board's `max_score` in place of the operational one.
    pub(crate) fn on(
        entry: &Entry,
        max_score: Option<f64>,
        BoardScore { rank, score, stack, pulse, uncertainty, .. }: BoardScore,
    ) -> Self {
        let mut ranked = Self { stack, pulse, uncertainty, ..Self::new(rank, entry, score) };
        ranked.agent.max_score = max_score;
        ranked
    }
}

/// Operational points in Chiark's three tiers.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct ScoreBreakdown {
    /// Of 30.
    pub availability: Option<f64>,
    /// Of 30, or of 15 where only the declaration could be checked.
    pub conformance: Option<f64>,
    /// Of 40.
    pub performance: Option<f64>,
}

impl ScoreBreakdown {
    pub fn of(components: &[ComponentScore]) -> Self {
        let points = |tier: &str| {
            let measured = components.iter().filter(|part| part.name.ends_with(tier) && part.value.is_some());
            measured.map(|part| part.points).reduce(|sum, points| ((sum + points) * 1e6).round() / 1e6)
        };
        Self {
            availability: points("availability"),
            conformance: points("conformance"),
            performance: points("performance"),
        }
    }
}

/// Whether all, at least half, or fewer of the weighted checks of the last 30 days passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conformance {
    Pass,
    Partial,
    Fail,
}

impl Conformance {
    pub(crate) fn of(window: &Window) -> Option<Self> {
        let shares = [window.declared_conformance, window.runtime_conformance];
        Some(match shares.into_iter().flatten().reduce(f64::midpoint)? {
            1.0.. => Self::Pass,
            0.5.. => Self::Partial,
            _ => Self::Fail,
        })
    }
}
