use serde_json::Value;

/// Reads strangers' JSON without complaint: a field of the wrong type is as good as absent.
pub trait Lenient {
    /// A string field that is not blank, trimmed.
    fn text(&self, field: &str) -> Option<&str>;

    fn list(&self, field: &str) -> &[Value];

    fn string(&self, field: &str) -> Option<String> {
        self.text(field).map(str::to_owned)
    }

    /// The strings in a list field.
    fn strings(&self, field: &str) -> Vec<String> {
        self.list(field).iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }
}

impl Lenient for Value {
    fn text(&self, field: &str) -> Option<&str> {
        self[field].as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }
}

/// Parses JSON as JavaScript would: bytes that are not UTF-8, and the half emoji that slicing a
/// string leaves behind, become U+FFFD instead of spoiling the document.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|error| {
        let mended = without_lone_surrogates(&String::from_utf8_lossy(bytes));
        if mended.as_bytes() == bytes { Err(error) } else { serde_json::from_str(&mended) }
    })
}

/// A parsed value may take a hundred times the memory of its text, so a text of very many is not parsed.
#[derive(Debug, thiserror::Error)]
#[error("it has over a million values")]
#[non_exhaustive]
pub struct TooManyValues;

impl TooManyValues {
    const MOST: usize = 1_000_000;

    pub fn check_json(json: &[u8]) -> Result<(), Self> {
        Self::check(json, b",[{")
    }

    /// `marks` are the characters that a format starts a value with. Those inside strings count too.
    pub fn check(text: &[u8], marks: &[u8]) -> Result<(), Self> {
        let is_over = text.len() > Self::MOST && text.iter().filter(|it| marks.contains(it)).nth(Self::MOST).is_some();
        if is_over { Err(Self) } else { Ok(()) }
    }
}

fn without_lone_surrogates(mut rest: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(rest.len());
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.push_str(if is_lone { "\\ufffd" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_or_a_stray_byte_spoils_only_itself() {
        assert_eq!(parse_json(br#""\ud83d\ude00 \ud83d \\ud83d \ude00\n""#).unwrap(), "😀 \u{fffd} \\ud83d \u{fffd}\n");
        assert_eq!(parse_json(b"\"caf\xe9\"").unwrap(), "caf\u{fffd}");
        assert!(parse_json(br#""\ud83"#).is_err());
    }
}
