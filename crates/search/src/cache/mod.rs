//! The read model as one file, which is mapped into memory.
//!
//! Opening it copies out the rows, which every query scans. Entries, names and the text index are read where they lie,
//! with later changes held in memory over them. Only the build that wrote a cache can read it.

mod dictionary;
pub(crate) mod encoding;
mod table;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tantivy::Directory;
use tantivy::directory::MmapDirectory;

pub(crate) use dictionary::Dictionary;
pub(crate) use table::{Table, TableReader, TableWriter};

use crate::entries::Entries;
use crate::read_model::Name;
use crate::text::Writer;
use crate::{ReadModel, Result};

/// A file that [`Index::save`](crate::Index::save) wrote. It must not be changed in place while it is open.
pub struct Cache(Table);

/// What stays in the file.
pub(crate) struct Mapped {
    entries: Entries,
    ids: Dictionary<Name>,
    handles: Dictionary<Name>,
    publishers: Dictionary<u32>,
    pub text: Writer,
}

impl Cache {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let file = MmapDirectory::open(folder).map_err(io::Error::other)?.open_read(name.as_ref());
        Table::new(file.map_err(io::Error::other)?.read_bytes()?).map(Self)
    }

    /// What it was saved with, to tell whether it may be used.
    pub fn stamp<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(self.0.get(0))?)
    }

    pub(crate) fn write(
        stamp: &impl Serialize,
        read_model: &ReadModel,
        text: &Writer,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let ReadModel { rows, details, siblings, sources, publisher_count, copies, .. } = read_model;
        TableWriter::write(out, |cache| {
            cache.bytes(&serde_json::to_vec(stamp)?)?;
            cache.value(&(rows, details, siblings, sources, publisher_count, copies))?;
            read_model.entries.write(rows, cache)?;
            read_model.ids.write(cache)?;
            read_model.handles.write(cache)?;
            read_model.publishers.write(cache)?;
            text.write(cache)
        })?;
        out.flush()
    }

    /// A read model with the rows alone, for [`Mapped::swap_with`] to complete.
    pub(crate) fn rows(&self) -> io::Result<ReadModel> {
        let (rows, details, siblings, sources, publisher_count, copies) =
            postcard::from_bytes(self.0.get(1)).map_err(io::Error::other)?;
        let mut read_model =
            ReadModel { rows, details, siblings, sources, publisher_count, copies, ..ReadModel::default() };
        read_model.vectors.resize(read_model.rows.len(), None);
        Ok(read_model)
    }

    pub(crate) fn mapped(&self) -> Result<Mapped> {
        let cache = &mut self.0.read_from(2);
        Ok(Mapped {
            entries: Entries::read(cache)?,
            ids: Dictionary::read(cache)?,
            handles: Dictionary::read(cache)?,
            publishers: Dictionary::read(cache)?,
            text: Writer::read(cache)?,
        })
    }
}

impl Mapped {
    /// Trades places with a read model's own. What it held can then be dropped outside any lock.
    pub fn swap_with(&mut self, read_model: &mut ReadModel) {
        std::mem::swap(&mut self.entries, &mut read_model.entries);
        std::mem::swap(&mut self.ids, &mut read_model.ids);
        std::mem::swap(&mut self.handles, &mut read_model.handles);
        std::mem::swap(&mut self.publishers, &mut read_model.publishers);
    }
}
