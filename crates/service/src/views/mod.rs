//! The answers of the use cases, the same on every surface. `null` always means unmeasured.

mod agent;
mod alerts;
mod boards;
mod census;
mod feedback;
mod fleet;
mod forecast;
mod history;
mod ledger;
mod lists;
mod overview;
mod past;
mod provenance;
mod report;
mod route;
mod score;
mod signals;
mod sources;
mod status;

pub use agent::{AgentDetail, AgentSummary, EndpointDetail, ListingView};
pub use alerts::{Alert, AlertPage, ChannelStatus};
pub use boards::{
    BoardDay, BoardHistory, BoardScore, MethodologyView, Mover, Movers, Pulse, SignalOrigin, WorkloadScore,
};
pub use census::{Census, CensusGroup, CensusKey, Share, Shares};
pub use feedback::FeedbackSummary;
pub use fleet::{
    ClientConfig, FleetMember, FleetStatus, FleetView, Incident, Lateness, LeftOut, RegistryEntry, Silence,
    SilenceList, VersionList, VersionView,
};
pub use forecast::{Backtest, Forecast, Point, Prediction};
pub use history::{AgentHistory, DayView, FleetHistory, MemberHistory, SlotView};
pub use ledger::{
    Acknowledgement, CitationView, LedgerSummary, Named, Party, Registered, ReputationView, StandingRegistration,
    TaskList, TaskView, Transaction,
};
pub use lists::{AgentList, Compared, Comparison, Page, Ranking};
pub use overview::Stats;
pub use past::*;
pub use provenance::FieldSources;
pub use report::{FleetReport, Grouping, ReportRow};
pub use route::{Route, RouteChoice};
pub use score::{BoardLine, Conformance, RankedAgent, ScoreBreakdown, Uncertainty};
pub use signals::{CollectorState, CollectorView, SignalDay, SignalHistory, SignalView};
pub use sources::{SourceList, SourceState, SourceView};
pub use status::{AgentStatus, Capabilities, Provenance};
