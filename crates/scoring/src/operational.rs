//! From an endpoint's probe history to the facts of the `operational` methodology.

use std::time::Duration;

use assay_model::history::{Day, DayNumber, History, Latencies, Mean};
use assay_model::{CallKind, Period, Verdict, Window, text};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::statistics::wilson_interval;
use crate::{BoardMember, Facts, Methodology};

pub const NAME: &str = "operational";

/// Sums up the 30 days that end at `as_of`, with the verdict in force and one kind of timed call.
pub fn window(history: &History, verdict: Option<Verdict>, timed_call: CallKind, as_of: Timestamp) -> Window {
    let today = DayNumber::of(as_of);
    let days = || history.0.range(today.window_start()..=today).map(|(_, day)| day);
    let mean = |of: fn(&Day) -> Mean| days().map(of).sum::<Mean>().value();

    let observed_ms: u64 = days().map(Day::observed_ms).sum();
    let (mut up, mut total) = (days().map(Day::up_ms).sum::<u64>(), observed_ms);
    if let Some(verdict) = verdict.filter(|verdict| DayNumber::of(verdict.since) >= today.window_start()) {
        total += verdict.weight_ms;
        up += if verdict.up { verdict.weight_ms } else { 0 };
    }
    let uptime = (total > 0).then(|| up as f64 / total as f64);
    let probes = days().map(|day| day.probes).sum();
    let latencies: Latencies = days().map(|day| day.latencies(timed_call)).sum();
    Window {
        as_of: Some(as_of),
        uptime,
        uptime_interval: uptime.map(|uptime| wilson_interval(uptime, probes)),
        probes,
        observed_hours: observed_ms as f64 / 3_600_000.0,
        declared_conformance: mean(|day| day.declared),
        runtime_conformance: mean(|day| day.runtime),
        p50_latency_ms: latencies.percentile(50),
        p95_latency_ms: latencies.percentile(95),
        p95_interval_ms: p95_interval(&latencies),
        latency_samples: latencies.samples(),
        timed_call,
        task_completion: mean(|day| day.completion),
    }
}

/// By the normal approximation to the number of samples that fall below the true P95.
fn p95_interval(latencies: &Latencies) -> Option<[u32; 2]> {
    let n = latencies.samples() as f64;
    let (centre, margin) = (n * 0.95, 1.96 * (n * 0.95 * 0.05).sqrt());
    let [low, high] = [(centre - margin).floor(), (centre + margin).ceil() + 1.0]
        .map(|rank| latencies.nth(rank.min(n).max(1.0) as u64));
    Some([low?, high?])
}

impl BoardMember for Window {
    fn facts(&self) -> Facts {
        facts(self)
    }

    fn extremes(&self) -> Option<[Facts; 2]> {
        Some([0, 1].map(|end| {
            let p95_latency_ms = self.p95_interval_ms.map(|ends| ends[1 - end]).or(self.p95_latency_ms);
            facts(&Self {
                uptime: self.uptime_interval.map(|ends| ends[end]).or(self.uptime),
                p95_latency_ms,
                ..self.clone()
            })
        }))
    }
}

/// Whether every day that `window` sums up has since left the last 30.
pub fn has_expired(window: &Window, now: Timestamp) -> bool {
    window.as_of.is_some_and(|as_of| DayNumber::of(as_of) < DayNumber::of(now).window_start())
}

/// A score on less than a day of observation may still move a long way.
pub fn is_provisional(window: &Window) -> bool {
    window.observed_hours < 24.0
}

pub fn facts(window: &Window) -> Facts {
    Facts::default()
        .with_number("uptime", window.uptime)
        .with_number("declared_conformance", window.declared_conformance)
        .with_number("runtime_conformance", window.runtime_conformance)
        .with_number("p95_latency_ms", window.p95_latency_ms.map(f64::from))
}

/// What one fact rests on, in words; `None` where it is unmeasured.
pub fn evidence(window: &Window, fact: &str) -> Option<String> {
    let checks = |share: f64| format!("{} of the weighted checks passed", text::percent(share));
    match fact {
        "uptime" => {
            let (uptime, [low, high]) = (window.uptime?, window.uptime_interval?.map(text::percent));
            let observed = Period(Duration::try_from_secs_f64(window.observed_hours * 3600.0).ok()?).roughly();
            let probes = text::count(window.probes, "probe");
            Some(format!("{} up, from {probes} over {observed} (95% interval {low} to {high})", text::percent(uptime)))
        }
        "declared_conformance" => window.declared_conformance.map(checks),
        "runtime_conformance" => window.runtime_conformance.map(checks),
        "p95_latency_ms" => {
            let [median, p95] = [window.p50_latency_ms?, window.p95_latency_ms?].map(|ms| text::latency(ms.into()));
            let noun = if window.timed_call == CallKind::Real { "real call" } else { "side-effect-free call" };
            let completion =
                window.task_completion.map(|share| format!("; {} of real calls completed", text::percent(share)));
            Some(format!(
                "P95 {p95}, median {median}, from {}{}",
                text::count(window.latency_samples, noun),
                completion.unwrap_or_default()
            ))
        }
        _ => None,
    }
}

/// Which way a score is going.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Rising,
    Stable,
    Falling,
}

/// The last seven days' score against the rest of the window's; `None` unless both were measured.
pub fn trend(history: &History, timed_call: CallKind, methodology: &Methodology, now: Timestamp) -> Option<Trend> {
    const NOTABLE_POINTS: f64 = 5.0;
    let mut earlier = history.clone();
    let recent = History(earlier.0.split_off(&DayNumber(DayNumber::of(now).0 - 6)));
    let score = |days: &History| methodology.score(&facts(&window(days, None, timed_call, now))).unrounded;
    Some(match score(&recent)? - score(&earlier)? {
        change if change >= NOTABLE_POINTS => Trend::Rising,
        change if change <= -NOTABLE_POINTS => Trend::Falling,
        _ => Trend::Stable,
    })
}
