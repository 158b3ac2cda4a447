//! Scoring one agent without scoring all. That can be done for the many that lack the evidence for any rank.

use std::sync::Arc;

use assay_model::{AgentId, Viewer};
use itertools::Itertools;

use super::{Board, Boards};
use crate::{Entry, ReadModel};

impl ReadModel {
    /// An agent, and all that its signals can rest on: those that share a link with it, and the catalog's, which it
    /// may use or name. `None` for one of the catalog's own, which any agent may name.
    pub fn neighbourhood(&self, entry: &Entry) -> Option<Vec<Arc<Entry>>> {
        let lead = self.lead_of(&entry.agent.id).filter(|_| entry.agent.profile.tracking.is_none())?;
        let own = Some(self.entries.of(lead)).filter(|_| !lead.is_retired);
        let others = self.linked_with(entry, Viewer::Operator).into_iter().chain(self.tracked(Viewer::Operator));
        Some(others.chain(own).unique_by(|entry| &entry.agent.id).cloned().collect())
    }
}

impl Boards {
    /// Whether these, worked out for its neighbourhood, say of an agent just what those of the whole index would.
    pub fn suffice_for(&self, agent: &AgentId) -> bool {
        // Among more agents its place can only fall, so one that is out of a gate's top places here stays out.
        let is_free_of_others = |board: &Board| {
            board.entry(agent).map(|it| it.assessment).is_none_or(|assessment| {
                let (methodology, facts) = self.breakdown(board, agent);
                let [placed, unplaced] = [assessment.early_rank, None].map(|it| methodology.score_at_rank(&facts, it));
                !assessment.evidence_ready && (placed.reasons, placed.cautions) == (unplaced.reasons, unplaced.cautions)
            })
        };
        self.all().iter().all(is_free_of_others)
    }
}
