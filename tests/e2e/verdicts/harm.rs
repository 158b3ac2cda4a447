//! What a probe sends, and what it leaves behind.

use std::sync::{Arc, Mutex};

use assay_testkit::{Peer, serve};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::middleware::map_request;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::mocks::{always, greeting, mcp, mcp_on, status};
use super::oracle;
use crate::binary::Assay;
use crate::http::Site;

/// Each request's JSON-RPC method, or else its HTTP method.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    async fn of(server: Router) -> (Self, String) {
        let log = Self::default();
        let lines = log.0.clone();
        let note = move |request: Request| {
            let lines = lines.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = to_bytes(body, usize::MAX).await.unwrap();
                let call: Value = serde_json::from_slice(&body).unwrap_or_default();
                lines.lock().unwrap().push(call["method"].as_str().unwrap_or(head.method.as_str()).to_owned());
                Request::from_parts(head, Body::from(body))
            }
        };
        (log, serve(server.layer(map_request(note))).await + "/mcp")
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

/// A server of this revision, whose sessions have this id.
fn with_sessions(revision: &'static str, id: &'static str) -> Router {
    mcp_on("initialize", move |call| {
        let mut greeting = greeting(json!({"tools": {}}));
        greeting["protocolVersion"] = json!(revision);
        ([("mcp-session-id", id)], call.result(greeting)).into_response()
    })
}

/// The requests of a first probe and of a second.
async fn first_and_steady(server: Router) -> [String; 2] {
    let (assay, (log, url)) = (Assay::new().await, Log::of(server).await);
    assay.json(&format!("add {url} --name watched")).await;
    assay.json("probe").await;
    let first = log.take();
    assay.json("probe").await;
    [first, log.take()]
}

#[tokio::test]
async fn only_a_first_probe_makes_the_extra_requests() {
    let [first, steady] = first_and_steady(with_sessions("2025-11-25", "s-1")).await;
    assert_eq!(first, "initialize server/discover notifications/initialized tools/list ping ping ping GET DELETE");
    assert_eq!(steady, "initialize notifications/initialized tools/list DELETE");

    let [first, steady] = first_and_steady(mcp(|call| Some(call.result(call.stateless_result()?)))).await;
    assert_eq!(first, "initialize server/discover tools/list notifications/initialized tools/list GET");
    assert_eq!(steady, "server/discover tools/list");
}

#[tokio::test]
async fn an_extra_check_that_fails_is_made_on_every_probe() {
    let [_, steady] = first_and_steady(mcp(|_| None).route("/mcp", axum::routing::get(async || status(404)))).await;
    assert_eq!(steady, "initialize notifications/initialized tools/list GET");
}

#[tokio::test]
async fn an_old_server_gets_no_unknown_method_and_pythons_keeps_its_session() {
    let [first, _] = first_and_steady(with_sessions("2025-03-26", "s-1")).await;
    assert_eq!(first, "initialize notifications/initialized tools/list ping ping ping GET DELETE");
    let probes = first_and_steady(with_sessions("2025-03-26", "0123456789abcdef0123456789abcdef")).await;
    assert_eq!(probes, ["initialize notifications/initialized tools/list"; 2]);
}

#[tokio::test]
async fn a_server_that_fails_or_asks_for_a_rest_gets_no_unknown_method() {
    let assay = Assay::new().await;
    for (server, expected) in
        [(always(status(500)), "initialize GET"), (always((status(522), [("retry-after", "120")])), "initialize")]
    {
        let (log, url) = Log::of(server).await;
        assay.run(&format!("check {url} --protocol mcp")).await;
        assert_eq!(log.take(), expected);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the official SDKs"]
async fn peers_that_die_easily_still_work_after_ten_checks() {
    let assay = Assay::new().await;
    for launcher in ["mcp_py.py stateless", "mcp_fastmcp.py"] {
        let peer = Peer::start("fragile", launcher).await;
        let url = format!("{}/mcp", peer.origin);
        for _ in 0..10 {
            assert_eq!(assay.json(&format!("check {url}")).await["status"], "operational", "{launcher}");
        }
        // Nor may a wrong listing kill it.
        assay.run(&format!("check {url} --protocol a2a")).await;
        assert!(oracle::typescript_works(&url).await, "{launcher}");
    }
}

#[tokio::test]
#[ignore = "needs the official SDKs"]
async fn peers_whose_sessions_cannot_be_closed_hold_only_one() {
    let (assay, peer) = (Assay::new().await, Peer::start("oldest", "mcp_py.py").await);
    assay.json(&format!("add {}/mcp/", peer.origin)).await;
    for _ in 0..5 {
        assert_eq!(assay.json("probe").await["statuses"], json!({"operational": 1}));
    }
    assert_eq!(Site { url: peer.origin.clone(), token: None }.get("/sessions").await.json()["open"], 1);
}
