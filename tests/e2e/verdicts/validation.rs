//! What a probe takes over from the last, and what it makes of real lists of tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assay_model::{Memory, Status, Target};
use assay_net::{Client, Config, Policy};
use assay_probe::{Limits, Options, Prober, rules};
use assay_testkit::{reference, serve};
use serde_json::{Value, json};

use super::mocks::{a2a, good_card, mcp_on, tool};
use crate::binary::Assay;

#[tokio::test]
async fn a_reply_is_validated_again_only_when_its_bytes_change() {
    let has_changed = Arc::new(AtomicBool::new(false));
    let seen_by_server = has_changed.clone();
    let server = mcp_on("tools/list", move |call| {
        call.result(json!({"tools": [tool(if seen_by_server.load(Ordering::Relaxed) { "b" } else { "a" })]}))
    });
    let target = Target { own: true, ..Target::new((serve(server).await + "/mcp").parse().unwrap(), None) };
    let client = Client::new(Config { policy: Policy { offline: true, ..Policy::default() }, ..Config::default() });
    let prober = Prober { client, limits: Limits::default(), call: Default::default() };
    let probe = async |memory: Memory| {
        prober.probe(&target, Options { memory, ..Options::default() }, jiff::Timestamp::now()).await
    };

    // A finding that only the memory has shows whether the memory was believed.
    let mut memory = probe(Memory::default()).await.memory;
    memory.validations.last_mut().unwrap().findings.push(rules::TOOL_FIELD.finding("remembered"));
    let steady = probe(memory).await;
    assert_eq!((steady.probe.status, steady.probe.findings[0].seen.as_str()), (Status::Degraded, "remembered"));
    has_changed.store(true, Ordering::Relaxed);
    assert_eq!(probe(steady.memory).await.probe.status, Status::Operational);
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn reference_lists_of_vendors_tools_are_sound_but_for_one() {
    let (assay, mut lists, mut flawed) = (Assay::new().await, 0, Vec::new());
    for file in reference("registries/data/tool-lists").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(list) = std::fs::read_to_string(&file).unwrap().parse::<Value>() else { continue };
        let url = serve(mcp_on("tools/list", move |call| call.result(list.clone()))).await;
        let report = assay.run(&format!("check {url}/mcp --json")).await.json();
        let name = file.file_name().unwrap().display();
        flawed.extend((report["status"] != "operational").then(|| format!("{name} {}", report["findings"][0]["code"])));
        lists += 1;
    }
    assert!(lists >= 25, "{lists}");
    assert_eq!(flawed, [r#"filesystem@2025.8.21-zod4.json "mcp.tool_schema""#]);
}

#[tokio::test]
async fn an_agent_that_could_look_tasks_up_and_now_cannot_is_down() {
    let has_broken = Arc::new(AtomicBool::new(false));
    let seen_by_server = has_broken.clone();
    let agent = a2a(move |call| {
        (seen_by_server.load(Ordering::Relaxed) && call.is("tasks/get")).then(|| call.error(-32603, "No database"))
    });
    let assay = Assay::new().await;
    assay.json(&format!("add {}", serve(good_card().merge(agent)).await)).await;
    assert_eq!(assay.json("probe").await["statuses"], json!({"operational": 1}));
    has_broken.store(true, Ordering::Relaxed);
    assert_eq!(assay.json("probe").await["statuses"], json!({"reachable": 1}));
}

#[tokio::test]
async fn a_server_that_loses_its_last_tool_has_drifted() {
    let is_empty = Arc::new(AtomicBool::new(false));
    let seen_by_server = is_empty.clone();
    let server = mcp_on("tools/list", move |call| {
        call.result(json!({"tools": Vec::from_iter((!seen_by_server.load(Ordering::Relaxed)).then(|| tool("a")))}))
    });
    let assay = Assay::new().await;
    assay.json(&format!("add {}/mcp --name emptied", serve(server).await)).await;
    assay.json("probe").await;
    is_empty.store(true, Ordering::Relaxed);
    assay.json("probe").await;
    assert_eq!(assay.json("drift emptied").await["versions"][0]["class"], "breaking");
}
