//! One methodology's members, assessed and put in order.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{AgentId, Viewer, Visibility, Workload};
use assay_scoring::{Assessment, BoardMember, Methodology, RankIndex, RankIntervals};
use parking_lot::Mutex;

use super::ties::{Contender, break_tie};
use crate::ReadModel;
use crate::row::Row;

pub struct Board {
    methodology: Methodology,
    in_order: Vec<BoardEntry>,
    by_agent: HashMap<AgentId, u32>,
    /// Of the public agents, and of all.
    rank_indexes: [RankIndex; 2],
    /// For one layout of the read model.
    positions: Mutex<Option<(u64, Positions)>>,
}

/// By slot: an agent's position, and whether it has a rank.
type Positions = Arc<[Option<(u32, bool)>]>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BoardEntry {
    /// In the board's order, which has no ties.
    pub position: usize,
    pub assessment: Assessment,
    /// The one that it was assessed in.
    pub workload: Option<Workload>,
    visibility: Visibility,
    /// Among the public agents, and among all.
    ranks: Option<[usize; 2]>,
}

impl Board {
    pub(super) fn new<'a>(
        methodology: &Methodology,
        members: impl Iterator<Item = (&'a Contender, impl BoardMember)>,
    ) -> Self {
        let (agents, members): (Vec<_>, Vec<_>) = members.unzip();
        let mut assessed: Vec<_> = agents.into_iter().zip(methodology.assess_board(&members)).collect();
        assessed.sort_unstable_by(|(a, (of_a, _)), (b, (of_b, _))| {
            (of_b.evidence_ready.cmp(&of_a.evidence_ready))
                .then(ordering_score(of_b).total_cmp(&ordering_score(of_a)))
                .then_with(|| break_tie(methodology, (a, of_a.breadth), (b, of_b.breadth)))
        });
        let rank_indexes = [Viewer::Anyone, Viewer::Operator].map(|viewer| {
            let seen = assessed.iter().filter(|(agent, _)| viewer.sees(agent.visibility));
            RankIndex::of(seen.filter_map(|(_, (assessment, _))| assessment.ranked_score()))
        });

        let by_agent = assessed.iter().map(|(agent, _)| agent.id.clone()).zip(0..).collect();
        let entry = |(position, (agent, (assessment, workload))): (_, (&Contender, (Assessment, _)))| {
            let ranks = assessment.ranked_score().map(|(score, _)| rank_indexes.each_ref().map(|it| it.rank(score)));
            BoardEntry { position, assessment, workload, visibility: agent.visibility, ranks }
        };
        let in_order = assessed.into_iter().enumerate().map(entry).collect();
        Self { methodology: methodology.clone(), in_order, by_agent, rank_indexes, positions: Mutex::default() }
    }

    /// Looking every agent up by its id takes longer than all the rest of a query, so the result is kept.
    pub(crate) fn positions(&self, read_model: &ReadModel) -> Positions {
        let mut known = self.positions.lock();
        known.take_if(|(layout, _)| *layout != read_model.layout);
        let position = |row: &Option<Row>| {
            self.entry(&read_model.id_of(row.as_ref()?)).map(|it| (it.position as u32, it.assessment.evidence_ready))
        };
        known.get_or_insert_with(|| (read_model.layout, read_model.rows.iter().map(position).collect())).1.clone()
    }

    pub(super) fn rank_index(&self, viewer: Viewer) -> &RankIndex {
        &self.rank_indexes[usize::from(viewer.sees(Visibility::Private))]
    }

    pub fn rank_intervals(&self, viewer: Viewer) -> &RankIntervals {
        self.rank_index(viewer).intervals()
    }

    pub fn methodology(&self) -> &Methodology {
        &self.methodology
    }

    pub fn entry(&self, agent: &AgentId) -> Option<&BoardEntry> {
        self.by_agent.get(agent).map(|position| &self.in_order[*position as usize])
    }

    /// In no particular order.
    pub fn entries(&self, viewer: Viewer) -> impl Iterator<Item = (&AgentId, &BoardEntry)> {
        let all = self.by_agent.iter().map(|(agent, position)| (agent, &self.in_order[*position as usize]));
        all.filter(move |(_, entry)| viewer.sees(entry.visibility))
    }
}

impl BoardEntry {
    /// Ties share one. `None` until it is evidence-ready.
    pub fn rank(&self, viewer: Viewer) -> Option<usize> {
        self.ranks.map(|[public, all]| if viewer.sees(Visibility::Private) { all } else { public })
    }
}

/// A renormalised score on little evidence says little, so the unranked go by the points that they are sure of.
fn ordering_score(assessment: &Assessment) -> f64 {
    match assessment.unrounded {
        Some(score) if assessment.evidence_ready => score,
        Some(_) => assessment.assured,
        None => -1.0,
    }
}
