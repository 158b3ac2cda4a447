//! The `assay` command: arguments and settings in, a use case run, its answer printed.

mod cli;
mod commands;
mod failure;
mod query_flags;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::FromArgMatches;

/// The system's took a quarter of the time of a probe, a query and a start.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = cli::command().try_get_matches().and_then(|matches| cli::Cli::from_arg_matches(&matches));
    let cli = cli.unwrap_or_else(|error| cli::without_password(error).exit());
    raise_descriptor_limit();
    let outcome = tokio::runtime::Runtime::new().map_err(failure::Failure::from).and_then(|runtime| {
        let outcome = runtime.block_on(commands::run(cli));
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|failure| {
        terminal::error(&failure.message);
        failure.exit_code
    })
}

/// The usual soft limit of 1,024 is small for a process that holds a socket for every probe and client.
fn raise_descriptor_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
}
