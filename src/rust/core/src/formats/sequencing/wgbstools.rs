//! wgbstools' BED of methylated and total reads.

use super::site::*;

define_record!(WgbstoolsRecord { methylated, coverage });

pub fn matches_format(table: &Table) -> bool {
    let mut counts = table[3].numbers.iter().zip(table[4].numbers.iter());
    let has_counts =
        table[3].values().any(|value| value > 1.0) && !counts.any(|(part, total)| part > total);
    !table.has_header
        && table.width == 5
        && measure_spans(table, &[2.0]) > 0.8
        && has_counts
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    plan_sites(
        table,
        Locator::for_bed(table, None),
        [3, 4],
        |WgbstoolsRecord { methylated, coverage }| {
            Reads { methylated, coverage }.into_call(is_integer(methylated) && is_integer(coverage))
        },
    )
}
