//! The operator's own values of signals: a column for each, or a row for each with `signal` and `value`.

use std::collections::BTreeSet;

use assay_model::{Signal, Skipped, Tally, text};
use jiff::Timestamp;
use serde_json::Value;
use strum::{VariantArray, VariantNames};

use super::date::Order;
use super::grid::Grid;
use super::{ImportError, Lines, json_records, number, row, strict_json};

#[derive(Debug, Clone, PartialEq)]
pub struct SignalRow {
    pub line: usize,
    /// Anything that a command would find it by.
    pub agent: String,
    pub signal: Signal,
    /// As a fact. `None` takes back an earlier value.
    pub value: Option<f64>,
    pub measured_at: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct SignalRows {
    pub rows: Vec<SignalRow>,
    pub left_out: Tally,
    /// Headings that were not understood.
    pub ignored_columns: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Column {
    Agent,
    /// Names the agent only if no other column does.
    Name,
    Url,
    Signal,
    Value,
    Time,
    Of(Signal),
    /// A slip for this.
    Near(Signal),
}

/// A row's line, and its cells or why they cannot be told apart.
type WrittenRow = (usize, Result<Vec<(Column, String)>, String>);

/// `None` for a text that is something else.
pub fn read_signals(text: &str) -> Result<Option<SignalRows>, ImportError> {
    let mut read = SignalRows::default();
    let written = if super::is_json(text.trim_start()) { read.json_rows(text)? } else { read.table_rows(text)? };
    let Some(written) = written else { return Ok(None) };
    let cells = written.iter().flat_map(|(_, cells)| cells.iter().flatten());
    let order = Order::of(cells.filter(|(column, _)| *column == Column::Time).map(|(_, cell)| cell.as_str()));
    written.into_iter().for_each(|row| read.add(row, order));
    Ok(Some(read))
}

/// All rows are held at once, since their dates are read together.
fn hold(rows: &mut Vec<WrittenRow>, row: WrittenRow) -> Result<(), ImportError> {
    const MOST_IN_A_SPREADSHEET: usize = 1 << 20;
    if rows.len() == MOST_IN_A_SPREADSHEET {
        return Err(ImportError::Table("it has over 1,048,576 rows of signals; split it".to_owned()));
    }
    rows.push(row);
    Ok(())
}

fn is_header(columns: &[Column]) -> bool {
    let has = |column| columns.contains(&column);
    let is_signal = |column: &Column| match column {
        Column::Of(_) => has(Column::Agent) || !has(Column::Url),
        Column::Near(_) => !has(Column::Url),
        _ => false,
    };
    let is_wide = columns.iter().any(is_signal);
    (has(Column::Agent) || has(Column::Name) || has(Column::Url))
        && (is_wide || (has(Column::Signal) && has(Column::Value)))
}

impl Column {
    fn named(heading: &str) -> Option<Self> {
        Some(match &*snake_case(heading) {
            "agent" | "agent_id" | "handle" | "id" => Self::Agent,
            "name" | "agent_name" => Self::Name,
            "signal" | "fact" | "metric" => Self::Signal,
            "value" => Self::Value,
            "measured_at" | "date" | "time" | "as_of" | "updated" | "updated_at" | "measured" => Self::Time,
            _ if row::Column::named(heading).is_some_and(row::Column::is_address) => Self::Url,
            name => return signal_named(name).map(Self::Of).or_else(|| slip_for(name).map(Self::Near)),
        })
    }
}

/// By its name or by its title.
fn signal_named(name: &str) -> Option<Signal> {
    name.parse().ok().or_else(|| {
        <Signal as VariantArray>::VARIANTS.iter().copied().find(|signal| snake_case(signal.title()) == name)
    })
}

fn slip_for(name: &str) -> Option<Signal> {
    let is_part = |known: &&str| known.ends_with(&format!("_{name}")) || known.starts_with(&format!("{name}_"));
    names().find(is_part).or(text::closest(name, names()))?.parse().ok()
}

fn names() -> impl Iterator<Item = &'static str> {
    <Signal as VariantNames>::VARIANTS.iter().copied()
}

impl SignalRows {
    fn json_rows(&mut self, text: &str) -> Result<Option<Vec<WrittenRow>>, ImportError> {
        // A dump of listings may be huge, and its start shows that it is one.
        let start: String = text.chars().take(4096).collect();
        if !names().chain(["signal"]).any(|name| start.contains(&format!("\"{name}\""))) {
            return Ok(None);
        }
        // With an exponent, a decimal point cannot be taken for a separator.
        let written = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Number(number) if number.is_f64() => format!("{:e}", number.as_f64().unwrap_or_default()),
            other => other.to_string(),
        };
        let text = strict_json(text);
        let (mut lines, mut rows) = (Lines::of(&text), Vec::new());
        for record in json_records::records(&text).into_iter().flatten() {
            let fields = if let Ok(Value::Object(fields)) = record.parse() { fields } else { Default::default() };
            let cells: Vec<_> =
                fields.iter().filter_map(|(name, value)| Some((Column::named(name)?, written(value)))).collect();
            if rows.is_empty() && !is_header(&cells.iter().map(|(column, _)| *column).collect::<Vec<_>>()) {
                return Ok(None);
            }
            fields.keys().try_for_each(|name| self.check_heading(name))?;
            hold(&mut rows, (lines.number_of(record.text), Ok(cells)))?;
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    fn table_rows(&mut self, text: &str) -> Result<Option<Vec<WrittenRow>>, ImportError> {
        let Some(grid) = Grid::find(text, Column::named, is_header) else { return Ok(None) };
        grid.headings.iter().try_for_each(|heading| self.check_heading(heading))?;
        let mut rows = Vec::new();
        grid.each_row(|line, cells| {
            let owned =
                |cells: Vec<(Column, &str)>| cells.into_iter().map(|(it, cell)| (it, cell.to_owned())).collect();
            hold(&mut rows, (line, cells.map(owned)))
        })?;
        Ok(Some(rows))
    }

    /// A column of notes may be passed over, but not a misspelt signal.
    fn check_heading(&mut self, heading: &str) -> Result<(), ImportError> {
        let shown = text::excerpt(heading, 60);
        match Column::named(heading) {
            Some(Column::Near(meant)) => {
                return Err(ImportError::Table(format!("`{shown}` is no signal; did you mean `{meant}`?")));
            }
            None if !shown.is_empty() => drop(self.ignored_columns.insert(shown)),
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, (line, cells): WrittenRow, order: Order) {
        let outcomes = cells.and_then(|cells| rows_of(line, &cells, order)).unwrap_or_else(|reason| vec![Err(reason)]);
        for outcome in outcomes {
            match outcome {
                Ok(row) => self.rows.push(row),
                Err(reason) => self.left_out.skip(Skipped { record: format!("line {line}"), reason }),
            }
        }
    }
}

fn rows_of(line: usize, cells: &[(Column, String)], order: Order) -> Result<Vec<Result<SignalRow, String>>, String> {
    let filled = || cells.iter().map(|(column, cell)| (*column, cell.trim())).filter(|(_, cell)| !is_blank(cell));
    let get = |wanted| filled().find(|(column, _)| *column == wanted).map(|(_, cell)| cell);
    let agent = get(Column::Agent).or(get(Column::Url)).or(get(Column::Name)).ok_or("it names no agent")?;
    let measured_at = get(Column::Time).map(|cell| order.read(cell)).transpose()?;
    let mut given: Vec<_> = filled()
        .filter_map(|(column, cell)| if let Column::Of(signal) = column { Some((signal, cell)) } else { None })
        .collect();
    if let Some(name) = get(Column::Signal) {
        let signal = signal_named(&snake_case(name)).ok_or_else(|| text::unknown("signal", name, names()))?;
        given.extend(get(Column::Value).map(|value| (signal, value)));
    }
    let row = |(signal, cell): (Signal, &str)| {
        let fault = |expected| format!("`{signal}` cannot be `{}`: expected {expected}", text::excerpt(cell, 40));
        let value =
            (!cell.eq_ignore_ascii_case("unmeasured")).then(|| number::read(cell, signal.unit()).map_err(fault));
        Ok(SignalRow { line, agent: agent.to_owned(), signal, value: value.transpose()?, measured_at })
    };
    if given.is_empty() { Err("it has no value".to_owned()) } else { Ok(given.into_iter().map(row).collect()) }
}

fn is_blank(cell: &str) -> bool {
    matches!(&*cell.to_lowercase(), "" | "-" | "–" | "n/a" | "null")
}

pub(super) fn snake_case(heading: &str) -> String {
    let lower = heading.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
