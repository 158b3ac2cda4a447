//! Files of listings or of signals, recognised by their content.

mod bookmarks;
mod clients;
mod date;
mod decode;
mod grid;
mod json;
mod json_records;
mod lists;
mod notes;
mod number;
mod row;
mod signals;
mod spool;
mod strict;
mod table;
mod validation_samples;

use assay_model::Skipped;

pub use decode::{ReadError, read_text};
pub(crate) use row::Column;
pub use signals::{SignalRow, SignalRows, read_signals};
use spool::Spool;
pub use spool::{Filed, Listings};
pub(crate) use strict::LARGEST_WRITTEN;
pub use strict::strict_json;
pub use validation_samples::read_validation_samples;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it is empty")]
    Empty,
    #[error("it is neither JSON nor JSON Lines: {0}")]
    Syntax(String),
    #[error("{0}")]
    Table(String),
    #[error("it is not JSON, a table with a header such as `name,url`, a Markdown list or a list of URLs")]
    Unrecognised,
    #[error("it is {0}, and not a list of agents that Assay reads; save one as JSON or CSV")]
    Foreign(&'static str),
    #[error("it holds no listing that can be read ({}: {})", .0.record, .0.reason)]
    NothingRecognised(Skipped),
    #[error("a temporary file failed: {0}")]
    Spool(#[from] std::io::Error),
}

/// The listings in a text. A bad record is skipped, with its place and the reason.
pub fn read_listings(text: &str) -> Result<Listings, ImportError> {
    let (start, mut spool) = (text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}'), Spool::new()?);
    if start.is_empty() {
        return Err(ImportError::Empty);
    } else if is_json(start) {
        json::read(text, &mut spool)?;
    } else if is_markup(start) {
        return Err(ImportError::Foreign("HTML, XML or rich text"));
    } else if lists::is_of_servers(text) {
        lists::read(text, &mut spool)?;
    } else if !table::read(text, &mut spool)? && !clients::read_excerpt(text, &mut spool)? {
        foreign_settings(start).map_or(Ok(()), |format| Err(ImportError::Foreign(format)))?;
        lists::read(text, &mut spool)?;
    }
    spool.finish()
}

/// Markdown may start with a bracket too, but then a word or a picture follows.
fn is_json(start: &str) -> bool {
    let in_array = start.strip_prefix('[').map(str::trim_start);
    let is_value = |rest: &str| rest.is_empty() || rest.starts_with(['{', '[', ']', '"', '/']);
    (start.starts_with('{') && !is_markup(start))
        || start.starts_with("//")
        || start.starts_with("/*")
        || in_array.is_some_and(is_value)
}

fn is_markup(start: &str) -> bool {
    let opening: String = start.chars().take(16).collect::<String>().to_lowercase();
    ["<!doctype", "<html", "<?xml", "{\\rtf"].iter().any(|mark| opening.starts_with(mark))
}

/// Formats whose lines could pass for a list of URLs, and be misread as one.
fn foreign_settings(start: &str) -> Option<&'static str> {
    let has_line =
        |test: fn(&str) -> bool| start.lines().take(200).map(|line| line.trim_start_matches([' ', '-'])).any(test);
    if has_line(|line| line.starts_with("url = ")) {
        Some("TOML with no MCP servers")
    } else if has_line(|line| line.starts_with("url: ") || line.starts_with("uri: ")) {
        Some("YAML with no MCP servers")
    } else {
        None
    }
}

/// Line numbers of slices of one text, asked for in order.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    number: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, offset: 0, number: 1 }
    }

    fn number_of(&mut self, slice: &str) -> usize {
        self.number_at(slice.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    fn number_at(&mut self, offset: usize) -> usize {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.number += passed.iter().filter(|byte| **byte == b'\n').count();
        self.offset = self.offset.max(offset);
        self.number
    }
}
