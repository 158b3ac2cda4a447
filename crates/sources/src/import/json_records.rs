//! Finding the records of a JSON file one at a time, so that their number costs no memory.

use std::collections::HashMap;

use assay_model::TooManyValues;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::ImportError;

/// Where the pages of sources keep their entries.
const PAGE_FIELDS: [&str; 7] = ["servers", "agents", "entries", "items", "resources", "data", "objects"];
/// What a record may have beside a field of such a name. An OpenAPI document has `servers` too.
const RECORD_FIELDS: [&str; 3] = ["name", "openapi", "identifier"];

type Texts<'a> = Box<dyn Iterator<Item = &'a str> + 'a>;

pub(super) struct JsonRecord<'a> {
    pub text: &'a str,
    /// The field of the page that it is an entry of.
    pub under: Option<&'static str>,
}

impl JsonRecord<'_> {
    pub fn parse(&self) -> Result<Value, String> {
        TooManyValues::check_json(self.text.as_bytes()).map_err(|error| error.to_string())?;
        assay_model::parse_json(self.text.as_bytes())
            .map_err(|error| format!("it is not valid JSON ({error})").replace("line 1 ", ""))
    }
}

/// Each document, or its members where it is an array or a page.
pub(super) fn records(text: &str) -> Result<impl Iterator<Item = JsonRecord<'_>>, ImportError> {
    Ok(documents(text)?.flat_map(|document| {
        let (under, texts): (_, Texts<'_>) = match page(document) {
            Some((field, entries)) => (Some(field), Box::new(members(entries))),
            None if document.starts_with('[') && is_json(document) => (None, Box::new(members(document))),
            None => (None, Box::new(std::iter::once(document))),
        };
        texts.map(move |text| JsonRecord { text, under })
    }))
}

/// One document, several in a row, or lines of which some may be broken.
fn documents(text: &str) -> Result<Texts<'_>, ImportError> {
    let Some(error) = Deserializer::from_str(text).into_iter::<IgnoredAny>().find_map(Result::err) else {
        let documents = Deserializer::from_str(text).into_iter::<&RawValue>().flatten().map(RawValue::get);
        return if text.trim().is_empty() { Err(ImportError::Empty) } else { Ok(Box::new(documents)) };
    };
    // Files that were joined together have a byte-order mark at each seam.
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).filter(|line| !line.is_empty());
    let opens_a_document = lines.clone().next().is_some_and(|line| line == "{" || line.starts_with('['));
    if !opens_a_document && lines.clone().any(|line| line.starts_with('{') && is_json(line)) {
        Ok(Box::new(lines))
    } else {
        Err(ImportError::Syntax(error.to_string()))
    }
}

/// The field of a source's page that has its entries, and that field's value.
fn page(document: &str) -> Option<(&'static str, &str)> {
    let mentions = |field: &&str| document.contains(&format!("\"{field}\""));
    if !(document.starts_with('{') && PAGE_FIELDS.iter().any(mentions) && is_json(document)) {
        return None;
    }
    let mut parts = members(document);
    let fields: HashMap<&str, &str> = std::iter::from_fn(|| Some((parts.next()?.trim_matches('"'), parts.next()?)))
        .filter(|(name, _)| PAGE_FIELDS.contains(name) || RECORD_FIELDS.contains(name))
        .collect();
    let list = |field| Some((field, *fields.get(field).filter(|it| it.starts_with('[') || **it == "null")?));
    let (field, entries) = PAGE_FIELDS.into_iter().find_map(list)?;
    let [name, openapi, identifier] = RECORD_FIELDS.map(|field| fields.get(field).is_some_and(|it| *it != "null"));
    let is_record = name || openapi || (identifier && members(entries).next().is_none());
    (!is_record).then_some((field, entries))
}

/// The items of a valid array, or the names and values of a valid object in turn.
fn members(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.trim_start().strip_prefix(['[', '{', ',', ':'])?;
        let mut values = Deserializer::from_str(rest).into_iter::<&RawValue>();
        let member = values.next()?.ok()?;
        rest = &rest[values.byte_offset()..];
        Some(member.get())
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
