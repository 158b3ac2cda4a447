//! Spacing probes evenly. Begun all at once they would queue on this machine, and that would be timed as their latency.

use std::time::Duration;

use tokio::time::Instant;

/// How far ahead turns are handed out.
const HORIZON: Duration = Duration::from_millis(150);
/// Turns this close together are taken at once, since waking for each costs more than the probe does.
const GRAIN: Duration = Duration::from_millis(8);

pub(super) struct Pace {
    spacing: Duration,
    next: Instant,
    /// The last that was handed out.
    last: Instant,
}

impl Pace {
    pub fn new(per_second: usize) -> Self {
        Self {
            spacing: Duration::from_secs(1).div_f64(per_second.clamp(1, 1_000_000) as f64),
            next: Instant::now(),
            last: Instant::now(),
        }
    }

    /// How many turns there are within the horizon.
    pub fn room(&self) -> usize {
        let booked = self.next.saturating_duration_since(Instant::now());
        HORIZON.saturating_sub(booked).div_duration_f64(self.spacing).ceil() as usize
    }

    pub fn take_turn(&mut self) -> Instant {
        let turn = self.next.max(Instant::now());
        self.next = turn + self.spacing;
        if turn >= self.last + GRAIN {
            self.last = turn;
        }
        self.last
    }
}
