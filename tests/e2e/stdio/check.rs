//! `assay check -- COMMAND`

use assay_testkit::eventually;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{SERVER, assay, codes, path_in, running};
use crate::binary::{Assay, Finished};

const QUICK: &str = "--set limits.reply_time=500ms";

async fn run(assay: &Assay, flags: &str, script: &str) -> Finished {
    let arguments = ["check", "--json"].into_iter().chain(flags.split_whitespace()).chain(["--", "sh", "-c", script]);
    assay.run_with(&Vec::from_iter(arguments.map(str::to_owned))).await
}

async fn check(assay: &Assay, flags: &str, script: &str) -> Value {
    let finished = run(assay, flags, script).await;
    let report = finished.json();
    assert_eq!(finished.code == Some(0), report["passed"] == true, "{finished:?}");
    report
}

#[tokio::test]
async fn a_command_gets_the_report_that_a_url_does_and_takes_the_same_options() {
    let assay = assay().await;
    let report = check(&assay, "", SERVER).await;
    assert_eq!(
        (&report["status"], &report["transport"], &report["url"]),
        (&json!("operational"), &json!("stdio"), &json!("stdio:sh"))
    );
    assert_eq!((report["skills"].as_array().unwrap().len(), codes(&report)), (2, vec![]));
    assert_eq!(report["process"]["exit_code"], 0);
    assert!(
        report["process"]["first_reply_ms"].as_f64() > Some(0.0)
            && report["process"]["memory_bytes"].as_u64() > Some(1 << 20)
    );

    let called = check(&assay, r#"--protocol mcp --tool read_log --arguments {"query":"x"}"#, SERVER).await;
    assert_eq!(
        (&called["timed_call"]["kind"], &called["timed_call"]["outcome"]),
        (&json!("real"), &json!("completed"))
    );
    assert_eq!(codes(&check(&assay, "--tool read_logs", SERVER).await), ["call.unknown_tool"]);
    assert_eq!(check(&assay, "--ignore stdio.stdout_noise", &format!("echo hi; {SERVER}")).await["passed"], true);
    assert_eq!(check(&assay, "--accept offline", "exit 1").await["passed"], true);
    let second_time = format!("test -f tried || {{ touch tried; exit 1; }}; {SERVER}");
    assert_eq!(check(&assay, "--wait 60s", &second_time).await["passed"], true);

    // The same rules judge its replies.
    let nulls = check(&assay, "", &format!(r#"{SERVER} | sed -u 's/"name":"read_log"/&,"title":null/'"#)).await;
    assert_eq!((&nulls["status"], codes(&nulls)), (&json!("degraded"), vec!["rpc.null_field"]));

    let quoted = assay.run_with(&["check".to_owned(), "python server.py".to_owned()]).await;
    assert!(quoted.code == Some(2) && quoted.stderr.contains("put it after `--`"), "{quoted:?}");
}

#[tokio::test]
async fn each_cause_is_named() {
    let assay = assay().await;
    let serves_http =
        format!("exec {} serve --offline --listen 127.0.0.1:0 --db other.db >&2", env!("CARGO_BIN_EXE_assay"));
    let asks_first = format!(
        r#"read -r first; echo '{{"jsonrpc":"2.0","id":"p","method":"ping"}}'; read -r pong; (echo "$first"; cat) | {SERVER}"#
    );
    for (flags, script, status, code, words) in [
        ("", "no-such-program", "offline", "stdio.not_found", "status 127"),
        (
            "",
            "echo \"ModuleNotFoundError: No module named 'mcp'\" >&2; exit 1",
            "offline",
            "stdio.missing_module",
            "named 'mcp'",
        ),
        ("", "echo 'Usage: acme <command>'", "offline", "stdio.usage", "acme <command>"),
        (
            "",
            "echo 'ACME_API_KEY is not set' >&2; exit 3",
            "auth_required",
            "stdio.needs_key",
            "in ACME_API_KEY, and it exited with status 3",
        ),
        ("", "kill -SEGV $$", "offline", "stdio.exited", "signal 11"),
        (
            "",
            &format!("echo '[dotenv] injecting env'; {SERVER}"),
            "degraded",
            "stdio.stdout_noise",
            "\"[dotenv] injecting env\"",
        ),
        ("", &format!("printf 'Loading...'; {SERVER}"), "reachable", "stdio.stdout_noise", "on the line of a reply"),
        ("--set limits.reply_time=5s", &serves_http, "offline", "stdio.serves_http", "on port"),
        (QUICK, "echo waiting >&2; cat >/dev/null", "offline", "stdio.silent", "in 2s; its last words were: waiting"),
        ("", &format!("{SERVER}; sleep 600"), "operational", "stdio.no_exit", "does not exit"),
        ("--set limits.reply_size=64KiB", "cat /dev/zero", "reachable", "limit.exceeded", "longer than 65536 bytes"),
        ("--set limits.reply_size=64KiB", "yes", "reachable", "limit.exceeded", "other text"),
    ] {
        let report = check(&assay, flags, script).await;
        assert_eq!((report["status"].as_str().unwrap(), codes(&report)[0]), (status, code), "{script}: {report:#}");
        assert!(report["findings"][0]["seen"].as_str().unwrap().contains(words), "{script}: {report:#}");
    }
    assert_eq!(check(&assay, "", &asks_first).await["status"], "operational");
    let absent = assay.run("check --json -- no-such-program").await.json();
    assert_eq!(absent["findings"][0]["seen"], "the program `no-such-program` is not found");
}

#[tokio::test]
async fn a_flood_on_stderr_neither_blocks_it_nor_is_kept() {
    let script = format!("yes 'a line of a log' | head -c 200000000 >&2; echo last >&2; {SERVER}");
    let finished = run(&assay().await, "", &script).await;
    assert_eq!(finished.json()["status"], "operational");
    assert!(finished.stdout.len() < 10_000 && finished.peak_megabytes < Some(60), "{finished:?}");
    assert!(
        finished.json()["process"]["stderr"].as_array().unwrap().last().unwrap().as_str().unwrap().ends_with("last")
    );
}

#[tokio::test]
async fn it_gets_only_the_named_variables_and_their_keys_are_never_shown() {
    let mut assay = assay().await;
    assay.variables.extend([("CLOUD_SECRET", "ours".to_owned()), ("ACME_TOKEN", "clé-très-secrète".to_owned())]);
    let finished =
        run(&assay, "--env MODE=a=b --env ACME_TOKEN", "env >seen; echo \"bad $ACME_TOKEN\" >&2; exit 1").await;
    assert!(finished.stdout.contains("bad (hidden)") && !finished.stdout.contains("secrète"), "{finished:?}");
    let seen = std::fs::read_to_string(path_in(&assay, "seen")).unwrap();
    let mut names: Vec<&str> = seen.lines().filter_map(|line| line.split('=').next()).collect();
    names.retain(|name| !["PWD", "SHLVL", "_"].contains(name));
    names.sort_unstable();
    assert_eq!(names, ["ACME_TOKEN", "HOME", "MODE", "PATH", "TMPDIR"]);
    assert!(seen.contains("MODE=a=b\n"));
}

#[tokio::test]
async fn nothing_is_left_running_after_a_success_a_time_out_or_ctrl_c() {
    let assay = assay().await;
    let mark = format!("600.{}", std::process::id());
    // One in its group, and a daemon that keeps nothing of its parent. Both ignore a polite signal.
    let children =
        "trap '' TERM; sleep $T >/dev/null & (setsid env -i /bin/sleep $T </dev/null >/dev/null 2>&1 &); sleep 0.2";
    let flags = format!("--env T={mark}");
    assert_eq!(check(&assay, &flags, &format!("{children}; {SERVER}")).await["status"], "operational");
    assert_eq!(running(&mark), 0);
    assert_eq!(
        codes(&check(&assay, &format!("{flags} {QUICK}"), &format!("{children}; sleep $T")).await),
        ["stdio.silent"]
    );
    assert_eq!(running(&mark), 0);

    assay.write("silent.sh", format!("{children}; sleep $T"));
    let checking = assay.start(&format!("check {flags} -- sh silent.sh"));
    eventually("all three", async || (running(&format!("sleep\0{mark}")) == 3).then_some(())).await;
    checking.signal(Signal::INT);
    assert_eq!((checking.finish().await.code, running(&mark)), (Some(130), 0));
}
