//! The terminal: answers on standard output; progress, logs and errors on standard error.

mod progress;
mod table;
mod text;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use progress::Bar;
pub use text::{Text, bold, clean, dim, figure, status};

use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `answer` as JSON, or as `describe` writes it.
    pub fn print<T: Serialize>(self, answer: &T, describe: impl FnOnce(&mut Text, &T)) -> Outcome {
        let mut text = Text::default();
        if self.json {
            let json = serde_json::to_string_pretty(answer).map_err(Failure::failed)?;
            text.line(assay_model::text::terminal_safe_json(&json));
        } else {
            describe(&mut text, answer);
        }
        match anstream::stdout().write_all(text.as_str().as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

pub fn note(text: &str) {
    writeln!(anstream::stderr(), "{text}").ok();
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
