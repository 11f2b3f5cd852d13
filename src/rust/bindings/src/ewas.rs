//! Bindings for the per-CpG linear models of an EWAS.

use crate::from_r::{Counts, Fields};
use crate::prelude::*;
use crate::to_r::build_doubles;
use methprism_core::ewas::{
    self as core, Adjustment, LinearModel, ResamplingModel, RobustSettings, SampleBlocks, Scale,
};

choices!(Scale { "beta" => Identity, "M" => M });

choices!(Adjustment { "CR2" => Cr2, "CR3" => Cr3 });

record!(RobustSettings { adjustment, max_kurtosis });
record!(ResamplingModel<'a> { coefficients, dispersion, residuals });

impl FromR<'_> for SampleBlocks {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Fields::with(x, |fields| {
            Ok(SampleBlocks::new(fields.take::<Indices>("of")?.0, fields.take("correlation")?))
        })
    }
}

impl FromR<'_> for LinearModel {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Fields::with(x, |fields| {
            let (q, contrasts) = (fields.take("q")?, fields.take("contrasts")?);
            let model =
                LinearModel::new(q, contrasts, fields.take("tested")?, fields.take("scale")?)?;
            Ok(model
                .with_robust_errors(fields.take("robust")?)
                .with_blocks(fields.take("blocks")?)?)
        })
    }
}

#[extendr]
fn core_regress_rows(block: Robj, model: Robj, control: Robj) -> BindingResult {
    let (y, model): (_, LinearModel) = (Block::betas(&block)?, read(&model)?);
    let cost = [y.nrows(), y.ncols(), model.term_count()];
    let fits = run(&control, &cost, |job| core::regress_rows(&y, &model, job))?;
    let estimate = fits.estimates().to_r()?;
    let beta_estimate = fits.beta_estimates().map_or(Ok(estimate.clone()), |betas| betas.to_r())?;
    named!(
        df = fits.df(),
        rss = fits.rss(),
        testedDf = fits.tested_df(),
        testedSs = fits.tested_ss(),
        unscaled = fits.unscaled_errors(),
        estimate = estimate,
        betaEstimate = beta_estimate,
        isRobust = fits.is_robust(),
        robustSe = fits.robust_errors(),
        betaRobustSe = fits.beta_robust_errors(),
        robustTolerance = fits.robust_tolerances(),
        robustDf = fits.robust_df(),
        betaRss = fits.beta_rss(),
        count = fits.observed_counts(),
        extremes = fits.extreme_counts(),
    )
}

#[extendr]
fn core_estimate_correlations(block: Robj, model: Robj, control: Robj) -> BindingResult {
    let (y, model): (_, LinearModel) = (Block::betas(&block)?, read(&model)?);
    let cost = [y.nrows(), y.ncols(), model.term_count(), 10];
    run(&control, &cost, |job| core::estimate_block_correlations(&y, &model, job))?.values().to_r()
}

#[extendr]
fn core_fit_latent(
    block: Robj,
    design: Robj,
    model: Robj,
    k: Robj,
    control: Robj,
) -> BindingResult {
    let (y, design, model, k) = (Block::betas(&block)?, read(&design)?, read(&model)?, read(&k)?);
    let cost = [y.nrows(), y.ncols(), y.ncols()];
    let fit = run(&control, &cost, |job| core::fit_latent(&y, &design, &model, k, job))?;
    named!(
        unadjusted = fit.unadjusted,
        adjusted = fit.adjusted,
        sigma = fit.sigma,
        loadings = fit.loadings,
        factors = fit.factors,
        singularValues = fit.singular_values,
    )
}

#[extendr]
fn core_scale_residuals(
    block: Robj,
    coefficients: Robj,
    design: Robj,
    control: Robj,
) -> BindingResult {
    let (y, coefficients, design) = (Block::betas(&block)?, read(&coefficients)?, read(&design)?);
    let mut residuals = None;
    let dispersion = build_matrix(y.nrows(), y.ncols(), |dispersion| {
        residuals = Some(build_matrix(y.nrows(), y.ncols(), |residuals| {
            run(&control, &[y.nrows(), y.ncols(), 4], |job| {
                core::scale_residuals(&y, &coefficients, &design, [dispersion, residuals], job)
            })
        })?);
        Ok(())
    })?;
    named!(dispersion = dispersion, residuals = residuals)
}

#[extendr]
fn core_resample_residuals(
    resampling: Robj,
    design: Robj,
    draw: Robj,
    control: Robj,
) -> BindingResult {
    let (resampling, design, Indices(draw)): (ResamplingModel, _, _) =
        (read(&resampling)?, read(&design)?, read(&draw)?);
    let size = [resampling.residuals.nrows(), draw.len()];
    build_matrix(size[0], size[1], |output| {
        run(&control, &size, |job| {
            core::resample_residuals(&resampling, &design, &draw, output, job)
        })
    })
}

#[extendr]
fn core_bootstrap_latent(
    resampling: Robj,
    design: Robj,
    model: Robj,
    k: Robj,
    draws: Robj,
    control: Robj,
) -> BindingResult {
    let (resampling, design, draws): (ResamplingModel, Matrix, Vec<Vec<usize>>) =
        (read(&resampling)?, read(&design)?, read(&draws)?);
    let (model, k) = (read(&model)?, read(&k)?);
    build_doubles(2 * resampling.coefficients.nrows() * design.ncols() * draws.len(), |output| {
        run(&control, UNBOUNDED_COST, |job| {
            core::bootstrap_latent(&resampling, &design, &model, k, &draws, output, job)
        })
    })
}

#[extendr]
fn core_compute_omnibus_p_value(
    estimates: Robj,
    bootstraps: Robj,
    df: Robj,
    control: Robj,
) -> BindingResult {
    let (estimates, bootstraps, df): (_, View, _) =
        (read(&estimates)?, read(&bootstraps)?, read(&df)?);
    let cost = [bootstraps.nrows(), bootstraps.ncols(), 500];
    run(&control, &cost, |job| core::compute_omnibus_p_value(estimates, &bootstraps, df, job))?
        .to_r()
}

#[extendr]
fn core_compute_aic_bic(block: Robj, dimensions: Robj, control: Robj) -> BindingResult {
    let (y, Counts(dimensions)) = (Block::betas(&block)?, read(&dimensions)?);
    let cost = [y.nrows().max(y.ncols()), y.ncols(), y.ncols()];
    let criteria =
        run(&control, &cost, |job| core::compute_information_criteria(&y, &dimensions, job))?;
    named!(aic = criteria.aic, bic = criteria.bic)
}

#[extendr]
fn core_compute_noise_spectrum(block: Robj, control: Robj) -> BindingResult {
    let y = Block::betas(&block)?;
    let cost = [y.nrows().max(y.ncols()), y.ncols(), y.ncols()];
    let spectrum = run(&control, &cost, |job| core::compute_noise_spectrum(&y, job))?;
    named!(
        constant = Indices(spectrum.constant_columns),
        correlations = spectrum.correlations,
        eigenvalues = spectrum.eigenvalues,
        edges = spectrum.noise_bounds[..],
        variance = spectrum.variance,
        dimension = spectrum.dimension,
    )
}

extendr_module! {
    mod ewas;
    fn core_estimate_correlations;
    fn core_bootstrap_latent;
    fn core_fit_latent;
    fn core_compute_aic_bic;
    fn core_compute_noise_spectrum;
    fn core_compute_omnibus_p_value;
    fn core_regress_rows;
    fn core_resample_residuals;
    fn core_scale_residuals;
}
