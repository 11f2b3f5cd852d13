//! The Gaussian deviance of a factorization, in-sample and on the out-of-bag samples of a
//! bootstrap.

use super::steps::FactorizationData;
use super::{FactorizationSettings, fit_starts};
use crate::algebra::products::{TILE_HEIGHT, add_complete_row_products};
use crate::algebra::simd::{run_vectorized, zero_if_missing};
use crate::error::{check_count, check_indices, check_length};
use crate::job::split_into_chunks;
use crate::{Constraint, Job, Matrix, Result, View};
use std::f64::consts::TAU;

const MAX_CONCURRENT_CPGS: usize = 200_000;

/// A (methylomes, proportions) pair. All duplicates of a sample have the same proportions.
type FactorPair<'a> = (&'a Matrix, &'a Matrix);

/// Returns two columns for each of the `fits` to `y`: each CpG's residual sum of squares, and its
/// residual count.
fn compute_row_rss(y: &View, fits: &[FactorPair], job: &Job) -> Result<Matrix> {
    let (y, distinct_indices) = y.deduplicate_columns();
    let (mut multiplicities, mut original_indices) = (vec![0.0; y.ncols()], vec![0; y.ncols()]);
    for (j, &index) in distinct_indices.iter().enumerate() {
        multiplicities[index] += 1.0;
        original_indices[index] = j;
    }
    Matrix::from_row_bands(y.nrows(), 2 * fits.len(), TILE_HEIGHT, job, |rows| {
        let (n, y) = (rows.len(), y.slice_columns(rows.clone()));
        let mut sums = Matrix::zeros(n, 2 * fits.len());
        for (sums, (methylomes, proportions)) in sums.values_mut().chunks_mut(2 * n).zip(fits) {
            let ((squares, counts), tile) =
                (sums.split_at_mut(n), methylomes.view().slice_columns(rows.clone()));
            for samples in split_into_chunks(0..y.len(), 6) {
                let get_proportion = |j, c| proportions[(c, original_indices[samples.start + j])];
                let weights = Matrix::from_fn(samples.len(), tile.len(), get_proportion);
                // A NaN in the methylomes propagates to the residuals.
                let mut fitted = Matrix::zeros(n, samples.len());
                add_complete_row_products(&mut fitted, &tile, weights.values());
                for (j, fitted) in samples.zip(fitted.columns()) {
                    add_squared_residuals(squares, counts, y[j], fitted, multiplicities[j]);
                }
            }
        }
        Ok(sums)
    })
}

#[inline(always)]
fn add_squared_residuals(
    squares: &mut [f64],
    counts: &mut [f64],
    y: &[f64],
    fitted: &[f64],
    multiplicity: f64,
) {
    run_vectorized(
        #[inline(always)]
        || {
            let residuals = y.iter().zip(fitted).map(|(y, fitted)| y - fitted);
            for ((square, count), residual) in squares.iter_mut().zip(counts).zip(residuals) {
                *square += multiplicity * zero_if_missing(residual * residual);
                *count += if residual.is_nan() { 0.0 } else { multiplicity };
            }
        },
    );
}

/// The deviance per sample of `tested`, or of `fitted` if `tested` is `None`, under each CpG's
/// residual variance in `fitted`. `min_rss` is a lower bound on each residual sum of squares.
/// Duplicates of a sample in `fitted` must have the same proportions.
pub fn compute_deviance(
    fitted: &View,
    methylomes: &Matrix,
    proportions: &Matrix,
    tested: Option<&View>,
    min_rss: f64,
    job: &Job,
) -> Result<f64> {
    check_length("fitted.nrows", fitted.nrows(), methylomes.nrows())?;
    if let Some(tested) = tested {
        check_length("tested.nrows", tested.nrows(), methylomes.nrows())?;
    }
    check_length("proportions.nrows", proportions.nrows(), methylomes.ncols())?;
    check_length("proportions.ncols", proportions.ncols(), fitted.ncols())?;
    check_count("methylomes.ncols", methylomes.ncols(), 1..=usize::MAX)?;
    fitted.validate(job)?;
    let tested = tested.map(|y| FactorizationData::new(y.clone(), job)).transpose()?;
    Ok(compute_deviances(fitted, &[(methylomes, proportions)], tested.as_ref(), min_rss, job)?[0])
}

fn compute_deviances(
    fitted: &View,
    fits: &[FactorPair],
    tested: Option<&FactorizationData>,
    min_rss: f64,
    job: &Job,
) -> Result<Vec<f64>> {
    let training_sums = compute_row_rss(fitted, fits, job)?;
    let test_sums = match tested {
        Some(data) => {
            let iter_methylomes = || fits.iter().map(|&(methylomes, _)| methylomes);
            let proportions = job
                .map(data.prepare_methylomes(iter_methylomes(), job)?, |methylomes| {
                    data.fit_proportions(&methylomes, Constraint::SumAtMostOne, job)
                })?;
            compute_row_rss(&data.y, &iter_methylomes().zip(&proportions).collect::<Vec<_>>(), job)?
        }
        None => training_sums.clone(),
    };
    let sample_count = tested.map_or(fitted, |data| &data.y).ncols() as f64;
    job.map(0..fits.len(), |fit| {
        let (rss_column, count_column) = (2 * fit, 2 * fit + 1);
        let compute_term = |i: usize| {
            let variance =
                training_sums[(i, rss_column)].max(min_rss) / training_sums[(i, count_column)];
            test_sums[(i, count_column)] * (TAU * variance).ln()
                + test_sums[(i, rss_column)] / variance
        };
        let observed_rows =
            (0..training_sums.nrows()).filter(|&i| training_sums[(i, count_column)] > 0.0);
        Ok(observed_rows.map(compute_term).sum::<f64>() / sample_count)
    })
}

/// Returns a draw × start matrix of the out-of-bag deviance after refitting each of `starts` to
/// each of `draws`. A draw with no out-of-bag sample gives NaN.
pub fn bootstrap_deviances(
    y: &View,
    starts: &[Matrix],
    draws: &[Vec<usize>],
    settings: &FactorizationSettings,
    min_rss: f64,
    job: &Job,
) -> Result<Matrix> {
    check_indices("draws", draws.iter().flatten(), y.ncols())?;
    y.validate(job)?;
    let refit_draw = |draw: &Vec<usize>| {
        let mut is_drawn = vec![false; y.ncols()];
        draw.iter().for_each(|&j| is_drawn[j] = true);
        let out_of_bag =
            y.select_columns(&(0..y.ncols()).filter(|&j| !is_drawn[j]).collect::<Vec<_>>());
        let (data, out_of_bag) = (
            FactorizationData::new(y.select_columns(draw), job)?,
            FactorizationData::new(out_of_bag, job)?,
        );
        let refits =
            fit_starts(&data, starts, &Matrix::default(), settings, job, || job.check_cancelled())?;
        let fits: Vec<_> = refits.iter().map(|fit| (&fit.methylomes, &fit.proportions)).collect();
        job.record_step()?;
        compute_deviances(&data.y, &fits, Some(&out_of_bag), min_rss, job)
    };
    // Each draw keeps all its fits in memory, so `MAX_CONCURRENT_CPGS` limits the concurrent draws.
    // With many CpGs, one draw uses every thread.
    let mut rows = vec![];
    for draws in draws.chunks(MAX_CONCURRENT_CPGS.div_ceil(y.nrows().max(1))) {
        rows.extend(job.map(draws, refit_draw)?);
    }
    Ok(Matrix::from_fn(draws.len(), starts.len(), |r, k| rows[r][k]))
}
