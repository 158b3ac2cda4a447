#![allow(clippy::unwrap_used)]

mod grouping;
mod history;
mod names;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
