use assay_model::{Protocol, Status, Viewer};
use assay_search::{Category, Index, Query, Question};

use crate::{agent, found, handles, index, query, request, search};

fn mixed() -> Index {
    index([
        agent("best", "Reviews code, with LangGraph.").tools(&[("review_pull_request", "")]),
        agent("slow", "Weather.").p95(2000).profile(|profile| profile.protocol = Some(Protocol::A2a)),
        agent("flaky", "Weather for GitHub.")
            .up(0.5, 100)
            .profile(|profile| profile.sources.push("operator".to_owned())),
        agent("gated", "").status(Status::AuthRequired).health(|health| {
            (health.window.runtime_conformance, health.window.p95_latency_ms) = (None, None);
        }),
        agent("paid", "").costs(Some(0.05)).p95(300),
        agent("odd-coin", "").costs(None).p95(400),
        agent("new", "").unprobed(),
        agent("package", "").package(),
    ])
}

#[test]
fn each_filter_admits_only_what_was_measured_to_meet_it() {
    let index = mixed();
    for (parameters, expected) in [
        ("", "best paid odd-coin flaky slow gated new package"),
        ("min_score=0", "best paid odd-coin flaky slow gated"),
        ("min_score=46", "best paid odd-coin flaky slow"),
        ("min_uptime=0.5&max_latency_ms=100", "best flaky"),
        ("min_uptime=0.51&max_latency_ms=1e9", "best paid odd-coin slow"),
        ("price_max=0", "best flaky slow gated"),
        ("price_min=0.05&price_max=0.05", "paid"),
        ("auth_required=true", "gated"),
        ("auth_required=false&payment_enabled=false", "best flaky slow"),
        ("payment_enabled=True", "paid odd-coin"),
        ("trust_min=0&status=unknown,auth_required", "gated new package"),
        ("trust_min=1", ""),
        ("protocol=A2A", "slow"),
        ("source=operator", "flaky"),
        ("source=a2aregistry", ""),
        ("max_age_s=1&min_score=99", "best"),
        ("domain=Developer Tools", "best flaky"),
        ("category=weather&category=developer_tools", "flaky"),
        ("framework=LangGraph,crewai", "best"),
        ("capability=pull request,review", "best"),
        ("capability=view", ""),
        ("exclude=Odd Coin&payment_enabled=true", "paid"),
        ("exclude=BEST,id-paid,https://slow.example/mcp/,flaky.example,gone&min_score=1", "odd-coin gated"),
        ("sort=percent&limit=3", "best gated paid"),
        ("sort=price&offset=3", "gated paid odd-coin new package"),
        ("sort=latency", "best flaky paid odd-coin slow gated new package"),
        ("sort=uptime&offset=5", "flaky new package"),
        ("sort=rank&protocol=&limit=2", "best paid"),
        ("page=4294967295&limit=100", ""),
    ] {
        assert_eq!(found(&index, parameters), expected, "{parameters}");
    }
}

#[test]
fn filters_apply_before_the_cut_and_facets_count_every_page() {
    let strong = (0..300).map(|number| agent(&format!("weather {number}"), "Weather.").status(Status::Offline));
    let index = index(strong.chain([agent("weak", "Does many other things, and after all that also the weather.")]));
    assert_eq!(found(&index, "q=weather&status=operational&limit=1"), "weak");
    let all = search(&index, "q=weather&limit=1");
    assert_eq!((all.total, all.facets.category[&Category::Weather]), (301, 301));
    assert_eq!(all.facets.status, [(Status::Operational, 1), (Status::Offline, 300)].into());
}

#[test]
fn every_page_however_deep_is_a_part_of_one_order() {
    let made =
        |n: u32| agent(&format!("weather {n}"), "Weather.").p95(100 + n % 3 * 400).up(f64::from(n % 7) / 6.0, 100);
    let index = index((0..512).map(made));
    for order in ["sort=score", "sort=latency", "sort=name", "q=weather", "q=weather&min_uptime=0.5"] {
        let whole = index.read().search(Question::Export, &request(&query(Question::Export, order))).unwrap();
        let pages =
            (0..whole.total).step_by(7).map(|offset| found(&index, &format!("{order}&offset={offset}&limit=7")));
        assert_eq!(pages.collect::<Vec<_>>().join(" "), handles(whole.hits.iter().map(|hit| &hit.entry)), "{order}");
        assert_eq!(whole.total, if order.contains("min_uptime") { 292 } else { 512 });
    }
}

#[test]
fn ties_share_a_rank_and_the_unranked_have_none() {
    let agents = [agent("a", ""), agent("b", ""), agent("c", "").p95(900), agent("d", "").unprobed()];
    let entries = agents.clone().map(|made| made.entry());
    let index = index(agents);
    let ranks: Vec<_> = entries.iter().map(|entry| index.read().rank(entry, Viewer::Anyone)).collect();
    assert_eq!(ranks, [Some(1), Some(1), Some(3), None]);
}

#[test]
fn a_refusal_names_the_parameter_as_it_was_spelt() {
    let long = format!("task={}", "é".repeat(4001));
    for (parameters, parameter, says) in [
        ("min_scor=1", "min_scor", "did you mean `min_score`?"),
        ("allow_auth=true", "allow_auth", "unknown parameter"),
        ("min_uptime=99", "min_uptime", "from 0 to 1, not `99`"),
        ("min_score=NaN", "min_score", "not `NaN`"),
        ("trust_min=1.5", "trust_min", "a whole number from 0 to 3"),
        ("page_size=101", "page_size", "from 1 to 100"),
        ("domain=cooking", "domain", "developer-tools, devops"),
        ("status=operatonal", "status", "did you mean `operational`?"),
        ("auth_required=maybe", "auth_required", "true or false"),
        ("q=a&task=b", "task", "given twice"),
        ("offset=1&page=2", "page", "not both"),
        ("price_max=1&price_min=2", "price_min", "above `price_max`"),
        (&long, "task", "4,000 characters"),
    ] {
        let error =
            Query::read(Question::Search, parameters.split('&').filter_map(|pair| pair.split_once('='))).unwrap_err();
        assert!(error.parameter == parameter && error.message.contains(says), "{error:?}");
    }
}
