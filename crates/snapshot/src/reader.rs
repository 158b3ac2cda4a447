//! Reading a snapshot line by line, up to its seal.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use assay_model::{TooManyValues, text};
use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};

use crate::format::sealed_text;
use crate::{FORMAT, Header, Line};

const START: &[u8] = b"{\"assay_snapshot\"";
const LONGEST_LINE: u64 = 64 << 20;
/// Of the first line, and of a methodology.
const LONGEST_PREFACE: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Unreadable(String),
    #[error("it is cut short after line {0}; download or copy it again")]
    Truncated(u64),
    #[error("{0}")]
    Forged(String),
    #[error("line {line}: {what}")]
    Differs { line: u64, what: String },
}

pub struct Reader {
    input: Box<dyn BufRead + Send>,
    hash: Sha256,
    pub header: Header,
    /// Of the last line that was read.
    pub number: u64,
    /// Once the seal has been read, and holds.
    pub digest: Option<String>,
}

pub fn is_snapshot(path: &Path) -> bool {
    // A pipe could not be read again.
    let mut start = [0; START.len()];
    path.is_file() && open(path).and_then(|mut input| input.read_exact(&mut start)).is_ok() && start == START
}

/// Unpacked or not, since a browser may have done that.
fn open(path: &Path) -> io::Result<Box<dyn BufRead + Send>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    })
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let mut input = open(path).map_err(|error| Fault::Unreadable(error.to_string()))?;
        let mut first = Vec::new();
        let outcome = input.by_ref().take(LONGEST_PREFACE as u64).read_until(b'\n', &mut first);
        let json = serde_json::from_slice::<serde_json::Value>(&first).unwrap_or_default();
        let fault = match (json["assay_snapshot"]["format"].as_u64(), serde_json::from_slice(&first)) {
            (Some(format), _) if format != u64::from(FORMAT) => {
                format!("it is of format {format}, and this version reads {FORMAT}")
            }
            (_, Ok(Line::AssaySnapshot(header))) => {
                return Ok(Self {
                    input,
                    hash: Sha256::new_with_prefix(first),
                    header: *header,
                    number: 1,
                    digest: None,
                });
            }
            _ if first.len() == LONGEST_PREFACE => "it is not a snapshot: its first line is over 1 MiB".to_owned(),
            _ if outcome.is_err() || (first.starts_with(START) && !first.ends_with(b"\n")) => {
                return Err(Fault::Truncated(0));
            }
            _ => "it is not a snapshot".to_owned(),
        };
        Err(Fault::Unreadable(fault))
    }

    /// `None` after the last line, and only if the seal holds.
    pub fn next_line(&mut self) -> Result<Option<Line>, Fault> {
        let text = self.next_text()?;
        self.number += 1;
        let too_large = |fault: &dyn Display| Fault::Forged(format!("line {} is too large: {fault}", self.number));
        TooManyValues::check_json(&text).map_err(|fault| too_large(&fault))?;
        match serde_json::from_slice(&text) {
            Ok(Line::Methodology(source)) if source.len() > LONGEST_PREFACE => {
                Err(too_large(&"it is a methodology of over 1 MiB"))
            }
            Ok(Line::Seal { digest, signature }) => self.check_seal(digest, &signature).map(|()| None),
            line => {
                self.hash.update(&text);
                line.map(Some).map_err(|error| {
                    self.differs(format!("it cannot be read: {}", text::excerpt(&error.to_string(), 200)))
                })
            }
        }
    }

    pub(crate) fn differs(&self, what: String) -> Fault {
        Fault::Differs { line: self.number, what }
    }

    fn next_text(&mut self) -> Result<Vec<u8>, Fault> {
        let mut text = Vec::new();
        match self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut text) {
            Ok(_) if text.ends_with(b"\n") => Ok(text),
            Ok(length) if length as u64 == LONGEST_LINE => {
                Err(Fault::Forged(format!("line {} is over 64 MiB", self.number + 1)))
            }
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(Fault::Forged(format!("it is damaged: {error}")))
            }
            _ => Err(Fault::Truncated(self.number)),
        }
    }

    fn check_seal(&mut self, digest: String, signature: &str) -> Result<(), Fault> {
        let forged = |fault: &str| Err(Fault::Forged(fault.to_owned()));
        match self.input.fill_buf().map(<[u8]>::is_empty) {
            _ if digest != hex::encode(self.hash.clone().finalize()) => forged("it was changed after it was signed"),
            _ if self.header.key.verify(&sealed_text(&digest), signature).is_err() => {
                forged("its signature is not that of its key")
            }
            Ok(false) => forged("something was added after its seal"),
            Err(_) => Err(Fault::Truncated(self.number)),
            Ok(true) => {
                self.digest = Some(digest);
                Ok(())
            }
        }
    }
}
