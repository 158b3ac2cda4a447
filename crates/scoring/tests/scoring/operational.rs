use assay_model::history::History;
use assay_model::{CallKind, Verdict};
use assay_scoring::statistics::wilson_interval;
use assay_scoring::{Methodology, operational};
use jiff::{SignedDuration, Timestamp};
use proptest::option::of as maybe;
use proptest::prelude::*;
use serde_json::json;

use crate::score;

fn methodology() -> Methodology {
    assay_scoring::built_in().unwrap().into_iter().find(|found| found.name() == operational::NAME).unwrap()
}

fn hour(hours: i64) -> Timestamp {
    "2026-03-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(hours)
}

#[test]
fn the_tiers_are_worth_30_15_15_and_40() {
    let facts = json!({"uptime": 0.99, "declared_conformance": 1, "runtime_conformance": 0.5, "p95_latency_ms": 200});
    let scored = score(&methodology(), facts);
    assert_eq!(scored.components.iter().map(|part| part.points).collect::<Vec<_>>(), [29.7, 15.0, 7.5, 40.0]);
    assert_eq!((scored.score, scored.max_score, scored.evidence_ready), (Some(92.2), 100.0, true));
}

#[test]
fn latency_falls_with_its_logarithm() {
    let halfway = (200.0_f64 * 10_000.0).sqrt();
    for (p95, points) in [(0.0, 40.0), (halfway, 20.0), (1000.0, 23.54), (10_000.0, 0.0), (60_000.0, 0.0)] {
        assert_eq!(score(&methodology(), json!({"p95_latency_ms": p95})).score, Some(points));
    }
}

#[test]
fn unmeasured_is_not_zero() {
    let outcome = |facts| {
        let scored = score(&methodology(), facts);
        (scored.score, scored.max_score)
    };
    assert_eq!(outcome(json!({"uptime": 1, "declared_conformance": 1, "p95_latency_ms": null})), (Some(45.0), 45.0));
    assert_eq!(outcome(json!({"uptime": 0})), (Some(0.0), 30.0));
    assert_eq!(outcome(json!({})), (None, 0.0));
}

#[test]
fn a_typo_or_a_percentage_is_an_error() {
    let error = |facts| methodology().read_facts(&facts).unwrap_err().to_string();
    assert_eq!(error(json!({"uptim": 1})), "unknown fact `uptim`; did you mean `uptime`?");
    assert_eq!(error(json!({"uptime": 99})), "`uptime` cannot be 99: expected a number from 0 to 1");
}

#[test]
fn uptime_is_weighted_by_time_and_forgets_after_30_days() {
    let mut history = History::default();
    history.observe(hour(0), hour(1), true);
    history.observe(hour(24), hour(26), false);
    let in_force = Verdict { up: false, since: hour(26), until: hour(27), weight_ms: 3_600_000 };
    let uptime = |at| operational::window(&history, Some(in_force), CallKind::Safe, hour(at)).uptime;
    assert_eq!(
        [uptime(26), uptime(30 * 24 - 1), uptime(30 * 24), uptime(31 * 24)],
        [Some(0.25), Some(0.25), Some(0.0), None]
    );
}

#[test]
fn wilson_intervals_match_the_textbook() {
    // Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    for (successes, trials, expected) in
        [(81, 263, [0.2553, 0.3662]), (0, 20, [0.0, 0.1611]), (1, 29, [0.0061, 0.1718])]
    {
        let interval = wilson_interval(successes as f64 / trials as f64, trials);
        assert_eq!(interval.map(|bound| (bound * 1e4).round() / 1e4), expected);
    }
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn points_add_up_stay_in_range_and_never_punish_improvement(
        uptime in 0.0..=1.0f64, declared in maybe(0.0..=1.0f64), runtime in maybe(0.0..=1.0f64), p95 in maybe(0.0..1e5f64),
    ) {
        let methodology = methodology();
        let facts = |uptime: f64, p95: Option<f64>| json!({
            "uptime": uptime, "declared_conformance": declared, "runtime_conformance": runtime, "p95_latency_ms": p95,
        });
        let scored = score(&methodology, facts(uptime, p95));
        let total = scored.unrounded.unwrap();
        prop_assert!((0.0..=scored.max_score).contains(&total));
        prop_assert!((scored.components.iter().map(|part| part.points).sum::<f64>() - total).abs() < 1e-5);
        let better = score(&methodology, facts((uptime + 0.1).min(1.0), p95.map(|ms| ms / 2.0)));
        prop_assert!(better.unrounded.unwrap() >= total);
    }
}
