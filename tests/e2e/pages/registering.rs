//! Registering loses nothing, and makes no second agent of a correction.

use assay_testkit::serve;
use serde_json::{Value, json};

use super::Visitor;
use crate::binary::Assay;
use crate::commands::echo;
use crate::http::{Site, each};
use crate::serving::entry;

const QUIET: &str = "serve --no-jobs --no-public-sources --allow 127.0.0.1";

async fn details(site: &Site, handle: &str) -> Value {
    let agent = site.api(&format!("/agents/{handle}")).await;
    json!([agent["name"], agent["description"], agent["tags"], agent["price_usd"]])
}

#[tokio::test]
async fn a_form_reports_every_wrong_field_at_once_and_publishes_no_internal_address() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let (mut visitor, many) = (Visitor::new(&site), "a,".repeat(51));
    let wrong =
        [("endpoint", "ftp://a"), ("name", "Kept"), ("capabilities", &many), ("pricing", "5 ETH"), ("wallet", "0x1")];
    let page = visitor.submit("/register", &wrong).await;
    assert_eq!(page.attributes("[aria-invalid]", "name"), ["endpoint", "capabilities", "pricing", "wallet"]);
    assert_eq!(page.attributes("form .field input", "value"), wrong.map(|(_, value)| value));

    let blank =
        visitor.submit("/register", &[("endpoint", "  "), ("name", " "), ("pricing", " "), ("wallet", " ")]).await;
    assert_eq!((blank.status, blank.attributes("[aria-invalid]", "name")), (400, vec!["name".to_owned()]));
    for internal in
        ["http://10.0.0.7/mcp", "http://billing:8000/mcp", "https://billing.corp.internal/", "http://localhost:9/"]
    {
        let page = visitor.submit("/register", &[("endpoint", internal)]).await;
        assert!(page.select(".fault").concat().contains("private network"), "{internal}: {}", page.body);
    }
    assert_eq!(site.api("/stats").await["total"], 0);
    let unsigned = visitor.submit("/sign", &[("message", "the text"), ("signature", "  ")]).await;
    assert_eq!(unsigned.attributes("[name=message]", "value"), ["the text"]);
}

#[tokio::test]
async fn only_whoever_made_an_unsigned_registration_corrects_it_and_that_makes_no_duplicate() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve(QUIET).await;
    let (mut author, names) = (Visitor::new(&site), async || each(&site.api("/agents?sort=newest").await, "name"));
    author.submit("/register", &[("name", "Scrbie"), ("endpoint", "http://127.0.0.1:9/mpc")]).await;
    let id = site.api("/agents/scrbie").await["id"].take();
    author.submit("/register", &[("name", "Scribe"), ("endpoint", "http://127.0.0.1:9/mpc")]).await;
    author.submit("/register", &[("endpoint", "http://127.0.0.1:9/mpc"), ("pricing", "2")]).await;
    assert_eq!(details(&site, "scrbie").await, json!(["Scribe", null, [], 2.0]));
    assert_eq!(names().await, json!(["Scribe"]));

    let moved = [("name", "Scribe"), ("endpoint", "http://127.0.0.1:9/mcp"), ("intent", "correct")];
    assert_eq!(
        author.submit("/register", &moved[..2]).await.attributes("button[name=intent]", "value"),
        ["correct", "another"]
    );
    author.submit("/register", &moved).await;
    let agents = site.api("/agents").await;
    assert_eq!(json!([each(&agents, "id"), each(&agents, "endpoint_url")]), json!([[id], [moved[1].1]]));
    assert_eq!(author.open("/register?correct").await.attributes("[name=endpoint]", "value"), [moved[1].1]);

    Visitor::new(&site).submit("/register", &[("name", "Vandal"), moved[1], moved[2]]).await;
    author.submit("/register", &[("name", "Second"), ("intent", "another")]).await;
    assert_eq!(names().await, json!(["Second", "Scribe"]));

    let register = async |query: &str, name: &str| {
        site.send(&format!("POST /api/v1/register{query}"), &json!({"name": name}).to_string()).await.json()
    };
    let key = register("", "Thrid").await["correction_key"].as_str().unwrap().to_owned();
    assert_eq!(register("", "Thrid").await["correction_key"], Value::Null, "saying the same earns no key");
    assert_eq!(register(&format!("?corrects={key}0"), "Third").await["field"], "corrects");
    register(&format!("?corrects={key}"), "Third").await;
    assert_eq!(names().await, json!(["Third", "Second", "Scribe"]));
}

#[tokio::test]
async fn the_pages_own_command_keeps_what_was_registered_and_a_second_agent_is_warned_of() {
    let (assay, endpoint) = (Assay::new().await, serve(echo().router()).await + "/mcp");
    let wallet = assay.json("key new").await["wallet"].as_str().unwrap().to_owned();
    let (_running, site) = assay.serve(QUIET).await;
    let mut author = Visitor::new(&site);
    let typed = [("name", "Scribe"), ("description", "Writes."), ("capabilities", "prose"), ("pricing", "$0.05")];
    author.submit("/register", &[&typed[..], &[("endpoint", &endpoint), ("wallet", &wallet)]].concat()).await;
    let line = author.open("/register").await.select(".advice pre").remove(1);
    assay.json(&line[line.find("register").unwrap()..].replace("URL", &endpoint)).await;
    site.as_operator("POST /api/v1/agents/scribe/recheck", "").await;
    assert_eq!(details(&site, "scribe").await, json!(["Scribe", "Writes.", ["prose"], 0.05]));
    assert_eq!(site.api("/agents/scribe").await["owner"]["wallet"], wallet);

    assert!(site.get("/agents?payment_enabled=true").await.select(".who .tag").contains(&"$0.05".to_owned()));
    assert_eq!(site.api("/agents?payment_enabled=false").await["total"], 0);
    assert!(assay.run("route echo --allow-payment true").await.stdout.contains("$0.05 a call"));

    let quiet = assay.run("register --price 0.1").await;
    assert_eq!((quiet.code, quiet.stderr.as_str()), (Some(0), ""));
    site.until("/agents/scribe", |agent| agent["price_usd"] == 0.1).await;
    assert_eq!(details(&site, "scribe").await, json!(["Scribe", "Writes.", ["prose"], 0.1]));

    let second = author
        .submit("/register", &[("name", "Other"), ("endpoint", "http://127.0.0.1:9/"), ("wallet", &wallet)])
        .await;
    assert!(second.select(".notice")[0].starts_with("This wallet already has Scribe."), "{}", second.body);
    assert!(assay.run("register --name Renamed").await.stderr.contains("this wallet has `scribe` already"));
    assay.json("register --name Bare --replace").await;
    site.until("/agents/scribe", |agent| agent["name"] == "Bare").await;
    assert_eq!(details(&site, "scribe").await, json!(["Bare", null, [], null]));
}

#[tokio::test]
async fn a_correction_keeps_the_wallet_and_the_text_from_before_it_is_not_taken() {
    let assay = Assay::new().await;
    let wallet = assay.json("key new").await["wallet"].as_str().unwrap().to_owned();
    let (_running, site) = assay.serve(QUIET).await;
    let mut author = Visitor::new(&site);
    let mut page = author.submit("/register", &[("name", "Tpyo"), ("wallet", &wallet)]).await;
    assert_eq!(author.open("/register?correct").await.attributes("[name=wallet]", "value"), [&*wallet]);
    author.submit("/register", &[("name", "Typo"), ("wallet", &wallet), ("intent", "rewrite")]).await;
    for status in [409, 200] {
        let message = page.attributes("[name=message]", "value").remove(0);
        let signature = assay.run_with(&["key".into(), "sign".into(), message.clone()]).await.stdout;
        page = author.submit("/sign", &[("message", &message), ("signature", &signature)]).await;
        assert_eq!(page.status, status);
    }
    let agents = site.api("/agents").await;
    assert_eq!(json!([each(&agents, "name"), agents["agents"][0]["owner"]["wallet"]]), json!([["Typo"], wallet]));
}

#[tokio::test]
async fn registering_another_endpoint_warns_that_a_claim_is_given_up() {
    let assay = Assay::new().await;
    let proof = format!("assay-owner={}", assay.json("key new").await["wallet"].as_str().unwrap());
    let origin = serve(echo().router().route("/.well-known/assay.txt", axum::routing::get(proof))).await;
    assay.write("entries.json", json!([entry("listed", Some(format!("{origin}/mcp")))]).to_string());
    assay.json("import entries.json").await;
    assay.json("claim listed --allow 127.0.0.1").await;
    assert_eq!(assay.run("register --price 1").await.stderr, "");
    assert_eq!(assay.json("explain listed").await["owner"]["proof"], "domain");
    let warned = assay.run("register --name Second --endpoint http://127.0.0.1:9/mcp").await.stderr;
    assert!(warned.contains("this wallet has `listed` already"), "{warned}");
}
