//! Standard errors due to binomial sampling of reads alone.

use crate::error::check_length;
use crate::memory::allocate_zeroed;
use crate::{Job, Matrix, Result, View};
use std::ops::Range;

/// The number of rows per parallel task, small enough that their sums fit in the cache.
const BAND_ROW_COUNT: usize = 512;
/// The number of samples accumulated in one pass over the sums.
const BATCH_SIZE: usize = 4;

/// Returns `unscaled * sqrt(p (1 - p) h)` for each CpG (row) and contrast (column). `p` is the mean
/// of the CpG's observed `betas`. `h` is the mean of `1 / coverage` over the same samples, weighted
/// by the squares of `q * contrasts`, where `q` is the orthonormal factor of the design.
///
/// The result is NaN if no observed sample has a non-zero weight, or if `unscaled` or the
/// `coverage` of an observed beta is NaN. The `coverage` of a missing beta is ignored.
pub fn compute_binomial_se(
    betas: &View,
    coverage: &View,
    q: &View,
    contrasts: &View,
    unscaled: &View,
    job: &Job,
) -> Result<Matrix> {
    check_length("coverage.nrows", coverage.nrows(), betas.nrows())?;
    check_length("coverage.ncols", coverage.ncols(), betas.ncols())?;
    check_length("q.nrows", q.nrows(), betas.ncols())?;
    check_length("contrasts.nrows", contrasts.nrows(), q.ncols())?;
    check_length("unscaled.nrows", unscaled.nrows(), betas.nrows())?;
    check_length("unscaled.ncols", unscaled.ncols(), contrasts.ncols())?;

    let weights = compute_squared_weights(q, contrasts, job)?;
    Matrix::from_row_bands(betas.nrows(), contrasts.ncols(), BAND_ROW_COUNT, job, |rows| {
        let sums = sum_observed_samples(betas, coverage, &weights, &rows, job)?;
        Ok(Matrix::from_fn(rows.len(), contrasts.ncols(), |row, contrast| {
            unscaled.column(contrast)[rows.start + row]
                * sums.compute_variance(row, contrast).sqrt()
        }))
    })
}

/// Returns the squares of `q * contrasts`, zero-padded to a multiple of `BATCH_SIZE` rows.
fn compute_squared_weights(q: &View, contrasts: &View, job: &Job) -> Result<Matrix> {
    let mut weights = Matrix::zeros(q.nrows().next_multiple_of(BATCH_SIZE), contrasts.ncols());
    for contrast in 0..contrasts.ncols() {
        job.check_cancelled()?;
        let column = weights.column_mut(contrast);
        for (term, coefficient) in contrasts.column(contrast).iter().enumerate() {
            column.iter_mut().zip(q.column(term)).for_each(|(sum, q)| *sum += coefficient * q);
        }
        column.iter_mut().for_each(|weight| *weight *= *weight);
    }
    Ok(weights)
}

/// Sums over the observed samples of each CpG. The matrices have a column per contrast.
struct ObservedSums {
    counts: Vec<f64>,
    betas: Vec<f64>,
    weights: Matrix,
    weighted_inverse_coverage: Matrix,
}

impl ObservedSums {
    fn compute_variance(&self, row: usize, contrast: usize) -> f64 {
        let mean_beta = self.betas[row] / self.counts[row];
        // Unlike `max`, `clamp` propagates NaN.
        let read_variance = (mean_beta * (1.0 - mean_beta)).clamp(0.0, f64::INFINITY);
        let index = (row, contrast);
        read_variance * (self.weighted_inverse_coverage[index] / self.weights[index])
    }
}

fn sum_observed_samples(
    betas: &View,
    coverage: &View,
    weights: &Matrix,
    rows: &Range<usize>,
    job: &Job,
) -> Result<ObservedSums> {
    let row_count = rows.len();
    let mut sums = ObservedSums {
        counts: allocate_zeroed(row_count),
        betas: allocate_zeroed(row_count),
        weights: Matrix::zeros(row_count, weights.ncols()),
        weighted_inverse_coverage: Matrix::zeros(row_count, weights.ncols()),
    };
    // `is_observed` and `inverse_coverage` are 0 where the beta is missing.
    let mut is_observed = Matrix::zeros(row_count, BATCH_SIZE);
    let mut inverse_coverage = Matrix::zeros(row_count, BATCH_SIZE);
    for first_sample in (0..betas.ncols()).step_by(BATCH_SIZE) {
        job.check_cancelled()?;
        for (offset, sample) in (first_sample..first_sample + BATCH_SIZE).enumerate() {
            let indicators = is_observed.column_mut(offset);
            let inverses = inverse_coverage.column_mut(offset);
            if sample >= betas.ncols() {
                indicators.fill(0.0);
                inverses.fill(0.0);
                continue;
            }
            let betas = &betas.column(sample)[rows.clone()];
            let coverage = &coverage.column(sample)[rows.clone()];
            for ((inverse, &beta), depth) in inverses.iter_mut().zip(betas).zip(coverage) {
                *inverse = mask_if_missing(depth.recip(), beta);
            }
            let totals = sums.counts.iter_mut().zip(&mut sums.betas);
            for ((indicator, &beta), (count, sum)) in indicators.iter_mut().zip(betas).zip(totals) {
                *indicator = mask_if_missing(1.0, beta);
                *count += *indicator;
                *sum += mask_if_missing(beta, beta);
            }
        }
        for contrast in 0..weights.ncols() {
            let batch_weights = std::array::from_fn(|i| weights[(first_sample + i, contrast)]);
            add_product(sums.weights.column_mut(contrast), &is_observed, batch_weights);
            let weighted_sums = sums.weighted_inverse_coverage.column_mut(contrast);
            add_product(weighted_sums, &inverse_coverage, batch_weights);
        }
    }
    Ok(sums)
}

/// Returns 0 if `beta` is NaN, and `value` otherwise.
#[inline(always)]
fn mask_if_missing(value: f64, beta: f64) -> f64 {
    if beta.is_nan() { 0.0 } else { value }
}

/// Adds the matrix-vector product of `batch` and `weights` to `sums`.
fn add_product(sums: &mut [f64], batch: &Matrix, weights: [f64; BATCH_SIZE]) {
    let [a, b, c, d] = std::array::from_fn(|offset| batch.column(offset));
    for ((((sum, a), b), c), d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *sum += (a * weights[0] + b * weights[1]) + (c * weights[2] + d * weights[3]);
    }
}
