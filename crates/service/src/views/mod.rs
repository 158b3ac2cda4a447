//! The answers of the use cases, the same on every surface. `null` always means unmeasured.

mod agent;
mod history;
mod overview;
mod status;

pub use agent::{AgentDetail, AgentList, AgentSummary, EndpointDetail, ListingView, RankedAgent, Ranking};
pub use history::{AgentHistory, DayView, SlotView};
pub use overview::{SourceList, SourceView, Stats};
pub use status::{AgentStatus, Capabilities, Provenance};
