//! Building text for people. Colour is dropped on the way out for pipes and `NO_COLOR`.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use assay_model::{Finding, Severity, Status, text};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};

#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn line(&mut self, line: impl Display) {
        self.0 += &format!("{line}\n");
    }

    pub fn heading(&mut self, title: &str) {
        self.line(format!("\n{}", bold(title)));
    }

    /// An indented label, and a value that may be a stranger's.
    pub fn field(&mut self, label: &str, value: &str) {
        self.line(format!("  {} {}", dim(&format!("{label:<12}")), clean(value)));
    }

    /// A table that fits the terminal. Columns whose heading starts with `>` are figures, set right.
    pub fn table(&mut self, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
        table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| clean(cell)).collect::<Vec<_>>()));
        for (column, _) in table.column_iter_mut().zip(headings).filter(|(_, heading)| heading.starts_with('>')) {
            column.set_cell_alignment(CellAlignment::Right);
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
        for (number, line) in table.lines().enumerate() {
            self.line(if number == 0 { dim(line.trim_end()) } else { line.trim_end().to_owned() });
        }
    }

    pub fn findings(&mut self, findings: &[Finding]) {
        for (position, finding) in findings.iter().enumerate() {
            let colour = match finding.severity {
                Severity::Error => AnsiColor::Red,
                Severity::Warning => AnsiColor::Yellow,
                Severity::Info => AnsiColor::Blue,
            };
            let severity = styled(colour.on_default(), &format!("{:<7}", finding.severity));
            self.line(format!("  {severity} {} {}", clean(&finding.seen), dim(&format!("[{}]", finding.code))));
            // Findings of one kind stand together, and share their fix.
            if findings.get(position + 1).is_none_or(|next| next.code != finding.code) {
                self.line(format!("          {}", dim(&finding.fix)));
            }
        }
    }
}

/// Text that cannot drive the terminal.
pub fn clean(text: &str) -> String {
    text::excerpt(text, 2000)
}

pub fn bold(text: &str) -> String {
    styled(Style::new().bold(), text)
}

pub fn dim(text: &str) -> String {
    styled(Style::new().dimmed(), text)
}

pub fn status(status: Status) -> String {
    let colour = match status {
        Status::Operational => AnsiColor::Green,
        Status::Degraded => AnsiColor::Yellow,
        Status::AuthRequired | Status::PaymentRequired => AnsiColor::Blue,
        Status::Reachable | Status::Offline => AnsiColor::Red,
        Status::Unknown => AnsiColor::BrightBlack,
    };
    styled(colour.on_default().bold(), &status.to_string())
}

/// A figure, or a dash where it is unmeasured.
pub fn figure(figure: Option<impl Display>) -> String {
    figure.map_or_else(|| "-".to_owned(), |figure| figure.to_string())
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
