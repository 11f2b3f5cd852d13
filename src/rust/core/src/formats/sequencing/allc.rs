//! The allc format of methylpy and ALLCools.

use super::site::*;

define_record!(AllcRecord { methylated, coverage; is_cpg: Option<bool> = parse_context });

/// Returns whether the context `field` is CpG, or `None` if it does not start with the cytosine, as
/// in NOMe-seq contexts that include upstream bases.
fn parse_context(field: &[u8]) -> Option<bool> {
    field.starts_with(b"C").then(|| field.starts_with(b"CG"))
}

pub fn matches_format(table: &Table) -> bool {
    matches!(table.width, 7 | 9)
        && (!table.has_header || is_match!(table[4].name, "^mc"))
        && contains_strands(&table[2])
        && table[3].matches_pattern(pattern!("^C[ACGTN]+$"))
        && table[6].matches_pattern(pattern!("^[01]$"))
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let locator = Locator::new(table, Base::One, 1, None, Some(2));
    plan_sites(table, locator, [4, 5, 3], |AllcRecord { methylated, coverage, is_cpg }| {
        let call =
            Reads { methylated, coverage }.into_call(is_cpg.is_some() && is_integer(methylated));
        call.omit_unless(is_cpg == Some(true))
    })
}
