//! Estimates of the number of latent variables in a complete matrix of residuals.

use crate::algebra::decomposition::{compute_eigen, compute_eigenvalues, multiply_matrices};
use crate::algebra::distances::compute_gram;
use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::{ln, run_vectorized};
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result, View};

/// The AIC and BIC of each requested dimension; NaN if it is not below the rank of the data.
#[derive(Debug, Clone)]
pub struct InformationCriteria {
    pub aic: Vec<f64>,
    pub bic: Vec<f64>,
}

/// Returns the information criteria of Houseman et al. (2014) for each of `dimensions`, with a
/// separate variance for each row of `y`.
pub fn compute_information_criteria(
    y: &View,
    dimensions: &[usize],
    job: &Job,
) -> Result<InformationCriteria> {
    let (m, n) = (y.nrows(), y.ncols());
    let decomposition = compute_eigen(compute_gram(y, job)?, job)?;
    let rank = decomposition
        .values
        .iter()
        .filter(|&&value| value > 1e-12 * decomposition.values[0])
        .count();
    let max_dimension = dimensions.iter().copied().filter(|&k| k < rank).max().unwrap_or(0);
    let scores = multiply_matrices(
        y,
        &Matrix::from_fn(n, max_dimension, |i, j| decomposition.vectors[(i, j)]),
        job,
    )?;
    let tiles = job.map(split_into_chunks(0..m, TILE_HEIGHT), |rows| {
        let mut squares = vec![0.0; rows.len()];
        for column in y.slice_columns(rows) {
            run_vectorized(
                #[inline(always)]
                || squares.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * value),
            );
        }
        Ok(squares)
    })?;
    let mut residual_squares = tiles.concat();
    // A row of zeros has no residual at any dimension, and would make both criteria infinite.
    let min_squares = 1e-20 * residual_squares.iter().copied().fold(0.0, f64::max);
    let varying_rows: Vec<usize> = (0..m).filter(|&i| residual_squares[i] > min_squares).collect();
    let (row_count, column_count) = (varying_rows.len() as f64, n as f64);
    let mut deviances = vec![];
    for k in 0..=max_dimension {
        let compute_term = |&i: &usize| 1.0 + ln(residual_squares[i].max(1e-300) / column_count);
        deviances.push(column_count * varying_rows.iter().map(compute_term).sum::<f64>());
        if k < max_dimension {
            residual_squares
                .iter_mut()
                .zip(scores.column(k))
                .for_each(|(sum, score)| *sum -= score * score);
        }
    }
    let compute_criterion = |penalty: f64| {
        let penalise_deviance =
            |k: usize| deviances[k] + penalty * (row_count + k as f64 * (row_count + column_count));
        dimensions.iter().map(|&k| if k < rank { penalise_deviance(k) } else { f64::NAN }).collect()
    };
    Ok(InformationCriteria {
        aic: compute_criterion(2.0),
        bic: compute_criterion(column_count.ln()),
    })
}

/// The spectrum of the column correlation matrix, compared with that of noise (Teschendorff et al.
/// 2011).
#[derive(Debug, Clone, Default)]
pub struct NoiseSpectrum {
    /// The indices of the constant columns. If it is not empty, the other fields are empty.
    pub constant_columns: Vec<usize>,
    pub correlations: Matrix,
    pub eigenvalues: Vec<f64>,
    /// The minimum and maximum eigenvalue of noise under the Marchenko-Pastur distribution.
    pub noise_bounds: [f64; 2],
    /// The variance of the standardised values, which scales the Marchenko-Pastur distribution.
    pub variance: f64,
    /// The number of eigenvalues above the upper bound in `noise_bounds`.
    pub dimension: usize,
}

pub fn compute_noise_spectrum(y: &View, job: &Job) -> Result<NoiseSpectrum> {
    let (m, n) = (y.nrows() as f64, y.ncols());
    let means = job.map(0..n, |j| Ok(y.column(j).iter().sum::<f64>() / m))?;
    let products = compute_gram(y, job)?;
    let centre_product = |i: usize, j: usize| products[(i, j)] - m * means[i] * means[j];
    let constant_columns: Vec<usize> =
        (0..n).filter(|&j| centre_product(j, j) <= 1e-12 * m * means[j] * means[j]).collect();
    if !constant_columns.is_empty() {
        return Ok(NoiseSpectrum { constant_columns, ..NoiseSpectrum::default() });
    }
    let correlations = Matrix::from_fn(n, n, |i, j| {
        centre_product(i, j) / (centre_product(i, i).sqrt() * centre_product(j, j).sqrt())
            * (m - 1.0)
            / m
    });
    let eigenvalues = compute_eigenvalues(&correlations, job)?;
    let variance = n as f64 * (m - 1.0) / (m * n as f64 - 1.0);
    let noise_bounds =
        [-1.0, 1.0].map(|sign| variance * (1.0 + sign * (n as f64 / m).sqrt()).powi(2));
    let dimension = eigenvalues.iter().filter(|&&value| value > noise_bounds[1]).count();
    Ok(NoiseSpectrum {
        constant_columns,
        correlations,
        eigenvalues,
        noise_bounds,
        variance,
        dimension,
    })
}
