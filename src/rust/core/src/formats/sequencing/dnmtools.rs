//! The output of `dnmtools counts`.

use super::site::*;

// The suffix "x" flags a possible mutation. dnmtools' documentation advises ignoring it.
define_record!(DnmtoolsRecord {
    fraction, coverage; is_cpg: bool = |field: &[u8]| field.starts_with(b"CpG")
});

pub fn matches_format(table: &Table) -> bool {
    let has_contexts =
        table[3].text.iter().all(|cell| is_match!(cell, "(?-i)^(CpG|CHH|C[CHX]G|N)x?$"));
    !table.has_header
        && table.width == 6
        && contains_strands(&table[2])
        && has_contexts
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let locator = Locator::new(table, Base::Zero, 1, None, Some(2));
    plan_sites(table, locator, [4, 5, 3], |DnmtoolsRecord { fraction, coverage, is_cpg }| {
        let reads = Reads::from_fraction(fraction, coverage);
        reads.into_call(reads.are_integers()).omit_unless(is_cpg)
    })
}
