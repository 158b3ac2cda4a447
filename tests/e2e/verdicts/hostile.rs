use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use axum::response::{Html, IntoResponse, Redirect};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::mocks::{CARD, a2a, always, card, endless, mcp, mcp_on, status, tool, typed};
use super::{Case, case, started};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

/// A gibibyte of spaces in a mebibyte.
static BOMB: LazyLock<Vec<u8>> = LazyLock::new(|| gzipped(&[b' '; 1 << 20]).repeat(1024));

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn deflated(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn replying(reply: fn() -> axum::response::Response) -> Router {
    Router::new().fallback(async move || reply())
}

/// Reads a request, writes `bytes`, and resets the connection.
async fn raw(bytes: &'static [u8]) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            if stream.read(&mut [0; 4096]).await.is_ok() && stream.write_all(bytes).await.is_ok() {
                tokio::time::sleep(Duration::from_millis(20)).await;
                stream.set_zero_linger().ok();
            }
        }
    });
    url
}

fn tools_reply(call: &super::mocks::Call, tools: &str) -> axum::response::Response {
    typed(JSON, format!(r#"{{"jsonrpc": "2.0", "id": {}, "result": {{"tools": [{tools}]}}}}"#, call.json["id"]))
}

fn many_tools(count: usize) -> String {
    let schema = json!({"type": "object", "properties": {"query": {"type": "string"}, "limit": {"type": "integer"}, "filter": {"type": "object"}}});
    (0..count)
        .map(|n| {
            json!({"name": format!("tool_{n}"), "description": "x".repeat(1200), "inputSchema": schema}).to_string()
        })
        .collect::<Vec<_>>()
        .join(",")
}

fn has_5000_tools(report: &Value) -> bool {
    report["skills"].as_array().unwrap().len() == 5000
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        case("Compresses its replies", "operational", "/mcp", mcp(|call| Some(([("content-encoding", "gzip")], typed(JSON, gzipped(call.envelope(call.mcp_result()?).to_string().as_bytes()))).into_response()))),
        case("Sends deflate unasked", "operational", "/mcp", mcp(|call| Some(([("content-encoding", "deflate")], typed(JSON, deflated(&call.envelope(call.mcp_result()?).to_string()))).into_response()))),
        case("Closes the connection after every reply", "operational", "/mcp", mcp(|call| Some(([("connection", "close")], call.result(call.mcp_result()?)).into_response()))),
        case("5,000 tools in 7 MB", "operational", "/mcp", mcp_on("tools/list", |call| tools_reply(call, &many_tools(5000)))).and(has_5000_tools),
        case("5,001 tools", "degraded limit.exceeded", "/mcp", mcp_on("tools/list", |call| tools_reply(call, &many_tools(5001)))).and(has_5000_tools).because("It is over `limits.tools`, so the rest went unchecked"),
        case("New tools on page after page, without end", "degraded limit.exceeded", "/mcp", mcp_on("tools/list", |call| call.result(json!({"tools": [tool(&format!("t{}", call.json["id"]))], "nextCursor": call.json["id"].to_string()})))).because("The clients that set no limit never finish"),
        case("A list of two million tiny values", "degraded limit.exceeded", "/mcp", mcp_on("tools/list", |call| tools_reply(call, &("[0],".repeat(2_000_000) + "0")))).untried(),
        case("A list of 55,000 nameless objects", "reachable mcp.tool_unnamed", "/mcp", mcp_on("tools/list", |call| tools_reply(call, &(r#"{"a":"b"},"#.repeat(55_000) + "0")))).untried(),
        case("A card with 50,000 empty skills", "reachable a2a.skill_field", "", card(CARD, |card, _| card["skills"] = json!(vec![json!({"id": 1}); 50_000])).merge(a2a(|_| None))).and(|report| report["findings"].as_array().unwrap().len() < 30).untried(),
        case("A web page", "reachable http.not_protocol", "", always(Html("<!doctype html><h1>Welcome</h1>"))),
        case("404 everywhere", "reachable http.not_protocol", "/mcp", Router::new()),
        case("A health check's JSON", "reachable http.not_protocol", "/mcp", always(Json(json!({"status": "ok", "result": true})))),
        case("An empty 200", "reachable http.not_protocol", "/mcp", always(())),
        case("JSON cut short", "reachable http.not_protocol", "/mcp", replying(|| typed(JSON, r#"{"jsonrpc": "2.0", "id": 1, "result": {"#))),
        case("JSON nested 100,000 deep", "reachable limit.exceeded", "/mcp", replying(|| typed(JSON, "[".repeat(100_000)))),
        case("A compression bomb", "reachable limit.exceeded", "/mcp", replying(|| ([("content-encoding", "gzip")], typed(JSON, BOMB.clone())).into_response())).untried(),
        case("Plain text labelled as gzip", "reachable net.encoding", "/mcp", replying(|| ([("content-encoding", "gzip")], typed(JSON, "not compressed at all")).into_response())),
        case("An endless body", "reachable limit.exceeded", "/mcp", replying(|| typed(JSON, endless(String::new(), vec![b' '; 1 << 18], Duration::ZERO)))).untried(),
        case("An endless event", "reachable limit.exceeded", "/mcp", replying(|| typed(EVENTS, endless("data: ".into(), vec![b'x'; 1 << 18], Duration::ZERO)))).untried(),
        case("A million tiny events, compressed", "reachable mcp.sse_endpoint", "/mcp", replying(|| ([("content-encoding", "gzip")], typed(EVENTS, gzipped("data:x\n\n".repeat(1_000_000).as_bytes()))).into_response())).with("--protocol mcp").untried(),
        case("An endless stream of notifications", "offline net.timeout", "/mcp", replying(|| typed(EVENTS, endless(String::new(), "data: {\"jsonrpc\":\"2.0\",\"method\":\"x\"}\n\n", Duration::from_millis(10))))).impatient().untried(),
        case("A drip of one byte at a time, at the default limits", "offline net.timeout", "/mcp", replying(|| typed(JSON, endless("{".into(), " ", Duration::from_millis(200))))),
        case("Accepts, and never answers", "offline net.timeout", "", Router::new().fallback(std::future::pending::<()>)).impatient(),
        case("A redirect loop", "reachable net.redirect", "/mcp", always(Redirect::temporary("/mcp"))),
        case("A redirect to a file", "reachable net.redirect", "/mcp", always(Redirect::temporary("file:///etc/passwd"))),
        case("500", "offline http.server_error", "/mcp", always(status(500))),
        case("A gateway's 502 page", "offline http.server_error", "", always((status(502), Html("<h1>Bad gateway</h1>")))),
        started("A reset in mid-reply", "offline net.broken", raw(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 500\r\n\r\n{\"jsonrpc\"")),
        started("A reset with no reply", "offline net.broken", raw(b"")),
        started("Not HTTP", "offline net.broken", raw(b"SSH-2.0-OpenSSH_9.6\r\n")),
        started("A closed port", "offline net.connect", async { format!("http://127.0.0.1:{}/mcp", assay_testkit::free_port()) }),
    ]
}
