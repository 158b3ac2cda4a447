//! Visits an endpoint and says whether it speaks A2A or MCP, how well, and how fast.
//!
//! It speaks plain HTTP and reads JSON leniently, because an SDK's client would hide the faults
//! that are being measured.

pub mod a2a;
mod challenge;
mod clients;
mod findings;
mod gate;
mod json;
mod mcp;
mod miss;
mod oauth;
pub mod payment;
mod prober;
mod protocol;
mod refusal;
mod report;
mod rpc;
pub mod rules;
mod schema;
mod secrets;
pub mod sse;
mod types;
mod validation;
mod visit;

pub use prober::{Limits, Options, Outcome, Prober};
