//! biscuit's BED, and modkit's bedGraph.

use super::site::*;

define_record!(BiscuitRecord { fraction, coverage; is_cpg: bool = is_cpg_context });

pub fn matches_format(table: &Table) -> bool {
    let has_layout = match table.width {
        // Merged CpGs with values of only 0 or 1 are ambiguous with wgbstools' read counts.
        5 => {
            !table[3].contains_integers()
                || measure_spans(table, &[2.0]) < 0.5
                || table[4].values().all(|value| value <= 1.0)
        }
        6 => table[5].matches_pattern(pattern!("^C:")),
        _ => table[3].matches_pattern(pattern!("^[CG]$")),
    };
    !table.has_header
        && has_layout
        && is_site_bed(table, &[5, 6, 9])
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let (strand, columns) =
        if table.width == 9 { (Some(3), [7, 8, 5]) } else { (None, [3, 4, ABSENT]) };
    plan_sites(table, Locator::for_bed(table, strand), columns, move |record: BiscuitRecord| {
        let call = Reads::from_fraction(record.fraction, record.coverage)
            .into_call(is_integer(record.coverage));
        call.omit_unless(record.is_cpg || strand.is_none())
    })
}
