//! A methodology of one's own.

use serde_json::json;

use super::{board, with_signals};
use crate::api::populate;
use crate::binary::Assay;
use crate::http::each;

#[tokio::test]
async fn the_papers_weights_show_who_moves_and_then_get_every_surface() {
    let assay = Assay::new().await;
    with_signals(&assay).await;
    assay.write(
        "paper.toml",
        format!("\u{feff}{}", include_str!("../../../docs/pulse-paper.toml").replace('\n', "\r\n")),
    );
    assert_eq!(board(&assay, "pulse").await[0], json!(["buzz", "bench"]));
    let tried = assay.json("rank --methodology paper.toml").await;
    assert_eq!(
        json!([each(&tried, "handle"), each(&tried, "base_rank"), tried["moved"]]),
        json!([["bench", "buzz"], [2, 1], 2])
    );
    // Its 500 mentions were worth all of 0.25, out of the 0.8 that was measured.
    let cause = &tried["agents"][1]["components"][0];
    assert_eq!(json!([cause["component"], cause["from_methodology"]]), json!(["velocity", -0.3125]));

    assay.write("assay.toml", "methodology.files = ['paper.toml']");
    assert_eq!(assay.json("rank --methodology paper.toml").await, tried);
    assert_eq!(board(&assay, "pulse-paper").await[2], each(&tried, "score"));
    assert_eq!(assay.json("methodology list").await["methodologies"][8]["name"], "pulse-paper");
    assay.write("whole.toml", assay.run("methodology show pulse-paper").await.stdout);
    assert_eq!(assay.json("methodology check whole.toml").await, assay.json("methodology check paper.toml").await);
    let (_running, site) = assay.serve("serve --no-jobs").await;
    assert_eq!(site.get("/rankings/pulse-paper").await.select(".who bdi"), ["bench", "buzz"]);
    assert!(site.get("/methodology").await.body.contains("Ecosystem health"));
    let listed = site.tool("get_category_ranking", json!({"category": "pulse-paper"})).await;
    assert_eq!(each(&listed["structuredContent"], "handle"), json!(["bench", "buzz"]), "{listed}");
}

#[tokio::test]
async fn probes_can_be_reweighed_and_a_bad_file_names_its_fault() {
    let assay = Assay::new().await;
    populate(&assay).await;
    let uptime = "name = 'up'\nextends = 'operational'\n[weights]\navailability = 100\ndeclared_conformance = 0\nruntime_conformance = 0\nperformance = 0";
    assay.write("up.toml", uptime);
    let [handles, ranks, scores] = board(&assay, "up --set methodology.files=up.toml").await;
    assert_eq!(json!([handles[3], ranks, scores]), json!(["dead", [1, 1, 1, 4], [100.0, 100.0, 100.0, 0.0]]));
    for (content, fault) in [
        (uptime.replace("100", "90"), "add up to 90"),
        (uptime.replace("performance", "perfomance"), "`performance`"),
        (uptime.replace("'up'", "'pulse'"), "that no other has"),
        (uptime.replace("'up'", "'A/b'"), "small letters"),
        (uptime.replace("'operational'", "'operationl'"), "`operational`"),
        (uptime.replace("[weights]", "[weights"), "line 3"),
        (format!("{uptime}\n[facts.github_stars]\ndescription = 'Stars'"), "github_stars"),
        (format!("missing = 'guess'\n{uptime}"), "guess"),
    ] {
        assay.write("bad.toml", content);
        let refusal = assay.refusal(2, "methodology check bad.toml").await;
        assert!(refusal.contains(fault) && refusal.contains("bad.toml"), "{refusal}");
    }
}

#[tokio::test]
async fn a_rank_on_one_probe_or_half_the_evidence_has_a_wide_interval() {
    let assay = Assay::new().await;
    populate(&assay).await;
    let ranking = assay.json("rank").await;
    let (second, last) = (&ranking["agents"][1]["uncertainty"], &ranking["agents"][3]["uncertainty"]);
    assert_eq!(
        json!([second["rank_interval"], second["overlaps_previous"], last["rank_interval"][1]]),
        json!([[1, 2], true, 4])
    );
    let (_running, site) = assay.serve("serve --no-jobs").await;
    assert_eq!(
        site.get("/rankings/operational").await.select(".spread"),
        ["2–3", "≈ 2–3"],
        "a stranger's leave the private one out"
    );
    let gain = assay.json("explain paid").await["gains"][0].take();
    assert_eq!(json!([gain["component"], gain["points"], gain["measured"]]), json!(["performance", 40.0, false]));

    let assay = Assay::new().await;
    with_signals(&assay).await;
    let leader = assay.json("rank pulse").await["agents"][0].take();
    assert_eq!(
        json!([leader["uncertainty"]["score_interval"], leader["uncertainty"]["rank_interval"]]),
        json!([leader["range"], [1, 2]])
    );
}
