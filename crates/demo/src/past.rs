//! The month before the demo began.

use std::hash::{DefaultHasher, Hash, Hasher};

use assay_model::{Probe, Status};
use jiff::Timestamp;

/// What a probe of the agent `name` at `time` would have found, given what one finds now.
pub(crate) fn imagine(name: &str, latest: &Probe, time: Timestamp) -> Option<Probe> {
    let days_ago = latest.probed_at.duration_since(time).as_secs_f64() / 86_400.0;
    // From 0 to 1, and the same throughout each stretch of so many hours.
    let chance = |hours: f64| {
        let mut hasher = DefaultHasher::new();
        (name, hours.to_bits(), (days_ago * 24.0 / hours) as i64).hash(&mut hasher);
        (hasher.finish() % 10_000) as f64 / 10_000.0
    };
    let (is_down, slowdown) = match (name, days_ago) {
        _ if latest.status == Status::Unknown => return None,
        ("Sky Watch", 17.0..) => return None,
        ("Flight Tracker", _) => (chance(1.0) < 0.3, 1.0),
        ("Contract Reviewer", _) => (chance(1.5) < 0.1, 1.0),
        ("Translator", 3.2..3.6) | ("Trip Planner", 1.5..4.8) | ("Notes", 1.0..6.0) => (true, 1.0),
        ("Code Search", ..5.0) => (false, 6.0),
        ("Unit Converter", 27.0..) => (false, 9.0),
        ("Unit Converter", _) => (chance(2.0) < 0.02, 1.0),
        _ => (chance(0.5) < 0.001 && latest.status == Status::Operational, 1.0),
    };
    if is_down {
        return Some(Probe { status: Status::Offline, ..Probe::blank(latest.url.clone(), time) });
    }
    let mut probe = Probe { probed_at: time, ..latest.clone() };
    if let Some(call) = &mut probe.timed_call {
        call.latency_ms =
            call.latency_ms.max(20.0) * slowdown * (0.8 + 0.2 * chance(24.0) + 0.6 * chance(0.25).powi(3));
    }
    Some(probe)
}
