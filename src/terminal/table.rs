//! Tables and paragraphs that fit the terminal. In a pipe, nothing is dropped or wrapped.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, Width, presets};

const PADDING: usize = 2;
/// Prose in a column narrower than this is hard to read, and a longer word is broken.
const PROSE: usize = 20;
const LONGEST_WORD: usize = 40;

pub(super) fn terminal_width() -> Option<usize> {
    Table::new().width().map(usize::from)
}

/// A heading may start with `?` for a column that gives way, the last first, and then with `>` for figures.
pub(super) fn lay_out(headings: &[&str], rows: &[Vec<String>], width: Option<usize>) -> Vec<String> {
    let title = |column: usize| headings[column].trim_start_matches(['?', '>']);
    let is_figure = |column: usize| headings[column].trim_start_matches('?').starts_with('>');
    let narrowest = |column: usize| {
        let cells = || rows.iter().filter_map(|row| row.get(column).map(String::as_str)).chain([title(column)]);
        let (whole, word) = (longest(cells()), longest(cells().flat_map(str::split_whitespace)));
        PADDING + if is_figure(column) { whole } else { word.min(LONGEST_WORD).max(whole.min(PROSE)) }
    };
    let mut kept: Vec<(usize, usize)> = (0..headings.len()).map(|column| (column, narrowest(column))).collect();
    let fits =
        |kept: &[(usize, usize)]| width.is_none_or(|width| kept.iter().map(|(_, least)| least).sum::<usize>() <= width);
    while let Some(last) =
        kept.iter().rposition(|(column, _)| headings[*column].starts_with('?')).filter(|_| !fits(&kept))
    {
        kept.remove(last);
    }

    let mut table = Table::new();
    table.load_style(presets::NOTHING).force_no_tty().set_content_arrangement(ContentArrangement::Dynamic);
    if let Some(width) = width {
        table.set_width(width.try_into().unwrap_or(u16::MAX));
    }
    table.set_header(kept.iter().map(|(column, _)| title(*column)));
    table.add_rows(rows.iter().map(|row| Vec::from_iter(kept.iter().filter_map(|(column, _)| row.get(*column)))));
    for (shown, &(column, least)) in table.column_iter_mut().zip(&kept) {
        if is_figure(column) {
            shown.set_cell_alignment(CellAlignment::Right);
            shown.set_constraint(ColumnConstraint::ContentWidth);
        } else if fits(&kept) {
            shown.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least as u16)));
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

/// `text` as it goes on from `indent` columns in, broken between words and indented as far.
pub(super) fn hang(text: &str, indent: usize, width: Option<usize>) -> String {
    let Some(room) = width.map(|width| width.saturating_sub(indent).max(PROSE)) else { return text.to_owned() };
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < room) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}

fn longest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_table_drops_what_may_go_and_keeps_a_handle_whole() {
        let row =
            ["a-handle-that-is-rather-long", "MCP", "99.5", "Says a few words of what it does."].map(str::to_owned);
        let at = |width| lay_out(&["Agent", "?Protocol", ">Score", "?About"], &[row.to_vec()], width);
        assert_eq!(at(Some(40)), [" Agent                         Score", " a-handle-that-is-rather-long   99.5"]);
        let roomy = at(Some(72));
        assert!(
            roomy.len() > 2 && roomy[1].contains("rather-long  MCP") && roomy.iter().all(|line| line.len() <= 72),
            "{roomy:#?}"
        );
        assert!(at(None)[1].ends_with(&row[3]));
    }

    #[test]
    fn a_paragraph_hangs_from_its_label() {
        assert_eq!(hang("one two three four five six seven", 2, Some(24)), "one two three four\n  five six seven");
    }
}
