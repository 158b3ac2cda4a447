use std::convert::Infallible;

use assay_demo::{McpDialect, McpServer};
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Truth::{Broken, Flawed, Hidden, Works};
use super::mocks::{CARD, Call, always, card, greeting, mcp, mcp_on, stalled, status, tool, typed};
use super::{Case, Truth, case};

const EVENTS: &str = "text/event-stream";

fn at_mcp(name: &'static str, truth: Truth, verdict: &'static str, server: Router) -> Case {
    case(name, truth, verdict, "/mcp", server)
}

fn speaking(dialect: McpDialect) -> Router {
    McpServer::new("mock", dialect, &[("a", "A."), ("b", "B."), ("c", "C.")]).router()
}

fn listing(tools: Value) -> Router {
    mcp_on("tools/list", move |call| call.result(json!({"tools": tools})))
}

fn streaming(frame: fn(Value) -> String) -> Router {
    mcp(move |call| Some(typed(EVENTS, stalled(frame(call.envelope(call.mcp_result()?))))))
}

fn paged(page: fn(Option<&str>) -> Value) -> Router {
    mcp_on("tools/list", move |call| call.result(page(call.json["params"]["cursor"].as_str())))
}

fn greeting_with(capabilities: Value, then: fn(&Call) -> Option<axum::response::Response>) -> Router {
    mcp(move |call| if call.is("initialize") { Some(call.result(greeting(capabilities.clone()))) } else { then(call) })
}

fn tools(report: &Value) -> usize {
    report["skills"].as_array().unwrap().len()
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        at_mcp("Revision 2026-07-28, paged", Works, "operational", speaking(McpDialect::Stateless)).and(|report| report["protocol_version"] == "2026-07-28" && tools(report) == 3),
        at_mcp("Revision 2025-11-25", Works, "operational", speaking(McpDialect::Handshake("2025-11-25"))).and(|report| report["protocol_version"] == "2025-11-25"),
        at_mcp("Revision 2025-03-26", Works, "operational", speaking(McpDialect::Handshake("2025-03-26"))).and(|report| report["protocol_version"] == "2025-03-26"),
        case("Revision 2024-11-05 over HTTP+SSE", Works, "operational mcp.sse_deprecated", "/sse", speaking(McpDialect::Sse)).and(|report| report["transport"] == "sse" && tools(report) == 3),
        at_mcp("Answers a bare GET with 406 (report 1)", Works, "operational", mcp(|_| None).route("/mcp", get(async || status(406)))),
        at_mcp("Opens a session even for a request that it refuses (report 3)", Works, "operational", mcp_on("server/discover", |call| (status(400), [("mcp-session-id", "stray")], call.error(-32600, "Missing session")).into_response())),
        at_mcp("Answers `server/discover` with 404 (report 4)", Works, "operational", mcp_on("server/discover", |_| status(404).into_response())),
        at_mcp("Never answers `server/discover` (report 4)", Works, "operational", mcp_on("server/discover", |_| typed("application/json", stalled(String::new())))).impatient(),
        at_mcp("A gateway refuses only `server/discover`", Works, "operational", mcp_on("server/discover", |_| status(403).into_response())),
        case("HTTP+SSE that answers a POST with 403", Works, "operational mcp.sse_deprecated", "/sse", speaking(McpDialect::Sse).route("/sse", post(async || status(403)))),
        at_mcp("Half an emoji in a description", Works, "operational", mcp_on("tools/list", |call| typed("application/json", call.envelope(json!({"tools": [tool("a")]})).to_string().replace("A tool.", r"\ud83d")))),
        at_mcp("Ends a list with a null cursor", Works, "operational rpc.null_field", paged(|_| json!({"tools": [], "nextCursor": null}))),
        at_mcp("Sends a null error beside each result", Works, "operational rpc.null_field", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": call.json["id"], "result": call.mcp_result()?, "error": null})).into_response()))),
        at_mcp("Crashes on `server/discover`", Works, "operational", mcp_on("server/discover", |_| status(500).into_response())),
        at_mcp("Answers `server/discover` with an empty result", Works, "operational", mcp_on("server/discover", |call| call.result(json!({})))),
        at_mcp("Refuses revisions newer than its own", Works, "operational", mcp(|call| (call.is("initialize") && call.json["params"]["protocolVersion"] != "2025-06-18").then(|| call.error(-32602, "Unsupported protocol version")))),
        at_mcp("Primes its stream with an empty event (report 5)", Works, "operational", streaming(|reply| format!("id: 1\ndata:\n\ndata: {reply}\n\n"))),
        at_mcp("Streams CRLF, comments and notifications, and never closes", Works, "operational", streaming(|reply| format!(": hi\r\n\r\ndata: {{\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\"}}\r\n\r\nevent: message\r\ndata: {reply}\r\n\r\n"))),
        at_mcp("Continues a list after an empty cursor (report 6)", Works, "operational", paged(|cursor| if cursor.is_none() { json!({"tools": [tool("a")], "nextCursor": ""}) } else { json!({"tools": [tool("b")]}) })).and(|report| tools(report) == 2),
        at_mcp("Ends a list with an empty cursor", Works, "operational mcp.cursor_empty", paged(|_| json!({"tools": [tool("a")], "nextCursor": ""}))).and(|report| tools(report) == 1),
        at_mcp("Has a cursor that never advances (report 6)", Flawed, "degraded mcp.cursor_loop", paged(|_| json!({"tools": [tool("a"), tool("b")], "nextCursor": "2"}))).and(|report| tools(report) == 2),
        case("Redirects `/mcp/` to `/mcp` with 307", Works, "operational http.redirected", "/mcp/", mcp(|_| None).route("/mcp/", any(async || Redirect::temporary("/mcp")))),
        case("Redirects a POST with 301", Works, "operational http.redirect_method", "/mcp/", mcp(|_| None).route("/mcp/", any(async || (status(301), [(LOCATION, "/mcp")])))),
        case("At a path that names no protocol, on a host with an Agent Card", Works, "operational", "/tools", Router::new().route_service("/tools", axum::routing::any_service(mcp(|_| None)).layer(axum::middleware::map_request(async |mut request: axum::extract::Request| { *request.uri_mut() = "/mcp".parse().unwrap(); Ok::<_, Infallible>(request) }))).merge(card(CARD, |_, _| {}))).and(|report| report["protocol"] == "mcp"),
        at_mcp("Offers only prompts and resources, paged", Works, "operational", greeting_with(json!({"prompts": {}, "resources": {}}), |call| match (call.json["method"].as_str()?, call.json["params"]["cursor"].as_str()) {
            ("prompts/list", _) => Some(call.result(json!({"prompts": [{"name": "p"}]}))),
            ("resources/list", None) => Some(call.result(json!({"resources": [{"name": "r1", "uri": "x:1"}], "nextCursor": "2"}))),
            ("resources/list", _) => Some(call.result(json!({"resources": [{"name": "r2", "uri": "x:2"}]}))),
            ("tools/list", _) => Some(call.error(-32601, "Method not found")),
            _ => None,
        })).and(|report| report["resources"] == json!(["r1", "r2"]) && report["prompts"] == json!(["p"])),
        at_mcp("Declares no tools, and hangs when asked for them", Works, "operational", greeting_with(json!({}), |call| call.is("tools/list").then(|| typed(EVENTS, stalled(String::new()))))).impatient(),
        at_mcp("Has tools that it does not declare", Works, "operational mcp.tools_undeclared", greeting_with(json!({}), |_| None)),
        at_mcp("Answers a notification with 200", Works, "operational mcp.initialized_status", mcp_on("notifications/initialized", |_| "ok".into_response())),
        at_mcp("Has spaces in a tool's name", Works, "operational mcp.tool_name", listing(json!([tool("get weather")]))),
        at_mcp("Leaves out the cache fields of 2026-07-28", Works, "operational mcp.result_fields", mcp_on("server/discover", |call| call.result(json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})))),
        at_mcp("Declares resources that it cannot list", Flawed, "degraded mcp.list_failed", greeting_with(json!({"tools": {}, "resources": {}}), |_| None)),
        at_mcp("Has a tool with no input schema", Flawed, "degraded mcp.tool_schema", listing(json!([{"name": "a"}, tool("b")]))).and(|report| tools(report) == 2),
        at_mcp("Has a tool with no name", Flawed, "degraded mcp.tool_unnamed", listing(json!([7, tool("b")]))),
        at_mcp("Has an object for a tool's description", Flawed, "degraded mcp.tool_field", listing(json!([{"name": "a", "description": {}, "inputSchema": {"type": "object"}}]))),
        at_mcp("Declares an array as output, before that was allowed", Flawed, "degraded mcp.tool_field", listing(json!([{"name": "a", "inputSchema": {"type": "object"}, "outputSchema": {"type": "array"}}]))),
        at_mcp("Has a number for a cursor", Flawed, "degraded mcp.result_shape", paged(|_| json!({"tools": [], "nextCursor": 2}))),
        at_mcp("Names its events `response`", Flawed, "degraded rpc.envelope", streaming(|reply| format!("event: response\ndata: {reply}\n\n"))),
        at_mcp("Echoes the id as a string", Flawed, "degraded rpc.envelope", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": call.json["id"].to_string(), "result": call.mcp_result()?})).into_response()))),
        at_mcp("Has no `serverInfo`", Flawed, "degraded mcp.identity", mcp_on("initialize", |call| call.result(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})))),
        at_mcp("Invents a revision", Flawed, "degraded mcp.revision", mcp_on("initialize", |call| { let mut greeting = greeting(json!({"tools": {}})); greeting["protocolVersion"] = json!("1.0"); call.result(greeting) })),
        at_mcp("Sends JSON as `text/plain`", Flawed, "degraded rpc.content_type", mcp(|call| Some(typed("text/plain", call.envelope(call.mcp_result()?).to_string())))),
        at_mcp("Leaves out `jsonrpc`", Flawed, "degraded rpc.envelope", mcp(|call| Some(Json(json!({"id": call.json["id"], "result": call.mcp_result()?})).into_response()))),
        at_mcp("Refuses `notifications/initialized`", Flawed, "degraded mcp.initialized_refused", mcp_on("notifications/initialized", |_| status(400).into_response())),
        at_mcp("Has a tool that fails when it is called", Flawed, "degraded call.failed", mcp_on("tools/call", |call| call.result(json!({"isError": true, "content": []})))).with("--tool echo"),
        at_mcp("Answers with the wrong id", Broken, "reachable rpc.envelope", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": 99, "result": call.mcp_result()?})).into_response()))),
        at_mcp("Streams an answer with the wrong id", Broken, "reachable rpc.envelope", mcp(|call| Some(typed(EVENTS, format!("data: {}\n\n", json!({"jsonrpc": "2.0", "id": "x", "result": call.mcp_result()?})))))),
        at_mcp("Shakes hands, then fails `tools/list` with 500", Broken, "reachable http.server_error", mcp_on("tools/list", |_| status(500).into_response())).and(|report| report["timed_call"]["outcome"] == "failed"),
        at_mcp("Shakes hands, then errs on `tools/list`", Broken, "reachable rpc.error", mcp_on("tools/list", |call| call.error(-32603, "Internal error"))),
        at_mcp("Shakes hands, then hangs on `tools/list`", Broken, "reachable net.timeout", mcp_on("tools/list", |_| typed(EVENTS, stalled(String::new())))).impatient().and(|report| report["timed_call"]["outcome"] == "timed_out"),
        at_mcp("Lists tools in the wrong shape", Broken, "reachable mcp.result_shape", mcp_on("tools/list", |call| call.result(json!([tool("a")])))),
        at_mcp("Some other JSON-RPC service", Broken, "reachable rpc.error", mcp(|call| Some(call.error(-32601, "Method not found")))),
        at_mcp("Answers every method with `true`", Broken, "reachable http.not_protocol", mcp(|call| Some(call.result(json!(true))))),
        case("HTTP+SSE that points to another origin", Broken, "reachable mcp.sse_endpoint", "/sse", Router::new().route("/sse", get(async || typed(EVENTS, "event: endpoint\ndata: http://elsewhere.example/m\n\n")))),
        at_mcp("Speaks only a revision from the future", Hidden, "unknown unmeasured.revision", always((status(400), Json(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32022, "message": "", "data": {"supported": ["2031-01-01"]}}}))))),
    ]
}
