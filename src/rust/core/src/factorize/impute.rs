//! Imputation of missing values by row means.

use crate::algebra::decomposition::{Svd, compute_svd};
use crate::algebra::groups::{Groups, summarise_rows};
use crate::{Job, Matrix, Result, View, check_length};

/// Writes `y` to `output` in column-major order, with each missing value replaced by its row mean,
/// or by `fallback` if the row has no observed value.
pub fn impute_row_means(y: &View, fallback: f64, output: &mut [f64], job: &Job) -> Result<()> {
    check_length("output.len", output.len(), y.nrows() * y.ncols())?;
    let summary = summarise_rows(y, &Groups::new_single(y.ncols())?, job)?;
    let means = summary.means().column(0);
    job.map(output.chunks_mut(y.nrows().max(1)).enumerate(), |(j, column)| {
        for ((target, &value), &mean) in column.iter_mut().zip(y.column(j)).zip(means) {
            let replacement = if mean.is_nan() { fallback } else { mean };
            *target = if value.is_nan() { replacement } else { value };
        }
        Ok(())
    })
    .map(drop)
}

/// Calls `callback` on `y` with missing values replaced by their row means. Complete data are not
/// copied.
pub(super) fn with_imputed_values<T>(
    y: &View,
    job: &Job,
    callback: impl Fn(&View) -> Result<T>,
) -> Result<T> {
    if y.validate(job)?.iter().all(|&count| count == y.nrows()) {
        return callback(y);
    }
    let mut imputed = Matrix::zeros(y.nrows(), y.ncols());
    impute_row_means(y, 0.0, imputed.values_mut(), job)?;
    callback(&imputed.view())
}

/// Returns the first `rank` singular vectors of `y`, with missing values imputed by row means.
pub fn compute_imputed_svd(y: &View, rank: usize, job: &Job) -> Result<Svd> {
    with_imputed_values(y, job, |imputed| compute_svd(imputed, rank, job))
}
