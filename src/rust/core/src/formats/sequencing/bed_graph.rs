//! The bedGraph of percentages or fractions written by Bismark, MethylDackel and wgbstools.

use super::site::*;

define_record!(BedGraphRecord { value });

pub fn matches_format(table: &Table) -> bool {
    let is_named = table.has_preamble_match(pattern!("^track"))
        || is_match!(*table.file_name(), r"bedgraph|\.bg(\.gz)?$");
    let contains_coverage = table
        .find_preamble_lines(pattern!("coverage"))
        .any(|cell| !is_match!(cell, "coverage.*methylation"));
    // Without a track line or a bedGraph file name, integer values may be coverage.
    (is_named || !table[3].contains_integers())
        && !(table.has_header
            || contains_coverage
            || table.has_preamble_match(pattern!("methylation counts|logit")))
        && is_site_bed(table, &[4])
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let scale = if table.has_preamble_match(pattern!("fractions")) || contains_fractions(&table[3])
    {
        1.0
    } else {
        100.0
    };
    // wgbstools writes -1 for a site with zero coverage.
    let plan =
        plan_sites(table, Locator::for_bed(table, None), [3], move |BedGraphRecord { value }| {
            Call::from_beta(if value == -1.0 { f64::NAN } else { value / scale })
        })?;
    Ok(Plan { has_reads: false, ..plan })
}
