//! The list routes of the MCP Registry and of a2aregistry.org, with their real paging.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::routing::get;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";
const LARGEST_PAGE: usize = 100;

#[derive(Clone, Default)]
pub struct StandInRegistry {
    /// By `name:version`, which is also the cursor.
    servers: Arc<Mutex<BTreeMap<String, Value>>>,
    agents: Arc<Mutex<Vec<Value>>>,
}

impl StandInRegistry {
    /// An entry of the MCP Registry for `server`, last changed at the RFC 3339 time `at`.
    pub fn entry(server: Value, status: &str, at: &str) -> Value {
        json!({"server": server, "_meta": {OFFICIAL: {"status": status, "publishedAt": at, "updatedAt": at, "isLatest": true}}})
    }

    /// Adds an entry to the MCP Registry, or replaces the one of the same name and version.
    pub fn publish(&self, entry: Value) {
        let field = |name: &str| entry["server"][name].as_str().unwrap_or_default().to_owned();
        self.servers.lock().insert(format!("{}:{}", field("name"), field("version")), entry);
    }

    /// Adds a card to the A2A registry.
    pub fn register(&self, mut card: Value, card_url: &str) {
        let mut agents = self.agents.lock();
        // The registry keeps a flattened copy in the form of 0.3.
        if let Some(interfaces) = card.as_object_mut().and_then(|card| card.remove("supportedInterfaces")) {
            card["url"] = interfaces[0]["url"].clone();
        }
        card["id"] = json!(format!("00000000-0000-4000-8000-{:012}", agents.len()));
        (card["wellKnownURI"], card["created_at"]) = (json!(card_url), json!("2026-01-01T00:00:00"));
        agents.push(card);
    }

    pub fn router(&self) -> Router {
        Router::new()
            .route("/v0.1/servers", get(list_servers))
            .route("/api/agents", get(list_agents))
            .with_state(self.clone())
    }
}

#[derive(Deserialize)]
struct Page {
    limit: Option<usize>,
    offset: Option<usize>,
    cursor: Option<String>,
    version: Option<String>,
    updated_since: Option<String>,
    #[serde(default)]
    include_deleted: bool,
}

async fn list_servers(State(registry): State<StandInRegistry>, Query(page): Query<Page>) -> Json<Value> {
    let wanted = |entry: &Value| {
        let meta = &entry["_meta"][OFFICIAL];
        (page.version.as_deref() != Some("latest") || meta["isLatest"] != false)
            && (page.include_deleted || page.updated_since.is_some() || meta["status"] != "deleted")
            && page.updated_since.as_deref().is_none_or(|since| meta["updatedAt"].as_str() >= Some(since))
    };
    let (servers, limit) = (registry.servers.lock(), page.limit.unwrap_or(30).min(LARGEST_PAGE));
    let after_cursor = servers.iter().filter(|(key, entry)| Some(*key) > page.cursor.as_ref() && wanted(entry));
    let (keys, entries): (Vec<&String>, Vec<&Value>) = after_cursor.take(limit).unzip();
    Json(
        json!({"servers": entries, "metadata": {"count": entries.len(), "nextCursor": keys.last().filter(|_| keys.len() == limit)}}),
    )
}

async fn list_agents(State(registry): State<StandInRegistry>, Query(page): Query<Page>) -> Json<Value> {
    let (agents, limit, offset) =
        (registry.agents.lock(), page.limit.unwrap_or(50).min(LARGEST_PAGE), page.offset.unwrap_or(0));
    Json(
        json!({"agents": agents.iter().skip(offset).take(limit).collect::<Vec<_>>(), "total": agents.len(), "limit": limit, "offset": offset}),
    )
}
