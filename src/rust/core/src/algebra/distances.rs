//! Inner products and distances between samples.

use crate::algebra::groups::{Groups, summarise_rows};
use crate::algebra::missing::list_missing;
use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::{run_vectorized, sum_observed, zero_if_missing};
use crate::job::split_into_chunks;
use crate::memory::with_capacity;
use crate::{Job, Matrix, Result, View};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, Par};

/// The number of result columns that one task computes.
const STRIP_WIDTH: usize = 64;

/// `ZᵀZ`, where `Z` holds `transform(value, row_parameters[i])` for each value in row `i`. Only two
/// tiles of `Z` are in memory at a time.
pub(crate) fn compute_filtered_gram(
    y: &View,
    row_parameters: &[f64],
    transform: impl Fn(f64, f64) -> f64 + Sync,
    job: &Job,
) -> Result<Matrix> {
    let n = y.ncols();
    let mut gram = Matrix::zeros(n, n);
    // The padding prevents columns from mapping to the same cache sets.
    let mut tiles = vec![Matrix::zeros(TILE_HEIGHT.min(y.nrows()) + 8, n); 2];
    for panel in split_into_chunks(0..y.nrows(), TILE_HEIGHT * tiles.len()) {
        let filled =
            job.map(split_into_chunks(panel, TILE_HEIGHT).zip(&mut tiles), |(rows, tile)| {
                for j in 0..n {
                    let values =
                        y.read_column(&rows, j)?.0.iter().zip(&row_parameters[rows.clone()]);
                    run_vectorized(
                        #[inline(always)]
                        || {
                            tile.column_mut(j)
                                .iter_mut()
                                .zip(values)
                                .for_each(|(z, (&v, &r))| *z = transform(v, r))
                        },
                    );
                }
                Ok(tile.faer().subrows(0, rows.len()))
            })?;
        job.map(gram.values_mut().chunks_mut(STRIP_WIDTH * n.max(1)).enumerate(), |(s, strip)| {
            let (first, width) = (s * STRIP_WIDTH, strip.len() / n);
            let strip =
                MatMut::from_column_major_slice_mut(strip, n, width).subrows_mut(first, n - first);
            let (mut diagonal_block, mut lower_block) = strip.split_at_row_mut(width);
            for tile in &filled {
                let (strip_columns, later_columns) =
                    tile.subcols(first, n - first).split_at_col(width);
                let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                triangular::matmul(
                    diagonal_block.as_mut(),
                    lower,
                    Accum::Add,
                    strip_columns.transpose(),
                    full,
                    strip_columns,
                    full,
                    1.0,
                    Par::Seq,
                );
                matmul(
                    lower_block.as_mut(),
                    Accum::Add,
                    later_columns.transpose(),
                    strip_columns,
                    1.0,
                    Par::Seq,
                );
            }
            Ok(())
        })?;
    }
    for j in 0..n {
        (0..j).for_each(|i| gram[(i, j)] = gram[(j, i)]);
    }
    Ok(gram)
}

/// `YᵀY`, treating a missing value as 0.
pub(crate) fn compute_gram(y: &View, job: &Job) -> Result<Matrix> {
    compute_filtered_gram(y, &vec![0.0; y.nrows()], |value, _| zero_if_missing(value), job)
}

/// Euclidean distances between the columns of `y`, in the order of R's `dist()`. As in `dist()`, a
/// pair uses the rows observed in both columns and is rescaled to `y.nrows()` rows; a pair with no
/// such row is NaN.
pub fn compute_distances(y: &View, job: &Job) -> Result<Vec<f64>> {
    let (m, n) = (y.nrows(), y.ncols());
    let summary = summarise_rows(y, &Groups::new_single(n)?, job)?;
    // Centring preserves the distances, and avoids cancellation in the expanded squares.
    let means = summary.means().column(0);
    let gram = compute_filtered_gram(y, means, |value, mean| zero_if_missing(value - mean), job)?;
    let is_complete = summary.observed_counts().iter().all(|&count| count == n as f64);
    let missing_rows = job.map(0..n, |j| {
        let mut rows = vec![];
        list_missing(if is_complete { &[] } else { y.column(j) }, &mut rows);
        Ok(rows)
    })?;
    // For each pair (i, j): the sum of squares of sample i over the rows missing in j, and the
    // number of rows missing in both.
    let corrections = job.map(0..n, |i| {
        let sum_over_rows = |rows: &Vec<u32>| {
            rows.iter().fold((0.0, 0), |(squares, both_missing_count), &row| {
                let value = y.column(i)[row as usize] - means[row as usize];
                (
                    squares + zero_if_missing(value * value),
                    both_missing_count + usize::from(value.is_nan()),
                )
            })
        };
        let others = if is_complete { &[] } else { &missing_rows[..] };
        let mut sums = with_capacity(others.len());
        sums.extend(others.iter().map(sum_over_rows));
        Ok(sums)
    })?;
    let compute_distance = |(i, j): (usize, usize)| {
        let squares = gram[(i, i)] + gram[(j, j)] - 2.0 * gram[(j, i)];
        if is_complete {
            return squares.max(0.0).sqrt();
        }
        let ((excess_i, both_missing_count), (excess_j, _)) =
            (corrections[i][j], corrections[j][i]);
        match m + both_missing_count - missing_rows[i].len() - missing_rows[j].len() {
            0 => f64::NAN,
            shared_count => {
                ((squares - excess_i - excess_j).max(0.0) * m as f64 / shared_count as f64).sqrt()
            }
        }
    };
    let mut distances = with_capacity(n * n.saturating_sub(1) / 2);
    distances.extend(super::list_pairs(n).map(compute_distance));
    Ok(distances)
}

/// The non-Euclidean metrics of R's `dist()`.
#[derive(Debug, Clone, Copy)]
pub enum Metric {
    Maximum,
    Manhattan,
    Canberra,
    Binary,
}

/// Returns the sum and the count of the values of `compute_term` that are not NaN.
#[inline(always)]
fn sum_observed_terms(
    a: &[f64],
    b: &[f64],
    terms: &mut [f64],
    compute_term: impl Fn(f64, f64) -> f64,
) -> (f64, f64) {
    terms
        .iter_mut()
        .zip(a.iter().zip(b))
        .for_each(|(target, (&x, &y))| *target = compute_term(x, y));
    (sum_observed(terms), terms.iter().filter(|term| !term.is_nan()).count() as f64)
}

/// As [`compute_distances`], for a non-Euclidean `metric`.
pub fn compute_metric_distances(y: &View, metric: Metric, job: &Job) -> Result<Vec<f64>> {
    y.validate(job)?;
    let (m, n) = (y.nrows() as f64, y.ncols());
    let distances_by_column = job.map(0..n, |i| {
        let (a, mut terms) = (y.column(i), vec![0.0; y.nrows()]);
        let mut distances = with_capacity(n - i - 1);
        for b in (i + 1..n).map(|j| y.column(j)) {
            job.check_cancelled()?;
            let scale_to_all_rows = |(sum, count): (f64, f64)| sum * m / count;
            distances.push(run_vectorized(
                #[inline(always)]
                || match metric {
                    Metric::Maximum => {
                        a.iter().zip(b).map(|(x, y)| (x - y).abs()).fold(f64::NAN, f64::max)
                    }
                    Metric::Manhattan => {
                        scale_to_all_rows(sum_observed_terms(a, b, &mut terms, |x, y| {
                            (x - y).abs()
                        }))
                    }
                    Metric::Canberra => {
                        scale_to_all_rows(sum_observed_terms(a, b, &mut terms, |x, y| {
                            (x - y).abs() / (x.abs() + y.abs())
                        }))
                    }
                    Metric::Binary => {
                        let compute_mismatch =
                            |x: f64, y: f64| f64::from(x * y == 0.0) + 0.0 / (x.abs() + y.abs());
                        let (mismatch_count, nonzero_count) =
                            sum_observed_terms(a, b, &mut terms, compute_mismatch);
                        mismatch_count / nonzero_count.max(1.0)
                    }
                },
            ));
        }
        Ok(distances)
    })?;
    let mut distances = with_capacity(n * n.saturating_sub(1) / 2);
    distances.extend(distances_by_column.into_iter().flatten());
    Ok(distances)
}
