//! `assay init`, whose file is judged by the commands that read it.

use assay_testkit::serve;
use serde_json::json;

use crate::binary::Assay;
use crate::commands::echo;

fn settings_of(assay: &Assay) -> String {
    std::fs::read_to_string(assay.database.folder.path().join("assay.toml")).unwrap()
}

#[tokio::test]
async fn the_first_file_changes_nothing_is_never_replaced_and_every_setting_in_it_works() {
    let mut assay = Assay::new().await;
    let defaults = assay.json("settings").await["settings"].clone();
    assay.json("init").await;
    assert_eq!(assay.json("settings").await["settings"], defaults);

    let uncomment = |line: &str| if line.starts_with("# ") { line.to_owned() } else { line.replacen('#', "", 1) };
    let edited = Vec::from_iter(settings_of(&assay).lines().map(uncomment)).join("\n");
    assay.write("assay.toml", &edited);
    let secrets = ["SLACK_WEBHOOK_URL", "BILLING_TOKEN", "API_KEY"];
    assay.variables.extend(secrets.map(|name| (name, "http://127.0.0.1:9/".to_owned())));
    assert_eq!(assay.json("config check").await["fleet"], 2);

    assert!(assay.refusal(2, "init").await.contains("assay.toml exists"));
    assert_eq!(settings_of(&assay), edited);
}

#[tokio::test]
async fn a_clients_servers_become_a_fleet_that_works_and_no_key_is_copied() {
    let mut assay = Assay::new().await;
    let url = format!("{}/mcp", serve(echo().router()).await);
    let servers = json!({"servers": {
        "Remote": {"url": url, "headers": {"Authorization": "Bearer hunter2", "X-Api-Key": "${input:api-key}", "X-Tenant": "acme"}},
        "remote": {"url": url},
        "local": {
            "command": assay.program[0], "args": ["demo", "--stdio"], "cwd": "${workspaceFolder}/.vscode",
            "env": {"GITHUB_TOKEN": "hunter2", "OTHER": "${env:MINE}", "DATABASE": "file:dev.db"}, "envFile": ".env",
        },
        "key-in-url": {"url": "http://127.0.0.1:9/mcp?api_key=hunter2"},
        "key-in-arguments": {"command": "server", "args": ["--token", "hunter2"]},
        "key-in-script": {"command": "sh", "args": ["-c", "API_KEY=hunter2 server", "Authorization:Bearer hunter2"], "env": {
            "DSN": "Server=a;Password=hunter2", "HEADERS": r#"{"Authorization": "Bearer hunter2"}"#,
            "PRIVATE_KEY": "BEGIN KEY\nhunter2", "HOOK": "http://127.0.0.1:9/hunter2aB3dE5fG7hJ9kL",
        }},
        "variable": {"url": "http://127.0.0.1:9/${env:TENANT}/mcp"},
        "off": {"command": "server", "disabled": true},
    }});
    std::fs::create_dir(assay.database.folder.path().join(".vscode")).unwrap();
    assay.write(".vscode/mcp.json", servers.to_string());
    assay.write(".env", "PIN=hunter2");

    let written = assay.json("init .vscode/mcp.json").await;
    assert_eq!(written["fleet"], json!(["remote", "local"]));
    let mut unfinished = Vec::from_iter(written["unfinished"].as_array().unwrap().iter().map(|it| it["name"].as_str()));
    unfinished.sort();
    assert_eq!(unfinished, ["key-in-arguments", "key-in-script", "key-in-url", "remote-2", "variable"].map(Some));
    let variables = ["API_KEY", "GITHUB_TOKEN", "MINE", "PIN", "REMOTE_TOKEN"];
    assert_eq!(written["variables"], json!(variables));
    let settings = settings_of(&assay);
    assert!(!settings.contains("hunter2") && settings.contains(r#"headers."X-Tenant" = "acme""#), "{settings}");

    assay.variables.extend(variables.map(|name| (name, "a-secret".to_owned())));
    assert_eq!(assay.json("config check").await["fleet"], 2);
    assert_eq!(assay.json("probe").await["statuses"], json!({"operational": 2}));
}

#[tokio::test]
async fn each_clients_way_of_naming_a_variable_is_kept() {
    for (file, content, expected) in [
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"url": "${AT:-http://127.0.0.1:9/mcp}"}}}"#,
            r#"url = "http://127.0.0.1:9/mcp""#,
        ),
        (".mcp.json", r#"{"mcpServers": {"a": {"command": "a", "env": {"A": "${B}"}}}}"#, r#"env.A = "env:B""#),
        (
            "config.toml",
            "[mcp_servers.a]\nurl = 'http://127.0.0.1:9'\nbearer_token_env_var = 'T'",
            r#"bearer = "env:T""#,
        ),
        (
            "opencode.json",
            r#"{"mcp": {"a": {"command": ["a"], "environment": {"A": "{env:B}"}}}}"#,
            r#"env.A = "env:B""#,
        ),
    ] {
        let assay = Assay::new().await;
        assay.write(file, content);
        assay.json(&format!("init {file}")).await;
        let settings = settings_of(&assay);
        assert!(settings.lines().any(|line| line == expected), "{file}: {settings}");
    }
}

#[tokio::test]
async fn a_file_without_servers_is_refused_and_nothing_is_written() {
    let assay = Assay::new().await;
    assay.write("other.json", r#"{"name": "a"}"#);
    assay.write("empty.json", r#"{"mcpServers": {}}"#);
    assert!(assay.refusal(2, "init other.json").await.contains("it has no section of MCP servers"));
    assert!(assay.refusal(2, "init empty.json").await.contains("has no server that is turned on"));
    assert!(!assay.database.folder.path().join("assay.toml").exists());
}
