//! Replicas that do not share their sessions.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::extract::ConnectInfo;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::mocks::{Call, status};
use super::{Case, started};

/// How a balancer finds the replica that has a session.
#[derive(Clone, Copy)]
enum Affinity {
    Cookie,
    Connection,
    None,
}

async fn balanced(affinity: Affinity) -> String {
    // The client's address for the connection on which each session was opened.
    let sessions = Arc::new(Mutex::new(HashMap::<String, SocketAddr>::new()));
    let answer =
        async move |ConnectInfo(peer): ConnectInfo<SocketAddr>, headers: HeaderMap, Json(json): Json<Value>| {
            let (call, mut sessions) = (Call { json, headers }, sessions.lock().unwrap());
            if call.is("initialize") {
                let id = format!("session-{}", sessions.len());
                sessions.insert(id.clone(), peer);
                let cookie = matches!(affinity, Affinity::Cookie).then_some([("set-cookie", "replica=a; Path=/")]);
                return ([("mcp-session-id", id)], cookie, call.result(call.mcp_result().unwrap())).into_response();
            }
            let opened_on = call.headers.get("mcp-session-id").and_then(|id| sessions.get(id.to_str().unwrap()));
            let is_found = match affinity {
                Affinity::Cookie => call.headers.get("cookie").is_some_and(|cookie| cookie == "replica=a"),
                Affinity::Connection => opened_on == Some(&peer),
                Affinity::None => false,
            };
            if is_found {
                in_session(&call)
            } else {
                (status(404), call.error(-32001, "Session not found")).into_response()
            }
        };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let router = Router::new().route("/mcp", post(answer));
    tokio::spawn(async { axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>()).await });
    url
}

fn in_session(call: &Call) -> Response {
    match call.json.get("id") {
        None => status(202).into_response(),
        Some(_) => call.result(call.mcp_result().unwrap_or(json!({}))),
    }
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        started("Replicas that are told apart by a cookie", "degraded mcp.session_affinity", balanced(Affinity::Cookie)).saying("cookie"),
        started("Replicas that are told apart by the connection", "degraded mcp.session_affinity", balanced(Affinity::Connection)).saying("second connection").untried(),
        started("Replicas that never find a session", "reachable mcp.session_affinity", balanced(Affinity::None)),
    ]
}
