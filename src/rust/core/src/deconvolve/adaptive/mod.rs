//! The default estimator, for a sample whose betas differ in scale from the library's.
//!
//! It fits `y ≈ Mc + a + d·f(1 − f) + e·f(1 − f)(1 − 2f)` with `c ≥ 0`. The proportions are `c`
//! divided by its sum, which is the sample's scale, and `f` is the mixture of the previous
//! iteration. The offset, the two curves and any noise factor scores are shrunk towards 0.
//!
//! A CpG's variance is the sum of the noise model's variance, the binomial variance, and an
//! estimated excess proportional to `0.05 + f(1 − f)`. Huber weights bound the influence of
//! outliers.
//!
//! A library may have several tables. They share `c`, and each has separate terms and a separate
//! residual variance. Each table's terms are eliminated separately, so the cost is linear in the
//! table count.
//!
//! The constants are rounded values, tuned on blood mixtures with several laboratories' libraries.

mod background;
mod table;

pub use background::is_background_identifiable;
pub(super) use table::PreparedTable;
pub use table::ReferenceTable;

use super::estimator::Estimator;
use super::noise::NoiseModel;
use super::regression::Regression;
use super::regression::{ResidualSummary, summarise_residuals};
use super::robust::compute_huber_dispersion;
use super::sample::{SampleData, clip_and_rescale};
use super::status::{Convergence, FitQuality, FitStatus};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::gram::Basis;
use crate::algebra::schur::SchurComplement;
use crate::algebra::simd::{dot, run_vectorized};
use crate::algebra::solver::Solver;
use crate::{Constraint, Matrix, Result, check_length};
use std::borrow::Cow;
use table::{Priors, ResidualSums, TableFit};

/// The prior standard deviations for one table. The slope term is omitted: it is the sum of `c`.
const SINGLE_TABLE_PRIORS: Priors = [0.01, 0.05, 0.1, 0.0, 0.0, 0.0];
const MULTIPLE_TABLE_PRIORS: Priors = [0.01, 0.05, 0.1, 0.1, 0.5, 0.5];
/// The prior standard deviations for `fit_background()`. The offset's prior is diffuse, so that a
/// shift in the betas is not attributed to a missing type.
const BACKGROUND_PRIORS: Priors = [0.05, 0.05, 0.05, 0.1, 0.1, 0.1];
/// The excess variance of the first iteration.
const INITIAL_EXCESS: f64 = 0.01;
/// The minimum excess variance with multiple tables, which have enough terms to interpolate a few
/// CpGs. For the same reason, each table's variance is shrunk towards the pooled variance with
/// weight `PRIOR_CPG_COUNT`.
const MIN_MULTIPLE_TABLE_EXCESS: f64 = 0.0025;
const PRIOR_CPG_COUNT: f64 = 10.0;
/// The convergence tolerance on a proportion: 0.02 percentage points.
const TOLERANCE: f64 = 2e-4;
/// The convergence tolerance with multiple tables: 0.1 percentage points, which is sufficient
/// because estimates from published tables differ by at least 1 percentage point.
const MULTIPLE_TABLE_TOLERANCE: f64 = 1e-3;
/// The previous iteration's Gram matrix is reused if the maximum change in a proportion is below
/// this threshold.
const MAX_REUSE_CHANGE: f64 = 0.02;
const MAX_ITERATIONS: usize = 200;
/// The number of iterations before damping starts, which stops oscillation of the curve terms.
const UNDAMPED_ITERATIONS: usize = 10;

/// Validates and preprocesses `tables`. If it is empty, `reference` is used as the only table.
pub(super) fn prepare_tables<'a>(
    reference: &Matrix,
    tables: &[ReferenceTable],
    noise: Option<&'a NoiseModel>,
) -> Result<Vec<PreparedTable<'a>>> {
    if noise.is_some() {
        // A noise model applies only to the reference's rows.
        check_length("tables.len", tables.len(), 0)?;
    }
    let mut tables = tables.to_vec();
    if tables.is_empty() {
        let [rows, columns] = [reference.nrows(), reference.ncols()].map(|n| (0..n).collect());
        tables.push(ReferenceTable { means: reference.clone(), rows, columns, weight: 1.0 });
    }
    tables.into_iter().map(|table| PreparedTable::new(table, reference, noise)).collect()
}

#[derive(Clone)]
pub(super) struct Adaptive<'a> {
    types: &'a Basis,
    has_tables: bool,
    /// The fits of the tables with observed CpGs in the current sample; the rest are `unused_fits`.
    fits: Vec<TableFit<'a>>,
    unused_fits: Vec<TableFit<'a>>,
    solver: Solver,
    /// The type coefficients `c`, and their information matrix.
    coefficients: Vec<f64>,
    information: Matrix,
}

/// Sums the normal equations in `parts` for `size` coefficients. A coefficient index of at least
/// `table.columns.len()` maps to column `table.means.ncols()`, the background.
#[inline(always)]
fn sum_equations<'a>(
    parts: impl Iterator<Item = (&'a ReferenceTable, &'a SchurComplement)>,
    size: usize,
) -> (Matrix, Vec<f64>) {
    let (mut gram, mut products) = (Matrix::zeros(size, size), vec![0.0; size]);
    for (table, reduction) in parts {
        let get_column_index =
            |j: usize| table.columns.get(j).copied().unwrap_or(table.means.ncols());
        for j in 0..size {
            products[j] += reduction.products[get_column_index(j)];
            (0..size).for_each(|i| {
                gram[(i, j)] += reduction.gram[(get_column_index(i), get_column_index(j))]
            });
        }
    }
    (gram, products)
}

impl<'a> Adaptive<'a> {
    pub fn new(types: &'a Basis, tables: &'a [PreparedTable<'a>], has_tables: bool) -> Self {
        Self {
            types,
            has_tables,
            fits: tables.iter().map(TableFit::new).collect(),
            unused_fits: vec![],
            solver: Solver::new(&types.gram, Constraint::NonNegative),
            coefficients: vec![0.0; types.column_count()],
            information: Matrix::default(),
        }
    }

    fn get_priors(&self) -> &'static Priors {
        if self.has_tables { &MULTIPLE_TABLE_PRIORS } else { &SINGLE_TABLE_PRIORS }
    }

    /// Initialises the coefficients by unweighted least squares.
    #[inline(always)]
    fn initialise_fits(&mut self, sample: &SampleData) {
        self.solver.update_gram(|gram| gram.values_mut().copy_from_slice(sample.gram.values()));
        self.solver.solve(&self.types.compute_products(sample.values), &mut self.coefficients);
        let priors = self.get_priors();
        self.fits.append(&mut self.unused_fits);
        // Restore the table order, so that rounding does not depend on the previous sample.
        self.fits.sort_by_key(|fit| std::ptr::from_ref(fit.table()));
        for fit in &mut self.fits {
            fit.load_sample(sample, priors);
            fit.set_type_coefficients(&self.coefficients);
        }
        self.unused_fits.extend(self.fits.extract_if(.., |fit| fit.observed_count == 0));
    }

    /// Updates each CpG's weight from its residual at `proportions`, and returns the next value of
    /// `excess`.
    #[inline(always)]
    fn update_weights(&mut self, proportions: &[f64], excess: f64, is_damped: bool) -> f64 {
        let priors = self.get_priors();
        let (mut count, mut variance, mut leverage) = (0.0, 0.0, 0.0);
        for fit in &mut self.fits {
            fit.predict_and_set_terms(proportions, priors, is_damped);
            leverage += fit.standardise_residuals(proportions, excess);
            count += fit.observed_count as f64;
            variance += fit.observed_count as f64 * fit.standard_deviation.powi(2);
        }
        let (variance, leverage) = (variance / count, leverage / count);
        let min_excess = if self.has_tables { MIN_MULTIPLE_TABLE_EXCESS } else { 0.0 };
        for fit in &mut self.fits {
            if self.has_tables {
                let count = fit.observed_count as f64;
                let total = count * fit.standard_deviation.powi(2) + PRIOR_CPG_COUNT * variance;
                let shrunk = total / (count + PRIOR_CPG_COUNT);
                fit.standard_deviation = shrunk.max(min_excess / excess).sqrt();
            }
            fit.set_weights();
        }
        // Linearised update towards a standardised residual variance of 1.
        (excess + (variance - 1.0) / leverage).max(min_excess)
    }

    /// Solves the weighted regression for `self.coefficients`. With `reuses_gram`, each table may
    /// reuse its previous Gram matrix.
    #[inline(always)]
    fn solve_regression(&mut self, reuses_gram: bool) {
        let priors = self.get_priors();
        for fit in &mut self.fits {
            fit.update_equations(priors, reuses_gram);
        }
        let parts = self.fits.iter().map(|fit| (fit.table(), &fit.reduction));
        let (information, products) = sum_equations(parts, self.coefficients.len());
        self.solver.update_gram(|gram| gram.values_mut().copy_from_slice(information.values()));
        self.solver.solve(&products, &mut self.coefficients);
        self.information = information;
        for fit in &mut self.fits {
            fit.solve_terms(&self.coefficients);
        }
    }

    #[inline(always)]
    fn iterate_to_convergence(&mut self, sample: &SampleData, x: &mut [f64]) -> FitStatus {
        self.initialise_fits(sample);
        let (mut excess, mut next) = (INITIAL_EXCESS, x.to_vec());
        let tolerance = if self.has_tables { MULTIPLE_TABLE_TOLERANCE } else { TOLERANCE };
        for iteration in 0..=MAX_ITERATIONS {
            next.copy_from_slice(&self.coefficients);
            let Some(scale) = clip_and_rescale(&mut next) else {
                return Convergence::NothingPositive.into();
            };
            let change = next.iter().zip(&*x).fold(0.0, |max, (a, b)| (a - b).abs().max(max));
            let converged = iteration > 1 && change < tolerance;
            if converged || iteration == MAX_ITERATIONS {
                x.copy_from_slice(&next);
                let quality = self.compute_fit_quality(sample, x, scale);
                return FitStatus { quality, ..Convergence::from_convergence(converged).into() };
            }
            let damping = 1.0 - (UNDAMPED_ITERATIONS as f64 / iteration as f64).min(1.0);
            x.iter_mut().zip(&next).for_each(|(x, next)| {
                *x = if damping > 0.0 { damping * *x + (1.0 - damping) * next } else { *next }
            });
            excess = self.update_weights(x, excess, damping > 0.0);
            let reuses_gram =
                (2..UNDAMPED_ITERATIONS).contains(&iteration) && change < MAX_REUSE_CHANGE;
            self.solve_regression(reuses_gram);
        }
        unreachable!("the last iteration returns")
    }

    #[inline(always)]
    fn compute_fit_quality(
        &mut self,
        sample: &SampleData,
        proportions: &[f64],
        scale: f64,
    ) -> FitQuality {
        let mut sums = ResidualSums::default();
        for fit in &mut self.fits {
            fit.compute_fitted();
            fit.add_residuals(&mut sums);
        }
        // Subtract the expected binomial sum of squares plus two standard errors.
        let binomial_squares = sums.binomial_squares
            * (1.0 + 2.0 * (2.0 / sample.count_observed_rows() as f64).sqrt());
        let (unknown_proportion, unknown_standard_error) = self.fit_background(proportions);
        FitQuality {
            scale,
            misfit: ((sums.squares - binomial_squares).max(0.0) / sums.weight).sqrt() / scale,
            noise_scale: (sums.shape / sums.weight).sqrt(),
            unknown_proportion,
            unknown_standard_error,
        }
    }

    /// Repeats the last regression with the background as an additional cell type. Returns the
    /// background's proportion and standard error, which is NaN if the background is collinear with
    /// the other columns.
    #[inline(always)]
    fn fit_background(&mut self, proportions: &[f64]) -> (f64, f64) {
        let type_count = proportions.len();
        let mut reductions = vec![];
        for fit in &mut self.fits {
            reductions.push(fit.reduce_with_background(proportions, &BACKGROUND_PRIORS));
        }
        let parts = self.fits.iter().map(TableFit::table).zip(&reductions);
        let (gram, products) = sum_equations(parts, type_count + 1);
        let mut coefficients = products.clone();
        Solver::new(&gram, Constraint::NonNegative).solve(&products, &mut coefficients);
        let total: f64 = coefficients.iter().sum();
        let active: Vec<usize> =
            (0..=type_count).filter(|&j| j == type_count || coefficients[j] > 0.0).collect();
        let mut factor = Cholesky::default();
        factor.factorize_matrix(active.len(), |i, j| gram[(active[i], active[j])]);
        let variance = factor.inverse_pivots()[active.len() - 1];
        let error = if variance > 0.0 { variance.sqrt() / total } else { f64::NAN };
        (coefficients[type_count] / total, error)
    }
}

impl Estimator for Adaptive<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        Ok(run_vectorized(
            #[inline(always)]
            || self.iterate_to_convergence(sample, x),
        ))
    }

    /// Builds the weighted regression equivalent to the estimate `x` of `sample`. Valid only for a
    /// single table, whose rows are those of the reference.
    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_> {
        let fit = &self.fits[0];
        let absolute_residuals = fit.standardised.iter().map(|z| z.abs() / fit.standard_deviation);
        let columns = fit.list_columns();
        Regression {
            basis: Cow::Owned(Basis::new(Matrix::from_columns(&columns))),
            penalties: fit.list_penalties(self.get_priors()),
            weights: Some(fit.precisions.clone()),
            fitted: fit.fitted().to_vec(),
            // Sequencing residuals are seldom clipped, so their mean square is used instead.
            dispersion: sample.coverage.is_none().then(|| {
                compute_huber_dispersion(
                    absolute_residuals.filter(|z| !z.is_nan()).collect(),
                    x.len() + fit.term_count(),
                )
            }),
            total: Some(self.coefficients.iter().sum()),
        }
    }

    fn compute_diagnostics(
        &self,
        sample: &SampleData,
        x: &[f64],
        sums: &Matrix,
    ) -> (ResidualSummary, Matrix) {
        if !self.has_tables {
            return self.build_regression(sample, x).compute_diagnostics(sample, x, sums);
        }
        // The weights are inverse variances, so the information is the inverse covariance of `c`.
        let (factor, total) =
            (Cholesky::from_gram(&self.information), self.coefficients.iter().sum::<f64>());
        let mut gradients = sums.clone();
        for j in 0..sums.ncols() {
            let (estimate, gradient) = (dot(sums.column(j), x), gradients.column_mut(j));
            gradient.iter_mut().for_each(|weight| *weight = (*weight - estimate) / total);
            factor.substitute_forward(gradient);
        }
        let covariance = Matrix::from_fn(sums.ncols(), sums.ncols(), |i, j| {
            factor.compute_inner_product(gradients.column(i), gradients.column(j))
        });
        let mut fitted = vec![f64::NAN; sample.values.len()];
        for fit in self.fits.iter().rev() {
            fit.table().rows.iter().zip(fit.fitted()).for_each(|(&row, &f)| fitted[row] = f);
        }
        let df = sample.count_observed_rows().saturating_sub(factor.rank()).max(1) as f64;
        (summarise_residuals(sample, &fitted, df), covariance)
    }
}
