//! Bindings for selecting the CpGs of a reference library.

use crate::from_r::Counts;
use crate::prelude::*;
use crate::to_r::map_to_vec;
use extendr_api::prelude::Rbool;
use methprism_core::select::{
    self as core, Cover, Criterion, Distance, Ranking, SearchResult, SearchSettings, TrainingData,
};
use std::time::Duration;

choices!(Distance { "euclidean" => Euclidean, "manhattan" => Manhattan });

variants!(Criterion {
    "difference" => Difference { critical },
    "absoluteDifference" => AbsoluteDifference { critical },
    "welch" => Welch {},
    "anova" => Anova {},
    "gap" => Gap {},
    "pairwise" => Pairwise { sd_multiplier },
});

record!(Ranking { criterion, depth, observed });
record!(SearchSettings { min_size, max_size, iterations, seed });
record!(TrainingData { means, mixtures, truth, constraint });

fn convert_search_result(result: SearchResult) -> BindingResult {
    let trace = named!(
        iteration = map_to_vec(&result.trace, |step| step.iteration as f64),
        size = map_to_vec(&result.trace, |step| step.size as f64),
        score = map_to_vec(&result.trace, |step| step.score),
        best = map_to_vec(&result.trace, |step| step.best),
    )?;
    named!(members = Indices(result.members), logWeights = result.log_weights, trace = trace)
}

/// Ranks the rows of `block`. `eligible` has one flag per row, or is `NULL` to include all rows.
#[extendr]
fn core_rank_cpgs(
    block: Robj,
    groups: Robj,
    ranking: Robj,
    eligible: Robj,
    control: Robj,
) -> BindingResult {
    let (y, groups, ranking) = (Block::betas(&block)?, read(&groups)?, read(&ranking)?);
    let flags: Option<&[Rbool]> = read(&eligible)?;
    let eligible =
        |row: usize| flags.is_none_or(|flags| flags.get(row).is_some_and(Rbool::is_true));
    let cost = [y.nrows(), y.ncols(), 10];
    let lists = run(&control, &cost, |job| core::rank_cpgs(&y, &groups, ranking, eligible, job))?;
    let numbered = lists.iter().enumerate();
    let entries: Vec<_> = numbered.flat_map(|(l, list)| list.iter().map(move |e| (l, e))).collect();
    named!(
        list = Indices(map_to_vec(&entries, |(list, _)| *list)),
        row = Indices(map_to_vec(&entries, |(_, entry)| entry.row)),
        score = map_to_vec(&entries, |(_, entry)| entry.score),
    )
}

#[extendr]
fn core_compute_type_similarity(block: Robj, groups: Robj, control: Robj) -> BindingResult {
    let (y, groups) = (Block::betas(&block)?, read(&groups)?);
    run(&control, &[y.nrows(), y.ncols(), 10], |job| {
        core::compute_type_similarity(&y, &groups, job)
    })?
    .to_r()
}

#[extendr]
fn core_compute_modified_dsc(
    block: Robj,
    groups: Robj,
    distance: Robj,
    control: Robj,
) -> BindingResult {
    let (y, groups, distance) = (Block::betas(&block)?, read(&groups)?, read(&distance)?);
    let cost = [y.nrows(), y.ncols(), 10];
    run(&control, &cost, |job| core::compute_modified_dsc(&y, &groups, distance, job))?.to_r()
}

#[extendr]
fn core_run_reset(
    candidates: Robj,
    groups: Robj,
    distance: Robj,
    search: Robj,
    control: Robj,
) -> BindingResult {
    let (y, search): (View, SearchSettings) = (read(&candidates)?, read(&search)?);
    let (groups, distance) = (read(&groups)?, read(&distance)?);
    let cost = [y.nrows(), y.ncols(), search.iterations];
    convert_search_result(run(&control, &cost, |job| {
        core::run_reset(&y, &groups, distance, &search, job)
    })?)
}

#[extendr]
fn core_run_idol(training: Robj, search: Robj, control: Robj) -> BindingResult {
    let (training, search) = (read(&training)?, read(&search)?);
    convert_search_result(run(&control, UNBOUNDED_COST, |job| {
        core::run_idol(&training, &search, job)
    })?)
}

#[extendr]
fn core_select_optimal_cpgs(means: Robj, noise: Robj, size: Robj, control: Robj) -> BindingResult {
    let (means, noise, size) = (read(&means)?, read(&noise)?, read(&size)?);
    Indices(run(&control, UNBOUNDED_COST, |job| {
        core::select_optimal_cpgs(&means, &noise, size, job)
    })?)
    .to_r()
}

#[extendr]
fn core_find_smallest_panel(
    separates: Robj,
    demand: Robj,
    seconds: Robj,
    control: Robj,
) -> BindingResult {
    let cover = Cover { separates: read(&separates)?, demand: read::<Counts>(&demand)?.0 };
    let timeout = Duration::try_from_secs_f64(read(&seconds)?).unwrap_or(Duration::MAX);
    let panel =
        run(&control, UNBOUNDED_COST, |job| core::find_smallest_panel(&cover, timeout, job))?;
    named!(members = Indices(panel.members), bound = panel.bound)
}

extendr_module! {
    mod select;
    fn core_run_idol;
    fn core_compute_type_similarity;
    fn core_compute_modified_dsc;
    fn core_select_optimal_cpgs;
    fn core_rank_cpgs;
    fn core_run_reset;
    fn core_find_smallest_panel;
}
