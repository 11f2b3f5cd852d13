//! Huber regression with an intercept. The scale estimate is the median absolute residual ÷ 0.6745.

use super::estimator::Estimator;
use super::median::MedianTracker;
use super::regression::Regression;
use super::sample::SampleData;
use super::sample::{NORMAL_MAD, clip_and_rescale};
use super::status::{Convergence, FitStatus};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::compute_median;
use crate::algebra::gram::Basis;
use crate::algebra::products::{add_column_products, add_row_products};
use crate::algebra::simd::{add_scaled, for_each_match, run_vectorized};
use crate::{Matrix, Result};
use std::sync::Arc;

/// Huber's constant for 95% efficiency under normal errors, in standard deviations.
pub(super) const HUBER_CONSTANT: f64 = 1.345;
/// `HUBER_CONSTANT` in units of the median absolute residual.
const MAD_THRESHOLD: f64 = HUBER_CONSTANT / NORMAL_MAD;
/// The convergence tolerance on a coefficient, far below the precision of an array.
const TOLERANCE: f64 = 1e-7;
/// The number of Newton steps before falling back to IRLS, which is slower but cannot cycle.
const MAX_NEWTON_STEPS: usize = 20;

#[derive(Clone)]
pub(super) struct Huber<'a> {
    types: &'a Basis,
    complete_basis: Arc<Basis>,
    iterations: usize,
    /// The last fit's unclipped type coefficients, followed by its intercept.
    coefficients: Vec<f64>,
    total: f64,
}

/// Returns `design` with an intercept column appended and row `i` multiplied by `scale(i)`.
pub(super) fn append_intercept(design: &Matrix, scale: impl Fn(usize) -> f64) -> Basis {
    let k = design.ncols();
    let compute_entry = |i, j| scale(i) * if j < k { design[(i, j)] } else { 1.0 };
    Basis::new(Matrix::from_fn(design.nrows(), k + 1, compute_entry))
}

impl<'a> Huber<'a> {
    pub fn new(types: &'a Basis, iterations: usize) -> Self {
        let complete_basis = Arc::new(append_intercept(&types.columns, |_| 1.0));
        Self { types, complete_basis, iterations, coefficients: vec![], total: 1.0 }
    }
}

impl Estimator for Huber<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        let fit = if sample.is_complete_array() {
            fit_huber(&self.complete_basis, sample.values, self.iterations)
        } else {
            let mut observed = sample.select_observed_rows(&self.types.columns);
            observed
                .response
                .iter_mut()
                .zip(&observed.sqrt_weights)
                .for_each(|(y, sqrt_weight)| *y *= sqrt_weight);
            let basis = append_intercept(&observed.design, |i| observed.sqrt_weights[i]);
            fit_huber(&basis, &observed.response, self.iterations)
        };
        let Some((coefficients, status)) = fit else { return Ok(Convergence::TooFewCpgs.into()) };
        x.copy_from_slice(&coefficients[..x.len()]);
        let Some(total) = clip_and_rescale(x) else {
            return Ok(Convergence::NothingPositive.into());
        };
        (self.coefficients, self.total) = (coefficients, total);
        Ok(status.into())
    }

    fn build_regression(&self, sample: &SampleData, _: &[f64]) -> Regression<'_> {
        let base = Regression::from_types(&self.complete_basis, sample, &self.coefficients);
        let absolute_residuals = sample.compute_absolute_residuals(&base.fitted);
        Regression {
            penalties: vec![0.0],
            dispersion: Some(compute_huber_dispersion(
                absolute_residuals,
                self.complete_basis.column_count(),
            )),
            total: Some(self.total),
            ..base
        }
    }
}

/// Returns Huber's asymptotic variance for a fit with `term_count` parameters: the variance of the
/// clipped `absolute_residuals` divided by the squared fraction that is not clipped.
pub(super) fn compute_huber_dispersion(mut absolute_residuals: Vec<f64>, term_count: usize) -> f64 {
    let (limit, n) =
        (MAD_THRESHOLD * compute_median(&mut absolute_residuals), absolute_residuals.len() as f64);
    let squares: f64 = absolute_residuals.iter().map(|residual| residual.min(limit).powi(2)).sum();
    let inlier_fraction =
        absolute_residuals.iter().filter(|&&residual| residual <= limit).count() as f64 / n;
    let df = n - term_count as f64;
    if df > 0.0 { squares / df / inlier_fraction.powi(2) } else { f64::NAN }
}

fn fit_huber(
    basis: &Basis,
    response: &[f64],
    iterations: usize,
) -> Option<(Vec<f64>, Convergence)> {
    let (columns, column_count) = (basis.columns.columns(), basis.column_count());
    let mut factor = Cholesky::from_gram(&basis.gram);
    if factor.rank() < column_count {
        return None;
    }
    let mut coefficients = vec![0.0; column_count];
    add_column_products(&mut coefficients, &columns, &[response]);
    factor.solve(&mut coefficients);

    let mut residuals = Matrix::from_fn(response.len(), 1, |i, _| response[i]);
    let (mut step, mut clipped) = (coefficients.clone(), response.to_vec());
    let (mut median, mut hessian) = (MedianTracker::default(), HuberHessian::new(basis));
    for iteration in 0..iterations {
        step.iter_mut().for_each(|v| *v = -*v);
        add_row_products(&mut residuals, &columns, &step);
        let residuals = residuals.values();
        let limit = MAD_THRESHOLD * median.compute_median_magnitude(residuals, residuals.len());
        if limit < 1e-14 {
            return Some((coefficients, Convergence::Converged));
        }
        run_vectorized(
            #[inline(always)]
            || clipped.iter_mut().zip(residuals).for_each(|(c, r)| *c = r.clamp(-limit, limit)),
        );
        step.fill(0.0);
        add_column_products(&mut step, &columns, &[&clipped]);
        // The first iterate is the least-squares fit, from which a Newton step may overshoot.
        let is_newton_step = (1..=MAX_NEWTON_STEPS).contains(&iteration);
        if !(is_newton_step && hessian.try_factor_newton_gram(residuals, limit, &mut factor)) {
            hessian.factor_irls_gram(residuals, limit, &mut factor);
        }
        factor.solve(&mut step);
        add_scaled(&mut coefficients, 1.0, &step);
        if step.iter().all(|absolute_change| absolute_change.abs() < TOLERANCE) {
            return Some((coefficients, Convergence::Converged));
        }
    }
    Some((coefficients, Convergence::Unconverged))
}

/// The weighted Gram matrix of a step. Only outlier rows differ from the unweighted matrix.
struct HuberHessian<'a> {
    basis: &'a Basis,
    outliers: Vec<usize>,
    gram: Matrix,
}

impl<'a> HuberHessian<'a> {
    fn new(basis: &'a Basis) -> Self {
        Self { basis, outliers: Vec::with_capacity(basis.len()), gram: basis.gram.clone() }
    }

    fn factor_weighted_gram(
        &mut self,
        residuals: &[f64],
        limit: f64,
        weight: impl Fn(f64) -> f64,
        factor: &mut Cholesky,
    ) {
        self.outliers.clear();
        for_each_match(residuals, |r| r.abs() > limit, |i| self.outliers.push(i));
        self.gram.values_mut().copy_from_slice(self.basis.gram.values());
        self.basis.add_rows(
            &mut self.gram,
            self.outliers.iter().map(|&i| (i, weight(residuals[i]) - 1.0)),
        );
        factor.factorize_matrix(self.basis.column_count(), |i, j| self.gram[(i, j)]);
    }

    fn factor_irls_gram(&mut self, residuals: &[f64], limit: f64, factor: &mut Cholesky) {
        self.factor_weighted_gram(residuals, limit, |r| limit / r.abs(), factor);
    }

    /// Writes to `factor` the factorisation of the Gram matrix without the rows whose absolute
    /// `residuals` exceed `limit`. Returns false if that matrix is ill-conditioned.
    fn try_factor_newton_gram(
        &mut self,
        residuals: &[f64],
        limit: f64,
        factor: &mut Cholesky,
    ) -> bool {
        let previous = factor.inverse_pivots().to_vec();
        self.factor_weighted_gram(residuals, limit, |_| 0.0, factor);
        factor
            .inverse_pivots()
            .iter()
            .zip(previous)
            .all(|(&current, previous)| current > 0.0 && current < 3.0 * previous)
    }
}
