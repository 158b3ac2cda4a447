//! Which agents are wanted. Every surface reads its own syntax into names and values, and those into a [`Query`].

mod parameters;
mod shape;

use assay_model::{ClientApp, Framework, Protocol, Status, text};
use strum::{Display, EnumString, VariantNames};

pub use parameters::Parameter;
pub use shape::Shape;

use crate::Category;

/// [`Question::parameters`] describes each field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub text: Option<String>,
    pub capability: Vec<String>,
    pub category: Vec<Category>,
    pub framework: Vec<Framework>,
    pub protocol: Option<Protocol>,
    pub status: Vec<Status>,
    pub source: Vec<String>,
    pub publisher: Option<String>,
    pub retired: Option<bool>,
    pub evidence_ready: Option<bool>,
    pub trust_min: Option<u8>,
    pub price_min: Option<f64>,
    pub price_max: Option<f64>,
    pub min_score: Option<f64>,
    pub min_uptime: Option<f64>,
    pub max_latency_ms: Option<f64>,
    pub auth_required: Option<bool>,
    pub payment_enabled: Option<bool>,
    pub starts: Option<bool>,
    pub client: Vec<ClientApp>,
    pub max_age_s: Option<u32>,
    pub exclude: Vec<String>,
    pub allow_auth: Option<bool>,
    pub allow_payment: Option<bool>,
    pub allow_local: Option<bool>,
    pub min_confidence: Option<f64>,
    pub explain: Option<bool>,
    pub sort: Option<Sort>,
    pub reverse: Option<bool>,
    pub group: Option<bool>,
    pub limit: Option<usize>,
    pub offset: Option<usize>,
    pub page: Option<usize>,
}

/// What a query is for, which decides the parameters that it may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Search,
    Board,
    Route,
    Export,
}

/// Ties fall back on operational points, and unmeasured values come last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Sort {
    Relevance,
    /// Reputation.
    Rank,
    /// Operational points.
    Score,
    /// Points as a share of those that could be measured.
    Percent,
    Uptime,
    Latency,
    Price,
    Newest,
    Name,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct QueryError {
    /// As the caller spelt it.
    pub parameter: String,
    pub message: String,
}

impl Query {
    pub const DEFAULT_LIMIT: usize = 50;
    pub const LARGEST_LIMIT: usize = 100;

    pub fn read<N: AsRef<str>, V: AsRef<str>>(
        question: Question,
        pairs: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Self, QueryError> {
        let mut query = Self::default();
        pairs.into_iter().try_for_each(|(name, value)| query.set(question, name.as_ref(), value.as_ref()))?;
        Ok(query)
    }

    /// Sets one parameter, or adds to a list. A blank value sets nothing, as from a form's empty field.
    pub fn set(&mut self, question: Question, name: &str, value: &str) -> Result<(), QueryError> {
        let fault = |message| QueryError { parameter: text::excerpt(name, 80), message };
        let names = || question.parameters().flat_map(Parameter::names);
        let parameter = question.parameter(name).ok_or_else(|| fault(text::unknown("parameter", name, names())))?;
        parameter.read(self, value).and_then(|()| self.check()).map_err(|reason| fault(format!("`{name}`: {reason}")))
    }

    /// The names and values that [`Query::read`] makes this query from.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        parameters::ALL.iter().filter_map(|parameter| Some((parameter.name, parameter.write(self)?)))
    }

    pub fn page_size(&self) -> usize {
        self.limit.unwrap_or(Self::DEFAULT_LIMIT)
    }

    /// How many agents come before its page.
    pub fn start(&self) -> usize {
        self.offset.unwrap_or_else(|| self.page.unwrap_or(1).saturating_sub(1).saturating_mul(self.page_size()))
    }

    /// The same query from another place in its results.
    pub fn starting_at(&self, offset: usize) -> Self {
        Self { offset: Some(offset).filter(|offset| *offset > 0), page: None, ..self.clone() }
    }

    /// The reputation directory's default: without text or an order of its own, it goes by reputation.
    pub fn by_reputation(self) -> Self {
        Self { sort: self.sort.or(self.text.is_none().then_some(Sort::Rank)), ..self }
    }

    fn check(&self) -> Result<(), String> {
        if self.offset.is_some() && self.page.is_some() {
            return Err("give `offset` or `page`, not both".to_owned());
        }
        match self.price_min.zip(self.price_max) {
            Some((least, most)) if least > most => Err("`price_min` is above `price_max`".to_owned()),
            _ => Ok(()),
        }
    }
}

impl Question {
    pub fn parameters(self) -> impl Iterator<Item = &'static Parameter> {
        parameters::ALL.iter().filter(move |parameter| parameter.questions.contains(&self))
    }

    pub fn parameter(self, name: &str) -> Option<&'static Parameter> {
        self.parameters().find(|parameter| parameter.names().any(|known| known == name))
    }
}
