use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

/// An official client library, by its major version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, VariantArray)]
#[non_exhaustive]
pub enum Sdk {
    #[serde(rename = "mcp-typescript-1")]
    McpTypeScript1,
    #[serde(rename = "mcp-typescript-2")]
    McpTypeScript2,
    #[serde(rename = "mcp-python-1")]
    McpPython1,
    #[serde(rename = "mcp-python-2")]
    McpPython2,
    #[serde(rename = "a2a-javascript-1")]
    A2aJavaScript1,
    #[serde(rename = "a2a-python-0.3")]
    A2aPython0,
    #[serde(rename = "a2a-python-1")]
    A2aPython1,
}

impl Sdk {
    /// Its name among the clients of one protocol.
    pub fn title(self) -> &'static str {
        match self {
            Self::McpTypeScript1 => "TypeScript SDK 1.x",
            Self::McpTypeScript2 => "TypeScript SDK 2.x",
            Self::McpPython1 | Self::A2aPython1 => "Python SDK 1.x",
            Self::McpPython2 => "Python SDK 2.x",
            Self::A2aJavaScript1 => "JavaScript SDK 1.x",
            Self::A2aPython0 => "Python SDK 0.3",
        }
    }
}
