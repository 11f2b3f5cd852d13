//! Bindings for reference-based deconvolution.

use crate::from_r::{Fields, ListOf};
use crate::prelude::*;
use crate::to_r::{build_factor, build_indices, map_to_vec};
use methprism_core::deconvolve::{
    self as core, Convergence, DeconvolutionMethod, Diagnostics, NoiseModel, Reference,
    ReferenceTable, Samples,
};
use methprism_core::{catch_panic, check_indices};

record!(NoiseModel { variances, loadings, floor });
choices!(Diagnostics { "none" => None, "variances" => Variances, "covariances" => Covariances });

record!(Reference { means, full_means, sums });

impl FromR<'_> for ReferenceTable {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Fields::with(x, |fields| {
            let (Indices(rows), Indices(columns)) = (fields.take("rows")?, fields.take("columns")?);
            Ok(Self { means: fields.take("means")?, rows, columns, weight: fields.take("weight")? })
        })
    }
}

impl FromR<'_> for Vec<ReferenceTable> {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Ok(read::<ListOf<ReferenceTable>>(x)?.0)
    }
}

variants!(DeconvolutionMethod {
    "adaptive" => Adaptive { noise, tables },
    "qp" => Squares { constraint },
    "gls" => Generalised { constraint, noise },
    "robust" => Robust { iterations },
    "svr" => Svr { nu },
    "lad" => Lad { constraint },
});

fn build_status_factor(statuses: &[core::FitStatus]) -> BindingResult {
    let get_level_index = |fit: &core::FitStatus| match fit.convergence {
        Convergence::Converged => 0,
        Convergence::Unconverged => 1,
        Convergence::TooFewCpgs => 2,
        Convergence::NothingPositive => 3,
    };
    let levels = ["converged", "unconverged", "tooFewCpgs", "nothingPositive"];
    build_factor(build_indices(statuses.len(), statuses.iter().map(get_level_index))?, &levels)
}

#[extendr]
fn core_deconvolve(
    block: Robj,
    reference: Robj,
    method: Robj,
    diagnostics: Robj,
    control: Robj,
) -> BindingResult {
    let (block, reference, method): (Block, Reference, DeconvolutionMethod) =
        (read(&block)?, read(&reference)?, read(&method)?);
    let (betas, diagnostics) = (block.columns()?, read(&diagnostics)?);
    let cost = [reference.means.values().len(), betas.ncols(), method.estimate_pass_count()];
    let samples = Samples { betas, rows: block.rows.map(|rows| rows.0), coverage: block.coverage };
    let result = run(&control, &cost, |job| {
        core::deconvolve(&samples, reference, &method, diagnostics, job)
    })?;
    let convert_diagnostics = || {
        named!(
            df = map_to_vec(&result.residuals, |r| r.df),
            rmse = map_to_vec(&result.residuals, |r| r.rmse),
            rSquared = map_to_vec(&result.residuals, |r| r.r_squared),
            variances = result.variances,
            covariances = result.covariances,
        )
    };
    named!(
        proportions = result.proportions,
        status = build_status_factor(&result.statuses)?,
        choice = Indices(map_to_vec(&result.statuses, |fit| fit.choice)),
        cpgs = result.cpg_counts,
        unitError = result.unit_errors,
        scale = map_to_vec(&result.statuses, |fit| fit.quality.scale),
        misfit = map_to_vec(&result.statuses, |fit| fit.quality.misfit),
        noiseScale = map_to_vec(&result.statuses, |fit| fit.quality.noise_scale),
        foreign = map_to_vec(&result.statuses, |fit| fit.quality.unknown_proportion),
        foreignError = map_to_vec(&result.statuses, |fit| fit.quality.unknown_standard_error),
        diagnosis = (diagnostics != Diagnostics::None).then(convert_diagnostics).transpose()?,
    )
}

#[extendr]
fn core_compute_sensitivity(
    means: Robj,
    method: Robj,
    departures: Robj,
    control: Robj,
) -> BindingResult {
    let (means, method, departures): (Matrix, DeconvolutionMethod, View) =
        (read(&means)?, read(&method)?, read(&departures)?);
    let cost = [means.values().len(), departures.ncols() + method.estimate_pass_count()];
    let result =
        run(&control, &cost, |job| core::compute_sensitivity(means, &method, &departures, job))?;
    named!(covariance = result.covariance, excessErrors = result.excess_errors)
}

#[extendr]
fn core_estimate_noise(
    sorted: Robj,
    groups: Robj,
    means: Robj,
    floor: Robj,
    control: Robj,
) -> BindingResult {
    let (sorted, groups, means, floor): (View, _, _, _) =
        (read(&sorted)?, read(&groups)?, read(&means)?, read(&floor)?);
    let cost = [sorted.nrows(), sorted.ncols(), sorted.ncols()];
    let noise = run(&control, &cost, |job| {
        NoiseModel::from_sorted_samples(&sorted, &groups, &means, floor, job)
    })?;
    named!(variances = noise.variances, loadings = noise.loadings, floor = noise.floor)
}

#[extendr]
fn core_predict_variances(means: Robj, noise: Robj) -> BindingResult {
    let (means, noise): (Matrix, NoiseModel) = (read(&means)?, read(&noise)?);
    catch_panic(|| noise.predict_variances(&means))?.to_r()
}

#[extendr]
fn core_find_inestimable_types(means: Robj, sums: Robj, absent: Robj) -> BindingResult {
    let (means, sums, Indices(absent)): (Matrix, Matrix, _) =
        (read(&means)?, read(&sums)?, read(&absent)?);
    check_indices("absent", &absent, means.nrows())?;
    Indices(catch_panic(|| {
        Ok(core::find_inestimable_types(means, &sums, &map_to_vec(&absent, |&i| i as u32)))
    })?)
    .to_r()
}

#[extendr]
fn core_can_detect_missing_type(means: Robj) -> BindingResult {
    core::is_background_identifiable(&read(&means)?).to_r()
}

#[extendr]
fn core_find_indistinct_types(means: Robj) -> BindingResult {
    let means = read(&means)?;
    Indices(catch_panic(|| Ok(core::find_indistinct_types(means)))?).to_r()
}

extendr_module! {
    mod deconvolve;
    fn core_can_detect_missing_type;
    fn core_deconvolve;
    fn core_find_indistinct_types;
    fn core_find_inestimable_types;
    fn core_estimate_noise;
    fn core_predict_variances;
    fn core_compute_sensitivity;
}
