#![allow(clippy::unwrap_used)]

mod engine;
mod operational;

use assay_scoring::{Methodology, Score};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn score(methodology: &Methodology, facts: serde_json::Value) -> Score {
    methodology.score(&methodology.read_facts(&facts).unwrap())
}
