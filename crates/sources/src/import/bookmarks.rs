//! Telling a record of an agent from a bookmark, or from any other thing that has a URL.

use assay_model::EndpointUrl;

use super::row::{Column, Row, letters, protocol_of};
use crate::records::fields::evident_protocol;

/// What browsers and reading lists keep of a page.
const OF_PAGES: [&str; 12] = [
    "adddate",
    "addedat",
    "bookmark",
    "dateadded",
    "datelastused",
    "excerpt",
    "favicon",
    "folder",
    "iconuri",
    "lastvisit",
    "timeadded",
    "visitcount",
];
const OF_AGENTS: [&str; 8] = ["agent", "server", "mcp", "a2a", "endpoint", "skills", "tools", "capabilit"];

/// Whether a JSON object with these fields is more likely a link to a page, or a row of some other list.
pub(super) fn are_fields_of_link(fields: &[&str]) -> bool {
    let understood = fields.iter().filter(|field| Column::named(field).is_some()).count();
    let is_titled = has_title(fields) && !fields.iter().any(|field| letters(field) == "name");
    !has_any(fields, &OF_AGENTS) && (is_titled || has_any(fields, &OF_PAGES) || understood * 2 < fields.len())
}

/// The same for a table. People keep all kinds of columns beside their agents, so that takes more.
pub(super) fn are_headings_of_links(headings: &[&str]) -> bool {
    !has_any(headings, &OF_AGENTS) && has_title(headings) && has_any(headings, &OF_PAGES)
}

/// Lets a row of such a list through only if its own values say that it is an agent.
pub(super) fn require_agent(row: &Row) -> Result<(), String> {
    let get = |column| row.0.get(&column).map(String::as_str);
    let has_transport = get(Column::Transport).and_then(protocol_of).is_some_and(|(protocol, _)| protocol.is_some());
    let is_stated = [Column::Protocol, Column::Endpoint, Column::Handle].into_iter().any(|it| get(it).is_some());
    if is_stated || has_transport || get(Column::Url).is_some_and(names_protocol) {
        return Ok(());
    }
    Err("it looks like a bookmark or another kind of link; if it is an agent, give it a `protocol`".to_owned())
}

fn names_protocol(url: &str) -> bool {
    let has_word = |url: EndpointUrl| {
        let (host, path) = (url.as_url().host_str().unwrap_or_default(), url.as_url().path().trim_end_matches('/'));
        [host.split('.').next(), path.rsplit('/').next()].iter().any(|word| matches!(word, Some("mcp" | "a2a")))
            && !assay_model::is_forge(host)
    };
    evident_protocol(url).is_some() || url.parse().is_ok_and(has_word)
}

fn has_title(names: &[&str]) -> bool {
    names.iter().any(|name| letters(name) == "title")
}

fn has_any(names: &[&str], starts: &[&str]) -> bool {
    names.iter().map(|name| letters(name)).any(|name| starts.iter().any(|start| name.starts_with(start)))
}
