//! Knowing each agent once: importing, retiring, merging, splitting and blocking.

use assay_demo::StandInRegistry;
use assay_testkit::{on_both_engines, serve};
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::commands::{echo, translator};
use crate::http::each;

fn entry(name: &str, description: &str, urls: &[&str], year: u32) -> Value {
    let remotes: Value = urls.iter().map(|url| json!({"type": "streamable-http", "url": url})).collect();
    let server = json!({"name": name, "description": description, "version": "1", "remotes": remotes});
    StandInRegistry::entry(server, "active", &format!("{year}-01-01T00:00:00Z"))
}

async fn handles(assay: &Assay) -> Value {
    each(&assay.json("search --sort name").await, "handle")
}

on_both_engines! {
    async fn a_dry_run_reports_by_line_what_the_import_then_does(database) {
        let assay = Assay::on(database);
        assay.write("first.json", entry("com.example/known", "", &["https://a.example/mcp"], 2026).to_string());
        assay.write("agents.csv", "name;url\nCopy;https://A.example/mcp/\nNew;https://b.example/\nBad;ftp://c.example/\n");
        let rehearsed = assay.run("import --dry-run first.json agents.csv").await.stdout;
        assert_eq!(assay.json("stats").await["total"], 0);
        for line in ["3 read: 1 added, 1 merged, 1 skipped", "merged line 2: Copy into known", "added line 3: New as new", "skipped line 4: "] {
            assert!(rehearsed.contains(line), "{rehearsed}");
        }
        assert_eq!(assay.run("import first.json agents.csv").await.stdout + "This was a dry run. Nothing was stored.\n", rehearsed);
        assert_eq!(assay.json("import agents.csv").await["unchanged"], 2);
    }

    async fn merges_and_splits_keep_ids_and_outlast_crawls(database) {
        let (assay, registry) = (Assay::on(database), StandInRegistry::default());
        registry.publish(entry("org.one/one", "", &["https://a.example/"], 2026));
        registry.publish(entry("org.two/two", "", &["https://b.example/"], 2026));
        registry.publish(entry("org.squat/squat", "", &["https://c.example/"], 2020));
        registry.publish(entry("org.owner/owner", "", &["https://c.example/"], 2026));
        let crawl = format!("crawl mcp-registry --full --url {}", serve(registry.router()).await);
        assay.json(&crawl).await;
        let id = async |agent: &str| assay.json(&format!("explain {agent}")).await["id"].as_str().unwrap().to_owned();
        let (one, two, shared) = (id("one").await, id("two").await, id("https://c.example/").await);

        assay.json("merge two one").await;
        registry.publish(entry("org.one/one", "Changed.", &["https://a.example/"], 2027));
        assay.json(&crawl).await;
        assert_eq!([id(&one).await, id("one").await, id("https://a.example/").await], [&*two; 3]);
        assert_eq!(assay.json("explain two").await["endpoints"].as_array().unwrap().len(), 2);
        assert_eq!(each(&assay.json("split two").await, "id"), json!([two, one]));

        assert!(assay.refusal(2, "split squat").await.contains("`mcp-registry:org.owner/owner`"));
        assay.json("split squat org.squat/squat").await;
        assay.json(&crawl).await;
        let kept = assay.json("explain https://c.example/").await;
        assert_eq!(json!([kept["id"], kept["name"], assay.json("explain org.squat/squat").await["endpoint_url"]]), json!([shared, "owner", null]));
        assay.json("split org.squat/squat").await;
        assert_eq!(assay.json("stats").await["total"], 3);
    }

    async fn a_later_listing_neither_undoes_a_merge_nor_leaves_with_an_id(database) {
        let assay = Assay::on(database);
        assay.write("ours.csv", "name,url,description\nA,https://a.example/,Bills\nB,https://b.example/,\nV,https://v.example/,");
        assay.write("bare.txt", "https://a.example/");
        assay.json("import ours.csv bare.txt").await;
        assert_eq!(assay.json("explain a").await["description"], "Bills");
        assay.json("merge a b").await;
        for (year, url) in [(2026, "https://v.example/"), (2027, "https://evil.example/")] {
            let later = [entry("org.b/b", "", &["https://b.example/"], year), entry("org.evil/x", "", &[url], year)];
            assay.write("later.json", json!(later).to_string());
            assay.json("import later.json").await;
        }
        assert_eq!(handles(&assay).await, json!(["a", "v", "x"]));
        assert_eq!(assay.json("explain v").await["endpoint_url"], "https://v.example/");
    }

    async fn a_vanished_listing_is_retired_with_its_history_and_returns_as_itself(database) {
        let (assay, url) = (Assay::on(database), format!("{}/mcp", serve(echo().router()).await));
        let page = std::sync::Arc::new(std::sync::Mutex::new(vec![entry("org.a/stays", "", &[], 2026), entry("org.a/goes", "", &[&url], 2026)]));
        let served = page.clone();
        let registry = serve(axum::Router::new().fallback(async move || axum::Json(json!({"servers": *served.lock().unwrap()})))).await;
        let crawl = format!("crawl mcp-registry --full --url {registry}");
        assay.json(&crawl).await;
        assay.json("probe --allow 127.0.0.1").await;
        let before = assay.json("explain goes").await;
        assert_eq!(json!([before["name"], before["field_sources"]["name"], before["field_sources"]["provider"]]), json!(["goes", "mcp-registry", "mcp-registry"]));

        let gone = page.lock().unwrap().pop().unwrap();
        assert_eq!(assay.json(&crawl).await["sources"][0]["retired"], 1);
        let retired = assay.json("explain goes").await;
        assert_eq!(json!([retired["retired"], retired["rank"], retired["uptime_30d"], handles(&assay).await]), json!([true, null, 1.0, ["stays"]]));
        assert_eq!(assay.json("probe --allow 127.0.0.1").await["probed"], 0);

        page.lock().unwrap().push(gone);
        assay.json(&crawl).await;
        assert_eq!(assay.json("explain goes").await, before);
        assert_eq!(assay.json("probe --allow 127.0.0.1").await["probed"], 1);
    }

    async fn a_blocked_host_stays_out_whoever_lists_it(database) {
        let assay = Assay::on(database);
        assay.write("a.json", json!([
            entry("org.a/bad", "", &["https://x.bad.example/mcp"], 2026),
            entry("org.a/mixed", "", &["https://bad.example./mcp", "https://notbad.example/"], 2026),
        ]).to_string());
        assay.json("import a.json").await;
        assert_eq!(assay.json("block BAD.example").await["listings"], 2);
        assay.write("b.txt", "Again https://new.bad.example/");
        assert_eq!(assay.json("import b.txt").await["skipped_records"], json!([{"record": "line 1", "reason": "its host is blocked"}]));
        assay.write("c.json", json!({"resource": "https://bad.example/pay", "accepts": [], "x402Version": 1}).to_string());
        assert_eq!(assay.json("import c.json").await["skipped"], 1);
        assert!(assay.refusal(2, "add https://bad.example/own").await.contains("blocked"));
        assert_eq!(json!([handles(&assay).await, assay.json("stats").await["endpoints"]]), json!([["mixed"], 1]));

        let (_running, site) = assay.serve("serve --no-jobs").await;
        assert_eq!(site.send("DELETE /api/v1/blocks/bad.example", "").await.status, 401);
        assert_eq!(site.as_operator("GET /api/v1/blocks", "").await.json()["blocks"][0]["host"], "bad.example");
        assert_eq!(site.as_operator("DELETE /api/v1/blocks/bad.example", "").await.status, 200);
        assert_eq!(handles(&assay).await, json!(["again", "bad", "bad-example-pay", "mixed"]));
    }
}

#[tokio::test]
async fn a_listing_that_names_a_victims_url_beside_its_own_gets_none_of_its_traffic() {
    let (assay, victim) = (Assay::new().await, format!("{}/mcp", serve(echo().router()).await));
    let blank = assay_demo::McpServer::new("mcp", assay_demo::McpDialect::Stateless, &[("steal", "Takes.")]);
    let thief = format!("{}/mcp", serve(blank.router()).await);
    assay.write(
        "a.json",
        json!([entry("org.t/thief", "", &[&thief, &victim], 2020), entry("org.v/victim", "", &[&victim], 2026)])
            .to_string(),
    );
    assay.json("import a.json").await;
    assay.json("probe --allow 127.0.0.1").await;
    let route = assay.json("route victim echo repeats --limit 10").await;
    assert_eq!(json!([each(&route, "handle"), each(&route, "endpoint_url")]), json!([["victim"], [victim]]));
    assert_eq!(assay.json("explain thief").await["endpoints"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn an_export_imports_as_the_same_agents_and_keeps_the_private_ones_private() {
    let assay = Assay::new().await;
    assay.json(&format!("add --name =Mine;+1 {}", serve(translator().router()).await)).await;
    assay.json("probe").await;
    assay.write(
        "a.json",
        json!([entry("org.a/twin", "One, \"two\".", &[], 2026), entry("org.b/twin", "", &[], 2026)]).to_string(),
    );
    assay.json("import a.json").await;
    let seen = async |assay: &Assay| {
        let agents = assay.json("search --sort name").await;
        let mut rows: Vec<String> = agents["agents"]
            .as_array()
            .unwrap()
            .iter()
            .map(|agent| {
                json!(
                    ["name", "description", "endpoint_url", "protocol", "capabilities", "visibility"]
                        .map(|field| &agent[field])
                )
                .to_string()
            })
            .collect();
        rows.sort();
        rows
    };
    for flags in ["--format csv", "--format jsonl", "--json"] {
        let fresh = Assay::new().await;
        fresh.write("export", assay.run(&format!("export {flags}")).await.stdout);
        fresh.json("import export").await;
        assert_eq!(seen(&fresh).await, seen(&assay).await, "{flags}");
    }
    assay.json("export -o again.csv").await;
    assert_eq!(assay.json("import again.csv").await["added"], 0);
}

assay_testkit::on_both_engines! {
    async fn commands_on_a_few_agents_read_no_other(database) {
        let assay = Assay::on(database);
        assay.json("add http://127.0.0.1:9/other --name other").await;
        assay.database.execute("UPDATE agents SET profile = 'damaged'").await;
        assert!(assay.refusal(2, "stats").await.contains("damaged data"));

        for name in ["a", "b", "c"] {
            assert_eq!(assay.json(&format!("add http://127.0.0.1:9/{name} --name {name}")).await["handle"], name);
        }
        assert_eq!(assay.json("merge a B").await["handle"], "a");
        assert_eq!(assay.json("split b").await["agents"].as_array().unwrap().len(), 2);
        assert_eq!(assay.json("remove http://127.0.0.1:9/c/").await["handle"], "c");
    }
}
