//! An A2A agent that echoes messages and keeps no tasks.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Offer, origin, rpc_reply};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum A2aDialect {
    V0_3,
    V1JsonRpc,
    V1HttpJson,
}

#[derive(Debug, Clone, Copy)]
pub struct A2aAgent {
    pub name: &'static str,
    pub description: &'static str,
    pub skills: &'static [Offer],
    /// What its card says.
    pub declares: A2aDialect,
    /// What its endpoint speaks, if it is there at all.
    pub speaks: Option<A2aDialect>,
    /// Whether its card declares a bearer token.
    pub secured: bool,
}

impl A2aAgent {
    pub const PATH: &str = "/a2a";
    pub const CARD_PATH: &str = "/.well-known/agent-card.json";

    pub fn new(name: &'static str, description: &'static str, dialect: A2aDialect, skills: &'static [Offer]) -> Self {
        Self { name, description, skills, declares: dialect, speaks: Some(dialect), secured: false }
    }

    pub fn card(&self, origin: &str) -> Value {
        let skills: Vec<Value> = self
            .skills
            .iter()
            .map(|(name, description)| json!({"id": name, "name": name, "description": description, "tags": ["demo"]}))
            .collect();
        let mut card = json!({
            "name": self.name, "description": self.description, "version": "1.0.0", "capabilities": {},
            "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"], "skills": skills,
        });
        let url = format!("{origin}{}", Self::PATH);
        let scheme = if self.declares == A2aDialect::V0_3 {
            (card["url"], card["protocolVersion"]) = (json!(url), json!("0.3.0"));
            json!({"type": "http", "scheme": "bearer"})
        } else {
            let binding = if self.declares == A2aDialect::V1HttpJson { "HTTP+JSON" } else { "JSONRPC" };
            card["supportedInterfaces"] = json!([{"url": url, "protocolBinding": binding, "protocolVersion": "1.0"}]);
            json!({"httpAuthSecurityScheme": {"scheme": "bearer"}})
        };
        if self.secured {
            card["securitySchemes"] = json!({"token": scheme});
        }
        card
    }

    pub fn router(self) -> Router {
        let card = get(async |State(agent): State<Self>, headers: HeaderMap| Json(agent.card(&origin(&headers))));
        let router = Router::new().route(Self::CARD_PATH, card);
        let router = match self.speaks {
            None => router,
            Some(A2aDialect::V1HttpJson) => router
                .route("/a2a/tasks/{id}", get(no_such_task))
                .route("/a2a/message:send", post(async |Json(params): Json<Value>| Json(echo_v1(&params)))),
            Some(_) => router.route(Self::PATH, post(json_rpc)),
        };
        router.with_state(self)
    }
}

async fn json_rpc(State(agent): State<A2aAgent>, Json(request): Json<Value>) -> Json<Value> {
    let params = &request["params"];
    let outcome = match (request["method"].as_str().unwrap_or_default(), agent.speaks == Some(A2aDialect::V0_3)) {
        ("tasks/get", true) | ("GetTask", false) => Err((-32001, "Task not found")),
        ("message/send", true) => Ok(
            json!({"kind": "message", "messageId": Uuid::new_v4().to_string(), "role": "agent", "parts": params["message"]["parts"]}),
        ),
        ("SendMessage", false) => Ok(echo_v1(params)),
        _ => Err((-32601, "Method not found")),
    };
    Json(rpc_reply(&request, outcome))
}

fn echo_v1(params: &Value) -> Value {
    json!({"message": {"messageId": Uuid::new_v4().to_string(), "role": "ROLE_AGENT", "parts": params["message"]["parts"]}})
}

async fn no_such_task() -> (StatusCode, Json<Value>) {
    let detail = json!({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "TASK_NOT_FOUND", "domain": "a2a-protocol.org"});
    (
        StatusCode::NOT_FOUND,
        Json(json!({"error": {"code": 404, "status": "NOT_FOUND", "message": "Task not found", "details": [detail]}})),
    )
}
