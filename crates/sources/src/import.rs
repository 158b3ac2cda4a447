//! Registry dumps and Agent Cards, recognised by their content.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use assay_model::card::Card;
use assay_model::{Lenient, Listing, Record, Skipped};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::FILE_SOURCE;
use crate::a2aregistry::A2aRegistry;
use crate::card::read_card;
use crate::mcp_registry::{McpRegistry, OFFICIAL_META, add_remote, read_server};
use crate::registry::{Batch, Registry, split_page};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it is empty")]
    Empty,
    #[error("it is neither JSON nor JSON Lines: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("it holds no registry entry or Agent Card ({}: {})", .0.record, .0.reason)]
    NothingRecognised(Skipped),
}

/// The listings in a text of JSON or JSON Lines. A bad record is skipped, with its place and reason.
pub fn read_listings(text: &str) -> Result<Batch, ImportError> {
    let mut reader =
        Reader { lines: Lines { text, offset: 0, number: 1 }, batch: Batch::default(), kept: HashMap::new() };
    for document in documents(text)? {
        match entries(document) {
            Some(entries) => {
                entries.iter().enumerate().for_each(|(position, entry)| reader.read(entry.get(), Some(position + 1)))
            }
            None => reader.read(document, None),
        }
    }
    match reader.batch.left_out.skipped_records.first() {
        Some(first) if reader.batch.records.is_empty() => Err(ImportError::NothingRecognised(first.clone())),
        _ => Ok(reader.batch),
    }
}

/// One document, several in a row, or lines of which some may be broken.
fn documents(text: &str) -> Result<Vec<&str>, ImportError> {
    let whole: Result<Vec<&RawValue>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    match whole {
        Ok(documents) if documents.is_empty() => Err(ImportError::Empty),
        Ok(documents) => Ok(documents.into_iter().map(RawValue::get).collect()),
        Err(error) => {
            // Files that were joined together have a byte-order mark at each seam.
            let lines: Vec<&str> = text
                .lines()
                .map(|line| line.trim_start_matches('\u{feff}').trim())
                .filter(|line| !line.is_empty())
                .collect();
            let whole_lines = lines
                .iter()
                .filter(|line| line.starts_with('{') && serde_json::from_str::<&RawValue>(line).is_ok())
                .count();
            let opens_a_document = lines.first().is_some_and(|line| *line == "{" || line.starts_with('['));
            if whole_lines > 0 && !opens_a_document { Ok(lines) } else { Err(error.into()) }
        }
    }
}

/// The members of an array, or of a registry's page.
fn entries(document: &str) -> Option<Vec<&RawValue>> {
    let in_page =
        |field: &&str| document.contains(&format!("\"{field}\"")).then(|| split_page(document, field).ok()).flatten();
    let page = || ["servers", "agents"].iter().find_map(in_page).filter(|(_, envelope)| !Card::resembles(envelope));
    serde_json::from_str(document).ok().or_else(|| page().map(|(entries, _)| entries))
}

fn recognise(json: &Value) -> Result<Listing, String> {
    let has = |object: &Value, fields: &[&str]| fields.iter().any(|field| !object[*field].is_null());
    let is_server = |server: &Value| {
        has(server, &["remotes", "packages"])
            || (server.text("name").is_some_and(|name| name.contains('/')) && !Card::resembles(server))
    };
    let listing = if has(&json["_meta"], &[OFFICIAL_META]) && has(json, &["server"]) {
        return McpRegistry.read(json);
    } else if has(json, &["id"]) && has(json, &["wellKnownURI"]) && has(json, &["created_at", "is_healthy"]) {
        return A2aRegistry.read(json);
    } else if let Some(server) = [&json["server"], json].into_iter().find(|server| is_server(server)) {
        read_server(server, FILE_SOURCE)?
    } else if let (Some(url), Some(transport @ ("streamable-http" | "sse"))) =
        (json.text("url"), json.text("transport"))
    {
        remote_row(json, url, transport)?
    } else if json["card"].is_object() {
        read_card(&json["card"])?
    } else if Card::resembles(json) {
        read_card(json)?
    } else {
        return Err("it is neither an MCP Registry entry nor an Agent Card".to_owned());
    };
    Ok(listing)
}

/// A registry dump flattened to one row for each remote.
fn remote_row(row: &Value, url: &str, transport: &str) -> Result<Listing, String> {
    let mut listing = read_server(row, FILE_SOURCE)?;
    listing.key = format!("{} {}", listing.key, assay_model::text::excerpt(url, 400));
    add_remote(&mut listing, url, Some(transport));
    Ok(listing)
}

struct Reader<'a> {
    lines: Lines<'a>,
    batch: Batch,
    /// Where each listing stands among the records.
    kept: HashMap<(String, String), usize>,
}

impl Reader<'_> {
    fn read(&mut self, text: &str, position: Option<usize>) {
        let json = assay_model::parse_json(text.as_bytes())
            .map_err(|error| format!("it is not valid JSON ({error})").replace("line 1 ", ""));
        match json.and_then(|json| Ok((recognise(&json)?, json))) {
            Ok((listing, json)) => self.keep(Record { listing, raw: json.to_string() }),
            Err(reason) => {
                let entry = position.map(|position| format!(", entry {position}")).unwrap_or_default();
                self.batch
                    .left_out
                    .skip(Skipped { record: format!("line {}{entry}", self.lines.number_of(text)), reason });
            }
        }
    }

    /// Of a listing's versions, keeps the one marked latest, or else the newest, or else the last.
    fn keep(&mut self, record: Record) {
        let records = &mut self.batch.records;
        match self.kept.entry((record.listing.source.clone(), record.listing.key.clone())) {
            Entry::Vacant(slot) => {
                slot.insert(records.len());
                records.push(record);
            }
            Entry::Occupied(slot) => {
                let kept = &mut records[*slot.get()];
                if !record.listing.is_staler_than(&kept.listing) {
                    *kept = record;
                }
                self.batch.left_out.supersede();
            }
        }
    }
}

/// Line numbers of slices of one text, asked for in order.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    number: usize,
}

impl Lines<'_> {
    fn number_of(&mut self, slice: &str) -> usize {
        let offset = slice.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.number += self.text.get(self.offset..offset).map_or(0, |passed| passed.matches('\n').count());
        self.offset = offset;
        self.number
    }
}
