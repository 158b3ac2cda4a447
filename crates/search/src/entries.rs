//! Each agent's entry: in memory if it has changed since the cache was written, and otherwise decoded on first use.

use std::borrow::Cow;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use strum::VariantArray;

use crate::Entry;
use crate::cache::{Table, TableReader, TableWriter, encoding};
use crate::row::{Row, Slot};

#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// By the slot of each agent's lead row.
    changed: Vec<Option<Arc<Entry>>>,
    pub cached: Arc<CachedEntries>,
}

#[derive(Default)]
pub(crate) struct CachedEntries {
    encoded: Table,
    columns: [Table; Column::VARIANTS.len()],
    decoded: Vec<OnceLock<Arc<Entry>>>,
    pub decoded_count: AtomicUsize,
    is_all_decoded: AtomicBool,
    pub is_damaged: AtomicBool,
}

/// Text that queries scan every agent for, which the cache keeps apart so that no entry need be decoded.
#[derive(Clone, Copy, VariantArray)]
pub(crate) enum Column {
    Id,
    Handle,
    /// In lower case.
    Name,
    Publisher,
    /// The one column that differs between an agent's rows.
    Capabilities,
    /// The host and path of each URL that it is probed or called at.
    Addresses,
    /// What it links to, and what it is the same as.
    Links,
    WitnessKey,
}

impl Column {
    fn of(self, entry: &Entry, place: usize) -> Cow<'_, str> {
        match self {
            Self::Id => entry.agent.id.0.as_str().into(),
            Self::Handle => entry.agent.handle.as_str().into(),
            Self::Name => entry.name().chars().flat_map(char::to_lowercase).collect(),
            Self::Publisher => entry.publisher().unwrap_or_default().into(),
            Self::Capabilities => entry.capabilities.get(place).map_or("", |it| it.as_str()).into(),
            Self::Addresses => entry.addresses().map(|url| url.label()).dedup().join(" ").into(),
            Self::Links => entry.linked_names().join(" ").into(),
            Self::WitnessKey => entry.witness_key().unwrap_or_default().into(),
        }
    }
}

impl Entries {
    pub fn of(&self, row: &Row) -> &Arc<Entry> {
        self.changed(row).unwrap_or_else(|| self.cached.entry(row.lead as usize))
    }

    pub fn text(&self, column: Column, row: &Row) -> Cow<'_, str> {
        match self.changed(row) {
            Some(entry) => column.of(entry, row.place()),
            None => str::from_utf8(self.cached.bytes(column, row.slot)).unwrap_or_default().into(),
        }
    }

    /// As bytes, which is quicker where handles are only compared.
    pub fn handle(&self, row: &Row) -> &[u8] {
        match self.changed(row) {
            Some(entry) => entry.agent.handle.as_str().as_bytes(),
            None => self.cached.bytes(Column::Handle, row.slot),
        }
    }

    /// A row's entry, unless the cache shows that its text in `column` lacks `wanted`. The caller makes the exact test.
    pub fn if_it_may_have(&self, column: Column, wanted: &str, row: &Row) -> Option<&Arc<Entry>> {
        self.changed(row).or_else(|| self.text(column, row).contains(wanted).then(|| self.of(row)))
    }

    /// `None` for a slot that holds no lead row.
    pub fn set(&mut self, slot: Slot, entry: Option<Arc<Entry>>) {
        self.changed.resize(self.changed.len().max(slot as usize + 1), None);
        self.changed[slot as usize] = entry;
    }

    /// For those that were written from `then`.
    pub fn take_changes(&mut self, then: &Self, now: &Self) {
        let was_written =
            |slot: usize, entry| matches!(then.changed.get(slot), Some(Some(it)) if Arc::ptr_eq(it, entry));
        let later =
            now.changed.iter().enumerate().map(|(slot, it)| it.as_ref().filter(|it| !was_written(slot, it)).cloned());
        self.changed = later.collect();
    }

    pub fn read(cache: &mut TableReader) -> io::Result<Self> {
        let (encoded, mut columns) = (cache.table()?, <[Table; Column::VARIANTS.len()]>::default());
        for column in &mut columns {
            *column = cache.table()?;
        }
        Ok(Self { changed: Vec::new(), cached: CachedEntries::new(encoded, columns) })
    }

    pub fn write(&self, rows: &[Option<Row>], cache: &mut TableWriter<'_>) -> io::Result<()> {
        cache.table(|encoded| {
            rows.iter().try_for_each(|row| match row.as_ref().filter(|row| row.is_lead()) {
                Some(row) if let Some(entry) = self.changed(row) => encoded.bytes(&encoding::encode(entry)?),
                Some(row) => encoded.bytes(self.cached.encoded.get(row.lead as usize)),
                None => encoded.bytes(&[]),
            })
        })?;
        Column::VARIANTS.iter().try_for_each(|column| {
            let mut texts = rows.iter().map(|row| row.as_ref().map(|row| self.text(*column, row)).unwrap_or_default());
            cache.table(|table| texts.try_for_each(|text| table.bytes(text.as_bytes())))
        })
    }

    pub fn changed(&self, row: &Row) -> Option<&Arc<Entry>> {
        self.changed.get(row.lead as usize)?.as_ref()
    }
}

impl CachedEntries {
    fn new(encoded: Table, columns: [Table; Column::VARIANTS.len()]) -> Arc<Self> {
        Arc::new(Self { decoded: vec![OnceLock::new(); encoded.len()], encoded, columns, ..Self::default() })
    }

    /// The same with none decoded.
    pub fn afresh(&self) -> Arc<Self> {
        Self::new(self.encoded.clone(), self.columns.clone())
    }

    pub fn is_all_decoded(&self) -> bool {
        self.decoded.is_empty() || self.is_all_decoded.load(Relaxed)
    }

    /// On every core.
    pub fn decode_all(&self) {
        let (cores, slots) = (std::thread::available_parallelism().map_or(1, usize::from), self.decoded.len());
        std::thread::scope(|scope| {
            for core in 0..cores {
                let share = slots * core / cores..slots * (core + 1) / cores;
                let leads = share.filter(|slot| !self.encoded.get(*slot).is_empty());
                scope.spawn(|| leads.for_each(|slot| _ = self.entry(slot)));
            }
        });
        self.is_all_decoded.store(true, Relaxed);
    }

    pub fn bytes(&self, column: Column, slot: Slot) -> &[u8] {
        self.columns[column as usize].get(slot as usize)
    }

    /// An entry that is not kept, unless it already is.
    pub fn borrow_entry(&self, slot: usize) -> Arc<Entry> {
        self.decoded[slot].get().cloned().unwrap_or_else(|| self.decode(slot))
    }

    fn entry(&self, slot: usize) -> &Arc<Entry> {
        self.decoded[slot].get_or_init(|| {
            self.decoded_count.fetch_add(1, Relaxed);
            self.decode(slot)
        })
    }

    /// One that cannot be read is blank, and marks the cache as damaged.
    fn decode(&self, slot: usize) -> Arc<Entry> {
        Arc::new(encoding::decode(self.encoded.get(slot)).unwrap_or_else(|_| {
            self.is_damaged.store(true, Relaxed);
            Entry::blank()
        }))
    }
}
