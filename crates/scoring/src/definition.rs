//! A methodology's definition, as read from TOML and checked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use assay_model::{Population, Workload, text};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};
use utoipa::ToSchema;

use crate::condition::Condition;
use crate::fact::{FactError, FactKind, FactSpec, Facts};
use crate::form::{Form, weights_flaw};
use crate::number::Constant;

/// A definition that has passed its checks.
#[derive(Debug, Clone)]
pub struct Methodology(pub(crate) Definition);

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("methodology `{name}`: {flaw}")]
    Invalid { name: String, flaw: String },
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Definition {
    pub name: String,
    pub title: String,
    pub version: String,
    pub summary: String,
    pub credit: String,
    /// The one that its file extended.
    pub based_on: Option<String>,
    #[serde(skip)]
    pub source: std::sync::Arc<str>,
    /// Whom its board ranks. Without one, it is every agent with an endpoint.
    pub population: Option<Population>,
    pub max_score: Constant,
    /// What the components' weights must add up to.
    pub total_weight: Constant,
    /// The largest value of a component.
    pub scale: Constant,
    pub decimals: u32,
    #[serde(default)]
    pub missing: Missing,
    pub facts: BTreeMap<String, FactSpec>,
    pub components: Vec<Component>,
    #[serde(default)]
    pub gate: Vec<GateRule>,
    #[serde(default)]
    pub cautions: Vec<Caution>,
    #[serde(default)]
    pub workloads: Vec<WorkloadRule>,
    /// The one that it has been narrowed to.
    #[serde(skip)]
    pub narrowed: Option<WorkloadRule>,
    #[serde(default)]
    pub limitations: Vec<String>,
    #[serde(default)]
    pub changelog: Vec<Release>,
}

/// What an unmeasured component does to the score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Missing {
    /// The measured components share out its weight.
    #[default]
    Renormalise,
    /// It adds nothing.
    Zero,
    /// It adds nothing, and lowers the maximum.
    LowerMaximum,
}

impl Missing {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Renormalise => "The measured components share out the weight of an unmeasured one.",
            Self::Zero => "An unmeasured component adds nothing.",
            Self::LowerMaximum => "An unmeasured component earns no points and lowers the maximum.",
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Component {
    pub name: String,
    pub title: String,
    pub description: String,
    pub weight: Constant,
    pub value: Form,
    pub when_missing: Option<Substitute>,
}

/// A value to assume for an unmeasured component. It never counts toward coverage or a gate.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Substitute {
    Prior(Constant),
    /// Another component's measured value.
    Component(String),
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GateRule {
    /// The requirement in words, shown to agents that lack it.
    pub needs: String,
    pub when: Condition,
}

/// A kind of work that has a board of its own. The methodology's own board then takes each agent's best.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadRule {
    pub name: Workload,
    pub title: String,
    /// The facts that say nothing of this work, and so do not count.
    #[serde(default)]
    pub without: Vec<String>,
}

/// A warning beside a score, which does not change it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Caution {
    pub text: String,
    pub when: Condition,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub version: String,
    pub note: String,
}

/// A methodology for readers, rendered from the definition that does the scoring.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Description {
    pub name: String,
    pub title: String,
    pub version: String,
    pub summary: String,
    pub credit: String,
    pub max_score: f64,
    /// The largest value of a component.
    pub scale: f64,
    pub missing: Missing,
    pub components: Vec<ComponentDescription>,
    pub facts: BTreeMap<String, FactSpec>,
    /// What an agent needs before it gets a rank.
    pub evidence_ready_rule: Vec<String>,
    /// The warnings that may stand beside a score.
    pub cautions: Vec<String>,
    /// Each has a board, named `METHODOLOGY.WORKLOAD`.
    pub workloads: Vec<WorkloadRule>,
    pub limitations: Vec<String>,
    pub changelog: Vec<Release>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ComponentDescription {
    pub name: String,
    pub title: String,
    pub description: String,
    pub weight: f64,
    pub formula: String,
}

impl Methodology {
    pub fn parse(source: &str) -> Result<Self, DefinitionError> {
        let definition = Definition { source: source.into(), ..toml::from_str(source)? };
        match definition.check() {
            Ok(()) => Ok(Self(definition)),
            Err(flaw) => Err(DefinitionError::Invalid { name: definition.name, flaw }),
        }
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn version(&self) -> &str {
        &self.0.version
    }

    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// Its whole definition, with nothing left to what it extends. A workload's is its family's.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    pub fn extends(&self) -> Option<&str> {
        self.0.based_on.as_deref()
    }

    /// `facts` without those that its workload leaves out.
    pub fn relevant(&self, facts: &Facts) -> Facts {
        self.0.relevant(facts).into_owned()
    }

    pub fn population(&self) -> Option<Population> {
        self.0.population
    }

    pub fn workload(&self) -> Option<Workload> {
        self.0.narrowed.as_ref().map(|rule| rule.name)
    }

    /// Its name without any workload's.
    pub fn family(&self) -> &str {
        self.name().split('.').next().unwrap_or_default()
    }

    /// Whether its board keeps a point for each hour, which forecasts are made from.
    pub fn is_hourly(&self) -> bool {
        self.0.population == Some(Population::Pulse)
    }

    /// Itself as it is in each of its workloads.
    pub fn narrowings(&self) -> impl Iterator<Item = Self> {
        self.0.workloads.iter().map(|rule| {
            let (name, title) = (format!("{}.{}", self.0.name, rule.name), rule.title.clone());
            Self(Definition { name, title, workloads: Vec::new(), narrowed: Some(rule.clone()), ..self.0.clone() })
        })
    }

    /// Itself, and then its narrowings: one for each of its boards.
    pub fn boards(&self) -> impl Iterator<Item = Self> {
        std::iter::once(self.clone()).chain(self.narrowings())
    }

    /// Whether its board has an agent that is in these. One with no population has every agent with an endpoint.
    pub fn admits(&self, populations: &[Population], workloads: &[Workload]) -> bool {
        self.population().is_some_and(|population| populations.contains(&population))
            && self.workload().is_none_or(|workload| workloads.contains(&workload))
    }

    /// The same, with another policy for unmeasured components.
    pub fn with_missing(self, missing: Missing) -> Self {
        Self(Definition { missing, ..self.0 })
    }

    /// Reads a JSON object of this methodology's facts, refusing unknown names and impossible values.
    pub fn read_facts(&self, json: &serde_json::Value) -> Result<Facts, FactError> {
        Facts::read(json, &self.0.facts)
    }

    pub fn describe(&self) -> Description {
        let definition = self.0.clone();
        let describe = |component: Component| {
            let substitute = component.when_missing.map(|substitute| match substitute {
                Substitute::Prior(value) => format!("; {value} when unmeasured"),
                Substitute::Component(other) => format!("; the value of {other} when unmeasured"),
            });
            ComponentDescription {
                formula: component.value.formula(definition.scale, definition.missing == Missing::Zero)
                    + &substitute.unwrap_or_default(),
                name: component.name,
                title: component.title,
                description: component.description,
                weight: component.weight.float(),
            }
        };
        Description {
            name: definition.name,
            title: definition.title,
            version: definition.version,
            summary: definition.summary,
            credit: definition.credit,
            max_score: definition.max_score.float(),
            scale: definition.scale.float(),
            missing: definition.missing,
            components: definition.components.into_iter().map(describe).collect(),
            facts: definition.facts,
            evidence_ready_rule: definition.gate.into_iter().map(|rule| rule.needs).collect(),
            cautions: definition.cautions.into_iter().map(|caution| caution.text).collect(),
            workloads: definition.workloads,
            limitations: definition.limitations,
            changelog: definition.changelog,
        }
    }
}

impl Definition {
    pub fn relevant<'a>(&self, facts: &'a Facts) -> Cow<'a, Facts> {
        self.narrowed.as_ref().map_or(Cow::Borrowed(facts), |rule| Cow::Owned(facts.without(&rule.without)))
    }

    /// Whether a gate, a caution or a fallback names a component, which must then stay even with no weight.
    pub fn refers_to(&self, component: &str) -> bool {
        let falls_back = |other: &Component| {
            !other.weight.0.is_zero()
                && matches!(&other.when_missing, Some(Substitute::Component(name)) if name == component)
        };
        self.conditions().flat_map(Condition::components).any(|name| name == component)
            || self.components.iter().any(falls_back)
    }

    fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.gate.iter().map(|rule| &rule.when).chain(self.cautions.iter().map(|caution| &caution.when))
    }

    fn check(&self) -> Result<(), String> {
        if !(1..=60).contains(&self.name.len())
            || !self.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        {
            return Err("a name has from 1 to 60 small letters, digits and hyphens".to_owned());
        }
        let sane = |number: Constant| number.0 > Decimal::ZERO && number.0 <= Decimal::from(1_000_000);
        if ![self.max_score, self.total_weight, self.scale].into_iter().all(sane) {
            return Err("`max_score`, `total_weight` and `scale` must be above 0 and at most 1000000".to_owned());
        }
        let weighted = self.components.iter().filter(|it| !(it.weight.0.is_zero() && self.refers_to(&it.name)));
        weights_flaw(weighted.map(|component| component.weight), self.total_weight.0).map_or(Ok(()), Err)?;
        for component in &self.components {
            self.check_component(component).map_err(|flaw| format!("component `{}`: {flaw}", component.name))?;
        }
        if let Some(name) =
            self.workloads.iter().flat_map(|rule| &rule.without).find(|name| !self.facts.contains_key(*name))
        {
            return Err(text::unknown("fact", name, self.facts.keys().map(String::as_str)));
        }
        for when in self.conditions() {
            self.check_inputs(when.inputs())?;
            when.components().try_for_each(|name| self.check_component_name(name))?;
        }
        Ok(())
    }

    fn check_component(&self, component: &Component) -> Result<(), String> {
        if self.components.iter().filter(|other| other.name == component.name).count() > 1 {
            return Err("its name is used twice".to_owned());
        }
        component.value.flaw().map_or(Ok(()), Err)?;
        match &component.when_missing {
            Some(Substitute::Component(name)) => self.check_component_name(name)?,
            Some(Substitute::Prior(value)) if !(Decimal::ZERO..=self.scale.0).contains(&value.0) => {
                return Err(format!("its prior is not between 0 and {}", self.scale));
            }
            _ => {}
        }
        self.check_inputs(component.value.inputs())
    }

    fn check_component_name(&self, name: &str) -> Result<(), String> {
        let names = || self.components.iter().map(|component| component.name.as_str());
        if names().any(|known| known == name) { Ok(()) } else { Err(text::unknown("component", name, names())) }
    }

    fn check_inputs(&self, inputs: Vec<(&str, FactKind)>) -> Result<(), String> {
        for (name, needed) in inputs {
            let spec = self
                .facts
                .get(name)
                .ok_or_else(|| text::unknown("fact", name, self.facts.keys().map(String::as_str)))?;
            if spec.kind != needed && (spec.kind, needed) != (FactKind::Count, FactKind::Number) {
                return Err(format!("fact `{name}` is {}, which this form cannot use", spec.expectation()));
            }
        }
        Ok(())
    }
}
