//! The terminal: answers on standard output; progress, logs and errors on standard error.

mod progress;
mod table;
mod text;

use std::io::{BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use assay_model::text::terminal_safe_json;
use serde::Serialize;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use progress::Bar;
pub use text::{Text, Tone, bold, clean, dim, figure, start_verdict, status};

use crate::failure::CommandResult;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `answer` as JSON, or as `describe` writes it.
    pub fn print<T: Serialize>(self, answer: &T, describe: impl FnOnce(&mut Text, &T)) -> CommandResult {
        let written = if self.json {
            print_json(answer)
        } else {
            let mut text = Text::default();
            describe(&mut text, answer);
            anstream::stdout().write_all(text.as_str().as_bytes())
        };
        unless_unread(written)
    }
}

/// Prints what is meant to be saved, as it is.
pub fn print_file(content: &[u8]) -> CommandResult {
    unless_unread(std::io::stdout().write_all(content))
}

/// A reader that has stopped, as `head` does, is no failure.
fn unless_unread(written: std::io::Result<()>) -> CommandResult {
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// As it is serialised, since an answer may be megabytes.
fn print_json(answer: &impl Serialize) -> std::io::Result<()> {
    let mut stdout = SafeJson(BufWriter::new(std::io::stdout().lock()));
    serde_json::to_writer_pretty(&mut stdout, answer)?;
    writeln!(stdout)?;
    stdout.flush()
}

/// `serde_json` writes only whole characters at a time.
struct SafeJson<W>(W);

impl<W: Write> Write for SafeJson<W> {
    fn write(&mut self, piece: &[u8]) -> std::io::Result<usize> {
        self.0.write_all(terminal_safe_json(&String::from_utf8_lossy(piece)).as_bytes()).map(|()| piece.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

pub fn note(text: &str) {
    writeln!(anstream::stderr(), "{text}").ok();
}

/// The answer, in lower case. It is empty if the input has ended.
pub fn ask(question: &str) -> std::io::Result<String> {
    write!(anstream::stderr(), "{question} ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    if !answer.ends_with('\n') || !std::io::stdin().is_terminal() {
        note("");
    }
    Ok(answer.trim().to_lowercase())
}

/// Asks a question of yes or no. Any other answer is no.
pub fn confirm(question: &str) -> std::io::Result<bool> {
    Ok(matches!(ask(&format!("{question} [y/N]"))?.as_str(), "y" | "yes"))
}

pub fn warning(message: &str) {
    labelled("warning", AnsiColor::Yellow.on_default().bold(), message);
}

pub fn error(message: &str) {
    labelled("error", AnsiColor::Red.on_default().bold(), message);
}

fn labelled(label: &str, style: Style, message: &str) {
    note(&format!("{style}{label}:{style:#} {}", clean(message)));
}

pub fn start_logging(level: LevelFilter, as_json: bool) {
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(colour)
        .log_internal_errors(false);
    let lines = if as_json { lines.with_ansi(false).json().flatten_event(true).boxed() } else { lines.boxed() };
    // Libraries' own logs quote statements and URLs, and are wanted only when hunting a fault.
    let libraries = if level == LevelFilter::TRACE { LevelFilter::DEBUG } else { LevelFilter::OFF };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_default(libraries).with_target("assay", level))
        .try_init()
        .ok();
}
