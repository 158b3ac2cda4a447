//! Wallets' keys in files.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use assay_ledger::Key;

use crate::failure::Failure;

pub fn read(file: Option<&Path>) -> Result<Key, Failure> {
    let path = path(file)?;
    if file.is_none() && !path.exists() {
        return Err(Failure::usage(
            "there is no key to sign with; make one with `assay key new`, or name one with --key",
        ));
    }
    let text = assay_sources::read_text(&path).map_err(|error| Failure::unreadable(&path, error))?;
    text.parse().map_err(|error| Failure::unreadable(&path, error))
}

/// The file named, or else the usual one.
pub fn path(file: Option<&Path>) -> Result<PathBuf, Failure> {
    let usual = || Some(dirs::data_dir()?.join("assay").join("wallet.key"));
    file.map(Path::to_owned).or_else(usual).ok_or_else(|| Failure::usage("this user has no data folder; name a file"))
}

/// Only its owner can read it, and it never replaces another.
pub fn write(key: &Key, file: &Path) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(file)?;
    writeln!(file, "{}", key.reveal())?;
    file.sync_all()
}
