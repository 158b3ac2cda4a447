//! Giving each endpoint a slot, and putting changes into the read model.

use std::sync::Arc;

use assay_model::{AgentId, Handle};

use crate::document::Document;
use crate::read_model::Name;
use crate::row::{Details, Row, Slot};
use crate::text::Writer;
use crate::{Change, Entry, HashMap, ReadModel};

#[derive(Default)]
pub(crate) struct Editor {
    free: Vec<Slot>,
    used: Slot,
    pub text: Option<Writer>,
    /// How often the whole index has been replaced.
    pub generation: u64,
}

/// What becomes of the agents in some changes.
#[derive(Default)]
pub(crate) struct Plan {
    edits: Vec<Edit>,
    names: Vec<(AgentId, Handle, Option<Name>)>,
    /// Those that live agents no longer have.
    former_handles: Vec<Handle>,
    slots: usize,
}

/// What becomes of one slot.
struct Edit {
    slot: Slot,
    /// An agent, and the place in it.
    occupant: Option<(Arc<Entry>, usize)>,
    lead: Slot,
    has_new_text: bool,
}

impl Editor {
    pub fn of(read_model: &ReadModel, text: Writer) -> Self {
        let used = read_model.rows.len() as Slot;
        Self {
            free: (0..used).filter(|slot| read_model.row(*slot).is_none()).collect(),
            used,
            text: Some(text),
            generation: 0,
        }
    }

    pub fn plan(&mut self, changes: Vec<Change>, read_model: &ReadModel) -> Plan {
        let mut plan = Plan::default();
        changes.into_iter().for_each(|change| self.plan_one(change, read_model, &mut plan));
        self.free.extend(plan.edits.iter().filter(|edit| edit.occupant.is_none()).map(|edit| edit.slot));
        Plan { slots: self.used as usize, ..plan }
    }

    fn plan_one(&mut self, change: Change, read_model: &ReadModel, plan: &mut Plan) {
        let former = read_model.lead_of(change.agent());
        let mut former_rows: HashMap<_, _> = (former.into_iter().flat_map(|lead| read_model.rows_of(lead)))
            .map(|row| (read_model.entries.of(row).endpoint_at(row.place()), row))
            .collect();
        let (id, handle, name) = match change {
            Change::Live(entry) => {
                let mut lead = None;
                for place in entry.places() {
                    let (slot, has_new_text) = match former_rows.remove(&entry.endpoint_at(place)) {
                        Some(row) => (row.slot, read_model.document(row) != entry.document_at(place)),
                        None => (self.vacancy(), true),
                    };
                    let (occupant, lead) = (Some((entry.clone(), place)), *lead.get_or_insert(slot));
                    plan.edits.push(Edit { slot, occupant, lead, has_new_text });
                }
                (entry.agent.id.clone(), entry.agent.handle.clone(), lead.map(Name::Of))
            }
            Change::Ended { id, handle, merged_into } => (id, handle, merged_into.map(Name::MergedInto)),
        };
        let emptied = |row: &Row| Edit { slot: row.slot, occupant: None, lead: row.slot, has_new_text: true };
        plan.edits.extend(former_rows.into_values().map(emptied));
        let former_handle = former.map(|lead| &read_model.entries.of(lead).agent.handle);
        plan.former_handles.extend(former_handle.filter(|former| **former != handle).cloned());
        plan.names.push((id, handle, name));
    }

    fn vacancy(&mut self) -> Slot {
        self.free.pop().unwrap_or_else(|| {
            self.used += 1;
            self.used - 1
        })
    }
}

impl Plan {
    /// Each slot whose text changes, and its new text, if it has any.
    pub fn documents(&self) -> impl Iterator<Item = (Slot, Option<Document<'_>>)> {
        self.edits.iter().filter(|edit| edit.has_new_text).map(|edit| (edit.slot, edit.document()))
    }

    pub fn carry_out(self, read_model: &mut ReadModel) {
        read_model.rank_indexes = Default::default();
        read_model.rows.resize_with(self.slots, || None);
        read_model.details.resize(self.slots, Details::default());
        read_model.vectors.resize(self.slots, None);
        self.former_handles.into_iter().for_each(|handle| read_model.handles.set(handle.0, None));
        for (id, handle, name) in self.names {
            read_model.ids.set(id.0, name.clone());
            read_model.handles.set(handle.0, name);
        }
        self.edits.into_iter().for_each(|edit| read_model.fill(edit));
    }
}

impl Edit {
    fn document(&self) -> Option<Document<'_>> {
        self.occupant.as_ref().map(|(entry, place)| entry.document_at(*place))
    }
}

impl ReadModel {
    /// An agent's lead row must come before its others.
    fn fill(&mut self, edit: Edit) {
        let Edit { slot, lead, .. } = edit;
        if edit.has_new_text {
            self.vectors[slot as usize] = None;
            self.copies.note(slot, edit.document());
            self.layout += 1;
        }
        self.siblings.remove(&slot);
        if slot != lead {
            self.siblings.entry(lead).or_default().push(slot);
        }
        self.rows[slot as usize] = edit.occupant.as_ref().map(|(entry, place)| {
            self.details[slot as usize] = Details::new(entry, *place);
            Row::new(entry, *place, slot, lead, self.number_sources(entry), self.number_publisher(entry))
        });
        self.entries.set(slot, edit.occupant.filter(|_| slot == lead).map(|(entry, _)| entry));
    }

    fn number_sources(&mut self, entry: &Entry) -> u64 {
        for source in &entry.agent.profile.sources {
            if !self.sources.contains(source) {
                self.sources.push(source.clone());
            }
        }
        self.source_bits(&entry.agent.profile.sources)
    }

    fn number_publisher(&mut self, entry: &Entry) -> Option<u32> {
        let is_own = entry.best().is_some_and(|best| best.endpoint.target.own);
        let name = entry.publisher().filter(|_| !is_own)?.to_lowercase();
        self.publishers.get(&name).or_else(|| {
            self.publishers.set(name, Some(self.publisher_count));
            self.publisher_count += 1;
            Some(self.publisher_count - 1)
        })
    }
}
