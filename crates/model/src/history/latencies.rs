use std::collections::BTreeMap;

/// How often each whole number of milliseconds was seen, the quickest first, so that percentiles are exact.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Latencies(pub(super) Vec<(u32, u32)>);

impl Latencies {
    pub fn add(&mut self, ms: u32) {
        match self.0.binary_search_by_key(&ms, |(known, _)| *known) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(1),
            Err(at) => self.0.insert(at, (ms, 1)),
        }
    }

    pub fn samples(&self) -> u64 {
        self.0.iter().map(|(_, count)| u64::from(*count)).sum()
    }

    /// The nearest-rank percentile.
    pub fn percentile(&self, percent: u64) -> Option<u32> {
        self.nth((self.samples() * percent).div_ceil(100).max(1))
    }

    /// From 1, the quickest first.
    pub fn nth(&self, rank: u64) -> Option<u32> {
        let mut seen = 0;
        self.0.iter().find_map(|&(ms, count)| {
            seen += u64::from(count);
            (seen >= rank).then_some(ms)
        })
    }
}

impl<'a> std::iter::Sum<&'a Self> for Latencies {
    fn sum<I: Iterator<Item = &'a Self>>(days: I) -> Self {
        // Nearly all fit an array, which is far quicker than a sort.
        const QUICK_MS: usize = 2048;
        let days: Vec<&Self> = days.collect();
        let slowest = days.iter().filter_map(|day| day.0.last()).map(|(ms, _)| *ms as usize).max();
        let (mut quick, mut slow) = (vec![0_u32; slowest.unwrap_or(0).min(QUICK_MS) + 1], BTreeMap::new());
        for &(ms, count) in days.iter().flat_map(|day| &day.0) {
            let total = quick.get_mut(ms as usize).unwrap_or_else(|| slow.entry(ms).or_default());
            *total = total.saturating_add(count);
        }
        let mut all = Vec::with_capacity(quick.len() + slow.len());
        all.extend((0..).zip(quick).filter(|(_, count)| *count > 0).chain(slow));
        Self(all)
    }
}
