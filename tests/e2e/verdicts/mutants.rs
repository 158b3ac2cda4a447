//! Servers that differ from a correct one in a single field of a single reply.

use std::fmt;
use std::sync::Arc;

use assay_model::Protocol;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::mocks::CARD;
use super::oracle::Server;

pub const TOOL: &str = "forecast";
/// Every reply of the correct servers, with every field that its type has.
const CORRECT: &str = include_str!("correct.json");
const ENVELOPE: &str = "envelope";

#[derive(Debug, Clone)]
pub struct Mutant {
    /// A key of `correct.json`, such as `mcp`.
    pub server: String,
    /// A key under that, such as `tools/list`.
    pub reply: String,
    pub pointer: String,
    pub change: Change,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    Null,
    Missing,
    OtherType,
    /// A number or a boolean, as text.
    Quoted,
    /// One more member or item, or one more word.
    Extra,
}

pub fn all() -> Vec<Mutant> {
    let correct: Value = CORRECT.parse().unwrap();
    let mut mutants = Vec::new();
    for (server, replies) in correct.as_object().unwrap() {
        for (reply, json) in replies.as_object().unwrap() {
            let mut fields = Vec::new();
            collect_fields(json, String::new(), &mut fields);
            for (pointer, value) in fields {
                let changes = Change::fitting(&pointer, value).into_iter();
                mutants.extend(changes.map(|change| Mutant {
                    server: server.clone(),
                    reply: reply.clone(),
                    pointer: pointer.clone(),
                    change,
                }));
            }
        }
    }
    mutants
}

fn collect_fields<'a>(json: &'a Value, pointer: String, fields: &mut Vec<(String, &'a Value)>) {
    for (key, member) in json.as_object().into_iter().flatten() {
        collect_fields(member, format!("{pointer}/{}", key.replace('/', "~1")), fields);
    }
    for (position, item) in json.as_array().into_iter().flatten().enumerate() {
        collect_fields(item, format!("{pointer}/{position}"), fields);
    }
    fields.push((pointer, json));
}

impl Change {
    fn fitting(pointer: &str, value: &Value) -> Vec<Self> {
        match value {
            _ if pointer.is_empty() => vec![Self::None, Self::Extra],
            Value::Bool(_) | Value::Number(_) => vec![Self::Null, Self::Missing, Self::OtherType, Self::Quoted],
            _ => vec![Self::Null, Self::Missing, Self::OtherType, Self::Extra],
        }
    }

    fn apply(self, json: &mut Value, pointer: &str) {
        let Some(field) = json.pointer_mut(pointer) else { return };
        match (self, &mut *field) {
            (Self::None, _) => {}
            (Self::Null, _) => *field = Value::Null,
            (Self::Missing, _) => {
                let (parent, key) = pointer.rsplit_once('/').unwrap();
                match json.pointer_mut(parent).unwrap() {
                    Value::Array(items) => drop(items.remove(key.parse().unwrap())),
                    parent => drop(parent.as_object_mut().unwrap().remove(&key.replace("~1", "/"))),
                }
            }
            (Self::OtherType, Value::String(_)) => *field = json!(7),
            (Self::OtherType, Value::Array(_)) => *field = json!({"some": "thing"}),
            (Self::OtherType, _) => *field = json!("something"),
            (Self::Quoted, Value::String(_)) => {}
            (Self::Quoted, _) => *field = json!(field.to_string()),
            (Self::Extra, Value::String(text)) => text.push_str("-extra"),
            (Self::Extra, Value::Array(items)) => items.push(json!(7)),
            (Self::Extra, _) => field["extra"] = json!(7),
        }
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {:?}", self.server, self.reply, self.pointer, self.change)
    }
}

impl Mutant {
    /// `base` is where `router` serves it.
    pub fn for_clients(&self, base: &str) -> Server {
        if self.server.starts_with("mcp") {
            let tool = (self.reply == "tools/call").then(|| TOOL.to_owned());
            Server { tool, ..Server::new(format!("{base}/mcp"), Protocol::Mcp) }
        } else {
            Server { is_a2a_1: self.server == "a2a-1.0", ..Server::new(base.to_owned(), Protocol::A2a) }
        }
    }

    /// What `assay check` needs to be shown this reply.
    pub fn options(&self) -> String {
        match self.reply.as_str() {
            "tools/call" => format!("--tool {TOOL}"),
            "message" | "task" => "--message hello".to_owned(),
            _ => String::new(),
        }
    }
}

struct Farm {
    correct: Value,
    mutants: Vec<Mutant>,
}

/// Serves each mutant under its position, as `/17/mcp`.
pub fn router(mutants: Vec<Mutant>) -> Router {
    Router::new()
        .route(&format!("/{{position}}{CARD}"), get(card))
        .route("/{position}/mcp", post(answer))
        .route("/{position}/rpc", post(answer))
        .with_state(Arc::new(Farm { correct: CORRECT.parse().unwrap(), mutants }))
}

impl Farm {
    fn reply(&self, mutant: &Mutant, server: &str, name: &str) -> Option<Value> {
        let mut reply = self.correct[server].get(name)?.clone();
        // The TypeScript client forgets the output schemas of all but the last page.
        if mutant.reply == "tools/call" {
            Change::Missing.apply(&mut reply, "/nextCursor");
        }
        if mutant.server == server && mutant.reply == name {
            mutant.change.apply(&mut reply, &mutant.pointer);
        }
        Some(reply)
    }

    /// The `result` or `error` of a request, by that name.
    fn outcome(&self, mutant: &Mutant, request: &Value) -> (&'static str, Value) {
        let is_stateless = request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string();
        let server = if mutant.server == "mcp-stateless" && !is_stateless { "mcp" } else { &mutant.server };
        let name = match (server, request["method"].as_str().unwrap_or_default()) {
            ("a2a-0.3", "tasks/get") | ("a2a-1.0", "GetTask") => {
                return ("error", self.reply(mutant, server, "not-found").unwrap());
            }
            ("a2a-0.3", "message/send") | ("a2a-1.0", "SendMessage") if mutant.reply == "task" => "task",
            ("a2a-0.3", "message/send") | ("a2a-1.0", "SendMessage") => "message",
            (_, "tools/list") if !request["params"]["cursor"].is_null() => {
                return ("result", json!({"tools": []}));
            }
            (_, method) => method,
        };
        let unknown = ("error", json!({"code": -32601, "message": "Method not found"}));
        self.reply(mutant, server, name).map_or(unknown, |result| ("result", result))
    }
}

async fn card(State(farm): State<Arc<Farm>>, Path(position): Path<usize>, headers: HeaderMap) -> Response {
    let mutant = &farm.mutants[position];
    let Some(card) = farm.reply(mutant, &mutant.server, "card") else { return StatusCode::NOT_FOUND.into_response() };
    let base = format!("http://{}/{position}", headers["host"].to_str().unwrap());
    Json(card.to_string().replace("BASE", &base).parse::<Value>().unwrap()).into_response()
}

async fn answer(State(farm): State<Arc<Farm>>, Path(position): Path<usize>, Json(request): Json<Value>) -> Response {
    let Some(id) = request.get("id") else { return StatusCode::ACCEPTED.into_response() };
    let mutant = &farm.mutants[position];
    let (member, outcome) = farm.outcome(mutant, &request);
    let mut envelope = json!({"jsonrpc": "2.0", "id": id, member: outcome});
    if mutant.reply == ENVELOPE {
        mutant.change.apply(&mut envelope, &mutant.pointer.replace("result", member));
    }
    Json(envelope).into_response()
}
