//! Bismark's coverage file, and MethylDackel's bedGraph.

use super::site::*;

define_record!(CoverageRecord { percent, methylated, unmethylated });

fn plan_with_base(table: &Table, base: Base) -> Result<Plan> {
    plan_sites(
        table,
        Locator::new(table, base, 1, Some(2), None),
        [3, 4, 5],
        |record: CoverageRecord| {
            let reads = Reads::from_pair(record.methylated, record.unmethylated);
            reads.into_call(
                reads.are_integers()
                    && (reads.agrees_with_percent(record.percent)
                        || reads.agrees_with_percent(100.0 * record.percent)),
            )
        },
    )
}

pub fn matches_format(table: &Table) -> bool {
    // biscuit's merged BED has a seventh column with per-strand values.
    let is_biscuit = !table.has_header && table[6].matches_pattern(pattern!("^C:"));
    is_site_bed(table, if is_biscuit { &[7] } else { &[6] })
        && !(table.has_header && table[3].numbers.iter().all(|&value| value == 0.0 || value == 1.0))
        && !(3..5).any(|column| is_complement_name(&table[column].name))
        && fits_preview_rows(plan_with_base(table, Base::Zero))
}

/// Builds a plan with an inferred coordinate base. A row with `end = start + 1` is a zero-based
/// cytosine or a one-based CpG; only per-cytosine files have rows at adjacent positions.
pub fn build_plan(table: &Table) -> Result<Plan> {
    let mut starts = Vec::from_iter(table[1].values());
    starts.sort_by(f64::total_cmp);
    let is_zero_based = measure_spans(table, &[1.0]) < 0.5
        || table.has_preamble_match(pattern!("^track"))
        || is_match!(*table.file_name(), "zero|bedgraph")
        || starts.array_windows().any(|[previous, next]| next - previous == 1.0);
    let mut plan = plan_with_base(table, if is_zero_based { Base::Zero } else { Base::One })?;
    plan.dataset.is_base_ambiguous = !is_zero_based && !is_match!(*table.file_name(), "merged");
    Ok(plan)
}

pub mod zero_based {
    use super::*;

    /// Always `false`: this format is never detected, and must be selected with `format`.
    pub fn matches_format(_: &Table) -> bool {
        false
    }

    pub fn build_plan(table: &Table) -> Result<Plan> {
        plan_with_base(table, Base::Zero)
    }
}
