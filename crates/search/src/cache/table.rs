//! A list of byte strings that is read where it lies: the items, where each ends, and how many there are.
//!
//! A cache is one such table, and some of its items are tables in turn.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tantivy::directory::OwnedBytes;

const NUMBER: usize = size_of::<u64>();

#[derive(Clone)]
pub(crate) struct Table {
    items: OwnedBytes,
    ends: OwnedBytes,
}

/// Takes a table's items in the order in which they were written.
pub(crate) struct TableReader {
    table: Table,
    next: usize,
}

pub(crate) struct TableWriter<'a> {
    out: &'a mut dyn Write,
    length: u64,
    ends: Vec<u8>,
}

impl Table {
    pub fn new(bytes: OwnedBytes) -> io::Result<Self> {
        let split = || {
            let (rest, count) = bytes.split_last_chunk()?;
            let length = rest.len().checked_sub((u64::from_le_bytes(*count) as usize).checked_mul(NUMBER)?)?;
            let table = Self { items: bytes.slice(0..length), ends: bytes.slice(length..rest.len()) };
            (table.range(table.len().saturating_sub(1)).end == length).then_some(table)
        };
        split().ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is not whole"))
    }

    pub fn len(&self) -> usize {
        self.ends.len() / NUMBER
    }

    /// Empty if there is no such item.
    pub fn get(&self, at: usize) -> &[u8] {
        &self.items[self.range(at)]
    }

    pub fn read_from(&self, first: usize) -> TableReader {
        TableReader { table: self.clone(), next: first }
    }

    fn range(&self, at: usize) -> Range<usize> {
        let end_of = |at: usize| self.ends.as_chunks().0.get(at).map_or(0, |end| u64::from_le_bytes(*end) as usize);
        let (start, end) = (at.checked_sub(1).map_or(0, end_of), end_of(at));
        if start <= end && end <= self.items.len() { start..end } else { 0..0 }
    }
}

impl Default for Table {
    fn default() -> Self {
        Self { items: OwnedBytes::empty(), ends: OwnedBytes::empty() }
    }
}

impl TableReader {
    pub fn bytes(&mut self) -> OwnedBytes {
        self.next += 1;
        self.table.items.slice(self.table.range(self.next - 1))
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        postcard::from_bytes(&self.bytes()).map_err(io::Error::other)
    }

    pub fn table(&mut self) -> io::Result<Table> {
        Table::new(self.bytes())
    }
}

impl TableWriter<'_> {
    /// Writes a table of the items that `fill` adds, and returns its length.
    pub fn write(out: &mut dyn Write, fill: impl FnOnce(&mut TableWriter<'_>) -> io::Result<()>) -> io::Result<u64> {
        let mut table = TableWriter { out, length: 0, ends: Vec::new() };
        fill(&mut table)?;
        let TableWriter { out, length, mut ends } = table;
        ends.extend(((ends.len() / NUMBER) as u64).to_le_bytes());
        out.write_all(&ends)?;
        Ok(length + ends.len() as u64)
    }

    pub fn bytes(&mut self, item: &[u8]) -> io::Result<()> {
        self.out.write_all(item)?;
        self.end_item(item.len() as u64);
        Ok(())
    }

    pub fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.bytes(&postcard::to_stdvec(value).map_err(io::Error::other)?)
    }

    pub fn table(&mut self, fill: impl FnOnce(&mut TableWriter<'_>) -> io::Result<()>) -> io::Result<()> {
        let length = Self::write(self.out, fill)?;
        self.end_item(length);
        Ok(())
    }

    fn end_item(&mut self, length: u64) {
        self.length += length;
        self.ends.extend(self.length.to_le_bytes());
    }
}
