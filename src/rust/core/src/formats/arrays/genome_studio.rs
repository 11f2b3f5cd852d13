//! GenomeStudio's methylation report, in which other sections may follow the sample table.

use crate::formats::{prelude::*, table};

pub fn matches_format(table: &Table) -> bool {
    table.has_preamble_match(pattern!(r"^\[.*Methylation Profile\]"))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    Ok(Plan { terminator: Some("["), ..table::build_plan(table)? })
}
