//! The settings of MCP clients: Claude Desktop, Claude Code, Cursor, VS Code and their like.
//!
//! They are full of keys. Only a server's name, its address and its package are taken, and nothing is ever run.

use assay_model::{Listing, Package, Protocol};
use serde_json::json;

use super::{ImportError, LARGEST_WRITTEN, Lines, Spool, notes};
use crate::FILE_SOURCE;
use crate::client_settings::document::{Format, Node, ParseError};
use crate::client_settings::sections::{self, CONTINUE_SECTION, Entry, SECTIONS};
use crate::client_settings::{package_run_by, with_defaults};
use crate::records::fields::{add_unprobeable, line};
use crate::records::pointer::Pointer;
use crate::records::secrets::{before_key_in_path, without_keys};

/// A longer text is parsed as settings only if it has the name of a section in it.
const LARGEST_UNNAMED: usize = 1 << 20;

/// False if the text is not such a file.
pub(super) fn read(text: &str, spool: &mut Spool) -> Result<bool, ImportError> {
    let (format, names_section) = (Format::of(text), text.len() <= LARGEST_WRITTEN && names_section(text));
    if !names_section && text.len() > LARGEST_UNNAMED {
        return Ok(false);
    }
    let root = match format.parse(text) {
        Ok(root) => root,
        Err(_) if !names_section => return Ok(false),
        // These are dumps that happen to have the word in them.
        Err(ParseError::Syntax(error)) if error.is_several_documents => return Ok(false),
        Err(ParseError::TooLarge(_)) if format == Format::Json => return Ok(false),
        Err(ParseError::TooLarge(error)) => return Err(ImportError::Table(error.to_string())),
        Err(error) if format == Format::Json => return Err(ImportError::Syntax(error.to_string())),
        Err(error) => return Err(ImportError::Table(format!("its settings have {error}"))),
    };
    let Some(entries) = sections::entries(&root, format) else {
        return match format {
            _ if format == Format::Json || !is_other_settings(&root) => Ok(false),
            _ if notes::read(&root, text, spool)? => Ok(true),
            Format::Toml => Err(ImportError::Foreign("TOML with no MCP servers")),
            _ => Err(ImportError::Foreign("YAML with no MCP servers")),
        };
    };
    let mut lines = Lines::of(text);
    for entry in entries {
        let listing = read_server(&entry);
        let kept = listing
            .as_ref()
            .map(|listing| json!({"name": listing.name, "url": listing.targets.first().map(|target| &target.url)}));
        let raw = kept.unwrap_or_default().to_string();
        spool.add(lines.number_at(entry.offset), listing, &raw)?;
    }
    Ok(true)
}

/// Whether a section's name is followed by its opening, as any of the formats writes that.
fn names_section(text: &str) -> bool {
    let opens_object = |section: &str| {
        let mut after =
            text.split(section).skip(1).map(|rest| rest.trim_start_matches(['"', '\'', ':', ' ', '\t', '\r', '\n']));
        after.any(|rest| rest.starts_with(['{', '/']))
    };
    let is_opening = |line: &str| line.starts_with("[mcp_servers") || ["mcpServers:", "extensions:"].contains(&line);
    match Format::of(text) {
        Format::Json => SECTIONS.into_iter().chain(["\"mcp"]).any(opens_object) || text.contains(CONTINUE_SECTION),
        Format::Toml | Format::Yaml => text.lines().map(str::trim_end).any(is_opening),
    }
}

/// Names with URLs beside them are valid YAML too, but then most values are URLs.
fn is_other_settings(root: &Node) -> bool {
    let scalars = root.scalars();
    let urls = scalars.iter().filter(|value| value.as_str().is_some_and(|text| text.contains("://"))).count();
    let is_nested = root.members().iter().any(|member| matches!(member.node, Node::Table(_)));
    matches!(root, Node::Table(_)) && is_nested && urls * 2 <= scalars.len()
}

/// Settings that were pasted without their outer braces, or stand in a fence of a Markdown file.
pub(super) fn read_excerpt(text: &str, spool: &mut Spool) -> Result<bool, ImportError> {
    if text.len() > LARGEST_WRITTEN {
        return Ok(false);
    }
    let (mut lines, mut found) = (Lines::of(text), false);
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|fence| Some(fence.split_once('\n')?.1));
    for excerpt in fenced.chain((!text.contains("```")).then_some(text)) {
        let (open, close) = if excerpt.trim_start().starts_with('"') { ("{", "\n}") } else { ("", "") };
        let whole = [open, excerpt, close].concat();
        if excerpt.len() == text.len() || names_section(&whole) {
            found |= read(&("\n".repeat(lines.number_of(excerpt) - 1) + &whole), spool)?;
        }
    }
    Ok(found)
}

fn read_server(entry: &Entry) -> Result<Listing, String> {
    let (name, command) = (entry.name.as_str(), entry.command());
    if entry.is_disabled() {
        return Err(format!("`{}` is switched off", line(name)));
    } else if entry.is_built_in() {
        return Err(format!("`{}` is a part of the client, and no server", line(name)));
    }
    // Some write the whole command line as the command.
    let program = command.first().into_iter().flat_map(|program| program.split_whitespace());
    let words: Vec<&str> = program.chain(command.iter().skip(1).map(String::as_str)).collect();
    let is_bridge =
        |word: &&str| ["mcp-remote", "mcp-proxy", "supergateway"].iter().any(|bridge| word.contains(bridge));
    let bridged = words
        .iter()
        .copied()
        .skip_while(|word| !is_bridge(word))
        .find(|word| word.starts_with("http://") || word.starts_with("https://"));
    let bare = Listing {
        source: FILE_SOURCE.to_owned(),
        name: Some(line(name)),
        protocol: Some(Protocol::Mcp),
        is_sketch: true,
        ..Listing::default()
    };

    let Some(url) = entry.url().or(bridged) else {
        if words.is_empty() {
            return Err(format!("`{}` has neither a `url` nor a `command`", line(name)));
        }
        let packages: Vec<Package> = package_run_by(&words).map(|(package, _)| package).into_iter().collect();
        let key = format!("{} {}", line(name), packages.first().map_or_else(|| "stdio".to_owned(), Package::key));
        return Ok(Listing { key, packages, ..bare });
    };
    let url = without_keys(&with_defaults(url));
    let variable =
        url.split_once('$').filter(|(_, after)| after.starts_with(|c: char| c == '{' || c.is_ascii_uppercase()));
    let withheld = match (variable, before_key_in_path(&url)) {
        (_, Some(before)) => (before, "its path seems to hold a key, which is not kept; `assay add` takes a whole URL"),
        (Some((before, _)), _) => (format!("{before}…"), "its URL has a variable with no default"),
        (None, None) => {
            let pointer = Pointer { name: bare.name, url, description: None, protocol: bare.protocol };
            let mut listing =
                pointer.into_listing().map_err(|_| format!("the `url` of `{}` is not an HTTP address", line(name)))?;
            listing.targets.iter_mut().for_each(|target| target.transport = entry.transport());
            return Ok(listing);
        }
    };
    let mut listing = Listing { key: format!("{} {}", line(name), line(&withheld.0)), ..bare };
    add_unprobeable(&mut listing, &withheld.0, withheld.1);
    Ok(listing)
}
