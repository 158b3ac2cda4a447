//! Every agent, as queries see them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use assay_model::history::DayNumber;
use assay_model::{AgentId, EndpointUrl, Viewer, Visibility};
use assay_scoring::{RankIndex, RankIntervals};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cache::Dictionary;
use crate::copies::Copies;
use crate::document::Document;
use crate::entries::{Column, Entries};
use crate::row::{Details, Row, Slot};
use crate::text::Snapshot;
use crate::{Entry, HashMap, Vector};

#[derive(Default)]
pub struct ReadModel {
    /// By slot, as `details` and `vectors` are.
    pub(crate) rows: Vec<Option<Row>>,
    pub(crate) details: Vec<Details>,
    /// `None` until the row's text has been embedded.
    pub(crate) vectors: Vec<Option<Box<[Vector]>>>,
    /// The other rows of each agent that has several, by its lead.
    pub(crate) siblings: HashMap<Slot, Vec<Slot>>,
    pub(crate) entries: Entries,
    pub(crate) ids: Dictionary<Name>,
    pub(crate) handles: Dictionary<Name>,
    /// What the bits of a row's `sources` stand for.
    pub(crate) sources: Vec<String>,
    /// The numbers that rows know publishers by.
    pub(crate) publishers: Dictionary<u32>,
    pub(crate) publisher_count: u32,
    pub(crate) copies: Copies,
    /// `None` until text is first searched for.
    pub(crate) text: Option<Snapshot>,
    /// Changes whenever a slot may have passed to another agent.
    pub(crate) layout: u64,
    /// The operational board's, of the public agents and of all. Each is made when it is first wanted after a change.
    pub(crate) rank_indexes: [OnceLock<RankIndex>; 2],
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Name {
    /// The agent with this lead row.
    Of(Slot),
    MergedInto(AgentId),
}

impl ReadModel {
    /// The agents that `viewer` sees, but for the retired, in no particular order. Each is decoded from the cache as it
    /// is reached, and stays in memory. To go through them all, take a [`Self::roster`].
    pub fn entries(&self, viewer: Viewer) -> impl Iterator<Item = &Arc<Entry>> {
        self.listed(viewer).map(|(_, row)| self.entries.of(row))
    }

    /// Their ids, with none decoded.
    pub fn ids(&self, viewer: Viewer) -> impl Iterator<Item = AgentId> {
        self.listed(viewer).map(|(_, row)| self.id_of(row))
    }

    /// The same for their handles.
    pub fn handles(&self, viewer: Viewer) -> impl Iterator<Item = Cow<'_, str>> {
        self.listed(viewer).map(|(_, row)| self.entries.text(Column::Handle, row))
    }

    /// Those that are in the catalog.
    pub fn tracked(&self, viewer: Viewer) -> impl Iterator<Item = &Arc<Entry>> {
        self.listed(viewer).filter(|(slot, _)| self.details[*slot].is_tracked).map(|(_, row)| self.entries.of(row))
    }

    /// Those that have exactly this name, whatever its case.
    pub fn entries_named(&self, name: &str, viewer: Viewer) -> Vec<&Arc<Entry>> {
        let wanted = name.to_lowercase();
        let likely = self.listed(viewer).filter_map(|(_, row)| self.entries.if_it_may_have(Column::Name, &wanted, row));
        likely.filter(|entry| entry.name().chars().flat_map(char::to_lowercase).eq(wanted.chars())).collect()
    }

    /// By id or handle, following merges, or else by the URL of an endpoint.
    pub fn find(&self, name: &str, viewer: Viewer) -> Option<&Arc<Entry>> {
        let at_url = || {
            let wanted = name.parse::<EndpointUrl>().ok()?;
            self.visible(viewer).find_map(|(_, row)| {
                let entry = self.entries.if_it_may_have(Column::Addresses, wanted.label(), row)?;
                entry.endpoints.get(row.place())?.endpoint.target.url.is_same(&wanted).then_some(entry)
            })
        };
        self.named(name).filter(|row| viewer.sees(row.visibility)).map(|row| self.entries.of(row)).or_else(at_url)
    }

    /// The operator's own agents and wallets', to whose entries the settings or the ledger add.
    pub fn claimed(&self) -> Vec<AgentId> {
        self.ids_where(|details| details.is_claimed)
    }

    /// The agents that were scored on evidence which has aged out by `now`.
    pub fn expired(&self, now: Timestamp) -> Vec<AgentId> {
        let first_day = DayNumber::of(now).window_start();
        self.ids_where(|details| details.summed_on.is_some_and(|day| DayNumber(day.into()) < first_day))
    }

    fn ids_where(&self, is_wanted: impl Fn(&Details) -> bool) -> Vec<AgentId> {
        let slots = (0..).zip(&self.details).filter(|(_, details)| is_wanted(details));
        slots.filter_map(|(slot, _)| self.row(slot)).map(|row| self.id_of(row)).collect()
    }

    /// A place on the operational board, among the agents that `viewer` sees. Ties share one.
    pub fn rank(&self, entry: &Entry, viewer: Viewer) -> Option<usize> {
        let merit = entry.merit().filter(|_| !entry.agent.profile.retired)?;
        Some(self.rank_index(viewer).rank(merit))
    }

    /// Of the operational board.
    pub fn rank_intervals(&self, viewer: Viewer) -> &RankIntervals {
        self.rank_index(viewer).intervals()
    }

    pub(crate) fn rank_index(&self, viewer: Viewer) -> &RankIndex {
        self.rank_indexes[usize::from(viewer.sees(Visibility::Private))].get_or_init(|| {
            let ranked = |(slot, row): (usize, &Row)| Some((row.sort_key.merit()?, self.details[slot].bounds));
            RankIndex::of(self.listed(viewer).filter_map(ranked))
        })
    }

    pub(crate) fn listed(&self, viewer: Viewer) -> impl Iterator<Item = (usize, &Row)> {
        self.visible(viewer).filter(|(_, row)| row.is_lead() && !row.is_retired)
    }

    pub(crate) fn visible(&self, viewer: Viewer) -> impl Iterator<Item = (usize, &Row)> {
        let rows = self.rows.iter().enumerate().filter_map(|(slot, row)| Some((slot, row.as_ref()?)));
        rows.filter(move |(_, row)| viewer.sees(row.visibility))
    }

    pub(crate) fn row(&self, slot: Slot) -> Option<&Row> {
        self.rows.get(slot as usize)?.as_ref()
    }

    /// All of an agent's, from its lead.
    pub(crate) fn rows_of<'a>(&'a self, lead: &'a Row) -> impl Iterator<Item = &'a Row> {
        let others = self.siblings.get(&lead.slot).into_iter().flatten().filter_map(|slot| self.row(*slot));
        std::iter::once(lead).chain(others)
    }

    pub(crate) fn id_of(&self, row: &Row) -> AgentId {
        AgentId(self.entries.text(Column::Id, row).into_owned())
    }

    pub(crate) fn document(&self, row: &Row) -> Document<'_> {
        self.entries.of(row).document_at(row.place())
    }

    /// The lead row of the agent with this id, unless it has been merged into another.
    pub(crate) fn lead_of(&self, id: &AgentId) -> Option<&Row> {
        let Name::Of(lead) = self.ids.get(&id.0)? else { return None };
        self.row(lead)
    }

    /// The lead row of the agent with this id or handle, following merges.
    pub(crate) fn named(&self, name: &str) -> Option<&Row> {
        const LONGEST_CHAIN: usize = 32;
        let name = name.to_ascii_lowercase();
        let mut found = self.ids.get(&name).or_else(|| self.handles.get(&name))?;
        for _ in 0..LONGEST_CHAIN {
            match found {
                Name::Of(lead) => return self.row(lead),
                Name::MergedInto(id) => found = self.ids.get(&id.0)?,
            }
        }
        None
    }

    pub fn has_source(&self, name: &str) -> bool {
        let bit = self.source_bits(&[name.to_owned()]);
        self.visible(Viewer::Operator).any(|(_, row)| row.sources & bit != 0)
    }

    pub(crate) fn source_bits(&self, names: &[String]) -> u64 {
        let known = self.sources.iter().zip(0..u64::BITS);
        known.filter(|(source, _)| names.contains(source)).fold(0, |bits, (_, position)| bits | 1 << position)
    }
}
