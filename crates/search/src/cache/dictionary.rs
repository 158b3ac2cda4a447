//! A map from text whose cached part is searched where it lies.

use std::cmp::Ordering;
use std::io;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Table, TableReader, TableWriter};
use crate::HashMap;

#[derive(Clone)]
pub(crate) struct Dictionary<V> {
    /// In order.
    keys: Table,
    values: Table,
    /// Since those were written. `None` stands for one that was removed.
    changed: HashMap<Box<str>, Option<V>>,
}

enum Item<'a, V> {
    Cached(usize),
    Changed(&'a str, &'a V),
}

impl<V: Clone + PartialEq + Serialize + DeserializeOwned> Dictionary<V> {
    pub fn get(&self, key: &str) -> Option<V> {
        match self.changed.get(key) {
            Some(value) => value.clone(),
            None => postcard::from_bytes(self.values.get(self.position(key)?)).ok(),
        }
    }

    pub fn set(&mut self, key: impl Into<Box<str>>, value: Option<V>) {
        self.changed.insert(key.into(), value);
    }

    /// For one that was written from `then`.
    pub fn take_changes(&mut self, then: &Self, now: &Self) {
        let later = now.changed.iter().filter(|(key, value)| then.changed.get(*key) != Some(value));
        self.changed = later.map(|(key, value)| (key.clone(), value.clone())).collect();
    }

    pub fn read(cache: &mut TableReader) -> io::Result<Self> {
        Ok(Self { keys: cache.table()?, values: cache.table()?, changed: HashMap::default() })
    }

    pub fn write(&self, cache: &mut TableWriter<'_>) -> io::Result<()> {
        let changed = self.changed.iter().sorted_unstable_by_key(|(key, _)| *key);
        let all = (0..self.keys.len()).merge_join_by(changed, |at, (key, _)| self.keys.get(*at).cmp(key.as_bytes()));
        let items: Vec<_> = all
            .filter_map(|item| match item {
                EitherOrBoth::Left(at) => Some(Item::Cached(at)),
                EitherOrBoth::Right((key, value)) | EitherOrBoth::Both(_, (key, value)) => {
                    Some(Item::Changed(key, value.as_ref()?))
                }
            })
            .collect();
        cache.table(|keys| {
            items.iter().try_for_each(|item| match item {
                Item::Cached(at) => keys.bytes(self.keys.get(*at)),
                Item::Changed(key, _) => keys.bytes(key.as_bytes()),
            })
        })?;
        cache.table(|values| {
            items.iter().try_for_each(|item| match item {
                Item::Cached(at) => values.bytes(self.values.get(*at)),
                Item::Changed(_, value) => values.value(value),
            })
        })
    }

    fn position(&self, key: &str) -> Option<usize> {
        let mut among = 0..self.keys.len();
        while !among.is_empty() {
            let middle = among.start.midpoint(among.end);
            match self.keys.get(middle).cmp(key.as_bytes()) {
                Ordering::Less => among.start = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => among.end = middle,
            }
        }
        None
    }
}

// By hand, since a derive would ask the same of `V`.
impl<V> Default for Dictionary<V> {
    fn default() -> Self {
        Self { keys: Table::default(), values: Table::default(), changed: HashMap::default() }
    }
}
