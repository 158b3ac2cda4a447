//! Every launcher in `tests/peers`, in every mode.

use assay_testkit::Peer;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use crate::binary::Assay;
use crate::docs::{assert_table, head};

/// The package, its environment, its launcher, and the paths to probe.
const PEERS: [(&str, &str, &str, &[&str]); 26] = [
    ("a2a-sdk 0.2.16", "oldest", "a2a_v0.py", &["/"]),
    ("a2a-sdk 0.3.26", "previous", "a2a_v0.py", &["/", "/rest"]),
    ("a2a-sdk 1.4.1", "current", "a2a_v1.py", &["/rpc", "/rest"]),
    ("a2a-sdk 1.4.1", "current", "a2a_v1.py compat", &["/rpc", "/rest"]),
    ("a2a-sdk 1.4.1", "current", "a2a_v1.py signed", &["/"]),
    ("a2a-sdk 1.4.1", "current", "a2a_v1.py compat signed", &["/"]),
    ("@a2a-js/sdk 1.3.0", "node", "a2a_js.mjs", &["/rpc", "/rest"]),
    ("@a2a-js/sdk 1.3.0", "node", "a2a_js.mjs compat", &["/rpc", "/rest"]),
    ("mcp 1.9.3", "fragile", "mcp_py.py stateless", &["/mcp/"]),
    ("fastmcp 2.3.4", "fragile", "mcp_fastmcp.py", &["/mcp/"]),
    ("mcp 1.9.4", "oldest", "mcp_py.py", &["/mcp/", "/mcp"]),
    ("mcp 1.9.4", "oldest", "mcp_py.py json", &["/mcp/"]),
    ("mcp 1.9.4", "oldest", "mcp_py.py sse", &["/sse"]),
    ("mcp 1.30.0", "previous", "mcp_py.py", &["/mcp", "/mcp/"]),
    ("mcp 1.30.0", "previous", "mcp_py.py json", &["/mcp"]),
    ("mcp 1.30.0", "previous", "mcp_py.py sse", &["/sse"]),
    ("mcp 1.30.0", "previous", "mcp_py.py auth", &["/mcp"]),
    ("mcp 2.4.1", "current", "mcp_py.py", &["/mcp"]),
    ("mcp 2.4.1", "current", "mcp_py.py json", &["/mcp"]),
    ("mcp 2.4.1", "current", "mcp_py.py sse", &["/sse"]),
    ("mcp 2.4.1", "current", "mcp_py.py auth", &["/mcp"]),
    ("fastmcp 4.2.10", "current", "mcp_fastmcp.py", &["/mcp"]),
    ("server-everything 2026.8.31", "node", "mcp_everything.mjs", &["/mcp"]),
    ("server-everything 2026.8.31", "node", "mcp_everything.mjs sse", &["/sse"]),
    ("x402 1.0.0", "x402v1", "x402_v1.py", &["/paid"]),
    ("x402 2.25.0", "current", "x402_v2.py", &["/paid"]),
];

pub async fn judge_all() {
    let assay = Assay::new().await;
    let rows: Vec<Vec<Vec<String>>> = stream::iter(PEERS).map(|peer| judge(&assay, peer)).buffered(2).collect().await;
    assert_table(
        "verdicts.md",
        "sdks",
        head(["Package", "Mode", "Path", "Verdict", "Found", "Findings"]).chain(rows.concat()),
    );
}

async fn judge(assay: &Assay, (package, environment, command, paths): (&str, &str, &str, &[&str])) -> Vec<Vec<String>> {
    let (peer, (launcher, mode)) =
        (Peer::start(environment, command).await, command.split_once(' ').unwrap_or((command, "")));
    let (status, real_call) = match (launcher, mode) {
        (_, "auth") => ("auth_required", None),
        ("x402_v1.py" | "x402_v2.py", _) => ("payment_required", None),
        ("a2a_v0.py", _) if environment == "oldest" => ("degraded", Some("--message task")),
        ("mcp_py.py", _) => ("operational", Some(r#"--tool add --arguments {"a":1,"b":2}"#)),
        ("mcp_fastmcp.py", _) => ("operational", Some(r#"--tool echo_4 --arguments {"text":"hi"}"#)),
        ("mcp_everything.mjs", _) => ("operational", Some(r#"--tool echo --arguments {"message":"hi"}"#)),
        _ => ("operational", Some("--message task")),
    };
    let mut rows = Vec::new();
    for path in paths {
        let check = format!("check {}{path} --accept {status}", peer.origin);
        let report = assay.json(&check).await;
        assert_eq!(report["status"], status, "{command} {path}");
        if let Some(real_call) = real_call {
            let call = &assay.json(&format!("{check} {real_call}")).await["timed_call"];
            assert!(call["kind"] == "real" && call["outcome"] == "completed", "{command} {path}: {call}");
        }
        let codes: Vec<String> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["code"].to_string().replace('"', "`"))
            .collect();
        rows.push(vec![
            package.into(),
            mode.into(),
            format!("`{path}`"),
            format!("`{status}`"),
            found(&report),
            codes.join(", "),
        ]);
    }
    rows
}

fn found(report: &Value) -> String {
    let skills = Some(report["skills"].as_array().unwrap().len()).filter(|count| *count > 0);
    let words = [
        report["protocol_version"].as_str().map(str::to_owned),
        report["transport"].as_str().map(str::to_owned),
        skills.map(|count| {
            assay_model::text::count(count as u64, if report["protocol"] == "mcp" { "tool" } else { "skill" })
        }),
        report["card_signature"].as_str().map(|signature| format!("signature {signature}")),
        report["auth"]["resource_metadata_url"].as_str().map(|_| "resource metadata".to_owned()),
        report["payment"]["price_usd"].as_f64().map(|price| format!("${price}")),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
