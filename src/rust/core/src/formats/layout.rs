//! Locates the header and the first data row of a table that may have titles and comments.

use super::column_names::{is_id_name, may_be_id_name};
use crate::genome::{IdKind, ProbeId};
use crate::io::{Row, parse_number};
use crate::{ParseError, Result};

#[derive(Default)]
pub(super) struct Layout {
    /// The rows that precede the header or, without a header, the data.
    pub preamble: Vec<Row>,
    pub header: Option<Vec<String>>,
    /// TCGA's second header row, which has the value types; the first has the sample names.
    pub subheader: Vec<String>,
    pub field_count: usize,
    /// The first data rows. `detect_layout` returns at least one.
    pub rows: Vec<Row>,
}

pub(super) fn is_cpg_id(id: &str) -> bool {
    ProbeId(id.as_bytes()).kind() != IdKind::Other
}

fn is_text(cell: &str) -> bool {
    parse_number(cell.as_bytes(), true).is_err()
}

fn is_section_start(row: &Row) -> bool {
    row.cells[0].starts_with(['!', '['])
}

fn has_metadata_prefix(row: &Row) -> bool {
    is_match!(row.cells[0], r"^([!#\[]|(track|browser)(\s|$))")
}

/// Returns whether `row` is a comment, excluding a commented header such as `#chr start end`.
fn is_comment(row: &Row) -> bool {
    let has_assignment = row.cells.iter().any(|cell| cell.contains(['=', ':']));
    has_metadata_prefix(row) && (has_assignment || !is_match!(row.cells[0], "^#([^#]|$)"))
}

/// Returns the length of `cells` without trailing empty cells.
pub(super) fn count_used_cells(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Returns whether `row` starts with a CpG ID after any row numbers. Three consecutive CpG IDs
/// indicate a transposed table's header, and return `false`.
fn starts_with_cpg(row: &Row) -> bool {
    let cells = row.cells.iter().skip_while(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
    let are_cpgs: Vec<_> =
        cells.filter(|cell| !cell.is_empty()).take(3).map(|cell| is_cpg_id(cell)).collect();
    matches!(are_cpgs[..], [true] | [true, false, ..] | [true, true, false])
}

/// Returns whether `row` contains a CpG ID, a beta value or a genomic position.
fn contains_data(row: &Row) -> bool {
    let cells = &row.cells[..row.cells.len().min(100)];
    starts_with_cpg(row)
        || is_match!(
            cells.join("\t"),
            r"\t0[.,]\d+(\t|$)",
            r"^(chr\w+|\d+|[XYM]T?|[A-Z]\w*\d\.\d)\t\d+\t[-+\d]",
            r"^chr(\d+|[XYM])\t|^\S+\t\d+\t(\d+|[+-])\t\S|^\S+\t[CG]\t\d+\t(CG|CH[GH]|--)\t"
        )
}

pub(super) fn detect_layout(mut rows: Vec<Row>) -> Result<Layout> {
    let is_series = rows.iter().any(|row| row.cells[0] == "!series_matrix_table_begin");
    let no_rows = if is_series { ParseError::SeriesWithoutTable } else { ParseError::NoRows };
    let candidates: Vec<usize> =
        (0..rows.len()).filter(|&i| !has_metadata_prefix(&rows[i])).collect();
    if rows.is_empty() {
        return Err(ParseError::Empty.into());
    } else if candidates.iter().flat_map(|&i| &rows[i].cells).any(|cell| cell.contains('\u{fffd}'))
    {
        return Err(ParseError::NotUtf8.into());
    }
    let find = |test: fn(&Row) -> bool| candidates.iter().find(|&&i| test(&rows[i]));
    let fallback = candidates.get(candidates.len().saturating_sub(2));
    let anchor = find(starts_with_cpg).or_else(|| find(contains_data)).or(fallback);
    let &anchor = anchor.ok_or(no_rows.clone())?;
    rows.truncate((anchor..rows.len()).find(|&i| is_section_start(&rows[i])).unwrap_or(rows.len()));

    let first_rows = &rows[anchor..rows.len().min(anchor + 3)];
    let field_count = match first_rows {
        [_, second, third] if second.cells.len() == third.cells.len() => second.cells.len(),
        _ => rows[anchor].cells.len(),
    };
    let section = rows[..anchor].iter().rposition(is_section_start).unwrap_or(0);
    let upper: Vec<usize> = (section..anchor).filter(|&i| !is_comment(&rows[i])).collect();
    let header = find_header(&rows, &upper, first_rows)
        .or(Some(anchor).filter(|&i| !contains_data(&rows[i])));
    // Without a header, a row with a data-like prefix is a malformed record rather than a title.
    let is_damaged =
        |&i: &usize| is_match!(rows[i].cells.join("\t"), r"^chr\w+\t|^[^#\s]+\t\d+(\t|$)");
    let first = header.or(upper.into_iter().find(is_damaged)).unwrap_or(anchor);

    let body = rows.split_off(first).into_iter().zip(first..);
    let mut body = body
        .filter(|(row, i)| *i >= anchor || !is_comment(row))
        .map(|indexed| indexed.0)
        .peekable();
    let header = header.and_then(|_| body.next()).map(|row| row.cells);
    let subheader =
        body.next_if(|row| header.is_some() && is_match!(row.cells[0], "^Composite Element REF"));
    let mut data: Vec<Row> = body.collect();
    let Row { line, cells } = data.first().ok_or(no_rows)?;
    if data.iter().all(|row| row.cells.len() != field_count) {
        let (expected, actual, content) = (field_count, cells.len(), cells.join(" "));
        return Err(crate::Error::at_line(
            ParseError::FieldCount { expected, actual, content },
            *line,
        ));
    }
    // Keep the first row's line index even if that row is malformed, so that the parser reports it.
    let line = *line;
    data.retain(|row| row.cells.len() == field_count);
    data[0].line = line;
    Ok(Layout {
        header: header.map(|names| align_header(names, &data)).transpose()?,
        subheader: subheader.map_or(vec![], |row| row.cells),
        preamble: rows,
        field_count,
        rows: data,
    })
}

/// Returns the header's index among `upper`; all later rows must be data. A row that starts with an
/// ID column name is preferred. Otherwise the header must have more cells than a title, and contain
/// non-numeric text unless the sample names are numbers.
fn find_header(rows: &[Row], upper: &[usize], data: &[Row]) -> Option<usize> {
    let width = data.iter().map(|row| count_used_cells(&row.cells)).max()?;
    let fitting =
        upper.iter().map(|&index| (index, &rows[index])).filter(|(_, Row { cells, .. })| {
            count_used_cells(cells) + usize::from(!cells[0].starts_with('#')) >= width
                && !is_match!(cells[0], r"^chr(\d+|[XYM])\b")
        });
    let mut textual = fitting.clone().filter(|(_, row)| !contains_data(row));
    let is_id_header = |(_, row): &(usize, &Row)| match row.cells[0].as_str() {
        "" => !contains_data(row),
        name => {
            (may_be_id_name(name) || is_match!(name, r"^(cpg|probe)\S*$"))
                && !is_match!(name, "^composite")
        }
    };
    let best = if width <= 2 {
        textual.next_back()
    } else {
        let worded = textual.filter(|(_, row)| row.cells[1..].iter().any(|cell| is_text(cell)));
        fitting
            .clone()
            .find(is_id_header)
            .or(worded.rev().max_by_key(|(_, row)| count_used_cells(&row.cells)))
    };
    best.or(fitting.clone().next()).map(|(index, _)| index)
}

/// Pads or truncates `names` to one name per field of `rows`. Distinguishes an omitted first name
/// (R's `write.table()`) from a trailing delimiter, since an error would shift every sample name.
fn align_header(mut names: Vec<String>, rows: &[Row]) -> Result<Vec<String>, ParseError> {
    let (field_count, raw_count, header_field_count) =
        (rows[0].cells.len(), names.len(), count_used_cells(&names));
    if header_field_count == field_count {
        names.truncate(field_count);
        return Ok(names);
    }
    // If the first two names differ only in digits, both are sample names, and an empty last field
    // is a missing value of the last sample.
    let strip_digits = |name: &String| name.replace(|c: char| c.is_ascii_digit(), "");
    let starts_with_sample = matches!(&names[..], [a, b, ..] if strip_digits(a) == strip_digits(b));
    let row_field_count = match rows.iter().map(|row| count_used_cells(&row.cells)).max() {
        _ if starts_with_sample
            && raw_count == header_field_count
            && raw_count + 1 == field_count =>
        {
            field_count
        }
        used_count => used_count.unwrap_or(0),
    };
    let has_na = rows.iter().flat_map(|row| &row.cells).any(|cell| cell == "NA");
    let unnamed_count = row_field_count.saturating_sub(header_field_count);
    if unnamed_count == 0
        && header_field_count < field_count
        && !has_na
        && !may_be_id_name(&names[0])
    {
        return Err(ParseError::AmbiguousHeader(names.swap_remove(0)));
    }
    let is_shifted = unnamed_count == 1 && is_id_name(&names[0]) && !is_text(&rows[0].cells[1]);
    if unnamed_count > 1 || is_shifted || header_field_count > field_count {
        return Err(ParseError::HeaderLength { header_field_count, row_field_count });
    }
    names.splice(..0, vec![String::new(); unnamed_count]);
    names.resize(field_count, String::new());
    Ok(names)
}
