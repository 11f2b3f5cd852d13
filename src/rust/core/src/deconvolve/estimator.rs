//! The interface that every estimation method implements.

use super::regression::{Regression, ResidualSummary};
use super::sample::SampleData;
use super::status::FitStatus;
use crate::{Matrix, Result};

/// A method initialised for one reference, with its scratch buffers.
pub(super) trait Estimator: Sync {
    /// Returns a copy for use by another thread.
    fn clone_boxed(&self) -> Box<dyn Estimator + '_>;

    /// Writes the estimated cell type proportions of `sample` to `x`.
    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus>;

    /// Returns the weighted regression that corresponds to `x`, the most recent estimate.
    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_>;

    /// Returns the residual summary of the most recent estimate `x`, and the covariance of the
    /// linear combinations in the columns of `sums`.
    fn compute_diagnostics(
        &self,
        sample: &SampleData,
        x: &[f64],
        sums: &Matrix,
    ) -> (ResidualSummary, Matrix) {
        self.build_regression(sample, x).compute_diagnostics(sample, x, sums)
    }
}
