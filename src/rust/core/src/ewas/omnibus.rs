//! A bootstrap test of whether any CpG is associated (Houseman et al. 2014).

use crate::algebra::groups::{Groups, summarise_rows};
use crate::algebra::special::compute_f_tail;
use crate::{Job, Result, View, check_length};

/// Returns the Kolmogorov-Smirnov distance between the uniform distribution and the p-values of the
/// t `statistics` with `df` degrees of freedom.
fn compute_ks_distance(statistics: impl Iterator<Item = f64>, df: f64) -> f64 {
    let mut p_values: Vec<f64> = statistics.map(|t| compute_f_tail(t * t, 1.0, df)).collect();
    p_values.sort_unstable_by(f64::total_cmp);
    let compute_deviation =
        |(rank, p): (usize, &f64)| (p - (rank as f64 + 0.5) / p_values.len() as f64).abs();
    p_values.iter().enumerate().map(compute_deviation).fold(0.0, f64::max)
}

/// Returns the fraction of the centred replicates in `bootstraps`, a CpG × replicate matrix, whose
/// Kolmogorov-Smirnov distance is at least that of `estimates`. NaN if no CpG is both complete and
/// non-constant.
pub fn compute_omnibus_p_value(
    estimates: &[f64],
    bootstraps: &View,
    df: f64,
    job: &Job,
) -> Result<f64> {
    check_length("estimates.len", estimates.len(), bootstraps.nrows())?;
    let replicate_count = bootstraps.ncols();
    let summary = summarise_rows(bootstraps, &Groups::new_single(replicate_count)?, job)?;
    let (means, variances) = (summary.means().column(0), summary.variance());
    let is_usable = |&i: &usize| {
        estimates[i].is_finite()
            && variances[i] > 0.0
            && summary.observed_counts()[i] == replicate_count as f64
    };
    let rows: Vec<usize> = (0..estimates.len()).filter(is_usable).collect();
    if rows.is_empty() {
        return Ok(f64::NAN);
    }
    let observed_distance =
        compute_ks_distance(rows.iter().map(|&i| estimates[i] / variances[i].sqrt()), df);
    let exceedances = job.map(0..replicate_count, |b| {
        let compute_statistic =
            |&i: &usize| (bootstraps.column(b)[i] - means[i]) / variances[i].sqrt();
        Ok(f64::from(
            compute_ks_distance(rows.iter().map(compute_statistic), df + 1.0) >= observed_distance,
        ))
    })?;
    Ok(exceedances.iter().sum::<f64>() / replicate_count as f64)
}
