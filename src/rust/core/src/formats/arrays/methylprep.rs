//! methylprep's `*_processed.csv`.

use crate::formats::prelude::*;
use crate::formats::table::find_id_column;

pub fn matches_format(table: &Table) -> bool {
    table
        .find_column("beta_value")
        .and(table.find_column("m_value").or(table.find_column("noob_meth")))
        .is_some()
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    Plan::for_single_sample(table, find_id_column(table, None), table.find_column("beta_value"))
}
