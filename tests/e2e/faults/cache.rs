//! Whatever becomes of the cache, each answer is the one that the database alone would give.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use assay_testkit::{Engine, TestDatabase, eventually, on_both_engines, serve};
use axum::Router;
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::serving::stateless;

const QUESTIONS: [&str; 6] =
    ["search wether␣forecast", "route echo", "explain tool-7", "explain own", "rank service", "stats"];
const IN_USE: &str = "starting from the cache";

/// Listings that share repositories, and a private agent that has been probed.
async fn filled(database: TestDatabase, topic: &str) -> Assay {
    let mut assay = Assay::on(database);
    assay.variables.push(("ASSAY_CACHE_MIN_AGENTS", "0".to_owned()));
    import(&assay, 0..120, topic).await;
    let origin = serve(Router::new().nest("/{tenant}", stateless())).await;
    assay.json(&format!("add {origin}/own/mcp --name own --protocol mcp")).await;
    assay.json("probe own --set cache.enabled=false").await;
    assay
}

async fn import(assay: &Assay, numbers: std::ops::Range<u32>, topic: &str) {
    let listing = |n| match n % 2 {
        0 => {
            json!({"name": format!("Tool {n}"), "description": topic, "url": format!("https://h{n}.example/"), "skills": []})
        }
        _ => json!({
            "name": format!("io.github.owner{}/tool-{n}", n % 3),
            "description": format!("{topic} number {n}"),
            "version": "1",
            "repository": {"url": format!("https://github.com/owner{}/tools", n % 3), "source": "github"},
        }),
    };
    assay.write("listings.json", Value::from_iter(numbers.map(listing)).to_string());
    assay.json("import listings.json").await;
}

fn cache_of(assay: &Assay) -> Option<PathBuf> {
    let home = assay.database.folder.path();
    let in_folder = || Some(fs::read_dir(home.join(".cache/assay")).ok()?.next()?.ok()?.path());
    in_folder().or(Some(home.join("assay.db-cache"))).filter(|path| path.exists() && !is_draft(path))
}

fn is_draft(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|ending| ending == "draft")
}

/// Says whether the first of the questions found a cache that it could use. The others must.
async fn assert_same_answers(assay: &Assay, questions: &[&str], options: &str) -> bool {
    let mut used = Vec::new();
    for question in questions {
        let cached = assay.run(&format!("--json {question} {options} --set log=debug")).await;
        assert_eq!(cached.code, Some(0), "{question}: {cached:?}");
        let plain = assay.json(&format!("{question} {options} --set cache.enabled=false")).await;
        assert_eq!(timeless(cached.json()), timeless(plain), "{question}");
        used.push(cached.stderr.contains(IN_USE));
    }
    assert!(used[1..].iter().all(|used| *used), "{used:?}");
    used[0]
}

/// Without what counts the seconds since a probe.
fn timeless(answer: Value) -> Value {
    match answer {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(name, _)| !["evidence_age_s", "reason"].contains(&&**name))
            .map(|(name, it)| (name, timeless(it)))
            .collect(),
        Value::Array(items) => items.into_iter().map(timeless).collect(),
        other => other,
    }
}

async fn is_trusted(assay: &Assay) -> bool {
    assert_same_answers(assay, &QUESTIONS[..2], "").await
}

on_both_engines! {
    async fn commands_start_from_it_and_take_in_what_has_changed_since(database) {
        let assay = filled(database, "weather forecasts").await;
        assert!(!assert_same_answers(&assay, &QUESTIONS, "").await);
        let file = || cache_of(&assay).unwrap().metadata().unwrap();
        let first = file();
        assert_eq!(first.mode() & 0o777, 0o600);

        import(&assay, 7..8, "tide forecast").await;
        assay.json("remove tool-8").await;
        assert!(assert_same_answers(&assay, &QUESTIONS, "").await);
        assert_eq!(file().ino(), first.ino(), "two changes are not worth a new one");
        assay.json("merge tool-2 tool-4").await;
        import(&assay, 110..130, "storm forecast").await;
        assert!(assert_same_answers(&assay, &QUESTIONS, "").await);
        assert_ne!(file().ino(), first.ino());
    }

    async fn a_large_index_is_read_in_parts_that_are_moved_to_the_disk(database) {
        let assay = filled(database, "weather forecasts").await;
        let cores = std::thread::available_parallelism().unwrap().get() as u32;
        import(&assay, 120..512 * (cores + 2) + 100, "tide tables").await;
        cache_of(&assay).into_iter().for_each(|stale| fs::remove_file(stale).unwrap());
        let first = assay.run("--json search tide --set log=debug").await;
        assert_eq!(first.stderr.matches("moved them to the disk").count(), 2, "{first:?}");
        assert_eq!(timeless(first.json()), timeless(assay.json("search tide --set cache.enabled=false").await));
        assert!(assert_same_answers(&assay, &["search weather", "explain own", "rank service"], "").await);
    }

    async fn one_that_is_deleted_cut_overwritten_or_foreign_is_made_again(database) {
        let assay = filled(database, "weather forecasts").await;
        let other = filled(TestDatabase::new(Engine::Sqlite).await, "other forecasts").await;
        for each in [&assay, &other] {
            each.json("stats").await;
        }
        let path = cache_of(&assay).unwrap();
        let open = || File::options().write(true).open(&path).unwrap();
        let cut_unseen = || {
            let before = path.metadata().unwrap();
            open().set_len(before.len() / 2).unwrap();
            open().set_modified(before.modified().unwrap()).unwrap();
        };
        let mishaps: [(&str, &dyn Fn()); 5] = [
            ("deleted", &|| fs::remove_file(&path).unwrap()),
            ("emptied", &|| open().set_len(0).unwrap()),
            ("cut", &cut_unseen),
            ("overwritten", &|| open().write_all_at(&[7; 64], 5000).unwrap()),
            ("foreign", &|| fs::rename(cache_of(&other).unwrap(), &path).unwrap()),
        ];
        for (name, mishap) in mishaps {
            mishap();
            assert!(!is_trusted(&assay).await, "{name}");
        }
    }
}

#[tokio::test]
async fn an_older_copy_of_the_database_that_has_gone_its_own_way_does_not_use_it() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    assay.json("stats").await;
    let older = fs::read(&assay.database.address).unwrap();
    import(&assay, 0..20, "storm forecast").await;
    assay.json("stats").await;
    assay.write("assay.db", older);
    for round in 0..3 {
        import(&assay, 30..31, &format!("tide forecast {round}")).await;
    }
    assert!(!is_trusted(&assay).await);
}

#[tokio::test]
async fn it_follows_the_policy_the_fleets_examples_and_the_date() {
    let mut assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    let url = assay.json("explain own").await["endpoints"][0]["url"].take();
    assay.write("assay.toml", format!("[fleet.own]\nurl = {url}\nexamples = ['repeat my words']\n"));
    assert!(assert_same_answers(&assay, &["route repeat"], "").await);
    assert_eq!(assay.json("search repeat").await["total"], 1);
    assert!(!assert_same_answers(&assay, &["search tool", "explain own"], "--set policy.tags=approved").await);
    assert!(!is_trusted(&assay).await);

    let program = assay.program.clone();
    assay.program.splice(..0, ["faketime", "-f", "+31d"].map(str::to_owned));
    assert!(assert_same_answers(&assay, &["search own"], "").await);
    assert_eq!(assay.json("search own").await["agents"][0]["uptime_30d"], Value::Null);
    import(&assay, 0..20, "storm forecast").await;
    assay.json("stats").await;
    assay.program = program;
    assert!(!assert_same_answers(&assay, &["search own"], "").await);
    assert_eq!(assay.json("search own").await["agents"][0]["uptime_30d"], 1.0);
}

#[tokio::test]
async fn a_kill_while_it_is_written_leaves_a_draft_that_the_next_writer_takes_over() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    let draft = assay.database.folder.path().join("assay.db-cache.draft");
    let mut kills_in_time = 0;
    for round in 0..20 {
        import(&assay, 0..120, &format!("forecast {round}")).await;
        let mut running = assay.start("stats");
        while draft.metadata().map_or(0, |it| it.len()) == 0 && running.process.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        drop(running);
        kills_in_time += usize::from(draft.exists());
        is_trusted(&assay).await;
        assert!(!draft.exists());
        if kills_in_time == 2 {
            return;
        }
    }
    panic!("only {kills_in_time} of the kills came while it was being written");
}

#[tokio::test]
async fn it_has_the_databases_mode_and_a_folder_that_cannot_hold_it_costs_only_a_warning() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    fs::set_permissions(&assay.database.address, Permissions::from_mode(0o640)).unwrap();
    let answer = assay.json("stats").await;
    assert_eq!(cache_of(&assay).unwrap().metadata().unwrap().mode() & 0o777, 0o640);
    let warned = assay.run("--json stats --set cache.folder=listings.json/within").await;
    assert!(warned.json() == answer && warned.stderr.contains("the cache was not written"), "{warned:?}");
}

#[tokio::test]
async fn a_server_writes_it_and_carries_on_when_it_is_cut_in_use() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    let (running, site) = assay.serve("serve --no-probes --no-jobs").await;
    let written = async || {
        eventually("a cache", async || cache_of(&assay).filter(|it| it.metadata().is_ok_and(|it| it.len() > 0))).await
    };
    let (path, before) = (written().await, site.api("/search?q=forecast&limit=100").await);
    assert_eq!(before["total"], 120);
    File::create(path).unwrap();
    assert_eq!(site.api("/search?q=forecast&limit=100").await, before);
    written().await;
    assert!(running.log().contains("is damaged") && is_trusted(&assay).await);
}

#[tokio::test]
async fn a_server_whose_database_goes_back_reads_it_again_and_caches_nothing_that_was_undone() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    assay.json("stats").await;
    let (_running, site) = assay.serve("serve --no-probes --no-jobs").await;
    import(&assay, 2..3, "phantom").await;
    site.until("/search?q=phantom", |found| found["total"] == 1).await;
    let undo = "BEGIN; UPDATE counters SET revision = (SELECT MAX(revision) - 1 FROM agents);
        UPDATE agents SET profile = REPLACE(profile, 'phantom', 'weather'), revision = revision - 1 WHERE profile LIKE '%phantom%';
        DELETE FROM notes WHERE name = 'cache marks'; COMMIT";
    assay.database.execute(undo).await;
    site.until("/search?q=phantom", |found| found["total"] == 0).await;
    assert_eq!(assay.json("search phantom").await["total"], 0);
}

#[tokio::test]
async fn an_entry_that_has_rotted_on_the_disk_is_read_from_the_database() {
    let assay = filled(TestDatabase::new(Engine::Sqlite).await, "weather forecasts").await;
    let (before, path) = (assay.json("explain tool-7").await, cache_of(&assay).unwrap());
    let (written_at, wanted) = (path.metadata().unwrap().modified().unwrap(), br#""handle":"tool-7""#);
    let at = fs::read(&path).unwrap().windows(wanted.len()).position(|bytes| bytes == wanted).unwrap();
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(&[0; 8], at as u64).and_then(|()| file.set_modified(written_at)).unwrap();
    assert_eq!(assay.json("explain tool-7").await, before);
}
