//! Adding up what each word of a text gives each document.

use std::cell::Cell;
use std::mem::take;

use assay_model::Viewer;

use super::reach::RELATIVE_DISCOUNT;
use super::slots::Slots;
use super::{Snapshot, Term};
use crate::Result;
use crate::row::Slot;

/// Each round of guesses walks the dictionary, so a long text gets only so many.
const MOST_GUESSED: usize = 16;

/// How well each document matches a text.
pub(crate) struct Lexical {
    /// Weighted by their rarity.
    pub terms: Vec<Term>,
    /// In the order of their slots.
    pub matches: Vec<Match>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Match {
    pub slot: Slot,
    pub score: f32,
    /// The weight of the terms that matched.
    pub covered: f32,
}

thread_local! {
    /// Scores and coverage by slot, all zero between queries. Clearing a new one would take longer than most queries.
    static SUMS: Cell<Vec<(f32, f32)>> = Cell::default();
}

impl Snapshot {
    pub fn rank(&self, text: &str, viewer: Viewer) -> Result<Lexical> {
        let (documents, mut terms, mut sums) = (self.totals(viewer).documents, Term::of(text), SUMS.take());
        sums.resize(sums.len().max(self.sizes.len()), (0.0, 0.0));
        let (mut reached, mut guessed) = (Slots::new(self.sizes.len()), 0);
        for term in &mut terms {
            let reach = self.reach(term, viewer, guessed < MOST_GUESSED)?;
            guessed += usize::from(reach.has_guessed);
            term.relatives.clone_from(&reach.relatives);
            term.weight *= rarity(reach.exact.len() + reach.near.len(), documents);
            for (strengths, coverage) in [(&reach.exact, term.weight), (&reach.near, term.weight * RELATIVE_DISCOUNT)] {
                for &(slot, strength) in strengths {
                    let (score, covered) = &mut sums[slot as usize];
                    *score += term.weight * strength;
                    *covered += coverage;
                    reached.insert(slot);
                }
            }
        }
        let mut matches = Vec::with_capacity(reached.len());
        reached.for_each(|slot| {
            let (score, covered) = take(&mut sums[slot as usize]);
            matches.push(Match { slot, score, covered });
        });
        SUMS.set(sums);
        Ok(Lexical { terms, matches })
    }
}

/// A word that nothing has tells nothing, and must not outweigh those that do.
fn rarity(matching: usize, documents: usize) -> f32 {
    if matching == 0 { 0.0 } else { ((documents as f32 + 1.0) / (matching as f32 + 0.5)).ln() }
}
