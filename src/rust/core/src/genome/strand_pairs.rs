//! Pairs the two strands of each CpG in read counts that have no strand information.

use super::sorted_keys::{IndexedKey, sort_keys};
use crate::memory::{allocate_zeroed, extend, push};
use crate::{Job, Result, View, check_length};
use std::iter::repeat_n;

/// The number of rows in each parallel task.
const CHUNK_LENGTH: usize = 4096;

/// Methylated fractions and their read counts, with sites in rows and samples in columns.
pub struct Reads<'a> {
    pub fractions: View<'a>,
    pub coverage: View<'a>,
}

fn are_adjacent(lower: IndexedKey, upper: IndexedKey) -> bool {
    upper.key() - lower.key() == 1.0
}

/// Groups the entries of `sorted` that have equal keys.
fn group_by_base(sorted: &[IndexedKey]) -> impl Iterator<Item = &[IndexedKey]> {
    sorted.chunk_by(|a, b| a.key() == b.key())
}

/// Iterates over the pairs of keys in `sorted` that differ by 1, using each key's first entry.
fn iterate_adjacent_pairs(sorted: &[IndexedKey]) -> impl Iterator<Item = [IndexedKey; 2]> {
    let mut previous = None;
    group_by_base(sorted).filter_map(move |base| {
        let (lower, upper) = (previous.replace(base[0])?, base[0]);
        are_adjacent(lower, upper).then_some([lower, upper])
    })
}

/// Returns the indices of the lower and the upper key of each pair of `keys` that differ by 1, in
/// ascending key order. A duplicated key is represented by its first index.
pub fn find_adjacent_keys(keys: &[f64]) -> Result<(Vec<usize>, Vec<usize>)> {
    let (mut lower_indices, mut upper_indices) = (vec![], vec![]);
    for [lower, upper] in iterate_adjacent_pairs(&sort_keys(keys)?) {
        push(&mut lower_indices, lower.index());
        push(&mut upper_indices, upper.index());
    }
    Ok((lower_indices, upper_indices))
}

/// Returns whether each key is the G of a CpG, or `None` if it is NaN. `is_discordant` has one
/// element for each pair from [`find_adjacent_keys`].
///
/// A run of consecutive positions alternates C, G, C, G, but may start or end with an unpaired
/// base. A run of even length is paired from its start, and a run of odd length from either end.
/// The two strands of a CpG have concordant methylation, so a run is paired only if exactly one
/// pairing has no discordant pair.
pub fn infer_reverse_strands(
    keys: &[f64],
    mut is_discordant: impl ExactSizeIterator<Item = bool>,
) -> Result<Vec<Option<bool>>> {
    let sorted = sort_keys(keys)?;
    let pair_count = iterate_adjacent_pairs(&sorted).count();
    check_length("is_discordant.len", is_discordant.len(), pair_count)?;
    let mut is_reverse = vec![];
    extend(&mut is_reverse, repeat_n(None, keys.len()));
    for run in sorted.chunk_by(|&a, &b| a.key() == b.key() || are_adjacent(a, b)) {
        let base_count = group_by_base(run).count();
        // Indexed by the parity of the G offsets: 0 pairs from the end, and 1 from the start.
        let mut can_pair = [base_count % 2 == 1, true];
        for (offset, is_pair_discordant) in (1..base_count).zip(&mut is_discordant) {
            can_pair[offset % 2] &= !is_pair_discordant;
        }
        for (offset, base) in group_by_base(run).enumerate() {
            let is_guanine = can_pair[offset % 2] && !can_pair[1 - offset % 2];
            base.iter().for_each(|entry| is_reverse[entry.index()] = Some(is_guanine));
        }
    }
    Ok(is_reverse)
}

/// Returns, for each row, the sum over samples of the chi-squared statistic for equal methylation
/// in `reads` and `other_reads`, and its degrees of freedom. A sample whose statistic is undefined
/// contributes to neither.
pub fn sum_chi_squares(
    reads: &Reads,
    other_reads: &Reads,
    job: &Job,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (row_count, sample_count) = (reads.fractions.nrows(), reads.fractions.ncols());
    let views = [&reads.fractions, &reads.coverage, &other_reads.fractions, &other_reads.coverage];
    for view in views {
        check_length("reads.nrows", view.nrows(), row_count)?;
        check_length("reads.ncols", view.ncols(), sample_count)?;
    }
    let (mut statistics, mut degrees_of_freedom) =
        (allocate_zeroed(row_count), allocate_zeroed(row_count));
    let chunks =
        statistics.chunks_mut(CHUNK_LENGTH).zip(degrees_of_freedom.chunks_mut(CHUNK_LENGTH));
    job.map(chunks.enumerate(), |(chunk, (sums, counts))| {
        for sample in 0..sample_count {
            let columns = views.map(|view| &view.column(sample)[chunk * CHUNK_LENGTH..]);
            for (row, (sum, count)) in sums.iter_mut().zip(&mut *counts).enumerate() {
                let chi_square = compute_chi_square(columns.map(|column| column[row]));
                if !chi_square.is_nan() {
                    *sum += chi_square;
                    *count += 1.0;
                }
            }
        }
        Ok(())
    })?;
    Ok((statistics, degrees_of_freedom))
}

/// Returns Pearson's chi-squared statistic for two proportions, without continuity correction.
fn compute_chi_square([fraction, coverage, other_fraction, other_coverage]: [f64; 4]) -> f64 {
    let pooled =
        (fraction * coverage + other_fraction * other_coverage) / (coverage + other_coverage);
    let difference = fraction - other_fraction;
    difference * difference / (pooled * (1.0 - pooled) * (1.0 / coverage + 1.0 / other_coverage))
}
