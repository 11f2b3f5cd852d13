//! Reads a reference library's table, in which the hierarchy levels are stacked row-wise.

use super::execute::execute_plan;
use super::preview::Table;
use super::registry::check_content;
use super::rows::Dataset;
use super::table::plan_table;
use crate::io::{Column, Content, Labels, Record, Source, is_missing, read_records};
use crate::{Job, Result};

/// Returns each hierarchy level's parent cell type and dataset. The root level's parent is missing.
pub fn read_library(source: &Source, job: &Job) -> Result<Vec<(String, Dataset)>> {
    let table = Table::open(source, None)?;
    check_content(&table)?;
    let Some(splits) =
        table.find_column("splits").filter(|&column| is_missing(table[column].text[0].as_bytes()))
    else {
        return Ok(vec![(String::new(), execute_plan(plan_table(&table, true)?, &table, job)?)]);
    };
    let (columns, _) = read_records(
        source,
        &table.build_request(),
        job,
        |record: &Record, columns: &mut Vec<Labels>| {
            columns.resize(table.width, Labels::default());
            columns.iter_mut().zip(record.fields).try_for_each(|(column, field)| column.push(field))
        },
    )?;
    job.map(columns[splits].group_rows(), |(split, rows)| {
        // Each level has its own cell type columns and optional position columns.
        let get_cells =
            |column: usize| {
                Vec::from_iter(rows.iter().map(|&row| {
                    columns[column].levels[columns[column].codes[row] as usize].as_bytes()
                }))
            };
        let level = (0..table.width)
            .filter(|&column| column != splits)
            .map(|column| (table[column].name.clone(), get_cells(column)));
        let level = level.filter(|(_, cells)| !cells.iter().all(|cell| is_missing(cell)));
        let (names, columns) = level.map(|(name, cells)| (name, Column::Text(cells))).unzip();
        let source = Source { path: source.path, content: Content::Frame { names }, columns };
        let table = Table::open(&source, None)?;
        Ok((split.clone(), execute_plan(plan_table(&table, true)?, &table, job)?))
    })
}
