//! Facts to components to a score.

use std::collections::BTreeMap;

use assay_model::Signal;
use rust_decimal::Decimal;
use serde::Serialize;
use utoipa::ToSchema;

use crate::condition::Context;
use crate::definition::{Component, Definition, Methodology, Missing, Substitute};
use crate::fact::{FactValue, Facts};
use crate::form::Frame;
use crate::number::{float, round_half_up};
use crate::ranking::shared_ranks;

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
    /// That weight itself.
    pub active_weight_total: f64,
    /// Beside a renormalised score: with its missing components at 0, and at their maximum.
    #[schema(value_type = Option<Vec<f64>>)]
    pub range: Option<[f64; 2]>,
    pub evidence_ready: bool,
    /// What it lacks to be evidence-ready.
    pub reasons: Vec<String>,
    /// Warnings, which do not change it.
    pub cautions: Vec<String>,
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

impl ComponentScore {
    /// Its measured inputs in words; `None` if it has no value.
    pub fn evidence(&self) -> Option<String> {
        let describe = |(name, value): (&String, &Option<FactValue>)| {
            Some(match (name.parse::<Signal>(), value.as_ref()?) {
                (Ok(signal), FactValue::Number(number)) => format!("{}: {}", signal.title(), signal.show(*number)),
                (Ok(signal), FactValue::Flag(flag)) => format!("{}: {}", signal.title(), signal.show((*flag).into())),
                (_, FactValue::Set(members)) => {
                    if members.contains(&self.name) { "covered" } else { "not covered" }.to_owned()
                }
                (Err(_), FactValue::Number(number)) => {
                    format!("{}: {}", name.replace('_', " "), (number * 1e3).round() / 1e3)
                }
                (Err(_), value) => format!("{name} = {}", serde_json::to_string(value).ok()?),
            })
        };
        let inputs: Vec<String> = self.inputs.iter().filter_map(describe).collect();
        self.value.map(|_| if self.assumed { "assumed, since it is unmeasured".to_owned() } else { inputs.join("; ") })
    }
}

/// A score without its breakdown, for ranking many.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Assessment {
    pub score: Option<f64>,
    pub max_score: f64,
    pub unrounded: Option<f64>,
    /// With its missing components at 0.
    pub assured: f64,
    /// What its unrounded score may truly be.
    pub bounds: [f64; 2],
    /// How many components earned points.
    pub breadth: usize,
    pub evidence_ready: bool,
    /// Its rank before the gate, where the gate asks for that.
    pub early_rank: Option<usize>,
}

impl Methodology {
    /// Scores one agent alone, so a gate cannot be passed by ranking high.
    pub fn score(&self, facts: &Facts) -> Score {
        self.score_at_rank(facts, None)
    }

    /// Assesses the agents of one run, whose gate may depend on how they rank before it.
    pub fn assess<T>(&self, agents: &[T], facts: impl Fn(&T) -> Facts) -> Vec<Assessment> {
        let assess = |agent: &T, early_rank| self.assess_one(&facts(agent), early_rank);
        let alone: Vec<Assessment> = agents.iter().map(|agent| assess(agent, None)).collect();
        let ranks = shared_ranks(&alone.iter().map(|assessment| assessment.unrounded).collect::<Vec<_>>());
        let places = self.0.gate.iter().map(|rule| rule.when.places()).max().unwrap_or(0);
        let reconsider = |((first, rank), agent): ((Assessment, Option<usize>), _)| match rank {
            Some(rank) if rank <= places && !first.evidence_ready => assess(agent, Some(rank)),
            _ => first,
        };
        alone.into_iter().zip(ranks).zip(agents).map(reconsider).collect()
    }

    /// `early_rank` is its rank before the gate, if it is one of many.
    pub fn assess_one(&self, facts: &Facts, early_rank: Option<usize>) -> Assessment {
        let facts = self.0.relevant(facts);
        let calculation = Calculation::new(&self.0, &facts);
        Assessment {
            score: calculation.score.map(|score| calculation.published(score)),
            max_score: calculation.max_score(),
            unrounded: calculation.score.map(float),
            assured: float(calculation.earned),
            bounds: calculation.bounds(),
            breadth: calculation.values.iter().filter(|valued| !valued.weighted().is_zero()).count(),
            evidence_ready: calculation.score.is_some()
                && calculation.judge(early_rank, |context| self.0.gate.iter().all(|rule| rule.when.holds(context))),
            early_rank,
        }
    }

    pub(crate) fn bounds(&self, facts: &Facts) -> [f64; 2] {
        Calculation::new(&self.0, &self.0.relevant(facts)).bounds()
    }

    /// The calculation of an [`Assessment`], given its `early_rank`.
    pub fn score_at_rank(&self, facts: &Facts, rank: Option<usize>) -> Score {
        let facts = &*self.0.relevant(facts);
        let (definition, calculation) = (&self.0, Calculation::new(&self.0, facts));
        let Calculation { measured_weight, valued_weight, earned, divisor, score, .. } = calculation;
        let (total, scale) = (definition.total_weight.0, definition.scale.0);
        let points = |weighted: Decimal, over: Decimal| points(definition, weighted, over);
        let range = [earned, earned + (total - valued_weight) * scale].map(|bound| points(bound, total));

        let (mut reasons, cautions): (Vec<String>, _) = calculation.judge(rank, |context| {
            let unmet = definition.gate.iter().filter(|rule| !rule.when.holds(context));
            let raised = definition.cautions.iter().filter(|caution| caution.when.holds(context));
            (
                unmet.map(|rule| format!("Needs {}.", rule.needs)).collect(),
                raised.map(|caution| caution.text.clone()).collect(),
            )
        });
        if score.is_none() {
            reasons = vec!["Nothing is measured.".to_owned()];
        }
        let explain = |valued: &Valued<'_>| {
            let Component { name, title, weight, value: form, .. } = valued.component;
            // With no score, there is nothing for an assumption to fill out.
            let value = valued.value.filter(|_| score.is_some() || !valued.assumed);
            ComponentScore {
                name: name.clone(),
                title: title.clone(),
                weight: weight.float(),
                value: value.map(detail),
                assumed: valued.assumed && value.is_some(),
                points: if score.is_some() { detail(points(valued.weighted(), divisor)) } else { 0.0 },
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
            score: score.map(|score| calculation.published(score)),
            max_score: calculation.max_score(),
            coverage: detail(measured_weight / total),
            active_weight_total: detail(measured_weight),
            range: (divisor < total).then(|| range.map(|bound| calculation.published(bound))),
            evidence_ready: reasons.is_empty(),
            reasons,
            cautions,
            components: calculation.values.iter().map(explain).collect(),
            unrounded: score.map(float),
        }
    }
}

/// The sums behind one score.
struct Calculation<'a> {
    definition: &'a Definition,
    facts: &'a Facts,
    values: Vec<Valued<'a>>,
    measured_weight: Decimal,
    /// With that of the assumed values.
    valued_weight: Decimal,
    earned: Decimal,
    /// The weight that the score is out of.
    divisor: Decimal,
    score: Option<Decimal>,
}

impl<'a> Calculation<'a> {
    fn new(definition: &'a Definition, facts: &'a Facts) -> Self {
        let values = values(definition, facts);
        let weight_where = |keep: fn(&Valued<'_>) -> bool| -> Decimal {
            values.iter().filter(|valued| keep(valued)).map(|valued| valued.component.weight.0).sum()
        };
        let measured_weight = weight_where(|valued| valued.value.is_some() && !valued.assumed);
        let valued_weight = weight_where(|valued| valued.value.is_some());
        let (anything, earned) = (!measured_weight.is_zero(), values.iter().map(Valued::weighted).sum());
        let is_renormalised = definition.missing == Missing::Renormalise && anything;
        let divisor = if is_renormalised { valued_weight } else { definition.total_weight.0 };
        let score = anything.then(|| points(definition, earned, divisor));
        Self { definition, facts, values, measured_weight, valued_weight, earned, divisor, score }
    }

    /// With what is unmeasured or assumed at 0 and at its most. Under the other policies that earns nothing by rule.
    fn bounds(&self) -> [f64; 2] {
        let Definition { missing, total_weight: total, scale, .. } = self.definition;
        if *missing != Missing::Renormalise || self.measured_weight == total.0 {
            return [self.score.map_or(0.0, float); 2];
        }
        let sure: Decimal = self.values.iter().filter(|valued| !valued.assumed).map(Valued::weighted).sum();
        [sure, sure + (total.0 - self.measured_weight) * scale.0]
            .map(|bound| float(points(self.definition, bound, total.0)))
    }

    fn max_score(&self) -> f64 {
        let Definition { max_score: full, total_weight: total, missing, .. } = self.definition;
        self.published(if *missing == Missing::LowerMaximum { full.0 * self.valued_weight / total.0 } else { full.0 })
    }

    fn published(&self, score: Decimal) -> f64 {
        float(round_half_up(score, self.definition.decimals))
    }

    fn judge<T>(&self, rank: Option<usize>, verdict: impl FnOnce(&Context<'_>) -> T) -> T {
        let components: Vec<(&str, Decimal)> = self.values.iter().filter_map(Valued::measurement).collect();
        verdict(&Context { facts: self.facts, components: &components, measured_weight: self.measured_weight, rank })
    }
}

/// Dividing last keeps an exact half exact.
fn points(definition: &Definition, weighted: Decimal, over: Decimal) -> Decimal {
    weighted * definition.max_score.0 / (over * definition.scale.0)
}

fn values<'a>(Definition { components, scale, missing, .. }: &'a Definition, facts: &Facts) -> Vec<Valued<'a>> {
    let frame = Frame { scale: scale.0, zero_fill: *missing == Missing::Zero };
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
