use std::sync::LazyLock;

use assay_demo::{A2aAgent, A2aDialect};
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::{any, get};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::mocks::{CARD, Call, OLD_CARD, a2a, card, good_card, stalled, status, typed};
use super::{Case, case};
use crate::commands::translator;

const OLD_PATH: &str = "Some clients can use it if they are given the card's own URL";
const UNSENT: &str = "Without a message, it cannot be told from a JSON-RPC server that is no agent";

static KEY: LazyLock<Ed25519KeyPair> = LazyLock::new(|| Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap());

/// A working endpoint behind an edited card.
fn carded(name: &'static str, verdict: &'static str, edit: fn(&mut Value, &str)) -> Case {
    case(name, verdict, "", card(CARD, edit).merge(a2a(|_| None)))
}

/// A good card in front of a bent endpoint.
fn behaving(name: &'static str, verdict: &'static str, bend: fn(&Call) -> Option<axum::response::Response>) -> Case {
    case(name, verdict, "", good_card().merge(a2a(bend)))
}

fn speaking(declares: A2aDialect, speaks: A2aDialect) -> Router {
    A2aAgent { declares, speaks: Some(speaks), ..translator() }.router()
}

fn remove(card: &mut Value, fields: &[&str]) {
    card.as_object_mut().unwrap().retain(|field, _| !fields.contains(&field.as_str()));
}

fn as_v1(card: &mut Value, interfaces: Value) {
    remove(card, &["url", "protocolVersion"]);
    card["supportedInterfaces"] = interfaces;
}

/// A card signed as it stands, and then changed by `after`.
fn signed(after: fn(&mut Value)) -> Router {
    let keys =
        json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": "k", "x": URL_SAFE_NO_PAD.encode(KEY.public_key())}]});
    let sign = move |card: &mut Value, origin: &str| {
        remove(card, &["capabilities"]);
        let protected =
            URL_SAFE_NO_PAD.encode(json!({"alg": "EdDSA", "kid": "k", "jku": format!("{origin}/keys")}).to_string());
        let signature = KEY.sign(format!("{protected}.{}", URL_SAFE_NO_PAD.encode(card.to_string())).as_bytes());
        (card["capabilities"], card["signatures"]) =
            (json!({}), json!([{"protected": protected, "signature": URL_SAFE_NO_PAD.encode(signature)}]));
        after(card);
    };
    card(CARD, sign).route("/keys", get(async move || Json(keys))).merge(a2a(|_| None))
}

fn task(call: &Call, state: &str) -> axum::response::Response {
    call.result(json!({"kind": "task", "id": "t1", "contextId": "c1", "status": {"state": state}}))
}

fn reply() -> Value {
    json!({"kind": "message", "messageId": "m", "role": "agent", "parts": [{"kind": "text", "text": "Hi."}]})
}

fn streaming_only() -> Router {
    card(CARD, |card, _| card["capabilities"]["streaming"] = json!(true)).merge(a2a(|call| {
        if !call.is("message/stream") {
            return Some((status(400), Json(json!({"detail": "method: Input should be 'message/stream'"}))).into_response());
        }
        let working = json!({"kind": "task", "id": "t1", "contextId": "c1", "status": {"state": "working"}});
        let done = json!({"kind": "status-update", "taskId": "t1", "contextId": "c1", "final": true, "status": {"state": "completed"}});
        Some(typed("text/event-stream", [working, done].map(|event| format!("data: {}\n\n", call.envelope(event))).concat()))
    }))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        case("1.0 over JSON-RPC", "operational", "", speaking(A2aDialect::V1JsonRpc, A2aDialect::V1JsonRpc)).and(|report| report["protocol_version"] == "1.0").of_a2a_1(),
        case("1.0 over HTTP+JSON", "operational", "/a2a", speaking(A2aDialect::V1HttpJson, A2aDialect::V1HttpJson)).and(|report| report["transport"] == "http-json").of_a2a_1(),
        case("1.0 with a tenant", "operational", "", card(CARD, |card, origin| as_v1(card, json!([{"url": format!("{origin}/rpc"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0", "tenant": "acme"}])))
            .merge(a2a(|call| Some(if call.json["params"]["tenant"] == "acme" && call.headers["a2a-version"] == "1.0" { call.in_a2a_1() } else { call.error(-32602, "No tenant") })))).of_a2a_1(),
        case("0.3, given the URL of its card", "operational", CARD, good_card().merge(a2a(|_| None))).and(|report| report["skills"][0]["name"] == "Echo"),
        case("0.2, at the old path only (report 9)", "degraded a2a.card_path", "", card(OLD_CARD, |card, _| remove(card, &["protocolVersion"])).merge(a2a(|_| None))).and(|report| report["protocol_version"] == "0.2").because(OLD_PATH),
        case("0.1", "degraded a2a.card_field", "", card(OLD_CARD, |card, _| { remove(card, &["protocolVersion", "description", "defaultInputModes"]); card["authentication"] = json!({"schemes": []}); }).merge(a2a(|_| None))).and(|report| report["protocol_version"] == "0.1").because(OLD_PATH),
        case("0.3, at the old path only", "degraded a2a.card_path", "", card(OLD_CARD, |_, _| {}).merge(a2a(|_| None))).because(OLD_PATH),
        case("Under a prefix, with 405 at the root (report 9)", "operational", "/agents/b", Router::new().nest("/agents/b", card(CARD, |card, origin| card["url"] = json!(format!("{origin}/agents/b/rpc"))).merge(a2a(|_| None))).fallback(async || status(405))),
        case("At a path, with 403 under it and its card at the origin", "operational", "/rpc", good_card().merge(a2a(|_| None)).fallback(async || status(403))),
        case("Behind a web app that answers every other path", "operational", "/rpc", good_card().merge(a2a(|_| None)).fallback(async || Html("<html>"))),
        case("Signed without its empty fields, as Python signs (report 11)", "operational", "", signed(|_| {})).and(|report| report["card_signature"] == "verified"),
        case("Changed after it was signed", "operational a2a.signature_unverified", "", signed(|card| card["name"] = json!("Other"))).and(|report| report["card_signature"] == "unverified"),
        case("Security scheme unwrapped and full of nulls (report 13)", "operational a2a.card_null", "", card(CARD, |card, origin| {
            as_v1(card, json!([{"url": format!("{origin}/rpc"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0", "tenant": null}]));
            card["securitySchemes"] = json!({"token": {"scheme": "bearer", "description": null}});
        }).merge(a2a(|call| Some(call.in_a2a_1())))).and(|report| report["findings"][1]["code"] == "a2a.security_scheme").of_a2a_1(),
        carded("Declares x402 in its card", "operational", |card, _| card["capabilities"]["extensions"] = json!([{"uri": "https://github.com/google-a2a/a2a-x402/v0.1"}])).and(|report| report["payment"]["declared"] == true),
        carded("Declares streaming that it lacks", "operational a2a.capability", |card, _| card["capabilities"]["streaming"] = json!(true)),
        carded("Declares a login that it does not enforce", "operational a2a.auth_unenforced", |card, _| (card["securitySchemes"], card["security"]) = (json!({"t": {"type": "http", "scheme": "bearer"}}), json!([{"t": []}]))),
        behaving("Uses its own code for an unknown task", "operational a2a.error_code", |call| (!call.is("message/send")).then(|| call.error(-32000, "No such task"))),
        behaving("Sends its errors with HTTP 404", "operational", |call| (!call.is("message/send")).then(|| (status(404), call.error(-32001, "Task not found")).into_response())),
        behaving("Finishes a real task after a while", "operational", |call| (call.is("message/send") || call.json["params"]["id"] == "t1").then(|| task(call, if call.is("tasks/get") { "completed" } else { "working" }))).with("--message hi").and(|report| report["timed_call"]["kind"] == "real" && report["timed_call"]["outcome"] == "completed"),
        behaving("Answers a real message in an undeclared mode", "operational a2a.output_mode", |call| call.is("message/send").then(|| call.result(json!({"kind": "message", "messageId": "m", "role": "agent", "parts": [{"kind": "data", "data": {}}]})))).with("--message hi"),
        behaving("Fails a real task", "degraded call.failed", |call| call.is("message/send").then(|| task(call, "failed"))).with("--message hi").because("The clients deliver the failure, and the task is still not done"),
        behaving("Answers a real message in its own format", "reachable a2a.reply_shape", |call| call.is("message/send").then(|| call.result(json!({"reply": "hi"})))).with("--message hi"),
        case("Claims 1.0 and speaks 0.3 (report 10)", "reachable a2a.version_mismatch", "", speaking(A2aDialect::V1JsonRpc, A2aDialect::V0_3)).and(|report| report["protocol_version"] == "0.3").of_a2a_1(),
        case("Claims 0.3 and speaks 1.0", "reachable a2a.version_mismatch", "", speaking(A2aDialect::V0_3, A2aDialect::V1JsonRpc)),
        carded("Advertises `0.0.0.0` (report 8)", "reachable a2a.card_address", |card, _| card["url"] = json!("http://0.0.0.0:8000/rpc")),
        carded("Advertises a relative URL", "reachable a2a.card_address", |card, _| card["url"] = json!("/rpc")),
        carded("Lacks required fields", "degraded a2a.card_field", |card, _| remove(card, &["version", "skills"])),
        carded("Prefers a dead interface to a live one", "degraded a2a.interface_dead", |card, origin| (card["url"], card["additionalInterfaces"]) = (json!(format!("{origin}/gone")), json!([{"url": format!("{origin}/rpc"), "transport": "JSONRPC"}]))),
        case("Has no card", "reachable a2a.card_missing", "/rpc", a2a(|_| None)),
        behaving("Cannot get tasks at all", "degraded a2a.task_lookup", |call| (!call.is("message/send")).then(|| call.error(-32601, "Method not found"))).because(UNSENT),
        behaving("Refuses all but messages, with a code of its own", "degraded a2a.task_lookup", |call| (!call.is("message/send")).then(|| (status(400), call.error(-32000, "Unsupported method")).into_response())).because(UNSENT),
        behaving("Lets its web framework say that a task is unknown", "operational rpc.envelope", |call| (!call.is("message/send")).then(|| (status(404), Json(json!({"detail": "Task not found"}))).into_response())),
        behaving("Invents any task that it is asked for", "degraded a2a.task_lookup", |call| Some(task(call, "completed"))).because(UNSENT),
        case("A good card, and 404 at its endpoint", "reachable http.not_protocol", "", good_card()),
        case("A good card, and a web page at its endpoint", "reachable http.not_protocol", "", good_card().route("/rpc", any(async || Html("<html>")))),
        behaving("A good card, and 502 at its endpoint", "reachable http.server_error", |_| Some(status(502).into_response())),
        behaving("A good card, and an internal error", "reachable rpc.error", |call| Some(call.error(-32603, "Internal error"))),
        behaving("A good card, and an endpoint that hangs", "reachable net.timeout", |_| Some(typed("application/json", stalled(String::new())))).impatient(),
        case("A good card, and a closed port", "reachable net.connect", "", card(CARD, |card, _| card["url"] = json!(format!("http://127.0.0.1:{}/", assay_testkit::free_port())))).with("--allow 127.0.0.1"),
        case("Advertises `0.0.0.0`, and has no endpoint (report 8)", "reachable a2a.card_address", "", card(CARD, |card, _| card["url"] = json!("http://0.0.0.0:8000/"))),
        case("HTTP+JSON with only a router's own 404", "reachable http.not_protocol", "", card(CARD, |card, _| card["preferredTransport"] = json!("HTTP+JSON")).fallback(async || (status(404), Json(json!({"message": "Route GET:/rpc/v1/tasks/x not found"}))))),
        case("A gateway that denies the card, and 502 at the endpoint", "offline http.server_error", "/rpc", a2a(|_| Some(status(502).into_response())).fallback(async || (status(403), Json(json!({"message": "No such route"}))))),
        case("Gone, on a host whose own card is a neighbour's", "reachable http.not_protocol", "/deleted/mcp", good_card().merge(a2a(|_| None))).and(|report| report["findings"][1]["code"] == "a2a.card_nearby"),
        case("A card that answers 500", "reachable http.not_protocol", "", Router::new().route(CARD, get(async || status(500)))).and(|report| report["findings"][1]["code"] == "a2a.card_missing"),
        behaving("A gateway that uses -32001 for its own time-out", "reachable http.server_error", |call| Some((status(504), call.error(-32001, "Upstream timed out")).into_response())),
        case("Dead, on a host whose own card is a neighbour's", "offline http.server_error", "/agents/b", good_card().merge(a2a(|_| None)).route("/agents/b", any(async || status(503)))),
        carded("Offers only gRPC", "unknown unmeasured.grpc", |card, _| as_v1(card, json!([{"url": "agent.example:443", "protocolBinding": "GRPC", "protocolVersion": "1.0"}]))).and(|report| report["checks"][0]["passed"] == true).of_a2a_1(),
        carded("Points to a port that the operator did not name", "unknown unmeasured.address", |card, _| card["url"] = json!(format!("http://127.0.0.1:{}/", assay_testkit::free_port()))).saying("the card names another origin"),
        case("0.3, at a path that does not end in `.json`", "operational", "/agents/w/agentCard/v0.3", card("/agents/w/agentCard/v0.3", |_, _| {}).merge(a2a(|_| None))).and(|report| report["skills"][0]["name"] == "Echo"),
        case("1.0 with no skills", "operational a2a.card_field", "", card(CARD, |card, origin| { as_v1(card, json!([{"url": format!("{origin}/rpc"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}])); card["skills"] = json!([]); }).merge(a2a(|call| Some(call.in_a2a_1())))).of_a2a_1(),
        case("Claims 1.0 in a card of the older form", "operational a2a.interface_field", "", card(CARD, |card, _| card["protocolVersion"] = json!("1.0")).merge(a2a(|call| Some(call.in_a2a_1())))).of_a2a_1(),
        carded("States version 0.2.6", "degraded a2a.old_version", |card, _| card["protocolVersion"] = json!("0.2.6")),
        carded("Spells its binding in lower case", "degraded a2a.binding", |card, _| card["preferredTransport"] = json!("jsonrpc")),
        carded("Has nine skills with no description", "degraded a2a.skill_field", |card, _| card["skills"] = (0..9).map(|n| json!({"id": n.to_string(), "name": "S", "tags": []})).collect()).and(|report| report["findings"].as_array().unwrap().len() == 1 && report["findings"][0]["more"] == 8),
        case("Names an endpoint that redirects", "degraded http.redirected", "", card(CARD, |card, origin| card["url"] = json!(format!("{origin}/rpc/"))).merge(a2a(|_| None)).route("/rpc/", any(async || Redirect::temporary("/rpc")))),
        behaving("Fails on a numeric request id", "degraded rpc.request_id", |call| call.json["id"].is_number().then(|| (status(500), call.error(-32603, "Internal error")).into_response())),
        behaving("Fails on a string as request id", "degraded rpc.request_id", |call| call.json["id"].is_string().then(|| status(400).into_response())),
        behaving("Sends a null error beside a result", "degraded rpc.null_field", |call| call.is("message/send").then(|| Json(json!({"jsonrpc": "2.0", "id": call.json["id"], "error": null, "result": reply()})).into_response())).with("--message hi"),
        behaving("Cannot get tasks, and is sent a message", "operational a2a.task_lookup", |call| (!call.is("message/send")).then(|| call.error(-32601, "Method not found"))).with("--message hi"),
        behaving("Crashes on all but messages, and is sent one", "operational a2a.task_lookup", |call| (!call.is("message/send")).then(|| status(500).into_response())).with("--message hi"),
        case("Takes only streamed messages, and says so", "operational a2a.task_lookup", "", streaming_only()),
        case("Takes only streamed messages, and is sent one", "operational a2a.task_lookup", "", streaming_only()).with("--message hi").and(|report| report["timed_call"]["method"] == "message/stream" && report["timed_call"]["outcome"] == "completed"),
        case("A dead interface of 0.3 before a live one of 1.0", "operational", "", card(CARD, |card, origin| as_v1(card, json!([{"url": format!("{origin}/gone"), "protocolBinding": "JSONRPC", "protocolVersion": "0.3"}, {"url": format!("{origin}/rpc"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]))).merge(a2a(|call| Some(call.in_a2a_1())))).of_a2a_1(),
        case("1.0 in snake_case", "degraded a2a.card_field", "", card(CARD, |card, origin| { remove(card, &["url", "protocolVersion"]); card["supported_interfaces"] = json!([{"url": format!("{origin}/rpc"), "protocol_binding": "JSONRPC", "protocol_version": "1.0"}]); }).merge(a2a(|call| Some(call.in_a2a_1())))).of_a2a_1(),
        carded("An agent of 0.3 whose card says 1.0", "degraded a2a.version_mismatch", |card, _| card["protocolVersion"] = json!("1.0")),
        carded("Writes an empty object as PHP does", "degraded a2a.card_field", |card, _| card["capabilities"] = json!([])),
        behaving("Crashes only on a task that it does not know", "degraded a2a.task_lookup", |call| call.is("tasks/get").then(|| status(500).into_response())).because(UNSENT),
        behaving("Crashes on everything, naming a method in its traceback", "reachable http.server_error", |_| Some((status(500), "ImportError: SendMessage").into_response())),
    ]
}
