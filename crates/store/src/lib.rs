//! Storage, on SQLite or PostgreSQL, with each query written once.
//!
//! Writes take one lock on both engines (see [`Store::write`]). So they behave alike, cannot deadlock, and commit in
//! the order of their revisions. On PostgreSQL, leases and strangers' probes share it (see [`Store::write_shared`]).

mod agents;
mod archived_ranks;
mod compat;
mod copy;
mod curation;
mod daily_ranks;
mod database;
mod dry_run;
mod error;
mod evidence;
mod feedback;
mod fleet;
mod history;
mod incident_notes;
mod lanes;
mod leases;
mod ledger;
mod listings;
mod logins;
mod migrate;
mod notes;
mod points;
mod posts;
mod regroup;
mod signals;
mod silences;
mod sources;
mod sql;
mod start_tests;
mod tokens;
mod transfer;
mod vectors;
mod versions;
mod watch;

pub use agents::{AgentChange, ChangeFeed, Changes};
pub use compat::*;
pub use daily_ranks::DailyRank;
pub use database::{Database, Store};
pub use dry_run::DryRun;
pub use error::Error;
pub use evidence::Measurement;
pub use fleet::FleetTable;
pub use lanes::{Claim, Lanes, Scope};
pub use leases::{Holder, LEASE, Lease};
pub use listings::{ListingOrigin, Saved, SavedBatch};
pub use signals::{Observation, Readings, SignalChange};
pub use silences::StoredSilence;
pub use sources::Sightings;
pub use start_tests::{FinishedTest, LastTry, PackageListing};
pub use tokens::Token;
pub use vectors::Embedding;
pub use versions::{Drift, VersionKey};
pub use watch::{EventFilter, StoredAlert, StoredIncident};

pub type Result<T> = std::result::Result<T, Error>;
