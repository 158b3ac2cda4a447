//! Assay's vocabulary, as types. Nothing here does I/O, and only [`Clock`] reads the time.

mod agent;
mod call_check;
pub mod card;
mod clock;
mod collection;
mod compat;
mod compatibility;
mod declaration;
pub mod drift;
mod endpoint;
mod feedback;
mod finding;
mod framework;
pub mod grouping;
mod health;
pub mod history;
mod host;
mod lenient;
mod link;
mod listing;
mod payment;
mod period;
mod post;
mod probe;
mod protocol;
mod reputation;
mod sdk;
mod signal;
pub mod silence;
mod source;
mod start_test;
mod status;
mod subject;
pub mod text;
mod tracking;
mod validation_sample;
pub mod variables;
pub mod watch;
pub mod wording;

pub use agent::{Agent, AgentId, Handle, Profile, Viewer, Visibility};
pub use call_check::{CallCheckResult, CheckRun, LoadReport, Mismatch};
pub use clock::Clock;
pub use collection::{Answer, Attempt, AttemptOutcome, CachedReplies, CachedReply, CollectionState};
pub use compat::*;
pub use compatibility::{
    ClientApp, ClientEffect, ClientReason, ClientReport, ClientSummary, ClientVerdict, Compatibility, RuleSource,
    ToolTokens,
};
pub use declaration::{CardSignature, Declaration, RawJson, Skill};
pub use endpoint::{Endpoint, EndpointId, EndpointUrl, RealCall, Target, UrlError};
pub use feedback::Feedback;
pub use finding::{CheckResult, Finding, Repeat, Severity, Tier};
pub use framework::Framework;
pub use health::{Health, Verdict, Window};
pub use host::Host;
pub use lenient::{Lenient, TooManyValues, parse_json};
pub use link::{Corroboration, Link, is_forge, repository_key};
pub use listing::{Arrangement, Credit, Listing, ListingState, OPERATOR_SOURCE, Package, Record, Unprobeable, Version};
pub use payment::{Payment, PaymentProtocol, Price};
pub use period::{Period, PeriodError};
pub use post::{MinHash, POSTS_SOURCE, StoredPost};
pub use probe::{
    Auth, CallKind, CallOutcome, ClientBudget, Exchange, Memory, Probe, ProcessReport, Teardown, TimedCall, Timings,
    Validation,
};
pub use protocol::{McpDialect, Protocol, Transport};
pub use reputation::{Owner, Proof, REGISTRATION_SOURCE, Reputation};
pub use sdk::Sdk;
pub use signal::{Reading, Signal, Unit};
pub use source::{CrawlState, RecordOutcome, Skipped, Tally};
pub use start_test::{StartSummary, StartTest, StartVerdict, TestedPackage};
pub use status::Status;
pub use subject::{Subject, SubjectKind};
pub use tracking::{CATALOG_SOURCE, Layer, LayerEvidence, Population, Relation, Stack, Tracking, Workload};
pub use validation_sample::{Extension, Factor, Marketplace, ValidationSample};
