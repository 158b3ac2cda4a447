//! Keeping the text index in step with the documents.

use std::io;
use std::sync::Arc;

use assay_model::{Viewer, Visibility};
use serde::{Deserialize, Serialize};
use tantivy::index::SegmentId;
use tantivy::indexer::IndexWriterOptions;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{IndexReader, IndexWriter, InvertedIndexReader, ReloadPolicy, SegmentReader, TantivyDocument};

use super::files::{Files, FrozenFiles};
use super::reach::Memo;
use super::words::{Kind, each_word, is_stop_word, is_unspaced, stem};
use crate::HashMap;
use crate::Result;
use crate::cache::{TableReader, TableWriter};
use crate::document::Document;
use crate::row::Slot;

/// A document's name, description, skills and parameters, each searched by stem.
pub(super) const PARTS: usize = 4;
const SLOT: &str = "slot";

pub(crate) struct Writer {
    files: Files,
    index: tantivy::Index,
    /// Made at the first change, since it starts threads.
    writer: Option<IndexWriter>,
    reader: IndexReader,
    fields: Fields,
    sizes: Vec<Option<Size>>,
    slots: HashMap<SegmentId, Arc<[Slot]>>,
}

#[derive(Clone, Copy)]
pub(super) struct Fields {
    slot: Field,
    pub stems: [Field; PARTS],
    /// The words as they were written, for prefixes and typos.
    pub words: Field,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Size {
    pub words: [u16; PARTS],
    pub visibility: Visibility,
}

/// What [`Writer::read`] reads back.
pub(crate) struct FrozenText(FrozenFiles, Vec<Option<Size>>);

/// The index at one moment.
pub(crate) struct Snapshot {
    pub(super) fields: Fields,
    pub(super) segments: Vec<Segment>,
    /// By slot.
    pub(super) sizes: Vec<Option<Size>>,
    pub(super) memo: Memo,
    public: Totals,
    all: Totals,
}

pub(super) struct Segment {
    reader: SegmentReader,
    slots: Arc<[Slot]>,
    pub stems: Vec<Arc<InvertedIndexReader>>,
    pub words: Arc<InvertedIndexReader>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub documents: usize,
    words: [u64; PARTS],
    /// Documents with any word in each part. Most have no skills, and must not make the others look long.
    filled: [u64; PARTS],
}

impl Writer {
    pub fn new() -> Result<Self> {
        Self::over(Files::default(), Vec::new())
    }

    pub fn read(cache: &mut TableReader) -> Result<Self> {
        Self::over(Files::read(cache)?, cache.value()?)
    }

    pub fn freeze(&mut self) -> Result<FrozenText> {
        // Otherwise a run of short commands would each leave a segment, and never live to see them merged.
        self.writer.take().map_or(Ok(()), IndexWriter::wait_merging_threads)?;
        Ok(FrozenText(self.files.freeze(&self.index)?, self.sizes.clone()))
    }

    fn over(files: Files, sizes: Vec<Option<Size>>) -> Result<Self> {
        // Text arrives already cut into words, and lengths are kept exactly, in `sizes`.
        let indexed = |option| {
            let indexing = TextFieldIndexing::default().set_tokenizer("whitespace").set_fieldnorms(false);
            TextOptions::default().set_indexing_options(indexing.set_index_option(option))
        };
        let mut schema = Schema::builder();
        let fields = Fields {
            slot: schema.add_u64_field(SLOT, INDEXED | FAST),
            stems: ["name", "description", "skills", "parameters"]
                .map(|name| schema.add_text_field(name, indexed(IndexRecordOption::WithFreqs))),
            words: schema.add_text_field("words", indexed(IndexRecordOption::Basic)),
        };
        let index = tantivy::Index::open_or_create(files.clone(), schema.build())?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { files, index, writer: None, reader, fields, sizes, slots: HashMap::default() })
    }

    /// Puts each document in its slot, or empties the slot, and returns the index as it then is.
    pub fn update<'a>(&mut self, changes: impl Iterator<Item = (Slot, Option<Document<'a>>)>) -> Result<Snapshot> {
        let options = IndexWriterOptions::builder().memory_budget_per_thread(128 << 20).num_merge_threads(1).build();
        let mut writer = self.writer.take().map_or_else(|| self.index.writer_with_options(options), Ok)?;
        let mut stems = HashMap::default();
        for (slot, document) in changes {
            let at = slot as usize;
            self.sizes.resize(self.sizes.len().max(at + 1), None);
            if self.sizes[at].take().is_some() {
                writer.delete_term(tantivy::Term::from_field_u64(self.fields.slot, slot.into()));
            }
            if let Some(document) = document {
                let (stored, size) = self.prepare(slot, &document, &mut stems);
                writer.add_document(stored)?;
                self.sizes[at] = Some(size);
            }
        }
        writer.commit()?;
        self.writer = Some(writer);
        self.reader.reload()?;
        self.snapshot()
    }

    /// `stems` remembers what each word is indexed as, since stemming is most of the work.
    fn prepare(
        &self,
        slot: Slot,
        document: &Document<'_>,
        stems: &mut HashMap<String, (String, bool)>,
    ) -> (TantivyDocument, Size) {
        let mut size = Size { words: [0; PARTS], visibility: document.visibility };
        let (mut stored, mut written) = (TantivyDocument::new(), String::new());
        for (part, texts) in document.parts().into_iter().enumerate() {
            let mut stemmed = String::new();
            let mut note = |word: &str, kind| {
                if !stems.contains_key(word) {
                    stems.insert(word.to_owned(), (stem(word).into_owned(), is_stop_word(word)));
                }
                let (stem, is_stop) = &stems[word];
                // A name may be nothing but a common word.
                if part == 0 || !is_stop {
                    stemmed.extend([stem, " "]);
                    written.extend((!word.starts_with(is_unspaced)).then_some([word, " "]).into_iter().flatten());
                    let is_repeat = matches!(kind, Kind::Compound | Kind::Character);
                    size.words[part] = size.words[part].saturating_add((!is_repeat).into());
                }
            };
            texts.into_iter().for_each(|text| each_word(text, &mut note));
            stored.add_text(self.fields.stems[part], stemmed);
        }
        stored.add_text(self.fields.words, written);
        stored.add_u64(self.fields.slot, slot.into());
        (stored, size)
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (mut known, mut segments) = (std::mem::take(&mut self.slots), Vec::new());
        for reader in self.reader.searcher().segment_readers() {
            let slots = match known.remove(&reader.segment_id()) {
                Some(slots) => slots,
                None => reader.fast_fields().u64(SLOT)?.values.iter().map(|slot| slot as Slot).collect(),
            };
            self.slots.insert(reader.segment_id(), slots.clone());
            let stems = self.fields.stems.iter().map(|field| reader.inverted_index(*field));
            segments.push(Segment {
                stems: stems.collect::<tantivy::Result<_>>()?,
                words: reader.inverted_index(self.fields.words)?,
                reader: reader.clone(),
                slots,
            });
        }
        let [public, all] = [Viewer::Anyone, Viewer::Operator].map(|viewer| {
            let seen = self.sizes.iter().flatten().filter(|size| viewer.sees(size.visibility));
            seen.fold(Totals::default(), |totals, size| Totals {
                documents: totals.documents + 1,
                words: std::array::from_fn(|part| totals.words[part] + u64::from(size.words[part])),
                filled: std::array::from_fn(|part| totals.filled[part] + u64::from(size.words[part] > 0)),
            })
        });
        let memo = Memo::new(all.documents);
        Ok(Snapshot { fields: self.fields, segments, sizes: self.sizes.clone(), memo, public, all })
    }
}

impl FrozenText {
    pub fn write(&self, cache: &mut TableWriter<'_>) -> io::Result<()> {
        self.0.write(cache)?;
        cache.value(&self.1)
    }
}

impl Snapshot {
    pub(super) fn totals(&self, viewer: Viewer) -> Totals {
        if viewer.sees(Visibility::Private) { self.all } else { self.public }
    }

    /// The slot and size of a segment's document, unless it is deleted or hidden from `viewer`.
    pub(super) fn seen(&self, segment: &Segment, document: u32, viewer: Viewer) -> Option<(Slot, Size)> {
        let slot = segment.slots[document as usize];
        let size = self.sizes[slot as usize].filter(|size| viewer.sees(size.visibility))?;
        (!segment.reader.is_deleted(document)).then_some((slot, size))
    }
}

impl Totals {
    pub fn mean_length(&self, part: usize) -> f32 {
        self.words[part].max(1) as f32 / self.filled[part].max(1) as f32
    }
}
