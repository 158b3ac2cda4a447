//! A source that has changed its replies.

use std::sync::{Arc, Mutex};

use axum::http::Uri;
use axum::{Json, Router};
use serde_json::json;

use super::{crawl_at, stand_in};
use crate::binary::Assay;

#[tokio::test]
async fn entries_that_all_lose_a_field_are_not_stored_unless_the_operator_accepts_that() {
    let (assay, (origin, script)) = (Assay::new().await, stand_in::start(30).await);
    let crawl = crawl_at("a2aregistry", &origin);
    script.lock().unwrap().more = json!({"description": "Does things"});
    assay.json(&crawl).await;
    let described = async || assay.json("search things").await["total"].clone();

    script.lock().unwrap().more = json!({"summary": "Does things"});
    assert!(assay.refusal(1, &crawl).await.contains("its entries have lost their descriptions"));
    let state = assay.json("sources").await["sources"][1]["state"].take();
    assert_eq!(json!([state, described().await]), json!(["failing", 30]));

    assay.json(&format!("{crawl} --set crawl.accept_losses=true")).await;
    assert_eq!(described().await, 0);
}

#[tokio::test]
async fn a_first_crawl_that_finds_nothing_fails() {
    let (assay, (origin, _)) = (Assay::new().await, stand_in::start(0).await);
    assert!(assay.refusal(1, &crawl_at("mcp-registry", &origin)).await.contains("it listed nothing"));
}

#[tokio::test]
async fn virtuals_is_left_at_its_first_page_if_it_ignores_the_filter() {
    let (assay, (origin, script)) = (Assay::new().await, stand_in::start(500).await);
    script.lock().unwrap().more = json!({"status": "UNDERGRAD"});
    assert!(assay.refusal(1, &crawl_at("virtuals", &origin)).await.contains("ignores the filter"));
    assert!(script.lock().unwrap().queries.iter().all(|query| query.contains("page%5D=1&")));
    assert_eq!(assay.json("stats").await["total"], 0);
}

/// A registry whose entries are `(publisher, has a description)`. Asked for changes, it gives only the first so many.
async fn registry() -> (String, Arc<Mutex<(Vec<(usize, bool)>, usize)>>) {
    let script = Arc::new(Mutex::new((Vec::<(usize, bool)>::new(), 0)));
    let shared = script.clone();
    let page = async move |uri: Uri| {
        let (entries, changed) = shared.lock().unwrap().clone();
        let shown = if uri.query().is_some_and(|query| query.contains("updated_since")) { changed } else { usize::MAX };
        let entry = |(n, (publisher, is_described)): (usize, (usize, bool))| {
            let field = if is_described { "description" } else { "summary" };
            let server = json!({"name": format!("example.p{publisher}/s{n}"), "version": "1", field: "Does things"});
            let official = json!({"updatedAt": jiff::Timestamp::now(), "isLatest": true, "status": "active"});
            json!({"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}})
        };
        Json(json!({"servers": Vec::from_iter(entries.into_iter().enumerate().take(shown).map(entry)), "metadata": {}}))
    };
    (assay_testkit::serve(Router::new().fallback(page)).await, script)
}

#[tokio::test]
async fn a_loss_in_a_few_entries_is_the_sources_only_if_its_other_entries_show_it_too() {
    // Each entry's publisher, how many entries the crawl sees, and how many have lost the field.
    for (publishers, changed, lost, is_refused) in [
        (&[0, 1, 2, 3, 4, 5, 6, 7][..], 1, 8, true),
        (&[0, 1, 2, 3, 4, 5, 6, 7], 1, 1, false),
        (&[0, 0, 0, 0, 0, 0, 1, 2], 6, 6, false),
        (&[0, 0, 0, 0, 0, 0, 1, 2], 6, 8, true),
        (&[0, 0, 0], 3, 3, true),
    ] {
        let (assay, (origin, script)) = (Assay::new().await, registry().await);
        let entries =
            |lost| Vec::from_iter(publishers.iter().enumerate().map(|(n, publisher)| (*publisher, n >= lost)));
        *script.lock().unwrap() = (entries(0), 0);
        assay.json(&crawl_at("mcp-registry", &origin)).await;

        *script.lock().unwrap() = (entries(lost), changed);
        let finished = assay.run(&crawl_at("mcp-registry", &origin)).await;
        let described = assay.json("search things --limit 100").await["total"].take();
        let expected = json!([is_refused, publishers.len() - if is_refused { 0 } else { changed }]);
        let seen = json!([finished.stderr.contains("have lost their descriptions"), described]);
        assert_eq!(seen, expected, "{publishers:?} {changed} {lost}: {finished:?}");
    }
}
