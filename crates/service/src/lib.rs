//! Assay's use cases and recurring jobs. Each exists once, here; the CLI, REST, AXL, MCP and pages only translate.
//!
//! [`Service`] is a facade over components that each own their state. `components.rs` wires them together.

mod access;
mod alerting;
mod backup;
mod blocklist;
mod census;
mod check;
mod compat;
mod components;
mod context;
pub mod demo;
mod directory;
pub mod doctor;
mod error;
mod feedback;
mod fleet;
mod ingest;
mod jobs;
mod leases;
mod ledger;
mod logins;
mod maintenance;
mod methodologies;
mod packages;
mod probing;
mod rankings;
mod reports;
mod routing;
mod service;
mod settings;
mod snapshots;
mod supervise;
pub mod views;

pub use access::{Role, TokenView};
pub use assay_sources::client_settings::writing::SettingsFormat;
pub use backup::restore;
pub use blocklist::{Block, BlockChange, BlockList};
pub use check::{Check, CheckReport};
pub use compat::*;
pub use error::{Error, Result};
pub use feedback::{CallReport, Receipt};
pub use fleet::{
    MemberFilter, NoteRequest, Paging, RegistryQuery, ReportQuery, ReviewRequest, SilenceRequest, TimeRange,
    VersionQuery,
};
pub use ingest::{
    Addition, Change, CollectReport, CrawlReport, DefinedIn, ImportFile, ImportOptions, ImportReport, OwnAgent, Parts,
    Unprobed,
};
pub use ledger::{Answered, Capabilities, ChainReport, Dollars, Pricing, Registration, TaskQuery};
pub use logins::{FinishedLogin, LoginRequest, PendingLogin};
pub use methodologies::Methodologies;
pub use packages::{PackageReport, TestedAgent};
pub use probing::SweepReport;
pub use rankings::{
    BacktestQuery, ChangeQuery, DayQuery, Direction, ForecastQuery, MoverQuery, RecentScores, TREND_DAYS,
};
pub use service::Service;
pub use settings::{
    Address, AlertSettings, BodyTemplate, CacheSettings, Channel, ClientFile, CollectorSettings, Credentials,
    Destination, Fleet, LedgerSettings, MailSettings, MaintenanceWindow, Member, MemberChecks, MemberCommand,
    MemberExtras, Need, OAuth, PackageSettings, Policy, Secret, Selection, Settings, SnapshotSettings, SourceSettings,
};
pub use views::FeedbackSummary;

/// Hears how much of a long job is done, and of how much where that is known.
pub type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);
