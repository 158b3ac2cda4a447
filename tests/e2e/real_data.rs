//! Real listings. They name real hosts, so nothing here is given `--own` or `--allow`.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use assay_demo::StandInRegistry;
use assay_testkit::{reference, serve};
use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::binary::Assay;

const LATEST: &str = "registries/data/mcp-registry/latest-2026-03-06.jsonl.gz";
/// Two pairs of the 2,551 entries share an endpoint.
const AGENTS: u64 = 2549;

fn real_registry() -> StandInRegistry {
    let (registry, mut lines) = (StandInRegistry::default(), String::new());
    flate2::read::GzDecoder::new(std::fs::File::open(reference(LATEST)).unwrap()).read_to_string(&mut lines).unwrap();
    lines.lines().for_each(|line| registry.publish(serde_json::from_str(line).unwrap()));
    registry
}

fn counts(tally: &Value) -> Value {
    json!(["read", "added", "updated", "unchanged", "superseded", "skipped"].map(|fate| &tally[fate]))
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn reference_registry_is_crawled_whole_and_a_second_crawl_changes_nothing() {
    let (assay, crawl) =
        (Assay::new().await, format!("crawl mcp-registry --url {}", serve(real_registry().router()).await));
    assert_eq!(counts(&assay.json(&crawl).await["sources"][0]), json!([2551, 2551, 0, 0, 0, 0]));
    let before = (assay.json("stats").await, assay.json("rank --limit 100").await);
    assert_eq!(before.0["total"], AGENTS);

    let changes = &assay.json(&crawl).await["sources"][0];
    assert!(changes["read"] == changes["unchanged"] && changes["read"].as_u64() < Some(100), "{changes}");
    assert_eq!(counts(&assay.json(&format!("{crawl} --full")).await["sources"][0]), json!([2551, 0, 0, 2551, 0, 0]));
    assert_eq!(
        counts(&assay.json(&format!("import {}", reference(LATEST).display())).await),
        json!([2551, 0, 0, 2551, 0, 0])
    );
    assert_eq!((assay.json("stats").await, assay.json("rank --limit 100").await), before);
    assert_eq!(assay.json("probe").await["unmeasured"], json!({"unmeasured.offline": before.0["endpoints"]}));
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn reference_registry_survives_a_bad_entry_a_500_a_429_and_a_looping_cursor() {
    let (registry, requests) = (real_registry(), Arc::new(AtomicUsize::new(0)));
    registry.publish(json!({"server": {"name": "io.github.malformed/entry", "remotes": "none"}}));
    let faults = middleware::from_fn(move |request: Request, next: Next| {
        let number = requests.fetch_add(1, SeqCst);
        async move {
            let body = match number {
                3 => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
                7 => return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response(),
                _ => axum::body::to_bytes(next.run(request).await.into_body(), usize::MAX).await.unwrap(),
            };
            // The last page leads back to the first.
            let mut page: Value = serde_json::from_slice(&body).unwrap();
            page["metadata"]["nextCursor"] = json!(page["metadata"]["nextCursor"].as_str().unwrap_or("a"));
            Json(page).into_response()
        }
    });
    let assay = Assay::new().await;
    let crawled =
        assay.run(&format!("crawl mcp-registry --json --url {}", serve(registry.router().layer(faults)).await)).await;
    let report = &crawled.json()["sources"][0];
    assert_eq!(json!([crawled.code, report["added"], report["skipped"]]), json!([1, 2551, 1]));
    assert!(crawled.stderr.contains("paging loops"), "{crawled:?}");
    assert_eq!(assay.json("stats").await["total"], AGENTS);
}

#[tokio::test]
#[ignore = "needs the reference data"]
async fn reference_cards_and_other_dumps_import() {
    for (file, expected) in [
        ("a2a/cards.jsonl", [138, 137, 0, 0, 1, 0]),
        ("mcp-registry/all-versions-2025-12-12.jsonl.gz", [2270, 933, 0, 0, 1337, 0]),
        ("mcp-registry/remotes-2026-08-17.jsonl.gz", [10_549, 10_549, 0, 0, 0, 0]),
        ("mcp-registry/page-2026-10.json", [3, 3, 0, 0, 0, 0]),
    ] {
        let imported = Assay::new()
            .await
            .json(&format!("import {}", reference(&format!("registries/data/{file}")).display()))
            .await;
        assert_eq!(counts(&imported), json!(expected), "{file}");
    }
}
