//! What the test suites share. Everything here panics when what it needs is missing.

mod database;
mod peers;
mod releases;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub use database::{Engine, TestDatabase};
pub use peers::{Peer, installed, script};
use proptest::test_runner::{Config, RngSeed};
pub use releases::{assert_promises_kept, losses, releases};

/// Property tests draw the same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A file of other people's data, which is read where it lies.
pub fn reference(path: &str) -> PathBuf {
    let file = from_env("TEST_REFERENCE_DIR").join(path);
    assert!(file.exists(), "{} does not exist", file.display());
    file
}

/// Serves `router` on a loopback port until the test ends, and returns its origin.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    origin
}

/// A loopback port that nothing listens on. It is below those that the system hands out, which any socket may be given next.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || {
        10_000
            + (std::process::id().wrapping_mul(101).wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16
    };
    std::iter::repeat_with(next)
        .take(20_000)
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// Polls until `check` gives something. The limit is generous: it ends a hang and measures nothing.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let give_up = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(Instant::now() < give_up, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn from_env(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("this suite needs {variable}; see docs/testing.md")).into()
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}
