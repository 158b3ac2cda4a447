//! Processes that are killed, frozen, or run side by side.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use assay_testkit::{eventually, free_port, on_both_engines, serve};
use axum::Router;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use rustix::process::Signal;
use serde_json::json;

use super::keep_flawless_agents;
use crate::binary::Assay;
use crate::http::Site;
use crate::serving::{Turnstile, entry, stateless};

async fn a_worker_is_replaced(assay: Assay, signal: Signal) {
    let (router, turnstile) = Turnstile::before(stateless(), 0);
    assay.json(&format!("add {}/mcp --name echo --protocol mcp --public", serve(router).await)).await;
    let (_server, site) = assay.serve("serve --no-probes --no-public-sources").await;
    let first = assay.start("worker --json --set limits.reply_time=40s");
    turnstile.reached(1).await;
    first.signal(signal);
    turnstile.open.store(true, SeqCst);

    let second = assay.start("worker --json");
    site.until("/agents/echo", |agent| agent["status"] == "operational").await;
    if signal == Signal::STOP {
        // Its probe then ends, and it tries to store that.
        turnstile.release.notify_waiters();
        first.signal(Signal::CONT);
        eventually("its next request", async || (turnstile.requests() >= 4).then_some(())).await;
        first.signal(Signal::TERM);
        assert_eq!(first.finish().await.json()["probed"], 0);
    }
    second.signal(Signal::TERM);
    assert_eq!(second.finish().await.json()["probed"], 1);
    let endpoint = assay.json("explain echo").await["endpoints"][0].take();
    assert_eq!(
        json!([endpoint["status"], endpoint["window"]["probes"], endpoint["window"]["uptime"]]),
        json!(["operational", 1, 1.0])
    );
}

/// A hundred, unless `TEST_KILLS` asks for more.
fn kills() -> usize {
    std::env::var("TEST_KILLS").map_or(100, |count| count.parse().unwrap())
}

on_both_engines! {
    async fn kills_at_random_moments_lose_nothing_and_blame_nobody(database) {
        let (mut assay, port) = (Assay::on(database), free_port());
        assay.variables.push(("ASSAY_CACHE_MIN_AGENTS", "0".to_owned()));
        keep_flawless_agents(&assay, 12).await;
        let site = Site { url: format!("http://127.0.0.1:{port}"), token: None };
        let arguments = format!("serve --listen 127.0.0.1:{port} --set limits.costly_requests_per_minute=0");
        let moments = prop::collection::vec(0..250_u64, kills()).new_tree(&mut prop::test_runner::TestRunner::deterministic());
        let (mut acknowledged, mut names) = (Vec::new(), (0..).map(|n| format!("n{n}")));
        for (round, moment) in moments.unwrap().current().into_iter().enumerate() {
            let running = assay.start(&arguments);
            // The others fall in the start itself, and the first ones in the making of the database.
            if round >= 10 && round % 5 != 0 {
                let first = async || {
                    let name = names.next()?;
                    site.register(&name).await.then_some(name)
                };
                acknowledged.push(eventually("a first write", first).await);
            }
            let writing = async {
                for name in names.by_ref() {
                    acknowledged.extend(site.register(&name).await.then_some(name));
                }
            };
            tokio::time::timeout(Duration::from_millis(moment), writing).await.unwrap_err();
            drop(running);
        }
        let _running = assay.start(&arguments);
        site.assert_recovered().await;
        site.assert_listed(&acknowledged).await;
    }

    async fn a_worker_that_is_killed_in_mid_lease_is_replaced(database) {
        a_worker_is_replaced(Assay::on(database), Signal::KILL).await;
    }

    async fn a_worker_that_is_frozen_in_mid_lease_is_replaced_and_its_late_result_is_not_counted(database) {
        a_worker_is_replaced(Assay::on(database), Signal::STOP).await;
    }

    async fn servers_workers_and_an_import_share_one_database_and_probe_each_endpoint_once(database) {
        let assay = Assay::on(database);
        let (router, visits) = Turnstile::before(Router::new().nest("/{tenant}", stateless()), usize::MAX);
        let (origin, options) = (serve(router).await, "--allow 127.0.0.1/32 --set public_sources=false");
        let _workers = [(); 2].map(|()| assay.start(&format!("worker {options}")));
        let serving = format!("serve {options}");
        let ((_first, here), (_second, there)) = tokio::join!(assay.serve(&serving), assay.serve(&serving));
        assay.write("all.json", json!(Vec::from_iter((0..40).map(|n| entry(&format!("s{n}"), Some(format!("{origin}/{n}/mcp")))))).to_string());
        assay.json("import all.json").await;
        for site in [here, there] {
            site.until("/stats", |stats| stats["by_status"]["operational"] == 40).await;
        }
        let besides_probes = visits.requests() - 40 * crate::serving::FIRST_PROBE;
        assert!((1..=4).contains(&besides_probes), "robots.txt, for each process: {besides_probes}");
    }
}

#[tokio::test]
async fn a_corrupt_database_or_a_newer_one_is_named_and_left_as_it_is() {
    let assay = Assay::new().await;
    assay.write("all.json", json!(Vec::from_iter((0..200).map(|n| entry(&format!("s{n}"), None)))).to_string());
    assay.json("import all.json").await;
    let whole = std::fs::read(&assay.database.address).unwrap();
    let mut scrambled = whole.clone();
    scrambled[whole.len() / 2..].fill(0xA5);
    for damaged in [&scrambled[..], &whole[..whole.len() / 2]] {
        assay.write("assay.db", damaged);
        for command in ["stats", "serve --no-jobs --listen 127.0.0.1:0"] {
            let ended = assay.run(command).await;
            assert!(
                matches!(ended.code, Some(1 | 2)) && ended.stderr.contains("malformed; `assay restore`"),
                "{ended:?}"
            );
        }
        assert!(std::fs::read(&assay.database.address).unwrap() == damaged);
    }
    assay.write("assay.db", whole);
    assay.database.execute("INSERT INTO assay_migrations (version) VALUES (999)").await;
    assert!(assay.refusal(2, "worker").await.contains("written by a newer version of Assay"));
}
