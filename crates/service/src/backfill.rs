//! A made-up past for the demo, which would otherwise have no chart, trend or earlier day to show.

use std::time::Duration;

use assay_model::history::{DayNumber, History, SLOT_MS, SLOTS_PER_DAY};
use assay_model::{Probe, Viewer};
use assay_scoring::operational;
use jiff::Timestamp;

use crate::{Error, Result, Service};

impl Service {
    /// Replaces each endpoint's history with what `imagine` makes of its latest probe at each half-hour of a month.
    pub async fn backfill(&self, imagine: impl Fn(&Probe, Timestamp) -> Option<Probe>) -> Result<()> {
        if !self.settings().is_demo {
            return Err(Error::invalid("demo", "only the demo may make up evidence"));
        }
        let entries: Vec<_> = self.index().await?.read().entries(Viewer::Operator).cloned().collect();
        let (mut probes, mut evidence) = (Vec::new(), Vec::new());
        for endpoint in entries.iter().flat_map(|entry| &entry.endpoints).map(|scored| &scored.endpoint) {
            if let Some(probe) = self.store().latest_probe(endpoint.id).await? {
                probes.push(probe);
                evidence.push((endpoint.target.url.key(), endpoint.health.clone(), History::default()));
            }
        }
        let (now, boards, methodology) = (Timestamp::now(), self.boards().await?, &self.methodologies().operational);
        let (today, slot) = (DayNumber::of(now), Duration::from_millis(SLOT_MS as u64));
        self.store().save_definition(methodology.name(), today.window_start(), methodology.source()).await?;
        for day in (today.window_start().0..=today.0).map(DayNumber) {
            for (latest, (_, health, history)) in probes.iter().zip(&mut evidence) {
                let starts = (0..SLOTS_PER_DAY).map(|position| day.slot_start(position)).filter(|start| *start < now);
                for probe in starts.filter_map(|start| imagine(latest, start)) {
                    history.observe(
                        probe.probed_at,
                        now.min(probe.probed_at + slot),
                        probe.status.is_up() == Some(true),
                    );
                    history.record(&probe);
                }
                health.window = operational::window(
                    history,
                    None,
                    health.window.timed_call,
                    now.min(day.slot_start(SLOTS_PER_DAY - 1)),
                );
            }
            self.store().adopt_evidence(&evidence).await?;
            self.0.index.invalidate();
            self.record_board(methodology, &boards, day.start()).await?;
        }
        Ok(())
    }
}
