//! Holding a file's listings on disk, so that all files can be read before anything is stored, however large.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use assay_model::{Listing, Record, RecordOutcome, Skipped, Tally, Version};

use super::ImportError;

/// A file that starts with so many records that cannot be read is not read on.
const MOST_UNREAD: u64 = 100_000;

/// A record, and the line on which it starts.
#[derive(Debug)]
pub struct Filed {
    pub line: usize,
    pub record: Record,
}

pub(super) struct Spool {
    file: BufWriter<File>,
    length: u64,
    /// By source and key: the record that stands, and its version.
    standing: HashMap<Box<str>, (Place, Version)>,
    left_out: Tally,
    pub ignored_columns: Vec<String>,
}

/// Where a record is in the temporary file.
struct Place {
    offset: u64,
    length: usize,
    /// The key of its first endpoint, or else its own.
    address: Box<str>,
}

/// The listings of one file, in its order.
pub struct Listings {
    file: File,
    places: std::vec::IntoIter<Place>,
    /// How many there are.
    pub count: usize,
    /// Repeats, and records that could not be read.
    pub left_out: Tally,
    /// Headings of a table that were not understood.
    pub ignored_columns: Vec<String>,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::new(tempfile::tempfile()?),
            length: 0,
            standing: HashMap::new(),
            left_out: Tally::default(),
            ignored_columns: Vec::new(),
        })
    }

    /// `raw` is JSON on one line. Of a listing's versions, the one marked latest stands, or else the newest, or the last.
    pub fn add(&mut self, line: usize, listing: Result<Listing, String>, raw: &str) -> Result<(), ImportError> {
        let listing = match listing {
            Ok(listing) => listing,
            Err(reason) => {
                self.left_out.skip(Skipped { record: format!("line {line}"), reason });
                return if self.left_out.skipped < MOST_UNREAD { Ok(()) } else { self.require_listing() };
            }
        };
        let (identity, version) = (format!("{} {}", listing.source, listing.key), listing.version_in_source());
        if let Some((_, kept)) = self.standing.get(&*identity) {
            if listing.is_sketch {
                return self.add(line, Err("an earlier line has the same URL, or the same name and none".into()), "");
            }
            self.left_out.count(RecordOutcome::Superseded);
            if version.is_staler_than(*kept) {
                return Ok(());
            }
        }
        let address = listing.targets.first().map_or_else(|| listing.key.clone(), |target| target.url.key()).into();
        let mut text = serde_json::to_vec(&(line, listing)).map_err(io::Error::from)?;
        write!(text, "\t{raw}")?;
        self.file.write_all(&text)?;
        self.standing.insert(identity.into(), (Place { offset: self.length, length: text.len(), address }, version));
        self.length += text.len() as u64;
        Ok(())
    }

    pub fn finish(self) -> Result<Listings, ImportError> {
        self.require_listing()?;
        let mut places = Vec::from_iter(self.standing.into_values().map(|(place, _)| place));
        places.sort_unstable_by_key(|place| place.offset);
        Ok(Listings {
            file: self.file.into_inner().map_err(io::IntoInnerError::into_error)?,
            count: places.len(),
            places: places.into_iter(),
            left_out: self.left_out,
            ignored_columns: self.ignored_columns,
        })
    }

    fn require_listing(&self) -> Result<(), ImportError> {
        let first = self.left_out.skipped_records.first().filter(|_| self.standing.is_empty());
        first.map_or(Ok(()), |first| Err(ImportError::NothingRecognised(first.clone())))
    }
}

impl Listings {
    /// Puts the rest in the order of their first endpoints' URLs. Those that share one keep the file's order.
    pub fn sort_by_address(&mut self) {
        self.places.as_mut_slice().sort_unstable_by(|a, b| (&a.address, a.offset).cmp(&(&b.address, b.offset)));
    }

    fn read(&self, place: &Place) -> io::Result<Filed> {
        let mut bytes = vec![0; place.length];
        self.file.read_exact_at(&mut bytes, place.offset)?;
        let (listing, raw) = str::from_utf8(&bytes).map_err(io::Error::other)?.split_once('\t').unwrap_or_default();
        let (line, listing) = serde_json::from_str(listing)?;
        Ok(Filed { line, record: Record { listing, raw: raw.to_owned() } })
    }
}

impl Iterator for Listings {
    type Item = io::Result<Filed>;

    fn next(&mut self) -> Option<Self::Item> {
        let place = self.places.next()?;
        Some(self.read(&place))
    }
}
