use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{EndpointUrl, Finding, McpDialect, Protocol};

/// What one probe learns that spares the endpoint, and the prober, work on the next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub protocol: Option<Protocol>,
    pub mcp_dialect: Option<McpDialect>,
    /// Where the Agent Card was found.
    pub card_url: Option<EndpointUrl>,
    pub teardown: Teardown,
    /// An MCP session that could not safely be closed, and is used again instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_session: Option<String>,
    /// An A2A agent that once looked a task up, and now cannot, has broken rather than never learnt to.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub looks_up_tasks: bool,
    /// A host that was visited lately is not asleep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visited_at: Option<Timestamp>,
    /// When the checks that cost extra requests last ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thorough_at: Option<Timestamp>,
    /// The codes of what those found. Such a check runs on every probe until it passes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recheck: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub validations: Vec<Validation>,
}

impl Memory {
    pub fn is_rechecking(&self, code: &str) -> bool {
        self.recheck.iter().any(|failing| failing == code)
    }
}

/// What validating a reply found, which holds for as long as its bytes stay the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    pub digest: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl Validation {
    pub fn new(digest: u64, findings: Vec<Finding>) -> Self {
        Self { digest, findings }
    }
}

/// Whether a server survives having an MCP session closed. Some old SDKs answer 500 ever after.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Teardown {
    #[default]
    Untried,
    Tried,
    Harmless,
    Harmful,
}
