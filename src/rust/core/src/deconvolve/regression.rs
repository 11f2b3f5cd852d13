//! Residual summaries and variances, computed from any estimator's equivalent weighted regression.

use super::sample::SampleData;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::gram::Basis;
use crate::algebra::products::compute_cross_product;
use crate::algebra::simd::{dot, zero_if_missing};
use crate::{Matrix, View};
use std::borrow::Cow;

/// The weighted regression that an estimator solves, or its local approximation at the solution.
pub(super) struct Regression<'a> {
    /// The cell type columns, followed by any nuisance terms.
    pub basis: Cow<'a, Basis>,
    /// The ridge penalty on each nuisance term's coefficient.
    pub penalties: Vec<f64>,
    /// Each CpG's weight, or `None` if all weights are equal.
    pub weights: Option<Vec<f64>>,
    /// The fitted betas.
    pub fitted: Vec<f64>,
    /// The variance at unit weight. `None` to use the residual mean square.
    pub dispersion: Option<f64>,
    /// The sum of the type coefficients, if the proportions are normalised by it.
    pub total: Option<f64>,
}

/// Summary statistics of a sample's residuals.
#[derive(Debug, Clone, Copy)]
pub struct ResidualSummary {
    /// The residual degrees of freedom of the variance estimates.
    pub df: f64,
    pub rmse: f64,
    /// The squared correlation of the observed and fitted values; NaN if either is constant.
    pub r_squared: f64,
}

impl ResidualSummary {
    pub(super) const MISSING: Self = Self { df: f64::NAN, rmse: f64::NAN, r_squared: f64::NAN };
}

#[derive(Debug, Clone)]
pub struct Sensitivity {
    /// The covariance of the proportions under independent noise of variance 1 at unit weight.
    pub covariance: Matrix,
    /// A departure × cell type matrix of the squared error minus its expectation under independent
    /// noise.
    pub excess_errors: Matrix,
}

impl<'a> Regression<'a> {
    /// Builds the regression on `types` alone, weighted by coverage if `sample` has any.
    pub fn from_types(types: &'a Basis, sample: &SampleData, x: &[f64]) -> Self {
        Self {
            basis: Cow::Borrowed(types),
            penalties: vec![],
            weights: sample.coverage.map(<[f64]>::to_vec),
            fitted: types.combine_columns(x),
            dispersion: None,
            total: None,
        }
    }

    fn count_types(&self) -> usize {
        self.basis.column_count() - self.penalties.len()
    }

    /// Returns the residual degrees of freedom of `sample`, or NaN if they are not positive. A
    /// penalised term is not counted as a parameter, since its penalty acts as an observation.
    fn compute_df(&self, sample: &SampleData) -> f64 {
        let parameter_count =
            self.count_types() + self.penalties.iter().filter(|&&penalty| penalty == 0.0).count();
        if sample.count_observed_rows() > parameter_count {
            (sample.count_observed_rows() - parameter_count) as f64
        } else {
            f64::NAN
        }
    }

    /// Returns `BᵀWB` with the penalties added to its diagonal.
    fn compute_information(&self, sample: &SampleData) -> Matrix {
        let mut gram = self.basis.gram.clone();
        match &self.weights {
            Some(weights) => self.basis.compute_weighted_gram(sample.values, weights, &mut gram),
            None => self.basis.compute_gram_excluding_rows(sample.missing, &mut gram),
        }
        (self.count_types()..)
            .zip(&self.penalties)
            .for_each(|(j, penalty)| gram[(j, j)] += penalty);
        gram
    }

    /// The weighted sum of squares of `residuals`, and their weighted products with the basis.
    fn project_residuals(&self, residuals: &[f64]) -> (f64, Vec<f64>) {
        let weighted: Vec<f64> = match &self.weights {
            Some(weights) => residuals.iter().zip(weights).map(|(r, w)| r * w).collect(),
            None => residuals.to_vec(),
        };
        let squares = residuals.iter().zip(&weighted).map(|(r, wr)| zero_if_missing(r * wr)).sum();
        (squares, self.basis.compute_products(&weighted))
    }

    /// Returns a term × sum matrix of the derivatives of each sum of proportions (a column of
    /// `sums`) with respect to `BᵀWy`.
    fn compute_influence(&self, factor: &Cholesky, x: &[f64], sums: &Matrix) -> Matrix {
        let compute_derivative = |term: usize, j: usize| match self.total {
            _ if term >= x.len() => 0.0,
            Some(total) => (sums[(term, j)] - dot(sums.column(j), x)) / total,
            None => sums[(term, j)],
        };
        let mut influence =
            Matrix::from_fn(self.basis.column_count(), sums.ncols(), compute_derivative);
        (0..sums.ncols()).for_each(|j| factor.solve(influence.column_mut(j)));
        influence
    }

    /// Returns the sandwich covariance per unit of dispersion. The penalties have no sampling
    /// variance, so they are subtracted from `information`.
    fn compute_covariance(&self, mut information: Matrix, influence: &Matrix) -> Matrix {
        let penalties = (self.count_types()..).zip(&self.penalties);
        penalties.for_each(|(j, penalty)| information[(j, j)] -= penalty);
        compute_cross_product(influence, &compute_cross_product(&information, influence))
    }

    /// Returns the residual summary and the covariance of the linear combinations of the
    /// proportions in the columns of `sums`.
    pub fn compute_diagnostics(
        &self,
        sample: &SampleData,
        x: &[f64],
        sums: &Matrix,
    ) -> (ResidualSummary, Matrix) {
        let (k, df, information) =
            (self.count_types(), self.compute_df(sample), self.compute_information(sample));
        let residuals: Vec<f64> =
            sample.values.iter().zip(&self.fitted).map(|(y, f)| y - f).collect();
        let dispersion = self.dispersion.unwrap_or_else(|| {
            // Exclude the sum of squares that the nuisance terms explain: it is not per-CpG noise.
            let ((squares, mut products), mut nuisance_factor) =
                (self.project_residuals(&residuals), Cholesky::default());
            nuisance_factor
                .factorize_matrix(self.penalties.len(), |i, j| information[(k + i, k + j)]);
            nuisance_factor.substitute_forward(&mut products[k..]);
            (squares - nuisance_factor.compute_inner_product(&products[k..], &products[k..]))
                .max(0.0)
                / df
        });
        let influence = self.compute_influence(&Cholesky::from_gram(&information), x, sums);
        let mut covariance = self.compute_covariance(information, &influence);
        covariance.values_mut().iter_mut().for_each(|value| *value *= dispersion);
        (summarise_residuals(sample, &self.fitted, df), covariance)
    }

    pub fn compute_sensitivity(
        &self,
        sample: &SampleData,
        x: &[f64],
        departures: &View,
    ) -> Sensitivity {
        let (information, df) =
            (self.compute_information(sample), self.compute_df(sample).max(1.0));
        let factor = Cholesky::from_gram(&information);
        let influence = self.compute_influence(&factor, x, &Matrix::identity(x.len()));
        let covariance = self.compute_covariance(information, &influence);
        let mut excess_errors = Matrix::zeros(departures.ncols(), self.count_types());
        for d in 0..departures.ncols() {
            let (squares, products) = self.project_residuals(departures.column(d));
            let mut coefficients = products.clone();
            factor.solve(&mut coefficients);
            let residual_variance = (squares - dot(&coefficients, &products)).max(0.0) / df;
            for j in 0..self.count_types() {
                let error = dot(influence.column(j), &products);
                excess_errors[(d, j)] = error * error - residual_variance * covariance[(j, j)];
            }
        }
        Sensitivity { covariance, excess_errors }
    }
}

pub(super) fn summarise_residuals(sample: &SampleData, fitted: &[f64], df: f64) -> ResidualSummary {
    let (mut y, mut f, mut yy, mut ff, mut yf, mut squares) = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    for (value, fit) in sample.values.iter().zip(fitted).filter(|(value, _)| !value.is_nan()) {
        (y, f, squares) = (y + value, f + fit, squares + (value - fit).powi(2));
        (yy, ff, yf) = (yy + value * value, ff + fit * fit, yf + value * fit);
    }
    let n = sample.count_observed_rows() as f64;
    let (yy, ff, yf) = (yy - y * y / n, ff - f * f / n, yf - y * f / n);
    ResidualSummary {
        df,
        rmse: (squares / n).sqrt(),
        r_squared: if yy.min(ff) > 1e-10 { yf * yf / (yy * ff) } else { f64::NAN },
    }
}
