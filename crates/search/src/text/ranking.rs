//! BM25F over the postings.
//!
//! Tantivy's own scorer counts deleted documents until their segment is merged, so a server that has run for a
//! day would rank differently from a fresh command. Here every statistic is of the live documents that the viewer
//! sees, and the same documents always give the same scores.

use std::cell::Cell;
use std::mem::take;

use assay_model::Viewer;
use tantivy::schema::IndexRecordOption;

use super::slots::Slots;
use super::writer::{PARTS, Totals};
use super::{Snapshot, Term};
use crate::Result;
use crate::row::Slot;

/// What a word is worth in the name, the description and the skills.
const PART_WEIGHTS: [f32; PARTS] = [2.5, 1.0, 0.7];
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;
const RELATIVE_DISCOUNT: f32 = 0.45;
/// A word in no more than one document of this many may itself be a typo, or cut short.
const RARE: usize = 5000;
/// Each round of guesses walks the dictionary, so a long text gets only so many.
const MOST_EXPANSIONS: usize = 16;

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

/// All that is summed for one document, in one cache line.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Frequencies: of the term in hand, and of the relative in hand.
    exact: f32,
    relative: f32,
    /// The strength of the term's best relative.
    near: f32,
    score: f32,
    covered: f32,
}

thread_local! {
    /// By slot, and all zero between queries. Clearing a new one would take longer than most queries do.
    static SUMS: Cell<Vec<Sums>> = Cell::default();
}

impl Snapshot {
    pub fn rank(&self, text: &str, viewer: Viewer) -> Result<Lexical> {
        let (totals, mut terms, mut sums) = (self.totals(viewer), Term::of(text), SUMS.take());
        sums.resize(sums.len().max(self.sizes.len()), Sums::default());
        let [mut with_any, mut with_term] = [(); 2].map(|()| Slots::new(self.sizes.len()));
        let (mut with_relative, mut expansions) = (Vec::new(), 0);
        for term in &mut terms {
            self.count(&term.stem, viewer, |slot, frequency| {
                sums[slot].exact += frequency;
                with_term.insert(slot);
            })?;
            let exact = with_term.len();
            term.relatives = self.kin(term, exact)?;
            if exact * RARE <= totals.documents && expansions < MOST_EXPANSIONS {
                expansions += 1;
                term.relatives.extend(self.guesses(term, viewer)?);
            }
            for relative in &term.relatives {
                self.count(relative, viewer, |slot, frequency| {
                    sums[slot].relative += frequency;
                    with_relative.push(slot);
                })?;
                for slot in with_relative.drain(..) {
                    let Sums { relative, near, .. } = &mut sums[slot];
                    *near = near.max(RELATIVE_DISCOUNT * saturate(take(relative)));
                    with_term.insert(slot);
                }
            }
            // A word that nothing has tells nothing, and must not outweigh those that do.
            let matching = with_term.len();
            term.weight *= if matching == 0 { 0.0 } else { rarity(matching, totals) };
            with_term.drain(|slot| {
                let Sums { exact, near, score, covered, .. } = &mut sums[slot];
                *covered += term.weight * if *exact > 0.0 { 1.0 } else { RELATIVE_DISCOUNT };
                *score += term.weight * saturate(take(exact)).max(take(near));
                with_any.insert(slot);
            });
        }
        let mut matches = Vec::with_capacity(with_any.len());
        with_any.drain(|slot| {
            let Sums { score, covered, .. } = take(&mut sums[slot]);
            matches.push(Match { slot: slot as Slot, score, covered });
        });
        SUMS.set(sums);
        Ok(Lexical { terms, matches })
    }

    /// Tells how often each document has `stem`, weighted by where and against the usual length there.
    fn count(&self, stem: &str, viewer: Viewer, mut found: impl FnMut(usize, f32)) -> Result<()> {
        let totals = self.totals(viewer);
        for (part, field) in self.fields.stems.into_iter().enumerate() {
            let term = tantivy::Term::from_field_text(field, stem);
            let per_word = LENGTH_PENALTY / totals.mean_length(part);
            for segment in &self.segments {
                let Some(mut block) = segment.stems[part].read_block_postings(&term, IndexRecordOption::WithFreqs)?
                else {
                    continue;
                };
                while !block.docs().is_empty() {
                    for (document, count) in block.docs().iter().zip(block.freqs()) {
                        if let Some((slot, size)) = self.seen(segment, *document, viewer) {
                            let length = 1.0 - LENGTH_PENALTY + per_word * f32::from(size.words[part]);
                            found(slot, PART_WEIGHTS[part] * *count as f32 / length);
                        }
                    }
                    block.advance();
                }
            }
        }
        Ok(())
    }
}

fn saturate(frequency: f32) -> f32 {
    frequency / (frequency + SATURATION)
}

fn rarity(matching: usize, totals: Totals) -> f32 {
    ((totals.documents as f32 + 1.0) / (matching as f32 + 0.5)).ln()
}
