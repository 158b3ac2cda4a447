//! Noticing that a source has changed, from a field that its entries had and that none of them has now.

use std::collections::{HashMap, HashSet};

use assay_model::{Listing, ListingState};

/// So many entries, of so many publishers, do not lose the same field at once by their authors' choice.
const MANY_ENTRIES: usize = 5;
const MANY_PUBLISHERS: usize = 3;

type Field = (&'static str, fn(&Listing) -> bool);

const FIELDS: [Field; 7] = [
    ("endpoints", |listing| !listing.targets.is_empty()),
    ("packages", |listing| !listing.packages.is_empty()),
    ("names", |listing| listing.name.is_some()),
    ("descriptions", |listing| listing.description.is_some()),
    ("repositories", |listing| listing.repository.is_some()),
    ("tools or skills", |listing| !listing.skills.is_empty()),
    ("times of change", |listing| listing.updated_at.is_some()),
];

/// What the entries of one crawl have shown so far.
pub(super) struct Losses {
    /// The fields that none has had.
    missing: Vec<Loss>,
    /// Of all the entries. Only the first few matter.
    publishers: HashSet<String>,
    /// Whether the source's first pages have been read for comparison.
    pub is_compared: bool,
}

struct Loss {
    field: Field,
    /// The keys of the entries that had it, each with its publisher.
    witnesses: HashMap<String, String>,
}

impl Default for Losses {
    fn default() -> Self {
        let missing = FIELDS.map(|field| Loss { field, witnesses: HashMap::new() }).into();
        Self { missing, publishers: HashSet::new(), is_compared: false }
    }
}

impl Losses {
    /// Takes in a page, and gives the keys of the entries that are worth comparing with what is stored.
    pub fn note_page<'a>(&mut self, page: &[&'a Listing]) -> Vec<&'a str> {
        self.missing.retain(|Loss { field: (_, has), .. }| !page.iter().any(|listing| has(listing)));
        let live = page.iter().filter(|listing| listing.state != ListingState::Deleted && !self.missing.is_empty());
        live.map(|listing| listing.key.as_str()).collect()
    }

    /// Takes in those entries as they are stored.
    pub fn note_stored(&mut self, stored: &[Listing]) {
        for listing in stored {
            if self.publishers.len() < MANY_PUBLISHERS {
                self.publishers.insert(publisher(listing).to_owned());
            }
            for loss in self.missing.iter_mut().filter(|Loss { field: (_, has), .. }| has(listing)) {
                loss.witnesses.insert(listing.key.clone(), publisher(listing).to_owned());
            }
        }
    }

    /// A field that too many have lost for that to be chance.
    pub fn certain(&self) -> Option<&'static str> {
        self.lost_by(MANY_ENTRIES, MANY_PUBLISHERS)
    }

    /// Whether some entry has lost a field, which may be its author's doing or the source's.
    pub fn is_in_doubt(&self) -> bool {
        self.certain().is_none() && self.lost_by(1, 1).is_some()
    }

    /// The verdict when no more entries are read. A source that is small, or has one publisher, has few witnesses.
    pub fn likely(&self, is_whole_source: bool) -> Option<&'static str> {
        self.lost_by(if is_whole_source { 2 } else { MANY_ENTRIES }, self.publishers.len().min(2))
    }

    fn lost_by(&self, entries: usize, publishers: usize) -> Option<&'static str> {
        let is_lost = |loss: &&Loss| {
            loss.witnesses.len() >= entries && loss.witnesses.values().collect::<HashSet<_>>().len() >= publishers
        };
        self.missing.iter().find(is_lost).map(|loss| loss.field.0)
    }
}

fn publisher(listing: &Listing) -> &str {
    let host = || Some(listing.targets.first()?.url.party());
    listing.provider.as_deref().or(listing.verified_domain.as_deref()).or_else(host).unwrap_or(&listing.key)
}
