//! Reference-free factorization `Y ≈ M Ωᵀ` (Houseman et al. 2016), with `M` in [0, 1].

mod association;
mod descent;
mod deviance;
mod impute;
mod outliers;
mod shuffle;
mod solvers;
mod start;
mod steps;

pub use association::{Association, test_association};
pub use deviance::{bootstrap_deviances, compute_deviance};
pub use impute::{compute_imputed_svd, impute_row_means};
pub use outliers::compute_residual_quantiles;
pub use shuffle::shuffle_rows;
pub use start::compute_svd_start;

use crate::error::{check_count, check_length};
use crate::{Constraint, Job, Matrix, Result, View};
use descent::fit_starts;
use steps::FactorizationData;

#[derive(Debug, Clone, Copy)]
pub struct FactorizationSettings {
    pub iterations: usize,
    /// The relative decrease in the objective per iteration at which to stop. With 0, exactly
    /// `iterations` alternations are run, without extrapolation.
    pub tolerance: f64,
    /// The constraint on each sample's proportions.
    pub constraint: Constraint,
    /// Whether to summarise the absolute changes in the methylomes at each iteration.
    pub track_changes: bool,
}

#[derive(Debug, Clone)]
pub struct Factorization {
    /// `M`, a CpG × component matrix of methylomes; NaN for a CpG with no observed value.
    pub methylomes: Matrix,
    /// `Ωᵀ`, a component × sample matrix of proportions.
    pub proportions: Matrix,
    /// The residual sum of squares after each iteration.
    pub objective: Vec<f64>,
    pub converged: bool,
    /// For each iteration, the minimum, lower quartile, median, mean, upper quartile and maximum of
    /// the absolute changes in the methylomes.
    pub changes: Vec<[f64; 6]>,
}

/// Fits one factorization from each of the `starts`. A row of a start that has a missing value is
/// excluded from the first update of the proportions. The first components are fixed at the columns
/// of `known`, except in rows where `known` has a missing value.
pub fn factorize(
    y: &View,
    starts: &[Matrix],
    known: &Matrix,
    settings: &FactorizationSettings,
    job: &Job,
) -> Result<Vec<Factorization>> {
    fit_starts(&FactorizationData::new(y.clone(), job)?, starts, known, settings, job, || {
        job.record_step()
    })
}

/// Regresses each row of `y` on `proportions`, a component × sample matrix.
pub fn project_cpgs(y: &View, proportions: &Matrix, job: &Job) -> Result<Matrix> {
    check_length("proportions.ncols", proportions.ncols(), y.ncols())?;
    check_count("proportions.nrows", proportions.nrows(), 1..=usize::MAX)?;
    let data = FactorizationData::new(y.clone(), job)?;
    Ok(mask_empty_rows(&data, data.project_rows(proportions, job)?.values))
}

fn mask_empty_rows(data: &FactorizationData, mut methylomes: Matrix) -> Matrix {
    let missing_row = vec![f64::NAN; methylomes.ncols()];
    (0..methylomes.nrows())
        .filter(|&i| data.is_row_empty(i))
        .for_each(|i| methylomes.set_row(i, &missing_row));
    methylomes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::simd::zero_if_missing;
    use crate::testing::{assert_close, build_seeded_config, draw_uniform, insert_missing};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(build_seeded_config(60))]

        #[test]
        fn objective_equals_the_rss_and_never_increases(
            m in 1..60usize,
            n in 1..20usize,
            k in 2..7usize,
            known_count in 0..2usize,
            missing_fraction in 0.0..0.6,
            accelerate: bool,
            seed: u64,
        ) {
            let (y, start) = (
                insert_missing(draw_uniform(m, n, seed), missing_fraction, seed),
                draw_uniform(m, k, !seed),
            );
            let tolerance = if accelerate { 1e-8 } else { 0.0 };
            let settings = FactorizationSettings {
                iterations: 30,
                tolerance,
                constraint: Constraint::SumAtMostOne,
                track_changes: false,
            };
            let known = insert_missing(draw_uniform(m, known_count, seed), 0.5, !seed);
            let fit_first = |starts: &[Matrix]| {
                factorize(&y.view(), starts, &known, &settings, &Job::default()).unwrap().remove(0)
            };
            let batched_fit = fit_first(&[start.clone(), draw_uniform(m, k + 1, seed ^ 1)]);
            let fit = fit_first(&[start]);
            prop_assert_eq!(&fit.objective, &batched_fit.objective);

            prop_assert!(
                known
                    .values()
                    .iter()
                    .zip(fit.methylomes.values())
                    .all(|(a, b)| a == b || (a + b).is_nan())
            );
            prop_assert!(fit.objective.windows(2).all(|pair| pair[1] <= pair[0] + 1e-9));
            let compute_fitted = |i, j| {
                (0..k).map(|c| fit.methylomes[(i, c)] * fit.proportions[(c, j)]).sum::<f64>()
            };
            let squares = Matrix::from_fn(m, n, |i, j| {
                zero_if_missing((y[(i, j)] - compute_fitted(i, j)).powi(2))
            });
            assert_close(&[*fit.objective.last().unwrap()], &[squares.values().iter().sum()], 1e-9);
            prop_assert!(
                fit.methylomes.values().iter().all(|v| v.is_nan() || (0.0..=1.0).contains(v))
            );
            prop_assert!(
                fit.proportions.columns().iter().all(|w| w.iter().sum::<f64>() < 1.0 + 1e-12)
            );
        }
    }
}
