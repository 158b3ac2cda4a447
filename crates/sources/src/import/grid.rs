//! The rows of CSV and TSV, as spreadsheets and people write them.

use csv::{ReaderBuilder, StringRecord};

use super::{ImportError, Lines};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many lines of titles and notes may stand above the header.
const LONGEST_PREAMBLE: usize = 30;
const LONGEST_HEADER: usize = 1 << 20;
/// As many as a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;

/// Why a text cannot be cut into cells.
#[derive(Clone, Copy)]
enum Flaw {
    /// A quote that does not end with a cell would swallow other rows.
    OpenQuote,
    TooWide,
}

/// A table whose columns are `C`s, or `None` where a heading is not understood.
pub(super) struct Grid<'a, C> {
    text: &'a str,
    /// Where its header starts.
    offset: usize,
    delimiter: u8,
    pub headings: StringRecord,
    pub columns: Vec<Option<C>>,
}

impl<'a, C: Copy> Grid<'a, C> {
    /// The table under the first line whose headings, as `named` reads them, make a header.
    pub fn find(text: &'a str, named: fn(&str) -> Option<C>, is_header: fn(&[C]) -> bool) -> Option<Self> {
        let mut offset = 0;
        for line in text.split_inclusive('\n').take(LONGEST_PREAMBLE).take_while(|line| line.len() <= LONGEST_HEADER) {
            let grid = |delimiter: u8| {
                let headings = records(&without_padding(line, delimiter).ok()?, delimiter).next()?;
                let columns: Vec<_> = headings.iter().map(named).collect();
                let known: Vec<C> = columns.iter().flatten().copied().collect();
                is_header(&known).then_some((known.len(), Self { text, offset, delimiter, headings, columns }))
            };
            // A table with a line under its header is Markdown, whose cells may hold links.
            let is_markdown = text[offset + line.len()..].trim_start_matches(['|', ' ', ':']).starts_with("---");
            let best = DELIMITERS.into_iter().rev().filter_map(grid).max_by_key(|(known, _)| *known);
            if best.is_some() && !line.contains("://") && !line.starts_with("# ") {
                return best.map(|(_, grid)| grid).filter(|_| !is_markdown);
            }
            offset += line.len();
        }
        None
    }

    pub fn header_line(&self) -> usize {
        Lines::of(self.text).number_at(self.offset)
    }

    /// Gives each row's line, and its cells or why they cannot be told apart. Empty rows, notes and repeats of the
    /// header are passed over.
    pub fn each_row(
        &self,
        mut visit: impl FnMut(usize, Result<Vec<(C, &str)>, String>) -> Result<(), ImportError>,
    ) -> Result<(), ImportError> {
        let table = without_padding(&self.text[self.offset..], self.delimiter).map_err(|(flaw, at)| {
            let line = Lines::of(self.text).number_at(self.offset + at);
            ImportError::Table(match flaw {
                Flaw::OpenQuote => format!("the quotation mark on line {line} is not closed"),
                Flaw::TooWide => format!("line {line} has over 16,384 cells"),
            })
        })?;
        let (header_line, mut lines, width) = (self.header_line(), Lines::of(&table), self.columns.len());
        for record in records(&table, self.delimiter).skip(1) {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let blank = table.get(start..).map_or(0, |rest| rest.len() - rest.trim_start_matches(['\r', '\n']).len());
            let line = header_line + lines.number_at(start + blank) - 1;
            let filled = record
                .iter()
                .enumerate()
                .filter(|(_, cell)| !cell.trim().is_empty())
                .last()
                .map_or(0, |(at, _)| at + 1);
            let is_note = filled == 1 && record[0].trim_start().starts_with('#');
            let is_header =
                filled > 1 && record.iter().zip(&self.headings).all(|(a, b)| a.trim().eq_ignore_ascii_case(b.trim()));
            if filled > width {
                let advice = "put quotes round a value with a separator in it";
                visit(line, Err(format!("it has {filled} cells and the header {width}; {advice}")))?;
            } else if filled > 0 && !is_note && !is_header {
                visit(
                    line,
                    Ok(self
                        .columns
                        .iter()
                        .zip(&record)
                        .filter_map(|(column, cell)| Some(((*column)?, cell)))
                        .collect()),
                )?;
            }
        }
        Ok(())
    }
}

fn records(table: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    // With ragged rows allowed, text in memory cannot fail to read.
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(table.as_bytes())
        .into_records()
        .flatten()
}

/// `table` without the spaces that start cells, which would hide their quotes from the reader. A flaw comes with
/// its offset.
fn without_padding(table: &str, delimiter: u8) -> Result<String, (Flaw, usize)> {
    let ends_cell = |c: char| c == char::from(delimiter) || c == '\n' || c == '\r';
    let is_padding = |c: char| (c.is_whitespace() || c == '\u{feff}') && !ends_cell(c);
    let (mut tidy, mut rest, mut column) = (String::with_capacity(table.len()), table, 0);
    while !rest.is_empty() {
        rest = rest.trim_start_matches(is_padding);
        let mut length = 0;
        if rest.starts_with('"') {
            let unclosed = (Flaw::OpenQuote, table.len() - rest.len());
            while rest[length..].starts_with('"') {
                length += rest[length + 1..].find('"').ok_or(unclosed)? + 2;
            }
            let is_whole_cell = rest[length..].trim_start_matches(is_padding).chars().next().is_none_or(ends_cell);
            if !is_whole_cell && rest[..length].contains('\n') {
                return Err(unclosed);
            }
        }
        length += rest[length..].find(ends_cell).map_or(rest.len() - length, |end| end + 1);
        tidy.push_str(&rest[..length]);
        rest = &rest[length..];
        column = if tidy.ends_with(char::from(delimiter)) { column + 1 } else { 0 };
        if column == MOST_COLUMNS {
            return Err((Flaw::TooWide, table.len() - rest.len()));
        }
    }
    Ok(tidy)
}
