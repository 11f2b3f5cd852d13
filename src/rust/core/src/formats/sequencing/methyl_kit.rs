//! methylKit's per-base text format.

use super::site::*;

define_record!(MethylKitRecord { coverage, percent, unmethylated_percent });

pub fn matches_format(table: &Table) -> bool {
    let is_headless =
        !table.has_header && table.width == 7 && table[3].matches_pattern(pattern!("^[FR]$"));
    (is_headless || table.require_columns(["base", "freqc", "freqt"]).is_ok())
        && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let names = ["chr", "base", "strand", "coverage", "freqc", "freqt"];
    let [chromosome, position, strand, columns @ ..] =
        table.require_columns(names).unwrap_or([1, 2, 3, 4, 5, 6]);
    let roles = [Some(chromosome), Some(position), None, None, Some(strand), None, None];
    plan_sites(
        table,
        Locator::from_roles(table, &roles, Base::One),
        columns,
        |record: MethylKitRecord| {
            let count =
                |percent: f64| Reads::from_fraction(percent / 100.0, record.coverage).methylated;
            // `total` is below 100 if some reads have neither a C nor a T at the site.
            let total = record.percent + record.unmethylated_percent;
            Reads::from_pair(count(record.percent), count(record.unmethylated_percent))
                .into_call(total > 1.01 && total <= 101.0)
        },
    )
}
