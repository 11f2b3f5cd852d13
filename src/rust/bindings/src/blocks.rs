//! Validation, copying and summary statistics of blocks of betas.

use crate::from_r::ListOf;
use crate::prelude::*;
use crate::to_r::copy_with_na;
use methprism_core::algebra::distances::{Metric, compute_distances, compute_metric_distances};
use methprism_core::algebra::groups::{self, Groups};
use methprism_core::{check_length, factorize};

/// Validates the range of each value in `block`, and returns each column's non-missing count.
#[extendr]
fn core_validate_block(block: Robj, control: Robj) -> BindingResult {
    let y = Block::betas(&block)?;
    run(&control, &[y.nrows(), y.ncols()], |job| y.validate(job))?.to_r()
}

/// Copies `rows` of `block` into a new matrix in parallel, like R's `[`.
#[extendr]
fn core_gather_rows(block: Robj, rows: Robj, control: Robj) -> BindingResult {
    let (y, Indices(rows)) = (Block::betas(&block)?, read(&rows)?);
    build_matrix(rows.len(), y.ncols(), |output| {
        run(&control, &[rows.len(), y.ncols(), 4], |job| y.gather_rows(&rows, output, job))
    })
}

/// Binds `columns` in parallel, like R's `cbind()`, and converts NaN to NA.
#[extendr]
fn core_bind_columns(columns: Robj, nrows: Robj, control: Robj) -> BindingResult {
    let (ListOf(columns), nrows): (ListOf<&[f64]>, usize) = (read(&columns)?, read(&nrows)?);
    for column in &columns {
        check_length("column.len", column.len(), nrows)?;
    }
    build_matrix(nrows, columns.len(), |output| {
        let pairs = output.chunks_mut(nrows.max(1)).zip(&columns);
        run(&control, &[nrows, columns.len()], |job| {
            job.map(pairs, |(output, column)| {
                copy_with_na(*column, output);
                Ok(())
            })
            .map(drop)
        })
    })
}

#[extendr]
fn core_summarise_rows(block: Robj, groups: Robj, control: Robj) -> BindingResult {
    let (y, groups): (_, Groups) = (Block::betas(&block)?, read(&groups)?);
    let summary =
        run(&control, &[y.nrows(), y.ncols(), 4], |job| groups::summarise_rows(&y, &groups, job))?;
    named!(
        means = summary.means(),
        count = summary.observed_counts(),
        variance = summary.variance(),
        f = summary.f_statistic(),
        minimum = summary.minimum(),
        maximum = summary.maximum(),
    )
}

#[extendr]
fn core_compute_f_tails(
    statistics: Robj,
    counts: Robj,
    group_count: Robj,
    control: Robj,
) -> BindingResult {
    let (statistics, counts, group_count): (_, &[f64], _) =
        (read(&statistics)?, read(&counts)?, read(&group_count)?);
    run(&control, &[counts.len(), 100], |job| {
        groups::compute_f_tails(statistics, counts, group_count, job)
    })?
    .to_r()
}

choices!(Metric {
    "maximum" => Maximum,
    "manhattan" => Manhattan,
    "canberra" => Canberra,
    "binary" => Binary,
});

/// Returns the pairwise distances between the columns of `block`; Euclidean if `metric` is `NULL`.
#[extendr]
fn core_compute_distances(block: Robj, metric: Robj, control: Robj) -> BindingResult {
    let (y, metric) = (Block::betas(&block)?, read(&metric)?);
    run(&control, &[y.nrows(), y.ncols(), y.ncols()], |job| match metric {
        Some(metric) => compute_metric_distances(&y, metric, job),
        None => compute_distances(&y, job),
    })?
    .to_r()
}

/// Replaces each missing value with its row mean. A row with no observed value stays NA.
#[extendr]
fn core_impute_row_means(block: Robj, control: Robj) -> BindingResult {
    let (y, fallback) = (Block::betas(&block)?, <f64 as extendr_api::CanBeNA>::na());
    build_matrix(y.nrows(), y.ncols(), |output| {
        run(&control, &[y.nrows(), y.ncols(), 4], |job| {
            factorize::impute_row_means(&y, fallback, output, job)
        })
    })
}

/// Returns the SVD of `block` truncated to `rank`, after imputing missing values with row means.
#[extendr]
fn core_compute_svd(block: Robj, rank: Robj, control: Robj) -> BindingResult {
    let (y, rank) = (Block::betas(&block)?, read(&rank)?);
    let cost = [y.nrows(), y.ncols(), y.ncols().min(y.nrows())];
    let svd = run(&control, &cost, |job| factorize::compute_imputed_svd(&y, rank, job))?;
    named!(d = svd.d, u = svd.u, v = svd.v)
}

extendr_module! {
    mod blocks;
    fn core_bind_columns;
    fn core_summarise_rows;
    fn core_compute_distances;
    fn core_compute_f_tails;
    fn core_gather_rows;
    fn core_impute_row_means;
    fn core_compute_svd;
    fn core_validate_block;
}
