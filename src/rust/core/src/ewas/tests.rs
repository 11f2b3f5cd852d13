//! Compares each kernel with a reference implementation of its definition.

use super::*;
use crate::algebra::products::compute_cross_product;
use crate::testing::{
    assert_close, build_seeded_config, draw_normal, draw_uniform, insert_missing,
    solve_least_squares,
};
use crate::{Job, Matrix};
use proptest::prelude::*;

/// Draws an orthonormal `sample_count` × `column_count` design, so that the contrast matrix of its
/// coefficients is the identity.
fn draw_design(sample_count: usize, column_count: usize, seed: u64) -> Matrix {
    let q = draw_uniform(sample_count, column_count, seed).faer().qr().compute_thin_Q();
    Matrix::from_fn(sample_count, column_count, |i, j| q[(i, j)])
}

fn build_model(design: &Matrix, scale: Scale) -> LinearModel {
    LinearModel::new(design.clone(), Matrix::identity(design.ncols()), 1, scale).unwrap()
}

/// Simulates a `row_count` × `column_count` matrix of rank 3 plus noise of unit variance.
fn simulate_latent_data(row_count: usize, column_count: usize) -> Matrix {
    let mut y =
        compute_cross_product(&draw_normal(3, row_count, 1), &draw_normal(3, column_count, 2));
    y.add_scaled(1.0, &draw_normal(row_count, column_count, 3));
    y
}

proptest! {
    #![proptest_config(build_seeded_config(40))]

    #[test]
    fn regression_matches_least_squares_for_each_row(
        p in 2..6usize,
        missing_fraction in 0.0..0.5,
        use_m_values: bool,
        seed: u64,
    ) {
        let (q, y) = (
            draw_design(40, p, seed),
            insert_missing(draw_uniform(5, 40, !seed), missing_fraction, seed),
        );
        let scale = if use_m_values { Scale::M } else { Scale::Identity };
        let fits = regress_rows(&y.view(), &build_model(&q, scale), &Job::default()).unwrap();
        let nuisance = Matrix::from_view(&q.view_columns(0, p - 1));
        for i in 0..5 {
            let betas: Vec<f64> = (0..40).map(|j| y[(i, j)]).collect();
            let values: Vec<f64> = betas
                .iter()
                .map(|&b| if use_m_values { (b / (1.0 - b)).log2() } else { b })
                .collect();
            let extract_row =
                |table: crate::View| (0..p).map(|c| table.column(c)[i]).collect::<Vec<_>>();
            let (coefficients, rss) = solve_least_squares(&q, &values);
            assert_close(&extract_row(fits.estimates()), &coefficients, 1e-8);
            assert_close(
                &extract_row(fits.beta_estimates().unwrap_or(fits.estimates())),
                &solve_least_squares(&q, &betas).0,
                1e-8,
            );
            let (observed_count, tested_ss) = (
                betas.iter().filter(|b| !b.is_nan()).count(),
                solve_least_squares(&nuisance, &values).1 - rss,
            );
            assert_close(
                &[fits.df()[i], fits.rss()[i], fits.tested_ss()[i]],
                &[(observed_count - p) as f64, rss, tested_ss],
                1e-8,
            );
            // The F statistic of a single column is the square of its t statistic.
            assert_close(
                &[(coefficients[p - 1] / extract_row(fits.unscaled_errors())[p - 1]).powi(2)],
                &[tested_ss],
                1e-8,
            );
        }
    }
}

proptest! {
    #![proptest_config(build_seeded_config(30))]

    #[test]
    fn cr3_is_the_jackknife_over_clusters(
        block_count in 6..40usize,
        missing_fraction in 0.0..0.2,
        seed: u64,
    ) {
        let (q, y) = (
            draw_design(40, 3, seed),
            insert_missing(draw_uniform(1, 40, !seed), missing_fraction, seed),
        );
        let blocks = SampleBlocks::new((0..40).map(|j| j % block_count).collect(), 0.0);
        let settings = RobustSettings { adjustment: Adjustment::Cr3, max_kurtosis: 0.0 };
        let model = build_model(&q, Scale::Identity).with_robust_errors(Some(settings));
        let fits =
            regress_rows(&y.view(), &model.with_blocks(Some(blocks)).unwrap(), &Job::default())
                .unwrap();
        let fit_without_block = |block: usize| {
            let values: Vec<_> = (0..40)
                .map(|j| if j % block_count == block { f64::NAN } else { y[(0, j)] })
                .collect();
            solve_least_squares(&q, &values).0[2]
        };
        let estimate = fit_without_block(block_count);
        let variance: f64 =
            (0..block_count).map(|block| (fit_without_block(block) - estimate).powi(2)).sum();
        assert_close(fits.robust_errors().unwrap().column(2), &[variance.sqrt()], 1e-7);
    }
}

#[test]
fn a_contrast_without_data_has_no_estimate() {
    let q = Matrix::from_fn(8, 2, |i, j| if i / 4 == j { 0.5 } else { 0.0 });
    let y = Matrix::from_fn(1, 8, |_, j| if j < 4 { 0.1 * j as f64 } else { f64::NAN });
    let fits = regress_rows(&y.view(), &build_model(&q, Scale::Identity), &Job::default()).unwrap();
    assert_close(&[fits.estimates().column(0)[0], fits.df()[0]], &[0.3, 3.0], 1e-12);
    assert!(fits.estimates().column(1)[0].is_nan() && fits.tested_df()[0] == 0.0);
}

#[test]
fn adjusted_coefficients_are_residuals_on_the_loadings() {
    let (q, y) = (draw_design(20, 2, 1), simulate_latent_data(100, 20));
    let fit =
        fit_latent(&y.view(), &q, &build_model(&q, Scale::Identity), 3, &Job::default()).unwrap();
    assert_close(compute_cross_product(&fit.loadings, &fit.adjusted).values(), &[0.0; 6], 1e-8);
    let rss: f64 = fit.adjusted.column(1).iter().map(|v| v * v).sum();
    assert_close(&[rss], &[solve_least_squares(&fit.loadings, fit.unadjusted.column(1)).1], 1e-8);
}

#[test]
fn identity_resampling_reconstructs_the_data() {
    let (q, y, job) = (draw_design(10, 2, 1), draw_uniform(30, 10, 2), Job::default());
    let fits = regress_rows(&y.view(), &build_model(&q, Scale::Identity), &job).unwrap();
    let [mut dispersion, mut residuals, mut reconstructed] =
        [(); 3].map(|()| Matrix::zeros(30, 10));
    let outputs = [dispersion.values_mut(), residuals.values_mut()];
    scale_residuals(&y.view(), &fits.estimates(), &q, outputs, &job).unwrap();
    let (dispersion, residuals) = (dispersion.view(), residuals.view());
    let resampling = ResamplingModel { coefficients: fits.estimates(), dispersion, residuals };
    resample_residuals(
        &resampling,
        &q,
        &(0..10).collect::<Vec<_>>(),
        reconstructed.values_mut(),
        &job,
    )
    .unwrap();
    assert_close(reconstructed.values(), y.values(), 1e-12);
}

#[test]
fn bic_and_noise_spectrum_recover_the_latent_dimension() {
    let (y, job) = (simulate_latent_data(400, 60), Job::default());
    let bic = compute_information_criteria(&y.view(), &[2, 3, 4, 60], &job).unwrap().bic;
    assert!(bic[1] < bic[0].min(bic[2]) && bic[3].is_nan());
    assert_eq!(compute_noise_spectrum(&y.view(), &job).unwrap().dimension, 3);
}

#[test]
fn omnibus_test_distinguishes_effects_from_noise() {
    let (bootstraps, noise) = (draw_normal(500, 100, 1), draw_normal(500, 1, 5));
    let compute_p_value = |scale: f64| {
        let estimates: Vec<f64> = noise.values().iter().map(|e| scale * e).collect();
        compute_omnibus_p_value(&estimates, &bootstraps.view(), 200.0, &Job::default()).unwrap()
    };
    assert!(compute_p_value(1.0) > 0.05 && compute_p_value(1.5) == 0.0);
}
