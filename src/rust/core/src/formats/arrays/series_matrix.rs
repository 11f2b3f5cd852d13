//! GEO's series matrix: sample metadata, followed by a table that ends with a terminator line.

use crate::formats::{prelude::*, table};
use indexmap::IndexMap;

pub fn matches_format(table: &Table) -> bool {
    table.has_preamble_match(pattern!("^!Sample_"))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let mut plan = table::build_plan(table)?;
    let (columns, mut phenotypes) = (&plan.number_columns[..plan.samples.len()], IndexMap::new());
    let rows = table.preamble.iter().map(|row| &row.cells);
    let rows: Vec<_> = rows
        .filter(|cells| is_match!(cells[0], "^!Sample_(title|source_name|characteristics)"))
        .collect();
    for (sample, cells) in
        (0..columns.len()).flat_map(|sample| rows.iter().map(move |cells| (sample, cells)))
    {
        let (key, cell) = (
            cells[0][8..].trim_end_matches("_ch1"),
            cells.get(columns[sample]).map_or("", |cell| cell),
        );
        // A characteristic has the form "name: value", and its row may differ between samples.
        let (key, value) =
            cell.split_once(": ").filter(|_| key == "characteristics").unwrap_or((key, cell));
        if !value.is_empty()
            && let values = phenotypes
                .entry(key.to_owned())
                .or_insert_with(|| vec![String::new(); columns.len()])
            && values[sample].is_empty()
        {
            values[sample] = value.into();
        }
    }
    plan.dataset.phenotypes = phenotypes.into_iter().collect();
    Ok(Plan { terminator: Some("!series_matrix_table_end"), requires_terminator: true, ..plan })
}
