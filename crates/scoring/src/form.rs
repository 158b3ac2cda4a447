//! The typed forms that turn facts into a component's value.

use rust_decimal::Decimal;
use serde::Deserialize;

use crate::condition::{Condition, Context};
use crate::fact::{FactKind, FactValue, Facts};
use crate::number::{Constant, exact, round_half_up};

/// A way to compute a value between 0 and the methodology's `scale`, or nothing if unmeasured.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Form {
    /// A straight line between two (fact, value) points, level outside them.
    Linear {
        fact: String,
        from: Point,
        to: Point,
        /// The fact is first rounded to a whole number.
        #[serde(default)]
        whole: bool,
        outlier: Option<Outlier>,
    },
    /// The same, in the logarithm of the fact.
    LogLinear {
        fact: String,
        from: Point,
        to: Point,
    },
    /// `factor × log10(fact)`.
    Log {
        fact: String,
        factor: Constant,
    },
    /// `ln(1 + fact) / ln(1 + ceiling)`, of the scale.
    LogRatio {
        fact: String,
        ceiling: Constant,
    },
    /// Halves each time the fact grows by `half_life`.
    Decay {
        fact: String,
        half_life: Constant,
    },
    /// One fact as a share of another.
    Ratio {
        fact: String,
        of: String,
    },
    /// The value of the first (limit, value) pair whose limit the fact is within; else 0.
    Buckets {
        fact: String,
        up_to: Vec<Point>,
    },
    /// The whole scale if a flag is set or a set holds `member`; else 0.
    Presence {
        fact: String,
        member: Option<String>,
    },
    /// The value of the first level whose condition holds; else 0.
    Levels(Vec<Level>),
    Basket(Vec<Part>),
    Maximum(Vec<Form>),
    Round {
        decimals: u32,
        of: Box<Form>,
    },
    /// A published component that nothing measures yet.
    Unmeasured,
}

type Point = (Constant, Constant);

/// A fact further from zero than `beyond` takes `value` instead.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Outlier {
    beyond: Constant,
    value: Constant,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Level {
    value: Constant,
    when: Condition,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Part {
    weight: Constant,
    value: Form,
}

/// What every form of one methodology shares.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame {
    pub scale: Decimal,
    /// Whether a basket's unmeasured part adds 0, rather than giving up its weight.
    pub zero_fill: bool,
}

impl Form {
    pub fn evaluate(&self, facts: &Facts, frame: Frame) -> Option<Decimal> {
        let share = |share: f64| exact(share.clamp(0.0, 1.0)) * frame.scale;
        let value = match self {
            Self::Linear { fact, from, to, whole, outlier } => {
                let x = exact(facts.number(fact)?);
                match outlier {
                    Some(outlier) if x.abs() > outlier.beyond.0 => outlier.value.0,
                    _ => {
                        let run = if *whole { round_half_up(x, 0) } else { x }.clamp(from.0.0, to.0.0) - from.0.0;
                        from.1.0 + run * (to.1.0 - from.1.0) / (to.0.0 - from.0.0)
                    }
                }
            }
            Self::LogLinear { fact, from, to } => {
                let (low, high) = (from.0.float(), to.0.float());
                let along = (facts.number(fact)?.clamp(low, high) / low).ln() / (high / low).ln();
                from.1.0 + exact(along) * (to.1.0 - from.1.0)
            }
            Self::Log { fact, factor } => factor.0 * exact(facts.number(fact)?.max(1.0).log10()),
            Self::LogRatio { fact, ceiling } => share(facts.number(fact)?.max(0.0).ln_1p() / ceiling.float().ln_1p()),
            Self::Decay { fact, half_life } => share(0.5_f64.powf(facts.number(fact)? / half_life.float())),
            Self::Ratio { fact, of } => share(facts.number(fact)? / facts.number(of).filter(|whole| *whole > 0.0)?),
            Self::Buckets { fact, up_to } => {
                let x = exact(facts.number(fact)?);
                up_to.iter().find(|(limit, _)| x <= limit.0).map_or(Decimal::ZERO, |(_, value)| value.0)
            }
            Self::Presence { fact, member } => match (facts.get(fact)?, member) {
                (FactValue::Flag(true), _) => frame.scale,
                (FactValue::Set(members), Some(member)) if members.contains(member) => frame.scale,
                _ => Decimal::ZERO,
            },
            Self::Levels(levels) => {
                self.inputs().iter().find(|(name, _)| facts.get(name).is_some())?;
                let context = Context { facts, components: &[], measured_weight: Decimal::ZERO, rank: None };
                levels.iter().find(|level| level.when.holds(&context)).map_or(Decimal::ZERO, |level| level.value.0)
            }
            Self::Basket(parts) => {
                let (sum, weight) = parts
                    .iter()
                    .filter_map(|part| Some((part.weight.0 * part.value.evaluate(facts, frame)?, part.weight.0)))
                    .reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
                if frame.zero_fill { sum } else { sum / weight }
            }
            Self::Maximum(forms) => forms.iter().filter_map(|form| form.evaluate(facts, frame)).max()?,
            Self::Round { decimals, of } => round_half_up(of.evaluate(facts, frame)?, *decimals),
            Self::Unmeasured => return None,
        };
        Some(value.clamp(Decimal::ZERO, frame.scale))
    }

    /// The facts that it reads, each with the kind that it needs.
    pub fn inputs(&self) -> Vec<(&str, FactKind)> {
        match self {
            Self::Linear { fact, .. }
            | Self::LogLinear { fact, .. }
            | Self::Log { fact, .. }
            | Self::LogRatio { fact, .. }
            | Self::Decay { fact, .. }
            | Self::Buckets { fact, .. } => vec![(fact, FactKind::Number)],
            Self::Ratio { fact, of } => vec![(fact, FactKind::Number), (of, FactKind::Number)],
            Self::Presence { fact, member } => {
                vec![(fact, if member.is_some() { FactKind::Set } else { FactKind::Flag })]
            }
            Self::Levels(levels) => levels.iter().flat_map(|level| level.when.inputs()).collect(),
            _ => self.children().into_iter().flat_map(Self::inputs).collect(),
        }
    }

    /// Why it could not be computed, if so.
    pub fn flaw(&self) -> Option<String> {
        let own = match self {
            Self::Linear { from, to, .. } | Self::LogLinear { from, to, .. } if from.0 >= to.0 => {
                "`from` must come before `to`"
            }
            Self::LogLinear { from, .. } if from.0.0 <= Decimal::ZERO => "a logarithm cannot start at or below 0",
            Self::LogRatio { ceiling: limit, .. } | Self::Decay { half_life: limit, .. }
                if limit.0 <= Decimal::ZERO =>
            {
                "a ceiling or half-life must be above 0"
            }
            Self::Buckets { up_to, .. } if !up_to.is_sorted_by(|a, b| a.0 < b.0) => "bucket limits must rise",
            Self::Levels(levels) if levels.iter().any(|level| !level.when.reads_only_facts()) => {
                "a level may test only facts"
            }
            Self::Basket(parts) => {
                let flaw = weights_flaw(parts.iter().map(|part| part.weight), Decimal::ONE);
                return flaw.map(|flaw| format!("in a basket, {flaw}")).or_else(|| self.inner_flaw());
            }
            _ => return self.inner_flaw(),
        };
        Some(own.to_owned())
    }

    /// The computation as one line of arithmetic.
    pub fn formula(&self, scale: Constant, zero_fill: bool) -> String {
        let inner = |form: &Self| form.formula(scale, zero_fill);
        let scaled = |share: String| if scale.0 == Decimal::ONE { share } else { format!("{scale} × {share}") };
        let list = |items: Vec<String>| items.join(", ");
        match self {
            Self::Linear { fact, from, to, whole: false, outlier: None } if from.0 == from.1 && to.0 == to.1 => {
                fact.clone()
            }
            Self::Linear { fact, from, to, whole, outlier } => {
                let fact = if *whole { &format!("round({fact})") } else { fact };
                let beyond = outlier.as_ref().map(|outlier| format!("; {} beyond ±{}", outlier.value, outlier.beyond));
                format!(
                    "{} at {fact} ≤ {}, {} at ≥ {}, linear between{}",
                    from.1,
                    from.0,
                    to.1,
                    to.0,
                    beyond.unwrap_or_default()
                )
            }
            Self::LogLinear { fact, from, to } => {
                format!("{} at {fact} ≤ {}, {} at ≥ {}, linear in the logarithm between", from.1, from.0, to.1, to.0)
            }
            Self::Log { fact, factor } => format!("min({scale}, {factor} × log10(max(1, {fact})))"),
            Self::LogRatio { fact, ceiling } => scaled(format!("min(1, ln(1 + {fact}) / ln(1 + {ceiling}))")),
            Self::Decay { fact, half_life } => scaled(format!("0.5^({fact} / {half_life})")),
            Self::Ratio { fact, of } => scaled(format!("{fact} / {of}")),
            Self::Buckets { fact, up_to } => {
                format!(
                    "{fact}: {}, else 0",
                    list(up_to.iter().map(|(limit, value)| format!("≤ {limit} → {value}")).collect())
                )
            }
            Self::Presence { fact, member: None } => format!("{scale} if {fact}, else 0"),
            Self::Presence { fact, member: Some(member) } => format!("{scale} if {fact} has {member}, else 0"),
            Self::Levels(levels) => {
                format!(
                    "{}, else 0",
                    list(levels.iter().map(|level| format!("{} if {}", level.value, level.when)).collect())
                )
            }
            Self::Basket(parts) if zero_fill => {
                Vec::from_iter(parts.iter().map(|part| format!("{} × ({})", part.weight, inner(&part.value))))
                    .join(" + ")
            }
            Self::Basket(parts) => {
                let terms = parts.iter().map(|part| format!("({}) at weight {}", inner(&part.value), part.weight));
                format!("weighted mean of whichever are measured: {}", list(terms.collect()))
            }
            Self::Maximum(forms) => format!("max({})", list(forms.iter().map(inner).collect())),
            Self::Round { decimals: 0, of } => format!("round({})", inner(of)),
            Self::Round { decimals, of } => format!("round({}, {decimals})", inner(of)),
            Self::Unmeasured => "unmeasured".to_owned(),
        }
    }

    fn children(&self) -> Vec<&Self> {
        match self {
            Self::Basket(parts) => parts.iter().map(|part| &part.value).collect(),
            Self::Maximum(forms) => forms.iter().collect(),
            Self::Round { of, .. } => vec![of],
            _ => Vec::new(),
        }
    }

    fn inner_flaw(&self) -> Option<String> {
        self.children().into_iter().find_map(Self::flaw)
    }
}

pub(crate) fn weights_flaw(weights: impl Iterator<Item = Constant> + Clone, total: Decimal) -> Option<String> {
    let sum: Decimal = weights.clone().map(|weight| weight.0).sum();
    if weights.into_iter().any(|weight| weight.0 <= Decimal::ZERO) {
        Some("every weight must be above 0".to_owned())
    } else {
        (sum != total).then(|| format!("the weights add up to {}, not {}", sum.normalize(), total.normalize()))
    }
}
