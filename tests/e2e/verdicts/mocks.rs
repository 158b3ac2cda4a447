//! Correct servers that a case bends in one place.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

pub const CARD: &str = "/.well-known/agent-card.json";
pub const OLD_CARD: &str = "/.well-known/agent.json";

/// One JSON-RPC request.
pub struct Call {
    pub json: Value,
    pub headers: HeaderMap,
}

impl Call {
    pub fn is(&self, method: &str) -> bool {
        self.json["method"] == method
    }

    pub fn envelope(&self, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": self.json["id"], "result": result})
    }

    pub fn result(&self, result: Value) -> Response {
        Json(self.envelope(result)).into_response()
    }

    pub fn error(&self, code: i64, message: &str) -> Response {
        Json(json!({"jsonrpc": "2.0", "id": self.json["id"], "error": {"code": code, "message": message}}))
            .into_response()
    }

    /// What a correct agent of A2A 1.0 answers.
    pub fn in_a2a_1(&self) -> Response {
        if self.is("SendMessage") {
            self.result(json!({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Hi."}]}}))
        } else {
            self.error(-32001, "Task not found")
        }
    }

    /// What a correct server of MCP 2026-07-28 answers, if that is how it was asked.
    pub fn stateless_result(&self) -> Option<Value> {
        self.headers.get("mcp-method")?;
        let mut result = match self.json["method"].as_str()? {
            "server/discover" => json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}),
            "tools/call" => json!({"content": []}),
            _ => self.mcp_result()?,
        };
        (result["resultType"], result["ttlMs"], result["cacheScope"]) = (json!("complete"), json!(0), json!("public"));
        Some(result)
    }

    /// What a correct MCP server of the handshake era answers.
    pub fn mcp_result(&self) -> Option<Value> {
        match self.json["method"].as_str()? {
            "initialize" => Some(greeting(json!({"tools": {}}))),
            "tools/list" => Some(json!({"tools": [tool("echo")]})),
            _ => None,
        }
    }
}

pub fn greeting(capabilities: Value) -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": {"name": "mock", "version": "1"}})
}

pub fn tool(name: &str) -> Value {
    json!({"name": name, "description": "A tool.", "inputSchema": {"type": "object"}})
}

pub fn rpc(path: &str, answer: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Router {
    let answer = Arc::new(answer);
    Router::new()
        .route(path, post(async move |headers: HeaderMap, Json(json): Json<Value>| answer(&Call { json, headers })))
}

/// An MCP server at `/mcp`. `bend` answers first, where it wants to.
pub fn mcp(bend: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> Router {
    rpc("/mcp", move |call| {
        let notified = || call.json["id"].is_null().then(|| StatusCode::ACCEPTED.into_response());
        bend(call)
            .or_else(notified)
            .or_else(|| call.mcp_result().map(|result| call.result(result)))
            .unwrap_or_else(|| call.error(-32601, "Method not found"))
    })
}

/// An MCP server that answers one method in its own way.
pub fn mcp_on(method: &'static str, answer: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Router {
    mcp(move |call| call.is(method).then(|| answer(call)))
}

/// An A2A 0.3 endpoint at `/rpc`. `bend` answers first, where it wants to.
pub fn a2a(bend: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> Router {
    rpc("/rpc", move |call| {
        bend(call).unwrap_or_else(|| {
            if call.is("tasks/get") {
                call.error(-32001, "Task not found")
            } else if call.is("message/send") {
                call.result(json!({"kind": "message", "messageId": "m", "role": "agent", "parts": [{"kind": "text", "text": "Hi."}]}))
            } else {
                call.error(-32601, "Method not found")
            }
        })
    })
}

/// A 0.3 card at `path` that names `/rpc`, after `edit` has had it and the origin.
pub fn card(path: &str, edit: impl Fn(&mut Value, &str) + Send + Sync + 'static) -> Router {
    let edit = Arc::new(edit);
    Router::new().route(path, get(async move |headers: HeaderMap| {
        let origin = format!("http://{}", headers["host"].to_str().unwrap());
        let mut card = json!({
            "name": "Mock", "description": "An agent.", "version": "1", "protocolVersion": "0.3.0", "url": format!("{origin}/rpc"),
            "capabilities": {}, "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
            "skills": [{"id": "echo", "name": "Echo", "description": "Repeats.", "tags": ["test"]}],
        });
        edit(&mut card, &origin);
        Json(card)
    }))
}

pub fn good_card() -> Router {
    card(CARD, |_, _| {})
}

/// Gives every request the same reply.
pub fn always<R: IntoResponse + Clone + Send + Sync + 'static>(reply: R) -> Router {
    Router::new().fallback(async move || reply)
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap()
}

pub fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    ([("content-type", content_type)], body.into()).into_response()
}

/// `first`, and then `piece` without end, `every` so often.
pub fn endless(first: String, piece: impl Into<Bytes>, every: Duration) -> Body {
    let pieces = stream::repeat(piece.into()).then(move |piece| async move {
        tokio::time::sleep(every).await;
        piece
    });
    Body::from_stream(stream::once(async { Bytes::from(first) }).chain(pieces).map(Ok::<_, Infallible>))
}

/// A reply that says nothing more after `first`.
pub fn stalled(first: String) -> Body {
    endless(first, " ", Duration::from_secs(3600))
}

/// A reply whose connection breaks after its first byte.
pub fn cut_short() -> Body {
    Body::from_stream(stream::iter([Ok("{"), Err(std::io::Error::other("cut short"))]))
}
