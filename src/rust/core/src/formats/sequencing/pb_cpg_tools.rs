//! pb-CpG-tools' BED, which has nine columns in the model mode and ten in the count mode.

use super::site::*;

define_record!(PbCpgToolsRecord { percent, coverage, methylated, unmethylated });

pub fn matches_format(table: &Table) -> bool {
    is_site_bed(table, &[9, 10])
        && table[4].matches_pattern(pattern!("^(total|hap[12])$"))
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let is_model_mode = table.width == 9;
    plan_sites(
        table,
        Locator::for_bed(table, None),
        [3, 5, 6, 7],
        move |record: PbCpgToolsRecord| {
            let counts = Reads::from_pair(record.methylated, record.unmethylated);
            let is_close = (record.percent * record.coverage / 100.0 - record.methylated).abs()
                <= 1.0 + record.coverage / 100.0;
            // In model mode, the counts are rounded from `percent`, so `percent` is more precise.
            let reads = if is_model_mode {
                Reads::from_rounded(record.percent / 100.0, record.coverage, 0.0005)
            } else {
                counts
            };
            reads.into_call(is_close && counts.coverage == record.coverage)
        },
    )
}
