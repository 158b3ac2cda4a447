//! One agent as named values: a row of a table, a flat JSON object, or a line of our own export.

use std::collections::BTreeMap;

use assay_model::{Credit, Framework, Listing, ListingState, Protocol, Transport, Visibility, text};
use serde_json::Value;

use crate::records::fields::{line, link, tags};
use crate::records::pointer::Pointer;
use crate::records::secrets::without_keys;

const SUBJECTS: [&str; 5] = ["mcpserver", "agent", "server", "service", "tool"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Column {
    Name,
    /// Headed only `Agent` or `Service`, which is the name unless another column has that.
    Subject,
    /// Surely the endpoint, so that a `Url` beside it is the homepage.
    Endpoint,
    Url,
    Description,
    Protocol,
    Transport,
    Capabilities,
    Provider,
    Homepage,
    Repository,
    /// These are in our own export.
    Handle,
    Frameworks,
    Deprecated,
    Visibility,
    Credit,
    CreditUrl,
}

#[derive(Debug, Default)]
pub(super) struct Row(pub BTreeMap<Column, String>);

impl Column {
    /// Whatever its case, spaces and punctuation, and with or without `agent` or `server` in front.
    pub fn named(heading: &str) -> Option<Self> {
        if ["docs", "documentation"].iter().any(|word| letters(heading).contains(word)) {
            return None;
        }
        let letters = letters(heading.split(['(', '/']).next()?);
        let bare = SUBJECTS.into_iter().find_map(|subject| letters.strip_prefix(subject).filter(|rest| *rest != "s"));
        Some(match bare.unwrap_or(&letters) {
            "name" | "title" | "displayname" | "label" => Self::Name,
            "" if bare.is_some() => Self::Subject,
            "endpoint" | "endpointurl" | "mcpurl" | "a2aurl" | "mcpendpoint" | "a2aendpoint" | "apiendpoint"
            | "apiurl" | "remoteurl" | "cardurl" => Self::Endpoint,
            "url" | "urls" | "uri" | "link" | "address" | "baseurl" => Self::Url,
            "description" | "shortdescription" | "desc" | "summary" | "about" | "purpose" => Self::Description,
            "protocol" | "proto" | "protocols" => Self::Protocol,
            "transport" | "type" | "kind" => Self::Transport,
            "capabilities" | "capability" | "caps" | "skills" | "tools" | "tags" | "keywords" => Self::Capabilities,
            "provider" | "vendor" | "owner" | "organization" | "organisation" | "publisher" | "author" => {
                Self::Provider
            }
            "homepage" | "website" | "websiteurl" => Self::Homepage,
            "repository" | "repo" | "repositoryurl" | "repourl" | "github" => Self::Repository,
            "handle" => Self::Handle,
            "frameworks" | "framework" => Self::Frameworks,
            "deprecated" => Self::Deprecated,
            "visibility" => Self::Visibility,
            "credit" => Self::Credit,
            "crediturl" => Self::CreditUrl,
            _ => return None,
        })
    }

    pub fn is_address(self) -> bool {
        matches!(self, Self::Endpoint | Self::Url)
    }
}

impl Row {
    /// `None` for anything with no field for an address.
    pub fn of_json(json: &Value) -> Option<Self> {
        if let Some(url) = json.as_str() {
            return Some(Self([(Column::Url, url.to_owned())].into()));
        }
        let fields: Vec<_> =
            json.as_object()?.iter().filter_map(|(name, value)| Some((Column::named(name)?, value))).collect();
        let mut row = Self::default();
        for (column, value) in &fields {
            match value {
                Value::String(text) => row.set(*column, text),
                Value::Bool(flag) => row.set(*column, &flag.to_string()),
                Value::Array(items) => {
                    row.set(*column, &items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","))
                }
                Value::Object(_) if *column == Column::Credit => {
                    row.set(Column::Credit, value["name"].as_str().unwrap_or_default());
                    row.set(Column::CreditUrl, value["url"].as_str().unwrap_or_default());
                }
                _ => {}
            }
        }
        fields.iter().any(|(column, _)| column.is_address()).then_some(row)
    }

    /// Lists from two columns add up. Otherwise the first value stands.
    pub fn set(&mut self, column: Column, value: &str) {
        let value = value.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
        let is_blank = value.is_empty()
            || (!matches!(column, Column::Name | Column::Subject)
                && matches!(&*value.to_lowercase(), "-" | "–" | "n/a" | "null"));
        if !is_blank {
            let value = if value.contains("://") && column != Column::Description {
                without_keys(value)
            } else {
                value.to_owned()
            };
            let add =
                |list: &mut String| list.extend([",", &value].into_iter().filter(|_| column == Column::Capabilities));
            self.0.entry(column).and_modify(add).or_insert(value.clone());
        }
    }

    /// Its listing, and the values that were understood. Other columns may hold anything, and are not kept.
    pub fn into_record(self) -> (Result<Listing, String>, String) {
        (self.listing(), serde_json::to_string(&self.0).unwrap_or_default())
    }

    fn listing(&self) -> Result<Listing, String> {
        let get = |column| self.0.get(&column).map(String::as_str);
        let stated = get(Column::Protocol).map(|said| {
            protocol_of(said).ok_or_else(|| format!("its protocol `{}` is not MCP or A2A", text::excerpt(said, 40)))
        });
        let implied = get(Column::Transport).and_then(protocol_of).unwrap_or_default();
        let (protocol, transport) = stated.transpose()?.unwrap_or_default();
        let url = get(Column::Endpoint).or(get(Column::Url)).unwrap_or_default();
        if url.contains(char::is_whitespace) || url.matches("://").count() > 1 && url.contains([',', ';']) {
            return Err("its URL has a space or a second URL in it".to_owned());
        }
        let pointer = Pointer {
            name: get(Column::Name).or(get(Column::Subject)).map(str::to_owned),
            url: url.to_owned(),
            description: get(Column::Description).map(str::to_owned),
            protocol: protocol.or(implied.0),
        };
        let mut listing = pointer.into_listing()?;
        listing.targets.iter_mut().for_each(|target| target.transport = transport.or(implied.1));

        // Our export has spaces between the words of a list, and agents of one name.
        let is_ours = get(Column::Handle).is_some();
        let list =
            |column| get(column).unwrap_or_default().split(move |c| ",;|\n".contains(c) || (is_ours && c == ' '));
        let trimmed = |item: &str| item.trim_matches(|c: char| c.is_whitespace() || "[]'\"".contains(c)).to_owned();
        let says = |column, word: &str| get(column).is_some_and(|value| value.eq_ignore_ascii_case(word));
        let credit = get(Column::Credit).zip(link(get(Column::CreditUrl)));
        Ok(Listing {
            key: get(Column::Handle).filter(|_| url.is_empty()).map_or(listing.key, line),
            state: if says(Column::Deprecated, "true") { ListingState::Deprecated } else { ListingState::Active },
            visibility: if says(Column::Visibility, "private") { Visibility::Private } else { Visibility::Public },
            provider: get(Column::Provider).map(line).or(listing.provider),
            homepage: link(get(Column::Homepage).or(get(Column::Endpoint).and(get(Column::Url)))),
            repository: link(get(Column::Repository)).or(listing.repository),
            tags: tags(list(Column::Capabilities).map(trimmed)),
            frameworks: list(Column::Frameworks)
                .filter_map(|name| trimmed(name).to_lowercase().parse::<Framework>().ok())
                .collect(),
            credit: credit.map(|(name, url)| Credit { name: line(name), url }),
            ..listing
        })
    }
}

/// What a word for a protocol or a transport says of each. `None` for one that is neither.
pub(super) fn protocol_of(word: &str) -> Option<(Option<Protocol>, Option<Transport>)> {
    Some(match letters(word).as_str() {
        "sse" | "mcpsse" | "httpsse" => (Some(Protocol::Mcp), Some(Transport::Sse)),
        "streamablehttp" | "stdio" | "modelcontextprotocol" => (Some(Protocol::Mcp), None),
        "agent2agent" | "agenttoagent" => (Some(Protocol::A2a), None),
        "http" | "https" | "auto" | "unknown" | "both" | "mcpa2a" | "a2amcp" => (None, None),
        letters if letters.starts_with("mcp") => (Some(Protocol::Mcp), None),
        letters if letters.starts_with("a2a") => (Some(Protocol::A2a), None),
        _ => return None,
    })
}

/// In lower case, and without spaces and punctuation.
pub(super) fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect()
}
