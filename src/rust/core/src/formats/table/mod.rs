//! Generic tables with a header: samples in columns, samples in rows, or long format.

mod columns;
mod grouping;
pub(super) mod long;
mod samples;
mod transposed;

pub(super) use columns::find_id_column;
pub(super) use grouping::select_paired_columns;
pub(super) use samples::{SampleColumns, plan_samples};

use super::locator::{Locator, find_roles};
use super::plan::Plan;
use super::preview::Table;
use crate::{ParseError, Result};

pub(super) fn matches_format(table: &Table) -> bool {
    table.has_header
}

pub(super) fn build_plan(table: &Table) -> Result<Plan> {
    plan_table(table, false)
}

/// Builds the plan for a generic `table`. If `locates_probes`, positions are read even when the
/// rows have probe IDs.
pub(super) fn plan_table(table: &Table, locates_probes: bool) -> Result<Plan> {
    if !table.has_header {
        return Err(ParseError::UnknownFormat.into());
    } else if transposed::matches_format(table) {
        return Ok(transposed::build_plan(table));
    }
    let mut locator = Locator::from_header(table);
    let id = find_id_column(table, locator.as_ref());
    if id.is_some_and(|id| table[id].contains_probe_ids()) {
        // Ignore strand and end, which describe the probe design, and start, whose base is
        // ambiguous.
        let [chromosome, pos, .., genome, _] = find_roles(table);
        let roles = [chromosome, pos, None, None, None, None, genome];
        locator = locator
            .filter(|_| locates_probes)
            .and_then(|locator| Locator::from_roles(table, &roles, locator.base));
    }
    let mut reserved = long::find_sample_columns(table);
    reserved.extend(locator.iter().flat_map(|locator| &locator.columns).chain(&id));
    let (empty_columns, others): (Vec<_>, Vec<_>) = (0..table.width)
        .filter(|column| !reserved.contains(column))
        .partition(|&column| table[column].name.is_empty() && table[column].is_blank());
    let values = columns::drop_annotation(table, others, id.filter(|&id| id < table.width));
    let samples = grouping::find_samples(table, values, locator.is_some())?;
    plan_samples(table, id, locator, samples, empty_columns)
}
