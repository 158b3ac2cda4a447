use assay_model::history::{Day, DayNumber, History, Latencies};
use assay_model::{CallKind, CallOutcome, Probe, Status, TimedCall};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;

fn at(seconds: i64) -> Timestamp {
    "2026-03-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds)
}

fn answered(seconds: i64, latency_ms: f64, outcome: CallOutcome) -> Probe {
    Probe {
        status: Status::Operational,
        timed_call: Some(TimedCall { kind: CallKind::Safe, method: "tools/list".into(), outcome, latency_ms }),
        ..Probe::blank("https://a.example/".parse().unwrap(), at(seconds))
    }
}

#[test]
fn time_is_split_across_slots_and_midnight() {
    let mut history = History::default();
    history.observe(at(-600), at(2400), true);
    history.observe(at(2400), at(3000), false);
    let [yesterday, today] = [-1, 0].map(|second| &history.0[&DayNumber::of(at(second))]);
    assert_eq!((yesterday.up_ms(), today.up_ms(), today.observed_ms()), (600_000, 2_400_000, 3_000_000));
    assert_eq!((today.slots[1].up_ms, today.slots[1].observed_ms), (600_000, 1_200_000));
}

#[test]
fn a_time_out_is_a_sample_and_a_fast_error_is_not() {
    let mut history = History::default();
    history.record(&answered(0, 2.0, CallOutcome::Failed));
    history.record(&answered(1, 15_000.0, CallOutcome::TimedOut));
    history.record(&answered(2, 200.0, CallOutcome::TimedOut));
    let latencies = &history.0[&DayNumber::of(at(0))].safe_latencies;
    assert_eq!([1, 2, 3].map(|rank| latencies.nth(rank)), [Some(10_000), Some(15_000), None]);
}

#[test]
fn an_ordinary_day_takes_about_a_hundred_bytes() {
    let mut history = History::default();
    for slot in 0..48 {
        history.record(&answered(slot * 1800 + 700, (120 + slot * 37 % 400) as f64, CallOutcome::Completed));
        history.observe(at((slot - 1) * 1800 + 700), at(slot * 1800 + 700), true);
    }
    let size = history.0[&DayNumber::of(at(0))].to_bytes().len();
    assert!(size < 100, "{size} bytes");
}

#[test]
fn only_the_oldest_days_are_dropped_however_far_the_clock_leaps() {
    let mut history = History::default();
    history.observe(at(0), at(40 * 86_400), true);
    history.observe(at(900 * 86_400), at(900 * 86_400 + 1), true);
    history.prune();
    assert_eq!((history.0.len(), history.0.keys().next()), (31, Some(&DayNumber::of(at(10 * 86_400)))));
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn a_day_survives_encoding(probes in prop::collection::vec((0..86_000i64, 0..9000i64, any::<bool>(), 0.0..60_000.0f64), 0..60)) {
        let mut history = History::default();
        for (start, length, up, latency) in probes {
            history.observe(at(start), at(start + length), up);
            history.record(&answered(start, latency, CallOutcome::Completed));
        }
        prop_assert_eq!(History::from_bytes(&history.to_bytes()).unwrap(), history);
    }

    #[test]
    fn damaged_bytes_are_refused_or_stay_in_range(position in 0..14usize, noise in prop::collection::vec(any::<u8>(), 1..6)) {
        let mut bytes = Day::default().to_bytes();
        bytes.splice(position..=position, noise);
        if let Ok(day) = Day::from_bytes(&bytes) {
            prop_assert!(day.up_ms() <= day.observed_ms() && day.observed_ms() <= 86_400_000);
        }
    }

    #[test]
    fn percentiles_are_nearest_rank(mut samples in prop::collection::vec(prop_oneof![9 => 1..500u32, 1 => 2040..2056u32], 1..200)) {
        let mut days = [Latencies::default(), Latencies::default(), Latencies::default()];
        samples.iter().enumerate().for_each(|(at, ms)| days[at % 3].add(*ms));
        let latencies: Latencies = days.iter().sum();
        samples.sort_unstable();
        let smallest_covering = samples.iter().find(|ms| samples.iter().filter(|other| other <= ms).count() * 100 >= samples.len() * 95);
        prop_assert_eq!(latencies.percentile(95), smallest_covering.copied());
    }
}
