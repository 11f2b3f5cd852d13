//! ENCODE's and gemBS's bedMethyl.

use super::site::*;

define_record!(BedMethylRecord { coverage, percent; is_other: bool = is_other_code });

/// Returns whether the name `field` denotes a modification other than 5mC, or a non-CpG context.
fn is_other_code(field: &[u8]) -> bool {
    matches!(field, b"a" | b"A" | b"h" | b"f" | b"c" | b"21839" | b"CHG" | b"CHH")
}

pub fn matches_format(table: &Table) -> bool {
    is_bed_methyl(table, if table[11].is_text { &[14] } else { &[11] })
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let scale =
        if contains_fractions(&table[10]) && !table[10].contains_integers() { 1.0 } else { 100.0 };
    plan_sites(
        table,
        Locator::for_bed(table, Some(5)),
        [9, 10, 3],
        move |record: BedMethylRecord| {
            let mut reads = Reads::from_fraction(record.percent / scale, record.coverage);
            // gemBS truncates percentages to integers, whereas ENCODE rounds them.
            if reads.methylated.ceil() - reads.methylated < 0.01 * record.coverage {
                reads.methylated = reads.methylated.ceil();
            }
            reads.into_call(true).omit_unless(!record.is_other)
        },
    )
}
