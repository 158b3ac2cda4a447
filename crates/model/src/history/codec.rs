//! A day as bytes: a format number, then LEB128 integers.
//!
//! Slots are runs of (length, unobserved ms, down ms). Then come the probe count and three means,
//! each (count, shortfall). Each of the two latency tables is its length and then its ascending
//! values as `2 × step + repeated`, followed by the count where `repeated` is 1.
//!
//! A history is its days in order, each after its number and its length.

use super::{Day, DayNumber, History, Latencies, Mean, SLOT_MS, Slot};

const FORMAT: u8 = 1;
/// In bytes.
const USUAL_DAY: usize = 128;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a day of probe history is damaged")]
pub struct Corrupt;

impl History {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(Vec::with_capacity(USUAL_DAY * self.0.len()));
        let mut one_day = Writer(Vec::with_capacity(USUAL_DAY));
        for (number, day) in self.0.range(DayNumber(0)..) {
            one_day.put_day(day);
            out.put(number.0.unsigned_abs());
            out.put(one_day.0.len() as u64);
            out.0.append(&mut one_day.0);
        }
        out.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Corrupt> {
        let day = |(number, bytes)| Ok((number, Day::from_bytes(bytes)?));
        stored_days(bytes)?.into_iter().map(day).collect::<Result<_, _>>().map(Self)
    }
}

/// The days in a history's bytes, not decoded.
pub fn stored_days(bytes: &[u8]) -> Result<Vec<(DayNumber, &[u8])>, Corrupt> {
    let (mut input, mut days) = (Reader(bytes), Vec::new());
    while !input.0.is_empty() {
        let (number, length) = (input.take()?, input.take()?);
        let (day, rest) = input.0.split_at_checked(length as usize).ok_or(Corrupt)?;
        days.push((DayNumber(number.into()), day));
        input.0 = rest;
    }
    Ok(days)
}

impl Day {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(Vec::with_capacity(USUAL_DAY));
        out.put_day(self);
        out.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Corrupt> {
        let Some((&FORMAT, rest)) = bytes.split_first() else { return Err(Corrupt) };
        let mut input = Reader(rest);
        let mut day = Self::default();
        let mut unfilled = &mut day.slots[..];
        while !unfilled.is_empty() {
            let (run, rest) = unfilled.split_at_mut_checked(input.take()? as usize).ok_or(Corrupt)?;
            let observed_ms = (SLOT_MS as u32).checked_sub(input.take()?).ok_or(Corrupt)?;
            run.fill(Slot { observed_ms, up_ms: observed_ms.checked_sub(input.take()?).ok_or(Corrupt)? });
            unfilled = rest;
        }
        day.probes = input.take()?.into();
        for mean in [&mut day.declared, &mut day.runtime, &mut day.completion] {
            *mean = Mean { count: input.take()?.into(), shortfall: input.take_wide()? };
        }
        day.safe_latencies = input.take_latencies()?;
        day.real_latencies = input.take_latencies()?;
        if input.0.is_empty() { Ok(day) } else { Err(Corrupt) }
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn put_day(&mut self, day: &Day) {
        self.0.push(FORMAT);
        for run in day.slots.chunk_by(|a, b| a == b) {
            self.put(run.len() as u64);
            self.put(SLOT_MS as u64 - u64::from(run[0].observed_ms));
            self.put(u64::from(run[0].observed_ms - run[0].up_ms));
        }
        self.put(day.probes);
        for mean in [day.declared, day.runtime, day.completion] {
            self.put(mean.count);
            self.put(mean.shortfall);
        }
        self.put_latencies(&day.safe_latencies);
        self.put_latencies(&day.real_latencies);
    }

    fn put(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn put_latencies(&mut self, latencies: &Latencies) {
        self.put(latencies.0.len() as u64);
        let mut previous = 0;
        for &(ms, count) in &latencies.0 {
            self.put(u64::from(ms - previous) * 2 + u64::from(count != 1));
            if count != 1 {
                self.put(count.into());
            }
            previous = ms;
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    /// Nearly every number is one byte, and a call would cost more than reading it.
    #[inline]
    fn take_wide(&mut self) -> Result<u64, Corrupt> {
        if let [small @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok((*small).into());
        }
        self.take_several_bytes()
    }

    /// At most 49 bits, so that sums over a window cannot overflow.
    fn take_several_bytes(&mut self) -> Result<u64, Corrupt> {
        let length = self.0.iter().take(7).position(|byte| byte & 0x80 == 0).ok_or(Corrupt)? + 1;
        let (digits, rest) = self.0.split_at(length);
        self.0 = rest;
        Ok(digits.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    }

    fn take(&mut self) -> Result<u32, Corrupt> {
        self.take_wide()?.try_into().map_err(|_| Corrupt)
    }

    fn take_latencies(&mut self) -> Result<Latencies, Corrupt> {
        let length = self.take()? as usize;
        let (mut latencies, mut ms) = (Vec::with_capacity(length.min(self.0.len())), 0u32);
        for _ in 0..length {
            let entry = self.take_wide()?;
            ms = u32::try_from(u64::from(ms) + entry / 2).map_err(|_| Corrupt)?;
            latencies.push((ms, if entry % 2 == 1 { self.take()? } else { 1 }));
        }
        Ok(Latencies(latencies))
    }
}
