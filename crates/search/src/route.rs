//! Choosing an agent for a task now, with fallbacks that would not fail with it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use assay_model::Status::{self, AuthRequired, Degraded, Operational, PaymentRequired};
use assay_model::{Endpoint, StartVerdict, Viewer};
use serde::Serialize;
use utoipa::ToSchema;

use crate::constraint::Constraint;
use crate::entries::Entries;
use crate::relevance::{Bar, Relevance};
use crate::row::{Row, seconds};
use crate::search::{Candidate, weigh_by_relevance};
use crate::text::Role;
use crate::{Entry, HashMap, MatchLevel, Query, ReadModel, Request, Result, skills};

/// Nothing here is a share of the best match, which may be a listing that cannot be called. Confidence decides.
const BAR: Bar = Bar { coverage: 0.0, cosine: 0.25, share_of_best_cosine: 0.0 };
/// What [`with_defaults`] may add. A package has no probe to be judged on these by.
const ASKED_OF_A_PROBE: [&str; 4] = ["status", "max_age_s", "auth_required", "payment_enabled"];
const DEFAULT_CHOICES: usize = 3;
/// How much of a candidate's worth rests on the lower bound of its uptime.
const UPTIME_WEIGHT: f64 = 0.6;
const DEGRADED_DISCOUNT: f64 = 0.6;
/// For a probe that is overdue, though not yet too old.
const AGEING_DISCOUNT: f64 = 0.8;

pub struct Routing {
    /// Agents that match the task.
    pub matched: usize,
    /// Whether any of them is sure to do it, be it eligible or not.
    pub is_any_sure: bool,
    /// Those of them that meet every constraint.
    pub eligible: usize,
    /// The first choice, and then the fallbacks.
    pub choices: Vec<Choice>,
    pub excluded: Vec<Exclusion>,
    pub semantic_coverage: Option<f64>,
}

pub struct Choice {
    pub entry: Arc<Entry>,
    /// Which of its endpoints.
    pub place: usize,
    /// The names of the skills or tools that fit best. More than one is a tie.
    pub skills: Vec<String>,
    /// Each of the task's words, with the agent's word that stands for it, if any. An argument needs none.
    pub words: Vec<(String, Option<String>)>,
    pub relevance: Option<f32>,
    /// The chance that it does the task, if there is one.
    pub confidence: Option<f32>,
}

/// Each agent counts once, under the first constraint that it fails.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Exclusion {
    /// A parameter's name, or `endpoint`, `policy`, `checks`, `confidence` or `independence`.
    pub constraint: &'static str,
    pub agents: usize,
    pub reason: String,
}

impl Routing {
    /// That of its first choice. Without a task, whatever meets the constraints is sure.
    pub fn level(&self) -> MatchLevel {
        self.choices.first().map_or(MatchLevel::None, |first| MatchLevel::of(first.confidence.unwrap_or(1.0)))
    }
}

impl ReadModel {
    /// `probe_interval` says how old evidence may be, where the query does not.
    pub fn route(&self, request: &Request<'_>, probe_interval: Duration) -> Result<Routing> {
        let (query, relevance) = (with_defaults(request.query, probe_interval), self.relevance(request, BAR)?);
        let constraints = self.route_constraints(&query, request, relevance.as_ref());
        // Each with its relevance and its confidence.
        let rows: Vec<(&Row, f32, f32)> = match &relevance {
            Some(it) => it.batches().flatten().map(|(slot, (row, score))| (row, score, it.confidence(slot))).collect(),
            None => self.visible(request.viewer).map(|(_, row)| (row, 1.0, 1.0)).collect(),
        };
        let overdue = seconds(request.now) - usual_age(probe_interval).as_secs_f64() * 0.75;

        // An agent gets as far as the endpoint of its that meets the most constraints.
        let (mut reached, mut eligible, mut is_any_sure) = (HashMap::default(), Vec::new(), false);
        for (row, relevance, confidence) in rows {
            if row.is_retired || MatchLevel::of(confidence) == MatchLevel::None {
                continue;
            }
            is_any_sure |= MatchLevel::of(confidence) == MatchLevel::Confident;
            let met = constraints.iter().take_while(|constraint| constraint.test.admits(row)).count();
            reached.entry(row.lead).and_modify(|most: &mut usize| *most = met.max(*most)).or_insert(met);
            if met == constraints.len() {
                let worth = reliability(row, self.details[row.slot as usize].uptime_lower_bound, overdue);
                eligible.push((Candidate::new(row, worth, relevance), confidence));
            }
        }
        let mut stopped = vec![0; constraints.len() + 1];
        reached.values().for_each(|met| stopped[*met] += 1);
        let mut excluded: Vec<Exclusion> = (constraints.into_iter().zip(&stopped))
            .map(|(Constraint { name, fault, .. }, agents)| Exclusion::new(name, *agents, fault))
            .collect();

        if let Some(least) = query.min_confidence {
            let reason = format!("the chance that it does the task is below {least}");
            let agents = keep(&mut eligible, |confidence| confidence >= least as f32);
            excluded.push(Exclusion::new("min_confidence", agents, reason));
        }
        // A fallback must do the task too.
        let level = eligible.iter().map(|(_, confidence)| MatchLevel::of(*confidence)).max();
        let unsure = keep(&mut eligible, |confidence| Some(MatchLevel::of(confidence)) == level);
        excluded.push(Exclusion::new("confidence", unsure, "it is not sure to do the task"));

        let total = agents_among(&eligible);
        let wanted = query.limit.unwrap_or(DEFAULT_CHOICES);
        let (chosen, dependent) = independent(in_order(eligible, &self.entries), wanted, &self.entries);
        excluded.push(Exclusion::new(
            "independence",
            dependent,
            "it shares a host or an operator with an earlier choice",
        ));
        excluded.retain(|exclusion| exclusion.agents > 0);
        let choice = |(candidate, confidence): &Eligible<'_>| {
            Choice::new(self.entries.of(candidate.row), candidate, *confidence, &query, relevance.as_ref())
        };
        Ok(Routing {
            matched: reached.len(),
            is_any_sure,
            eligible: total,
            choices: chosen.iter().map(choice).collect(),
            excluded,
            semantic_coverage: relevance.as_ref().and_then(|relevance| relevance.semantic_coverage),
        })
    }

    /// `query` is the request's, with the defaults of a route.
    fn route_constraints<'a>(
        &'a self,
        query: &'a Query,
        request: &Request<'_>,
        relevance: Option<&'a Relevance<'_>>,
    ) -> Vec<Constraint<'a>> {
        let may_be_local = query.allow_local == Some(true);
        let may_be_command = may_be_local && request.viewer != Viewer::Anyone;
        let is_package = move |row: &Row| may_be_local && !row.has_endpoint && row.start == Some(StartVerdict::Starts);
        let mut all = vec![Constraint::new("endpoint", "it has no endpoint to call", move |row| {
            (row.has_endpoint && (may_be_command || !row.is_command)) || is_package(row)
        })];
        if !request.query.status.is_empty() {
            all.push(Constraint::new("status", "it is down", |row| row.status.is_up() != Some(false)));
        }
        for Constraint { name, fault, test } in self.constraints(query, request) {
            let is_default = ASKED_OF_A_PROBE.contains(&name) && request.query.pairs().all(|(given, _)| given != name);
            all.push(Constraint::new(name, fault, move |row| test.admits(row) || (is_default && is_package(row))));
        }
        all.extend([
            Constraint::new("policy", "the operator's policy has withdrawn it", |row| !row.is_withdrawn),
            Constraint::new("checks", "what it would be used for fails the operator's checks", move |row| {
                !(row.has_failed_check && skills::fail_for_task(self.entries.of(row), row.place(), query, relevance))
            }),
        ]);
        all
    }
}

impl Exclusion {
    fn new(constraint: &'static str, agents: usize, reason: impl Into<String>) -> Self {
        Self { constraint, agents, reason: reason.into() }
    }
}

/// A row that meets every constraint, and its confidence.
type Eligible<'a> = (Candidate<'a>, f32);

/// Returns how many agents that leaves out.
fn keep(eligible: &mut Vec<Eligible<'_>>, is_enough: impl Fn(f32) -> bool) -> usize {
    let before = agents_among(eligible);
    eligible.retain(|(_, confidence)| is_enough(*confidence));
    before - agents_among(eligible)
}

fn agents_among(eligible: &[Eligible<'_>]) -> usize {
    eligible.iter().map(|(candidate, _)| candidate.lead).collect::<HashSet<_>>().len()
}

fn in_order<'a>(eligible: Vec<Eligible<'a>>, entries: &Entries) -> Vec<Eligible<'a>> {
    let (mut candidates, confidences): (Vec<_>, Vec<_>) = eligible.into_iter().unzip();
    weigh_by_relevance(&mut candidates);
    let mut eligible: Vec<_> = candidates.into_iter().zip(confidences).collect();
    eligible.sort_unstable_by(|(a, _), (b, _)| a.best_first(b, entries));
    eligible
}

/// Unless the query says otherwise: up at a recent probe, and asking for neither credentials nor payment.
fn with_defaults(query: &Query, probe_interval: Duration) -> Query {
    let asks_for = |status: Status| query.status.contains(&status);
    let has_budget = query.price_max.or(query.price_min).is_some_and(|price| price > 0.0);
    let may_sign_in = query.allow_auth.unwrap_or(asks_for(AuthRequired));
    let may_pay = query.allow_payment.unwrap_or(has_budget || asks_for(PaymentRequired));
    let up = || vec![Operational, Degraded, AuthRequired, PaymentRequired];
    Query {
        status: if query.status.is_empty() { up() } else { query.status.clone() },
        max_age_s: query.max_age_s.or(Some(usual_age(probe_interval).as_secs().try_into().unwrap_or(u32::MAX))),
        auth_required: query.auth_required.or((!may_sign_in).then_some(false)),
        payment_enabled: query.payment_enabled.or((!may_pay).then_some(false)),
        ..query.clone()
    }
}

/// One missed probe is forgiven. A very short interval must not make a busy moment look like neglect.
fn usual_age(probe_interval: Duration) -> Duration {
    probe_interval.saturating_mul(2).max(Duration::from_mins(1))
}

/// How far a row can be relied on now, from 0 to 1.
fn reliability(row: &Row, uptime_lower_bound: f64, overdue: f64) -> f64 {
    let degraded = if row.status == Degraded { DEGRADED_DISCOUNT } else { 1.0 };
    let ageing = if row.probed_at.is_at_least(overdue) { 1.0 } else { AGEING_DISCOUNT };
    (1.0 - UPTIME_WEIGHT + UPTIME_WEIGHT * uptime_lower_bound) * degraded * ageing
}

/// The best `wanted` candidates that share no agent, host or operator, and how many agents were passed over.
fn independent<'a>(eligible: Vec<Eligible<'a>>, wanted: usize, entries: &Entries) -> (Vec<Eligible<'a>>, usize) {
    let (mut chosen, mut passed_over) = (Vec::<Eligible<'_>>::new(), HashSet::new());
    let (mut hosts, mut operators) = (HashSet::new(), HashSet::new());
    for candidate in eligible {
        let row = candidate.0.row;
        if chosen.len() == wanted {
            break;
        } else if chosen.iter().any(|(earlier, _)| earlier.lead == row.lead) {
            continue;
        }
        let entry = entries.of(row);
        // All of the operator's own agents are theirs, so only the host can tell those apart.
        let endpoint = entry.endpoints.get(row.place()).map(|scored| &scored.endpoint);
        let is_own = endpoint.is_some_and(|endpoint| endpoint.target.own);
        let url = endpoint.filter(|_| !row.is_command).map(Endpoint::call_url);
        let names = Vec::from_iter(
            url.iter().flat_map(|url| [url.authority(), if is_own { url.authority() } else { url.party() }]),
        );
        let operator = entry.agent.profile.provider.as_ref().filter(|_| !is_own).map(|name| name.to_lowercase());
        if names.iter().any(|name| hosts.contains(name))
            || operator.as_ref().is_some_and(|operator| operators.contains(operator))
        {
            passed_over.insert(row.lead);
        } else {
            hosts.extend(names);
            operators.extend(operator);
            passed_over.remove(&row.lead);
            chosen.push(candidate);
        }
    }
    (chosen, passed_over.len())
}

impl Choice {
    fn new(
        entry: &Arc<Entry>,
        candidate: &Candidate<'_>,
        confidence: f32,
        query: &Query,
        relevance: Option<&Relevance<'_>>,
    ) -> Self {
        let place = candidate.row.place();
        let document = entry.document_at(place);
        let words =
            relevance.into_iter().flat_map(|relevance| relevance.found_in(document.parts().into_iter().flatten()));
        Self {
            entry: entry.clone(),
            place,
            skills: skills::best_names(entry, place, query, relevance),
            words: words
                .filter(|(term, stand_in)| stand_in.is_some() || term.role != Role::Argument)
                .map(|(term, stand_in)| (term.word.clone(), stand_in))
                .collect(),
            relevance: relevance.map(|_| candidate.relevance),
            confidence: relevance.map(|_| confidence),
        }
    }
}
