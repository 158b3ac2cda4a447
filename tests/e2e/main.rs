//! The real binary, against servers on loopback.
#![allow(clippy::unwrap_used)]

mod api;
mod binary;
mod check;
mod commands;
mod docs;
mod http;
mod pages;
mod real_data;
mod real_sdks;
mod serving;
mod settings;
mod verdicts;
