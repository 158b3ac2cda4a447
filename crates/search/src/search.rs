//! Lists: filter, order, and only then cut.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::constraint::Constraint;
use crate::entries::Entries;
use crate::entry::SortKey;
use crate::facets::Counter;
use crate::filter::{BATCH, ScoredRow, retain_matching};
use crate::relevance::{Bar, Relevance, largest};
use crate::row::{Row, Slot};
use crate::{
    Board, Entry, Facets, Factors, HashMap, PublisherGroup, Question, ReadModel, Request, Result, Sort, publishers,
    skills,
};

const BAR: Bar = Bar { coverage: 0.25, cosine: 0.15, share_of_best_cosine: 0.5 };
/// What being flawless adds to an agent's relevance, against being down.
const MOST_EVIDENCE_BONUS: f64 = 0.3;

pub struct Found {
    /// On all pages.
    pub total: usize,
    pub hits: Vec<Hit>,
    pub facets: Facets,
    pub farms: Vec<PublisherGroup>,
    pub semantic_coverage: Option<f64>,
}

pub struct Hit {
    pub entry: Arc<Entry>,
    /// From 0 to 1, for a query with text.
    pub relevance: Option<f32>,
    /// The chance that it does the task, for a search with text.
    pub confidence: Option<f32>,
    /// If the query asks to explain: where that comes from, and the tools that fit best.
    pub explanation: Option<(Factors, Vec<String>)>,
}

/// A row with what it is ordered by.
#[derive(Clone)]
pub(crate) struct Candidate<'a> {
    /// More is better.
    pub worth: f64,
    pub relevance: f32,
    pub row: &'a Row,
    /// These four are the row's, at hand, since going back to it for each tie would miss the processor's cache.
    sort_key: SortKey,
    initials: u64,
    pub publisher: Option<u32>,
    pub lead: Slot,
    /// It comes after all that are not.
    pub is_folded: bool,
}

impl ReadModel {
    /// The operational board leaves out agents with no endpoint; an export has no pages.
    pub fn search(&self, question: Question, request: &Request<'_>) -> Result<Found> {
        self.list(question, None, request)
    }

    /// The agents on a board that rests on signals, in its order.
    pub fn search_board(&self, board: &Board, request: &Request<'_>) -> Result<Found> {
        self.list(Question::Board, Some(board), request)
    }

    fn list(&self, question: Question, board: Option<&Board>, request: &Request<'_>) -> Result<Found> {
        let (query, mut relevance) = (request.query, self.relevance(request, BAR)?);
        if let Some((relevance, least)) = relevance.as_mut().zip(query.min_confidence) {
            let sure = relevance.matches.iter().filter(|it| relevance.confidence(it.slot) >= least as f32);
            relevance.matches = sure.copied().collect();
        }
        let sort = match query.sort {
            None if question == Question::Board => Sort::Score,
            None | Some(Sort::Relevance) if relevance.is_none() => Sort::Score,
            sort => sort.unwrap_or(Sort::Relevance),
        };
        let is_reversed = query.reverse == Some(true);
        let mut constraints = self.constraints(query, request);
        constraints.extend((question == Question::Board && board.is_none()).then(Constraint::has_endpoint));
        // Its worth, and whether it has a rank.
        let positions = board.map(|board| board.positions(self));
        let place = |row: &Row| match &positions {
            Some(positions) => positions[row.lead as usize].map(|(position, is_ready)| {
                (if sort == Sort::Score { -f64::from(position) } else { self.worth(row, sort) }, is_ready)
            }),
            None => Some((self.worth(row, sort), row.sort_key.merit().is_some())),
        };

        let room = relevance.as_ref().map_or(self.rows.len(), |relevance| relevance.matches.len());
        let (mut candidates, mut counter) = (Vec::with_capacity(room), Counter::new(self.sources.len()));
        let mut consider = |(row, relevance)| {
            if let Some((worth, is_ready)) = place(row)
                && query.evidence_ready.is_none_or(|wanted| wanted == is_ready)
            {
                let worth = match is_reversed {
                    false => worth,
                    true if worth.is_finite() && (is_ready || sort != Sort::Score) => -worth,
                    // What is unmeasured, or has no rank, stays last.
                    true => f64::NEG_INFINITY,
                };
                counter.count(row);
                candidates.push(Candidate::new(row, worth, relevance));
            }
        };
        let mut best_of_several = HashMap::default();
        match &relevance {
            Some(relevance) => best_of_several = self.filter_matching(relevance, &constraints, &mut consider),
            None => {
                let lead = |slot: usize| {
                    if positions.as_ref().is_some_and(|positions| positions[slot].is_none()) {
                        return None;
                    }
                    let row = self.rows[slot].as_ref()?;
                    (row.is_lead() && request.viewer.sees(row.visibility)).then_some((row, 1.0))
                };
                let batch = |first: usize| (first..self.rows.len().min(first + BATCH)).filter_map(lead);
                retain_matching((0..self.rows.len()).step_by(BATCH).map(batch), &constraints, consider);
            }
        }
        if sort == Sort::Relevance {
            weigh_by_relevance(&mut candidates);
        }
        // An order that was asked for by a figure is kept to strictly.
        let is_grouped = question != Question::Export && matches!(sort, Sort::Relevance | Sort::Rank | Sort::Score);
        let farms = if query.group.unwrap_or(true) && is_grouped && !is_reversed {
            let farms = publishers::fold(&mut candidates, self);
            if sort == Sort::Relevance {
                self.copies.fold(&mut candidates, &self.entries);
            }
            farms
        } else {
            Vec::new()
        };
        let total = candidates.len();
        let end = if question == Question::Export { total } else { query.start().saturating_add(query.page_size()) };
        let order = |a: &Candidate<'_>, b: &Candidate<'_>| match sort {
            Sort::Name if is_reversed => b.by_handle(a, &self.entries),
            Sort::Name => a.by_handle(b, &self.entries),
            _ => a.best_first(b, &self.entries),
        };
        let hit = |candidate: Candidate<'_>| {
            let slot = best_of_several.get(&candidate.lead).map_or(candidate.lead, |(slot, _)| *slot);
            let judged = relevance.as_ref().filter(|_| question == Question::Search);
            let explain = |relevance: &Relevance<'_>| {
                let row = self.row(slot)?;
                let names = skills::best_names(self.entries.of(row), row.place(), query, Some(relevance));
                Some((relevance.factors(slot), names))
            };
            Hit {
                entry: self.entries.of(candidate.row).clone(),
                relevance: relevance.is_some().then_some(candidate.relevance),
                confidence: judged.map(|relevance| relevance.confidence(slot)),
                explanation: judged.filter(|_| query.explain == Some(true)).and_then(explain),
            }
        };
        Ok(Found {
            total,
            farms,
            hits: page(candidates, query.start()..end.min(total), order).into_iter().map(hit).collect(),
            facets: counter.into_facets(&self.sources),
            semantic_coverage: relevance.as_ref().and_then(|relevance| relevance.semantic_coverage),
        })
    }

    fn worth(&self, row: &Row, sort: Sort) -> f64 {
        let worth = match sort {
            Sort::Relevance => Some(1.0 + MOST_EVIDENCE_BONUS * evidence(row)),
            Sort::Rank => Some(row.reputation.into()),
            Sort::Score => row.sort_key.merit(),
            Sort::Name => None,
            Sort::Percent => self.details[row.slot as usize].share_of_most.get(),
            Sort::Uptime => row.uptime.get(),
            Sort::Latency => row.p95_latency_ms.get().map(|latency| -latency),
            Sort::Price => row.price_usd.get().map(|price| -price),
            Sort::Newest => Some(self.details[row.slot as usize].first_seen_at as f64),
        };
        worth.unwrap_or(f64::NEG_INFINITY)
    }

    /// Offers each agent's lead row, with the relevance of whichever of its endpoints matches best. Returns which
    /// that is, by the lead, for each agent that has several.
    fn filter_matching<'a>(
        &'a self,
        relevance: &Relevance<'a>,
        constraints: &[Constraint<'_>],
        mut accept: impl FnMut(ScoredRow<'a>),
    ) -> HashMap<Slot, (Slot, f32)> {
        let of_several = RefCell::new(HashMap::default());
        let if_alone = |(slot, (row, score)): (Slot, ScoredRow<'a>)| {
            if !row.is_alone {
                let mut of_several = of_several.borrow_mut();
                let best = of_several.entry(row.lead).or_insert((slot, score));
                if score > best.1 {
                    *best = (slot, score);
                }
            }
            row.is_alone.then_some((row, score))
        };
        retain_matching(relevance.batches().map(|batch| batch.filter_map(if_alone)), constraints, &mut accept);
        let of_several = of_several.take();
        let leads = of_several.iter().filter_map(|(lead, (_, score))| Some((self.row(*lead)?, *score)));
        retain_matching(leads.chunks(BATCH).into_iter(), constraints, accept);
        of_several
    }
}

/// What would be in `places` if `all` were sorted, for far less work.
fn page<T>(mut all: Vec<T>, places: Range<usize>, order: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    const SHALLOW: usize = 16;
    if places.is_empty() {
        return Vec::new();
    } else if places.end <= all.len() / SHALLOW {
        return all.into_iter().k_smallest_relaxed_by(places.end, order).skip(places.start).collect();
    } else if places.end < all.len() {
        all.select_nth_unstable_by(places.end, &order);
        all.truncate(places.end);
    }
    all.select_nth_unstable_by(places.start, &order);
    all.drain(..places.start);
    all.sort_unstable_by(order);
    all
}

/// Scales each candidate's worth by its relevance. Near the best, differences come of a word more or less in a
/// description, so there they count for little, and evidence decides.
pub(crate) fn weigh_by_relevance(candidates: &mut [Candidate<'_>]) {
    const COMPARABLE: f32 = 0.8;
    const SLOPE_AMONG_COMPARABLE: f32 = 0.15;
    let knee = COMPARABLE * largest(candidates.iter().map(|candidate| candidate.relevance));
    for Candidate { worth, relevance, .. } in candidates {
        *worth *= f64::from(relevance.min(knee + SLOPE_AMONG_COMPARABLE * (*relevance - knee)));
    }
}

/// From 0 for an agent that is down to 1 for a flawless one. Not knowing is better than knowing the worst.
fn evidence(row: &Row) -> f64 {
    const UNMEASURED: f64 = 0.3;
    match row.status.is_up() {
        Some(true) => UNMEASURED + (1.0 - UNMEASURED) * row.score.get().unwrap_or(0.0) / 100.0,
        Some(false) => 0.0,
        None => UNMEASURED,
    }
}

impl<'a> Candidate<'a> {
    pub fn new(row: &'a Row, worth: f64, relevance: f32) -> Self {
        let Row { sort_key, initials, publisher, lead, .. } = *row;
        Self { worth, relevance, row, sort_key, initials, publisher, lead, is_folded: false }
    }

    pub fn best_first(&self, other: &Self, entries: &Entries) -> Ordering {
        self.is_folded
            .cmp(&other.is_folded)
            .then(other.worth.total_cmp(&self.worth))
            .then_with(|| self.sort_key.cmp(&other.sort_key))
            .then_with(|| self.by_handle(other, entries))
    }

    fn by_handle(&self, other: &Self, entries: &Entries) -> Ordering {
        let (a, b) = (self.row, other.row);
        let in_full = || (entries.handle(a), a.place()).cmp(&(entries.handle(b), b.place()));
        self.initials.cmp(&other.initials).then_with(in_full)
    }
}
