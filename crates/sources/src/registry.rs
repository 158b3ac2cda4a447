use std::collections::BTreeMap;

use assay_model::{Listing, Record, Tally};
use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

/// What one registry's API looks like. Fetching, retrying and accounting are common to all.
pub trait Registry: Sync {
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    fn default_url(&self) -> &'static str;

    /// Where a page is. A registry that cannot list only what changed ignores `since`.
    fn page_url(&self, base: &Url, cursor: Option<&str>, since: Option<Timestamp>) -> Url;

    /// The field of a page that holds its entries.
    fn entries_field(&self) -> &'static str;

    /// The cursor after a page, given the page's other fields.
    fn next_cursor(&self, envelope: &Value, cursor: Option<&str>, entries: usize) -> Option<String>;

    fn read(&self, entry: &Value) -> Result<Listing, String>;
}

/// Records that are ready to store, and an account of those that are not.
#[derive(Debug, Default)]
pub struct Batch {
    pub records: Vec<Record>,
    pub left_out: Tally,
}

/// A page's entries, unparsed so that a bad one spoils only itself, and its other fields.
pub(crate) fn split_page<'a>(page: &'a str, field: &str) -> Result<(Vec<&'a RawValue>, Value), String> {
    let mut fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(page).map_err(|error| format!("it is not a JSON object ({error})"))?;
    let entries = fields.remove(field).and_then(|entries| serde_json::from_str::<Option<Vec<_>>>(entries.get()).ok());
    let entries = entries.ok_or_else(|| format!("it has no `{field}` array"))?;
    let envelope =
        fields.into_iter().filter_map(|(name, value)| Some((name, serde_json::from_str::<Value>(value.get()).ok()?)));
    Ok((entries.unwrap_or_default(), envelope.collect()))
}

/// `base` with `path` at its end, whether or not the operator already wrote it there.
pub(crate) fn route(base: &Url, path: &str) -> Url {
    let given = base.path().trim_end_matches('/');
    let written = (1..=path.len())
        .rev()
        .filter(|end| *end == path.len() || path[*end..].starts_with('/'))
        .find_map(|end| given.strip_suffix(&path[..end]));
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", written.unwrap_or(given)));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_may_include_some_or_all_of_the_route() {
        for base in [
            "https://r.example/x",
            "https://r.example/x/",
            "https://r.example/x/v0.1",
            "https://r.example/x/v0.1/servers/",
        ] {
            assert_eq!(route(&base.parse().unwrap(), "/v0.1/servers").as_str(), "https://r.example/x/v0.1/servers");
        }
    }
}
