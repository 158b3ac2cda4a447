//! The arguments of the commands that have many.

use std::path::PathBuf;

use assay_model::{EndpointUrl, Period, Protocol, RealCall, Status, text};
use assay_probe::rules::RULES;
use assay_server::export::Format;
use assay_service::Direction;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde_json::{Map, Value};
use strum::VariantNames;

use crate::query_flags::{self, QueryFlags};

const BOARDS: &str =
    "operational, model-family, tokenized, service, developer, payments-stack, reputation, pulse or pulse.WORKLOAD";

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

pub(super) fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

fn finding_code(code: &str) -> Result<String, String> {
    let codes = || RULES.iter().map(|rule| rule.code);
    if codes().any(|known| known == code) { Ok(code.to_owned()) } else { Err(text::unknown("code", code, codes())) }
}
