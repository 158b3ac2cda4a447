use assay_demo::{A2aAgent, Manner};
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Truth::{Broken, Hidden, Works};
use super::mocks::{a2a, always, good_card, mcp_on, status};
use super::{Case, case};
use crate::commands::{echo, translator};

fn terms_v1() -> Value {
    json!({"x402Version": 1, "error": "Pay first", "accepts": [{
        "scheme": "exact", "network": "base", "maxAmountRequired": "50000", "resource": "/", "description": "",
        "asset": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", "payTo": "0xabc", "maxTimeoutSeconds": 60,
    }]})
}

fn costs_five_cents(report: &Value) -> bool {
    report["payment"]["price_usd"] == 0.05
        && report["payment"]["network"] == "eip155:8453"
        && report["payment"]["pay_to"] == "0xabc"
}

fn has_only_declared_checks(report: &Value) -> bool {
    report["checks"]
        .as_array()
        .is_some_and(|checks| !checks.is_empty() && checks.iter().all(|check| check["tier"] == "declared"))
}

fn unlinked_metadata() -> Router {
    let metadata = async |headers: HeaderMap| {
        Json(
            json!({"resource": format!("http://{}/mcp", headers["host"].to_str().unwrap()), "authorization_servers": ["https://as.example"]}),
        )
    };
    always((status(401), [("www-authenticate", "Bearer")]))
        .route("/.well-known/oauth-protected-resource/mcp", get(metadata))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        case("MCP behind OAuth (report 2)", Works, "auth_required", "/mcp", Manner::Login.wrap(echo().router())).and(has_only_declared_checks),
        case("MCP behind OAuth, its metadata not linked", Works, "auth_required", "/mcp", unlinked_metadata()).and(|report| report["auth"]["authorization_servers"][0] == "https://as.example"),
        case("A bare 401", Works, "auth_required auth.challenge", "/mcp", always(status(401))),
        case("403 with a JSON error", Works, "auth_required auth.challenge", "/mcp", always((status(403), Json(json!({"error": "API key needed"}))))),
        case("An open handshake, and a login for the tools", Works, "auth_required auth.metadata", "/mcp", mcp_on("tools/list", |_| (status(401), [("www-authenticate", "Bearer")]).into_response())).and(has_only_declared_checks),
        case("A2A behind a declared token", Works, "auth_required", "", Manner::Login.wrap(A2aAgent { secured: true, ..translator() }.router())).and(|report| report["protocol"] == "a2a" && has_only_declared_checks(report)),
        case("A2A behind an undeclared token", Works, "auth_required a2a.auth_undeclared", "", Manner::Login.wrap(translator().router())),
        case("x402 version 2", Works, "payment_required", "/mcp", Manner::Paywall(1000).wrap(echo().router())).and(|report| report["payment"]["version"] == 2),
        case("x402 version 1", Works, "payment_required", "/paid", always((status(402), Json(terms_v1())))).and(costs_five_cents),
        case("x402 on GET only", Works, "payment_required", "/paid", Router::new().route("/paid", get(async || (status(402), Json(terms_v1()))))).and(costs_five_cents),
        case("A broken version 2 header over good version 1 terms (report 12)", Works, "payment_required payment.terms", "/paid", always((status(402), [("payment-required", "%%%")], Json(terms_v1())))).and(costs_five_cents),
        case("x402 in a tool's result", Works, "payment_required", "/mcp", mcp_on("tools/call", |call| call.result(json!({"isError": true, "content": [], "structuredContent": terms_v1()})))).with("--tool echo").and(costs_five_cents),
        case("x402 in an A2A task", Works, "payment_required", "", good_card().merge(a2a(|call| call.is("message/send").then(|| call.result(json!({"id": "t", "status": {"state": "input-required", "message": {"metadata": {"x402.payment.required": terms_v1()}}}})))))).with("--message hi").and(costs_five_cents),
        case("MPP", Works, "payment_required", "/paid", always((status(402), [("www-authenticate", r#"Payment id="1", method="tempo", intent="charge", request="eyJhbW91bnQiOiIxIn0""#)]))).and(|report| report["payment"]["protocol"] == "mpp"),
        case("MPP as an MCP error", Works, "payment_required", "/mcp", mcp_on("tools/list", |call| Json(json!({"jsonrpc": "2.0", "id": call.json["id"], "error": {"code": -32042, "message": "", "data": {"challenges": [{"method": "tempo", "request": {"amount": "1"}}]}}})).into_response())).and(|report| report["payment"]["protocol"] == "mpp"),
        case("L402", Works, "payment_required", "/paid", always((status(402), [("www-authenticate", r#"L402 token="t", invoice="lnbc1""#)]))).and(|report| report["payment"]["protocol"] == "l402"),
        case("A bare 402 from a suspended account", Broken, "reachable payment.no_terms", "/mcp", always((status(402), "Deployment disabled"))).and(|report| report["payment"].is_null()),
        case("429", Hidden, "unknown unmeasured.rate_limited", "/mcp", always(status(429))),
        case("429 after the handshake", Hidden, "unknown unmeasured.rate_limited", "/mcp", mcp_on("tools/list", |_| status(429).into_response())).and(|report| report["timed_call"].is_null()),
        case("A firewall's 403 page", Hidden, "unknown unmeasured.firewall", "/mcp", always((status(403), Html("<h1>Access denied</h1>")))),
        case("A bot challenge sent as 503", Hidden, "unknown unmeasured.firewall", "/mcp", always((status(503), [("cf-mitigated", "challenge")], Html("<h1>One moment</h1>")))),
    ]
}
