//! The official MCP Registry, and any registry that serves its API.

use assay_model::{Lenient, Listing, ListingState, Package, Protocol, Target, Transport};
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use crate::listing::{add_endpoint, key, line, link, paragraph, time};
use crate::registry::{Registry, route};

pub(crate) const OFFICIAL_META: &str = "io.modelcontextprotocol.registry/official";

pub(crate) struct McpRegistry;

impl Registry for McpRegistry {
    fn name(&self) -> &'static str {
        "mcp-registry"
    }

    fn title(&self) -> &'static str {
        "Official MCP Registry"
    }

    fn default_url(&self) -> &'static str {
        "https://registry.modelcontextprotocol.io"
    }

    fn page_url(&self, base: &Url, cursor: Option<&str>, since: Option<Timestamp>) -> Url {
        let mut url = route(base, "/v0.1/servers");
        url.query_pairs_mut()
            .extend_pairs([("limit", "100"), ("version", "latest"), ("include_deleted", "true")])
            .extend_pairs(since.map(|since| ("updated_since", format!("{since:.0}"))))
            .extend_pairs(cursor.map(|cursor| ("cursor", cursor)));
        url
    }

    fn entries_field(&self) -> &'static str {
        "servers"
    }

    fn next_cursor(&self, envelope: &Value, _: Option<&str>, _: usize) -> Option<String> {
        envelope["metadata"]["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()).map(str::to_owned)
    }

    fn read(&self, entry: &Value) -> Result<Listing, String> {
        let server = Some(&entry["server"]).filter(|server| server.is_object()).ok_or("it has no `server` object")?;
        let listing = read_server(server, self.name())?;
        let meta = &entry["_meta"][OFFICIAL_META];
        Ok(Listing {
            state: match meta.text("status") {
                Some("deleted") => ListingState::Deleted,
                Some("deprecated") => ListingState::Deprecated,
                _ => ListingState::Active,
            },
            outdated: meta["isLatest"] == false,
            verified_domain: verified_domain(&listing.key),
            published_at: time(meta, "publishedAt"),
            updated_at: time(meta, "updatedAt").max(time(meta, "statusChangedAt")),
            ..listing
        })
    }
}

/// A `server.json` document.
pub(crate) fn read_server(server: &Value, source: &str) -> Result<Listing, String> {
    let key = key(server, "name")?;
    if let Some(field) =
        ["remotes", "packages"].into_iter().find(|field| !server[*field].is_null() && !server[*field].is_array())
    {
        return Err(format!("the `{field}` of {key} is not an array"));
    }
    let mut listing = Listing {
        source: source.to_owned(),
        name: Some(line(&server.string("title").filter(|title| *title != key).unwrap_or_else(|| short_name(&key)))),
        description: server.text("description").map(paragraph),
        version: server.text("version").map(line),
        provider: key.split_once('/').map(|(namespace, _)| line(namespace)),
        homepage: link(server.text("websiteUrl")),
        repository: link(server["repository"].text("url")),
        protocol: Some(Protocol::Mcp),
        // A package's own `transport.url` is on its user's machine, and is never probed.
        packages: server.list("packages").iter().filter_map(package).take(50).collect(),
        key,
        ..Listing::default()
    };
    // Where one URL is listed for both transports, the current one stands.
    let mut remotes: Vec<&Value> = server.list("remotes").iter().collect();
    remotes.sort_by_key(|remote| remote["type"] == "sse");
    for remote in remotes {
        add_remote(&mut listing, remote.text("url").unwrap_or_default(), remote.text("type"));
    }
    Ok(listing)
}

pub(crate) fn add_remote(listing: &mut Listing, url: &str, transport: Option<&str>) {
    let transport = Some(if transport == Some("sse") { Transport::Sse } else { Transport::StreamableHttp });
    add_endpoint(listing, url, |target| Target { transport, ..target });
}

fn package(package: &Value) -> Option<Package> {
    Some(Package {
        registry: line(package.text("registryType").unwrap_or("unknown")),
        identifier: line(package.text("identifier")?),
        version: package.text("version").map(line),
    })
}

/// The part after the namespace, with the publisher in front where that part is only "mcp" or so.
fn short_name(name: &str) -> String {
    let Some((namespace, server)) = name.split_once('/') else { return name.to_owned() };
    let is_generic =
        |word: &str| matches!(word.to_ascii_lowercase().as_str(), "mcp" | "server" | "api" | "remote" | "");
    let publisher =
        namespace.rsplit('.').find(|label| !is_generic(label)).filter(|_| server.split(['-', '_']).all(is_generic));
    publisher.map_or_else(|| server.to_owned(), |publisher| format!("{publisher}-{server}"))
}

/// The registry makes a publisher prove the domain that its namespace spells backwards.
fn verified_domain(name: &str) -> Option<String> {
    let namespace = name.split_once('/')?.0.to_ascii_lowercase();
    namespace.contains('.').then(|| namespace.rsplit('.').collect::<Vec<_>>().join("."))
}
