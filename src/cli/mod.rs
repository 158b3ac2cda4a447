//! The command line, as clap reads it.

pub mod audit;
mod examples;
pub mod fleet;
pub mod ledger;

use std::path::PathBuf;

use assay_model::{EndpointUrl, Host, Period, Protocol, RealCall, Status, text};
use assay_probe::rules::RULES;
use assay_scoring::Missing;
use assay_server::export::Format;
use assay_service::Direction;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand};
use serde_json::{Map, Value};
use strum::VariantNames;

pub use examples::command;

use crate::query_flags::{self, QueryFlags};

const EXAMPLES: &str = "\
Examples:
  assay serve                              Crawl the public registries, probe, and serve the ranking
  assay demo                               The same on a made-up local fleet, with no network
  assay check http://localhost:8000/mcp    Find out whether one agent works, and why not
  assay route translate a contract         Choose a working agent for a task

Exit status: 0 done, 1 failed or a negative verdict, 2 wrong usage or unreadable input.";

const BOARDS: &str =
    "operational, model-family, tokenized, service, developer, payments-stack, reputation, pulse or pulse.WORKLOAD";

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
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Serve {
    /// The address to serve on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<String>,
    /// Only serve; do not crawl, probe or collect on a schedule
    #[arg(long)]
    pub no_jobs: bool,
    /// Leave probing to `assay worker` processes
    #[arg(long)]
    pub no_probes: bool,
    /// Do not crawl the public registries, or collect public signals
    #[arg(long)]
    pub no_public_sources: bool,
}

#[derive(Args)]
pub struct Check {
    /// An MCP endpoint, or an A2A agent's endpoint, base URL or card
    pub url: EndpointUrl,
    /// [default: detected]
    #[arg(long, ignore_case = true, value_parser = one_of::<Protocol>())]
    pub protocol: Option<Protocol>,
    /// Send this header, to the URL's own origin only (repeatable)
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    pub header: Vec<String>,
    /// Keep trying this long while the server is not up, such as 30s
    #[arg(long, value_name = "TIME")]
    pub wait: Option<Period>,
    /// Exit 0 for this status too (repeatable)
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = one_of::<Status>())]
    pub accept: Vec<Status>,
    /// Leave out findings with this code (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code)]
    pub ignore: Vec<String>,
    #[command(flatten)]
    pub call: Call,
}

#[derive(Args)]
pub struct Add {
    /// An MCP endpoint, or an A2A agent's endpoint, base URL or card
    pub url: EndpointUrl,
    /// [default: the name that it gives itself]
    #[arg(long)]
    pub name: Option<String>,
    /// [default: detected]
    #[arg(long, ignore_case = true, value_parser = one_of::<Protocol>())]
    pub protocol: Option<Protocol>,
    /// Its code, whose signals then count for it
    #[arg(long, value_name = "URL")]
    pub repository: Option<EndpointUrl>,
    /// Show it to everyone, not only to the operator
    #[arg(long)]
    pub public: bool,
    #[command(flatten)]
    pub call: Call,
}

#[derive(Args)]
#[command(next_help_heading = "Time real work, which may act or cost money")]
pub struct Call {
    /// Send this text to an A2A agent
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// Call this MCP tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool", value_parser = json_object)]
    arguments: Option<Map<String, Value>>,
}

#[derive(Args)]
pub struct Import {
    /// Files, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// These are your own agents: their URLs may be private, and only you see them
    #[arg(long)]
    pub own: bool,
    /// Show your own agents to everyone
    #[arg(long, requires = "own")]
    pub public: bool,
    /// For a snapshot, the key that it must be signed with
    #[arg(long)]
    pub key: Option<assay_ledger::Wallet>,
    /// Say what would be added, merged and skipped, and store nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Crawl {
    /// Names from `assay sources` [default: every source that is on]
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<String>,
    /// Crawl the named sources at this address instead
    #[arg(long, value_name = "BASE", requires = "sources")]
    pub url: Option<EndpointUrl>,
    /// Read everything again, not only what has changed
    #[arg(long)]
    pub full: bool,
}

#[derive(Args)]
pub struct Collect {
    /// Collectors from `assay sources` [default: every one that is on]
    #[arg(value_name = "SOURCE")]
    pub collectors: Vec<String>,
    /// Ask at this address instead
    #[arg(long, value_name = "BASE")]
    pub url: Option<EndpointUrl>,
    /// Ask about everything again, not only what is due
    #[arg(long)]
    pub full: bool,
}

#[derive(Args)]
pub struct Movers {
    #[arg(default_value = "operational", help = BOARDS)]
    pub board: String,
    /// How many days back to compare with [default: 7]
    #[arg(long)]
    pub days: Option<u32>,
    /// [default: both]
    #[arg(long, value_parser = one_of::<Direction>())]
    pub direction: Option<Direction>,
    /// [default: 10]
    #[arg(long)]
    pub limit: Option<u32>,
}

#[derive(Args)]
pub struct Forecast {
    pub agent: String,
    /// pulse or pulse.WORKLOAD [default: pulse]
    #[arg(long)]
    pub board: Option<String>,
    /// How far ahead [default: 72]
    #[arg(long)]
    pub hours: Option<u32>,
    /// The share of outcomes that the band is meant to hold [default: 0.8]
    #[arg(long)]
    pub level: Option<f64>,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Sentiment {
    /// [default: standard input]
    pub file: Option<PathBuf>,
    /// Judge with these weights, from `assay sentiment train`
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    #[command(subcommand)]
    pub training: Option<Training>,
}

#[derive(Subcommand)]
pub enum Training {
    /// Cross-validate on labelled texts, and train on all of them
    Train {
        /// Lines of JSON {"text","label"}, the label being negative, neutral or positive
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Write the weights here
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Rank {
    #[arg(help = format!("{BOARDS} [default: operational]"))]
    pub board: Option<String>,
    /// Show it as it stood on this day, such as 2026-12-25
    #[arg(long, value_name = "DATE")]
    pub as_of: Option<jiff::civil::Date>,
    /// Rank by this file, and show who moves against the board named, or the one that it extends
    #[arg(long, value_name = "FILE", conflicts_with = "as_of")]
    pub methodology: Option<PathBuf>,
    #[command(flatten)]
    pub flags: QueryFlags<query_flags::Board>,
}

#[derive(Args)]
pub struct Export {
    /// [default: jsonl for a file that ends so, and otherwise csv]
    #[arg(long, ignore_case = true, value_parser = one_of::<Format>())]
    pub format: Option<Format>,
    /// Write this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub flags: QueryFlags<query_flags::Export>,
}

impl From<Call> for RealCall {
    fn from(call: Call) -> Self {
        Self { message: call.message, tool: call.tool, arguments: call.arguments.unwrap_or_default() }
    }
}

pub fn json_object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("expected a JSON object ({error})"))
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

fn finding_code(code: &str) -> Result<String, String> {
    let codes = || RULES.iter().map(|rule| rule.code);
    if codes().any(|known| known == code) { Ok(code.to_owned()) } else { Err(text::unknown("code", code, codes())) }
}
