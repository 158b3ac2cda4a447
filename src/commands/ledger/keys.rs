//! Keys in files.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use assay_ledger::{Key, Wallet};
use serde::Serialize;

use crate::cli::ledger::KeyCommand;
use crate::commands::Context;
use crate::failure::{Failure, Outcome};
use crate::terminal::dim;

#[derive(Serialize)]
struct Kept {
    wallet: Wallet,
    file: PathBuf,
}

pub(super) fn run(context: &Context, command: KeyCommand) -> Outcome {
    let (key, file) = match command {
        KeyCommand::Show { file } => (read(file.as_deref())?, place(file.as_deref())?),
        KeyCommand::New { file, solana } => {
            let key = if solana { Some(Key::solana(random()?)) } else { Key::ethereum(random()?) };
            let (key, file) = (
                key.ok_or_else(|| Failure::failed("the system's random numbers are not random"))?,
                place(file.as_deref())?,
            );
            write(&key, &file).map_err(|error| {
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

pub(super) fn read(file: Option<&Path>) -> Result<Key, Failure> {
    let path = place(file)?;
    if file.is_none() && !path.exists() {
        return Err(Failure::usage(
            "there is no key to sign with; make one with `assay key new`, or name one with --key",
        ));
    }
    let text = assay_sources::read_text(&path).map_err(|error| Failure::unreadable(&path, error))?;
    text.parse().map_err(|error| Failure::unreadable(&path, error))
}

pub(super) fn random<const N: usize>() -> Result<[u8; N], Failure> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(Failure::failed)
}

fn place(file: Option<&Path>) -> Result<PathBuf, Failure> {
    let usual = || Some(dirs::data_dir()?.join("assay").join("wallet.key"));
    file.map(Path::to_owned).or_else(usual).ok_or_else(|| Failure::usage("this user has no data folder; name a file"))
}

/// Only its owner can read it, and it never replaces another.
fn write(key: &Key, file: &Path) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(file)?;
    writeln!(file, "{}", key.reveal())?;
    file.sync_all()
}
