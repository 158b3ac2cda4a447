use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::Sdk;

/// One named defect or observation, with any more of its kind folded in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// Stable, such as `mcp.tool_schema`.
    pub code: String,
    pub severity: Severity,
    /// What was seen.
    pub seen: String,
    /// What to do about it.
    pub fix: String,
    /// A JSON pointer into the reply or the Agent Card, where one value is at fault.
    #[serde(default)]
    pub pointer: Option<String>,
    /// The official clients that fail on it, or on one of its repeats.
    #[serde(default)]
    pub breaks: Vec<Sdk>,
    /// How many more of its kind there were.
    #[serde(default)]
    pub more: usize,
    /// The first few of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Repeat>,
}

/// Another place where a finding holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Repeat {
    pub seen: String,
    pub pointer: Option<String>,
}

impl Finding {
    /// Takes in another of its kind. The more severe of the two leads.
    pub fn fold(&mut self, mut other: Self) {
        const MOST_REPEATS: usize = 9;
        if other.severity < self.severity {
            std::mem::swap(self, &mut other);
        }
        self.breaks.extend(other.breaks);
        self.breaks.sort_unstable();
        self.breaks.dedup();
        self.more += other.more.saturating_sub(other.repeats.len());
        for repeat in std::iter::once(Repeat { seen: other.seen, pointer: other.pointer }).chain(other.repeats) {
            if repeat.seen != self.seen && !self.repeats.contains(&repeat) {
                self.more += 1;
                self.repeats.extend((self.repeats.len() < MOST_REPEATS).then_some(repeat));
            }
        }
    }

    /// How many of its kind are counted and not spelt out.
    pub fn unlisted(&self) -> usize {
        self.more.saturating_sub(self.repeats.len())
    }

    /// The clients that it breaks, in words.
    pub fn broken_clients(&self) -> Option<String> {
        let titles: Vec<&str> = self.breaks.iter().map(|sdk| sdk.title()).collect();
        (!titles.is_empty()).then(|| titles.join(", "))
    }
}

/// An `error` keeps an agent from being operational, a `warning` only fails its check, and `info`
/// costs nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// Whether a check looks at what an agent says of itself, or at what it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Declared,
    Runtime,
}

/// A conformance check that a probe was able to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CheckResult {
    pub name: String,
    pub tier: Tier,
    pub weight: u32,
    pub passed: bool,
}
