//! The read model, and the one query type that every surface asks it with.

pub mod axl;
mod boards;
mod catalog;
mod census;
mod constraint;
mod document;
mod entry;
mod facets;
mod farms;
mod index;
mod labels;
mod links;
mod query;
mod relevance;
mod route;
mod row;
mod search;
mod sieve;
mod text;
mod vector;

pub use boards::{Board, Boards, Dossier, Interest, Placing, Survey};
pub use catalog::Catalog;
pub use census::{Census, Statuses};
pub use entry::{Entry, Scored, Voice};
pub use facets::Facets;
pub use farms::Farm;
pub use index::{Change, Index, Unembedded};
pub use labels::Category;
pub use links::LinkView;
pub use query::{Parameter, Query, QueryError, Question, Shape, Sort};
pub use relevance::Request;
pub use route::{Choice, Exclusion, Routing};
pub use search::{Found, Hit};
pub use vector::Vector;

/// Seeded like the standard one, since its keys are strangers', and several times quicker.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

/// The text index failed. It is in memory, so the cause is a lack of that or of threads.
#[derive(Debug, thiserror::Error)]
#[error("the text index failed: {0}")]
pub struct Error(#[from] tantivy::TantivyError);

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
