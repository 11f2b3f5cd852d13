//! The sensitivity of a method's estimate to noise and to systematic deviations from the reference.

use super::method::DeconvolutionMethod;
use super::regression::Sensitivity;
use super::sample::SampleData;
use crate::algebra::gram::Basis;
use crate::{Job, Matrix, Result, View, check_length};

/// Computes the sensitivity of the `method` estimate for an equal-proportion mixture of `reference`
/// to noise, and to the addition of each column of `departures`. A NaN in `departures` is treated
/// as 0.
pub fn compute_sensitivity(
    reference: Matrix,
    method: &DeconvolutionMethod,
    departures: &View,
    job: &Job,
) -> Result<Sensitivity> {
    check_length("departures.nrows", departures.nrows(), reference.nrows())?;
    if let DeconvolutionMethod::Adaptive { tables, .. } = method {
        check_length("tables.len", tables.len(), 0)?;
    }
    let types = Basis::new(reference);
    let mut x = vec![1.0 / types.column_count() as f64; types.column_count()];
    let values = types.combine_columns(&x);
    let sample = SampleData { values: &values, missing: &[], coverage: None, gram: &types.gram };
    method.run_with_estimator(&types, job, |prepared| {
        let mut estimator = prepared.clone_boxed();
        estimator.estimate_proportions(&sample, &mut x)?;
        Ok(estimator.build_regression(&sample, &x).compute_sensitivity(&sample, &x, departures))
    })
}
