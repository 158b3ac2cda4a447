//! An endpoint's probe history: one small record per UTC day.

mod codec;
mod latencies;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;

pub use codec::{Corrupt, stored_days};
pub use latencies::Latencies;

use crate::{CallKind, CallOutcome, Probe, Tier};

/// Today and the 29 days before it.
pub const WINDOW_DAYS: i64 = 30;
pub const SLOTS_PER_DAY: usize = 48;
pub const SLOT_MS: i64 = 30 * 60 * 1000;
const DAY_MS: i64 = SLOT_MS * SLOTS_PER_DAY as i64;

/// Days since 1970-01-01, UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DayNumber(pub i64);

impl DayNumber {
    pub fn of(time: Timestamp) -> Self {
        Self(time.as_millisecond().div_euclid(DAY_MS))
    }

    pub fn on(date: Date) -> Self {
        Self(date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24)
    }

    pub fn date(self) -> Date {
        jiff::tz::Offset::UTC.to_datetime(self.start()).date()
    }

    /// The first day of the window that ends on this one.
    pub fn window_start(self) -> Self {
        Self(self.0 - (WINDOW_DAYS - 1))
    }

    pub fn start(self) -> Timestamp {
        self.slot_start(0)
    }

    pub fn slot_start(self, slot: usize) -> Timestamp {
        Timestamp::from_millisecond(self.0 * DAY_MS + slot as i64 * SLOT_MS).unwrap_or(Timestamp::UNIX_EPOCH)
    }
}

/// The days on which something was measured.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History(pub BTreeMap<DayNumber, Day>);

impl History {
    /// Counts the time from `from` to `to` as observed, and as up or down.
    pub fn observe(&mut self, from: Timestamp, to: Timestamp, up: bool) {
        let (mut at, end) = (from.as_millisecond(), to.as_millisecond());
        while at < end {
            let slot_end = (at.div_euclid(SLOT_MS) + 1) * SLOT_MS;
            let day = self.0.entry(DayNumber(at.div_euclid(DAY_MS))).or_default();
            day.slots[(at.rem_euclid(DAY_MS) / SLOT_MS) as usize].observe((slot_end.min(end) - at) as u32, up);
            at = slot_end;
        }
    }

    /// Drops the oldest days. It goes by their number and not by the date, so that a clock that leaps loses nothing.
    pub fn prune(&mut self) {
        while self.0.len() > WINDOW_DAYS as usize + 1 {
            self.0.pop_first();
        }
    }

    /// Counts a scheduled probe's conformance and latency.
    pub fn record(&mut self, probe: &Probe) {
        if probe.tier_reached() == 0 {
            return;
        }
        let day = self.0.entry(DayNumber::of(probe.probed_at)).or_default();
        day.probes += u64::from(probe.status.is_up().is_some());
        day.declared.add(probe.conformance(Tier::Declared));
        day.runtime.add(probe.conformance(Tier::Runtime));
        let Some(call) = &probe.timed_call else { return };
        if let Some(ms) = call.sample_ms() {
            let latencies = match call.kind {
                CallKind::Safe => &mut day.safe_latencies,
                CallKind::Real => &mut day.real_latencies,
            };
            latencies.add((ms.round() as u32).max(1));
        }
        if call.kind == CallKind::Real {
            day.completion.add(Some(f64::from(call.outcome == CallOutcome::Completed)));
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Day {
    pub slots: [Slot; SLOTS_PER_DAY],
    /// Probes that measured availability.
    pub probes: u64,
    pub declared: Mean,
    pub runtime: Mean,
    pub completion: Mean,
    pub safe_latencies: Latencies,
    pub real_latencies: Latencies,
}

impl Default for Day {
    fn default() -> Self {
        Self {
            slots: [Slot::default(); SLOTS_PER_DAY],
            probes: 0,
            declared: Mean::default(),
            runtime: Mean::default(),
            completion: Mean::default(),
            safe_latencies: Latencies::default(),
            real_latencies: Latencies::default(),
        }
    }
}

impl Day {
    pub fn up_ms(&self) -> u64 {
        self.slots.iter().map(|slot| u64::from(slot.up_ms)).sum()
    }

    pub fn observed_ms(&self) -> u64 {
        self.slots.iter().map(|slot| u64::from(slot.observed_ms)).sum()
    }

    pub fn latencies(&self, kind: CallKind) -> &Latencies {
        match kind {
            CallKind::Safe => &self.safe_latencies,
            CallKind::Real => &self.real_latencies,
        }
    }
}

/// Half an hour. It counts time rather than probes, so any interval fits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Slot {
    pub up_ms: u32,
    pub observed_ms: u32,
}

impl Slot {
    fn observe(&mut self, ms: u32, up: bool) {
        // A clock that was set back revisits a slot, which still holds only half an hour.
        let ms = ms.min(SLOT_MS as u32 - self.observed_ms);
        self.observed_ms += ms;
        self.up_ms += if up { ms } else { 0 };
    }
}

/// A running mean of shares. It sums the shortfalls, since those are usually zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mean {
    count: u64,
    shortfall: u64,
}

impl Mean {
    const WHOLE: f64 = 10_000.0;

    fn add(&mut self, share: Option<f64>) {
        if let Some(share) = share {
            self.count += 1;
            self.shortfall += ((1.0 - share) * Self::WHOLE).round() as u64;
        }
    }

    pub fn value(self) -> Option<f64> {
        let whole = self.count as f64 * Self::WHOLE;
        (self.count > 0).then(|| ((whole - self.shortfall as f64) / whole).max(0.0))
    }
}

impl std::iter::Sum for Mean {
    fn sum<I: Iterator<Item = Self>>(means: I) -> Self {
        means.fold(Self::default(), |a, b| Self { count: a.count + b.count, shortfall: a.shortfall + b.shortfall })
    }
}
