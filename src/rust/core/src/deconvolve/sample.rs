//! The input of an estimator: a sample's betas and coverage at the reference's CpGs.

use crate::algebra::compute_median;
use crate::algebra::missing::list_missing;
use crate::{Matrix, Result, View, check_indices, check_length};

/// The samples' `betas`, and the row index in `betas` of each reference CpG.
#[derive(Debug, Clone)]
pub struct Samples<'a> {
    pub betas: View<'a>,
    /// The row index in `betas` of each reference CpG; `None` if the rows are already in that
    /// order.
    pub rows: Option<Vec<usize>>,
    /// For sequencing data, the read count of each value, in the reference's row order.
    pub coverage: Option<View<'a>>,
}

impl Samples<'_> {
    pub(super) fn check_dimensions(&self, cpg_count: usize) -> Result<()> {
        match &self.rows {
            Some(rows) => {
                check_length("rows.len", rows.len(), cpg_count)?;
                check_indices("rows", rows, self.betas.nrows())?;
            }
            None => check_length("betas.nrows", self.betas.nrows(), cpg_count)?,
        }
        if let Some(coverage) = &self.coverage {
            check_length("coverage.nrows", coverage.nrows(), cpg_count)?;
            check_length("coverage.ncols", coverage.ncols(), self.betas.ncols())?;
        }
        Ok(())
    }

    /// Returns the validated betas of column `j` in the reference's row order, and writes the
    /// indices of the missing values to `missing`.
    pub(super) fn read_column<'a>(
        &'a self,
        j: usize,
        gathered: &'a mut Vec<f64>,
        missing: &mut Vec<u32>,
    ) -> Result<&'a [f64]> {
        let mut values = self.betas.column(j);
        if let Some(rows) = &self.rows {
            gathered.clear();
            gathered.extend(rows.iter().map(|&i| values[i]));
            values = gathered;
        }
        missing.clear();
        if self.betas.check_range(values, j, |i| self.rows.as_ref().map_or(i, |rows| rows[i]))? {
            list_missing(values, missing);
        }
        Ok(values)
    }
}

/// One sample's values at the reference's CpGs.
pub(super) struct SampleData<'a> {
    pub values: &'a [f64],
    pub missing: &'a [u32],
    pub coverage: Option<&'a [f64]>,
    /// The unweighted Gram matrix of the cell types over the observed rows.
    pub gram: &'a Matrix,
}

/// The regression data of a sample, restricted to its observed rows.
pub(super) struct ObservedRows {
    pub design: Matrix,
    pub response: Vec<f64>,
    /// Square roots of the coverage, which is scaled to a mean of 1.
    pub sqrt_weights: Vec<f64>,
}

impl SampleData<'_> {
    pub fn count_observed_rows(&self) -> usize {
        self.values.len() - self.missing.len()
    }

    /// Whether the sample has no missing values and no coverage weights.
    pub fn is_complete_array(&self) -> bool {
        self.missing.is_empty() && self.coverage.is_none()
    }

    fn get_coverage(&self, i: usize) -> f64 {
        self.coverage.map_or(1.0, |coverage| coverage[i])
    }

    pub fn select_observed_rows(&self, reference: &Matrix) -> ObservedRows {
        let rows: Vec<usize> =
            (0..self.values.len()).filter(|&i| !self.values[i].is_nan()).collect();
        let mean = rows.iter().map(|&i| self.get_coverage(i)).sum::<f64>() / rows.len() as f64;
        ObservedRows {
            design: Matrix::from_fn(rows.len(), reference.ncols(), |i, j| reference[(rows[i], j)]),
            response: rows.iter().map(|&i| self.values[i]).collect(),
            sqrt_weights: rows.iter().map(|&i| (self.get_coverage(i) / mean).sqrt()).collect(),
        }
    }

    /// Returns each observed CpG's absolute residual from `fitted`, times the square root of its
    /// coverage.
    pub fn compute_absolute_residuals(&self, fitted: &[f64]) -> Vec<f64> {
        let compute_residual =
            |i: usize| (self.values[i] - fitted[i]).abs() * self.get_coverage(i).sqrt();
        (0..fitted.len()).map(compute_residual).filter(|residual| !residual.is_nan()).collect()
    }

    /// Returns the dispersion of a median regression under approximately normal noise: π/2 times
    /// the variance estimated from the median absolute residual from `fitted`.
    pub fn compute_median_dispersion(&self, fitted: &[f64]) -> f64 {
        std::f64::consts::FRAC_PI_2
            * (compute_median(&mut self.compute_absolute_residuals(fitted)) / NORMAL_MAD).powi(2)
    }
}

/// The median absolute value of a standard normal variable.
pub(super) const NORMAL_MAD: f64 = 0.6745;

/// Sets negative `coefficients` to 0 and rescales the rest to sum to 1. Returns the sum before
/// rescaling, or `None` if no coefficient is positive.
pub(super) fn clip_and_rescale(coefficients: &mut [f64]) -> Option<f64> {
    // A constant sample gives coefficients of about 1e-16, which must not be rescaled.
    coefficients.iter_mut().for_each(|v| *v = if *v > 1e-9 { *v } else { 0.0 });
    let total: f64 = coefficients.iter().sum();
    coefficients.iter_mut().for_each(|v| *v /= total);
    (total > 0.0).then_some(total)
}

/// Returns the Bernoulli variance of one read. `beta` is clamped to allow for conversion errors.
#[inline(always)]
pub(super) fn compute_read_variance(beta: f64) -> f64 {
    let p = beta.clamp(0.02, 0.98);
    p * (1.0 - p)
}
