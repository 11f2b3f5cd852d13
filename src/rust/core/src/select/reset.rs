//! RESET (Bell-Glenn et al. 2022): a stochastic search for the largest Modified DSC.

use super::bounds::DistanceBounds;
use super::dsc::{Distance, DistanceTerms};
use super::sampler::WeightedSampler;
use super::search::{SearchResult, SearchSettings, Trace};
use crate::algebra::groups::Groups;
use crate::algebra::simd::{ln, run_vectorized};
use crate::check_count;
use crate::{Job, Result, View};
use pulp::{as_arrays, as_arrays_mut};

/// The distance floor, which keeps scores and their ratios finite where replicates or centroids
/// coincide.
const MIN_DISTANCE: f64 = 1e-12;

#[inline(always)]
fn reset_buffer(values: &mut Vec<f64>, len: usize, value: f64) {
    values.clear();
    values.resize(len, value);
}

#[inline(always)]
fn update_minima(minimum: &mut [f64], values: &[f64]) {
    minimum.iter_mut().zip(values).for_each(|(minimum, &v)| *minimum = minimum.min(v));
}

/// Writes each leave-one-out sum of `term` over `members` to `leave_one_out`, and returns the
/// total.
#[inline(always)]
fn compute_leave_one_out_sums(
    members: &[usize],
    term: impl Fn(usize) -> f64,
    leave_one_out: &mut [f64],
) -> f64 {
    let ((chunks, rest), (output, last)) =
        (as_arrays::<4, _>(members), as_arrays_mut::<4, _>(leave_one_out));
    let mut sums = [0.0; 4];
    for (chunk, output) in chunks.iter().zip(output) {
        *output = [term(chunk[0]), term(chunk[1]), term(chunk[2]), term(chunk[3])];
        sums = std::array::from_fn(|i| sums[i] + output[i]);
    }
    last.iter_mut().zip(rest).for_each(|(leave_one_out, &j)| *leave_one_out = term(j));
    let total: f64 = sums.iter().chain(&*last).sum();
    leave_one_out.iter_mut().for_each(|leave_one_out| *leave_one_out = total - *leave_one_out);
    total
}

/// Returns the minimum of `compute_distance` over all indices, starting at the lowest of `bounds`.
/// An index whose bound exceeds the running minimum is skipped, since it cannot be the minimum with
/// or without any member.
#[inline(always)]
fn find_min_distance(bounds: &[f64], mut compute_distance: impl FnMut(usize) -> f64) -> f64 {
    let first = (0..bounds.len()).fold(0, |low, t| if bounds[t] < bounds[low] { t } else { low });
    let mut minimum = f64::INFINITY;
    for t in (first..bounds.len()).chain(0..first) {
        if bounds[t] < minimum {
            minimum = minimum.min(compute_distance(t));
        }
    }
    minimum
}

/// Computes a library's score and its leave-one-out scores.
struct Scorer {
    terms: DistanceTerms,
    bounds: DistanceBounds,
    pair_bounds: Vec<f64>,
    sample_bounds: Vec<f64>,
    type_bounds: Vec<f64>,
    /// Leave-one-out distance buffers, with one element per omitted member.
    between: Vec<f64>,
    within: Vec<f64>,
    one_type: Vec<f64>,
    leave_one_out: Vec<f64>,
}

impl Scorer {
    fn new(terms: DistanceTerms, job: &Job) -> Result<Self> {
        Ok(Self {
            bounds: DistanceBounds::new(&terms, job)?,
            terms,
            pair_bounds: vec![],
            sample_bounds: vec![],
            type_bounds: vec![],
            between: vec![],
            within: vec![],
            one_type: vec![],
            leave_one_out: vec![],
        })
    }

    /// Returns the score of `members`, and writes `ln(score / leave-one-out score)` for each member
    /// to `log_ratios`.
    #[inline(always)]
    fn score_library(
        &mut self,
        members: &[usize],
        log_ratios: &mut Vec<f64>,
        job: &Job,
    ) -> Result<f64> {
        let Self { terms, bounds, between, within, one_type, leave_one_out, .. } = self;
        bounds.compute_leave_one_out_bounds(
            members,
            &mut self.pair_bounds,
            &mut self.sample_bounds,
            job,
        )?;
        self.type_bounds.clear();
        self.type_bounds.extend(
            terms
                .types
                .iter()
                .map(|samples| terms.compute_mean_distance(samples, |t| self.sample_bounds[t])),
        );
        leave_one_out.resize(members.len(), 0.0);

        reset_buffer(between, members.len(), f64::INFINITY);
        let min_between = find_min_distance(
            &self.pair_bounds,
            #[inline(always)]
            |pair| {
                let total = compute_leave_one_out_sums(
                    members,
                    terms.build_pair_term(bounds.pairs[pair].0),
                    leave_one_out,
                );
                update_minima(between, leave_one_out);
                total
            },
        );
        reset_buffer(within, members.len(), f64::INFINITY);
        let min_within = find_min_distance(
            &self.type_bounds,
            #[inline(always)]
            |g| {
                let (weight, mut total) = (1.0 / terms.types[g].len() as f64, 0.0);
                reset_buffer(one_type, members.len(), 0.0);
                for t in terms.types[g].clone() {
                    let column = terms.samples.column(t);
                    total += weight
                        * terms.distance.convert_sum(compute_leave_one_out_sums(
                            members,
                            |j| column[j],
                            leave_one_out,
                        ));
                    for (mean, &sum) in one_type.iter_mut().zip(&*leave_one_out) {
                        *mean += weight * terms.distance.convert_sum(sum);
                    }
                }
                update_minima(within, one_type);
                total
            },
        );

        let clamp_distance =
            |distance: f64| if distance > MIN_DISTANCE { distance } else { MIN_DISTANCE };
        let score =
            clamp_distance(terms.distance.convert_sum(min_between)) / clamp_distance(min_within);
        log_ratios.resize(members.len(), 0.0);
        for ((log_ratio, &between), &within) in log_ratios.iter_mut().zip(&*between).zip(&*within) {
            *log_ratio = ln(score * clamp_distance(within)
                / clamp_distance(terms.distance.convert_sum(between)));
        }
        Ok(score)
    }
}

/// Runs RESET on the rows of `candidates`. Iterations are sequential, so only the bounds of a large
/// library are computed in parallel.
pub fn run_reset(
    candidates: &View,
    groups: &Groups,
    distance: Distance,
    search: &SearchSettings,
    job: &Job,
) -> Result<SearchResult> {
    search.check_ranges(candidates.nrows())?;
    // Two replicates have nearly equal betas by chance at many CpGs, and the search would overfit
    // to those CpGs.
    let replicates = if groups.members.iter().any(|members| members.len() >= 3) { 3 } else { 2 };
    for members in &groups.members {
        check_count("samples_per_type", members.len(), 2..=usize::MAX)?;
    }
    let mut scorer =
        Scorer::new(DistanceTerms::new(candidates, groups, distance, replicates, job)?, job)?;
    let (mut sampler, mut trace) =
        (WeightedSampler::new(candidates.nrows(), search.seed), Trace::new(search.iterations));
    let (mut members, mut log_ratios) = (vec![], vec![]);
    let (mut best, mut best_score) = (vec![], f64::NEG_INFINITY);
    for iteration in 1..=search.iterations {
        sampler.draw_members(&search.get_size_range(), &mut members);
        let score = run_vectorized(
            #[inline(always)]
            || scorer.score_library(&members, &mut log_ratios, job),
        )?;
        members.iter().zip(&log_ratios).for_each(|(&j, change)| sampler.log_weights[j] += change);
        if score > best_score {
            best.clone_from(&members);
            best_score = score;
        }
        trace.record_iteration(iteration, members.len(), score, best_score);
        job.record_step()?;
    }
    Ok(trace.into_result(best, sampler.log_weights))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;
    use crate::testing::{assert_close, build_seeded_config, draw_uniform};
    use proptest::prelude::*;

    /// Reference implementation of the score of `cpgs`, for `betas` with three samples per cell
    /// type.
    fn compute_reference_score(betas: &Matrix, cpgs: &[usize], distance: Distance) -> f64 {
        let types = betas.ncols() / 3;
        let compute_centroid =
            |i, g: usize| (0..3).map(|r| betas[(i, 3 * g + r)]).sum::<f64>() / 3.0;
        let compute_norm = |difference: &dyn Fn(usize) -> f64| match distance {
            Distance::Euclidean => cpgs.iter().map(|&i| difference(i).powi(2)).sum::<f64>().sqrt(),
            Distance::Manhattan => cpgs.iter().map(|&i| difference(i).abs()).sum(),
        };
        let between = crate::algebra::list_pairs(types)
            .map(|(g, h)| compute_norm(&|i| compute_centroid(i, g) - compute_centroid(i, h)));
        let compute_within = |g| {
            (0..3)
                .map(|r| compute_norm(&|i| betas[(i, 3 * g + r)] - compute_centroid(i, g)))
                .sum::<f64>()
                / 3.0
        };
        between.fold(f64::MAX, f64::min) / (0..types).map(compute_within).fold(f64::MAX, f64::min)
    }

    proptest! {
        #![proptest_config(build_seeded_config(30))]

        #[test]
        fn bounds_are_tight_lower_bounds_on_leave_one_out_sums(
            types in 2..11usize,
            size in 1..1300usize,
            seed: u64,
        ) {
            let (betas, job) = (draw_uniform(1300, 3 * types, seed), Job::default());
            let groups = Groups::new(&(0..3 * types).map(|j| j / 3).collect::<Vec<_>>()).unwrap();
            let terms =
                DistanceTerms::new(&betas.view(), &groups, Distance::Euclidean, 3, &job).unwrap();
            let (bounds, members) =
                (DistanceBounds::new(&terms, &job).unwrap(), Vec::from_iter(0..size));
            let (mut pairs, mut samples) = (vec![], vec![]);
            bounds.compute_leave_one_out_bounds(&members, &mut pairs, &mut samples, &job).unwrap();

            let between = bounds
                .pairs
                .iter()
                .map(|&(pair, _)| (0..size).map(terms.build_pair_term(pair)).collect());
            let within = terms.samples.columns().into_iter().map(|column| column[..size].to_vec());
            for (bound, column) in pairs.into_iter().chain(samples).zip(between.chain(within)) {
                let minimum =
                    column.iter().sum::<f64>() - column.iter().copied().fold(0.0, f64::max);
                prop_assert!(bound <= minimum && bound > 0.999 * minimum - 1.0);
            }
        }

        #[test]
        fn search_matches_the_reference_implementation(
            types in 2..20usize,
            manhattan: bool,
            seed: u64,
        ) {
            let distance = if manhattan { Distance::Manhattan } else { Distance::Euclidean };
            let betas = draw_uniform(40, 3 * types, seed);
            let groups = Groups::new(&(0..3 * types).map(|j| j / 3).collect::<Vec<_>>()).unwrap();
            let search = SearchSettings { min_size: 4, max_size: 15, iterations: 25, seed };
            let result =
                run_reset(&betas.view(), &groups, distance, &search, &Job::default()).unwrap();

            let (mut sampler, mut members, mut best) =
                (WeightedSampler::new(40, seed), vec![], 0.0);
            for _ in 0..25 {
                sampler.draw_members(&search.get_size_range(), &mut members);
                let score = compute_reference_score(&betas, &members, distance);
                best = f64::max(best, score);
                for &j in &members {
                    let rest: Vec<_> =
                        members.iter().copied().filter(|&other| other != j).collect();
                    sampler.log_weights[j] +=
                        (score / compute_reference_score(&betas, &rest, distance)).ln();
                }
            }
            assert_close(&result.log_weights, &sampler.log_weights, 1e-10);
            assert_close(
                &[
                    compute_reference_score(&betas, &result.members, distance),
                    result.trace[24].best,
                ],
                &[best; 2],
                1e-12,
            );
        }
    }
}
