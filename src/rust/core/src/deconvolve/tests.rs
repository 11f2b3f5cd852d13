//! Properties common to all estimators, and comparisons with reference implementations.

use super::*;
use crate::algebra::gram::Basis;
use crate::algebra::groups::Groups;
use crate::testing::{
    assert_close, build_seeded_config, draw_normal, draw_uniform, insert_missing,
    solve_least_squares,
};
use crate::{Constraint, Job, Matrix};
use proptest::prelude::*;

const TRUE_PROPORTIONS: [f64; 4] = [0.1, 0.2, 0.3, 0.4];

fn build_adaptive_method(noise: Option<NoiseModel>) -> DeconvolutionMethod {
    DeconvolutionMethod::Adaptive { noise, tables: vec![] }
}

fn list_methods(cpg_count: usize) -> Vec<DeconvolutionMethod> {
    let constraint = Constraint::NonNegative;
    let loadings = Matrix::from_fn(cpg_count, 1, |i, _| 0.01 * (i as f64).sin());
    let noise = NoiseModel { variances: Matrix::filled(cpg_count, 4, 1e-4), loadings, floor: 2e-4 };
    vec![
        DeconvolutionMethod::Squares { constraint },
        build_adaptive_method(None),
        build_adaptive_method(Some(noise.clone())),
        DeconvolutionMethod::Generalised { constraint, noise },
        DeconvolutionMethod::Robust { iterations: 200 },
        DeconvolutionMethod::Svr { nu: vec![0.5] },
        DeconvolutionMethod::Lad { constraint },
    ]
}

/// Builds columns with equal means and variances, so that standardisation preserves proportions.
fn build_reference(cpg_count: usize) -> Matrix {
    let values = draw_uniform(cpg_count, 1, 1);
    Matrix::from_fn(cpg_count, 4, |i, j| values[((i + 7 * j) % cpg_count, 0)])
}

fn simulate_mixtures(reference: &Matrix, samples: usize, noise: f64) -> Matrix {
    let exact = Basis::new(reference.clone()).combine_columns(&TRUE_PROPORTIONS);
    let errors = draw_normal(exact.len(), samples, 2);
    Matrix::from_fn(exact.len(), samples, |i, j| exact[i] + noise * errors[(i, j)])
}

fn run_deconvolution(
    betas: &Matrix,
    coverage: Option<&Matrix>,
    means: &Matrix,
    method: &DeconvolutionMethod,
) -> Estimates {
    let samples = Samples { betas: betas.view(), rows: None, coverage: coverage.map(Matrix::view) };
    let reference =
        Reference { means: means.clone(), full_means: None, sums: Matrix::identity(means.ncols()) };
    deconvolve(&samples, reference, method, Diagnostics::Variances, &Job::default()).unwrap()
}

fn get_row(matrix: &Matrix, i: usize) -> Vec<f64> {
    (0..matrix.ncols()).map(|j| matrix[(i, j)]).collect()
}

#[test]
fn every_estimator_recovers_an_exact_mixture() {
    let means = build_reference(200);
    for method in list_methods(200) {
        let result = run_deconvolution(&simulate_mixtures(&means, 1, 0.0), None, &means, &method);
        assert_close(result.proportions.values(), &TRUE_PROPORTIONS, 1e-6);
        assert_eq!(result.statuses[0].convergence, Convergence::Converged);
        assert!(result.residuals[0].rmse < 1e-6 && result.residuals[0].r_squared > 1.0 - 1e-9);
    }
}

#[test]
fn reported_variance_matches_empirical_variance() {
    let means = build_reference(200);
    let betas = insert_missing(simulate_mixtures(&means, 400, 0.02), 0.1, 3);
    for method in list_methods(200) {
        let result = run_deconvolution(&betas, None, &means, &method);
        let (mut reported, mut actual) = (0.0, 0.0);
        for k in 0..4 {
            let estimates = result.proportions.column(k);
            let mean = estimates.iter().sum::<f64>() / 400.0;
            actual += estimates.iter().map(|w| (w - mean).powi(2)).sum::<f64>();
            reported += result.variances.column(k).iter().sum::<f64>();
        }
        let ratio = (reported / actual).sqrt();
        assert!((0.85..1.2).contains(&ratio), "{ratio} for {method:?}");
    }
}

#[test]
fn a_sample_with_too_few_cpgs_has_no_estimate() {
    let means = build_reference(50);
    let betas = Matrix::from_fn(50, 1, |i, _| if i < 3 { 0.5 } else { f64::NAN });
    for method in list_methods(50) {
        let result = run_deconvolution(&betas, None, &means, &method);
        assert_eq!(
            (result.statuses[0].convergence, result.cpg_counts[0]),
            (Convergence::TooFewCpgs, 3)
        );
        assert!(result.proportions.values().iter().all(|w| w.is_nan()));
    }
}

#[test]
fn tables_on_different_scales_give_one_estimate() {
    let means = build_reference(400);
    let betas = simulate_mixtures(&means, 1, 0.0);
    let build_table = |rows: Vec<usize>, offset: f64, slope: f64| ReferenceTable {
        means: Matrix::from_fn(rows.len(), 4, |i, j| offset + slope * means[(rows[i], 3 - j)]),
        rows,
        columns: vec![3, 2, 1, 0],
        weight: 1.0,
    };
    let tables = vec![
        build_table((0..250).collect(), 0.0, 1.0),
        build_table((150..400).collect(), 0.02, 0.8),
    ];
    let estimates = run_deconvolution(
        &betas,
        None,
        &means,
        &DeconvolutionMethod::Adaptive { noise: None, tables },
    );
    assert_close(estimates.proportions.values(), &TRUE_PROPORTIONS, 2e-3);
}

#[test]
fn reaching_the_iteration_limit_is_reported() {
    let means = build_reference(100);
    let result = run_deconvolution(
        &simulate_mixtures(&means, 1, 0.05),
        None,
        &means,
        &DeconvolutionMethod::Robust { iterations: 1 },
    );
    assert_eq!(result.statuses[0].convergence, Convergence::Unconverged);
    assert_close(result.proportions.values(), &TRUE_PROPORTIONS, 0.05);
}

#[test]
fn departure_towards_another_type_is_excess_error() {
    let means = build_reference(100);
    let departures = Matrix::from_fn(100, 1, |i, _| 0.1 * (means[(i, 1)] - means[(i, 0)]));
    let method = DeconvolutionMethod::Squares { constraint: Constraint::NonNegative };
    let result = compute_sensitivity(means, &method, &departures.view(), &Job::default()).unwrap();
    assert_close(result.excess_errors.values(), &[0.01, 0.01, 0.0, 0.0], 1e-12);
}

#[test]
fn the_noise_model_recovers_known_variances_and_a_shared_factor() {
    let (cpg_count, samples) = (2000, 60);
    let (independent_noise, pattern, scores) =
        (draw_normal(cpg_count, samples, 1), draw_normal(cpg_count, 1, 2), draw_normal(1, 60, 3));
    let groups = Groups::new(&(0..samples).map(|j| j / 30).collect::<Vec<_>>()).unwrap();
    let estimate_noise = |factor_scale: f64| {
        let sorted = Matrix::from_fn(cpg_count, samples, |i, j| {
            let standard_deviation = if j < 30 { 0.01 } else { 0.03 };
            0.5 + standard_deviation * independent_noise[(i, j)]
                + factor_scale * pattern[(i, 0)] * scores[(0, j)]
        });
        let compute_mean =
            |i, g: usize| (0..30).map(|j| sorted[(i, 30 * g + j)]).sum::<f64>() / 30.0;
        let means = Matrix::from_fn(cpg_count, 2, compute_mean);
        NoiseModel::from_sorted_samples(&sorted.view(), &groups, &means, 1e-4, &Job::default())
            .unwrap()
    };
    let independent = estimate_noise(0.0);
    let compute_sd =
        |g| (independent.variances.column(g).iter().sum::<f64>() / cpg_count as f64).sqrt();
    assert_close(&[compute_sd(0) / 0.01, compute_sd(1) / 0.03], &[1.0; 2], 0.06);

    let first = Matrix::from_view(&estimate_noise(0.02).loadings.view_columns(0, 1));
    let squares: f64 = first.values().iter().map(|v| v * v).sum();
    assert!(solve_least_squares(&pattern, first.values()).1 < 0.1 * squares);
}

proptest! {
    #![proptest_config(build_seeded_config(50))]

    #[test]
    fn least_squares_equals_a_weighted_qr_fit(k in 1..7usize, missing in 0.0..0.3, seed: u64) {
        let (means, betas) =
            (draw_uniform(80, k, seed), insert_missing(draw_uniform(80, 1, !seed), missing, seed));
        let reads = Matrix::from_fn(80, 1, |i, _| 1.0 + (i % 9) as f64);
        let method = DeconvolutionMethod::Squares { constraint: Constraint::Unconstrained };
        let result = run_deconvolution(&betas, Some(&reads), &means, &method);

        let weight_rows =
            |x: &Matrix| Matrix::from_fn(80, x.ncols(), |i, j| x[(i, j)] * reads[(i, 0)].sqrt());
        let (design, response) = (weight_rows(&means), weight_rows(&betas));
        let (coefficients, squares) = solve_least_squares(&design, response.values());
        assert_close(&get_row(&result.proportions, 0), &coefficients, 1e-9);
        // A coefficient's variance is the residual variance divided by the residual sum of squares
        // of its column on the other columns.
        let others = Matrix::from_fn(80, k - 1, |i, j| design[(i, j + 1)]);
        let first: Vec<f64> = (0..80).map(|i| design[(i, 0)] + 0.0 * betas[(i, 0)]).collect();
        let variance = squares / result.residuals[0].df / solve_least_squares(&others, &first).1;
        assert_close(&[result.variances[(0, 0)]], &[variance], 1e-10);
    }

    #[test]
    fn missing_values_are_equivalent_to_dropped_rows(seed: u64) {
        let (means, methods) = (build_reference(60), list_methods(60));
        let betas = insert_missing(simulate_mixtures(&means, 1, 0.03), 0.2, seed);
        let rows: Vec<usize> = (0..60).filter(|&i| !betas[(i, 0)].is_nan()).collect();
        let select_rows =
            |x: &Matrix| Matrix::from_fn(rows.len(), x.ncols(), |i, j| x[(rows[i], j)]);
        for method in methods {
            let mut subset_method = method.clone();
            if let DeconvolutionMethod::Generalised { noise, .. }
            | DeconvolutionMethod::Adaptive { noise: Some(noise), .. } = &mut subset_method
            {
                (noise.variances, noise.loadings) =
                    (select_rows(&noise.variances), select_rows(&noise.loadings));
            }
            let (with_missing, subset) = (
                run_deconvolution(&betas, None, &means, &method),
                run_deconvolution(&select_rows(&betas), None, &select_rows(&means), &subset_method),
            );
            assert_close(with_missing.proportions.values(), subset.proportions.values(), 1e-6);
            assert_close(with_missing.variances.values(), subset.variances.values(), 1e-8);
        }
    }
}

#[test]
fn results_are_independent_of_thread_count() {
    let means = build_reference(60);
    let betas = insert_missing(simulate_mixtures(&means, 70, 0.03), 0.05, 1);
    for method in list_methods(60) {
        let run_with_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run_deconvolution(&betas, None, &means, &method))
        };
        let (serial, parallel) = (run_with_threads(1), run_with_threads(4));
        assert_eq!(
            (serial.proportions, serial.variances),
            (parallel.proportions, parallel.variances)
        );
    }
}

#[test]
fn adaptive_fit_recovers_scale_offset_and_curvature() {
    let means = build_reference(300);
    let exact = simulate_mixtures(&means, 1, 0.0);
    let distort_beta = |f: f64| 0.06 + 0.85 * f + f * (1.0 - f) * (0.1 - 0.2 * (1.0 - 2.0 * f));
    let betas = Matrix::from_fn(300, 1, |i, _| distort_beta(exact[(i, 0)]));
    let result = run_deconvolution(&betas, None, &means, &build_adaptive_method(None));
    assert_close(result.proportions.values(), &TRUE_PROPORTIONS, 1e-4);
    assert_close(
        &[result.statuses[0].quality.scale, result.statuses[0].quality.misfit],
        &[0.85, 0.0],
        1e-3,
    );
}
