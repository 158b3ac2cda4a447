//! Servers from the official SDKs, through the whole pipeline.

use assay_demo::StandInRegistry;
use assay_testkit::{Peer, serve};
use serde_json::json;

use crate::binary::Assay;
use crate::http::Site;
use crate::serving::{crawling, entry};

#[tokio::test]
#[ignore = "needs the official SDKs"]
async fn peers_are_discovered_probed_scored_and_shown_and_one_that_stops_falls() {
    let (python_mcp, node_mcp, python_a2a, node_a2a) = tokio::join!(
        Peer::start("current", "mcp_py.py"),
        Peer::start("node", "mcp_everything.mjs"),
        Peer::start("current", "a2a_v1.py"),
        Peer::start("node", "a2a_js.mjs"),
    );
    let registry = StandInRegistry::default();
    registry.publish(entry("python-mcp", Some(format!("{}/mcp", python_mcp.origin))));
    registry.publish(entry("node-mcp", Some(format!("{}/mcp", node_mcp.origin))));
    for (name, peer) in [("python-a2a", &python_a2a), ("node-a2a", &node_a2a)] {
        registry.register(
            json!({"name": name, "url": format!("{}/rpc", peer.origin)}),
            &format!("{}/.well-known/agent-card.json", peer.origin),
        );
    }
    let (assay, registry) = (Assay::new().await, serve(registry.router()).await);
    let (_running, site) = assay
        .serve(&format!("{} --set sources.a2aregistry.url={registry} --set probe.interval=1s", crawling(&registry)))
        .await;

    site.until("/stats", |stats| stats["by_status"]["operational"] == 4).await;
    for agent in site.api("/rankings/operational").await["agents"].as_array().unwrap() {
        assert_eq!(
            json!([agent["max_score"], agent["uptime_30d"], agent["evidence_ready"]]),
            json!([100.0, 1.0, true]),
            "{agent}"
        );
    }
    assert_eq!(site.get("/rankings/operational").await.select("tbody .status"), ["Operational"; 4]);
    assert_eq!(site.api("/agents/python-mcp/capabilities").await["skills"][0]["name"], "add");

    drop(python_mcp);
    let fallen = site
        .until("/agents/python-mcp", |agent| agent["status"] == "offline" && agent["uptime_30d"].as_f64() < Some(0.5))
        .await;
    assert_eq!((&fallen["rank"], &site.api("/agents/node-mcp").await["uptime_30d"]), (&json!(4), &json!(1.0)));
}

#[tokio::test]
#[ignore = "needs the official SDKs"]
async fn peers_hold_no_session_after_a_thousand_probes() {
    // Each endpoint is new to the prober, so each probe also tries the dialect that this SDK refuses.
    let (assay, peer) = (Assay::new().await, Peer::start("previous", "mcp_py.py").await);
    let entries: Vec<_> =
        (0..1000).map(|n| entry(&format!("s{n}"), Some(format!("{}/mcp?n={n}", peer.origin)))).collect();
    assay.write("entries.json", json!(entries).to_string());
    assay.json("import entries.json").await;
    assert_eq!(assay.json("probe --allow 127.0.0.1").await["statuses"], json!({"operational": 1000}));

    let site = Site { url: peer.origin.clone(), token: None };
    assert_eq!(site.get("/sessions").await.json()["open"], 0);
    let greeting = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}});
    site.send(
        "POST /mcp\nContent-Type: application/json\nAccept: application/json, text/event-stream",
        &greeting.to_string(),
    )
    .await;
    assert_eq!(site.get("/sessions").await.json()["open"], 1, "the count does see a session that is left open");
}
