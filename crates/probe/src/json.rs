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

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Repairs {
    /// A byte order mark, half an emoji, or bytes that are not UTF-8.
    pub text: bool,
    /// `Infinity` or `NaN`, as Python writes them.
    pub non_finite: bool,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    parse_noting_repairs(bytes).map(|(value, _)| value)
}

/// Also says what had to be mended, of the things that some clients read and others do not.
pub(crate) fn parse_noting_repairs(bytes: &[u8]) -> Result<(Value, Repairs), Fault> {
    let bare = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    if matches!(bare.first(), Some(b'{' | b'[')) {
        measure(bare)?;
    }
    serde_json::from_slice(bytes).map(|value| (value, Repairs::default())).or_else(|error| {
        let (finite, non_finite) = with_finite_numbers(bare);
        let text = !bytes.trim_ascii().starts_with(bare) || serde_json::from_slice::<Value>(&finite).is_err();
        let value = assay_model::parse_json(&finite).map_err(|_| Fault::Syntax(error.to_string()))?;
        Ok((value, Repairs { text, non_finite }))
    })
}

/// Puts 0 for each number that a double cannot hold, and says whether any was written as a word.
fn with_finite_numbers(mut rest: &[u8]) -> (Vec<u8>, bool) {
    let (mut finite, mut has_word) = (Vec::with_capacity(rest.len()), false);
    while let Some(first) = rest.first() {
        let is_in_token = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let length =
            if *first == b'"' { string_length(rest) } else { rest.iter().take_while(is_in_token).count().max(1) };
        let (token, after) = rest.split_at(length);
        let is_word = matches!(token, b"Infinity" | b"-Infinity" | b"NaN");
        let is_huge = token.last().is_some_and(u8::is_ascii_digit)
            && str::from_utf8(token).is_ok_and(|token| token.parse().is_ok_and(f64::is_infinite));
        finite.extend_from_slice(if is_word || is_huge { b"0" } else { token });
        (rest, has_word) = (after, has_word || is_word);
    }
    (finite, has_word)
}

/// Of the string that `bytes` start with, quotes included.
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = bytes.get(at).filter(|byte| **byte != b'"') {
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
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
