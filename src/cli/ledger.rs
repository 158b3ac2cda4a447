//! The commands of the ledger.

use std::path::PathBuf;

use assay_ledger::{Digest, TaskState};
use assay_model::{EndpointUrl, Period, Protocol};
use clap::{Args, Subcommand};

use super::one_of;

#[derive(Subcommand)]
pub enum Command {
    /// Make a wallet's key, or show its address
    #[command(subcommand)]
    Key(KeyCommand),
    /// List an agent under your wallet, or replace what it says
    Register(Register),
    /// Become the owner of a listed agent; it says where to put the proof
    Claim {
        agent: String,
        #[command(flatten)]
        signer: Signer,
    },
    /// Take back your wallet's registration or claim
    Withdraw(Signer),
    /// Offer, work on and judge tasks
    Task {
        #[command(subcommand)]
        command: TaskCommand,
        #[command(flatten)]
        signer: Signer,
    },
    /// Vouch for the worker of a task that you approved; this cannot be undone
    Cite {
        task: Digest,
        /// Sign nothing, and print the ERC-8004 transaction that does it
        #[arg(long)]
        on_chain: bool,
        #[command(flatten)]
        signer: Signer,
    },
    /// Show a wallet's trust class, record and citations
    Reputation {
        /// A wallet, or an agent [default: your key's wallet]
        party: Option<String>,
        #[command(flatten)]
        signer: Signer,
    },
    /// Show, export or check the ledger, or read the chain into it
    Ledger {
        #[command(subcommand)]
        command: Option<LedgerCommand>,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Who and where")]
pub struct Signer {
    /// An Ethereum key in hexadecimal, or a Solana key pair [default: wallet.key in the user's data folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Go to the index that is served there [default: the local database]
    #[arg(long, global = true, value_name = "URL")]
    pub index: Option<EndpointUrl>,
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Write a new key, for Ethereum unless said
    New {
        /// [default: wallet.key in the user's data folder]
        file: Option<PathBuf>,
        #[arg(long)]
        solana: bool,
    },
    /// Show a key's address
    Show { file: Option<PathBuf> },
}

#[derive(Args)]
pub struct Register {
    #[arg(long)]
    pub name: Option<String>,
    #[arg(long)]
    pub description: Option<String>,
    /// Where it speaks MCP or A2A
    #[arg(long, value_name = "URL")]
    pub endpoint: Option<String>,
    /// [default: detected]
    #[arg(long, ignore_case = true, value_parser = one_of::<Protocol>())]
    pub protocol: Option<Protocol>,
    /// What it does (repeatable)
    #[arg(long, value_delimiter = ',')]
    pub capability: Vec<String>,
    /// In dollars, for everything or for one capability (repeatable)
    #[arg(long, value_name = "[CAPABILITY=]USD")]
    pub price: Vec<String>,
    #[command(flatten)]
    pub signer: Signer,
}

#[derive(Subcommand)]
pub enum TaskCommand {
    /// Offer a task, as its hirer; the ledger is public
    Offer {
        #[arg(required = true)]
        description: Vec<String>,
        /// A wallet or an agent [default: anyone may accept]
        #[arg(long, value_name = "PARTY")]
        worker: Option<String>,
        #[arg(long)]
        capability: Option<String>,
        /// In dollars; shown only
        #[arg(long, value_name = "USD")]
        budget: Option<f64>,
        /// How long until it expires, unless it has been delivered
        #[arg(long, value_name = "TIME", default_value = "7d")]
        within: Period,
    },
    /// Take a task on; if it then expires, that counts against you
    Accept { task: Digest },
    /// Say that it is done
    Deliver {
        task: Digest,
        /// A link or a hash
        #[arg(long)]
        result: Option<String>,
    },
    /// Accept the result and rate it, as its hirer
    #[command(visible_alias = "rate")]
    Approve {
        task: Digest,
        /// From 1 to 5
        #[arg(long, value_parser = clap::value_parser!(u8).range(1..=5))]
        rating: u8,
    },
    /// Refuse the result, as its hirer
    Reject {
        task: Digest,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Show one task
    Show { task: Digest },
    /// List tasks, the latest first
    List {
        #[arg(long, value_parser = one_of::<TaskState>())]
        state: Option<TaskState>,
        #[arg(long)]
        capability: Option<String>,
        /// A wallet or an agent that is its hirer or its worker
        #[arg(long)]
        party: Option<String>,
        /// [default: 20]
        #[arg(long)]
        limit: Option<usize>,
        #[arg(long)]
        offset: Option<usize>,
    },
}

#[derive(Subcommand)]
pub enum LedgerCommand {
    /// Write every line on standard output
    Export,
    /// Check a downloaded ledger's hashes, signatures and rules, with no database
    Check {
        /// Or - for standard input
        file: PathBuf,
        /// Require a line with this hash, from an acknowledgement or from `assay ledger`
        #[arg(long, value_name = "HASH")]
        has: Option<Digest>,
    },
    /// Read the chain's new blocks now
    Follow,
}
