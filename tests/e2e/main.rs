//! The real binary, against servers on loopback.
#![allow(clippy::unwrap_used)]

mod api;
mod audit;
mod binary;
mod browser;
mod check;
mod commands;
mod docs;
mod faults;
mod finding;
mod fleet;
mod http;
mod identity;
mod ledger;
mod manners;
mod mcp;
mod pages;
mod real_clients;
mod real_data;
mod real_sdks;
mod release;
mod relevance;
mod semantic;
mod serving;
mod settings;
mod signals;
mod sources;
mod surfaces;
mod verdicts;
