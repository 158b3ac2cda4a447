use assay_demo::{A2aAgent, A2aDialect};
use assay_testkit::serve;
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::serving::entry;

const HOSTILE: &str = r#"</title></code>"'><script>alert(1)</script><img src=x>`<b id=x>`"#;

#[tokio::test]
async fn strangers_markup_stays_text() {
    let agent = A2aAgent::new(HOSTILE, HOSTILE, A2aDialect::V0_3, &[(HOSTILE, HOSTILE), (HOSTILE, HOSTILE)]);
    let origin = serve(agent.router().fallback(async || HOSTILE)).await;
    let mut card = agent.card(&origin);
    (card["version"], card["homepage"], card["repository"]) =
        (json!(HOSTILE), json!("javascript:alert(1)"), json!("https://a.example/\"><script>"));
    let assay = Assay::new().await;
    assay.write("hostile.jsonl", format!("{card}\n{}", entry("page", Some(format!("{origin}/page")))));
    assay.json("import --own --public hostile.jsonl").await;
    assay.json("probe").await;

    let (_running, site) = assay.serve("serve --no-jobs").await;
    let handle = site.api("/agents?protocol=a2a").await["agents"][0]["handle"].as_str().unwrap().to_owned();
    for path in [
        "/",
        "/agents",
        &format!("/agents/{handle}"),
        "/agents/page",
        "/agents/%3Cscript%3Ealert(1)",
        "/?status=%3Cscript%3Ealert(1)",
    ] {
        let page = site.get(path).await;
        assert!(page.select("main").concat().contains("<script>alert(1)"), "{path}: {}", page.body);
        assert!(page.select("script, main img, #x, a[href^=javascript]").is_empty(), "{path}: {}", page.body);
        assert!(page.header("content-security-policy").unwrap().starts_with("default-src 'none'"));
    }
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
    let first = site.get("/").await;
    assert_eq!((first.select("tbody tr").len(), first.select("a[rel=next][href='/?offset=50']").len()), (50, 1));
    assert_eq!(first.select("tbody tr:first-child td.number"), ["—", "—"]);
    let last = site.get("/?offset=50&utm_source=mail").await;
    assert_eq!((last.select("tbody tr").len(), last.select("a[rel=next]").len()), (10, 0));
    assert_eq!(site.get("/?status=offline").await.select(".empty h2"), ["No agent matches"]);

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
