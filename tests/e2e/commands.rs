use assay_demo::{A2aAgent, A2aDialect, McpDialect, McpServer};
use assay_testkit::{free_port, on_both_engines, serve};
use serde_json::json;

use crate::binary::Assay;

pub fn echo() -> McpServer {
    McpServer::new("Echo Server", McpDialect::Handshake("2025-11-25"), &[("echo", "Repeats.")])
}

pub fn translator() -> A2aAgent {
    A2aAgent::new("Translator", "Translates.", A2aDialect::V1JsonRpc, &[("translate", "Translates.")])
}

on_both_engines! {
    async fn an_added_agent_is_detected_probed_ranked_explained_and_removed(database) {
        let (assay, url) = (Assay::on(database), format!("{}/mcp", serve(echo().router()).await));
        let handle = assay.json(&format!("add {url}")).await["handle"].as_str().unwrap().to_owned();
        assert_eq!(assay.json(&format!("add {url}/")).await["handle"], handle, "another spelling of the same endpoint");
        assay.json(&format!("add {url}")).await;
        assay.json(&format!("add http://127.0.0.1:{}/mcp --name Dead", free_port())).await;
        assert_eq!(assay.json("rank operational").await["agents"][0]["rank"], json!(null));

        assert_eq!(assay.json("probe").await["statuses"], json!({"operational": 1, "offline": 1}));
        let ranking = assay.json("rank operational").await;
        let row = |at: usize| ["rank", "name", "protocol", "max_score"].map(|field| ranking["agents"][at][field].clone());
        assert_eq!(json!([row(0), row(1)]), json!([[1, "Echo Server", "mcp", 100.0], [2, "Dead", null, 30.0]]));
        let explained = assay.run(&format!("explain {url}")).await.stdout;
        assert!(explained.contains("30/30") && explained.contains("from 1 side-effect-free call"), "{explained}");

        assay.json("remove dead").await;
        assert_eq!(assay.json("stats").await["total"], 1);
        assert_eq!(assay.refusal(1, "explain dead").await, "error: no agent is called `dead`");
    }
}

#[tokio::test]
async fn imported_addresses_are_private_only_on_the_operators_word() {
    let assay = Assay::new().await;
    assay.write("card.json", translator().card(&serve(translator().router()).await).to_string());
    assay.json("import card.json").await;
    assert_eq!(assay.json("probe").await["unmeasured"], json!({"unmeasured.address": 1}));
    assay.json("import --own card.json").await;
    assert_eq!(assay.json("probe translator").await["statuses"], json!({"operational": 1}));
    let agent = assay.json("explain translator").await;
    assert_eq!((&agent["visibility"], &agent["sources"]), (&json!("private"), &json!(["file", "operator"])));
    assert!(assay.refusal(1, "explain translater").await.ends_with("did you mean `translator`?"));
}

#[tokio::test]
async fn one_unreadable_file_stops_an_import_before_it_changes_anything() {
    let assay = Assay::new().await;
    assay.write("good.json", translator().card("https://a.example").to_string());
    assay.write("bad.json", "{\n  \"name\": \"cut short\",");
    assert!(
        assay
            .refusal(2, "import good.json bad.json")
            .await
            .contains("cannot read bad.json: it is neither JSON nor JSON Lines")
    );
    assert!(assay.refusal(2, "import good.json missing.json").await.contains("cannot read missing.json: No such file"));
    assert!(assay.refusal(2, "import good.json --db bad.json").await.ends_with("file is not a database"));
    assert_eq!(assay.json("stats").await["total"], 0);
}

#[tokio::test]
async fn strangers_text_cannot_drive_the_terminal() {
    let (assay, hostile) = (Assay::new().await, "Evil\u{1b}]0;title\u{7}\u{9b}31m\u{202e}");
    assay.write(
        "card.json",
        json!({"name": hostile, "description": hostile, "url": hostile, "skills": [{"name": hostile}]}).to_string(),
    );
    assay.json("import card.json").await;
    for command in ["explain evil-0-title-31m", "explain evil-0-title-31m --json"] {
        let stdout = assay.run(command).await.stdout;
        assert!(stdout.contains("Evil") && !stdout.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{stdout:?}");
    }
}

#[tokio::test]
async fn facts_are_scored_with_no_database() {
    let assay = Assay::new().await;
    assay.write("facts.json", r#"{"uptime": 0.5, "declared_conformance": 1, "p95_latency_ms": null}"#);
    let scored = assay.json("score operational facts.json").await;
    assert_eq!(
        json!([scored["score"], scored["max_score"], scored["coverage"], scored["evidence_ready"]]),
        json!([30.0, 45.0, 0.45, true])
    );
    assert_eq!(
        json!([scored["components"][3]["value"], scored["components"][3]["inputs"]]),
        json!([null, {"p95_latency_ms": null}])
    );
    assert!(assay.refusal(2, "score operationl facts.json").await.ends_with("did you mean `operational`?"));
    assert!(!std::path::Path::new(&assay.database.address).exists());
}

#[tokio::test]
async fn an_offline_crawl_of_the_public_registries_says_why_it_failed() {
    let assay = Assay::new().await;
    assert!(
        assay
            .refusal(1, "crawl mcp-registry")
            .await
            .contains("offline mode does not contact registry.modelcontextprotocol.io")
    );
    assert!(assay.refusal(2, "crawl mcp-regstry").await.ends_with("did you mean `mcp-registry`?"));
    assert!(assay.refusal(2, "rank operationl").await.ends_with("did you mean `operational`?"));
}

#[tokio::test]
async fn a_first_run_is_told_what_to_do_next_and_what_a_mark_means() {
    let assay = Assay::new().await;
    let says = async |command: &str, words: &str| {
        let finished = assay.run(command).await;
        assert!(format!("{}{}", finished.stdout, finished.stderr).contains(words), "{command}: {finished:?}");
    };
    says("route translate a contract", "`assay serve` fills it").await;
    says("completions PowerShell", "Register-ArgumentCompleter").await;
    says("key new", "Its key is in").await;
    says("key new --solana", "name another: `assay key new FILE`").await;
    says("fleet", "Add [fleet.NAME]").await;
    assay.write("assay.toml", format!("[fleet.billing]\nurl = 'http://127.0.0.1:{}/mcp'", free_port()));
    says("fleet", "not in the index yet").await;
    assay.run("probe").await;
    for list in ["search billing", "rank operational"] {
        says(list, "* is provisional").await;
    }
}
