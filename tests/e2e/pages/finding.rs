//! Finding an agent, judging it and comparing it.

use std::time::Duration;

use assay_demo::{McpDialect, McpServer};
use assay_testkit::{free_port, serve};
use serde_json::json;

use super::Visitor;
use crate::binary::{Assay, Running};
use crate::http::Site;
use crate::serving::entry;
use crate::verdicts::mocks::status;

/// Two weather servers that work, one behind a login, one that is dead, and a listing with no endpoint.
async fn index() -> (Assay, Running, Site) {
    let server = async |tools: &[(&'static str, &'static str)]| {
        serve(McpServer::new("internal-name", McpDialect::Handshake("2025-11-25"), tools).router()).await
    };
    let forecast = ("forecast", "Gives the weather forecast.");
    let locked = serve(axum::Router::new().fallback(async || (status(401), [("www-authenticate", "Bearer")]))).await;
    let assay = Assay::new().await;
    let entries = [
        entry("sunny", Some(server(&[forecast, ("pollen", "Counts pollen.")]).await + "/mcp")),
        entry("rainy", Some(server(&[forecast, ("radar", "Shows the rain.")]).await + "/mcp")),
        entry("vault", Some(locked + "/mcp")),
        entry("ghost", Some(format!("http://127.0.0.1:{}/mcp", free_port()))),
        entry("paper", None),
    ];
    assay.write("entries.json", json!(entries).to_string());
    assay.json("import entries.json").await;
    assay.json("probe --allow 127.0.0.1").await;
    let (running, site) = assay.serve("serve --no-jobs --no-public-sources --allow 127.0.0.1").await;
    (assay, running, site)
}

#[tokio::test]
async fn the_front_page_has_one_count_of_what_works_and_no_page_shows_a_raw_name() {
    let (_assay, _running, site) = index().await;
    let home = site.get("/").await;
    assert_eq!(home.select(".state .headline"), ["2 of 4 agents work now, which is 50%."]);
    assert_eq!(home.select(".statuses a"), ["Operational 2", "Needs login 1", "Offline 1"]);
    assert_eq!(home.select(".groups td.number"), ["2 of 4 work", "2 of 4 work"]);

    let filtered = site.get("/agents?status=reachable,auth_required&auth_required=true&min_uptime=0.999").await;
    let chips = ["Not usable or Needs login", "Uptime of 99.9% or more", "Needs login"];
    assert_eq!(filtered.select(".chip bdi"), chips);
    let refused = site.get("/agents?q=vault").await.select(".pick p");
    assert_eq!(refused[1..], ["1 agent left out, because it needs a login."]);
}

#[tokio::test]
async fn an_agents_page_says_how_far_it_works_and_its_snippets_say_what_they_lack() {
    let (_assay, _running, site) = index().await;
    for (agent, answers) in [
        ("sunny", "Yes Yes Yes Untested Untested"),
        ("vault", "Yes Yes Untested Untested Untested"),
        ("ghost", "Yes No Untested Untested Untested"),
        ("paper", "Yes Untested Untested Untested Untested"),
    ] {
        let page = site.get(&format!("/agents/{agent}")).await;
        assert_eq!(page.select("h1"), [agent], "a listing's name stands over the server's own");
        assert_eq!(page.select(".ladder .tag").join(" "), answers, "{agent}");
        assert_eq!(page.select("#connect-warning").len(), usize::from(agent == "ghost"), "{agent}");
        let snippets = page.select("#connect + * pre");
        let with_token = snippets.iter().filter(|text| text.contains("Bearer YOUR_TOKEN")).count();
        assert_eq!(with_token, if agent == "vault" { 4 } else { 0 }, "{agent}");
    }
    assert_eq!(site.get("/agents/paper").await.select(".verdict .status"), ["Untested"]);
}

#[tokio::test]
async fn a_double_click_on_recheck_gives_the_new_verdict_and_only_a_change_is_called_one() {
    let (assay, port) = (Assay::new().await, free_port());
    assay.write("entries.json", json!([entry("late", Some(format!("http://127.0.0.1:{port}/mcp")))]).to_string());
    assay.json("import entries.json").await;
    assay.json("probe --allow 127.0.0.1").await;
    let slowly = axum::middleware::from_fn(async |request, next: axum::middleware::Next| {
        tokio::time::sleep(Duration::from_millis(100)).await;
        next.run(request).await
    });
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await.unwrap();
    tokio::spawn(axum::serve(listener, crate::commands::echo().router().layer(slowly)).into_future());
    let (_running, site) = assay.serve("serve --no-jobs --no-public-sources --allow 127.0.0.1").await;

    let click = async || Visitor::new(&site).submit("/agents/late/recheck", &[]).await;
    let (first, second) = tokio::join!(click(), click());
    let mut notices = [first, second].map(|page| {
        assert_eq!((page.status, page.select(".verdict .status")), (200, vec!["Operational".to_owned()]));
        page.select("[role=status]").concat()
    });
    notices.sort();
    assert!(notices[0].contains("changed from “Offline” to “Operational”"), "{notices:?}");
    assert!(notices[1].ends_with("It can be checked again in 5m."), "{notices:?}");

    let mut operator = Visitor::operator(&site).await;
    let again = operator.submit("/agents/late/recheck", &[]).await;
    assert_eq!(again.select("[role=status]"), ["Checked again just now. Its status has not changed."]);
    for link in ["/agents/late", "/agents/late?rechecked"] {
        assert_eq!(operator.open(link).await.select("[role=status]"), [""; 0], "{link}");
    }
}

#[tokio::test]
async fn compare_adds_only_what_was_named_marks_what_differs_and_remembers_the_choice() {
    let (assay, _running, site) = index().await;
    assay.json("add http://127.0.0.1:9/mcp --name Sun,␣Moon␣&␣Stars --public").await;
    site.until("/stats", |stats| stats["total"] == 6).await;
    let mut visitor = Visitor::new(&site);
    let near = visitor.open("/compare?agents=sunny&add=weather+forecast").await;
    assert_eq!(near.select(".chip bdi"), ["sunny"]);
    assert!(near.attributes(".notice a", "href").contains(&"/compare?agents=sunny,rainy".to_owned()), "{}", near.body);
    assert_eq!(
        visitor.open("/compare?add=sun,+moon+%26+STARS").await.select(".chip bdi"),
        ["sunny", "Sun, Moon & Stars"]
    );

    let page = visitor.open("/compare?agents=sunny,rainy,ghost").await;
    let row = |label: &str| page.select("tbody tr").into_iter().find(|row| row.starts_with(label)).unwrap();
    assert_eq!(row("Uptime"), "Uptime 100% Best 100% Best 0% Worst");
    assert_eq!(row("Price"), "Price of a call $0 $0 —");
    assert_eq!([row("pollen"), row("radar")], ["pollen ✓ Has it No —", "radar No ✓ Has it —"]);
    assert!(!page.select("tbody th").contains(&"forecast".to_owned()));
    assert!(visitor.open("/compare?agents=sunny,rainy").await.select("tr.equal th").contains(&"Uptime".to_owned()));

    let search = visitor.open("/agents?q=pollen").await;
    assert_eq!(search.attributes("[name=agents]:is([checked], [data-ticked])", "value"), ["rainy", "sunny"]);
    assert_eq!(visitor.open("/compare").await.select("thead bdi"), ["sunny", "rainy"]);
    visitor.open("/compare?agents=").await;
    assert_eq!(visitor.open("/agents").await.select("[checked]"), [""; 0]);
}

#[tokio::test]
async fn filters_take_percentages_keep_what_was_typed_and_are_cleared_and_sorts_turn_round() {
    let (_assay, _running, site) = index().await;
    let mut visitor = Visitor::new(&site);
    for typed in ["99.9", "99.9%25", "+99,9+"] {
        let page = visitor.open(&format!("/agents?q=+&uptime_percent={typed}&price_max=$1&min_score=")).await;
        assert_eq!(visitor.path, "/agents?price_max=1&min_uptime=0.999");
        assert_eq!(page.attributes("[name=uptime_percent]", "value"), ["99.9"]);
    }
    let refused = visitor.open("/agents?q=weather&uptime_percent=120&min_score=lots&trust_min=0").await;
    assert_eq!(
        (refused.status, refused.select("[role=alert] a")),
        (400, vec!["Least uptime".into(), "Least score".into()])
    );
    assert_eq!(
        refused.attributes("[aria-invalid], [name=q], [name=trust_min]", "value"),
        ["weather", "120", "lots", "0"]
    );
    let filtered = visitor.open("/agents?q=weather&protocol=mcp&min_score=1&sort=name").await;
    assert_eq!(filtered.attributes(".chips .aside", "href"), ["/agents?q=weather&sort=name"]);

    let by_name = visitor.open("/rankings/operational?sort=name").await;
    assert_eq!(by_name.select(".who bdi"), ["ghost", "rainy", "sunny", "vault"]);
    let turned = visitor.open(&by_name.attributes("[aria-sort=ascending] a", "href")[0]).await;
    assert_eq!(turned.select(".who bdi"), ["vault", "sunny", "rainy", "ghost"]);
    assert_eq!(turned.attributes("[aria-sort=descending] a", "href"), ["/rankings/operational?sort=name"]);
    let worst_first = visitor.open("/agents?sort=uptime&reverse=true").await.select("[data-sorted]");
    assert_eq!(worst_first, ["0%", "100%", "100%", "100%", "—"]);
}
