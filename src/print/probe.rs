//! What a probe found.

use assay_model::{Probe, Tier, text};

use crate::terminal::{Text, clean, dim};

pub fn describe_probe(text: &mut Text, probe: &Probe) {
    probe.particulars().iter().for_each(|(label, value)| text.field(label, value));
    let tiers = [Tier::Declared, Tier::Runtime]
        .into_iter()
        .filter_map(|tier| Some(format!("{tier} {}", text::percent(probe.conformance(tier)?))));
    if !probe.checks.is_empty() {
        text.field("Conformance", &tiers.collect::<Vec<_>>().join(", "));
    }
    if !probe.findings.is_empty() {
        text.heading("Findings");
        text.findings(&probe.findings);
    }
    if let Some(exchange) = &probe.failing_exchange {
        text.heading("The failing exchange");
        exchange.lines().iter().for_each(|(arrow, line)| text.line(format!("  {} {}", dim(arrow), clean(line))));
    }
}
