//! The index's MCP servers, in the order and pages of the MCP Registry's API.

use std::sync::Arc;

use assay_model::variables::holds_secret;
use assay_model::{Endpoint, Lenient, Package, Protocol, Viewer};
use assay_search::{Entry, Query, Question};
use assay_sources::client_settings::pinned_package;
use assay_sources::client_settings::writing::Setting;
use assay_sources::recipe::{registry_headers, registry_packages};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use super::FleetMonitor;
use crate::views::{AgentSummary, RegistryEntry};
use crate::{Error, MemberCommand, Result};

/// For a server that no registry has named.
const NAMESPACE: &str = "local.assay";

/// Others are not refused, since editors add their own.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RegistryQuery {
    pub cursor: Option<String>,
    /// 30 unless given.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
    /// A part of the name.
    pub search: Option<String>,
    /// Each server has one, which is its `latest`.
    pub version: Option<String>,
    pub updated_since: Option<Timestamp>,
    /// Gives those that the policy has withdrawn too, as `deleted`. `updated_since` does the same.
    pub include_deleted: Option<bool>,
    /// Only servers whose tools do not fail in this client, such as `vscode`. Commas join several.
    pub client: Option<String>,
}

impl FleetMonitor {
    /// A page, and the cursor of the next. `name` narrows it to one server.
    pub async fn registry(
        &self,
        name: Option<&str>,
        query: RegistryQuery,
        viewer: Viewer,
    ) -> Result<(Vec<RegistryEntry>, Option<String>)> {
        let limit = Some(query.limit.unwrap_or(30)).filter(|limit| (1..=100).contains(limit));
        let limit = limit.ok_or_else(|| Error::invalid("limit", "`limit`: expected a whole number from 1 to 100"))?;
        let (search, with_withdrawn) = (
            query.search.unwrap_or_default().to_lowercase(),
            query.include_deleted == Some(true) || query.updated_since.is_some(),
        );
        let clients = Query::read(Question::Search, query.client.as_ref().map(|names| ("client", names)));
        let clients = clients.map_err(|error| Error::invalid("client", error.message))?.client;
        let is_wanted = |(key, entry): &(String, &Arc<Entry>)| {
            query.cursor.as_ref().is_none_or(|cursor| cursor < key)
                && name.is_none_or(|name| name.eq_ignore_ascii_case(key))
                && (clients.is_empty() || entry.works_in(0, &clients))
                && key.contains(&search)
                && (with_withdrawn || entry.withdrawn.is_none())
                && query.updated_since.is_none_or(|since| since <= updated_at(entry))
        };
        let mut found: Vec<(String, Arc<Entry>)> = {
            let read_model = self.directory.whole_index().await?.read();
            let servers = read_model.entries(viewer).filter(|entry| {
                (entry.best().is_some() || entry.agent.profile.has_package()) && entry.protocol() == Some(Protocol::Mcp)
            });
            servers
                .map(|entry| (key_of(entry), entry))
                .filter(is_wanted)
                .map(|(key, entry)| (key, entry.clone()))
                .collect()
        };
        found.sort_unstable_by(|(a, of_a), (b, of_b)| (a, &of_a.agent.id).cmp(&(b, &of_b.agent.id)));
        found.dedup_by(|a, b| a.0 == b.0);
        let (next, fleet, mut entries) =
            (found.get(limit).map(|_| found[limit - 1].0.clone()), self.fleet_settings(), Vec::new());
        for (key, entry) in found.into_iter().take(limit) {
            let records = self.store.listings_of(&entry.agent.id).await?;
            let named = records.iter().find(|record| record.listing.key.eq_ignore_ascii_case(&key));
            let mut packages = named.or(records.first()).map(registry_packages).unwrap_or_default();
            let (name, version) = named.map_or((key, None), |it| (it.listing.key.clone(), it.listing.version.clone()));
            let servers = (0..entry.endpoints.len()).filter(|place| entry.protocol_at(*place) == Some(Protocol::Mcp));
            let (commands, remotes): (Vec<_>, Vec<_>) =
                servers.map(|place| &entry.endpoints[place].endpoint).partition(|it| it.target.url.is_command());
            let commands = commands.iter().filter_map(|it| fleet.extras.get(&it.target.url.key())?.command.as_ref());
            packages.extend(commands.filter_map(package_of));
            let headers_of = |endpoint: &&Endpoint| {
                let listed = named.or(records.first()).map(|record| registry_headers(record, &endpoint.target.url));
                headers(fleet.headers_for(endpoint, &entry.agent.handle, Viewer::Anyone), listed.unwrap_or_default())
            };
            let remote_headers: Vec<Vec<Value>> = remotes.iter().map(headers_of).collect();
            let remotes = remotes.into_iter().zip(&remote_headers).map(|(endpoint, headers)| {
                let names = headers.iter().filter_map(|header| header.string("name")).collect();
                (endpoint.target.url.clone(), endpoint.health.transport.or(endpoint.target.transport), names)
            });
            entries.push(RegistryEntry {
                name,
                version: version.unwrap_or("1.0.0".to_owned()),
                remotes: remotes.collect(),
                remote_headers,
                packages,
                homepage: entry.agent.profile.homepage.clone(),
                published_at: entry.agent.first_seen_at,
                updated_at: updated_at(&entry),
                agent: AgentSummary::of(&entry),
            });
        }
        entries.retain(|entry| {
            query.version.as_ref().is_none_or(|version| version == "latest" || *version == entry.version)
        });
        Ok((entries, next))
    }
}

/// Those of its table, and then those of its listing. VS Code asks its user only for one that has a description or
/// `variables`, and installs any other empty.
fn headers(own: Vec<(String, Setting)>, listed: Vec<Value>) -> Vec<Value> {
    let prompt = |name: &str, slot: &str, value: String| {
        let variables = json!({slot: {"description": format!("{slot}, for the {name} header"), "isRequired": true, "isSecret": true}});
        json!({"name": name, "description": format!("The {name} header"), "isRequired": true, "isSecret": true, "value": value, "variables": variables})
    };
    let mut headers = Vec::from_iter(own.iter().map(|(name, setting)| match setting {
        Setting::Plain(value) => json!({"name": name, "value": value, "isRequired": true, "isSecret": false}),
        Setting::Secret(slot) => prompt(name, slot, format!("{{{slot}}}")),
        Setting::Bearer(slot) => prompt(name, slot, format!("Bearer {{{slot}}}")),
    }));
    for mut header in listed {
        let name = header.string("name").unwrap_or_default();
        if header.text("description").is_none() {
            header["description"] = format!("The {name} header").into();
        }
        for flag in ["isRequired", "isSecret"] {
            header[flag] = (header[flag] == true).into();
        }
        headers.extend(Some(header).filter(|_| own.iter().all(|(known, _)| !known.eq_ignore_ascii_case(&name))));
    }
    headers
}

/// The package that a command of the operator's runs, with the names of its variables and none of its values.
fn package_of(command: &MemberCommand) -> Option<Value> {
    let Package { registry, identifier, version } = pinned_package(&command.words)?;
    let variable = |name: &String, is_secret: bool| json!({"name": name, "description": name, "isRequired": true, "isSecret": is_secret});
    let plain = command.plain_variables.iter().map(|(name, value)| variable(name, holds_secret(name, value)));
    let variables: Vec<Value> =
        plain.chain(command.secret_variables.iter().map(|(name, _)| variable(name, true))).collect();
    let mut package = json!({
        "registryType": registry, "identifier": identifier, "transport": {"type": "stdio"}, "environmentVariables": variables,
    });
    if let Some(version) = version {
        package["version"] = version.into();
    }
    Some(package)
}

/// A name that the registry verified, which editors' allowlists go by, or else one of ours.
fn key_of(entry: &Entry) -> String {
    let is_sound = |name: &&str| {
        let is_part = |part: &str, signs: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
        };
        name.len() <= 200
            && name
                .split_once('/')
                .is_some_and(|(space, name)| space != NAMESPACE && is_part(space, ".-") && is_part(name, "._-"))
    };
    let profile = &entry.agent.profile;
    let listed = profile
        .same_as
        .as_deref()
        .and_then(|name| name.strip_prefix("mcp:"))
        .filter(|_| profile.is_verified)
        .filter(is_sound);
    listed.map_or_else(|| format!("{NAMESPACE}/{}", entry.agent.handle), str::to_owned)
}

/// Its evidence changes with every probe and start test.
fn updated_at(entry: &Entry) -> Timestamp {
    let tested_at = entry.start_test().map(|test| test.tested_at);
    entry.health().and_then(|health| health.probed_at).max(tested_at).unwrap_or(entry.agent.first_seen_at)
}
