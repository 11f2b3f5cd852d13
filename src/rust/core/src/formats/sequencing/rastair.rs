//! rastair's BED of CpG sites.

use super::site::*;
use crate::io::parse_number;

// `beta_est` is "." where there is no estimate.
define_record!(RastairRecord {
    unmethylated, methylated, coverage;
    estimate: f64 = |field| parse_number(field, false).unwrap_or(f64::NAN),
    is_reference: bool = is_reference_genotype
});

fn is_reference_genotype(field: &[u8]) -> bool {
    matches!(field, b"C/C" | b"G/G")
}

/// Detects the format by layout only, so that inconsistent counts cause an error instead of a
/// fallback to bedMethyl.
pub fn matches_format(table: &Table) -> bool {
    match table.has_header {
        true => table.require_columns(["beta_est", "strand", "unmod", "mod"]) == Ok([4, 5, 6, 7]),
        false => {
            is_bed_methyl(table, &[14, 15])
                && table[11].matches_pattern(pattern!("^[ACGT]/[ACGT]$"))
        }
    }
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    // A minority of rows with the reference genotype may also have a corrected `beta_est`.
    let (estimates, genotypes) = (&table[4].numbers, &table[11].text);
    let counts = table[7].numbers.iter().zip(table[6].numbers.iter());
    let rows = counts.zip(estimates.iter().zip(genotypes));
    let corrected = rows.filter(|&((&m, &u), (estimate, genotype))| {
        is_reference_genotype(genotype.as_bytes())
            && !estimate.is_nan()
            && !Reads::from_pair(m, u).agrees_with_percent(100.0 * estimate)
    });
    let allows_corrections = 2 * corrected.count() < estimates.len();
    plan_sites(
        table,
        Locator::for_bed(table, Some(5)),
        [6, 7, 10, 4, 11],
        move |record: RastairRecord| {
            let mut reads = Reads::from_pair(record.methylated, record.unmethylated);
            let mut is_consistent = reads.coverage <= record.coverage;
            // `beta_est` takes precedence, because it is corrected for the genotype.
            if record.estimate.is_nan() {
                reads = Reads::from_pair(0.0, 0.0);
            } else if !reads.agrees_with_percent(100.0 * record.estimate) {
                reads.methylated = record.estimate * reads.coverage;
                is_consistent &= allows_corrections || !record.is_reference;
            }
            reads.into_call(is_consistent)
        },
    )
}
