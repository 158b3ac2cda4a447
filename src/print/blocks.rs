//! A host that has been blocked or let back.

use assay_model::text;
use assay_service::BlockChange;

use crate::terminal::Text;

pub fn describe_block_change(text: &mut Text, change: &BlockChange, blocked: bool) {
    let (host, listings) = (&change.host, change.listings.map(|count| text::count(count as u64, "listing")));
    text.line(match listings {
        None => format!("{host} was blocked already."),
        Some(listings) if blocked => {
            format!("Blocked {host}, which {listings} named. `assay unblock {host}` lets it back.")
        }
        Some(listings) => format!("Let {host} back, with {listings}."),
    });
}
