//! `assay snapshot`

use std::path::PathBuf;

use assay_model::Viewer;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::print::snapshot::describe_snapshot;
use crate::shutdown::unless_interrupted;
use crate::terminal::Bar;

const EXAMPLES: &[&str] = &["snapshot today.jsonl.gz"];

/// Write every board and its evidence into one signed file
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    file: PathBuf,
    /// Put the private agents in too
    #[arg(long)]
    private: bool,
}

pub async fn run(context: &Context, Args { file, private }: Args) -> CommandResult {
    if file.exists() && !assay_snapshot::is_snapshot(&file) {
        return Err(Failure::usage(format!("{} exists, and is not a snapshot", file.display())));
    }
    let (viewer, bar) = (if private { Viewer::Operator } else { Viewer::Anyone }, Bar::new("Writing".to_owned()));
    let summary =
        unless_interrupted(context.with_service(async |service| service.snapshot(&file, viewer).await)).await??;
    drop(bar);
    context.output.print(&summary, |text, summary| {
        text.line(format!("Wrote {}.", file.display()));
        describe_snapshot(text, summary);
    })
}
