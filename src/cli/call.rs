//! The flags that make a probe do real work.

use assay_model::RealCall;
use serde_json::{Map, Value};

use super::values::json_object;

#[derive(clap::Args)]
#[command(next_help_heading = "Time real work, which may act or cost money")]
pub struct Call {
    /// Send this text to an A2A agent
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// Call this MCP tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool", value_parser = json_object)]
    arguments: Option<Map<String, Value>>,
}

impl From<Call> for RealCall {
    fn from(call: Call) -> Self {
        Self { message: call.message, tool: call.tool, arguments: call.arguments.unwrap_or_default() }
    }
}
