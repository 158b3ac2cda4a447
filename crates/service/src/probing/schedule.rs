//! When an endpoint is probed next.

use std::time::Duration;

use assay_model::Endpoint;
use jiff::Timestamp;

/// A stranger's endpoint that has been down this long is probed this many times less often.
const BACKOFF: [(Duration, u32); 2] = [(Duration::from_hours(7 * 24), 16), (Duration::from_hours(24), 4)];

/// Each endpoint has its own moment in the interval, so the load is even and a late probe does not
/// delay the next.
pub(super) fn next_turn(endpoint: &Endpoint, interval: Duration, now: Timestamp) -> Timestamp {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    let down_since = endpoint.health.down_since.filter(|_| !endpoint.target.own);
    let slowdown = BACKOFF.into_iter().find(|(down_for, _)| down_since.is_some_and(|since| since + *down_for <= now));
    let period = (interval * slowdown.map_or(1, |(_, times)| times)).as_millis().max(1) as i64;
    let moment = ((endpoint.id.0 as f64 * GOLDEN_RATIO).fract() * period as f64) as i64;
    let earliest = now.as_millisecond() + period / 4 + 1;
    Timestamp::from_millisecond(earliest + (moment - earliest).rem_euclid(period)).unwrap_or(now)
}

/// No turn is ever further off than this, unless the clock was set back.
pub(super) fn longest_wait(interval: Duration) -> Duration {
    const PAST_ANY_RETRY_AFTER: Duration = Duration::from_hours(25);
    (interval * BACKOFF[0].1 * 2).max(PAST_ANY_RETRY_AFTER)
}

#[cfg(test)]
mod tests {
    use assay_model::{EndpointId, Health, Target};

    use super::*;

    const INTERVAL: Duration = Duration::from_mins(30);
    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn endpoint(id: i64) -> Endpoint {
        Endpoint {
            id: EndpointId(id),
            target: Target::new("https://a.example/".parse().unwrap(), None),
            health: Health::default(),
        }
    }

    fn minutes_between_turns(endpoint: &Endpoint) -> i64 {
        let first = next_turn(endpoint, INTERVAL, NOW);
        next_turn(endpoint, INTERVAL, first + Duration::from_secs(20)).duration_since(first).as_mins()
    }

    #[test]
    fn endpoints_probed_together_spread_over_the_interval() {
        let mut per_minute = [0; 30];
        (1..=3000)
            .for_each(|id| per_minute[(next_turn(&endpoint(id), INTERVAL, NOW).as_second() / 60 % 30) as usize] += 1);
        assert!(per_minute.iter().all(|count| (95..=105).contains(count)), "{per_minute:?}");
    }

    #[test]
    fn only_strangers_that_are_long_dead_are_backed_off() {
        let dead = |days: u64, own| {
            let mut endpoint = endpoint(7);
            (endpoint.health.down_since, endpoint.target.own) = (Some(NOW - Duration::from_hours(24 * days)), own);
            minutes_between_turns(&endpoint)
        };
        assert_eq!([dead(0, false), dead(2, false), dead(9, false), dead(9, true)], [30, 120, 480, 30]);
    }
}
