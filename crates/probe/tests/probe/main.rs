//! The prober's parsers. Whole probes are tested through the binary, in `tests/e2e/verdicts`.
#![allow(clippy::unwrap_used)]

mod cards;
mod payments;
mod streams;

use proptest::prelude::*;
use serde_json::Value;

/// Any JSON, with keys drawn from `names` so that it often comes close to being meaningful.
fn any_json(names: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[a-z0-9.:/]{0,8}|0\\.[123]|1\\.0|\\PC{0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 8, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((prop::sample::select(names), inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

fn json_lines(path: &str) -> Vec<Value> {
    std::fs::read_to_string(assay_testkit::reference(path))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
