use assay_demo::Behaviour;
use assay_testkit::{free_port, on_both_engines, serve};
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::commands::{echo, translator};
use crate::verdicts::mocks::mcp_on;

/// A probed index: `echo`, `paid` and `dead` are public, `secret` is private, and `package` has no endpoint.
pub async fn populate(assay: &Assay) {
    assay.json(&format!("add --public --name echo {}/mcp", serve(echo().router()).await)).await;
    assay
        .json(&format!("add --public --name paid {}", serve(Behaviour::Paywall(1).wrap(translator().router())).await))
        .await;
    assay.json(&format!("add --public --name dead http://127.0.0.1:{}", free_port())).await;
    assay.json(&format!("add --name secret {}", serve(translator().router()).await)).await;
    assay.write(
        "server.json",
        json!({"name": "com.example/package", "packages": [{"registryType": "npm", "identifier": "x"}]}).to_string(),
    );
    assay.json("import server.json").await;
    assay.write("scores.csv", "agent,swe_bench\ndead,0.5");
    assay.json("import scores.csv").await;
    assay.json("probe").await;
}

/// Every documented GET, with its variables filled in.
fn readable_paths(document: &Value, agent: &str) -> Vec<(String, Value)> {
    let reads = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, item)| item["get"].is_object() && item["get"]["security"].is_null())
        // The ledger's own tests have a task and a wallet to ask about.
        .filter(|(path, _)| !path.contains("{task}") && !path.contains("{party}"))
        // The fleet's have an incident.
        .filter(|(path, _)| !path.contains("/incidents/"))
        // Those of the past have a day.
        .filter(|(path, _)| !path.contains("{day}") && !path.ends_with("/change"));
    let fill = |path: &str| {
        let path =
            path.replace("{id}", agent).replace("{board}", "operational").replace("{methodology}", "operational");
        path.replace("/compare", &format!("/compare?agents=echo,{agent}"))
            .replace("{name}", &format!("local.assay%2F{agent}"))
            .replace("{version}", "latest")
            .replace("{wallet}", &crate::ledger::key(1).wallet().to_string())
            .replace("operational/backtest", "pulse/backtest")
            .replace("/client-config", "/client-config?client=cursor")
            .replace("/route", "/route?q=repeats")
            .replace("/discover", "/discover?task=translates")
    };
    reads.map(|(path, item)| (fill(path), item["get"]["responses"].clone())).collect()
}

on_both_engines! {
    async fn every_reply_fits_the_openapi_document_and_the_cli_prints_the_same(database) {
        let assay = Assay::on(database);
        populate(&assay).await;
        let (_running, site) = assay.serve("serve --no-jobs").await;
        let document = site.get("/openapi.json").await.json();
        assert_eq!(readable_paths(&document, "").len(), 39);
        for agent in ["echo", "paid", "dead", "package", "missing"] {
            for (path, responses) in readable_paths(&document, agent) {
                let reply = site.get(&path).await;
                let is_absent = path.contains("missing") || (path.contains("%2F") && !["echo", "package"].contains(&agent)) || (path.ends_with("/forecast") && agent != "dead");
                assert_eq!(reply.status, if is_absent { 404 } else { 200 }, "{path}");
                if path.ends_with("/export") || path.ends_with("/events") {
                    continue;
                }
                let response = &responses[if reply.status == 200 { "200" } else { "default" }];
                let mut schema = response["content"][reply.header("content-type").unwrap()]["schema"].clone();
                schema["components"] = document["components"].clone();
                jsonschema::draft202012::validate(&schema, &reply.json()).unwrap_or_else(|error| panic!("{path}: {error}"));
            }
        }
        for (command, path) in [("stats", "stats/shares"), ("rank operational --protocol a2a", "rankings/operational?protocol=a2a"), ("explain echo", "agents/echo"),
            ("movers service", "rankings/service/movers"), ("compare echo paid", "compare?agents=echo,paid")] {
            assert_eq!(assay.json(command).await, site.as_operator(&format!("GET /api/v1/{path}"), "").await.json());
        }
    }
}

#[tokio::test]
async fn a_private_agent_leaves_no_trace_for_strangers() {
    let assay = Assay::new().await;
    populate(&assay).await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let secret = site.as_operator("GET /api/v1/agents/secret", "").await.json();
    let (id, url) = (secret["id"].as_str().unwrap(), secret["endpoint_url"].as_str().unwrap());

    let api = readable_paths(&site.get("/openapi.json").await.json(), "secrets").into_iter().map(|(path, _)| path);
    for path in api
        .chain(["/", "/agents", "/agents/secrets", "/sources", "/fleet", "/metrics", "/alerts.atom"].map(String::from))
    {
        let body = site.get(&path).await.body.replace("secrets", "");
        assert!(![id, url, "secret"].iter().any(|trace| body.contains(trace)), "{path}: {body}");
    }
    for request in
        ["GET /api/v1/agents/secret/status", &format!("GET /agents/{id}"), "POST /api/v1/agents/secret/recheck"]
    {
        assert_eq!(site.send(request, "").await.status, 404, "{request}");
    }
    let ranks: Vec<Value> = site.api("/rankings/operational").await["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| agent["rank"].clone())
        .collect();
    assert_eq!(json!([ranks, site.api("/stats").await["total"]]), json!([[1, 2, 3], 4]));
}

#[tokio::test]
async fn a_real_calls_arguments_and_reply_and_a_private_registry_stay_the_operators() {
    let quoting = mcp_on("tools/call", |call| call.error(-32602, &format!("Bad key in {}", call.json["params"])));
    let assay = Assay::new().await;
    assay
        .json(&format!(
            r#"add {}/mcp --public --name paid --tool echo --arguments {{"key":"hunter2"}}"#,
            serve(quoting).await
        ))
        .await;
    assay.json("probe").await;
    assay.refusal(1, "crawl mcp-registry --url http://hunter2.corp.example").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    for path in
        ["/", "/sources", "/agents/paid", "/api/v1/agents/paid", "/api/v1/agents/paid/status", "/api/v1/sources"]
    {
        assert!(!site.get(path).await.body.contains("hunter2"), "{path}");
    }
    for path in ["/api/v1/agents/paid", "/api/v1/sources"] {
        assert!(site.as_operator(&format!("GET {path}"), "").await.body.contains("hunter2"), "{path}");
    }
}

#[tokio::test]
async fn changes_need_the_token_or_the_cookie_on_a_page_of_ours() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let (token, addition) = (site.token.clone().unwrap(), r#"{"url": "http://127.0.0.1:9/mcp", "name": "mine"}"#);
    let signed_in = site.get(&format!("/sign-in?token={token}")).await;
    let cookie = format!("Cookie: {}", signed_in.header("set-cookie").unwrap().split(';').next().unwrap());
    for credentials in ["X-Forwarded-For: 127.0.0.1", "Authorization: Bearer wrong", &cookie] {
        assert_eq!(
            site.send(&format!("POST /api/v1/agents\n{credentials}"), addition).await.status,
            401,
            "{credentials}"
        );
    }
    assert_eq!(site.as_operator("POST /api/v1/agents", addition).await.json()["visibility"], "private");
    assert_eq!(site.send(&format!("GET /agents/mine\n{cookie}"), "").await.status, 200);
    assert_eq!(site.send(&format!("DELETE /api/v1/agents/mine\n{cookie}"), "").await.status, 401);
    for (origin, status) in
        [("https://other.example", 403), ("null", 403), ("http://localhost:1", 401), (&site.url, 200)]
    {
        let reply = site.send(&format!("DELETE /api/v1/agents/mine\n{cookie}\nOrigin: {origin}"), "").await;
        assert_eq!(reply.status, status, "{origin}");
    }
    assert_eq!(site.as_operator("GET /api/v1/stats", "").await.json()["total"], 0);

    assert_eq!(assay.serve("serve --no-jobs").await.1.token, None, "the token is shown once");
    assay.json("token").await;
    assert_eq!(site.as_operator("GET /api/v1/stats", "").await.status, 401);
}

#[tokio::test]
async fn a_bad_request_is_a_problem_that_names_its_field() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs --set limits.request_size=100").await;
    for (request, body, status, field) in [
        ("GET /api/v1/agents?limit=101", "", 400, Some("limit")),
        ("GET /api/v1/agents?offset=-1", "", 400, Some("offset")),
        ("GET /api/v1/agents?status=up", "", 400, Some("status")),
        ("GET /api/v1/agents?colour=red", "", 400, Some("colour")),
        ("GET /api/v1/agents?limit=1&limit=2", "", 400, Some("limit")),
        ("GET /api/v1/rankings/operational?source=nowhere", "", 400, Some("source")),
        ("GET /api/v1/agents/%ff", "", 400, Some("path")),
        ("GET /api/v1/agents/%00'", "", 404, None),
        ("GET /api/v2/agents", "", 404, None),
        ("PUT /api/v1/stats", "", 405, None),
        ("POST /api/v1/agents", r#"{"url": "ftp://a.example"}"#, 400, Some("url")),
        ("POST /api/v1/agents", "{}", 400, Some("url")),
        ("POST /api/v1/agents", "{", 400, None),
        ("POST /api/v1/agents", &" ".repeat(101), 413, None),
    ] {
        let reply = site.as_operator(request, body).await;
        let seen = (reply.status, reply.header("content-type"), reply.json()["field"].clone());
        assert_eq!(seen, (status, Some("application/problem+json"), json!(field)), "{request}: {}", reply.body);
    }
}

#[tokio::test]
async fn a_stranger_may_recheck_once_in_five_minutes() {
    let assay = Assay::new().await;
    assay.json(&format!("add --public --name echo {}/mcp", serve(echo().router()).await)).await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let status = site.send("POST /api/v1/agents/echo/recheck", "").await.json();
    assert_eq!(json!([status["status"], status["is_alive"], status["probe_tier"]]), json!(["operational", true, 3]));
    let again = site.send("POST /api/v1/agents/echo/recheck", "").await;
    assert!(again.status == 429 && (1..=300).contains(&again.header("retry-after").unwrap().parse::<u32>().unwrap()));
    assert_eq!(site.as_operator("POST /api/v1/agents/echo/recheck", "").await.status, 200);
}
