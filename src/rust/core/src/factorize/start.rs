//! Initial methylomes from the left singular vectors.

use super::compute_imputed_svd;
use crate::algebra::compute_median;
use crate::algebra::decomposition::Svd;
use crate::{Job, Matrix, Result, View};

/// Returns the first `rank` left singular vectors of `y`, each with the sign that makes the
/// majority of its sample loadings positive. Each is then thresholded at its median or, if
/// `use_quantiles`, replaced by its quantiles.
pub fn compute_svd_start(y: &View, rank: usize, use_quantiles: bool, job: &Job) -> Result<Matrix> {
    let Svd { mut u, v, .. } = compute_imputed_svd(y, rank, job)?;
    job.map(u.values_mut().chunks_mut(y.nrows()).enumerate(), |(j, vector)| {
        if v.column(j).iter().map(|&value| compute_sign(value)).sum::<f64>() < 0.0 {
            vector.iter_mut().for_each(|value| *value = -*value);
        }
        if use_quantiles {
            convert_to_quantiles(vector);
        } else {
            let median = compute_median(&mut vector.to_vec());
            vector
                .iter_mut()
                .for_each(|value| *value = (compute_sign(*value - median) + 1.0) / 2.0);
        }
        Ok(())
    })?;
    Ok(u)
}

fn compute_sign(value: f64) -> f64 {
    f64::from(value > 0.0) - f64::from(value < 0.0)
}

/// Replaces `values` with their empirical quantile levels, using the mean rank for ties.
fn convert_to_quantiles(values: &mut [f64]) {
    let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut lower_count = 0.0;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let quantile = (lower_count + tied.len() as f64 / 2.0) / sorted.len() as f64;
        tied.iter().for_each(|&(_, i)| values[i] = quantile);
        lower_count += tied.len() as f64;
    }
}
