//! `assay init`

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use assay_model::text;
use assay_sources::client_settings::FleetDraft;
use serde::Serialize;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::terminal::{Text, clean};

const EXAMPLES: &[&str] = &["init", "init .cursor/mcp.json", "init --output /etc/assay/assay.toml"];

/// Every setting in it is commented out, as `#key`; an explanation starts with `# `.
const TEMPLATE: &str = include_str!("init.toml");

/// Write a commented assay.toml, with the servers from an MCP client's settings if you name them
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    /// An MCP client's settings, whose servers become your fleet. What looks like a key is left out, and no command is run
    #[arg(value_name = "FILE")]
    client_settings: Option<PathBuf>,
    /// The file to write, which must not exist yet
    #[arg(short, long, value_name = "FILE", default_value = "assay.toml")]
    output: PathBuf,
}

#[derive(Serialize)]
struct Written {
    file: PathBuf,
    fleet: Vec<String>,
    /// Those whose tables are commented out.
    unfinished: Vec<Unfinished>,
    /// The environment variables that the fleet needs.
    variables: BTreeSet<String>,
}

#[derive(Serialize)]
struct Unfinished {
    name: String,
    reason: String,
}

pub fn run(context: &Context, Args { client_settings, output }: Args) -> CommandResult {
    let drafts = client_settings.map(|file| read_servers(&file, &output)).transpose()?.unwrap_or_default();
    let tables: String = drafts.iter().map(|draft| format!("\n{}\n", table_of(draft))).collect();
    let created = std::fs::File::create_new(&output);
    created.and_then(|mut file| write!(file, "{TEMPLATE}{tables}")).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::usage(format!("{} exists, and was left as it is; name another with --output", output.display()))
        }
        _ => Failure::unwritable(&output, error),
    })?;

    let mut written = Written { file: output, fleet: Vec::new(), unfinished: Vec::new(), variables: BTreeSet::new() };
    for FleetDraft { name, variables, gap, .. } in drafts {
        if let Some(reason) = gap {
            written.unfinished.push(Unfinished { name, reason });
        } else {
            written.fleet.push(name);
            written.variables.extend(variables);
        }
    }
    context.output.print(&written, describe)
}

fn read_servers(file: &Path, output: &Path) -> Result<Vec<FleetDraft>, Failure> {
    let folder = std::env::current_dir()?;
    let destination = folder.join(output).with_file_name("");
    let drafts = FleetDraft::read_all(file, &folder, dirs::home_dir().as_deref(), &destination)
        .map_err(|reason| Failure::unreadable(file, reason))?;
    if drafts.is_empty() {
        return Err(Failure::usage(format!("{} has no server that is turned on", file.display())));
    }
    Ok(drafts)
}

fn table_of(FleetDraft { table, gap, .. }: &FleetDraft) -> String {
    let Some(reason) = gap else { return table.clone() };
    let lines: String = table.lines().map(|line| format!("\n#{line}")).collect();
    format!("# Not watched yet: {reason}.{lines}")
}

fn describe(text: &mut Text, Written { file, fleet, unfinished, variables }: &Written) {
    let agents = text::count(fleet.len() as u64, "agent");
    text.line(format!("Wrote {}, with {agents} in its fleet.", file.display()));
    for Unfinished { name, reason } in unfinished {
        text.line(format!("`{name}` is commented out: {reason}."));
    }
    if !variables.is_empty() {
        let names = Vec::from_iter(variables.iter().map(String::as_str));
        text.line(format!("It takes secrets from the environment, so set {}.", clean(&names.join(", "))));
    }
    text.line("Read and edit it, and then run `assay config check` and `assay serve`.");
}
