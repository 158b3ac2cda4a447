use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

/// One named defect or observation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// Stable, such as `mcp.tool_schema`.
    pub code: String,
    pub severity: Severity,
    /// What was seen.
    pub seen: String,
    /// What to do about it.
    pub fix: String,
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
