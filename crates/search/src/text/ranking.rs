//! Adding up what each word of a text gives each document.

use std::cell::Cell;
use std::mem::take;
use std::sync::Arc;

use assay_model::Viewer;

use super::reach::{RELATIVE_DISCOUNT, Reach};
use super::slots::Slots;
use super::verbs::unusual_verb;
use super::{Role, Snapshot, Term};
use crate::Result;
use crate::relevance::largest;
use crate::row::Slot;

/// Each round of guesses walks the dictionary, so a long text gets only so many.
const MOST_GUESSED: usize = 16;
/// A task is short if it has no more terms than this, beside its arguments.
const MOST_TERMS_IF_SHORT: usize = 4;

/// How well each document matches a text.
pub(crate) struct Lexical {
    /// Weighted by their rarity.
    pub terms: Vec<Term>,
    /// In the order of their slots.
    pub matches: Vec<Match>,
    /// One for each term.
    pub wanted: Vec<Wanted>,
    pub is_short: bool,
    /// Which of the terms is a verb that software is seldom asked to do.
    pub unusual_verb: Option<usize>,
    /// The rarity of a word that one document has.
    pub most_rarity: f32,
}

/// What confidence needs to know of a term.
pub(crate) struct Wanted {
    reach: Arc<Reach>,
    /// How much it matters that an agent has it. Unlike a weight, this is greatest for a word that none has.
    pub need: f32,
    /// The best score of any document that has it. It is 0 in a short task, and for a term that tells no two apart.
    pub best_score: f32,
}

impl Wanted {
    /// The share of the term that a document is credited with, and its strength there.
    pub fn at(&self, slot: Slot) -> Option<(f32, f32)> {
        self.reach.at(slot)
    }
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
        let (mut wanted, most_rarity) = (Vec::new(), rarity(1.0, documents.max(1)));
        for term in &mut terms {
            let reach = self.reach(term, viewer, guessed < MOST_GUESSED)?;
            guessed += usize::from(reach.has_guessed);
            term.relatives.clone_from(&reach.relatives);
            let rarity = rarity(reach.documents(), documents);
            let need = need(term, (rarity > 0.0).then(|| (rarity / most_rarity).min(1.0)));
            wanted.push(Wanted { reach: reach.clone(), need, best_score: 0.0 });
            term.weight *= rarity;
            for (strengths, coverage) in [(&reach.exact, term.weight), (&reach.near, term.weight * RELATIVE_DISCOUNT)] {
                for &(slot, strength) in strengths {
                    let (score, covered) = &mut sums[slot as usize];
                    *score += term.weight * strength;
                    *covered += coverage;
                    reached.insert(slot);
                }
            }
        }
        let is_short = terms.iter().filter(|term| term.role != Role::Argument).count() <= MOST_TERMS_IF_SHORT;
        for (term, Wanted { reach, best_score, .. }) in terms.iter().zip(&mut wanted) {
            if !is_short && !matches!(term.role, Role::Argument | Role::Generic) {
                *best_score = largest(reach.exact.iter().chain(&reach.near).map(|(slot, _)| sums[*slot as usize].0));
            }
        }
        let mut matches = Vec::with_capacity(reached.len());
        reached.for_each(|slot| {
            let (score, covered) = take(&mut sums[slot as usize]);
            matches.push(Match { slot, score, covered });
        });
        SUMS.set(sums);
        let unusual_verb = unusual_verb(text).and_then(|verb| terms.iter().position(|term| term.stem == verb));
        Ok(Lexical { terms, matches, wanted, is_short, unusual_verb, most_rarity })
    }
}

/// A word that nothing has tells nothing, and must not outweigh those that do.
fn rarity(matching: f32, documents: usize) -> f32 {
    if matching == 0.0 { 0.0 } else { ((documents as f32 + 1.0) / (matching + 0.5)).ln() }
}

/// `rarity` is a share of the most, or `None` for a word that nothing has.
fn need(term: &Term, rarity: Option<f32>) -> f32 {
    /// What the commonest word keeps, so that a task does not grow unsure as more agents can do it.
    const LEAST: f32 = 0.6;
    let of_role = match (term.role, rarity) {
        (Role::Subject, _) => 1.0,
        (Role::Detail, _) | (Role::Place, Some(_)) => 0.5,
        (Role::Generic, _) => 0.3,
        (Role::Argument, _) | (Role::Place, None) => 0.1,
    };
    term.weight * of_role * rarity.map_or(1.0, |rarity| rarity.sqrt().max(LEAST))
}
