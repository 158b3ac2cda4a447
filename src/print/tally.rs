//! What a crawl or an import added, merged and skipped.

use assay_model::Tally;

use crate::terminal::{Text, bold, clean};

pub fn describe_tally(text: &mut Text, subject: &str, tally: &Tally) {
    text.line(format!("{}: {}", bold(&clean(subject)), tally.summary()));
    for skipped in &tally.skipped_records {
        text.line(format!("  skipped {}: {}", skipped.record, clean(&skipped.reason)));
    }
    let unnamed = tally.skipped.saturating_sub(tally.skipped_records.len() as u64);
    if unnamed > 0 {
        text.line(format!("  and {unnamed} more skipped"));
    }
}
