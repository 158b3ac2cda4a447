//! The command line as a whole, and the flags that several commands share.

pub mod boards;
pub mod call;
pub mod fleet;
pub mod help;
#[cfg(test)]
mod promises;
pub mod query_flags;
#[cfg(test)]
mod reference;
pub mod signer;
pub mod values;

use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, HEADINGS};

const MAX_WIDTH: usize = 120;

const EXAMPLES: &str = "\
Examples:
  assay serve                              Crawl the public registries, probe, and serve the ranking
  assay demo                               The same on a made-up local fleet, with no network
  assay check http://localhost:8000/mcp    Find out whether one agent works, and why not
  assay route translate a contract         Choose a working agent for a task

`assay help COMMAND` shows a command's flags and examples.
Exit status: 0 done, 1 failed or a negative verdict, 2 wrong usage or unreadable input.";

/// A self-hosted index of AI agents, ranked on evidence that anyone can check.
#[derive(Parser)]
#[command(name = "assay", version, after_help = EXAMPLES, max_term_width = MAX_WIDTH)]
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
    /// Contact nothing but loopback
    #[arg(long, global = true)]
    pub offline: bool,
    /// Turn on every public source, and collect signals for crawled agents too
    #[arg(long, global = true)]
    pub all_sources: bool,
    /// Search by meaning too, with a sentence model that is downloaded once (91 MB)
    #[arg(long, global = true)]
    pub semantic: bool,
    /// Let strangers' URLs reach this private range (repeatable)
    #[arg(long, value_name = "CIDR")]
    pub allow: Vec<String>,
    /// Set any setting, such as probe.interval=5m (repeatable; `assay settings` lists them)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Log more; twice for everything
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

/// These may stand both before and after a command's name. Of a flag that clap knows as global, only the last place counts.
const REPEATABLE: [&str; 2] = ["allow", "set"];

pub fn command() -> clap::Command {
    let root = Cli::command();
    let repeatable =
        Vec::from_iter(root.get_arguments().filter(|it| REPEATABLE.contains(&it.get_id().as_str())).cloned());
    let root = with_flags_below(root, &repeatable);
    help::with_headings(root, HEADINGS).mut_subcommands(|command| help::share_examples(command, "assay"))
}

fn with_flags_below(command: clap::Command, flags: &[Arg]) -> clap::Command {
    command.mut_subcommands(|below| with_flags_below(below.args(flags), flags))
}

pub fn parse() -> Result<Cli, clap::Error> {
    let matches = command().try_get_matches()?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    [cli.global.allow, cli.global.set] = REPEATABLE.map(|flag| given_anywhere(&matches, flag));
    Ok(cli)
}

fn given_anywhere(matches: &ArgMatches, flag: &str) -> Vec<String> {
    let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
    levels.flat_map(|level| level.get_many::<String>(flag).into_iter().flatten().cloned()).collect()
}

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
