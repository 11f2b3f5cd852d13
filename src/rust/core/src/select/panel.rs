//! The smallest panel with the required marker count for each pair of cell types, solved as an
//! integer program.

use crate::check_indices;
use crate::{Error, Job, Result};
use good_lp::solvers::microlp::MicroLpProblem;
use good_lp::{Expression, ProblemVariables, SolverModel, variable};
use microlp::SolveOptions;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The timeout of each solver call. The solver cannot be interrupted, so it is resumed repeatedly.
const TIME_SLICE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub struct Cover {
    /// For each candidate in rank order, the sorted indices of the type pairs that it separates.
    pub separates: Vec<Vec<usize>>,
    /// For each pair, the required number of candidates that separate it.
    pub demand: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Panel {
    pub members: Vec<usize>,
    /// A lower bound on the size of any feasible panel.
    pub bound: usize,
}

/// Candidates that separate the same pairs, and so are interchangeable.
struct CandidateClass<'a> {
    pairs: &'a [usize],
    candidates: Vec<usize>,
}

/// Returns the count selected from each of `classes` by a greedy set multicover of `demand`.
fn find_greedy_cover(classes: &[CandidateClass], demand: &[usize]) -> Result<Vec<usize>> {
    let (mut unmet, mut counts) = (demand.to_vec(), vec![0; classes.len()]);
    while let Some(unmet_pair) = unmet.iter().position(|&count| count > 0) {
        let count_unmet_pairs =
            |c: usize| classes[c].pairs.iter().filter(|&&pair| unmet[pair] > 0).count();
        let available = (0..classes.len())
            .filter(|&c| counts[c] < classes[c].candidates.len() && count_unmet_pairs(c) > 0);
        let best =
            available.max_by_key(|&c| count_unmet_pairs(c)).ok_or(Error::CountOutOfRange {
                name: "demand",
                count: demand[unmet_pair],
                min: 0,
                max: demand[unmet_pair] - unmet[unmet_pair],
            })?;
        counts[best] += 1;
        classes[best].pairs.iter().for_each(|&pair| unmet[pair] = unmet[pair].saturating_sub(1));
    }
    Ok(counts)
}

/// Builds an integer program with one variable for each of `classes`, in order: the number of its
/// selected candidates, which never needs to exceed `max_demand`.
fn build_program(
    classes: &[CandidateClass],
    demand: &[usize],
    max_demand: usize,
) -> MicroLpProblem {
    let mut variables = ProblemVariables::new();
    let mut panel_size = Expression::default();
    let mut supply = vec![Expression::default(); demand.len()];
    for class in classes {
        let max_count = class.candidates.len().min(max_demand) as f64;
        let count = variables.add(variable().integer().clamp(0, max_count));
        panel_size += count;
        class.pairs.iter().for_each(|&pair| supply[pair] += count);
    }
    let constraints = supply.into_iter().zip(demand).map(|(sum, &count)| sum.geq(count as f64));
    variables.minimise(panel_size).using(good_lp::microlp).with_all(constraints)
}

/// Returns the smallest panel for `cover` found within `timeout`, which is never larger than the
/// greedy solution.
pub fn find_smallest_panel(cover: &Cover, timeout: Duration, job: &Job) -> Result<Panel> {
    let started = Instant::now();
    check_indices("separates", cover.separates.iter().flatten(), cover.demand.len())?;
    let mut grouped: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
    cover
        .separates
        .iter()
        .enumerate()
        .for_each(|(j, pairs)| grouped.entry(pairs).or_default().push(j));
    let classes: Vec<_> = grouped
        .into_iter()
        .map(|(pairs, candidates)| CandidateClass { pairs, candidates })
        .collect();
    let mut counts = find_greedy_cover(&classes, &cover.demand)?;
    let mut bound = cover.demand.iter().copied().max().unwrap_or(0);

    let program = build_program(&classes, &cover.demand, bound);
    let convert_error = |error: microlp::Error| Error::IntegerProgram(error.to_string());
    let mut options = SolveOptions::default();
    options.time_limit = Some(TIME_SLICE.min(timeout));
    // good_lp's `solve()` cannot be resumed after a time limit; the underlying problem can.
    let mut outcome = program.as_inner().solve_with(options).map_err(convert_error)?;
    loop {
        // Panel sizes are integers, so a fractional bound is rounded up.
        bound = bound
            .max(outcome.stats().best_bound.map_or(0, |minimum| (minimum - 1e-6).ceil() as usize));
        if let Some(solution) =
            outcome.solution().filter(|s| s.objective() < counts.iter().sum::<usize>() as f64)
        {
            counts = solution.iter().map(|(_, count)| count.round() as usize).collect();
        }
        let size = counts.iter().sum();
        if outcome.is_optimal() || size <= bound {
            bound = size;
            break;
        }
        if started.elapsed() >= timeout {
            break;
        }
        job.check_cancelled()?;
        outcome = outcome.resume().map_err(convert_error)?;
    }
    let chosen = classes.iter().zip(counts).flat_map(|(class, count)| &class.candidates[..count]);
    let mut members: Vec<usize> = chosen.copied().collect();
    members.sort_unstable();
    Ok(Panel { members, bound })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_seeded_config, draw_uniform};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(build_seeded_config(40))]

        #[test]
        fn the_panel_is_as_small_as_any_subset(redundancy in 1..3usize, seed: u64) {
            let uniform = draw_uniform(11, 8, seed);
            let separates: Vec<Vec<usize>> =
                (0..11).map(|j| (0..8).filter(|&p| uniform[(j, p)] < 0.4).collect()).collect();
            let count_separating = |members: &[usize], pair| {
                members.iter().filter(|&&j| separates[j].contains(&pair)).count()
            };
            let all_candidates: Vec<_> = (0..11).collect();
            let demand: Vec<_> = (0..8)
                .map(|pair| count_separating(&all_candidates, pair).min(redundancy))
                .collect();
            let meets_demand = |members: &[usize]| {
                (0..8).all(|pair| count_separating(members, pair) >= demand[pair])
            };
            let subsets = (0..1 << 11)
                .map(|bits| (0..11).filter(|j| bits >> j & 1 == 1).collect::<Vec<usize>>());
            let minimum = subsets
                .filter(|members| meets_demand(members))
                .map(|members| members.len())
                .min()
                .unwrap();

            let cover = Cover { separates: separates.clone(), demand: demand.clone() };
            let panel =
                find_smallest_panel(&cover, Duration::from_secs(60), &Job::default()).unwrap();
            prop_assert!(meets_demand(&panel.members));
            prop_assert_eq!((panel.members.len(), panel.bound), (minimum, minimum));
        }
    }
}
