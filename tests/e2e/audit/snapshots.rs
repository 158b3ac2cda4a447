//! Making, forging and importing snapshots.

use std::collections::BTreeSet;
use std::io::Read;

use assay_ledger::Digest;
use assay_testkit::{Engine, TestDatabase, eventually, on_both_engines, reference, script};
use serde_json::{Value, json};

use super::{board, with_signals};
use crate::api::populate;
use crate::binary::Assay;
use crate::http::each;
use crate::ledger::key;

impl Assay {
    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.database.folder.path().join(name)).unwrap()
    }

    fn unpack(&self, name: &str) -> String {
        let mut text = String::new();
        flate2::read::GzDecoder::new(&self.read(name)[..]).read_to_string(&mut text).unwrap();
        text
    }

    /// Runs the demo until it offers its daily snapshot, and saves that as `demo.gz`. Returns its key.
    async fn download_demo(&self) -> String {
        let (_running, site) = self.serve("demo").await;
        let list = site.until("/snapshots", |list| list["snapshots"][0].is_object()).await;
        let url = format!("{}/api/v1/snapshots/{}", site.url, list["snapshots"][0]["day"].as_str().unwrap());
        let mut session = assay_net::Client::new(Default::default()).session(
            assay_net::Trust::Operator(url.parse().unwrap()),
            assay_net::Limits { bytes: 1 << 24, time: std::time::Duration::from_secs(30) },
        );
        self.write(
            "demo.gz",
            session
                .fetch(&assay_net::Request::new(http::Method::GET, url.parse().unwrap()), Default::default())
                .await
                .unwrap(),
        );
        list["key"].as_str().unwrap().to_owned()
    }
}

/// What a forger makes of a snapshot's text: sealed again, under a key of their own.
fn resealed(text: &str) -> String {
    let (forger, lines) = (key(9), text.lines().collect::<Vec<_>>());
    let header: Value = serde_json::from_str(lines[0]).unwrap();
    let first = lines[0].replace(header["assay_snapshot"]["key"].as_str().unwrap(), &forger.wallet().to_string());
    let body = format!("{first}\n{}\n", lines[1..lines.len() - 1].join("\n"));
    let digest = Digest::of(&body).to_string();
    format!(
        "{body}{}\n",
        json!({"seal": {"signature": forger.sign_text(&format!("Assay snapshot {digest}")), "digest": digest}})
    )
}

#[tokio::test]
async fn a_snapshot_ranks_all_eight_boards_as_the_index_does() {
    const BOARDS: [&str; 8] =
        ["operational", "model-family", "tokenized", "service", "developer", "payments-stack", "reputation", "pulse"];
    let assay = Assay::new().await;
    let home = assay.database.folder.path();
    let (running, site) = assay.serve("demo").await;
    for board in BOARDS {
        site.until(&format!("/rankings/{board}"), |ranking| ranking["agents"][1]["rank"].is_number()).await;
    }
    let live = home.read_dir().unwrap().map(|entry| entry.unwrap().path().join("demo.db")).find(|file| file.exists());
    assay.json(&format!("backup {} --db {}", assay.database.address, live.unwrap().display())).await;
    drop(running);

    assay.json("snapshot all.gz --private").await;
    let lines: Vec<Value> = assay.unpack("all.gz").lines().map(|line| line.parse().unwrap()).collect();
    for board in BOARDS {
        let places =
            lines.iter().map(|line| &line["place"]).filter(|it| it["board"] == board && it["rank"].is_number());
        let stored: BTreeSet<_> =
            places.map(|it| json!([it["agent"], it["score"], it["rank"], it["rank_interval"]]).to_string()).collect();
        let ranking = assay.json(&format!("rank {board} --limit 100")).await;
        let ranked = ranking["agents"].as_array().unwrap().iter().filter(|it| it["rank"].is_number());
        let shown: BTreeSet<_> = ranked
            .map(|it| json!([it["id"], it["score"], it["rank"], it["uncertainty"]["rank_interval"]]).to_string())
            .collect();
        assert!(shown.len() > 1, "{board}");
        assert_eq!(stored, shown, "{board}");
    }
}

on_both_engines! {
    async fn the_demos_snapshot_verifies_and_starts_an_index_with_the_same_boards(database) {
        let assay = Assay::on(database);
        let key = assay.download_demo().await;
        let verified = assay.json(&format!("verify demo.gz --key {key}")).await["snapshots"][0].take();
        assert!(verified["agents"].as_u64() > Some(20) && verified["other_methodologies"] == json!([]), "{verified}");
        assert!(assay.refusal(2, &format!("import demo.gz --key {}", crate::ledger::key(9).wallet())).await.contains("names the key"));
        assay.json(&format!("import demo.gz --key {key}")).await;
        assert_eq!(assay.json("route weather forecast").await["agents"][0]["handle"], "weather-station");
        assay.json("snapshot again.gz").await;
        assert_eq!(assay.json("verify again.gz").await["snapshots"][0]["origin"]["digest"], verified["digest"]);
        assert_eq!(assay.json("stats").await["origin"]["key"], key);
        let scores = |file: &str, board: &str| {
            let lines = assay.unpack(file).lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["place"].take()).collect::<Vec<_>>();
            let mut scores: Vec<String> = lines.iter().filter(|it| it["board"] == board && !it["rank"].is_null()).map(|it| format!("{} {}", it["rank"], it["score"])).collect();
            scores.sort();
            scores
        };
        for board in ["operational", "pulse", "model-family", "tokenized", "payments-stack"] {
            assert!(!scores("demo.gz", board).is_empty(), "{board}");
            assert_eq!(scores("again.gz", board), scores("demo.gz", board), "{board}");
        }
        assert!(assay.refusal(2, "import again.gz").await.contains("starts a new index"));
    }

    async fn any_one_change_fails_even_when_it_is_signed_again(database) {
        let assay = Assay::on(database);
        populate(&assay).await;
        with_signals(&assay).await;
        assay.json(r#"add http://127.0.0.1:9/paying --public --tool pay --arguments {"key":"hunter2"}"#).await;
        let (running, site) = assay.serve("serve --no-jobs").await;
        site.act(&key(2), json!({"type": "register", "name": "Worker"})).await;
        site.hire(&key(1), &key(2)).await;
        drop(running);
        let made = assay.json("snapshot true.gz").await;
        let text = assay.unpack("true.gz");
        assert!(!text.contains("hunter2") && !text.contains("\"secret\""));

        // A change that moves no score is no forgery of one, and is still pointed out.
        assay.write("forged", resealed(&text.replacen("The first definition.", "Another.", 1)));
        assert_eq!(assay.json("verify forged").await["snapshots"][0]["other_methodologies"], json!(["operational"]));
        assert!(assay.refusal(1, &format!("verify forged --key {}", made["key"].as_str().unwrap())).await.contains("names the key"));
        for (true_text, lie, named) in [
            (r#""uptime":0.0"#, r#""uptime":1.0"#, "`dead`: its `uptime` is given as 1.0"),
            (r#""up":false"#, r#""up":true"#, "`dead`: its `uptime`"),
            (r#""tasks_completed":1.0"#, r#""tasks_completed":9.0"#, "`worker`: its `tasks_completed`"),
            (r#""swe_bench":0.8"#, r#""swe_bench":0.9"#, "`bench`: its `swe_bench`"),
            (r#""value":0.8,"#, r#""value":0.9,"#, "`bench`: its `swe_bench`"),
            ("127.0.0.1:9/buzz\",\"status", "127.0.0.1:9/bench\",\"status", "there twice"),
            ("weight = 40", "weight = 41", "add up to 101"),
            (r#"value.log_ratio = { fact = \"mentions_24h\", ceiling = 500"#, r#"value.log_ratio = { fact = \"mentions_24h\", ceiling = 900"#, "on `pulse`"),
            (r#""score":0.0,"#, r#""score":99.0,"#, "on `operational`"),
            (r#""rank":3,"#, r#""rank":1,"#, "on `operational`"),
            (r#"\\\"rating\\\":"#, r#"\\\"rating\\\": "#, "of the ledger"),
        ] {
            assert!(text.contains(true_text), "{true_text}");
            let changed = text.replacen(true_text, lie, 1);
            assay.write("changed", &changed);
            assert!(assay.refusal(1, "verify changed").await.contains("changed after it was signed"), "{lie}");
            assay.write("forged", resealed(&changed));
            let refusal = assay.refusal(1, "verify forged").await;
            assert!(refusal.contains(named), "{lie}: {refusal}");
        }
        let (packed, signature) = (assay.read("true.gz"), text.rsplit('"').nth(1).unwrap());
        for (content, fault) in [
            (text.replace(signature, &key(9).sign_text("other")).into_bytes(), "its signature"),
            (format!("{text}{{}}\n").into_bytes(), "after its seal"),
            (text[..text.trim_end().rfind('\n').unwrap() + 1].into(), "cut short"),
            (packed[..20].into(), "cut short"),
            (packed[..packed.len() / 2].into(), "cut short"),
            (packed[..packed.len() - 3].into(), "cut short"),
        ] {
            assay.write("broken", content);
            let refusal = assay.refusal(1, "verify broken").await;
            assert!(refusal.contains(fault), "{refusal}");
        }
        assert!(assay.refusal(2, "verify signals.csv").await.contains("not a snapshot"));

        let (far, mirror) = (text.replace(&format!("\"until\":\"{}", &made["made_at"].as_str().unwrap()[..4]), "\"until\":\"9998"), Assay::new().await);
        mirror.write("far", resealed(&far));
        mirror.json("import far").await;
        assert_eq!(mirror.json("explain dead").await["last_probed_at"], Value::Null);
        assert_eq!(mirror.json("explain bench").await["signals"][0]["source"], "snapshot");
    }
}

#[tokio::test]
async fn each_days_snapshot_follows_the_last_and_the_oldest_is_dropped() {
    let assay = Assay::new().await;
    with_signals(&assay).await;
    let (_running, site) = assay
        .serve(
            "serve --no-public-sources --set snapshots.delay=100ms --set snapshots.keep=2 --set snapshots.folder=daily",
        )
        .await;
    let folder = assay.database.folder.path().join("daily");
    for earlier in ["2001-01-01", "2001-01-02"] {
        let today = eventually("today's", async || {
            site.api("/snapshots").await["snapshots"][0]["day"]
                .as_str()
                .filter(|day| !day.starts_with("2001"))
                .map(str::to_owned)
        })
        .await;
        for name in [folder.join(format!("{earlier}.jsonl.gz")), folder.with_file_name(earlier)] {
            std::fs::copy(folder.join(format!("{today}.jsonl.gz")), name).unwrap();
        }
        std::fs::remove_file(folder.join(format!("{today}.jsonl.gz"))).unwrap();
        // Its note is stored just after the file. Only that note is backdated, and never the next one's.
        let digest = assay.json(&format!("verify {earlier}")).await["snapshots"][0]["digest"].take();
        let backdate =
            format!("UPDATE notes SET note = replace(note, '{today}', '{earlier}') WHERE note LIKE '%{digest}%'");
        eventually("the next", async || {
            assay.database.execute(&backdate).await;
            folder.join(format!("{today}.jsonl.gz")).exists().then_some(())
        })
        .await;
    }
    site.until("/snapshots", |list| list["snapshots"][1]["day"] == "2001-01-02" && list["snapshots"][2].is_null())
        .await;
    assay.json("verify 2001-01-01 2001-01-02").await;
    assert!(assay.refusal(1, "verify 2001-01-02 2001-01-01").await.contains("does not follow"));
}

#[tokio::test]
#[ignore = "needs Python"]
async fn peers_a_script_written_from_the_format_recomputes_the_operational_board() {
    let assay = Assay::new().await;
    assay.download_demo().await;
    let output = script("current", "recompute.py").arg(assay.database.folder.path().join("demo.gz")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8(output.stdout).unwrap().trim().parse::<u32>().unwrap() > 10);
}

#[tokio::test]
#[ignore = "needs the reference data and PostgreSQL"]
async fn reference_registry_goes_through_a_snapshot_to_each_engine_in_turn() {
    let (mut last, dump) = (Assay::new().await, reference("registries/data/mcp-registry/latest-2026-03-06.jsonl.gz"));
    last.json(&format!("import {}", dump.display())).await;
    let (handles, stats) = (board(&last, "operational").await, last.json("stats").await);
    for engine in [Engine::Postgres, Engine::Sqlite] {
        let next = Assay::on(TestDatabase::new(engine).await);
        last.json("snapshot real.gz").await;
        next.write("real.gz", last.read("real.gz"));
        assert_eq!(next.json("verify real.gz").await["snapshots"][0]["agents"], 2549);
        next.json("import real.gz").await;
        let (now, ranking) = (next.json("stats").await, next.json("rank").await);
        assert_eq!(
            json!([now["total"], now["endpoints"], now["by_source"]]),
            json!([stats["total"], stats["endpoints"], stats["by_source"]])
        );
        assert_eq!(each(&ranking, "rank")[0], handles[1][0]);
        last = next;
    }
}
