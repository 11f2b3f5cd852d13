//! The noise model: the covariance of a mixture's betas around a library's means, for donors
//! outside the library.
//!
//! The covariance is `D + UUᵀ`. The diagonal `D` holds each CpG's biological and measurement
//! variance, and the loadings `U` hold the factors that are shared across CpGs.

use super::checks::check_positive;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::compute_median;
use crate::algebra::decomposition::{compute_eigen, multiply_matrices};
use crate::algebra::distances::compute_gram;
use crate::algebra::gram::Basis;
use crate::algebra::groups::Groups;
use crate::algebra::products::add_row_products;
use crate::algebra::simd::zero_if_missing;
use crate::algebra::special::{inverse_trigamma, trigamma};
use crate::{Job, Matrix, Result, View, check_length};
use statrs::function::gamma::digamma;

/// Degrees of freedom of the prior that shrinks a cell type's variance towards the variances of the
/// other types at the same CpG.
const TYPE_PRIOR_DF: f64 = 20.0;
const MAX_FACTORS: usize = 20;
/// The number of bins in the piecewise-constant mean-variance trend.
const BIN_COUNT: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub struct NoiseModel {
    /// A CpG × cell type matrix of the between-donor variance of the betas around the reference
    /// means.
    pub variances: Matrix,
    /// `U`, a CpG × factor matrix of loadings.
    pub loadings: Matrix,
    /// The measurement variance.
    pub floor: f64,
}

/// Returns the expected squared proportion of one of `type_count` cell types under a uniform
/// Dirichlet distribution.
fn compute_mean_squared_proportion(type_count: usize) -> f64 {
    2.0 / (type_count * (type_count + 1)) as f64
}

impl NoiseModel {
    /// Estimates the model from the `sorted` samples and their type `means`, which must not be NaN.
    pub fn from_sorted_samples(
        sorted: &View,
        groups: &Groups,
        means: &Matrix,
        floor: f64,
        job: &Job,
    ) -> Result<Self> {
        groups.check_sample_count(sorted)?;
        let (m, k) = (means.nrows(), means.ncols());
        check_length("sorted.nrows", sorted.nrows(), m)?;
        check_length("groups.len", groups.len(), k)?;
        let mean_square = compute_mean_squared_proportion(k);
        let (mut counts, mut squares) = (Matrix::zeros(m, k), Matrix::zeros(m, k));
        let mut residuals = Matrix::zeros(m, sorted.ncols());
        for (g, members) in groups.members.iter().enumerate() {
            let size = members.len() as f64;
            let scale = (mean_square * (1.0 + 1.0 / size) / (size - 1.0).max(1.0)).sqrt();
            for &j in members {
                for (i, value) in sorted.column(j).iter().enumerate() {
                    let residual = zero_if_missing(value - means[(i, g)]);
                    counts[(i, g)] += f64::from(!value.is_nan());
                    squares[(i, g)] += residual * residual;
                    residuals[(i, j)] = scale * residual;
                }
            }
        }
        let df = Matrix::from_fn(m, k, |i, g| counts[(i, g)] - 1.0);
        let moderated = moderate_variances_by_type(&squares, &df, means);
        // The prediction variance is the between-donor variance plus the variance of the mean.
        let variances =
            Matrix::from_fn(m, k, |i, g| moderated[(i, g)] * (1.0 + 1.0 / counts[(i, g)]));
        let standard_deviations: Vec<f64> = (0..m)
            .map(|i| (mean_square * (0..k).map(|g| variances[(i, g)]).sum::<f64>()).sqrt())
            .collect();
        let loadings =
            estimate_shared_factors(&residuals, &standard_deviations, sorted.ncols() - k, job)?;
        Ok(Self { variances, loadings, floor })
    }

    pub(crate) fn check_dimensions(&self, means: &Matrix) -> Result<()> {
        check_length("noise.variances.nrows", self.variances.nrows(), means.nrows())?;
        check_length("noise.variances.ncols", self.variances.ncols(), means.ncols())?;
        check_length("noise.loadings.nrows", self.loadings.nrows(), means.nrows())?;
        check_positive("noise.floor", self.floor)
    }

    fn compute_diagonal_from_squares(&self, squares: &[f64]) -> Vec<f64> {
        let mut diagonal = Matrix::filled(self.variances.nrows(), 1, self.floor);
        add_row_products(&mut diagonal, &self.variances.columns(), squares);
        diagonal.into_values()
    }

    /// Returns `D` for a mixture with `proportions`.
    pub(super) fn compute_diagonal(&self, proportions: &[f64]) -> Vec<f64> {
        self.compute_diagonal_from_squares(&proportions.iter().map(|w| w * w).collect::<Vec<_>>())
    }

    /// Returns the expectation of `D` under a uniform distribution of the proportions.
    pub(crate) fn compute_mean_diagonal(&self) -> Vec<f64> {
        let k = self.variances.ncols();
        self.compute_diagonal_from_squares(&vec![compute_mean_squared_proportion(k); k])
    }

    /// Concatenates `means` and the loadings, and divides each row by its expected standard
    /// deviation. With the factor scores as additional parameters, each row's outer product is one
    /// CpG's Fisher information.
    pub(crate) fn whiten_design(&self, means: &Matrix) -> Result<Basis> {
        self.check_dimensions(means)?;
        let (design, diagonal) =
            (means.concat_columns(&self.loadings), self.compute_mean_diagonal());
        let compute_entry = |i: usize, j| design[(i, j)] / diagonal[i].sqrt();
        Ok(Basis::new(Matrix::from_fn(design.nrows(), design.ncols(), compute_entry)))
    }

    /// Returns the posterior covariance of the proportions and factor scores, given the rows
    /// `members` of [`Self::whiten_design`]. The prior variance of every parameter is 1.
    pub(crate) fn compute_posterior_covariance(
        whitened: &Basis,
        members: impl Iterator<Item = usize>,
    ) -> Matrix {
        let mut information = Matrix::identity(whitened.column_count());
        whitened.add_rows(&mut information, members.map(|i| (i, 1.0)));
        Cholesky::from_gram(&information).compute_inverse()
    }

    /// Returns the predicted variance of each proportion under generalised least squares on
    /// `means`.
    pub fn predict_variances(&self, means: &Matrix) -> Result<Vec<f64>> {
        let covariance =
            Self::compute_posterior_covariance(&self.whiten_design(means)?, 0..means.nrows());
        Ok((0..means.ncols()).map(|g| covariance[(g, g)]).collect())
    }
}

/// Shrinks the variances `squares / df` towards the product of a trend in `means`, a per-type scale
/// and a per-CpG scale, which are estimated in that order.
fn moderate_variances_by_type(squares: &Matrix, df: &Matrix, means: &Matrix) -> Matrix {
    let (m, k) = (means.nrows(), means.ncols());
    let get_bin =
        |mean: f64| (BIN_COUNT as f64 * mean).ceil().clamp(1.0, BIN_COUNT as f64) as usize - 1;
    let (mut bin_squares, mut bin_df) = ([0.0; BIN_COUNT], [0.0; BIN_COUNT]);
    for ((&mean, squares), df) in means.values().iter().zip(squares.values()).zip(df.values()) {
        bin_squares[get_bin(mean)] += squares;
        bin_df[get_bin(mean)] += df;
    }
    let total_df = bin_df.iter().sum::<f64>().max(1.0);
    let overall = (bin_squares.iter().sum::<f64>() / total_df).max(1e-12);
    let get_bin_variance = |i, g| {
        let bin_index = get_bin(means[(i, g)]);
        (bin_squares[bin_index] + overall) / (bin_df[bin_index] + 1.0)
    };
    let compute_type_scale = |g| {
        let compute_mean = |term: &dyn Fn(usize) -> f64| (0..m).map(term).sum::<f64>() / m as f64;
        (compute_mean(&|i| squares[(i, g)] / get_bin_variance(i, g)) + 2.0)
            / (compute_mean(&|i| df[(i, g)]) + 2.0)
    };
    let type_scales: Vec<f64> = (0..k).map(compute_type_scale).collect();
    let trend = Matrix::from_fn(m, k, |i, g| get_bin_variance(i, g) * type_scales[g]);
    let sum_cpg = |i| {
        let relative = (0..k).map(|g| squares[(i, g)] / trend[(i, g)]).sum();
        (relative, (0..k).map(|g| df[(i, g)]).sum())
    };
    let cpg_scales = moderate_variances(&(0..m).map(sum_cpg).collect::<Vec<_>>());
    Matrix::from_fn(m, k, |i, g| {
        (squares[(i, g)] + TYPE_PRIOR_DF * cpg_scales[i] * trend[(i, g)])
            / (df[(i, g)] + TYPE_PRIOR_DF)
    })
}

/// Returns the posterior variances of Smyth (2004) from `sums`, which holds (sum of squares,
/// degrees of freedom) pairs. The prior is fitted to the first two moments of the log variances.
/// Every result is 1 if fewer than two variances are defined or all are 0.
fn moderate_variances(sums: &[(f64, f64)]) -> Vec<f64> {
    let defined = sums.iter().filter(|(_, df)| *df > 0.0);
    let mut variances: Vec<f64> = defined.clone().map(|(squares, df)| squares / df).collect();
    let n = variances.len() as f64;
    if n < 2.0 || variances.iter().all(|&variance| variance == 0.0) {
        return vec![1.0; sums.len()];
    }
    // Clamp variances of 0, whose logarithm is undefined.
    let min_variance =
        1e-5 * Some(compute_median(&mut variances)).filter(|&median| median > 0.0).unwrap_or(1.0);
    let floored = defined.map(|(squares, df)| ((squares / df).max(min_variance), df / 2.0));
    let logs: Vec<f64> =
        floored.clone().map(|(v, half_df)| (v * half_df).ln() - digamma(half_df)).collect();
    let centre = logs.iter().sum::<f64>() / n;
    let excess = logs.iter().map(|e| (e - centre).powi(2)).sum::<f64>() / (n - 1.0)
        - floored.clone().map(|(_, half_df)| trigamma(half_df)).sum::<f64>() / n;
    if excess <= 0.0 {
        return vec![floored.map(|(variance, _)| variance).sum::<f64>() / n; sums.len()];
    }
    let half_df = inverse_trigamma(excess);
    let prior_squares = 2.0 * (centre + digamma(half_df)).exp();
    sums.iter().map(|(squares, df)| (squares + prior_squares) / (df + 2.0 * half_df)).collect()
}

/// Estimates from `residuals` the loadings of factors shared across CpGs. Each factor keeps half of
/// the excess of its eigenvalue over the median eigenvalue, because the subsequent CpG selection
/// overfits to these estimates.
fn estimate_shared_factors(
    residuals: &Matrix,
    standard_deviations: &[f64],
    df: usize,
    job: &Job,
) -> Result<Matrix> {
    let (m, n) = (residuals.nrows(), residuals.ncols());
    let standardised = Matrix::from_fn(m, n, |i, j| residuals[(i, j)] / standard_deviations[i]);
    let decomposition = compute_eigen(compute_gram(&standardised.view(), job)?, job)?;
    let values = &decomposition.values[..df.min(m)];
    let median_eigenvalue = compute_median(&mut values.to_vec());
    let factor_count = values
        .iter()
        .take(MAX_FACTORS)
        .filter(|&&value| value > median_eigenvalue.max(1e-10))
        .count();
    let compute_weight = |j, f: usize| {
        decomposition.vectors[(j, f)] * (0.5 * (1.0 - median_eigenvalue / values[f])).sqrt()
    };
    multiply_matrices(&residuals.view(), &Matrix::from_fn(n, factor_count, compute_weight), job)
}
