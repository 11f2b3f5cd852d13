//! Linear ν-support-vector regression with cost 1 on standardised data, as in CIBERSORT.
//!
//! The primal has only `type_count + 2` variables, so an interior-point method solves it to full
//! precision in about 12 Newton steps.

use super::estimator::Estimator;
use super::regression::Regression;
use super::robust::append_intercept;
use super::sample::SampleData;
use super::sample::{ObservedRows, clip_and_rescale};
use super::status::{Convergence, FitStatus};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::gram::Basis;
use crate::algebra::products::{add_column_products, add_row_products, compute_cross_product};
use crate::algebra::simd::zero_if_missing;
use crate::algebra::simd::{add_scaled, dot, run_vectorized};
use crate::{Job, Matrix, Result};
use std::sync::Arc;

/// The tolerance on the mean complementarity; below it, the Newton systems lose precision.
const GAP_TOLERANCE: f64 = 1e-10;
const MAX_ITERATIONS: usize = 100;

#[derive(Clone)]
pub(super) struct Svr<'a> {
    types: &'a Basis,
    intercept_basis: Arc<Basis>,
    nu: &'a [f64],
    job: &'a Job,
}

impl<'a> Svr<'a> {
    pub fn new(types: &'a Basis, nu: &'a [f64], job: &'a Job) -> Self {
        Self {
            types,
            intercept_basis: Arc::new(append_intercept(&types.columns, |_| 1.0)),
            nu,
            job,
        }
    }
}

impl Estimator for Svr<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        fit_svr(&sample.select_observed_rows(&self.types.columns), self.nu, x, self.job)
    }

    /// Outside the ε-tube the loss is the absolute residual, so the variance is approximately that
    /// of a median regression. Regressing the sample on the mixture recovers the offset and scale
    /// that standardisation removed.
    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_> {
        let base = Regression::from_types(&self.intercept_basis, sample, x);
        let get_indicator = |i: usize| zero_if_missing(0.0 * sample.values[i] + 1.0);
        let compute_entry = |i, j| get_indicator(i) * if j == 0 { base.fitted[i] } else { 1.0 };
        let line = Basis::new(Matrix::from_fn(self.types.len(), 2, compute_entry));
        let mut coefficients = line.compute_products(sample.values);
        Cholesky::from_gram(&line.gram).solve(&mut coefficients);
        let fitted = line.combine_columns(&coefficients);
        Regression {
            penalties: vec![0.0],
            dispersion: Some(sample.compute_median_dispersion(&fitted)),
            total: Some(coefficients[0].max(1e-9)),
            fitted,
            ..base
        }
    }
}

fn fit_svr(sample: &ObservedRows, nu: &[f64], x: &mut [f64], job: &Job) -> Result<FitStatus> {
    let Some(problem) = SvrProblem::new(sample) else {
        return Ok(Convergence::NothingPositive.into());
    };
    let mut best = (Convergence::NothingPositive.into(), f64::INFINITY);
    for (choice, &nu) in nu.iter().enumerate() {
        let (mut weights, converged) = run_vectorized(
            #[inline(always)]
            || problem.minimise_objective(nu, job),
        )?;
        weights.truncate(x.len());
        if clip_and_rescale(&mut weights).is_none() {
            continue;
        }
        let mut fitted = Matrix::zeros(sample.response.len(), 1);
        add_row_products(&mut fitted, &sample.design.columns(), &weights);
        let residuals = fitted.values().iter().zip(&sample.response).zip(&sample.sqrt_weights);
        let error: f64 =
            residuals.map(|((f, y), sqrt_weight)| (sqrt_weight * (f - y)).powi(2)).sum();
        if error < best.1 {
            best = (FitStatus { choice, ..Convergence::from_convergence(converged).into() }, error);
            x.copy_from_slice(&weights);
        }
    }
    Ok(best.0)
}

fn standardise_values(values: &[f64]) -> Option<Vec<f64>> {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let sd = (values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt();
    (sd > 1e-12).then(|| values.iter().map(|v| (v - mean) / sd).collect())
}

/// Minimise `½‖w‖² + νε Σc + Σ cᵢ max(0, aᵢᵀz − tᵢ)` over `z = (w, intercept, ε)`. Each CpG gives
/// two hinge loss terms, one for each side of the ε-tube.
struct SvrProblem {
    hinges: Matrix,
    targets: Vec<f64>,
    costs: Vec<f64>,
}

/// An interior-point iterate. For each hinge it holds the multiplier, its complement
/// `cost − multiplier`, the excess, and the slack of `aᵀz − t ≤ excess`. All stay positive.
#[derive(Clone)]
struct SvrIterate {
    z: Vec<f64>,
    multiplier: Vec<f64>,
    complement: Vec<f64>,
    excess: Vec<f64>,
    slack: Vec<f64>,
}

impl SvrIterate {
    #[inline(always)]
    fn apply_step(&mut self, length: f64, step: &Self) {
        add_scaled(&mut self.z, length, &step.z);
        add_scaled(&mut self.multiplier, length, &step.multiplier);
        add_scaled(&mut self.complement, length, &step.complement);
        add_scaled(&mut self.excess, length, &step.excess);
        add_scaled(&mut self.slack, length, &step.slack);
    }

    #[inline(always)]
    fn compute_gap(&self) -> f64 {
        (dot(&self.multiplier, &self.slack) + dot(&self.complement, &self.excess))
            / (2 * self.complement.len()) as f64
    }

    /// Returns the maximum multiple of `step`, at most 1, that keeps the hinge variables
    /// non-negative.
    #[inline(always)]
    fn compute_max_step_length(&self, step: &Self) -> f64 {
        // Positive floats have the same order as their bits, and an integer maximum vectorises.
        let find_max_decrease = |values: &[f64], changes: &[f64]| {
            values
                .iter()
                .zip(changes)
                .fold(1f64.to_bits() as i64, |max, (v, c)| max.max((-c / v).to_bits() as i64))
        };
        let max_decrease = find_max_decrease(&self.multiplier, &step.multiplier)
            .max(find_max_decrease(&self.complement, &step.complement))
            .max(find_max_decrease(&self.excess, &step.excess))
            .max(find_max_decrease(&self.slack, &step.slack));
        1.0 / f64::from_bits(max_decrease as u64)
    }
}

impl SvrProblem {
    fn new(sample: &ObservedRows) -> Option<Self> {
        let (n, k) = (sample.response.len(), sample.design.ncols());
        let response = standardise_values(&sample.response)?;
        let standardise_column =
            |j| standardise_values(sample.design.column(j)).unwrap_or_else(|| vec![0.0; n]);
        let columns: Vec<_> = (0..k).map(standardise_column).chain([vec![1.0; n]]).collect();
        let get_signed_value =
            |values: &[f64], i: usize| if i < n { values[i] } else { -values[i - n] };
        Some(Self {
            hinges: Matrix::from_fn(2 * n, k + 2, |i, j| {
                columns.get(j).map_or(-1.0, |c| get_signed_value(c, i))
            }),
            targets: (0..2 * n).map(|i| get_signed_value(&response, i)).collect(),
            costs: sample
                .sqrt_weights
                .iter()
                .chain(&sample.sqrt_weights)
                .map(|sqrt_weight| sqrt_weight * sqrt_weight)
                .collect(),
        })
    }

    /// Runs Mehrotra's predictor-corrector method from a point that satisfies all linear
    /// constraints. Returns `z` and whether the method converged.
    #[inline(always)]
    fn minimise_objective(&self, nu: f64, job: &Job) -> Result<(Vec<f64>, bool)> {
        let (n, variable_count) = (self.targets.len(), self.hinges.ncols());
        let mut point = SvrIterate {
            z: vec![0.0; variable_count],
            multiplier: self.costs.iter().map(|c| 0.5 * nu * c).collect(),
            complement: self.costs.iter().map(|c| (1.0 - 0.5 * nu) * c).collect(),
            excess: self.targets.iter().map(|t| 0.5 + f64::max(-t, 0.0)).collect(),
            slack: self.targets.iter().map(|t| 0.5 + f64::max(*t, 0.0)).collect(),
        };
        let (mut step, mut trial) = (point.clone(), point.clone());
        let (mut scaled, mut factor) = (self.hinges.clone(), Cholesky::default());
        let (mut scaling, mut target_products) = (vec![0.0; n], [vec![0.0; n], vec![0.0; n]]);
        for _ in 0..MAX_ITERATIONS {
            job.check_cancelled()?;
            let gap = point.compute_gap();
            if gap < GAP_TOLERANCE {
                break;
            }
            for (i, scaling) in scaling.iter_mut().enumerate() {
                *scaling = 1.0
                    / (point.excess[i] / point.complement[i]
                        + point.slack[i] / point.multiplier[i]);
            }
            for j in 0..variable_count {
                let entries = self.hinges.column(j).iter().zip(&scaling);
                scaled.column_mut(j).iter_mut().zip(entries).for_each(|(s, (a, d))| *s = a * d);
            }
            let normal = compute_cross_product(&self.hinges, &scaled);
            factor.factorize_matrix(variable_count, |i, j| {
                normal[(i, j)] + f64::from(i == j && i < variable_count - 2)
            });

            target_products.iter_mut().for_each(|target| target.fill(0.0));
            self.compute_newton_step(&point, &target_products, &scaling, &factor, &mut step);
            trial.clone_from(&point);
            trial.apply_step(point.compute_max_step_length(&step), &step);
            let centre = gap * (trial.compute_gap() / gap).powi(3);
            for (target, (a, b)) in target_products
                .iter_mut()
                .zip([(&step.multiplier, &step.slack), (&step.complement, &step.excess)])
            {
                target
                    .iter_mut()
                    .zip(a)
                    .zip(b)
                    .for_each(|((target, a), b)| *target = centre - a * b);
            }
            self.compute_newton_step(&point, &target_products, &scaling, &factor, &mut step);
            point.apply_step(0.995 * point.compute_max_step_length(&step), &step);
        }
        let converged = point.compute_gap() < GAP_TOLERANCE;
        Ok((point.z, converged))
    }

    /// Writes to `step` the Newton step towards `multiplier × slack = target_products[0]` and
    /// `complement × excess = target_products[1]`.
    #[inline(always)]
    fn compute_newton_step(
        &self,
        point: &SvrIterate,
        target_products: &[Vec<f64>; 2],
        scaling: &[f64],
        factor: &Cholesky,
        step: &mut SvrIterate,
    ) {
        let (n, columns) = (scaling.len(), self.hinges.columns());
        for i in 0..n {
            step.slack[i] = target_products[0][i] / point.multiplier[i] - point.slack[i];
            step.excess[i] = target_products[1][i] / point.complement[i] - point.excess[i];
            step.complement[i] = scaling[i] * (step.excess[i] - step.slack[i]);
        }
        step.z.fill(0.0);
        add_column_products(&mut step.z, &columns, &[&step.complement]);
        factor.solve(&mut step.z);
        let mut hinge_changes = Matrix::zeros(n, 1);
        add_row_products(&mut hinge_changes, &columns, &step.z);
        for (i, hinge_changes) in hinge_changes.values().iter().enumerate() {
            let change = scaling[i] * hinge_changes - step.complement[i];
            (step.multiplier[i], step.complement[i]) = (change, -change);
            step.slack[i] -= point.slack[i] / point.multiplier[i] * change;
            step.excess[i] += point.excess[i] / point.complement[i] * change;
        }
    }
}
