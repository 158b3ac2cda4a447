//! Where tantivy keeps its files: those of a cache are read where they lie, and new ones are held in memory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::Directory;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, FileSlice, OwnedBytes, RamDirectory, WatchCallback, WatchHandle, WritePtr};

use crate::HashMap;
use crate::cache::{TableReader, TableWriter};

/// It lists the segments, and is the one file that changes.
const META: &str = "meta.json";

#[derive(Debug, Clone, Default)]
pub(super) struct Files {
    cached: Arc<HashMap<PathBuf, OwnedBytes>>,
    new: RamDirectory,
}

pub(super) struct FrozenFiles {
    meta: Vec<u8>,
    paths: Vec<PathBuf>,
    files: Vec<FileSlice>,
}

impl Files {
    pub fn read(cache: &mut TableReader) -> io::Result<Self> {
        let new = RamDirectory::create();
        new.atomic_write(META.as_ref(), &cache.bytes())?;
        let paths: Vec<PathBuf> = cache.value()?;
        Ok(Self { cached: Arc::new(paths.into_iter().map(|path| (path, cache.bytes())).collect()), new })
    }

    /// Nothing may be writing to `index`.
    pub fn freeze(&self, index: &tantivy::Index) -> tantivy::Result<FrozenFiles> {
        // It lists every kind of file that a segment could have.
        let possible = index.load_metas()?.list_segment_files().into_iter();
        let (paths, files) = possible.filter_map(|path| self.open_read(&path).ok().map(|file| (path, file))).unzip();
        Ok(FrozenFiles { meta: self.atomic_read(META.as_ref())?, paths, files })
    }
}

impl FrozenFiles {
    pub fn write(&self, cache: &mut TableWriter<'_>) -> io::Result<()> {
        cache.bytes(&self.meta)?;
        cache.value(&self.paths)?;
        self.files.iter().try_for_each(|file| cache.bytes(&file.read_bytes()?))
    }
}

impl Directory for Files {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        match self.cached.get(path) {
            Some(bytes) => Ok(Arc::new(bytes.clone())),
            None => self.new.get_file_handle(path),
        }
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.cached.contains_key(path) || self.new.exists(path)?)
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.new.delete(path)
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        self.new.open_write(path)
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.new.atomic_read(path)
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        self.new.atomic_write(path, data)
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.new.watch(callback)
    }
}
