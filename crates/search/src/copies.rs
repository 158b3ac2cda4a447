//! Keeping the many copies of one server, each on a host of its own, from filling a page.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::HashMap;
use crate::crowds::{self, LARGEST_UNFOLDED};
use crate::document::Document;
use crate::entries::Entries;
use crate::row::Slot;
use crate::search::Candidate;

/// Which rows have the same description and tools.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Copies {
    /// By slot. `None` for a row with no text to compare.
    originals: Vec<Option<u32>>,
    /// By a hash of the text.
    numbers: HashMap<u64, u32>,
    /// By number, how many rows have it.
    counts: Vec<u32>,
    /// How many texts have too many copies. Usually none has, and a search then pays nothing.
    crowded: usize,
}

impl Copies {
    pub fn note(&mut self, slot: Slot, document: Option<Document<'_>>) {
        let at = slot as usize;
        self.originals.resize(self.originals.len().max(at + 1), None);
        if let Some(former) = self.originals[at].take() {
            self.counts[former as usize] -= 1;
            self.crowded -= usize::from(self.counts[former as usize] == LARGEST_UNFOLDED);
        }
        let Some(document) = document.filter(|it| it.description.is_some() || !it.skills.is_empty()) else { return };
        let mut hasher = DefaultHasher::new();
        document.description.hash(&mut hasher);
        document.skills.iter().for_each(|skill| skill.name.hash(&mut hasher));
        let next = self.counts.len() as u32;
        let number = *self.numbers.entry(hasher.finish()).or_insert(next);
        self.counts.resize(self.numbers.len(), 0);
        self.crowded += usize::from(self.counts[number as usize] == LARGEST_UNFOLDED);
        self.counts[number as usize] += 1;
        self.originals[at] = Some(number);
    }

    /// Of more than ten copies among the candidates, all but the best are folded.
    pub fn fold(&self, candidates: &mut [Candidate<'_>], entries: &Entries) {
        if self.crowded > 0 {
            crowds::fold(candidates, (self.counts.len(), |it| self.originals[it.lead as usize]), 1, entries);
        }
    }
}
