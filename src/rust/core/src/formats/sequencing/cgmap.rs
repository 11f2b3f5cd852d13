//! BS-Seeker2's CGmap format.

use super::site::*;

define_record!(CgmapRecord { fraction, methylated, coverage; is_cpg: bool = is_cpg_context });

pub fn matches_format(table: &Table) -> bool {
    let has_bases = table[1].matches_pattern(pattern!("^[CG]$"))
        && table[4].matches_pattern(pattern!("^C[ACGT]$"));
    !table.has_header && has_bases && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let locator = Locator::new(table, Base::One, 2, None, Some(1));
    plan_sites(table, locator, [5, 6, 7, 3], |record: CgmapRecord| {
        let reads = Reads { methylated: record.methylated, coverage: record.coverage };
        reads
            .into_call(reads.agrees_with_percent(100.0 * record.fraction))
            .omit_unless(record.is_cpg)
    })
}
