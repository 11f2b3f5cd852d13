//! Greedy selection of the CpGs that minimise the predicted error of generalised least squares.
//!
//! The noise at CpG `j` is `uⱼᵀz + eⱼ`, with `z` standard normal and `eⱼ` independent. With `z` as
//! additional parameters under a unit prior, each CpG is a rank-one update of the information
//! matrix of (proportions, `z`). The predicted error is the trace of the proportions' covariance.

use crate::algebra::gram::Basis;
use crate::algebra::products::{TILE_HEIGHT, add_row_products};
use crate::algebra::simd::{dot, run_vectorized};
use crate::check_count;
use crate::deconvolve::NoiseModel;
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result};

/// The number of iterations between recomputations of the covariance, because rank-one updates
/// accumulate rounding error.
const REBUILD_INTERVAL: usize = 32;

/// The covariance `C` of the parameters, and `C xⱼ` for every candidate, by tile.
struct GreedyState {
    candidates: Basis,
    type_count: usize,
    covariance: Matrix,
    tiles: Vec<CandidateTile>,
}

struct CandidateTile {
    rows: std::ops::Range<usize>,
    gains: Matrix,
}

impl GreedyState {
    fn rebuild_covariance(&mut self, members: &[usize]) {
        self.covariance =
            NoiseModel::compute_posterior_covariance(&self.candidates, members.iter().copied());
        let design = self.candidates.columns.view();
        for tile in &mut self.tiles {
            tile.gains.values_mut().fill(0.0);
            add_row_products(
                &mut tile.gains,
                &design.slice_columns(tile.rows.clone()),
                self.covariance.values(),
            );
        }
    }

    /// Updates the covariance and gains for adding candidate `j` (`sign` 1) or removing it (`sign`
    /// −1).
    fn apply_rank_one_update(&mut self, j: usize, sign: f64) {
        let x = self.candidates.rows.column(j);
        let gains: Vec<f64> =
            self.covariance.columns().iter().map(|column| dot(column, x)).collect();
        let scale = -sign / (1.0 + sign * dot(&gains, x));
        let change: Vec<f64> = gains.iter().map(|r| scale * r).collect();
        add_row_products(&mut self.covariance, &[&gains], &change);
        let design = self.candidates.columns.view();
        for tile in &mut self.tiles {
            let mut inner_products = Matrix::zeros(tile.rows.len(), 1);
            add_row_products(&mut inner_products, &design.slice_columns(tile.rows.clone()), &gains);
            add_row_products(&mut tile.gains, &[inner_products.values()], &change);
        }
    }

    /// Returns the unselected candidate that most reduces the predicted error.
    fn find_best_candidate(&self, is_selected: &[bool]) -> Option<usize> {
        let mut best = (None, f64::NEG_INFINITY);
        for CandidateTile { rows, gains } in &self.tiles {
            let (mut reduction, mut leverage) = ([0.0; TILE_HEIGHT], [1.0; TILE_HEIGHT]);
            run_vectorized(
                #[inline(always)]
                || {
                    for k in 0..self.candidates.column_count() {
                        let (gains, x) =
                            (gains.column(k), &self.candidates.columns.column(k)[rows.clone()]);
                        leverage
                            .iter_mut()
                            .zip(gains)
                            .zip(x)
                            .for_each(|((sum, r), x)| *sum += r * x);
                        if k < self.type_count {
                            reduction.iter_mut().zip(gains).for_each(|(sum, r)| *sum += r * r);
                        }
                    }
                    reduction
                        .iter_mut()
                        .zip(leverage)
                        .for_each(|(reduction, leverage)| *reduction /= leverage);
                },
            );
            for (j, reduction) in rows.clone().zip(reduction) {
                if reduction > best.1 && !is_selected[j] {
                    best = (Some(j), reduction);
                }
            }
        }
        best.0
    }
}

/// Selects `size` row indices of `means`, a candidate × cell type matrix, to minimise the predicted
/// error under `noise`.
pub fn select_optimal_cpgs(
    means: &Matrix,
    noise: &NoiseModel,
    size: usize,
    job: &Job,
) -> Result<Vec<usize>> {
    let (n, type_count) = (means.nrows(), means.ncols());
    check_count("size", size, 0..=n)?;
    let candidates = noise.whiten_design(means)?;
    let parameter_count = candidates.column_count();
    let mut state = GreedyState {
        candidates,
        type_count,
        covariance: Matrix::default(),
        tiles: split_into_chunks(0..n, TILE_HEIGHT)
            .map(|rows| CandidateTile { gains: Matrix::zeros(rows.len(), parameter_count), rows })
            .collect(),
    };
    let (mut members, mut is_selected) = (Vec::with_capacity(size), vec![false; n]);
    // Early selections are conditioned on few members, so a second pass removes and reselects each.
    for iteration in 0..2 * size {
        job.check_cancelled()?;
        let removed = (iteration >= size).then(|| members.remove(0));
        removed.inspect(|&j| is_selected[j] = false);
        if iteration % REBUILD_INTERVAL == 0 || members.len() < 2 * parameter_count {
            state.rebuild_covariance(&members);
        } else {
            if let Some(&last) = members.last() {
                state.apply_rank_one_update(last, 1.0);
            }
            if let Some(j) = removed {
                state.apply_rank_one_update(j, -1.0);
            }
        }
        let Some(j) = state.find_best_candidate(&is_selected) else { break };
        is_selected[j] = true;
        members.push(j);
    }
    members.sort_unstable();
    Ok(members)
}
