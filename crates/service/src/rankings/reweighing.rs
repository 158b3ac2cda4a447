//! Who moves under another methodology, and why.

use std::sync::Arc;

use assay_model::{AgentId, Viewer};
use assay_scoring::{Methodology, shifts};
use assay_search::{Board, Entry};

use super::Rankings;
use crate::Result;
use crate::views::{Named, Reweighed, Reweighing};

impl Rankings {
    /// The first `limit` by `methodology`, beside their places on the board `base`.
    pub async fn reweigh(
        &self,
        methodology: Methodology,
        base: &str,
        limit: usize,
        viewer: Viewer,
    ) -> Result<Reweighing> {
        let (base, boards) = (self.board_named(base)?.clone(), self.boards().await?);
        let entries: Vec<Arc<Entry>> = self.directory.whole_index().await?.read().entries(viewer).cloned().collect();
        // It scores every agent twice, so strangers take turns at it.
        let turn = self.reweighing.clone().lock_owned().await;
        let work = move || {
            let (_turn, [after, before]) = (turn, [&methodology, &base].map(|it| boards.board_by(it, &entries)));
            let rank = |board: &Board, id: &AgentId| board.entry(id)?.rank(viewer);
            let scored = entries.iter().filter_map(|entry| {
                let place = after.entry(&entry.agent.id)?;
                Some((place.position, place.assessment.score?, entry))
            });
            let mut scored: Vec<_> = scored.collect();
            scored.sort_unstable_by_key(|(position, ..)| *position);
            let reweighed = |&(_, score, entry): &(usize, f64, &Arc<Entry>)| {
                let id = &entry.agent.id;
                let [old_facts, new_facts] = [&before, &after].map(|board| boards.relevant_facts(board, entry));
                Reweighed {
                    agent: Named::of(entry),
                    rank: rank(&after, id),
                    score,
                    base_rank: rank(&before, id),
                    base_score: before.entry(id).and_then(|place| place.assessment.score),
                    components: shifts((&base, &old_facts), (&methodology, &new_facts)),
                }
            };
            let has_moved = |id: &AgentId| rank(&after, id) != rank(&before, id);
            Reweighing {
                methodology: methodology.name().to_owned(),
                base: base.name().to_owned(),
                total: scored.len(),
                moved: scored.iter().filter(|(.., entry)| has_moved(&entry.agent.id)).count(),
                agents: scored.iter().take(limit).map(reweighed).collect(),
            }
        };
        Ok(tokio::task::spawn_blocking(work).await?)
    }
}
