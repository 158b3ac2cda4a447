//! Files that people have, imported by the real binary.

use serde_json::{Value, json};

use crate::binary::Assay;

/// Of a dry run: each added listing as "name url", and each skipped one's reason.
async fn import(assay: &Assay, text: &str) -> (Vec<String>, Vec<String>) {
    assay.write("file", text);
    let report = assay.json("import file --dry-run").await["files"][0].take();
    let shown = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["url"].as_str().unwrap_or("-"));
    let reason = |it: &Value| it["reason"].as_str().unwrap().to_owned();
    let list = |field: &str| report[field].as_array().unwrap().iter();
    (list("records").map(shown).collect(), list("skipped_records").map(reason).collect())
}

#[tokio::test]
async fn bookmarks_and_other_things_with_a_url_are_no_agents() {
    let (assay, url) = (Assay::new().await, "https://news.example/building-agents");
    for text in [
        json!([{"title": "News", "url": url}, {"title": "Code", "url": "https://github.com/acme/mcp"}]).to_string(),
        json!([{"name": "News", "url": url, "type": "url", "date_added": "13300000000000000"}]).to_string(),
        json!({"items": [{"title": "News", "link": url, "description": "Daily", "tags": ["read"]}]}).to_string(),
        json!({"id": 7, "name": "bug", "color": "f00", "default": true, "url": url}).to_string(),
        format!("title,url,time_added,tags,status\nNews,{url},1700000000,,unread\n"),
    ] {
        assay.write("file", &text);
        assert!(assay.refusal(2, "import file").await.contains("it looks like a bookmark"), "{text}");
    }
    assert_eq!(assay.json("stats").await["total"], 0);
}

#[tokio::test]
async fn flat_records_of_agents_are_still_read() {
    let (assay, url) = (Assay::new().await, "https://a.example/");
    for text in [
        json!([{"name": "A", "url": url, "team": "Ops"}]).to_string(),
        json!([{"title": "A", "url": url, "protocol": "a2a"}]).to_string(),
        json!([{"title": "A", "endpoint": url}]).to_string(),
        json!({"agents": [{"title": "A", "url": url}]}).to_string(),
        format!("Title,URL,Team,Cost,Notes\nA,{url},Ops,3,\n"),
        format!("Name,URL,Date added\nA,{url},2026-01-31\n"),
    ] {
        assert_eq!(import(&assay, &text).await.0, ["A https://a.example/"], "{text}");
    }
    let mixed =
        json!([{"title": "News", "url": "https://news.example/"}, {"title": "A", "url": "https://a.example/mcp"}]);
    let (added, skipped) = import(&assay, &mixed.to_string()).await;
    assert_eq!((added, skipped.len()), (vec!["A https://a.example/mcp".to_owned()], 1));
}

#[tokio::test]
async fn continues_old_settings_give_servers_named_by_their_host_package_or_program() {
    let assay = Assay::new().await;
    let transports = [
        json!({"type": "sse", "url": "https://a.example/events"}),
        json!({"type": "stdio", "command": "uvx", "args": ["mcp-server-sqlite", "--db-path", "hunter2"]}),
        json!({"type": "stdio", "command": "/usr/bin/node", "args": ["a.js"], "env": {"KEY": "hunter2"}}),
        json!({"type": "stdio", "command": "/usr/bin/node", "args": ["b.js"]}),
    ];
    let servers = transports.map(|transport| json!({"transport": transport}));
    let models = json!([{"title": "Local", "apiBase": "https://models.example/v1"}]);
    let settings = json!({"models": models, "experimental": {"modelContextProtocolServers": servers}});
    let names = ["a.example https://a.example/events", "mcp-server-sqlite -", "node -", "node 2 -"];
    assert_eq!(import(&assay, &format!("{settings:#}")).await.0, names);
    let older = json!({"experimental": {"modelContextProtocolServer": servers[0]}});
    assert_eq!(import(&assay, &older.to_string()).await.0, names[..1]);
}

#[tokio::test]
async fn a_reference_to_a_file_is_a_variable_with_or_without_its_dollar() {
    let assay = Assay::new().await;
    for reference in ["{file:x}", "${file:x}"] {
        let remote = json!({"url": format!("https://a.example/{reference}/mcp")});
        let command = json!({"command": "notes", "env": {"NOTES": reference}});
        assay.write("mcp.json", json!({"mcpServers": {"a": remote, "b": command}}).to_string());
        let unprobed = assay.json("import mcp.json --own --dry-run").await["files"][0]["unprobed"].take();
        assert_eq!(unprobed[0]["reason"], "its URL has a variable with no default", "{reference}");
        assert!(unprobed[1]["fleet_table"].as_str().unwrap().ends_with("env.NOTES = \"env:NOTES\""), "{unprobed}");
    }
}

#[tokio::test]
async fn two_projects_commands_of_one_name_are_two_agents_unless_they_are_the_same() {
    let assay = Assay::new().await;
    let project = |database: &str| {
        let db = json!({"command": "npx", "args": ["postgres-mcp", database]});
        json!({"mcpServers": {"db": db, "time": {"command": "uvx", "args": ["time-mcp"]}}})
    };
    assay.write(
        "claude.json",
        json!({"projects": {"/src/shop": project("one"), "/src/wiki": project("two")}}).to_string(),
    );
    let report = assay.json("import claude.json --own").await;
    assert_eq!(json!([report["added"], report["skipped"]]), json!([3, 1]));
    let tables = [0, 2].map(|at| report["files"][0]["unprobed"][at]["fleet_table"].clone());
    let table = |name, database| format!("[fleet.{name}]\ncommand = [\"npx\", \"postgres-mcp\", \"{database}\"]");
    assert_eq!(tables, [table("db", "one"), table("db-wiki", "two")]);
}

#[tokio::test]
async fn an_endpoint_among_nested_notes_is_read_and_other_links_are_not() {
    let assay = Assay::new().await;
    for entry in ["Weather: https://a.example/mcp", "Weather:\n    url: https://a.example/mcp"] {
        let notes = format!("Production:\n  owner: Ops\n  since: May\n  {entry}\n  wiki: https://wiki.example/\n");
        let (added, skipped) = import(&assay, &notes).await;
        assert_eq!(added, ["Weather https://a.example/mcp"]);
        assert_eq!(skipped, ["its link is among notes, and not plainly an endpoint"]);
    }
}
