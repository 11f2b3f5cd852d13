//! modbam2bed's bedMethyl, with or without the extended count columns.

use super::site::*;

define_record!(Modbam2bedRecord {
    score, coverage, percent, unmethylated, methylated, other;
    is_methyl: bool = |field: &[u8]| matches!(field, b"5mC" | b"modC")
});

pub fn matches_format(table: &Table) -> bool {
    let has_codes = table[3].matches_pattern(pattern!("^([45-8][a-z]+|mod)[ACGTU]$"));
    is_bed_methyl(table, &[11, 14, 15, 16]) && has_codes && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let [unmethylated, methylated, other] =
        [11, 12, 15].map(|column| if column < table.width { column } else { ABSENT });
    let columns = [4, 9, 10, unmethylated, methylated, other, 3];
    plan_sites(table, Locator::for_bed(table, Some(5)), columns, move |record: Modbam2bedRecord| {
        // `coverage` includes reads with no call; `score` is the called fraction, per mille.
        let called = (record.score.min(1000.0) * record.coverage / 1000.0).ceil();
        let reads = match methylated {
            ABSENT if record.percent.is_nan() => Reads::from_pair(0.0, 0.0),
            ABSENT => Reads::from_rounded(record.percent / 100.0, called, 0.0001),
            _ => Reads::from_pair(record.methylated, record.unmethylated + record.other.max(0.0)),
        };
        reads.into_call(reads.agrees_with_percent(record.percent)).omit_unless(record.is_methyl)
    })
}
