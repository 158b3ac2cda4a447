//! Storage, on SQLite or PostgreSQL, with each query written once.
//!
//! Writes are serialised on both engines by one counter row (see [`Store::write`]). So they behave
//! alike, cannot deadlock, and commit in the order of their revisions.

mod agents;
mod copy;
mod curation;
mod database;
mod error;
mod evidence;
mod feedback;
mod history;
mod lanes;
mod leases;
mod ledger;
mod listings;
mod migrate;
mod notes;
mod placings;
mod points;
mod regroup;
mod remarks;
mod signals;
mod sources;
mod sql;
mod tokens;
mod transfer;
mod vectors;
mod watch;

pub use agents::{AgentChange, Changes};
pub use database::{Database, Store};
pub use error::Error;
pub use evidence::Measurement;
pub use lanes::{Claim, Scope};
pub use leases::{Holder, LEASE, Lease};
pub use listings::{Arrival, Rehearsal, Saved};
pub use placings::DayPlacing;
pub use signals::{Observation, Readings, SignalChange};
pub use sources::Sightings;
pub use tokens::Token;
pub use vectors::Embedding;
pub use watch::{Drift, StoredAlert, StoredIncident};

pub type Result<T> = std::result::Result<T, Error>;
