//! Text search. Tantivy holds the postings and the dictionary; `reach` and `ranking` turn them into scores.

mod files;
mod ranking;
mod reach;
mod related;
mod slots;
mod task;
mod terms;
mod times;
mod verbs;
mod words;
mod writer;

pub(crate) use ranking::{Lexical, Match, Wanted};
pub(crate) use task::{Role, Term};
pub(crate) use verbs::has_as_verb;
pub(crate) use words::{Kind, each_word, slug, stem, unsplit_slug};
pub(crate) use writer::{FrozenText, Snapshot, Writer};
