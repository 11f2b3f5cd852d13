//! The GDC's single-sample beta value files.

use crate::formats::prelude::*;

pub fn matches_format(table: &Table) -> bool {
    !table.has_header && table.width == 2 && table[0].contains_cpg_ids()
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    Plan::for_single_sample(table, Some(0), (table.width > 1).then_some(1))
}

pub mod annotated {
    use super::*;

    pub fn matches_format(table: &Table) -> bool {
        table.require_columns(["composite element ref", "beta_value"]).is_ok()
    }

    pub fn build_plan(table: &Table) -> Result<Plan> {
        Plan::for_single_sample(table, Some(0), table.find_column("beta_value"))
    }
}
