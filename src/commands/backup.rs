//! `assay backup`

use std::path::PathBuf;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::print::backup::print_copied;
use crate::shutdown::unless_interrupted;

const EXAMPLES: &[&str] = &["backup assay-backup.db"];

/// Copy the whole index into a new SQLite file, even while it is served
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    file: PathBuf,
}

pub async fn run(context: &Context, Args { file }: Args) -> CommandResult {
    if let assay_store::Database::Sqlite(source) = context.config.database()?
        && !source.exists()
    {
        return Err(Failure::usage(format!("there is no index at {} to back up", source.display())));
    }
    let rows = unless_interrupted(context.with_service(async |service| service.backup(&file).await)).await??;
    print_copied(context.output, rows, file.display())
}
