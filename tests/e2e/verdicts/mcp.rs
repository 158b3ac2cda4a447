use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use assay_demo::{McpDialect, McpServer};
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use futures_util::FutureExt;
use serde_json::{Value, json};

use super::mocks::{CARD, Call, always, card, cut_short, greeting, mcp, mcp_on, stalled, status, tool, typed};
use super::{Case, case};

const EMPTY: &str = "A client connects and has nothing to call, which a build should not pass";
const EVENTS: &str = "text/event-stream";

fn at_mcp(name: &'static str, verdict: &'static str, server: Router) -> Case {
    case(name, verdict, "/mcp", server)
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

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// A tool whose output has one property, of this schema.
fn giving(schema: Value) -> Router {
    listing(json!([with(tool("a"), json!({"outputSchema": {"type": "object", "properties": {"value": schema}}}))]))
}

/// The same, whose call returns this value.
fn returning(schema: Value, value: Value) -> Router {
    let tools = json!({"tools": [with(tool("a"), json!({"outputSchema": {"type": "object", "properties": {"value": schema}}}))]});
    mcp(move |call| match call.json["method"].as_str()? {
        "tools/list" => Some(call.result(tools.clone())),
        "tools/call" => Some(call.result(json!({"content": [], "structuredContent": {"value": value}}))),
        _ => None,
    })
}

fn with_maximum(number: &'static str) -> Router {
    let tool = with(tool("a"), json!({"inputSchema": {"type": "object", "properties": {"n": {"maximum": 777}}}}));
    mcp_on("tools/list", move |call| {
        typed("application/json", call.envelope(json!({"tools": [tool]})).to_string().replace("777", number))
    })
}

/// Refuses a call of 2026-07-28 whose headers do not repeat it.
fn mirroring() -> Router {
    let days = json!({"type": "object", "properties": {"days": {"type": "integer", "x-mcp-header": "Days"}}});
    let properties = json!({"region": {"type": "string", "x-mcp-header": "Region"}, "when": days});
    let tools =
        json!({"tools": [with(tool("météo"), json!({"inputSchema": {"type": "object", "properties": properties}}))]});
    let expected = [
        ("mcp-name", "=?base64?bcOpdMOpbw==?="),
        ("mcp-param-region", "=?base64?WsO8cmljaA==?="),
        ("mcp-param-days", "2"),
    ];
    mcp(move |call| {
        let is_mirrored = expected.iter().all(|(name, value)| call.headers.get(*name).is_some_and(|it| it == value));
        Some(match call.stateless_result() {
            result if call.is("tools/list") => call.result(with(result.unwrap_or(json!({})), tools.clone())),
            Some(_) if call.is("tools/call") && !is_mirrored => {
                (status(400), call.error(-32020, "Mismatch")).into_response()
            }
            None if call.is("tools/call") => call.result(json!({"content": []})),
            result => call.result(result?),
        })
    })
}

/// Holds every request until `time` after the first.
fn waking(time: Duration) -> Router {
    let awake_at = Arc::new(OnceLock::new());
    mcp(|_| None).layer(axum::middleware::map_request(move |request: axum::extract::Request| {
        let awake_at = *awake_at.get_or_init(|| tokio::time::Instant::now() + time);
        tokio::time::sleep_until(awake_at).map(|()| request)
    }))
}

fn tools(report: &Value) -> usize {
    report["skills"].as_array().unwrap().len()
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        at_mcp("Revision 2026-07-28, paged", "operational", speaking(McpDialect::Stateless)).and(|report| report["protocol_version"] == "2026-07-28" && tools(report) == 3),
        at_mcp("Revision 2025-11-25", "operational", speaking(McpDialect::Handshake("2025-11-25"))).and(|report| report["protocol_version"] == "2025-11-25"),
        at_mcp("Revision 2025-03-26", "operational", speaking(McpDialect::Handshake("2025-03-26"))).and(|report| report["protocol_version"] == "2025-03-26"),
        case("Revision 2024-11-05 over HTTP+SSE", "operational mcp.sse_deprecated", "/sse", speaking(McpDialect::Sse)).and(|report| report["transport"] == "sse" && tools(report) == 3),
        at_mcp("Answers a bare GET with 406 (report 1)", "operational mcp.get_stream", mcp(|_| None).route("/mcp", get(async || status(406)))),
        at_mcp("Opens a session even for a request that it refuses (report 3)", "operational", mcp_on("server/discover", |call| (status(400), [("mcp-session-id", "stray")], call.error(-32600, "Missing session")).into_response())),
        at_mcp("Answers `server/discover` with 404 (report 4)", "operational", mcp_on("server/discover", |_| status(404).into_response())),
        at_mcp("Never answers `server/discover` (report 4)", "operational", mcp_on("server/discover", |_| typed("application/json", stalled(String::new())))).impatient(),
        at_mcp("A gateway refuses only `server/discover`", "operational", mcp_on("server/discover", |_| status(403).into_response())),
        case("HTTP+SSE that answers a POST with 403", "operational mcp.sse_deprecated", "/sse", speaking(McpDialect::Sse).route("/sse", post(async || status(403)))),
        at_mcp("Half an emoji in a description", "degraded rpc.envelope", mcp_on("tools/list", |call| typed("application/json", call.envelope(json!({"tools": [tool("a")]})).to_string().replace("A tool.", r"\ud83d")))),
        at_mcp("Ends a list with a null cursor", "degraded rpc.null_field", paged(|_| json!({"tools": [tool("a")], "nextCursor": null}))).and(|report| report["findings"][0]["pointer"] == "/result/nextCursor"),
        at_mcp("Sends a null error beside each result", "degraded rpc.null_field", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": call.json["id"], "result": call.mcp_result()?, "error": null})).into_response()))),
        at_mcp("Crashes on `server/discover`", "operational", mcp_on("server/discover", |_| status(500).into_response())),
        at_mcp("Answers `server/discover` with an empty result", "operational", mcp_on("server/discover", |call| call.result(json!({})))),
        at_mcp("Refuses revisions newer than its own", "reachable mcp.revision", mcp(|call| (call.is("initialize") && call.json["params"]["protocolVersion"] != "2025-06-18").then(|| call.error(-32602, "Unsupported protocol version")))),
        at_mcp("Primes its stream with an empty event (report 5)", "operational", streaming(|reply| format!("id: 1\ndata:\n\ndata: {reply}\n\n"))),
        at_mcp("Streams CRLF, comments and notifications, and never closes", "operational", streaming(|reply| format!(": hi\r\n\r\ndata: {{\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\"}}\r\n\r\nevent: message\r\ndata: {reply}\r\n\r\n"))),
        at_mcp("Continues a list after an empty cursor (report 6)", "operational", paged(|cursor| if cursor.is_none() { json!({"tools": [tool("a")], "nextCursor": ""}) } else { json!({"tools": [tool("b")]}) })).and(|report| tools(report) == 2),
        at_mcp("Ends a list with an empty cursor", "operational mcp.cursor_empty", paged(|_| json!({"tools": [tool("a")], "nextCursor": ""}))).and(|report| tools(report) == 1),
        at_mcp("Has a cursor that never advances (report 6)", "degraded mcp.cursor_loop", paged(|_| json!({"tools": [tool("a"), tool("b")], "nextCursor": "2"}))).and(|report| tools(report) == 2),
        case("Redirects `/mcp/` to `/mcp` with 307", "operational http.redirected", "/mcp/", mcp(|_| None).route("/mcp/", any(async || Redirect::temporary("/mcp")))),
        case("Redirects a POST with 301", "reachable http.redirect_method", "/mcp/", mcp(|_| None).route("/mcp/", any(async || (status(301), [(LOCATION, "/mcp")])))),
        case("At a path that names no protocol, on a host with an Agent Card", "operational", "/tools", Router::new().route_service("/tools", axum::routing::any_service(mcp(|_| None)).layer(axum::middleware::map_request(async |mut request: axum::extract::Request| { *request.uri_mut() = "/mcp".parse().unwrap(); Ok::<_, Infallible>(request) }))).merge(card(CARD, |_, _| {}))).and(|report| report["protocol"] == "mcp"),
        at_mcp("Offers only prompts and resources, paged", "operational", greeting_with(json!({"prompts": {}, "resources": {}}), |call| match (call.json["method"].as_str()?, call.json["params"]["cursor"].as_str()) {
            ("prompts/list", _) => Some(call.result(json!({"prompts": [{"name": "p"}]}))),
            ("resources/list", None) => Some(call.result(json!({"resources": [{"name": "r1", "uri": "x:1"}], "nextCursor": "2"}))),
            ("resources/list", _) => Some(call.result(json!({"resources": [{"name": "r2", "uri": "x:2"}]}))),
            ("tools/list", _) => Some(call.error(-32601, "Method not found")),
            _ => None,
        })).and(|report| report["resources"] == json!(["r1", "r2"]) && report["prompts"] == json!(["p"])),
        at_mcp("Declares no tools, and hangs when asked for them", "degraded mcp.empty", greeting_with(json!({}), |call| call.is("tools/list").then(|| typed(EVENTS, stalled(String::new()))))).impatient().because(EMPTY),
        at_mcp("Has tools that it does not declare", "operational mcp.tools_undeclared", greeting_with(json!({}), |_| None)),
        at_mcp("Answers a notification with 200", "operational mcp.initialized_status", mcp_on("notifications/initialized", |_| "ok".into_response())),
        at_mcp("Has spaces in a tool's name", "operational mcp.tool_name", listing(json!([tool("get weather")]))),
        at_mcp("Leaves out the cache fields of 2026-07-28", "degraded mcp.result_fields", mcp_on("server/discover", |call| call.result(json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})))),
        at_mcp("Declares resources that it cannot list", "degraded mcp.list_failed", greeting_with(json!({"tools": {}, "resources": {}}), |_| None)),
        at_mcp("Has a tool with no input schema", "reachable mcp.tool_schema", listing(json!([{"name": "a"}, tool("b")]))).and(|report| tools(report) == 2),
        at_mcp("Has a tool with no name", "reachable mcp.tool_unnamed", listing(json!([{"inputSchema": {"type": "object"}}, tool("b")]))),
        at_mcp("Has an object for a tool's description", "reachable mcp.tool_field", listing(json!([{"name": "a", "description": {}, "inputSchema": {"type": "object"}}]))),
        at_mcp("Declares an array as output, before that was allowed", "degraded mcp.tool_field", listing(json!([{"name": "a", "inputSchema": {"type": "object"}, "outputSchema": {"type": "array"}}]))),
        at_mcp("Has a number for a cursor", "reachable mcp.result_shape", paged(|_| json!({"tools": [], "nextCursor": 2}))),
        at_mcp("Names its events `response`", "reachable rpc.envelope", streaming(|reply| format!("event: response\ndata: {reply}\n\n"))),
        at_mcp("Echoes the id as a string", "operational rpc.envelope", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": call.json["id"].to_string(), "result": call.mcp_result()?})).into_response()))),
        at_mcp("Has no `serverInfo`", "reachable mcp.identity", mcp_on("initialize", |call| call.result(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})))),
        at_mcp("Invents a revision", "reachable mcp.revision", mcp_on("initialize", |call| { let mut greeting = greeting(json!({"tools": {}})); greeting["protocolVersion"] = json!("1.0"); call.result(greeting) })),
        at_mcp("Sends JSON as `text/plain`", "reachable rpc.content_type", mcp(|call| Some(typed("text/plain", call.envelope(call.mcp_result()?).to_string())))),
        at_mcp("Leaves out `jsonrpc`", "reachable rpc.envelope", mcp(|call| Some(Json(json!({"id": call.json["id"], "result": call.mcp_result()?})).into_response()))),
        at_mcp("Refuses `notifications/initialized`", "degraded mcp.initialized_refused", mcp_on("notifications/initialized", |_| status(400).into_response())),
        at_mcp("Has a tool that fails when it is called", "degraded call.failed", mcp_on("tools/call", |call| call.result(json!({"isError": true, "content": []})))).with("--tool echo").because("The clients deliver the failure, and the work is still not done"),
        at_mcp("Answers with the wrong id", "reachable rpc.envelope", mcp(|call| Some(Json(json!({"jsonrpc": "2.0", "id": 99, "result": call.mcp_result()?})).into_response()))),
        at_mcp("Streams an answer with the wrong id", "degraded rpc.envelope", mcp(|call| Some(typed(EVENTS, format!("data: {}\n\n", json!({"jsonrpc": "2.0", "id": "x", "result": call.mcp_result()?})))))),
        at_mcp("Shakes hands, then fails `tools/list` with 500", "reachable http.server_error", mcp_on("tools/list", |_| status(500).into_response())).and(|report| report["timed_call"]["outcome"] == "failed"),
        at_mcp("Shakes hands, then errs on `tools/list`", "reachable rpc.error", mcp_on("tools/list", |call| call.error(-32603, "Internal error"))).saying("tools/list failed: JSON-RPC error -32603: Internal error").and(|report| report["findings"].as_array().unwrap().len() == 1),
        at_mcp("Shakes hands, then hangs on `tools/list`", "reachable net.timeout", mcp_on("tools/list", |_| typed(EVENTS, stalled(String::new())))).impatient().and(|report| report["timed_call"]["outcome"] == "timed_out"),
        at_mcp("Lists tools in the wrong shape", "reachable mcp.result_shape", mcp_on("tools/list", |call| call.result(json!([tool("a")])))),
        at_mcp("Some other JSON-RPC service", "reachable rpc.error", mcp(|call| Some(call.error(-32601, "Method not found")))),
        at_mcp("Answers every method with `true`", "reachable http.not_protocol", mcp(|call| Some(call.result(json!(true))))),
        case("HTTP+SSE that points to another origin", "reachable mcp.sse_endpoint", "/sse", Router::new().route("/sse", get(async || typed(EVENTS, "event: endpoint\ndata: http://elsewhere.example/m\n\n")))),
        at_mcp("Speaks only a revision from the future", "unknown unmeasured.revision", always((status(400), Json(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32022, "message": "", "data": {"supported": ["2031-01-01"]}}}))))),
        at_mcp("Writes a tool's unset fields as null", "degraded rpc.null_field", listing(json!([with(tool("a"), json!({"title": null, "icons": null})), with(tool("b"), json!({"annotations": {"destructiveHint": null}}))]))).and(|report| json!([report["findings"].as_array().unwrap().len(), report["findings"][0]["more"], report["findings"][0]["breaks"]]) == json!([1, 2, ["mcp-typescript-1", "mcp-typescript-2"]])),
        at_mcp("Has a `$ref` to nothing in an output schema", "degraded mcp.schema_invalid", giving(json!({"$ref": "#/$defs/Station"}))).and(|report| report["findings"][0]["pointer"] == "/result/tools/0/outputSchema/properties/value/$ref"),
        at_mcp("Has a `$ref` to another host", "degraded mcp.schema_invalid", giving(json!({"$ref": "https://schemas.example/station.json"}))),
        at_mcp("Has a `$ref` to an anchor, and one to itself", "operational", giving(json!({"$id": "https://schemas.example/tree", "properties": {"left": {"$ref": "#"}, "right": {"$ref": "#leaf"}}, "$defs": {"Leaf": {"$anchor": "leaf"}}}))),
        at_mcp("Has a Python pattern in an output schema", "degraded mcp.schema_invalid", giving(json!({"pattern": "^(?P<code>[A-Z]+)$"}))).saying("JavaScript refuses"),
        at_mcp("Has a needless escape in an output schema's pattern", "degraded mcp.schema_invalid", giving(json!({"pattern": r"^\d+\-\d+$"}))),
        at_mcp("Has a look-behind and a Unicode class in a pattern", "operational", giving(json!({"pattern": r"(?<!x)\p{L}[^]"}))),
        at_mcp("Has `true` for a property's schema", "degraded mcp.tool_field", giving(json!(true))),
        at_mcp("Has the type `strng` in an input schema", "degraded mcp.schema_invalid", listing(json!([with(tool("a"), json!({"inputSchema": {"type": "object", "properties": {"city": {"type": "strng"}}}}))]))).saying("`inputSchema.properties.city.type` of `a`").because("The SDKs pass an input schema on unread, to a model's API or a validator that does read it"),
        at_mcp("Has a resource whose URI is a bare name", "degraded mcp.result_shape", greeting_with(json!({"tools": {}, "resources": {}}), |call| call.is("resources/list").then(|| call.result(json!({"resources": [{"name": "r", "uri": "notes.txt"}]}))))),
        at_mcp("Wraps each reply in an array", "degraded rpc.envelope", mcp(|call| Some(Json(json!([call.envelope(call.mcp_result()?)])).into_response()))),
        at_mcp("Answers a notification with 200 and an error", "degraded mcp.initialized_refused", mcp_on("notifications/initialized", |call| call.error(-32601, "Method not found"))).because("Other clients are reported to give up on it"),
        at_mcp("Takes the id 0 for a notification", "degraded rpc.request_id", mcp(|call| (call.json["id"] == 0).then(|| status(202).into_response()))),
        at_mcp("Speaks only 2026-07-28", "degraded mcp.stateless_only", mcp(|call| Some(call.stateless_result().map_or_else(|| (status(404), call.error(-32601, "Method not found")).into_response(), |result| call.result(result))))),
        at_mcp("Speaks both eras, and lists tools only in the older", "degraded mcp.list_failed", mcp(|call| call.stateless_result().map(|result| if call.is("tools/list") { call.error(-32603, "Not built yet") } else { call.result(result) }))).saying("Not built yet"),
        at_mcp("Speaks both eras, and lists tools only in the newer", "degraded mcp.list_failed", mcp(|call| call.stateless_result().map(|result| call.result(result)).or_else(|| call.is("tools/list").then(|| call.error(-32603, "Gone"))))),
        at_mcp("Hangs up on `server/discover`", "degraded mcp.discover_broken", mcp_on("server/discover", |_| typed("application/json", cut_short()))),
        at_mcp("Answers the optional GET with 404", "operational mcp.get_stream", mcp(|_| None).route("/mcp", get(async || status(404)))),
        at_mcp("Offers nothing", "degraded mcp.empty", listing(json!([]))).because(EMPTY),
        at_mcp("Streams a line of its log before the reply", "degraded rpc.envelope", streaming(|reply| format!("data: starting\n\ndata: {reply}\n\n"))),
        at_mcp("Returns a result for a schema that refers only to itself", "operational", mcp(|call| Some(call.result(match call.json["method"].as_str()? { "tools/list" => json!({"tools": [with(tool("a"), json!({"outputSchema": {"type": "object", "allOf": [{"$ref": "#"}]}}))]}), "tools/call" => json!({"content": [], "structuredContent": {}}), _ => None? })))).with("--tool a").untried(),
        at_mcp("Has a pattern nested two thousand deep", "degraded mcp.schema_invalid", giving(json!({"pattern": "(".repeat(2000)}))),
        at_mcp("Lists its tools on 65 pages", "degraded limit.exceeded", paged(|cursor| { let page: u32 = cursor.map_or(1, |it| it.parse().unwrap()); with(json!({"tools": [tool(&format!("t{page}"))]}), if page < 65 { json!({"nextCursor": (page + 1).to_string()}) } else { json!({}) }) })).and(|report| tools(report) == 65),
        at_mcp("Offers only resource templates", "operational", greeting_with(json!({"resources": {}}), |call| Some(call.result(if call.json["method"].as_str()?.contains("/list") { json!({"tools": [], "resources": [], "resourceTemplates": [{"name": "r", "uriTemplate": "x:{id}"}]}) } else { None? })))),
        at_mcp("Wants arguments and a name repeated in headers", "operational mcp.tool_name", mirroring()).with(r#"--tool météo --arguments {"region":"Zürich","when":{"days":2}}"#).and(|report| report["timed_call"]["kind"] == "real"),
        at_mcp("A bridge whose child has died", "reachable rpc.error", mcp(|call| Some(call.error(-32603, "MCP server process failed")))).saying("MCP server process failed").and(|report| !report["findings"].to_string().contains("Handle this method")),
        at_mcp("A bridge whose `initialize` hangs", "offline net.timeout", mcp(|call| Some(if call.is("initialize") { typed(EVENTS, stalled(String::new())) } else { (status(400), call.error(-32000, "No valid session ID")).into_response() }))).impatient(),
        case("HTTP+SSE behind a proxy that buffers it", "reachable mcp.sse_buffered", "/sse", Router::new().route("/sse", get(std::future::pending::<()>))).impatient().saying("proxy_buffering off"),
        at_mcp("Takes longer than the reply limit to wake", "operational net.slow_start", waking(Duration::from_secs(4))).with("--set limits.reply_time=2s"),
        at_mcp("Names a draft revision", "degraded mcp.revision", mcp_on("initialize", |call| call.result(with(greeting(json!({"tools": {}})), json!({"protocolVersion": "2024-10-07"}))))),
        at_mcp("Writes an empty object as PHP does", "degraded mcp.capabilities", greeting_with(json!({"tools": {}, "logging": []}), |_| None)),
        at_mcp("Declares only prompts, and answers `tools/list` badly", "operational", greeting_with(json!({"prompts": {}}), |call| call.json["method"].as_str()?.ends_with("/list").then(|| call.result(json!({"tools": [7], "prompts": [{"name": "p"}]}))))),
        at_mcp("Sends JSON as `application/json-rpc`", "degraded rpc.content_type", mcp(|call| Some(typed("application/json-rpc", call.envelope(call.mcp_result()?).to_string())))),
        at_mcp("Sends its results with status 202", "reachable rpc.envelope", mcp(|call| Some((status(202), call.result(call.mcp_result()?)).into_response()))),
        at_mcp("Has a number too large for a double", "operational", with_maximum("1e999")),
        at_mcp("Has `Infinity` for a number", "degraded rpc.envelope", with_maximum("Infinity")),
        at_mcp("Has OpenAPI's `nullable` with no type in an output schema", "degraded mcp.schema_invalid", giving(json!({"nullable": true, "anyOf": [{"type": "string"}]}))),
        at_mcp("Has a negative length in an output schema", "operational mcp.schema_invalid", giving(json!({"minLength": -1}))),
        at_mcp("Returns a time with no offset for a `date-time`", "degraded mcp.output_schema", returning(json!({"format": "date-time"}), json!("2026-01-12T15:00:58"))).with("--tool a"),
        at_mcp("Returns a private key that its schema forbids", "degraded mcp.output_schema", returning(json!({"additionalProperties": false}), json!({"ann@private.example": 1}))).with("--tool a").and(|report| !report["findings"].to_string().contains("private")),
    ]
}
