//! Changing the read model while it is being read.
//!
//! The slow work, which is the text index, is done beside the read model. Readers wait only while the result is put in.

use std::mem::replace;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use assay_model::{AgentId, EndpointId, Handle, Viewer};
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::editor::Editor;
use crate::row::{Row, Slot};
use crate::text::Writer;
use crate::{Entry, ReadModel, Result, Vector};

#[derive(Default)]
pub struct Index {
    pub(crate) read_model: RwLock<ReadModel>,
    pub(crate) editor: Mutex<Editor>,
}

pub enum Change {
    Live(Arc<Entry>),
    /// Removed, or now part of another agent.
    Ended {
        id: AgentId,
        handle: Handle,
        merged_into: Option<AgentId>,
    },
}

/// Text that has no vectors yet.
pub struct Unembedded {
    slot: Slot,
    pub agent: AgentId,
    pub endpoint: Option<EndpointId>,
    pub passages: Vec<String>,
}

impl Change {
    pub fn agent(&self) -> &AgentId {
        match self {
            Self::Live(entry) => &entry.agent.id,
            Self::Ended { id, .. } => id,
        }
    }
}

impl Index {
    pub fn read(&self) -> RwLockReadGuard<'_, ReadModel> {
        self.read_model.read()
    }

    /// Takes in changes, at most one for each agent. If the text index fails, the rest still goes in, and that is
    /// built again when it is next wanted.
    pub fn apply(&self, changes: Vec<Change>) -> Result<()> {
        let mut editor = self.editor.lock();
        let plan = editor.plan(changes, &self.read());
        let has_new_text = plan.documents().next().is_some();
        let text = editor.text.as_mut().filter(|_| has_new_text).map(|text| text.update(plan.documents()));

        let mut read_model = self.read_model.write();
        plan.carry_out(&mut read_model);
        match text {
            Some(Ok(snapshot)) => read_model.text = Some(snapshot),
            Some(Err(error)) => {
                (read_model.text, editor.text) = (None, None);
                return Err(error);
            }
            None => {}
        }
        Ok(())
    }

    /// How many rows it has room for: about one for each endpoint, and for each agent that has none.
    pub fn size(&self) -> usize {
        self.read().rows.len()
    }

    pub fn has_text(&self) -> bool {
        self.read().text.is_some()
    }

    /// Builds the text index, unless that has been done. From then on it follows every change.
    pub fn index_text(&self) -> Result<()> {
        self.text_writer(&mut self.editor.lock()).map(drop)
    }

    pub(crate) fn text_writer<'a>(&self, editor: &'a mut Editor) -> Result<&'a mut Writer> {
        let writer = match editor.text.take() {
            Some(writer) => writer,
            None => {
                // Copied out, so that no lock on the read model is held for long.
                let places: Vec<_> = {
                    let read_model = self.read();
                    let place = |(_, row): (_, &Row)| (row.slot, read_model.entries.of(row).clone(), row.place());
                    read_model.visible(Viewer::Operator).map(place).collect()
                };
                let mut writer = Writer::new()?;
                let documents = places.iter().map(|(slot, entry, place)| (*slot, Some(entry.document_at(*place))));
                let snapshot = writer.update(documents)?;
                self.read_model.write().text = Some(snapshot);
                writer
            }
        };
        Ok(editor.text.insert(writer))
    }

    /// Up to `limit` texts to embed, those of working agents first, and how many there are in all.
    pub fn unembedded(&self, limit: usize) -> (Vec<Unembedded>, usize) {
        let read_model = self.read();
        let mut waiting: Vec<_> =
            read_model.visible(Viewer::Operator).filter(|(slot, _)| read_model.vectors[*slot].is_none()).collect();
        let total = waiting.len();
        if limit < total {
            waiting.select_nth_unstable_by_key(limit, |(_, row)| row.sort_key);
            waiting.truncate(limit);
        }
        waiting.sort_by_key(|(_, row)| row.sort_key);
        let text = |(slot, row): (usize, &Row)| Unembedded {
            slot: slot as Slot,
            agent: read_model.id_of(row),
            endpoint: read_model.entries.of(row).endpoint_at(row.place()),
            passages: read_model.document(row).passages(),
        };
        (waiting.into_iter().map(text).collect(), total)
    }

    /// Keeps a vector for each passage, unless the text has changed since it was handed out.
    pub fn embedded(&self, text: &Unembedded, vectors: Vec<Vector>) {
        let mut read_model = self.read_model.write();
        if read_model.row(text.slot).is_some_and(|row| read_model.document(row).passages() == text.passages) {
            read_model.vectors[text.slot as usize] = Some(vectors.into());
        }
    }

    /// Becomes `other` in one step, so that no reader sees it half loaded.
    pub fn replace(&self, other: Self) {
        let (mut editor, mut next) = (self.editor.lock(), other.read_model.into_inner());
        next.layout += self.read().layout + 1;
        let former = replace(&mut *self.read_model.write(), next);
        let generation = editor.generation + 1;
        *editor = other.editor.into_inner();
        editor.generation = generation;
        drop(former);
    }

    /// Whether an entry in the cache could not be read. An answer may then have had a blank in its place.
    pub fn is_damaged(&self) -> bool {
        self.read().entries.cached.is_damaged.load(Relaxed)
    }

    pub fn is_all_decoded(&self) -> bool {
        self.read().entries.cached.is_all_decoded()
    }

    /// Decodes every entry in the cache, with no lock held.
    pub fn decode_all(&self) {
        let cached = self.read().entries.cached.clone();
        cached.decode_all();
    }

    /// How many of the cache's entries are in memory.
    pub fn decoded_count(&self) -> usize {
        self.read().entries.cached.decoded_count.load(Relaxed)
    }

    /// Frees those. Each is decoded again when it is next wanted.
    pub fn forget_decoded(&self) {
        let _editor = self.editor.lock();
        let afresh = self.read().entries.cached.afresh();
        let former = replace(&mut self.read_model.write().entries.cached, afresh);
        drop(former);
    }
}
