//! How well each row answers a query's text, by its words and, with a model, by its meaning.

use std::hint::black_box;

use assay_model::{AgentId, Viewer};
use itertools::Itertools;
use jiff::Timestamp;

use crate::filter::{BATCH, ScoredRow};
use crate::row::{Row, Slot};
use crate::text::{Lexical, Match, Role, Term, Wanted, each_word, has_as_verb, stem};
use crate::{Factors, Query, ReadModel, Result, Vector};

/// What the best match by words adds to a cosine.
const LEXICAL_WEIGHT: f32 = 0.2;
/// Stands in for the cosine of the best match by words, while a row's text is not yet embedded.
const USUAL_COSINE: f32 = 0.45;
/// Two agents whose descriptions are this close are taken to do the same thing.
const ALIKE: f32 = 0.6;
const MOST_RIVALS: usize = 64;
/// Reading a row's text decodes its entry, so only this many are read for how they use a verb.
const MOST_READ: usize = 64;

pub struct Request<'a> {
    pub query: &'a Query,
    pub viewer: Viewer,
    pub now: Timestamp,
    /// The query's text as the sentence model reads it, if there is one.
    pub meaning: Option<&'a Vector>,
    /// The agent whose name in a registry the text is, if any.
    pub named: Option<&'a AgentId>,
}

/// What it takes to be a match at all.
#[derive(Clone, Copy)]
pub(crate) struct Bar {
    /// The weight of the words that a row has, as a share of the most that any has.
    pub coverage: f32,
    /// Or else this cosine, and this share of the best.
    pub cosine: f32,
    pub share_of_best_cosine: f32,
}

pub(crate) struct Relevance<'a> {
    read_model: &'a ReadModel,
    meaning: Option<&'a Vector>,
    /// The best has a score of 1.
    pub matches: Vec<Match>,
    terms: Vec<Term>,
    wanted: Vec<Wanted>,
    is_short: bool,
    /// For a short task with an unusual verb, the rows that are known to use that as a verb.
    verb_users: Option<Vec<Slot>>,
    most_rarity: f32,
    /// What a score of 1 by words stands for.
    best_by_words: f32,
    /// The best by meaning, in order, with their scores before those were scaled.
    rivals: Vec<Match>,
    /// The rows of the agent that the text names.
    named: Vec<Slot>,
    /// The share of rows that were compared by meaning, if any were meant to be.
    pub semantic_coverage: Option<f64>,
}

impl ReadModel {
    /// `None` for a query without text.
    pub(crate) fn relevance<'a>(&'a self, request: &Request<'a>, bar: Bar) -> Result<Option<Relevance<'a>>> {
        let Some(text) = &request.query.text else { return Ok(None) };
        let unbuilt = || std::io::Error::other("it has not been built");
        let Lexical { terms, mut matches, wanted, is_short, unusual_verb, most_rarity } =
            self.text.as_ref().ok_or_else(unbuilt)?.rank(text, request.viewer)?;
        let best_by_words = normalise(&mut matches);
        let most = largest(matches.iter().map(|it| it.covered));
        let is_by_words = |it: &Match| it.score > 0.0 && it.covered >= bar.coverage * most;
        let (mut semantic_coverage, mut rivals, mut named) = (None, Vec::new(), Vec::new());

        if let Some(meaning) = request.meaning {
            let cosines: Vec<(Slot, Option<f32>)> = self
                .visible(request.viewer)
                .map(|(slot, _)| (slot as Slot, self.cosine(slot as Slot, meaning)))
                .collect();
            let known = || cosines.iter().filter_map(|(_, cosine)| *cosine);
            let close = bar.cosine.max(bar.share_of_best_cosine * largest(known()));
            semantic_coverage =
                Some(if cosines.is_empty() { 1.0 } else { known().count() as f64 / cosines.len() as f64 });
            let blend = |&(slot, cosine): &(Slot, Option<f32>)| {
                let lexical =
                    matches.binary_search_by_key(&slot, |it| it.slot).map_or(Match::default(), |at| matches[at]);
                let score = cosine.unwrap_or(USUAL_COSINE * lexical.score) + LEXICAL_WEIGHT * lexical.score;
                Match { slot, score, ..lexical }
            };
            let blended: Vec<Match> = cosines.iter().map(blend).collect();
            rivals.extend(blended.iter().k_largest_relaxed_by(MOST_RIVALS, |a, b| a.score.total_cmp(&b.score)));
            let is_match = |(it, (_, cosine)): &(Match, &(Slot, Option<f32>))| {
                (it.covered > 0.0 && is_by_words(it)) || *cosine >= Some(close)
            };
            matches = blended.into_iter().zip(&cosines).filter(is_match).map(|(it, _)| it).collect();
            normalise(&mut matches);
        } else {
            matches.retain(is_by_words);
        }
        let lead = request.named.and_then(|id| self.named(&id.0));
        if let Some(lead) = lead.filter(|lead| request.viewer.sees(lead.visibility)) {
            named.extend(self.rows_of(lead).map(|row| row.slot));
            matches.retain(|it| !named.contains(&it.slot));
            matches.iter_mut().for_each(|it| it.score /= 2.0);
            matches.extend(named.iter().map(|&slot| Match { slot, score: 1.0, covered: most }));
        }
        let verb_users = unusual_verb.filter(|_| is_short).map(|at| self.verb_users(&terms[at], &wanted[at], &matches));
        Ok(Some(Relevance {
            read_model: self,
            meaning: request.meaning,
            matches,
            terms,
            wanted,
            is_short,
            verb_users,
            most_rarity,
            best_by_words,
            rivals,
            named,
            semantic_coverage,
        }))
    }

    /// Among the best matches that have the word. A tie for the last place is left out whole, so slots decide nothing.
    fn verb_users(&self, verb: &Term, wanted: &Wanted, matches: &[Match]) -> Vec<Slot> {
        let having = matches.iter().filter(|it| wanted.at(it.slot).is_some());
        let best = Vec::from_iter(having.k_largest_relaxed_by(MOST_READ + 1, |a, b| a.score.total_cmp(&b.score)));
        let too_low = best.get(MOST_READ).map(|it| it.score);
        let rows = best.iter().filter(|it| Some(it.score) > too_low).filter_map(|it| self.row(it.slot));
        let uses_it = |row: &&Row| self.document(row).parts().iter().flatten().any(|it| has_as_verb(it, &verb.stem));
        rows.filter(uses_it).map(|row| row.slot).collect()
    }

    /// Of its closest passage. `None` until it has been embedded.
    fn cosine(&self, slot: Slot, meaning: &Vector) -> Option<f32> {
        Some(largest(self.vectors[slot as usize].as_deref()?.iter().map(|vector| vector.cosine(meaning))))
    }

    fn are_alike(&self, slots: [Slot; 2]) -> bool {
        let [one, other] = slots.map(|slot| self.vectors[slot as usize].as_deref().and_then(<[Vector]>::first));
        one.zip(other).is_some_and(|(one, other)| one.cosine(other) >= ALIKE)
    }
}

impl<'a> Relevance<'a> {
    /// Each row that matches, with its slot and its score, in batches for a filter.
    pub fn batches(&self) -> impl Iterator<Item: Iterator<Item = (Slot, ScoredRow<'a>)>> {
        let read_model = self.read_model;
        let row = move |it: &Match| Some((it.slot, (read_model.row(it.slot)?, it.score)));
        self.matches.chunks(BATCH).map(move |batch| {
            // The rows are scattered. A loop that does nothing but touch them has the most on their way from memory at once.
            black_box(batch.iter().filter_map(row).filter(|(_, (row, _))| row.is_alone).count());
            batch.iter().filter_map(row)
        })
    }

    /// The chance that the row does the task.
    pub fn confidence(&self, slot: Slot) -> f32 {
        if self.named.contains(&slot) {
            return 1.0;
        }
        let factors = self.factors(slot);
        if factors.cosine.is_none() && self.has_only_arguments(slot) { 0.0 } else { factors.confidence() }
    }

    pub fn factors(&self, slot: Slot) -> Factors {
        let (mut needed, mut covered, mut prominence, mut score, mut rival) =
            (f32::MIN_POSITIVE, 0.0, 0.0, 0.0, 0.0_f32);
        for (term, wanted) in self.terms.iter().zip(&self.wanted) {
            needed += wanted.need;
            match wanted.at(slot) {
                Some((share, strength)) => {
                    covered += wanted.need * share;
                    prominence += wanted.need * strength;
                    score += term.weight * strength;
                }
                None => rival = rival.max(wanted.best_score),
            }
        }
        let cosine = self.meaning.and_then(|meaning| self.read_model.cosine(slot, meaning));
        let blended = cosine.map(|cosine| cosine + LEXICAL_WEIGHT * score / self.best_by_words);
        Factors {
            short: self.is_short,
            coverage: covered / needed,
            strength: prominence / needed,
            score: (2.0 * score / self.most_rarity).ln_1p(),
            lead: (score - rival) / score.max(rival).max(f32::MIN_POSITIVE),
            size: self.most_rarity,
            cosine,
            cosine_lead: blended.map_or(0.0, |blended| blended - self.best_unlike(slot)),
            lacks_verb: self.verb_users.as_ref().is_some_and(|users| !users.contains(&slot)),
        }
    }

    fn best_unlike(&self, slot: Slot) -> f32 {
        let unlike = self.rivals.iter().find(|rival| !self.read_model.are_alike([slot, rival.slot]));
        unlike.map_or(0.0, |rival| rival.score)
    }

    fn has_only_arguments(&self, slot: Slot) -> bool {
        self.terms
            .iter()
            .zip(&self.wanted)
            .all(|(term, wanted)| term.role == Role::Argument || wanted.at(slot).is_none())
    }

    /// Each of the query's terms, with the word of `texts` that stands for it, if any: its own, or else a near miss.
    pub fn found_in<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Vec<(&Term, Option<String>)> {
        let mut found: Vec<_> = self.terms.iter().map(|term| (term, None)).collect();
        let mut initials = [false; 256];
        let stems = self.terms.iter().flat_map(|term| term.relatives.iter().chain([&term.stem]));
        stems.filter_map(|stem| stem.bytes().next()).for_each(|initial| initials[usize::from(initial)] = true);
        for text in texts {
            each_word(text, |word, _| {
                // Stemming keeps the first letter, and most words can be passed over on that alone.
                if word.bytes().next().is_some_and(|initial| initials[usize::from(initial)]) {
                    let stem = stem(word);
                    for (term, stand_in) in &mut found {
                        if term.stem == stem {
                            *stand_in = Some(term.word.clone());
                        } else if stand_in.is_none() && term.relatives.contains(&*stem) {
                            *stand_in = Some(word.to_owned());
                        }
                    }
                }
            });
        }
        found
    }
}

/// Quicker than a fold with `f32::max`, whose care for NaN makes each step wait for the last.
pub(crate) fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(0.0, |most, value| if value > most { value } else { most })
}

/// Returns the best score, which is now 1.
fn normalise(matches: &mut [Match]) -> f32 {
    let best = largest(matches.iter().map(|it| it.score)).max(f32::MIN_POSITIVE);
    matches.iter_mut().for_each(|it| it.score /= best);
    best
}
