//! Markdown lists and tables, and plain lists of URLs.

use std::collections::HashSet;

use assay_model::TooManyValues;
use serde_json::json;

use super::{ImportError, Spool};
use crate::markdown::{self, Item};
use crate::records::fields::evident_protocol;
use crate::records::pointer::Pointer;
use crate::records::secrets::{is_code, without_keys};

/// Whether Markdown lists servers outside its fences, so that settings inside them are only examples.
pub(super) fn is_of_servers(text: &str) -> bool {
    let items = if text.contains("```") { markdown_items(text).unwrap_or_default() } else { Vec::new() };
    let is_endpoint = |item: &&Item| Pointer::of_item(item).is_some_and(|it| evident_protocol(&it.url).is_some());
    let endpoints = Vec::from_iter(items.iter().filter(is_endpoint));
    endpoints.len() > 1 || endpoints.iter().any(|item| item.address_cell().is_some())
}

pub(super) fn read(text: &str, spool: &mut Spool) -> Result<(), ImportError> {
    let items = markdown_items(text)?;
    let pointers: Vec<(usize, Pointer)> =
        items.iter().filter_map(|item| Some((item.line, Pointer::of_item(item)?))).collect();
    let bare = text
        .lines()
        .filter(|line| line.split_whitespace().next().is_some_and(|word| markdown::urls(word).next().is_some()));
    if pointers.len() <= bare.take(pointers.len()).count() {
        return read_urls(text, spool);
    }
    // A list that is mostly of repositories links to articles and videos too, and those must not be probed.
    let is_of_projects = pointers.iter().filter(|(_, pointer)| pointer.is_repository()).count() * 2 > pointers.len();
    let listed: HashSet<&str> = pointers.iter().map(|(_, pointer)| pointer.url.as_str()).collect();
    let rows: HashSet<usize> = items.iter().filter(|it| it.address_cell().is_some()).map(|it| it.line).collect();
    for (words, line) in text.lines().zip(1..).filter(|(_, line)| !rows.contains(line)) {
        if markdown::urls(words).any(|url| evident_protocol(url).is_some() && !listed.contains(url)) {
            spool.add(line, Err("it has an endpoint that is not the subject of a list item".to_owned()), "")?;
        }
    }
    for item in items.iter().filter(|item| item.address_cell().is_some_and(|cell| cell.url.is_none())) {
        spool.add(item.line, Err("it has no URL in the table's column for one".to_owned()), "")?;
    }
    for (line, pointer) in pointers {
        if is_of_projects && !pointer.is_evident() {
            spool.add(line, Err("its link is neither a repository nor plainly an endpoint".to_owned()), "")?;
        } else {
            add(spool, line, pointer)?;
        }
    }
    Ok(())
}

/// A plain list of URLs may be too long for the parser of Markdown, and has no items.
fn markdown_items(text: &str) -> Result<Vec<Item>, ImportError> {
    let is_marked_up = |line: &str| line.trim_start().starts_with(['|', '-', '*', '+']) || line.contains("](");
    match TooManyValues::check(text.as_bytes(), b"\n\r\\*_[]<>`|&!") {
        Ok(()) => Ok(markdown::items(text)),
        Err(_) if !text.lines().take(200).any(is_marked_up) => Ok(Vec::new()),
        Err(_) => Err(ImportError::Table("it has over a million lines and marks of Markdown; split it".to_owned())),
    }
}

/// One URL on each line, with any words beside it as the name. `#` starts a comment.
fn read_urls(text: &str, spool: &mut Spool) -> Result<(), ImportError> {
    let lines = text.lines().map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')).zip(1..);
    let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"));
    let lines = lines.map(|(line, number)| {
        (line.split(" #").next().unwrap_or(line).trim_end_matches([',', ';', ' ', '\t']), number)
    });

    let is_row = |line: &str| {
        let cells = line.split('?').next().unwrap_or_default().split([',', ';', '\t']);
        cells.filter(|cell| !cell.trim().is_empty()).count() > 1 + usize::from(line.contains('\t'))
    };
    let with_urls = || lines.clone().filter(|(line, _)| line.contains("://"));
    if with_urls().count() == 0 {
        return Err(ImportError::Unrecognised);
    } else if let Some((_, number)) =
        with_urls().next().filter(|_| with_urls().filter(|(line, _)| is_row(line)).count() * 2 > with_urls().count())
    {
        let advice = "no line above it is a header with a `url` or `endpoint` column, such as `name,url,description`";
        return Err(ImportError::Table(format!("line {number} looks like a row of a table, but {advice}")));
    }
    let is_prose = with_urls().count() * 2 < lines.clone().count();
    for (line, number) in lines {
        match markdown::urls(line).take(2).collect::<Vec<_>>()[..] {
            _ if is_assignment(line) => {
                spool.add(number, Err("it sets a variable, and lists no agent".to_owned()), "")?
            }
            [url] if is_in_sentence(line, url, is_prose) && evident_protocol(url).is_none() => {
                spool.add(number, Err("its link is part of a text, and not plainly an endpoint".to_owned()), "")?;
            }
            [url] => {
                let words = line.replace(url, " ");
                let name = words.trim_matches(|c: char| !c.is_alphanumeric() && !"()".contains(c));
                add(spool, number, Pointer { name: Some(name.to_owned()), url: url.to_owned(), ..Pointer::default() })?;
            }
            [] => spool.add(number, Err("it has no URL that starts with http:// or https://".to_owned()), "")?,
            _ => spool.add(number, Err("it has more than one URL".to_owned()), "")?,
        }
    }
    Ok(())
}

/// As in `API_URL=…`, `base_url: …`, an option or a line of JSON. `billing = …` is a name, if an endpoint follows.
fn is_assignment(line: &str) -> bool {
    let Some((before, _)) = line.split_once("http") else { return false };
    let Some(name) = before.trim_end_matches([' ', '"', '\'']).strip_suffix([':', '=']) else {
        return before.starts_with("--");
    };
    let name = name.trim().to_lowercase();
    let is_variable = name.contains('_') && ["url", "uri", "host", "base"].iter().any(|end| name.ends_with(end));
    let is_endpoint = markdown::urls(&line[before.len()..]).any(|url| evident_protocol(url).is_some());
    is_variable || name.starts_with('"') || (before.contains('=') && !is_endpoint)
}

/// Among lines that mostly have no URL, fewer words make a sentence.
fn is_in_sentence(line: &str, url: &str, is_prose: bool) -> bool {
    line.replace(url, "").split_whitespace().count() > if is_prose { 3 } else { 11 }
}

pub(super) fn add(spool: &mut Spool, line: usize, pointer: Pointer) -> Result<(), ImportError> {
    if pointer.name.as_deref().is_some_and(is_code) {
        return spool.add(line, Err("it looks like a command or settings, which may hold a key".to_owned()), "");
    }
    let raw = json!({"name": pointer.name, "url": without_keys(&pointer.url), "description": pointer.description});
    spool.add(line, pointer.into_listing(), &raw.to_string())
}
