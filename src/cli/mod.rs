//! The command line, as clap reads it.

mod arguments;
pub mod audit;
mod examples;
pub mod fleet;
pub mod ledger;
#[cfg(test)]
mod promises;

use std::path::PathBuf;

use assay_model::Host;
use assay_scoring::Missing;
use clap::error::{ContextKind, ContextValue};
use clap::{ArgAction, Args, Parser, Subcommand};

pub use arguments::*;
pub use examples::command;

use crate::query_flags::{self, QueryFlags};

const EXAMPLES: &str = "\
Examples:
  assay serve                              Crawl the public registries, probe, and serve the ranking
  assay demo                               The same on a made-up local fleet, with no network
  assay check http://localhost:8000/mcp    Find out whether one agent works, and why not
  assay route translate a contract         Choose a working agent for a task

Exit status: 0 done, 1 failed or a negative verdict, 2 wrong usage or unreadable input.";

/// A usage error quotes the value at fault, and a build's log should not get a URL's password that way.
pub fn without_password(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(value)) = error.get(ContextKind::InvalidValue)
        && let Ok(mut url) = value.parse::<url::Url>()
        && (url.password().is_some() || !url.username().is_empty())
        && url.set_password(None).and(url.set_username("hidden")).is_ok()
    {
        error.insert(ContextKind::InvalidValue, ContextValue::String(url.into()));
    }
    error
}

/// A self-hosted index of AI agents, ranked on evidence that anyone can check.
#[derive(Parser)]
#[command(name = "assay", version, after_help = EXAMPLES, max_term_width = 120)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// A SQLite file or a postgres:// URL [default: assay.db in the user's data folder]
    #[arg(long, global = true, value_name = "PATH|URL")]
    pub db: Option<String>,
    /// The settings file [default: assay.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Contact nothing but loopback: no DNS, no proxy
    #[arg(long, global = true)]
    pub offline: bool,
    /// Turn on every public source, and collect signals for crawled agents too
    #[arg(long, global = true)]
    pub all_sources: bool,
    /// Let strangers' URLs reach this private range (repeatable)
    #[arg(long, global = true, value_name = "CIDR")]
    pub allow: Vec<String>,
    /// Set any setting, such as probe.interval=5m (repeatable; `assay settings` lists them)
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Log more; twice for everything
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Crawl, probe, collect, score and serve
    Serve(Serve),
    /// Only probe, sharing the work with every other process on the same database
    Worker,
    /// Serve a made-up local fleet, with no network
    Demo {
        /// The address to serve on [default: 127.0.0.1:8080]
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<String>,
    },
    /// Probe one URL, with no database; exits 0 only if it is operational
    Check(Check),
    /// Add an endpoint of your own; it may be on a private address
    Add(Add),
    /// Read registry dumps, Agent Cards, MCP clients' settings, CSV, lists of URLs, Markdown, your own signals, or a snapshot
    Import(Import),
    /// Take an agent out of the index; later crawls leave it out
    Remove {
        /// Its handle, id, URL or name in a registry
        agent: String,
    },
    /// Make several agents one; the first keeps its id and description
    Merge {
        agent: String,
        #[arg(value_name = "OTHER", required = true)]
        others: Vec<String>,
    },
    /// Set one of an agent's listings apart; with none named, undo its merges and splits
    Split {
        agent: String,
        /// Its key, its source, or SOURCE:KEY, as `assay explain` shows them
        listing: Option<String>,
    },
    /// Never contact or list a host, or any under it; with none named, list those that are blocked
    Block {
        /// A domain, an address, or either with a port
        host: Option<Host>,
    },
    /// Let a blocked host back
    Unblock { host: Host },
    /// Show the state of each source and collector, and what its last run skipped
    Sources,
    /// Crawl sources now
    Crawl(Crawl),
    /// Load the catalog, and collect the signals that are due
    Collect(Collect),
    /// Probe agents now
    Probe {
        /// Handles, ids, URLs or names in a registry [default: every agent]
        #[arg(value_name = "AGENT")]
        agents: Vec<String>,
    },
    /// Find agents by text and filters
    Search(QueryFlags<query_flags::Search>),
    /// Choose a working agent for a task, with fallbacks; exits 1 if nothing fits
    Route(QueryFlags<query_flags::Route>),
    /// Show a board
    Rank(Rank),
    /// Show whose rank on a board has changed most
    Movers(Movers),
    /// Show 2 to 5 agents side by side
    Compare {
        #[arg(value_name = "AGENT", required = true)]
        agents: Vec<String>,
    },
    /// Show an agent's rank and score on each board, by day
    History { agent: String },
    /// Forecast an agent's pulse score
    Forecast(Forecast),
    /// Test the forecast on the stored hourly scores
    Backtest {
        #[arg(default_value = "pulse")]
        board: String,
        /// The share of outcomes that the band is meant to hold [default: 0.8]
        #[arg(long)]
        level: Option<f64>,
    },
    /// Run AgentPulse's validation analyses on the index, or on a table of agents
    Validate {
        /// With columns such as benchmarks, sentiment, vscode and dependents; - for standard input
        #[arg(value_name = "FILE.csv")]
        file: Option<PathBuf>,
    },
    /// Judge texts: lines of JSON {"text"} in, {"label","score"} out
    Sentiment(Sentiment),
    /// Show an agent's status, score and the evidence behind them
    Explain {
        /// Its handle, id, URL or name in a registry
        agent: String,
        /// Show its scores as they stood on this day, such as 2026-12-25
        #[arg(long, value_name = "DATE")]
        as_of: Option<jiff::civil::Date>,
    },
    #[command(flatten)]
    Audit(audit::Command),
    /// Count the agents by status, protocol and source
    Stats,
    /// Write every agent that matches, as CSV or JSON Lines
    Export(Export),
    #[command(flatten)]
    Ledger(ledger::Command),
    /// Be an MCP server on standard input and output
    Mcp,
    /// Score a JSON object of facts, with no database
    Score {
        /// Such as `operational`
        methodology: String,
        /// The file of facts, or - for standard input
        #[arg(value_name = "FACTS.json")]
        facts: PathBuf,
        /// What an unmeasured component does [default: as the methodology says]
        #[arg(long, value_name = "POLICY", value_parser = one_of::<Missing>())]
        missing: Option<Missing>,
    },
    #[command(flatten)]
    Fleet(fleet::Command),
    /// List every setting, with its value and where that came from
    Settings,
    /// Print a script that completes commands and flags in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
