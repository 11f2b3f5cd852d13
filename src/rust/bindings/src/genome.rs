//! Interval joins and strand pairing on site keys.

use crate::prelude::*;
use crate::to_r::build_integers;
use extendr_api::prelude::Rbool;
use methprism_core::genome::{self, Reads};

/// The approximate number of operations per key in a sort or a binary search.
const COST_PER_KEY: usize = 20;

record!(Reads<'a> { fractions, coverage });

/// Returns the key index (`rows`) and the interval index (`targets`) of each pair that satisfies
/// `first <= key <= last`.
#[extendr]
fn core_find_keys_in_intervals(
    keys: Robj,
    first: Robj,
    last: Robj,
    control: Robj,
) -> BindingResult {
    let (keys, first, last): (&[f64], &[f64], _) = (read(&keys)?, read(&first)?, read(&last)?);
    let (rows, targets) = run(&control, &[keys.len() + first.len(), COST_PER_KEY], |job| {
        genome::find_keys_in_intervals(keys, first, last, job)
    })?;
    named!(rows = Indices(rows), targets = Indices(targets))
}

/// Returns the indices of the `lower` and `upper` key of each pair of `keys` that differ by 1.
#[extendr]
fn core_find_adjacent_keys(keys: Robj, control: Robj) -> BindingResult {
    let keys: &[f64] = read(&keys)?;
    let (lower, upper) =
        run(&control, &[keys.len(), COST_PER_KEY], |_| genome::find_adjacent_keys(keys))?;
    named!(lower = Indices(lower), upper = Indices(upper))
}

/// Returns 1 for each of `keys` that is the G of a CpG, NA for a missing key, and 0 otherwise.
#[extendr]
fn core_infer_reverse_strands(keys: Robj, is_discordant: Robj, control: Robj) -> BindingResult {
    let (keys, is_discordant): (&[f64], &[Rbool]) = (read(&keys)?, read(&is_discordant)?);
    let is_reverse = run(&control, &[keys.len(), COST_PER_KEY], |_| {
        genome::infer_reverse_strands(keys, is_discordant.iter().map(Rbool::is_true))
    })?;
    build_integers(&is_reverse, |is_reverse| is_reverse.map(u32::from), &control)
}

/// Returns each row's chi-squared `statistic` and `degreesOfFreedom` for the null hypothesis of
/// equal methylation in `reads` and `other_reads`.
#[extendr]
fn core_sum_chi_squares(reads: Robj, other_reads: Robj, control: Robj) -> BindingResult {
    let (reads, other_reads): (Reads, Reads) = (read(&reads)?, read(&other_reads)?);
    let cost = [reads.fractions.nrows(), reads.fractions.ncols(), 10];
    let (statistics, degrees_of_freedom) =
        run(&control, &cost, |job| genome::sum_chi_squares(&reads, &other_reads, job))?;
    named!(statistic = statistics, degreesOfFreedom = degrees_of_freedom)
}

extendr_module! {
    mod genome;
    fn core_find_adjacent_keys;
    fn core_find_keys_in_intervals;
    fn core_infer_reverse_strands;
    fn core_sum_chi_squares;
}
