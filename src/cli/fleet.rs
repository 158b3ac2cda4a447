//! The commands of whoever runs an index and a fleet.

use std::path::PathBuf;

use assay_service::Role;
use clap::Subcommand;

use super::one_of;

#[derive(Subcommand)]
pub enum Command {
    /// Show your own agents and their incidents
    Fleet,
    /// Show how what an agent of yours offers has changed
    Drift { agent: String },
    /// Approve an agent's current version, so that the policy lets it back
    Approve {
        agent: String,
        /// The one that `assay drift` showed, in case it has changed again
        #[arg(long, value_name = "ID")]
        version: Option<i64>,
    },
    /// Check the settings
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Make a new operator's token, and end the old one; or manage others
    Token {
        #[command(subcommand)]
        command: Option<TokenCommand>,
    },
    /// Copy the whole index into a new SQLite file, even while it is served
    Backup { file: PathBuf },
    /// Fill a new database from a backup, or move an index from SQLite to PostgreSQL
    Restore { file: PathBuf },
}

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Read the settings and every secret that they name, and send nothing
    Check,
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make one under a name
    Create {
        name: String,
        #[arg(long, default_value = "read", value_parser = one_of::<Role>())]
        role: Role,
    },
    /// List them
    List,
    /// End one
    Revoke { name: String },
}
