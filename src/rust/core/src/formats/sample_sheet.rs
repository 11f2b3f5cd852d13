//! Reads a sample sheet: a small text table with optional title rows or Illumina sections.

use super::layout::count_used_cells;
use super::preview::DELIMITERS;
use crate::io::{Row, Source};
use crate::{Error, ParseError, Result};

/// `DELIMITERS` without the space, which sample names often contain.
const SHEET_DELIMITERS: &[u8] = DELIMITERS.split_at(3).0;

/// Returns the cells of the first 50 rows, used to distinguish a sample sheet from other tables.
pub fn read_first_cells(source: &Source) -> Result<Vec<String>> {
    let rows = source.read_head(SHEET_DELIMITERS, false)?.rows;
    Ok(rows.into_iter().take(50).flat_map(|row| row.cells.into_iter().take(1000)).collect())
}

/// Reads the sample sheet `source`, and returns each column's name and cells.
pub fn read_sheet(source: &Source) -> Result<Vec<(String, Vec<String>)>> {
    let mut rows = source.read_head(SHEET_DELIMITERS, true)?.rows;
    if rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('\u{fffd}')) {
        return Err(ParseError::NotUtf8.into());
    }
    if let Some(start) = rows.iter().position(|row| is_match!(row.cells[0], r"^\W*\[data\]")) {
        let section = rows.into_iter().skip(start + 1);
        rows = section.take_while(|row| !is_match!(row.cells[0], r"^\W*\[\w+\]")).collect();
    }
    // Skip title rows, which have at most half the maximum number of non-empty cells.
    let count_filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    let max_count = rows.iter().map(count_filled).max().unwrap_or(0);
    let start = rows.iter().position(|row| 2 * count_filled(row) > max_count).unwrap_or(0);
    let [header, records @ ..] = &rows[start..] else { return Err(ParseError::Empty.into()) };
    check_field_counts(&header.cells, records)?;
    let records =
        records.iter().filter(|row| row.cells.iter().any(|cell| !matches!(&cell[..], "" | "NA")));
    let get_cells = |column| {
        records.clone().map(|row| row.cells.get(column).cloned().unwrap_or_default()).collect()
    };
    let columns = header.cells.iter().cloned().zip((0..).map(get_cells));
    // Drop the unnamed empty columns that spreadsheet software exports.
    Ok(columns
        .filter(|(name, cells): &(_, Vec<_>)| !name.is_empty() || count_used_cells(cells) > 0)
        .collect())
}

/// Rejects `records` with inconsistent field counts, whose values would be misaligned with `names`.
/// The header may differ from all records uniformly if trailing delimiters explain the difference.
fn check_field_counts(names: &[String], records: &[Row]) -> Result<()> {
    let mut counts = Vec::from_iter(records.iter().map(|row| row.cells.len()));
    counts.sort_unstable();
    let mode =
        counts.chunk_by(usize::eq).rev().max_by_key(|run| run.len()).ok_or(ParseError::NoRows)?[0];
    let is_padded = mode >= count_used_cells(names)
        && records.iter().all(|row| count_used_cells(&row.cells) <= names.len());
    let expected = if is_padded && !counts.contains(&names.len()) { mode } else { names.len() };
    records.iter().find(|row| row.cells.len() != expected).map_or(Ok(()), |Row { line, cells }| {
        let (actual, content) = (cells.len(), cells.join(" "));
        Err(Error::at_line(ParseError::FieldCount { expected, actual, content }, *line))
    })
}
