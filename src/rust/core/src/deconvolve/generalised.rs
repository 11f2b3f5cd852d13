//! Generalised least squares, under the covariance `D + UUᵀ`.
//!
//! This is equivalent to a regression on the cell types and `U` with weights `1 / D` and a unit
//! ridge penalty on `U`'s coefficients. `D` depends on the proportions, so an initial fit is used
//! to compute it.

use super::estimator::Estimator;
use super::noise::NoiseModel;
use super::regression::Regression;
use super::sample::SampleData;
use super::sample::compute_read_variance;
use super::status::{Convergence, FitStatus};
use crate::algebra::gram::Basis;
use crate::algebra::select_nth_magnitude;
use crate::algebra::simd::dot;
use crate::algebra::solver::Solver;
use crate::{Constraint, Matrix, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// Degrees of freedom of the Student's t distribution of the residuals. The genotype of a donor
/// outside the reference gives a few CpGs residuals far larger than the variance of the sorted
/// samples predicts.
const RESIDUAL_DF: f64 = 10.0;
/// The median of the chi-squared distribution with 1 degree of freedom.
const CHI_SQUARED_MEDIAN: f64 = 0.454_936;

struct GlsModel<'a> {
    types: &'a Basis,
    noise: &'a NoiseModel,
    /// The cell type columns, followed by the factor loadings.
    basis: Basis,
    mean_diagonal: Vec<f64>,
    /// The Gram matrix of the initial fit for an array with no missing values.
    initial_gram: Matrix,
}

#[derive(Clone)]
pub(super) struct Generalised<'a> {
    model: Arc<GlsModel<'a>>,
    solver: Solver,
    /// The last sample's `D` before `inflate_diagonal()`. Using the inflated values, which
    /// down-weight large residuals, would underestimate the variance of the estimate.
    diagonal: Vec<f64>,
}

impl<'a> Generalised<'a> {
    pub fn new(types: &'a Basis, noise: &'a NoiseModel, constraint: Constraint) -> Result<Self> {
        noise.check_dimensions(&types.columns)?;
        let (basis, mean_diagonal) = (
            Basis::new(types.columns.concat_columns(&noise.loadings)),
            noise.compute_mean_diagonal(),
        );
        let mut initial_gram = basis.gram.clone();
        basis.compute_weighted_gram(
            &mean_diagonal,
            &compute_reciprocals(&mean_diagonal),
            &mut initial_gram,
        );
        let model = Arc::new(GlsModel { types, noise, basis, mean_diagonal, initial_gram });
        Ok(Self { model, solver: Solver::new(&types.gram, constraint), diagonal: vec![] })
    }

    fn solve_weighted_system(
        &mut self,
        sample: &SampleData,
        diagonal: &[f64],
        is_initial_gram_valid: bool,
        x: &mut [f64],
    ) {
        let GlsModel { basis, initial_gram, .. } = &*self.model;
        let weights = compute_reciprocals(diagonal);
        let mut gram = initial_gram.clone();
        if !is_initial_gram_valid {
            basis.compute_weighted_gram(sample.values, &weights, &mut gram);
        }
        (x.len()..basis.column_count()).for_each(|j| gram[(j, j)] += 1.0);
        let mut coefficients = basis.compute_weighted_products(sample.values, &weights);
        self.solver.solve_with_free_terms(&gram, &mut coefficients);
        x.copy_from_slice(&coefficients[..x.len()]);
    }
}

impl GlsModel<'_> {
    /// Returns `diagonal` inflated at CpGs where the standardised residual from `fitted` is large.
    fn inflate_diagonal(&self, diagonal: &[f64], sample: &SampleData, fitted: &[f64]) -> Vec<f64> {
        let compute_squared_z = |i: usize| {
            let loadings = &self.basis.rows.column(i)[self.types.column_count()..];
            (sample.values[i] - fitted[i]).powi(2) / (diagonal[i] + dot(loadings, loadings))
        };
        let squared_z_scores: Vec<f64> = (0..diagonal.len()).map(compute_squared_z).collect();
        let mut observed: Vec<f64> =
            squared_z_scores.iter().copied().filter(|s| !s.is_nan()).collect();
        let median_index = observed.len() / 2;
        let scale =
            (select_nth_magnitude(&mut observed, median_index).0 / CHI_SQUARED_MEDIAN).max(1e-3);
        diagonal
            .iter()
            .zip(squared_z_scores)
            .map(|(d, s)| d * (RESIDUAL_DF + s / scale) / (RESIDUAL_DF + 1.0))
            .collect()
    }
}

impl Estimator for Generalised<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        let initial_diagonal =
            add_sampling_variance(self.model.mean_diagonal.clone(), sample, |_| 0.5);
        self.solve_weighted_system(sample, &initial_diagonal, sample.is_complete_array(), x);
        let fitted = self.model.types.combine_columns(x);
        self.diagonal =
            add_sampling_variance(self.model.noise.compute_diagonal(x), sample, |i| fitted[i]);
        self.solve_weighted_system(
            sample,
            &self.model.inflate_diagonal(&self.diagonal, sample, &fitted),
            false,
            x,
        );
        Ok(Convergence::Converged.into())
    }

    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_> {
        Regression {
            basis: Cow::Borrowed(&self.model.basis),
            penalties: vec![1.0; self.model.noise.loadings.ncols()],
            weights: Some(compute_reciprocals(&self.diagonal)),
            ..Regression::from_types(self.model.types, sample, x)
        }
    }
}

fn compute_reciprocals(values: &[f64]) -> Vec<f64> {
    values.iter().map(|v| 1.0 / v).collect()
}

/// Adds the binomial sampling variance to `diagonal` if `sample` has coverage.
fn add_sampling_variance(
    mut diagonal: Vec<f64>,
    sample: &SampleData,
    get_mean: impl Fn(usize) -> f64,
) -> Vec<f64> {
    for (i, reads) in sample.coverage.unwrap_or_default().iter().enumerate() {
        diagonal[i] += compute_read_variance(get_mean(i)) / reads;
    }
    diagonal
}
