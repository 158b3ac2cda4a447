//! Facts to components to a score.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::Serialize;
use utoipa::ToSchema;

use crate::condition::Context;
use crate::definition::{Component, Methodology, Missing, Substitute};
use crate::fact::{FactValue, Facts};
use crate::form::Frame;
use crate::number::{float, round_half_up};

/// Figures other than the score keep enough places to be added up again.
const DETAIL_DECIMALS: u32 = 6;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Score {
    pub methodology: String,
    pub version: String,
    /// `null` when nothing was measured.
    pub score: Option<f64>,
    pub max_score: f64,
    /// The measured share of the weight.
    pub coverage: f64,
    /// Beside a renormalised score: with its missing components at 0, and at their maximum.
    #[schema(value_type = Option<Vec<f64>>)]
    pub range: Option<[f64; 2]>,
    pub evidence_ready: bool,
    /// What it lacks to be evidence-ready.
    pub reasons: Vec<String>,
    pub components: Vec<ComponentScore>,
    /// What ranks compare.
    #[serde(skip)]
    pub unrounded: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ComponentScore {
    pub name: String,
    pub title: String,
    pub weight: f64,
    /// `null` when unmeasured.
    pub value: Option<f64>,
    /// The value is a prior or a fallback, not a measurement.
    pub assumed: bool,
    pub points: f64,
    pub max_points: f64,
    /// Each fact that it reads, `null` where unmeasured.
    #[schema(value_type = Object)]
    pub inputs: BTreeMap<String, Option<FactValue>>,
}

impl Methodology {
    /// Scores one agent alone, so a gate cannot be passed by ranking high.
    pub fn score(&self, facts: &Facts) -> Score {
        self.score_at_rank(facts, None)
    }

    /// Scores the agents of one run, whose gate may depend on how they rank before it.
    pub fn score_together(&self, population: &[Facts]) -> Vec<Score> {
        let alone: Vec<Score> = population.iter().map(|facts| self.score(facts)).collect();
        let ranks = shared_ranks(&alone.iter().map(|score| score.unrounded).collect::<Vec<_>>());
        let reconsider = |((score, rank), facts): ((Score, _), _)| {
            if score.evidence_ready { score } else { self.score_at_rank(facts, rank) }
        };
        alone.into_iter().zip(ranks).zip(population).map(reconsider).collect()
    }

    fn score_at_rank(&self, facts: &Facts, rank: Option<usize>) -> Score {
        let definition = &self.0;
        let (full, total, scale) = (definition.max_score.0, definition.total_weight.0, definition.scale.0);
        let values = self.values(facts);
        let weight_where = |keep: fn(&Valued<'_>) -> bool| -> Decimal {
            values.iter().filter(|valued| keep(valued)).map(|valued| valued.component.weight.0).sum()
        };
        let measured_weight = weight_where(|valued| valued.value.is_some() && !valued.assumed);
        let valued_weight = weight_where(|valued| valued.value.is_some());
        let anything = !measured_weight.is_zero();
        let renormalised = definition.missing == Missing::Renormalise && anything;

        // Dividing last keeps an exact half exact.
        let points = |weighted: Decimal, over: Decimal| weighted * full / (over * scale);
        let divisor = if renormalised { valued_weight } else { total };
        let earned: Decimal = values.iter().map(Valued::weighted).sum();
        let score = anything.then(|| points(earned, divisor));
        let published = |score: Decimal| float(round_half_up(score, definition.decimals));
        let ceiling = if definition.missing == Missing::LowerMaximum { full * valued_weight / total } else { full };
        let range = [earned, earned + (total - valued_weight) * scale].map(|bound| published(points(bound, total)));

        let measured: Vec<(&str, Decimal)> = values.iter().filter_map(Valued::measurement).collect();
        let context = Context { facts, components: &measured, measured_weight, rank };
        let unmet = definition
            .gate
            .iter()
            .filter(|rule| !rule.when.holds(&context))
            .map(|rule| format!("Needs {}.", rule.needs));
        let reasons: Vec<String> = if anything { unmet.collect() } else { vec!["Nothing is measured.".to_owned()] };

        let explain = |valued: &Valued<'_>| {
            let Component { name, title, weight, value: form, .. } = valued.component;
            ComponentScore {
                name: name.clone(),
                title: title.clone(),
                weight: weight.float(),
                value: valued.value.map(detail),
                assumed: valued.assumed,
                points: if anything { detail(points(valued.weighted(), divisor)) } else { 0.0 },
                max_points: detail(points(weight.0 * scale, if valued.value.is_some() { divisor } else { total })),
                inputs: form
                    .inputs()
                    .into_iter()
                    .map(|(name, _)| (name.to_owned(), facts.get(name).cloned()))
                    .collect(),
            }
        };
        Score {
            methodology: definition.name.clone(),
            version: definition.version.clone(),
            score: score.map(published),
            max_score: published(ceiling),
            coverage: detail(measured_weight / total),
            range: (renormalised && valued_weight < total).then_some(range),
            evidence_ready: reasons.is_empty(),
            reasons,
            components: values.iter().map(explain).collect(),
            unrounded: score.map(float),
        }
    }

    fn values(&self, facts: &Facts) -> Vec<Valued<'_>> {
        let components = &self.0.components;
        let frame = Frame { scale: self.0.scale.0, zero_fill: self.0.missing == Missing::Zero };
        let measure = |component: &Component| component.value.evaluate(facts, frame);
        let substitute = |component: &Component| match component.when_missing.as_ref()? {
            Substitute::Prior(value) => Some(value.0),
            Substitute::Component(name) => measure(components.iter().find(|other| other.name == *name)?),
        };
        let value = |component| {
            let measured = measure(component);
            let value = measured.or_else(|| substitute(component));
            Valued { component, value, assumed: value != measured }
        };
        components.iter().map(value).collect()
    }
}

struct Valued<'a> {
    component: &'a Component,
    value: Option<Decimal>,
    assumed: bool,
}

impl Valued<'_> {
    fn weighted(&self) -> Decimal {
        self.component.weight.0 * self.value.unwrap_or_default()
    }

    fn measurement(&self) -> Option<(&str, Decimal)> {
        Some((&self.component.name, self.value.filter(|_| !self.assumed)?))
    }
}

fn detail(number: Decimal) -> f64 {
    float(round_half_up(number, DETAIL_DECIMALS))
}

/// Each score's rank, highest first. Ties share one (1, 2, 2, 4), and no score has none.
pub fn shared_ranks(scores: &[Option<f64>]) -> Vec<Option<usize>> {
    let mut descending: Vec<f64> = scores.iter().flatten().copied().collect();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    scores.iter().map(|score| score.map(|score| descending.partition_point(|other| *other > score) + 1)).collect()
}
