//! Bismark's and MethylDackel's cytosine report.

use super::site::*;

define_record!(CytosineRecord { methylated, unmethylated; is_cpg: bool = is_cpg_context });

pub fn matches_format(table: &Table) -> bool {
    contains_strands(&table[2])
        && table[5].matches_pattern(pattern!("^C(p?G|H[GH])$"))
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    plan_sites(
        table,
        Locator::new(table, Base::One, 1, None, Some(2)),
        [3, 4, 5],
        |record: CytosineRecord| {
            Reads::from_pair(record.methylated, record.unmethylated)
                .into_call(true)
                .omit_unless(record.is_cpg)
        },
    )
}
