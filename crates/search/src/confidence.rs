//! The chance that an agent does a task: a logistic model of how its text matches. `bench/confidence.py` fits it.

use serde::Serialize;
use strum::Display;
use utoipa::ToSchema;

const LEAST_CONFIDENT: f32 = 0.65;
const LEAST_POSSIBLE: f32 = 0.05;

/// How sure an answer is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum MatchLevel {
    None,
    /// These are the closest, and may not do the task.
    Possible,
    Confident,
}

/// How an agent's text matches a task, from which its confidence follows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Factors {
    /// The task has at most four words that say what is to be done.
    pub short: bool,
    /// The share of those words that the agent has, by how much each matters.
    pub coverage: f32,
    /// The same, by how prominent each is in its text.
    pub strength: f32,
    /// Its score by words, against what one rare word gives, as a logarithm.
    pub score: f32,
    /// From -1 to 1: that score's lead over the best agent that has a word of the task which it lacks.
    pub lead: f32,
    /// The logarithm of the index's size, since a large one has more matches by chance.
    pub size: f32,
    /// How close it is in meaning; `null` without a model.
    pub cosine: Option<f32>,
    /// Its lead, by meaning and words, over the best agent that is unlike it.
    pub cosine_lead: f32,
    /// The task is short and starts with a verb that software is seldom asked to do, as "water my plants" does, and the
    /// agent does not use that word as a verb.
    pub lacks_verb: bool,
}

/// A constant, and then a weight for each figure of [`Factors`], in their order.
type Weights = [f32; 9];

const SHORT_BY_WORDS: Weights = [-3.01, 4.18, 0.67, 0.0, 0.0, 0.0, 0.0, 0.0, -1.47];
const LONG_BY_WORDS: Weights = [-2.92, 1.29, 2.07, 3.55, 1.57, -0.57, 0.0, 0.0, 0.0];
const SHORT_BY_MEANING: Weights = [-3.21, 3.38, 0.0, 0.0, 0.0, 0.0, 3.29, 0.0, -1.0];
const LONG_BY_MEANING: Weights = [-1.19, 2.8, 0.0, 0.48, 0.0, -0.63, 3.88, 5.64, 0.0];

impl Factors {
    pub(crate) fn confidence(&self) -> f32 {
        let Self { short, coverage, strength, score, lead, size, cosine, cosine_lead, lacks_verb } = *self;
        let weights = match (short, cosine) {
            (true, None) => SHORT_BY_WORDS,
            (false, None) => LONG_BY_WORDS,
            (true, Some(_)) => SHORT_BY_MEANING,
            (false, Some(_)) => LONG_BY_MEANING,
        };
        let cosine = cosine.unwrap_or_default();
        let figures = [1.0, coverage, strength, score, lead, size, cosine, cosine_lead, lacks_verb.into()];
        let log_odds: f32 = weights.iter().zip(figures).map(|(weight, figure)| weight * figure).sum();
        // Rounded here, so that the figure shown is the one that was compared with a bar.
        (1000.0 / (1.0 + (-log_odds).exp())).round() / 1000.0
    }
}

impl MatchLevel {
    pub fn of(confidence: f32) -> Self {
        match confidence {
            LEAST_CONFIDENT.. => Self::Confident,
            LEAST_POSSIBLE.. => Self::Possible,
            _ => Self::None,
        }
    }
}
