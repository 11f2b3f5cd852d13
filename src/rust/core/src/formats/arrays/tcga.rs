//! TCGA's and Firehose's tables, whose second header row gives each column's value type.

use crate::formats::prelude::*;

pub fn matches_format(table: &Table) -> bool {
    !table.subheader.is_empty()
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let names = (0..table.width).zip(&table.subheader);
    let betas = names.filter(|(_, name)| is_match!(name, "^beta[ ._]?value$"));
    let (columns, samples): (Vec<_>, _) =
        betas.map(|(column, _)| (column, table[column].name.clone())).unzip();
    columns.first().ok_or(ParseError::MissingColumn("\"Beta_value\"".into()))?;
    Ok(Plan::for_betas(table, Some(0), columns, samples))
}
