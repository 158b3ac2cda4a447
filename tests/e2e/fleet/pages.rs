//! Running the fleet from its pages.

use assay_model::Clock;
use assay_testkit::{eventually, free_port, on_both_engines};
use serde_json::json;

use super::{Switched, member};
use crate::binary::Assay;
use crate::gate::Calculator;
use crate::http::Reply;
use crate::pages::Visitor;
use crate::serving::entry;

async fn until(visitor: &mut Visitor<'_>, path: &str, selector: &str, words: &str) -> Reply {
    let has_words = |page: &Reply| page.select(selector).concat().contains(words);
    eventually(words, async || Some(visitor.open(path).await).filter(has_words)).await
}

on_both_engines! {
    async fn the_operator_tests_adds_edits_silences_and_removes_an_agent(database) {
        let (assay, server) = (Assay::on(database), Switched::start().await);
        assay.write("assay.toml", member("filed", &format!("{}?filed", server.url), "owner = 'Search'"));
        let (_running, site) = assay.serve("serve").await;
        let mut operator = Visitor::operator(&site).await;
        let form = [("url", &*server.url), ("name", "Billing"), ("owner", "Payments"), ("tags", "prod, eu"), ("interval", "200ms")];

        let tested = operator.submit("/fleet/new", &[&form[..], &[("intent", "test")]].concat()).await;
        assert_eq!(tested.select(".trial .status"), ["Operational"]);
        assert_eq!(site.own("/api/v1/stats").await["total"], 1);
        let wrong = operator.submit("/fleet/new", &[("url", "npx some-server"), ("interval", "often"), ("command", "id")]).await;
        assert_eq!(wrong.attributes("[aria-invalid]", "name"), ["url", "interval"]);
        assert_eq!(Visitor::new(&site).submit("/fleet/new", &form).await.status, 401);

        operator.submit("/fleet/new", &form).await;
        assert_eq!((&*operator.path, site.get("/agents/billing").await.status), ("/agents/billing", 404));
        assert!(operator.submit("/fleet/new", &form).await.select(".fault")[0].contains("in the fleet already"));
        let before = site.settle("billing").await;
        let groups = async |visitor: &mut Visitor<'_>, path| visitor.open(path).await.select(".group th");
        assert_eq!(groups(&mut operator, "/fleet").await, ["Payments 1 of 1 work", "Search 1 of 1 work"]);
        assert_eq!(groups(&mut operator, "/fleet?by=tag").await, ["eu 1 of 1 work", "prod 1 of 1 work", "No tag 1 of 1 work"]);
        assert_eq!(operator.open("/fleet?owner=payments").await.select(".who bdi"), ["Billing"]);

        let moved = format!("{}?moved", server.url);
        assert_eq!(operator.open("/agents/billing/edit").await.attributes("[name=tags]", "value"), ["prod, eu"]);
        operator.submit("/agents/billing/edit", &[("url", &moved), ("name", "Invoices"), ("public", "on")]).await;
        let after = site.api("/agents/billing").await;
        assert_eq!(json!([after["id"], after["name"], after["endpoint_url"], after["provider"]]), json!([before["id"], "Invoices", moved, null]));
        let probes = [before, after].map(|agent| agent["endpoints"][0]["window"]["probes"].as_u64().unwrap());
        assert!(probes[0] <= probes[1], "its history moves with it: {probes:?}");

        let silenced = operator.submit("/agents/billing/silence", &[("length", "1h"), ("reason", "deploy")]).await;
        assert_eq!(silenced.select("#manage + * button"), ["End the silence"]);
        assert_eq!(site.own("/api/v1/silences").await["silences"][0]["reason"], "deploy");
        assert_eq!(operator.submit("/agents/billing/unsilence", &[]).await.select("#manage + * button"), ["Silence"]);
        assert_eq!(operator.open("/fleet/report").await.select("#report tbody th"), ["Invoices", "filed", "All"]);

        let filed = operator.open("/agents/filed/edit").await;
        assert!(filed.select("#manage + * li")[0].starts_with("Read-only It is defined in the settings file, as [fleet.filed]"));
        for action in ["edit", "remove"] {
            assert_eq!(operator.submit(&format!("/agents/filed/{action}"), &form[..1]).await.status, 400, "{action}");
        }
        assert_eq!(Visitor::new(&site).submit("/agents/billing/remove", &[]).await.status, 401);
        assert_eq!(operator.submit("/agents/billing/remove", &[]).await.select(".who bdi"), ["filed"]);
    }

    async fn an_incident_has_its_times_cause_and_notes_and_the_status_page_only_what_is_public(database) {
        let (assay, server) = (Assay::on(database), Switched::start().await);
        let tomorrow = Clock::SYSTEM.now() + std::time::Duration::from_hours(24);
        let window = tomorrow.strftime("[[maintenance]]\nreason = 'Secret move'\ndays = ['%a']\nstart = '%H:%M'\nduration = '1h'\n");
        let hidden = member("hidden", &format!("http://127.0.0.1:{}/mcp", free_port()), "");
        assay.write("assay.toml", [window.to_string(), member("shop", &server.url, "public = true"), hidden].concat());
        let (_running, site) = assay.serve("serve").await;
        let mut operator = Visitor::operator(&site).await;
        let well = until(&mut operator, "/status", ".verdict", "No agent has a known problem").await;
        assert_eq!(well.select("#maintenance + * p:first-child"), ["Planned shop"]);

        server.set_down(true);
        let page = until(&mut operator, "/agents/shop", "#incidents + *", "Open").await;
        assert_eq!(operator.open("/status").await.select(".verdict"), ["There is a problem with 1 of 1 agent"]);
        let incident = page.attributes("#incidents + * a[href*=incidents]", "href").remove(0);
        assert_eq!(operator.submit(&incident, &[("text", "  ")]).await.attributes("[aria-invalid]", "name"), ["text"]);
        operator.submit(&incident, &[("text", "Secret: the disk is full.")]).await;
        operator.submit(&incident, &[("text", "We are <b>on it</b>."), ("public", "on")]).await;
        assert_eq!(Visitor::new(&site).submit(&incident, &[("text", "Mine")]).await.status, 401);

        server.set_down(false);
        let page = until(&mut operator, "/agents/shop", "#incidents + *", "Over after").await;
        assert_eq!(page.select("#incidents + * blockquote > bdi"), ["Secret: the disk is full.", "We are <b>on it</b>."]);
        let lines = page.select("#incidents + * p.aside");
        assert!(lines[0].starts_with("Began 20") && lines[0].contains("UTC, and ended 20"), "{lines:?}");
        assert!(lines[1].starts_with("Cause:") && lines[1].contains("500"), "{lines:?}");
        for public in [operator.open("/status").await, site.get("/agents/shop").await, site.get(&incident).await] {
            assert_eq!(public.select("blockquote > bdi"), ["We are <b>on it</b>."]);
            assert!(!public.select("main")[0].contains("Secret") && !public.body.contains("/agents/hidden"), "{}", public.body);
        }
        let private = site.own("/api/v1/fleet?agent=hidden").await["incidents"][0]["id"].take();
        let noted = site.as_operator(&format!("POST /api/v1/incidents/{private}/notes"), r#"{"text": "Known.", "public": true}"#).await;
        assert_eq!(noted.json()["notes"][0]["text"], "Known.");
        assert_eq!(site.api(&format!("/incidents/{private}")).await["status"], 404);
    }
}

#[tokio::test]
async fn the_current_version_can_be_rejected_and_approved_however_many_came_after_it() {
    let (assay, (server, url)) = (Assay::new().await, Calculator::start().await);
    assay.json(&format!("add {url} --name maths")).await;
    let offer = async |word: &str| {
        server.state().lists["tools"][0]["description"] = json!(format!("Adds, in the way called {word}."));
        assay.json("probe").await;
    };
    offer("one").await;
    offer("two").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let (mut operator, current) = (Visitor::operator(&site).await, "#versions + * li:first-child > p:first-child");
    assert_eq!(operator.open("/fleet").await.select("#changes + * ins"), ["Adds, in the way called two."]);
    let version = operator.open("/agents/maths").await.attributes("[action$=reject] button", "value").remove(0);
    let unexplained = operator.submit("/agents/maths/reject", &[("version", &version), ("reason", " ")]).await;
    assert_eq!((unexplained.status, unexplained.select("h1")), (400, vec!["maths".to_owned()]));
    let rejected = operator.submit("/agents/maths/reject", &[("version", &version), ("reason", "Vague")]).await;
    assert!(rejected.select("#connect-warning")[0].contains("withdrawn"));

    for word in "three four five six seven eight nine ten eleven twelve thirteen two".split(' ') {
        offer(word).await;
    }
    let page = until(&mut operator, "/agents/maths", current, "Version 2 ").await;
    assert!(page.select(current)[0].ends_with("Current Rejected"));
    assert_eq!(page.attributes("[action$=approve] button", "value"), [&*version]);
    let older = page.attributes("#versions + * li:last-child a", "href").remove(0);
    let older = operator.open(older.split('#').next().unwrap()).await;
    assert_eq!(older.select("#versions + * p b"), ["Version 2", "Version 3", "Version 1"]);
    let approved = operator.submit("/agents/maths/approve", &[("version", &version)]).await;
    assert!(approved.select(current)[0].ends_with("Approved"));
}

#[tokio::test]
async fn a_strangers_agent_is_taken_over_only_on_purpose_and_can_be_handed_back() {
    let (assay, server) = (Assay::new().await, Switched::start().await);
    assay.write("entries.json", json!([entry("vendor", Some(server.url.clone()))]).to_string());
    assay.json("import entries.json").await;
    assay.json("probe --allow 127.0.0.1").await;
    assay.json("add http://127.0.0.1:9/mine --name mine").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let (mut operator, url) = (Visitor::operator(&site).await, ("url", &*server.url));
    let moved = operator.submit("/agents/mine/edit", &[url, ("takes_over", "on")]).await;
    assert!(moved.select(".fault")[0].contains("of vendor, whose history"), "{}", moved.body);
    let warned = operator.submit("/fleet/new", &[url]).await;
    assert_eq!((warned.status, warned.select("[name=takes_over]").len()), (400, 1));

    operator.submit("/fleet/new", &[url, ("takes_over", "on")]).await;
    assert_eq!(site.api("/stats").await["total"], 0);
    let release =
        operator.open(&format!("{}/remove", operator.path)).await.attributes("button", "formaction").remove(0);
    assert_eq!(operator.submit(&release, &[]).await.select(".who bdi"), ["mine"]);
    let vendor = site.api("/agents").await["agents"][0].take();
    assert_eq!(
        json!([vendor["name"], vendor["sources"], vendor["uptime_30d"]]),
        json!(["vendor", ["mcp-registry"], null])
    );
}

#[tokio::test]
async fn a_table_that_moves_to_a_strangers_url_does_not_stop_other_strangers_being_probed() {
    let (assay, server) = (Assay::new().await, Switched::start().await);
    let (taken, other) = (format!("http://127.0.0.1:{}/mcp", free_port()), server.url.clone());
    assay.write("assay.toml", member("mine", "http://127.0.0.1:9/mcp", ""));
    assay.json("probe").await;
    assay.write("entries.json", json!([entry("taken", Some(taken.clone())), entry("other", Some(other))]).to_string());
    assay.json("import entries.json").await;
    assay.write("assay.toml", member("mine", &taken, ""));
    let (running, site) = assay.serve("serve --allow 127.0.0.1 --set probe.interval=200ms").await;
    site.settle("other").await;
    assert!(!running.log().contains("probing failed"), "{}", running.log());
}
