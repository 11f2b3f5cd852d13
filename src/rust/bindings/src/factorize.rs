//! Bindings for reference-free factorization. In R, proportions are sample × component matrices.

use crate::from_r::ListOf;
use crate::prelude::*;
use crate::to_r::build_list;
use methprism_core::factorize::{self as core, FactorizationSettings};

record!(FactorizationSettings { iterations, tolerance, constraint, track_changes });

#[extendr]
fn core_factorize(
    block: Robj,
    starts: Robj,
    known: Robj,
    settings: Robj,
    control: Robj,
) -> BindingResult {
    let known = read::<Option<Matrix>>(&known)?.unwrap_or_default();
    let (y, ListOf(starts), settings): (_, ListOf<Matrix>, FactorizationSettings) =
        (Block::betas(&block)?, read(&starts)?, read(&settings)?);
    let value_count = starts.iter().map(|start| start.values().len()).sum();
    let cost = [value_count, y.ncols(), settings.iterations];
    let fits = run(&control, &cost, |job| core::factorize(&y, &starts, &known, &settings, job))?;
    build_list(fits.into_iter().map(|fit| {
        named!(
            methylomes = fit.methylomes,
            proportions = fit.proportions.transpose(),
            objective = fit.objective,
            converged = fit.converged,
            changes = Matrix::from_fn(fit.changes.len(), 6, |i, j| fit.changes[i][j]),
        )
    }))
}

#[extendr]
fn core_compute_outlier_scores(block: Robj, basis: Robj, control: Robj) -> BindingResult {
    let (y, Indices(basis)) = (Block::betas(&block)?, read(&basis)?);
    run(&control, &[y.nrows(), y.ncols(), basis.len()], |job| {
        core::compute_residual_quantiles(&y, &basis, job)
    })?
    .to_r()
}

#[extendr]
fn core_shuffle_rows(block: Robj, seed: Robj, control: Robj) -> BindingResult {
    let (y, seed) = (Block::betas(&block)?, read(&seed)?);
    build_matrix(y.nrows(), y.ncols(), |output| {
        run(&control, &[y.nrows(), y.ncols(), 10], |job| core::shuffle_rows(&y, seed, output, job))
    })
}

#[extendr]
fn core_compute_svd_start(
    block: Robj,
    rank: Robj,
    use_quantiles: Robj,
    control: Robj,
) -> BindingResult {
    let (y, rank, use_quantiles) = (Block::betas(&block)?, read(&rank)?, read(&use_quantiles)?);
    let cost = [y.nrows(), y.ncols(), y.ncols().min(y.nrows())];
    run(&control, &cost, |job| core::compute_svd_start(&y, rank, use_quantiles, job))?.to_r()
}

#[extendr]
fn core_project_cpgs(block: Robj, proportions: Robj, control: Robj) -> BindingResult {
    let (y, proportions): (_, Matrix) = (Block::betas(&block)?, read(&proportions)?);
    let cost = [y.nrows(), proportions.values().len()];
    run(&control, &cost, |job| core::project_cpgs(&y, &proportions.transpose(), job))?.to_r()
}

#[extendr]
fn core_compute_deviance(
    block: Robj,
    methylomes: Robj,
    proportions: Robj,
    tested: Robj,
    min_rss: Robj,
    control: Robj,
) -> BindingResult {
    let (y, methylomes, min_rss) = (Block::betas(&block)?, read(&methylomes)?, read(&min_rss)?);
    let (proportions, tested): (Matrix, Option<View>) = (read(&proportions)?, read(&tested)?);
    run(&control, &[y.nrows(), proportions.values().len()], |job| {
        core::compute_deviance(
            &y,
            &methylomes,
            &proportions.transpose(),
            tested.as_ref(),
            min_rss,
            job,
        )
    })?
    .to_r()
}

#[extendr]
fn core_bootstrap_deviances(
    block: Robj,
    starts: Robj,
    draws: Robj,
    settings: Robj,
    min_rss: Robj,
    control: Robj,
) -> BindingResult {
    let (y, ListOf(starts), settings) = (Block::betas(&block)?, read(&starts)?, read(&settings)?);
    let (draws, min_rss): (Vec<Vec<usize>>, _) = (read(&draws)?, read(&min_rss)?);
    run(&control, UNBOUNDED_COST, |job| {
        core::bootstrap_deviances(&y, &starts, &draws, &settings, min_rss, job)
    })?
    .to_r()
}

#[extendr]
fn core_test_association(
    responses: Robj,
    nuisance: Robj,
    tested: Robj,
    permutations: Robj,
    control: Robj,
) -> BindingResult {
    let (responses, nuisance, tested) = (read(&responses)?, read(&nuisance)?, read(&tested)?);
    let permutations: Vec<Vec<usize>> = read(&permutations)?;
    let result = run(&control, UNBOUNDED_COST, |job| {
        core::test_association(&responses, &nuisance, &tested, &permutations, job)
    })?;
    named!(statistics = result.statistics, converged = result.converged)
}

extendr_module! {
    mod factorize;
    fn core_test_association;
    fn core_bootstrap_deviances;
    fn core_compute_deviance;
    fn core_factorize;
    fn core_project_cpgs;
    fn core_shuffle_rows;
    fn core_compute_svd_start;
    fn core_compute_outlier_scores;
}
