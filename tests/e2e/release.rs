//! The package, and what each release stored and promised, in `tests/releases`.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assay_probe::rules::{CHECKS, RULES};
use assay_testkit::{assert_promises_kept, losses, on_both_engines, releases};
use serde_json::{Value, json};

use crate::binary::Assay;

fn unpacked(file: PathBuf) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// Without its prose, which may change, and with the parameters that each operation requires as one text.
fn promises(document: Value) -> Value {
    match document {
        Value::Object(mut fields) => {
            fields.retain(|key, value| {
                !(value.is_string() && ["description", "summary", "version"].contains(&key.as_str()))
            });
            if let Some(Value::Array(all)) = fields.get("parameters") {
                let required = all.iter().filter(|it| it["required"] == true).map(|it| it["name"].to_string());
                fields.insert("requires".to_owned(), json!(required.collect::<String>()));
            }
            fields.into_iter().map(|(key, value)| (key, promises(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(promises).collect(),
        other => other,
    }
}

#[test]
fn a_loss_is_noticed_and_an_addition_is_not() {
    let then = json!({"a": [{"name": "x"}], "b": 1, "c": null});
    assert!(losses(&then, &json!({"a": [1, {"name": "x", "more": 2}], "b": 1, "c": null, "d": 0}), "").is_empty());
    assert_eq!(losses(&then, &json!({"a": [{"name": "y"}], "b": 2}), "").len(), 3);
}

#[tokio::test]
async fn every_route_parameter_and_field_of_each_release_is_still_there() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let now = promises(site.get("/openapi.json").await.json());
    for release in releases() {
        let then = serde_json::from_slice(&unpacked(release.join("openapi.json.gz"))).unwrap();
        assert_eq!(losses(&promises(then), &now, ""), [""; 0], "{}", release.display());
    }
}

#[tokio::test]
async fn promised_settings_are_still_there() {
    let listed = Assay::new().await.json("settings").await;
    let variables = listed["settings"].as_array().unwrap().iter();
    let variables = variables.map(|setting| (setting["key"].as_str().unwrap(), setting["variable"].clone()));
    assert_promises_kept("settings.json", &variables.collect());
}

/// The file gives a value to every setting, so this notices one that has changed its type.
#[tokio::test]
async fn each_releases_settings_file_is_still_read() {
    for release in releases() {
        Assay::new().await.json(&format!("settings --config {}", release.join("assay.toml").display())).await;
    }
}

#[tokio::test]
async fn promised_mcp_tools_and_their_arguments_are_still_there() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let listed = site.mcp("tools/list", json!({}), "").await.json();
    let tools = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| {
        // As one text, since a list may grow and what a caller must give may not.
        let requires = tool["inputSchema"]["required"].to_string();
        let schemas = json!({"input": tool["inputSchema"], "requires": requires, "output": tool["outputSchema"]});
        (tool["name"].as_str().unwrap(), promises(schemas))
    });
    assert_promises_kept("mcp-tools.json", &tools.collect());
}

#[test]
fn promised_finding_codes_and_checks_are_still_there() {
    let codes: Vec<_> = RULES.iter().map(|rule| rule.code).collect();
    let checks: Vec<_> = CHECKS.iter().map(|check| check.name).collect();
    assert_promises_kept("findings.json", &json!({"codes": codes, "checks": checks}));
}

#[tokio::test]
async fn each_releases_database_opens_and_its_snapshot_verifies_and_imports() {
    for release in releases() {
        let (assay, snapshot) = (Assay::new().await, release.join("snapshot.jsonl.gz").display().to_string());
        assay.write("assay.db", unpacked(release.join("assay.db.gz")));
        assert_same_answers(&assay, &release).await;
        let agents = assay.json(&format!("verify {snapshot}")).await["snapshots"][0]["agents"].take();
        assay.json(&format!("import {snapshot} --db new.db")).await;
        assert_eq!(assay.json("stats --db new.db").await["total"], agents);
    }
}

on_both_engines! {
    async fn the_latest_releases_database_moves_whole(database) {
        let (assay, release) = (Assay::on(database), releases().into_iter().max().unwrap());
        assay.write("old.db", unpacked(release.join("assay.db.gz")));
        assay.json("restore old.db").await;
        assert_same_answers(&assay, &release).await;
    }
}

/// `answers.json` has commands, each with the part of its answer that does not age.
async fn assert_same_answers(assay: &Assay, release: &Path) {
    let answers: Value = std::fs::read_to_string(release.join("answers.json")).unwrap().parse().unwrap();
    for (command, then) in answers.as_object().unwrap() {
        assert_eq!(losses(then, &assay.json(command).await, ""), [""; 0], "{command}");
    }
}

#[tokio::test]
#[ignore = "needs dpkg-dev"]
async fn peers_the_package_runs_the_demo_and_its_units_command_as_an_ordinary_user() {
    let mut assay = Assay::new().await;
    let home = assay.database.folder.path().to_owned();
    let script = r#"dpkg-deb --extract "$("$0/packaging/build-deb" "$1")" root"#;
    let built = Command::new("sh")
        .args(["-c", script, env!("CARGO_MANIFEST_DIR"), &assay.program[0]])
        .current_dir(&home)
        .status();
    assert!(built.unwrap().success());

    let unit = std::fs::read_to_string(home.join("root/lib/systemd/system/assay.service")).unwrap();
    let command = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap().replace(" /", " root/");
    let (program, arguments) = command.split_once(' ').unwrap();
    assay.program = vec![format!("{}/root{program}", home.display())];
    if rustix::process::geteuid().is_root() {
        std::fs::set_permissions(&home, std::fs::Permissions::from_mode(0o777)).unwrap();
        assay.program.splice(..0, ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"].map(str::to_owned));
    }
    let (running, site) = assay.serve(arguments).await;
    assert!(site.get("/").await.status == 200 && !running.log().contains(site.token.as_ref().unwrap()));
    let (_running, site) = assay.serve("demo").await;
    site.until("/stats", |stats| stats["endpoints_probed"] == 18).await;
}
