//! The read model, and the one query type that every surface asks it with.

pub mod axl;
mod boards;
mod cache;
mod compat;
mod confidence;
mod constraint;
mod copies;
mod counts;
mod crowds;
mod document;
mod editor;
mod entries;
mod entry;
mod exclusions;
mod facets;
mod filter;
mod index;
mod labels;
mod links;
mod publishers;
mod query;
mod read_model;
mod relevance;
mod roster;
mod route;
mod row;
mod search;
mod skills;
mod text;
mod vector;

pub use boards::{
    AgentSignals, Board, BoardEntry, BoardInput, Boards, ComputedBoard, Interest, Leaderboard, LiveBoard, Place,
};
pub use cache::{Cache, Frozen};
pub use compat::*;
pub use confidence::{Factors, MatchLevel};
pub use counts::{IndexCounts, Statuses};
pub use entry::{Entry, Scored, StatedBy};
pub use facets::Facets;
pub use index::{Change, Index, Unembedded};
pub use labels::Category;
pub use links::LinkView;
pub use publishers::PublisherGroup;
pub use query::{Parameter, Query, QueryError, Question, Shape, Sort};
pub use read_model::ReadModel;
pub use relevance::Request;
pub use roster::Roster;
pub use route::{Choice, Exclusion, Routing};
pub use search::{Found, Hit};
pub use vector::Vector;

/// Seeded like the standard one, since its keys are strangers', and several times quicker.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

/// The text index failed, for a lack of memory or of threads, or a cache could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("the search index failed: {0}")]
pub struct Error(#[from] tantivy::TantivyError);

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
