//! One table of a library, and its block of a sample's weighted regression.

use super::super::checks::check_positive;
use super::super::median::MedianTracker;
use super::super::noise::NoiseModel;
use super::super::robust::HUBER_CONSTANT;
use super::super::sample::{NORMAL_MAD, SampleData, compute_read_variance};
use super::background::compute_background;
use crate::algebra::products::add_complete_column_products;
use crate::algebra::schur::SchurComplement;
use crate::algebra::simd::{add_scaled, dot, sum_observed, sum_products, zero_if_missing};
use crate::{Matrix, Result, check_indices, check_length};
use std::ops::Range;

/// The excess variance shape at a beta of 0 or 1, where `f(1 − f)` is 0.
const BOUNDARY_VARIANCE: f64 = 0.05;
/// The variance floor, which keeps the weights finite for a sample that is fitted exactly.
const MIN_VARIANCE: f64 = 1e-14;
/// The Gram matrix is recomputed once the sum of the weights changes by this fraction, because the
/// step length would have the same relative error.
const MAX_REUSE_WEIGHT_CHANGE: f64 = 0.2;

/// The prior standard deviations of the terms that map a table to a sample's scale. In order: an
/// offset, a quadratic and a cubic curve of the mixture `f`; a slope; and the same two curves
/// applied to each type's means before mixing. The first term with a prior of 0 and all later terms
/// are omitted.
pub(super) type Priors = [f64; 6];
const QUADRATIC: usize = 1;
const SLOPE: usize = 3;

/// A CpG × cell type table of mean betas at a subset of the reference's CpGs.
#[derive(Debug, Clone, PartialEq)]
pub struct ReferenceTable {
    pub means: Matrix,
    /// The reference's row index for each row of `means`.
    pub rows: Vec<usize>,
    /// The column index in `means` of each reference cell type. Subtypes may share an index.
    pub columns: Vec<usize>,
    /// The table's weight, which multiplies the weight of each CpG.
    pub weight: f64,
}

/// A table with the precomputed values that are common to all samples.
pub(in crate::deconvolve) struct PreparedTable<'a> {
    pub table: ReferenceTable,
    noise: Option<&'a NoiseModel>,
    /// The quadratic and cubic curves of the means.
    curves: [Matrix; 2],
    background: Vec<f64>,
}

#[inline(always)]
fn compute_curves(beta: f64) -> [f64; 2] {
    let f = beta.clamp(0.0, 1.0);
    [f * (1.0 - f), f * (1.0 - f) * (1.0 - 2.0 * f)]
}

impl<'a> PreparedTable<'a> {
    pub fn new(
        table: ReferenceTable,
        reference: &Matrix,
        noise: Option<&'a NoiseModel>,
    ) -> Result<Self> {
        let ReferenceTable { means, rows, columns, weight } = &table;
        check_length("table.rows.len", rows.len(), means.nrows())?;
        check_indices("table.rows", rows, reference.nrows())?;
        check_length("table.columns.len", columns.len(), reference.ncols())?;
        check_indices("table.columns", columns, means.ncols())?;
        check_positive("table.weight", *weight)?;
        noise.map_or(Ok(()), |noise| noise.check_dimensions(means))?;
        let curves = [0, 1].map(|curve| {
            Matrix::from_fn(means.nrows(), means.ncols(), |i, j| {
                compute_curves(means[(i, j)])[curve]
            })
        });
        Ok(Self { background: compute_background(means), curves, noise, table })
    }
}

/// Sums over a table's observed CpGs, weighted by the table's `weight` and by coverage, if present.
#[derive(Default)]
pub(super) struct ResidualSums {
    pub weight: f64,
    pub squares: f64,
    /// The part of `squares` explained by binomial sampling.
    pub binomial_squares: f64,
    /// The sum of the excess variance shape, `BOUNDARY_VARIANCE + f(1 − f)`.
    pub shape: f64,
}

/// One sample's regression on one table. Vectors have an element for each of the table's rows.
#[derive(Clone)]
pub(super) struct TableFit<'a> {
    prepared: &'a PreparedTable<'a>,
    /// The sample's betas. A missing beta is NaN here and 0 in `response`.
    values: Vec<f64>,
    response: Vec<f64>,
    coverage: Option<Vec<f64>>,
    pub observed_count: usize,
    /// A column for each term of `Priors`.
    terms: Matrix,
    term_count: usize,
    /// The coefficients of the table's columns, the active terms and any noise factors, in order.
    coefficients: Vec<f64>,
    fitted: Vec<f64>,
    weights: Vec<f64>,
    /// The inverse variances, before Huber weighting.
    pub precisions: Vec<f64>,
    pub standardised: Vec<f64>,
    /// The standard deviation of `standardised`.
    pub standard_deviation: f64,
    median: MedianTracker,
    weighted: Matrix,
    /// The penalised Gram matrix from the last `update_equations()` call that recomputed it.
    gram: Matrix,
    /// The sum of the weights used to compute `gram`.
    gram_weight: f64,
    pub reduction: SchurComplement,
}

impl<'a> TableFit<'a> {
    pub fn new(prepared: &'a PreparedTable<'a>) -> Self {
        let row_count = prepared.table.rows.len();
        let column = vec![0.0; row_count];
        Self {
            prepared,
            values: column.clone(),
            response: column.clone(),
            coverage: None,
            observed_count: 0,
            terms: Matrix::filled(row_count, Priors::default().len(), 1.0),
            term_count: 0,
            coefficients: vec![],
            fitted: column.clone(),
            weights: column.clone(),
            precisions: column.clone(),
            standardised: column,
            standard_deviation: 1.0,
            median: MedianTracker::default(),
            weighted: Matrix::zeros(row_count, 2),
            gram: Matrix::default(),
            gram_weight: 0.0,
            reduction: SchurComplement::default(),
        }
    }

    pub fn table(&self) -> &'a ReferenceTable {
        &self.prepared.table
    }

    pub fn fitted(&self) -> &[f64] {
        &self.fitted
    }

    pub fn term_count(&self) -> usize {
        self.term_count
    }

    fn select_terms(&mut self, priors: &Priors) {
        self.term_count = priors.iter().take_while(|&&prior| prior > 0.0).count();
    }

    /// Loads the betas and coverage of `sample`, and initialises every coefficient to 0.
    #[inline(always)]
    pub fn load_sample(&mut self, sample: &SampleData, priors: &Priors) {
        let rows = &self.table().rows;
        self.values.iter_mut().zip(rows).for_each(|(value, &row)| *value = sample.values[row]);
        self.response.iter_mut().zip(&self.values).for_each(|(y, &v)| *y = zero_if_missing(v));
        self.coverage = sample.coverage.map(|reads| rows.iter().map(|&row| reads[row]).collect());
        self.observed_count = self.values.iter().filter(|value| !value.is_nan()).count();
        self.select_terms(priors);
        self.coefficients = vec![0.0; self.list_columns().len()];
        self.median = MedianTracker::default();
    }

    /// The regression's columns, in the order of `coefficients`.
    #[inline(always)]
    pub fn list_columns(&self) -> Vec<&[f64]> {
        let mut columns = self.table().means.columns();
        columns.extend((0..self.term_count).map(|j| self.terms.column(j)));
        columns.extend(self.prepared.noise.iter().flat_map(|noise| noise.loadings.columns()));
        columns
    }

    /// Returns the ridge penalty of each nuisance coefficient: `prior⁻²` for each active term of
    /// `priors`, then 1 for each noise factor.
    pub fn list_penalties(&self, priors: &Priors) -> Vec<f64> {
        let factor_count = self.prepared.noise.map_or(0, |noise| noise.loadings.ncols());
        let penalties = priors[..self.term_count].iter().map(|prior| prior.powi(-2));
        penalties.chain(std::iter::repeat_n(1.0, factor_count)).collect()
    }

    /// Sums `values`, one per reference type, by the table column that each type maps to.
    #[inline(always)]
    fn sum_by_column(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.table().means.ncols()];
        self.table().columns.iter().zip(values).for_each(|(&j, value)| sums[j] += value);
        sums
    }

    /// Sets the coefficients of the table's columns from the reference's `type_coefficients`.
    #[inline(always)]
    pub fn set_type_coefficients(&mut self, type_coefficients: &[f64]) {
        let sums = self.sum_by_column(type_coefficients);
        self.coefficients[..sums.len()].copy_from_slice(&sums);
    }

    /// Sets `type_coefficients`, and solves for the nuisance coefficients from the last
    /// `update_equations()` call.
    #[inline(always)]
    pub fn solve_terms(&mut self, type_coefficients: &[f64]) {
        self.set_type_coefficients(type_coefficients);
        self.reduction.solve_free_terms(&mut self.coefficients);
    }

    /// Adds the regression's columns in `range`, times their coefficients, to `fitted`.
    #[inline(always)]
    fn add_to_fitted(&mut self, range: Range<usize>) {
        let mut fitted = std::mem::take(&mut self.fitted);
        add_combination(
            &mut fitted,
            &self.list_columns()[range.clone()],
            &self.coefficients[range],
        );
        self.fitted = fitted;
    }

    /// Sets `fitted` to the fitted betas, excluding the noise factors.
    #[inline(always)]
    pub fn compute_fitted(&mut self) {
        self.fitted.fill(0.0);
        self.add_to_fitted(0..self.table().means.ncols() + self.term_count);
    }

    /// Computes the fitted betas with the current terms, then updates the terms for `proportions`.
    /// Unless `is_damped`, `proportions` must be the normalised type coefficients.
    #[inline(always)]
    pub fn predict_and_set_terms(&mut self, proportions: &[f64], priors: &Priors, is_damped: bool) {
        let type_count = self.table().means.ncols();
        self.fitted.fill(0.0);
        self.add_to_fitted(if is_damped { 0 } else { type_count }..self.coefficients.len());
        self.set_terms(proportions, priors);
        if !is_damped {
            let scale = self.coefficients[..type_count].iter().sum();
            add_scaled(&mut self.fitted, scale, self.terms.column(SLOPE));
        }
    }

    /// Computes the terms of `priors` for a mixture with `proportions`.
    #[inline(always)]
    fn set_terms(&mut self, proportions: &[f64], priors: &Priors) {
        self.select_terms(priors);
        let (proportions, row_count) = (self.sum_by_column(proportions), self.values.len());
        let [quadratics, cubics] = &self.prepared.curves;
        // The mixture column is always computed, because the curves depend on it.
        let sources =
            (SLOPE..self.term_count.max(SLOPE + 1)).zip([&self.table().means, quadratics, cubics]);
        for (term, source) in sources {
            self.terms.column_mut(term).fill(0.0);
            add_combination(self.terms.column_mut(term), &source.columns(), &proportions);
        }
        let (quadratic, rest) =
            self.terms.values_mut()[QUADRATIC * row_count..].split_at_mut(row_count);
        let (cubic, mixture) = rest.split_at_mut(row_count);
        for ((quadratic, cubic), &f) in quadratic.iter_mut().zip(cubic).zip(&*mixture) {
            [*quadratic, *cubic] = compute_curves(f);
        }
    }

    /// Standardises the residuals by the variances implied by `excess`, and estimates their
    /// standard deviation. Returns the sum over CpGs of inverse variance times excess variance
    /// shape.
    #[inline(always)]
    pub fn standardise_residuals(&mut self, proportions: &[f64], excess: f64) -> f64 {
        let (variances, quadratics) = (&mut self.weights, self.terms.column(QUADRATIC));
        for (variance, quadratic) in variances.iter_mut().zip(quadratics) {
            *variance = MIN_VARIANCE + excess * (BOUNDARY_VARIANCE + quadratic);
        }
        if let Some(noise) = self.prepared.noise {
            variances
                .iter_mut()
                .zip(noise.compute_diagonal(proportions))
                .for_each(|(sum, v)| *sum += v);
        }
        if let Some(coverage) = &self.coverage {
            let counts = coverage.iter().zip(&self.fitted);
            for (variance, (reads, &fitted)) in variances.iter_mut().zip(counts) {
                *variance += compute_read_variance(fitted) / reads.max(1e-9);
            }
        }
        let residuals = self.values.iter().zip(&self.fitted).map(|(y, fit)| y - fit);
        for ((z, residual), weight) in self.standardised.iter_mut().zip(residuals).zip(variances) {
            *weight = if residual.is_nan() { 0.0 } else { 1.0 / *weight };
            *z = residual * weight.sqrt();
        }
        self.standard_deviation = match self.coverage {
            None => {
                self.median.compute_median_magnitude(&self.standardised, self.observed_count)
                    / NORMAL_MAD
            }
            // At low coverage the residuals are discrete, so their median is a poor scale estimate.
            Some(_) => {
                let observed = self.standardised.iter().filter(|z| !z.is_nan());
                (observed.map(|z| (z * z).min(25.0)).sum::<f64>() / self.observed_count as f64)
                    .sqrt()
            }
        }
        .max(1e-4);
        sum_products(quadratics, &self.weights) + BOUNDARY_VARIANCE * sum_observed(&self.weights)
    }

    /// Converts the inverse variances to Huber weights at the current `standard_deviation`.
    #[inline(always)]
    pub fn set_weights(&mut self) {
        let limit = HUBER_CONSTANT * self.standard_deviation;
        let precision = self.table().weight * self.standard_deviation.powi(-2);
        let compute_huber_weight =
            |z: f64, limit: f64| if z.abs() > limit { limit / z.abs() } else { 1.0 };
        self.precisions
            .iter_mut()
            .zip(&self.weights)
            .for_each(|(output, w)| *output = precision * w);
        let pairs = self.weights.iter_mut().zip(&self.standardised);
        match &self.coverage {
            None => {
                pairs.for_each(|(weight, &z)| *weight *= precision * compute_huber_weight(z, limit))
            }
            // Widen the threshold by one read, so that a one-read difference is never an outlier.
            Some(coverage) => pairs.zip(coverage).for_each(|((weight, &z), reads)| {
                *weight *=
                    precision * compute_huber_weight(z, limit + weight.sqrt() / reads.max(1.0));
            }),
        }
    }

    /// Sets `reduction` from the current weights. With `reuses_gram`, it keeps the last Gram matrix
    /// and steps along the current gradient, which is cheaper and has the same fixed point.
    #[inline(always)]
    pub fn update_equations(&mut self, priors: &Priors, reuses_gram: bool) {
        let kept_count = self.table().means.ncols();
        let total_weight = sum_observed(&self.weights);
        if !reuses_gram || (total_weight / self.gram_weight - 1.0).abs() > MAX_REUSE_WEIGHT_CHANGE {
            self.gram_weight = total_weight;
            let products;
            (self.gram, products) = self.compute_equations(priors, false);
            self.reduction = SchurComplement::new(&self.gram, &products, kept_count);
            return;
        }
        let residuals = self.response.iter().zip(&self.fitted).map(|(y, fit)| y - fit);
        let weighted = self.weighted.column_mut(0).iter_mut().zip(&self.weights);
        weighted
            .zip(residuals)
            .for_each(|((output, weight), residual)| *output = weight * residual);
        let mut products: Vec<f64> =
            (0..self.gram.ncols()).map(|j| dot(self.gram.column(j), &self.coefficients)).collect();
        for (j, penalty) in (kept_count..).zip(self.list_penalties(priors)) {
            products[j] -= penalty * self.coefficients[j];
        }
        add_complete_column_products(
            &mut products,
            &self.list_columns(),
            &[self.weighted.column(0)],
        );
        self.reduction.set_products(&products);
    }

    /// Returns the normal equations of the table's columns followed by the background column, at
    /// the current `weights` and with the terms of `priors` eliminated.
    #[inline(always)]
    pub fn reduce_with_background(
        &mut self,
        proportions: &[f64],
        priors: &Priors,
    ) -> SchurComplement {
        let term_count = self.term_count;
        if priors.len() > term_count {
            self.set_terms(proportions, priors);
        }
        let (gram, products) = self.compute_equations(priors, true);
        self.term_count = term_count;
        SchurComplement::new(&gram, &products, self.table().means.ncols() + 1)
    }

    #[inline(always)]
    fn compute_equations(&mut self, priors: &Priors, with_background: bool) -> (Matrix, Vec<f64>) {
        let mut weighted = std::mem::take(&mut self.weighted);
        let (mut columns, mut kept_count) = (self.list_columns(), self.table().means.ncols());
        if with_background {
            columns.insert(kept_count, &self.prepared.background);
            kept_count += 1;
        }
        let (size, row_count) = (columns.len(), self.values.len());
        columns.insert(0, &self.response);
        let (mut gram, mut products) = (Matrix::zeros(size, size), vec![0.0; size]);
        let mut sums = vec![0.0; 2 * size];
        // Compute only the lower triangle, two columns at a time; column 0 is the response.
        for first in (0..=size).step_by(2) {
            let (pair, start) = (&columns[first..(first + 2).min(size + 1)], first.max(1));
            for (scaled, column) in weighted.values_mut().chunks_mut(row_count).zip(pair) {
                let entries = column.iter().zip(&self.weights);
                scaled.iter_mut().zip(entries).for_each(|(output, (value, w))| *output = value * w);
            }
            sums.fill(0.0);
            let scaled = [weighted.column(0), weighted.column(1)];
            add_complete_column_products(&mut sums, &columns[start..], &scaled[..pair.len()]);
            for (j, sums) in (first..first + pair.len()).zip(sums.chunks(size + 1 - start)) {
                if j == 0 {
                    products.copy_from_slice(sums);
                    continue;
                }
                for (i, &sum) in (start - 1..).zip(sums) {
                    (gram[(i, j - 1)], gram[(j - 1, i)]) = (sum, sum);
                }
            }
        }
        let penalties = (kept_count..).zip(self.list_penalties(priors));
        penalties.for_each(|(j, penalty)| gram[(j, j)] += penalty);
        self.weighted = weighted;
        (gram, products)
    }

    #[inline(always)]
    pub fn add_residuals(&self, sums: &mut ResidualSums) {
        let weight = self.table().weight;
        let mut reads: Vec<f64> = self.values.iter().map(|v| f64::from(!v.is_nan())).collect();
        if let Some(coverage) = &self.coverage {
            let variances = self.fitted().iter().map(|&fitted| compute_read_variance(fitted));
            sums.binomial_squares += weight * sum_products(&reads, &variances.collect::<Vec<_>>());
            reads.iter_mut().zip(coverage).for_each(|(n, &count)| *n = zero_if_missing(*n * count));
        }
        let residuals = self.response.iter().zip(self.fitted()).map(|(y, fit)| (y - fit).powi(2));
        let read_count = sum_observed(&reads);
        sums.weight += weight * read_count;
        sums.squares += weight * sum_products(&reads, &residuals.collect::<Vec<_>>());
        sums.shape += weight
            * (BOUNDARY_VARIANCE * read_count + sum_products(&reads, self.terms.column(QUADRATIC)));
    }
}

/// Adds `columns · weights` to `sums`, skipping zero weights, which are common in proportions.
#[inline(always)]
fn add_combination(sums: &mut [f64], columns: &[&[f64]], weights: &[f64]) {
    let mut terms = columns.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    // Processing three columns per pass avoids most loads and stores of `sums`.
    while let Some((a, wa)) = terms.next() {
        let [(b, wb), (c, wc)] = [(); 2].map(|()| terms.next().unwrap_or((a, &0.0)));
        for (((sum, a), b), c) in sums.iter_mut().zip(*a).zip(*b).zip(*c) {
            *sum += wa * a + wb * b + wc * c;
        }
    }
}
