//! Many agents as of one moment, for work that goes through them all.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use assay_model::Viewer;

use crate::entries::{CachedEntries, Column};
use crate::row::{Row, Slot};
use crate::{Entry, ReadModel};

/// It holds no lock, and an entry from the cache is in memory only for as long as it is used.
#[derive(Default)]
pub struct Roster {
    cached: Arc<CachedEntries>,
    members: Vec<Member>,
}

enum Member {
    InMemory(Arc<Entry>),
    Cached { lead: Slot, is_tracked: bool },
}

impl ReadModel {
    /// The agents that `viewer` sees, but for the retired, in no particular order.
    pub fn roster(&self, viewer: Viewer) -> Roster {
        self.roster_of(self.listed(viewer).map(|(_, row)| row))
    }

    pub(crate) fn roster_of<'a>(&self, leads: impl Iterator<Item = &'a Row>) -> Roster {
        let member = |row: &Row| match self.entries.changed(row) {
            Some(entry) => Member::InMemory(entry.clone()),
            None => Member::Cached { lead: row.lead, is_tracked: self.details[row.lead as usize].is_tracked },
        };
        Roster { cached: self.entries.cached.clone(), members: leads.map(member).collect() }
    }
}

impl Roster {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Arc<Entry>> {
        (0..self.members.len()).map(|position| self.get(position))
    }

    pub fn sort_by_id(&mut self) {
        self.sort_by(Column::Id, |entry| &entry.agent.id.0);
    }

    pub fn sort_by_handle(&mut self) {
        self.sort_by(Column::Handle, |entry| entry.agent.handle.as_str());
    }

    /// Whether an entry in the cache could not be read. A blank one may then have been given in its place.
    pub fn is_damaged(&self) -> bool {
        self.cached.is_damaged.load(Relaxed)
    }

    pub(crate) fn get(&self, position: usize) -> Arc<Entry> {
        match &self.members[position] {
            Member::InMemory(entry) => entry.clone(),
            Member::Cached { lead, .. } => self.cached.borrow_entry(*lead as usize),
        }
    }

    /// Those that are in the catalog, with their positions.
    pub(crate) fn tracked(&self) -> impl Iterator<Item = (usize, Arc<Entry>)> {
        let is_tracked = |position: &usize| match &self.members[*position] {
            Member::InMemory(entry) => entry.agent.profile.tracking.is_some(),
            Member::Cached { is_tracked, .. } => *is_tracked,
        };
        (0..self.members.len()).filter(is_tracked).map(|position| (position, self.get(position)))
    }

    /// Each [`Entry::witness_key`], with its agent's position.
    pub(crate) fn witness_keys(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let key = |member| self.cached.text_of(member, Column::WitnessKey, |it| it.witness_key().unwrap_or_default());
        self.members.iter().map(key).zip(0..).filter(|(key, _)| !key.is_empty())
    }

    fn sort_by(&mut self, column: Column, of_entry: fn(&Entry) -> &str) {
        let cached = &self.cached;
        self.members
            .sort_unstable_by(|a, b| cached.text_of(a, column, of_entry).cmp(cached.text_of(b, column, of_entry)));
    }
}

impl CachedEntries {
    fn text_of<'a>(&'a self, member: &'a Member, column: Column, of_entry: fn(&Entry) -> &str) -> &'a [u8] {
        match member {
            Member::InMemory(entry) => of_entry(entry).as_bytes(),
            Member::Cached { lead, .. } => self.bytes(column, *lead),
        }
    }
}

impl FromIterator<Arc<Entry>> for Roster {
    fn from_iter<I: IntoIterator<Item = Arc<Entry>>>(entries: I) -> Self {
        Self { cached: Arc::default(), members: entries.into_iter().map(Member::InMemory).collect() }
    }
}
