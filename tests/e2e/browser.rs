//! The pages in real Chromium, through the scripts `tests/peers/browser*.mjs`.

use std::io::Read;

use assay_testkit::{free_port, reference, script};
use serde_json::{Value, json};

use crate::binary::{Assay, Running};
use crate::http::Site;
use crate::pages::list_hostile_agents;
use crate::serving::entry;

/// With JavaScript, and without.
const MODES: [&str; 2] = ["script", "plain"];

async fn browse(name: &str, arguments: &[&str]) {
    let mut command = script("node", name);
    command.args(arguments).envs([("NO_PROXY", "*"), ("no_proxy", "*")]);
    let finished = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    assert!(finished.status.success(), "{:?}: {}", &arguments[..2], String::from_utf8_lossy(&finished.stderr));
}

async fn tour(site: &Site, paths: &str) {
    browse("browser_tour.mjs", &Vec::from_iter([site.url.as_str()].into_iter().chain(paths.split_whitespace()))).await;
}

async fn full_demo(assay: &Assay) -> (Running, Site) {
    let (running, site) = assay.serve("demo").await;
    site.until("/agents/pairwright/forecast", |forecast| forecast["history"][1].is_object()).await;
    (running, site)
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn peers_an_orchestrator_picks_an_agent_and_an_analyst_questions_a_board() {
    let assay = Assay::new().await;
    let (_running, site) = full_demo(&assay).await;
    for (user, mode) in ["orchestrator", "analyst"].into_iter().flat_map(|user| MODES.map(|mode| (user, mode))) {
        browse("browser_walks.mjs", &[user, mode, &site.url]).await;
    }
    browse("browser_walks.mjs", &["phone", "script", &site.url]).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn peers_an_author_registers_fixes_and_claims() {
    for mode in MODES {
        let (assay, port) = (Assay::new().await, free_port().to_string());
        assay.write("listed.json", entry("listed", Some(format!("http://127.0.0.1:{port}/listed"))).to_string());
        assay.json("import listed.json").await;
        let (_running, site) = assay.serve("serve --no-public-sources --allow 127.0.0.1/32").await;
        browse("browser_walks.mjs", &["author", mode, &site.url, "", &port]).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn peers_an_engineer_runs_the_fleet_from_its_pages() {
    for mode in MODES {
        let (assay, port) = (Assay::new().await, free_port().to_string());
        assay.write(
            "assay.toml",
            format!("[fleet.billing]\nurl = 'http://127.0.0.1:{port}/mcp'\ninterval = '200ms'\nowner = 'Payments'"),
        );
        let (_running, site) = assay.serve("serve").await;
        browse("browser_walks.mjs", &["engineer", mode, &site.url, site.token.as_ref().unwrap(), &port]).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn peers_a_hostile_listing_runs_nothing_and_loads_nothing() {
    let assay = Assay::new().await;
    list_hostile_agents(&assay).await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    browse("browser_walks.mjs", &["bystander", "script", &site.url]).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn peers_every_page_of_the_demo_is_accessible_and_fits() {
    let assay = Assay::new().await;
    let (_running, site) = full_demo(&assay).await;
    let paths =
        "/ /agents?q=weather /rankings/operational /rankings/pulse /rankings/payments-stack /agents/support-triage
        /agents/pairwright /agents/proofreader /agents/market-data /compare?agents=pairwright,loomwork,translator /fleet
        /methodology /methodology/developer?w.trust=50 /sources /register /agents/notes/claim /sign-in /nowhere
        /status /fleet/report /snapshots /rankings/pulse/backtest /agents?uptime_percent=120";
    tour(&site, paths).await;
}

#[tokio::test]
#[ignore = "needs Chromium and the reference data"]
async fn reference_listings_fit_with_long_names_253_tools_chinese_and_nothing_measured() {
    let (assay, mut lines) = (Assay::new().await, String::new());
    let with_tools = std::fs::File::open(reference("registries/data/mcp-tools/smithery-servers-2025-07.jsonl.gz"));
    flate2::read::GzDecoder::new(with_tools.unwrap()).read_to_string(&mut lines).unwrap();
    let servers = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let tools = servers.map(|mut server| server["tools"].take()).find(|tools| tools[252].is_object()).unwrap();
    assay.write(
        "card.json",
        json!({"name": "Many Tools", "url": "https://tools.example/", "skills": tools}).to_string(),
    );
    let dumps =
        ["mcp-registry/latest-2026-03-06.jsonl.gz", "mcp-registry/remotes-2026-08-17.jsonl.gz", "a2a/cards.jsonl"];
    assay
        .json(&format!(
            "import card.json {}",
            dumps.map(|dump| reference(&format!("registries/data/{dump}")).display().to_string()).join(" ")
        ))
        .await;

    let all: Vec<Value> =
        assay.run("export --format jsonl").await.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let most = |field: &str, counts: fn(&char) -> bool| {
        let count = |agent: &&Value| agent[field].as_str().unwrap_or_default().chars().filter(counts).count();
        all.iter().max_by_key(count).unwrap()["handle"].as_str().unwrap()
    };
    let (long, chinese) = (most("name", |_| true), most("description", |c| ('\u{4e00}'..='\u{9fff}').contains(c)));
    let (_running, site) = assay.serve("serve --no-jobs --no-public-sources").await;
    let paths = format!(
        "/ /agents /agents?q=%E6%95%B0%E6%8D%AE /rankings/operational /rankings/developer /agents/many-tools /agents/{long}
        /agents/{chinese} /compare?agents={long},{chinese} /sources"
    );
    tour(&site, &paths).await;
}
