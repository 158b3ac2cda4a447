//! A table of listings.

use super::grid::Grid;
use super::row::{Column, Row};
use super::{ImportError, Spool, bookmarks};

/// False if the text has no header that names a column of URLs.
pub(super) fn read(text: &str, spool: &mut Spool) -> Result<bool, ImportError> {
    let has_address = |columns: &[Column]| columns.iter().any(|column| column.is_address());
    let Some(grid) = Grid::find(text, Column::named, has_address) else { return Ok(false) };
    let count = |column| grid.columns.iter().filter(|other| **other == Some(column)).count();
    if count(Column::Endpoint) > 1 || count(Column::Url) > 1 {
        let advice = "call one `endpoint`, or rename the other";
        return Err(ImportError::Table(format!("line {} names two columns of URLs; {advice}", grid.header_line())));
    }
    let is_ours = count(Column::Handle) > 0;
    let unknown = grid
        .headings
        .iter()
        .zip(&grid.columns)
        .filter(|(heading, column)| column.is_none() && !heading.is_empty() && !is_ours);
    spool.ignored_columns = unknown.map(|(heading, _)| assay_model::text::excerpt(heading, 60)).collect();
    let is_of_links = bookmarks::are_headings_of_links(&Vec::from_iter(&grid.headings));
    grid.each_row(|line, cells| {
        let row = cells.and_then(|cells| {
            let mut row = Row::default();
            for (column, cell) in cells {
                row.set(column, &if is_ours { without_guards(cell) } else { cell.to_owned() });
            }
            if is_of_links {
                bookmarks::require_agent(&row)?;
            }
            let is_place =
                |column: &Column| column.is_address() || matches!(column, Column::Repository | Column::Handle);
            if row.0.keys().any(is_place) { Ok(row) } else { Err("it has no URL".to_owned()) }
        });
        let (listing, raw) = row.map_or_else(|reason| (Err(reason), String::new()), Row::into_record);
        spool.add(line, listing, &raw)
    })?;
    Ok(true)
}

/// Our export puts `'` before what a spreadsheet would run.
fn without_guards(cell: &str) -> String {
    let is_guard = |at: usize| {
        cell[at + 1..].starts_with(|c| "=+-@＝＋－＠".contains(c))
            && cell[..at].trim_end_matches([' ', '"']).chars().last().is_none_or(|c| c == ';')
    };
    cell.char_indices().filter(|(at, c)| *c != '\'' || !is_guard(*at)).map(|(_, c)| c).collect()
}
