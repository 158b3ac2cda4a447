//! Parses strangers' JSON within limits of depth and memory.

use serde_json::Value;

const DEEPEST: usize = 128;
/// A parsed tree can be a hundred times the size of its text, so a byte limit alone is not enough.
const LARGEST_TREE: usize = 48 << 20;
/// What `serde_json` allocates, roughly.
const OBJECT_BYTES: usize = 640;
const ARRAY_BYTES: usize = 128;
const MEMBER_BYTES: usize = 96;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Limit(String),
    Syntax(String),
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    parse_noting_repairs(bytes).map(|(value, _)| value)
}

/// Also says whether it had to pass over a byte order mark, half an emoji or bytes that are not UTF-8.
pub(crate) fn parse_noting_repairs(bytes: &[u8]) -> Result<(Value, bool), Fault> {
    let bare = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    if matches!(bare.first(), Some(b'{' | b'[')) {
        measure(bare)?;
    }
    let repaired = |_| assay_model::parse_json(bare).map(|value| (value, true));
    let parsed = serde_json::from_slice(bytes).map(|value| (value, false)).or_else(repaired);
    parsed.map_err(|error| Fault::Syntax(error.to_string()))
}

fn measure(bytes: &[u8]) -> Result<(), Fault> {
    let (mut depth, mut size) = (0usize, 0);
    let mut rest = bytes.iter();
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => {
                while let Some(inner) = rest.next().filter(|inner| **inner != b'"') {
                    if *inner == b'\\' {
                        rest.next();
                    }
                }
            }
            b'{' => (depth, size) = (depth + 1, size + OBJECT_BYTES),
            b'[' => (depth, size) = (depth + 1, size + ARRAY_BYTES),
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => size += MEMBER_BYTES,
            _ => {}
        }
        if depth >= DEEPEST {
            return Err(Fault::Limit(format!("the JSON is nested {DEEPEST} levels deep or more")));
        }
        if size > LARGEST_TREE {
            return Err(Fault::Limit(format!(
                "the JSON has so many values that it would fill {} MiB",
                LARGEST_TREE >> 20
            )));
        }
    }
    Ok(())
}

/// How to name a value's type to its author.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// The JSON pointer to the member `key` of what `parent` points to.
pub(crate) fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}
