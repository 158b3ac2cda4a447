//! The headers by which 2026-07-28 repeats parts of a tool's call, so that gateways can route on them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, HeaderName};
use serde_json::{Map, Value};

pub(super) fn for_call(tool: &str, input_schema: &Value, arguments: &Map<String, Value>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    set(&mut headers, "mcp-name", tool);
    mirror(&mut headers, input_schema, arguments);
    headers
}

/// Adds each argument whose schema has an `x-mcp-header`, at any depth.
fn mirror(headers: &mut HeaderMap, schema: &Value, arguments: &Map<String, Value>) {
    for (name, argument) in arguments {
        let schema = &schema["properties"][name];
        match (argument, schema["x-mcp-header"].as_str().map(|header| format!("mcp-param-{header}"))) {
            (Value::Object(inner), _) => mirror(headers, schema, inner),
            (Value::String(text), Some(header)) => set(headers, &header, text),
            (Value::Bool(_) | Value::Number(_), Some(header)) => set(headers, &header, &argument.to_string()),
            _ => {}
        }
    }
}

fn set(headers: &mut HeaderMap, name: &str, value: &str) {
    let is_plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    let value = if is_plain { value.to_owned() } else { format!("=?base64?{}?=", STANDARD.encode(value)) };
    if let (Ok(name), Ok(value)) = (name.parse::<HeaderName>(), value.parse()) {
        headers.insert(name, value);
    }
}
