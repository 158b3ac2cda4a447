//! JSON and JSON Lines: the records of any source, Agent Cards, our own export, and MCP clients' settings.

use assay_model::card::Card;
use assay_model::{Lenient, Listing, text};
use serde_json::Value;

use super::json_records::records;
use super::row::Row;
use super::{ImportError, Lines, Spool, bookmarks, clients, strict_json};
use crate::files::{Files, Unread, Whose};
use crate::records::card::read_card;
use crate::records::fields::{key, line, skills};
use crate::records::server::{OFFICIAL_META, PULSE_META, add_remote, in_current_spelling, read_server};
use crate::records::{manifest, registration, secrets};
use crate::{FILE_SOURCE, SOURCES};

pub(super) fn read(text: &str, spool: &mut Spool) -> Result<(), ImportError> {
    if clients::read(text, spool)? {
        return Ok(());
    }
    let text = strict_json(text);
    let mut lines = Lines::of(&text);
    for record in records(&text)? {
        let line = lines.number_of(record.text);
        match record.parse().and_then(|json| recognise(&in_current_spelling(json), record.under)) {
            Ok((listings, raw)) => listings.into_iter().try_for_each(|listing| spool.add(line, Ok(listing), &raw))?,
            Err(reason) => spool.add(line, Err(reason), "")?,
        }
    }
    Ok(())
}

/// A record's listings, and what is kept of it. `under` is the field of the page that it stands in.
fn recognise(json: &Value, under: Option<&str>) -> Result<(Vec<Listing>, String), String> {
    let files = Files::new(None);
    let filed = |source: &str, key: Option<String>, outcome: Result<Vec<Listing>, Unread>| match outcome {
        Ok(listings) if !listings.is_empty() => {
            let file = |listing: Listing| Listing {
                source: source.to_owned(),
                key: key.clone().unwrap_or(listing.key),
                ..listing
            };
            Ok(listings.into_iter().map(file).collect())
        }
        Err(Unread::Bad(reason)) => Err(reason),
        _ => Err("it leads to no agent".to_owned()),
    };
    let is_server = |server: &Value| {
        has_any(server, &["remotes", "packages"])
            || (server.text("name").is_some_and(|name| name.contains('/'))
                && !Card::resembles(server)
                && !has_any(server, &["handle"]))
    };
    let listings = if let Some(source) =
        source_of(json).and_then(|name| SOURCES.into_iter().find(|source| source.about().name == name))
    {
        filed(source.about().name, Some(source.key(json)?), source.read(json, &files))?
    } else if manifest::is_entry(json) {
        filed(FILE_SOURCE, None, manifest::Reader::new(&files, None, Whose::Strangers).entry(json))?
    } else if json["registration"].is_object() || registration::resembles(json) {
        vec![identity(json)?]
    } else if let Some(server) = [&json["server"], json].into_iter().find(|server| is_server(server)) {
        vec![read_server(server)?]
    } else if let (Some(url), Some(transport @ ("streamable-http" | "sse"))) =
        (json.text("url"), json.text("transport"))
    {
        vec![remote_row(json, url, transport)?]
    } else if json["card"].is_object() || is_card(json) {
        let mut json = json.clone();
        secrets::scrub(&mut json);
        return Ok((vec![read_card(if json["card"].is_object() { &json["card"] } else { &json })?], json.to_string()));
    } else {
        let row = Row::of_json(json).ok_or("it is no kind of listing that Assay knows")?;
        let fields = Vec::from_iter(json.as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
        if !matches!(under, Some("agents" | "servers")) && bookmarks::are_fields_of_link(&fields) {
            bookmarks::require_agent(&row)?;
        }
        let (listing, raw) = row.into_record();
        // A list of bare names has been read as tags.
        let skills = skills(json.list("tools").iter().filter(|tool| tool.is_object()));
        return Ok((vec![Listing { skills, ..listing? }], raw));
    };
    Ok((listings, json.to_string()))
}

/// The source whose record this is, by fields that only it has. A later crawl of that source then updates it.
fn source_of(json: &Value) -> Option<&'static str> {
    let has = |fields: &[&str]| has_any(json, fields);
    let signs = [
        ("mcp-registry", has(&["server"]) && has_any(&json["_meta"], &[OFFICIAL_META])),
        ("pulsemcp", has(&["server"]) && has_any(&json["_meta"], &[PULSE_META])),
        ("a2aregistry", has(&["id"]) && has(&["wellKnownURI"]) && has(&["created_at", "is_healthy"])),
        ("docker", has_any(&json["server"], &["about", "image"])),
        ("smithery", has(&["qualifiedName"])),
        ("glama", has(&["slug"]) && has(&["environmentVariablesJsonSchema", "spdxLicense", "attributes"])),
        ("8004scan", has(&["token_id"]) && has(&["chain_id"])),
        ("x402-bazaar", has(&["accepts"]) && has(&["x402Version"])),
        ("agentverse", has(&["address"]) && has(&["total_interactions"])),
        ("github", has(&["full_name"]) && has(&["stargazers_count"])),
        ("npm", has_any(&json["package"], &["name"]) && has(&["searchScore", "score"])),
    ];
    signs.into_iter().find_map(|(source, holds)| holds.then_some(source))
}

/// A name and a URL alone are a row of a table as much as a card, and then say nothing of the protocol.
fn is_card(json: &Value) -> bool {
    let marks =
        ["skills", "protocolVersion", "supportedInterfaces", "defaultInputModes", "preferredTransport", "wellKnownURI"];
    let is_marked = has_any(json, &marks) || json["capabilities"].is_object() || has_any(json, &["version"]);
    Card::resembles(json) && is_marked && !has_any(json, &["handle"])
}

/// An ERC-8004 registration file, bare or beside the chain and number of its identity.
fn identity(json: &Value) -> Result<Listing, String> {
    let chain = json.text("chain").map(|chain| match chain {
        "ethereum" => ("erc8004", "1"),
        "base" => ("erc8004-base", "8453"),
        other => (FILE_SOURCE, other),
    });
    let identity = chain.zip(key(json, "id").ok()).map(|((_, chain), id)| format!("{}:{id}", line(chain)));
    let file = if json["registration"].is_object() { &json["registration"] } else { json };
    let listing = registration::read(file, identity.clone())?;
    let by_content = || {
        let place = listing.targets.first().map(|target| target.url.key());
        format!("{} {}", listing.name.as_deref().unwrap_or_default(), place.unwrap_or_default())
    };
    Ok(Listing {
        source: chain.filter(|_| identity.is_some()).map_or(FILE_SOURCE, |(source, _)| source).to_owned(),
        key: identity.unwrap_or_else(by_content),
        provider: json.text("owner").map(|owner| line(&owner.to_lowercase())),
        ..listing
    })
}

/// A registry dump flattened to one row for each remote.
fn remote_row(row: &Value, url: &str, transport: &str) -> Result<Listing, String> {
    let mut listing = read_server(row)?;
    listing.key = format!("{} {}", listing.key, text::excerpt(url, 400));
    add_remote(&mut listing, url, Some(transport));
    Ok(listing)
}

fn has_any(object: &Value, fields: &[&str]) -> bool {
    fields.iter().any(|field| !object[*field].is_null())
}
