//! `assay key`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use assay_ledger::{Key, Signed, Statement, Wallet};
use serde::Serialize;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::terminal::dim;
use crate::{key_file, signing};

const EXAMPLES: &[&str] = &["key new", "key new solana.key --solana", "key show", "key sign - --key hirer.key"];

/// Make a wallet's key, show its address, or sign with it
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a new key, for Ethereum unless said
    New {
        /// [default: wallet.key in the user's data folder]
        file: Option<PathBuf>,
        /// Make a Solana key pair, and not an Ethereum one
        #[arg(long)]
        solana: bool,
    },
    /// Show a key's address
    Show { file: Option<PathBuf> },
    /// Sign the text that a page or the API asks for, and print the signature
    Sign {
        /// The text, or - for standard input
        message: String,
        /// [default: wallet.key in the user's data folder]
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
    },
}

#[derive(Serialize)]
struct Kept {
    wallet: Wallet,
    file: PathBuf,
}

pub fn run(context: &Context, Args { command }: Args) -> CommandResult {
    let (key, file) = match command {
        Command::Sign { message, key } => return sign(context, message, key.as_deref()),
        Command::Show { file } => (key_file::read(file.as_deref())?, key_file::path(file.as_deref())?),
        Command::New { file, solana } => {
            let key = if solana { Some(Key::solana(signing::random()?)) } else { Key::ethereum(signing::random()?) };
            let (key, file) = (
                key.ok_or_else(|| Failure::failed("the system's random numbers are not random"))?,
                key_file::path(file.as_deref())?,
            );
            key_file::write(&key, &file).map_err(|error| {
                Failure::failed(match error.kind() {
                    ErrorKind::AlreadyExists => format!(
                        "{} exists, and a key never replaces a file; name another: `assay key new FILE`",
                        file.display()
                    ),
                    _ => format!("cannot write {}: {error}", file.display()),
                })
            })?;
            (key, file)
        }
    };
    context.output.print(&Kept { wallet: key.wallet(), file }, |text, Kept { wallet, file }| {
        text.line(wallet);
        text.line(dim(&format!(
            "Its key is in {}. Whoever has that file is this wallet, and nothing can replace it.",
            file.display()
        )));
    })
}

/// Only Assay's own statements, since a signature of other text may be good elsewhere.
fn sign(context: &Context, given: String, file: Option<&Path>) -> CommandResult {
    let read = || assay_sources::read_text(Path::new("-")).map_err(|error| Failure::unreadable(Path::new("-"), error));
    let (key, message) = (key_file::read(file)?, if given == "-" { read()? } else { given }.trim().to_owned());
    let Statement { wallet, .. } = Statement::read(&message)
        .map_err(|fault| Failure::usage(format!("that is not a text of Assay's to sign: {fault}")))?;
    if wallet != key.wallet() {
        return Err(Failure::usage(format!(
            "that is for {wallet} to sign, and this key is {}; name another with --key",
            key.wallet()
        )));
    }
    let signed = Signed { signature: key.sign_text(&message), message };
    context.output.print(&signed, |text, signed| text.line(&signed.signature))
}
