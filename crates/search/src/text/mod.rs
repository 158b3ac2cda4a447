//! Text search. Tantivy holds the postings and the dictionary; `ranking` turns them into scores.

mod ranking;
mod slots;
mod terms;
mod words;
mod writer;

pub(crate) use ranking::{Lexical, Match};
pub(crate) use terms::Term;
pub(crate) use words::{Kind, each_word, slug, stem, unsplit_slug};
pub(crate) use writer::{Snapshot, Writer};
