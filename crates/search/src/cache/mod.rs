//! The read model as one file, which is mapped into memory.
//!
//! Opening it copies out the rows, which every query scans. Entries, names and the text index are read where they lie,
//! with later changes held in memory over them. Only the build that wrote a cache can read it.

mod dictionary;
pub(crate) mod encoding;
mod table;

use std::io::{self, BufWriter, Write};
use std::mem::swap;
use std::path::Path;

use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tantivy::Directory;
use tantivy::directory::MmapDirectory;

pub(crate) use dictionary::Dictionary;
pub(crate) use table::{Table, TableReader, TableWriter};

use crate::editor::Editor;
use crate::entries::Entries;
use crate::read_model::Name;
use crate::text::{FrozenText, Writer};
use crate::{Index, ReadModel, Result};

/// The first items of the file.
const STAMP: usize = 0;
const ROWS: usize = 1;

/// A file that [`Frozen::write`] wrote. It must not be changed in place while it is open.
pub struct Cache(Table);

/// An index at one moment, which can be written out while the index goes on changing.
pub struct Frozen {
    read_model: ReadModel,
    text: FrozenText,
    generation: u64,
}

/// What stays in the file.
struct Mapped {
    entries: Entries,
    ids: Dictionary<Name>,
    handles: Dictionary<Name>,
    publishers: Dictionary<u32>,
}

impl Cache {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let file = MmapDirectory::open(folder).map_err(io::Error::other)?.open_read(name.as_ref());
        Table::new(file.map_err(io::Error::other)?.read_bytes()?).map(Self)
    }

    /// What it was written with, to tell whether it may be used.
    pub fn stamp<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(self.0.get(STAMP))?)
    }

    fn mapped(&self) -> Result<(Mapped, Writer)> {
        let cache = &mut self.0.read_from(ROWS + 1);
        let mapped = Mapped {
            entries: Entries::read(cache)?,
            ids: Dictionary::read(cache)?,
            handles: Dictionary::read(cache)?,
            publishers: Dictionary::read(cache)?,
        };
        Ok((mapped, Writer::read(cache)?))
    }
}

impl Frozen {
    pub fn write(&self, stamp: &impl Serialize, file: impl Write) -> io::Result<()> {
        let ReadModel { rows, details, siblings, sources, publisher_count, copies, .. } = &self.read_model;
        let mut out = BufWriter::with_capacity(1 << 20, file);
        TableWriter::write(&mut out, |cache| {
            cache.bytes(&serde_json::to_vec(stamp)?)?;
            cache.value(&(rows, details, siblings, sources, publisher_count, copies))?;
            self.read_model.entries.write(rows, cache)?;
            self.read_model.ids.write(cache)?;
            self.read_model.handles.write(cache)?;
            self.read_model.publishers.write(cache)?;
            self.text.write(cache)
        })?;
        out.flush()
    }
}

impl Index {
    pub fn from_cache(cache: &Cache) -> Result<Self> {
        let (rows, details, siblings, sources, publisher_count, copies) = cache.0.read_from(ROWS).value()?;
        let mut read_model =
            ReadModel { rows, details, siblings, sources, publisher_count, copies, ..ReadModel::default() };
        let (mut mapped, mut text) = cache.mapped()?;
        mapped.swap_with(&mut read_model);
        read_model.vectors.resize(read_model.rows.len(), None);
        read_model.text = Some(text.snapshot()?);
        Ok(Self { editor: Mutex::new(Editor::of(&read_model, text)), read_model: RwLock::new(read_model) })
    }

    /// It builds the text index, if that has not been done.
    pub fn freeze(&self) -> Result<Frozen> {
        let mut editor = self.editor.lock();
        let (text, now) = (self.text_writer(&mut editor)?.freeze()?, self.read());
        let read_model = ReadModel {
            rows: now.rows.clone(),
            details: now.details.clone(),
            siblings: now.siblings.clone(),
            entries: now.entries.clone(),
            ids: now.ids.clone(),
            handles: now.handles.clone(),
            sources: now.sources.clone(),
            publishers: now.publishers.clone(),
            publisher_count: now.publisher_count,
            copies: now.copies.clone(),
            layout: now.layout,
            vectors: Vec::new(),
            text: None,
            rank_indexes: Default::default(),
        };
        Ok(Frozen { read_model, text, generation: editor.generation })
    }

    /// Reads from `cache`, which was written from `frozen`, and keeps in memory only what has changed since. Returns
    /// `false`, and does nothing, if the index has been replaced meanwhile.
    pub fn move_onto(&self, cache: &Cache, frozen: &Frozen) -> Result<bool> {
        let (mut editor, (mut mapped, mut text)) = (self.editor.lock(), cache.mapped()?);
        if editor.generation != frozen.generation {
            return Ok(false);
        }
        let (then, now) = (&frozen.read_model, self.read());
        mapped.entries.take_changes(&then.entries, &now.entries);
        mapped.ids.take_changes(&then.ids, &now.ids);
        mapped.handles.take_changes(&then.handles, &now.handles);
        mapped.publishers.take_changes(&then.publishers, &now.publishers);
        // Where any text has changed, the text index stays as it is until the next time.
        let mut snapshot = (now.layout == then.layout).then(|| text.snapshot()).transpose()?;
        drop(now);

        let mut read_model = self.read_model.write();
        mapped.swap_with(&mut read_model);
        if snapshot.is_some() {
            swap(&mut read_model.text, &mut snapshot);
            editor.text = Some(text);
        }
        Ok(true)
    }
}

impl Mapped {
    /// What the read model held can then be dropped outside its lock.
    fn swap_with(&mut self, read_model: &mut ReadModel) {
        swap(&mut self.entries, &mut read_model.entries);
        swap(&mut self.ids, &mut read_model.ids);
        swap(&mut self.handles, &mut read_model.handles);
        swap(&mut self.publishers, &mut read_model.publishers);
    }
}
