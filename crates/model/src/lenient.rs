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
