//! From scores to ranks, and how sure those are.

use assay_model::Workload;

use crate::{Assessment, Facts, Methodology};

/// One agent, as a board needs it.
pub trait BoardMember {
    fn facts(&self) -> Facts;

    /// Its facts at the bad and at the good end of their sampling error, if they have any.
    fn extremes(&self) -> Option<[Facts; 2]> {
        None
    }

    fn workloads(&self) -> &[Workload] {
        &[]
    }
}

/// The scores of a board's ranked agents. Every rank, live or recomputed, comes from one of these.
#[derive(Debug, Clone, Default)]
pub struct RankIndex {
    scores: Descending,
    intervals: RankIntervals,
}

/// The score intervals of a board's ranked agents.
#[derive(Debug, Clone, Default)]
pub struct RankIntervals {
    lows: Descending,
    highs: Descending,
}

#[derive(Debug, Clone, Default)]
struct Descending(Vec<f64>);

impl Methodology {
    /// Assesses a board's members, each in the workload where it does best.
    pub fn assess_board(&self, members: &[impl BoardMember]) -> Vec<(Assessment, Option<Workload>)> {
        let narrowings: Vec<Self> = self.narrowings().collect();
        let assessed = members.iter().zip(self.assess(members, BoardMember::facts)).map(|(member, mut whole)| {
            if let Some(extremes) = member.extremes() {
                whole.bounds = self.widen(whole.bounds, &extremes);
            }
            let own = narrowings
                .iter()
                .filter(|narrowed| narrowed.workload().is_some_and(|it| member.workloads().contains(&it)));
            let assessed = own.flat_map(|narrowed| {
                narrowed.assess(&[member], |it| it.facts()).into_iter().map(|it| (it, narrowed.workload()))
            });
            let best = assessed.reduce(|best, next| if next.0.unrounded > best.0.unrounded { next } else { best });
            best.unwrap_or((whole, self.workload()))
        });
        assessed.collect()
    }

    /// Makes `bounds` hold the scores of `extremes` too.
    pub fn widen(&self, bounds: [f64; 2], extremes: &[Facts; 2]) -> [f64; 2] {
        extremes
            .iter()
            .map(|facts| self.bounds(facts))
            .fold(bounds, |[low, high], other| [low.min(other[0]), high.max(other[1])])
    }
}

impl Assessment {
    /// What ranks compare, and the bounds of that; `None` until it is evidence-ready.
    pub fn ranked_score(&self) -> Option<(f64, [f64; 2])> {
        Some((self.unrounded.filter(|_| self.evidence_ready)?, self.bounds))
    }
}

impl RankIndex {
    /// From the [`Assessment::ranked_score`] of each member.
    pub fn of(ranked: impl Iterator<Item = (f64, [f64; 2])>) -> Self {
        let (scores, bounds): (Vec<f64>, Vec<[f64; 2]>) = ranked.unzip();
        Self { scores: Descending::of(scores), intervals: RankIntervals::of(bounds.into_iter()) }
    }

    /// Ties share one: 1, 2, 2, 4.
    pub fn rank(&self, unrounded: f64) -> usize {
        self.scores.rank(unrounded)
    }

    pub fn ranked_count(&self) -> usize {
        self.scores.0.len()
    }

    pub fn intervals(&self) -> &RankIntervals {
        &self.intervals
    }
}

impl RankIntervals {
    pub fn of(bounds: impl Iterator<Item = [f64; 2]>) -> Self {
        let (lows, highs) = bounds.map(|[low, high]| (low, high)).unzip();
        Self { lows: Descending::of(lows), highs: Descending::of(highs) }
    }

    /// One member's best rank, behind only those that are surely above it, and its worst, behind all that may be.
    pub fn ranks(&self, [low, high]: [f64; 2]) -> [usize; 2] {
        let best = self.lows.rank(high);
        // It is not behind itself.
        let worst = self.highs.rank(low) - usize::from(low < high);
        [best, worst.max(best)]
    }
}

impl Descending {
    fn of(mut scores: Vec<f64>) -> Self {
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        Self(scores)
    }

    fn rank(&self, score: f64) -> usize {
        self.0.partition_point(|other| *other > score) + 1
    }
}

/// Each score's rank, highest first. Ties share one (1, 2, 2, 4), and no score has none.
pub fn shared_ranks(scores: &[Option<f64>]) -> Vec<Option<usize>> {
    let descending = Descending::of(scores.iter().flatten().copied().collect());
    scores.iter().map(|score| score.map(|score| descending.rank(score))).collect()
}

impl<T: BoardMember> BoardMember for &T {
    fn facts(&self) -> Facts {
        T::facts(self)
    }

    fn extremes(&self) -> Option<[Facts; 2]> {
        T::extremes(self)
    }

    fn workloads(&self) -> &[Workload] {
        T::workloads(self)
    }
}
