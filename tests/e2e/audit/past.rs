//! Earlier days.

use assay_testkit::on_both_engines;
use serde_json::json;

use super::{board, with_signals};
use crate::binary::Assay;

const OWN: &str = "name = 'own'\nextends = 'pulse'\nmissing = 'zero'\n";

on_both_engines! {
    async fn a_past_day_keeps_its_facts_and_its_definition_and_the_two_changes_are_told_apart(database) {
        let assay = Assay::on(database);
        with_signals(&assay).await;
        assay.write("assay.toml", "methodology.files = ['own.toml']\ncatalog.built_in = false");
        assay.write("own.toml", OWN);
        assay.json("collect github --url http://127.0.0.1:9").await;
        let (then, today) = (board(&assay, "own").await, jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date());
        for table in ["placings", "definitions"] {
            assay.database.execute(&format!("UPDATE {table} SET day = day - 3")).await;
        }
        assay.write("signals.csv", "agent,mentions_24h\nbench,500");
        assay.json("import signals.csv").await;
        assay.write("own.toml", format!("{OWN}weights = {{ benchmarks = 0.4, velocity = 0.15 }}"));
        assert_ne!(board(&assay, "own").await, then);

        let day = today.yesterday().unwrap();
        assert_eq!(board(&assay, &format!("own --as-of {day}")).await, then);
        let past = assay.json(&format!("explain bench --as-of {day}")).await;
        assert_eq!(past["boards"].as_array().unwrap().last().unwrap()["score"], then[2][1]);
        let change = assay.json("why bench --board own").await;
        let parts: Vec<_> = change["components"].as_array().unwrap().iter().map(|it| json!([it["component"], it["from_evidence"], it["from_methodology"]])).collect();
        assert_eq!(json!([parts, change["before"]["rank"], change["after"]["rank"]]), json!([[["velocity", 0.25, -0.1], ["benchmarks", 0.0, 0.016]], 2, 1]));

        let elsewhere = assay.refusal(1, "why bench").await;
        assert!(elsewhere.contains("no score on `operational`; for `board`, try") && elsewhere.ends_with("own"), "{elsewhere}");

        let (_running, site) = assay.serve("serve --no-jobs").await;
        assert_eq!(site.api("/agents/bench/change?board=own").await, change);
        assert_eq!(site.api(&format!("/agents/bench/days/{day}")).await, past);
        assert_eq!(site.api(&format!("/rankings/own/days/{day}?limit=1&offset=1")).await["agents"][0]["handle"], "bench");
        for (path, status) in [("rankings/own/days/2001-01-01", 404), ("rankings/own/days/soon", 400), ("agents/bench/days/-009999-01-01", 404), ("agents/bench/change?from=9999-12-31", 400)] {
            assert_eq!(site.get(&format!("/api/v1/{path}")).await.status, status, "{path}");
        }
    }
}
