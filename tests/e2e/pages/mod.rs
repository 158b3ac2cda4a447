//! The pages, as a browser without JavaScript gets them.

mod finding;
mod numbers;
mod registering;
mod visitor;

use assay_demo::{A2aAgent, A2aDialect};
use assay_testkit::serve;
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::serving::entry;
pub use visitor::Visitor;

const HOSTILE: &str =
    r#"</title></code></pre>"'><script>alert(1)</script><img src=x onerror=alert(1)>`<b id=planted>`"#;

/// Lists and probes an agent with markup in every field, and one that answers with nothing but markup.
pub async fn list_hostile_agents(assay: &Assay) {
    let agent = A2aAgent::new(HOSTILE, HOSTILE, A2aDialect::V0_3, &[(HOSTILE, HOSTILE), (HOSTILE, HOSTILE)]);
    let origin = serve(agent.router().fallback(async || HOSTILE)).await;
    let (mut card, script, image) = (agent.card(&origin), "javascript:alert(1)", format!("{origin}/icon.png"));
    let planted = json!({
        "version": HOSTILE, "homepage": script, "documentationUrl": script, "repository": "https://a.example/\"><script>",
        "iconUrl": image, "provider": {"organization": HOSTILE, "url": script}, "tags": [HOSTILE],
    });
    card.as_object_mut().unwrap().extend(planted.as_object().unwrap().clone());
    let server = json!({
        "name": "com.example/page", "title": HOSTILE, "description": HOSTILE, "version": HOSTILE, "websiteUrl": script,
        "icons": [{"src": image}], "repository": {"url": script}, "packages": [{"registryType": HOSTILE, "identifier": HOSTILE}],
        "remotes": [{"type": "streamable-http", "url": format!("{origin}/page/';id;'$(id)")}],
    });
    assay.write("hostile.jsonl", format!("{card}\n{server}"));
    assert_eq!(assay.json("import --own --public hostile.jsonl").await["added"], 2);
    assay.json("probe").await;
}

#[tokio::test]
async fn strangers_markup_stays_text_in_pages_and_their_addresses_stay_words_in_commands() {
    let assay = Assay::new().await;
    list_hostile_agents(&assay).await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let agents = site.api("/agents").await["agents"].take();
    let [agent, page] = [0, 1].map(|at| format!("/agents/{}", agents[at]["handle"].as_str().unwrap()));
    for path in ["/", "/agents", &agent, &page, "/agents/%3Cscript%3Ealert(1)", "/agents?status=%3Cscript%3Ealert(1)"] {
        let page = site.get(path).await;
        assert!(page.select("main").concat().contains("<script>alert(1)"), "{path}: {}", page.body);
        assert!(
            page.select("body script, [onerror], #planted, a[href^=javascript]").is_empty(),
            "{path}: {}",
            page.body
        );
        assert!(page.header("content-security-policy").unwrap().starts_with("default-src 'none'"));
    }
    let command = site.get(&page).await.select("#connect + * details:last-child pre").remove(0);
    let echoed =
        std::process::Command::new("sh").args(["-c", &command.replace("assay check", "echo")]).output().unwrap();
    assert_eq!(json!(String::from_utf8(echoed.stdout).unwrap().trim()), agents[1]["endpoint_url"]);
}

#[tokio::test]
async fn every_empty_page_says_what_to_do_next_and_a_first_run_how_far_it_is() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs --no-public-sources").await;
    for path in [
        "/",
        "/agents",
        "/agents?q=x",
        "/rankings/operational",
        "/rankings/pulse",
        "/rankings/reputation",
        "/fleet",
        "/compare",
        "/status",
        "/snapshots",
        "/fleet/report",
        "/rankings/pulse/backtest",
    ] {
        let page = site.get(path).await;
        assert!(page.status == 200 && !page.select(".empty :is(a, code)").is_empty(), "{path}: {}", page.body);
    }
    assay.write("entries.json", json!([entry("a", Some("https://a.example/".into()))]).to_string());
    assay.json("import entries.json").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let progress = site.get("/").await.select("[data-live] .starting dd");
    assert_eq!(
        progress,
        ["Waiting for its first page", "Waiting for its first page", "0 of 1 addresses called so far"]
    );
}

#[tokio::test]
async fn weights_that_make_no_sense_are_refused_beside_the_form() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let pulse = site.get("/methodology/pulse?w.benchmarks=70").await;
    assert_eq!(pulse.select("[name='w.benchmarks'][value='50']").len(), 1, "70 beside the others' 70 percent");
    let nothing = "availability=0&w.declared_conformance=0&w.runtime_conformance=0&w.performance=0";
    for (weights, refusal) in [
        (nothing, "must be above 0"),
        ("performance=-1", "not from 0"),
        ("performance=x", "not from 0"),
        ("performanse=1", "did you mean"),
    ] {
        let page = site.get(&format!("/methodology/operational?w.{weights}")).await;
        assert!(page.status == 400 && page.select("[role=alert]")[0].contains(refusal), "{weights}: {}", page.body);
    }
    let refused = site.get("/methodology/operational?w.availability=7.5&w.performance=-1").await;
    assert_eq!(refused.attributes(".weights [type=number]", "value"), ["7.5", "15", "15", "-1"]);
}

#[tokio::test]
async fn the_board_pages_and_shows_unmeasured_as_a_dash() {
    let assay = Assay::new().await;
    let entries: Vec<Value> =
        (0..60).map(|n| entry(&format!("s{n:02}"), Some(format!("https://s{n}.example/")))).collect();
    assay.write("entries.json", json!(entries).to_string());
    assay.json("import entries.json").await;
    assay.json("probe").await;

    let (_running, site) = assay.serve("serve --no-jobs --no-public-sources").await;
    let first = site.get("/rankings/operational").await;
    assert_eq!(
        (
            first.select(".board tbody tr").len(),
            first.select("a[rel=next][href='/rankings/operational?offset=50']").len()
        ),
        (50, 1)
    );
    assert_eq!(first.select(".board tbody tr:first-child td.number"), ["—", "—"]);
    let last = site.get("/rankings/operational?offset=50&utm_source=mail").await;
    assert_eq!((last.select(".board tbody tr").len(), last.select("a[rel=next]").len()), (10, 0));
    assert_eq!(site.get("/rankings/operational?status=offline").await.select(".empty h2"), ["No agent matches"]);

    assert_eq!(site.get("/agents?offset=60").await.select(".empty h2"), ["This page is past the end"]);
    assert!(site.send("POST /register", "name=Newcomer&wallet=").await.header("location") == Some("/agents/newcomer"));
    let sources = site.get("/agents?source=registration").await;
    assert_eq!(sources.select("tbody .who > a"), ["Newcomer"], "a facet's every value is a filter");

    let id = site.api("/agents/s07").await["id"].as_str().unwrap().to_owned();
    assert_eq!(site.get(&format!("/agents/{id}")).await.header("location"), Some("/agents/s07"));
    assert!(site.get("/agents/s07").await.select(".verdict")[0].contains("Offline mode does not contact s7.example"));
}

#[tokio::test]
async fn the_methodology_page_says_what_the_api_says() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let (page, described) =
        (site.get("/methodology").await.select("main").concat(), site.api("/methodologies/operational").await);
    let formulas = described["components"].as_array().unwrap().iter().map(|component| &component["formula"]);
    for text in formulas.chain(described["limitations"].as_array().unwrap()) {
        assert!(page.contains(text.as_str().unwrap()), "{text}");
    }
}

#[tokio::test]
async fn a_dead_endpoint_of_no_known_protocol_is_counted_and_a_finding_says_whom_it_breaks() {
    let (assay, flawed) =
        (Assay::new().await, assay_testkit::serve(crate::commands::echo().with_null_titles().router()).await);
    assay.write("urls.txt", format!("{flawed}/mcp\nhttp://127.0.0.1:{}/", assay_testkit::free_port()));
    assay.json("import urls.txt").await;
    assay.json("probe --allow 127.0.0.1").await;
    let stats = assay.json("stats").await;
    assert_eq!(
        [
            &stats["status_by_protocol"]["mcp"]["degraded"],
            &stats["status_of_undetected"]["offline"],
            &stats["protocol_undetected"]
        ],
        [1, 1, 1]
    );
    assert!(assay.run("stats").await.stdout.contains("1 not detected"));

    let handle = assay.json(&format!("explain {flawed}/mcp")).await["handle"].take();
    let (_running, site) = assay.serve("serve --no-jobs").await;
    assert_eq!(site.get("/").await.select("table.groups th")[..2], ["MCP", "Not detected"]);
    let findings = site.get(&format!("/agents/{}", handle.as_str().unwrap())).await.select(".entries li p");
    assert_eq!(findings[1..3], ["Breaks: TypeScript SDK 1.x, TypeScript SDK 2.x", "At: /result/tools/0/title"]);
}

#[tokio::test]
async fn signing_in_takes_the_pasted_link_returns_to_the_page_and_keeps_private_pages_out_of_history() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs --set private=true").await;
    let refused = site.send("GET /fleet\nAccept: text/html", "").await;
    assert!(refused.status == 401 && !refused.body.contains("Authorization"), "{refused:?}");
    let form = site.send(&format!("GET /sign-in\nReferer: {}/agents?q=a", site.url), "").await;
    assert!(form.body.contains(r#"name="next" value="/agents?q=a""#), "{form:?}");

    let link = format!(" {}/sign-in?token={} ", site.url, site.token.as_ref().unwrap());
    let mut cookie = String::new();
    for (next, landing) in
        [("/fleet", "/fleet"), ("//other.example", "/"), ("/\\other.example", "/"), ("https://other.example", "/")]
    {
        let reply = site.send("POST /sign-in", &crate::http::encoded([("token", &*link), ("next", next)])).await;
        assert_eq!(reply.header("location"), Some(landing), "{next}");
        cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap().to_owned();
    }
    let caching = async |path: &str| {
        site.send(&format!("GET {path}\nCookie: {cookie}"), "").await.header("cache-control").unwrap().to_owned()
    };
    assert_eq!([caching("/fleet").await, caching("/static/assay.css").await], ["no-store", "public, max-age=86400"]);
}

#[tokio::test]
async fn a_browser_is_refused_with_a_page_and_a_program_with_json() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs --set limits.costly_requests_per_minute=1").await;
    let mut visitor = Visitor::new(&site);
    visitor.open("/api/v1/export").await;
    for (path, status, words) in [
        ("/api/v1/export", 429, "Try again in"),
        ("/api/v1/agents?status=x", 400, "expected one of"),
        ("/agents/%ff", 400, "not valid UTF-8"),
        ("/agents/a?versions_before=x", 400, "invalid digit"),
        ("/api/v1/register", 405, "does not take that method"),
        ("/fleet/new", 401, "sign in"),
        ("/v2", 404, "nothing at this address"),
    ] {
        let page = visitor.open(path).await;
        let (heading, text) = (page.select("h1").concat(), page.select("main").concat().to_lowercase());
        assert_eq!((page.status, page.header("content-type")), (status, Some("text/html; charset=utf-8")), "{path}");
        assert!(text.contains(&words.to_lowercase()), "{path}: {text}");
        assert!(heading != "Bad Request" && !text.contains("authorization"), "{path}: {text}");
    }
    let java = site.send("GET /api/v1/agents?status=x\nAccept: text/html, image/gif, */*; q=.2", "").await;
    assert_eq!(java.json()["field"], "status");
}
