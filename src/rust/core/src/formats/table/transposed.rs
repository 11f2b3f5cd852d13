//! Tables with samples in rows. The orientation is preserved, and callers transpose if permitted.

use super::columns::is_consecutive;
use crate::formats::column_names::is_sample_id_name;
use crate::formats::layout::is_cpg_id;
use crate::formats::plan::Plan;
use crate::formats::preview::{Table, is_majority_match};

fn is_requested(table: &Table, column: usize) -> bool {
    table.filter.is_some_and(|filter| filter.contains_id(table[column].name.as_bytes()))
}

pub(super) fn matches_format(table: &Table) -> bool {
    let columns = Vec::from_iter(1..table.width);
    // Sample names such as "rs1" resemble probe IDs, so a column of CpG IDs takes precedence.
    (is_majority_match(&columns, |&column| is_cpg_id(&table[column].name))
        || columns.iter().any(|&column| is_requested(table, column)))
        && !(0..=table.width).any(|column| table[column].contains_cpg_ids())
}

pub(super) fn build_plan(table: &Table) -> Plan {
    let is_cpg = |&column: &usize| is_cpg_id(&table[column].name) || is_requested(table, column);
    // One column before the CpG columns holds the sample IDs; the others are sample metadata.
    let leading = (0..table.width)
        .take_while(|column| !is_cpg(column))
        .filter(|&column| !table[column].contains_betas());
    let is_counter = |&column: &usize| {
        table[column].numbers.first() == Some(&1.0) && is_consecutive(&table[column].numbers)
    };
    let id =
        table.row_names.or(leading
            .min_by_key(|column| (!is_sample_id_name(&table[*column].name), is_counter(column))));
    let columns = (0..table.width).filter(|column| {
        Some(*column) != id && (is_cpg(column) || table[*column].contains_betas())
    });
    let mut plan = Plan::for_betas(table, id, columns.collect(), vec![]);
    if table.filter.is_some()
        && !is_majority_match(&plan.number_columns, |&column| table[column].name.starts_with("chr"))
    {
        // Keep the first three columns regardless of the filter, as example IDs for error messages.
        let mut ranks = 0..;
        plan.number_columns.retain(|&column| ranks.next() < Some(3) || is_requested(table, column));
    }
    let samples = plan.number_columns.iter().map(|&column| table[column].name.clone()).collect();
    Plan { samples, is_unfiltered: true, ..plan }
}
