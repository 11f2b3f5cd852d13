//! Lower bounds on all of a library's distances, in single precision.
//!
//! The Modified DSC depends only on the minimum distances. These bounds exclude most other
//! distances at low cost, so few are summed exactly, and single-precision rounding never affects a
//! result.

use super::dsc::{Distance, DistanceTerms};
use crate::algebra::list_pairs;
use crate::algebra::simd::{add_scaled, run_vectorized};
use crate::memory::with_capacity;
use crate::{Job, Result};
use std::array::from_fn;

const LANES: usize = 8;
type Lanes = [f32; LANES];

/// The number of members per batch. A batch's centroids fit in the cache, and its single-precision
/// sum has a relative error below `RELATIVE_ERROR`.
const BATCH_SIZE: usize = 512;
const RELATIVE_ERROR: f64 = 1e-4;
/// The maximum error in one term due to rounding two betas to `f32`.
const TERM_ERROR: f64 = 3e-7;

pub(super) struct DistanceBounds {
    /// For each candidate: its samples' terms, then its centroids, each padded to full `Lanes`.
    table: Vec<Lanes>,
    sample_lanes: usize,
    type_lanes: usize,
    distance: Distance,
    /// Each pair of cell type indices, with the pair's maximum distance term over all candidates.
    pub pairs: Vec<((usize, usize), f64)>,
}

/// The sums over a batch of members, and the maximum term of each sample's sum.
#[derive(Default)]
struct BatchSums {
    samples: Vec<[f64; LANES]>,
    max_terms: Vec<Lanes>,
    /// A cell type × cell type matrix of the sums of centroid distance terms. Only the upper
    /// triangle is used.
    pairs: Vec<[f64; LANES]>,
}

impl DistanceBounds {
    pub fn new(terms: &DistanceTerms, job: &Job) -> Result<Self> {
        let (count, parts) = (terms.samples.nrows(), [&terms.samples, &terms.centroids]);
        let [sample_lanes, type_lanes] = parts.map(|part| part.ncols().div_ceil(LANES));
        let mut table = with_capacity(count * (sample_lanes + type_lanes));
        for cpg in 0..count {
            for part in parts {
                let get_value = |j| if j < part.ncols() { part[(cpg, j)] as f32 } else { 0.0 };
                let build_lanes = |first| from_fn(|lane| get_value(first + lane));
                table.extend((0..part.ncols()).step_by(LANES).map(build_lanes));
            }
        }
        let pairs = job.map(list_pairs(terms.centroids.ncols()), |pair| {
            Ok((pair, (0..count).map(terms.build_pair_term(pair)).fold(0.0, f64::max)))
        })?;
        Ok(Self { table, sample_lanes, type_lanes, distance: terms.distance, pairs })
    }

    /// Writes lower bounds on the sums of terms over `members` with any one member omitted: to
    /// `pairs` for each pair of cell types, and to `samples` for each sample.
    pub fn compute_leave_one_out_bounds(
        &self,
        members: &[usize],
        pairs: &mut Vec<f64>,
        samples: &mut Vec<f64>,
        job: &Job,
    ) -> Result<()> {
        let batches = job.map(members.chunks(BATCH_SIZE), |batch| {
            Ok(run_vectorized(
                #[inline(always)]
                || match self.distance {
                    // FMA saves 20% with many types, and bounds need not be identical across CPUs.
                    Distance::Euclidean => {
                        self.sum_batch(batch, |sum, difference| difference.mul_add(difference, sum))
                    }
                    Distance::Manhattan => {
                        self.sum_batch(batch, |sum, difference| sum + difference.abs())
                    }
                },
            ))
        })?;
        let total = batches.into_iter().reduce(BatchSums::merge_batch).unwrap_or_default();
        let compute_bound =
            |sum: f64, max_term: f64| f64::max(sum * (1.0 - RELATIVE_ERROR) - max_term, 0.0);
        let (sums, max_terms) = (total.samples.as_flattened(), total.max_terms.as_flattened());
        samples.clear();
        samples.extend(
            sums.iter().zip(max_terms).map(|(&sum, &max_term)| compute_bound(sum, max_term.into())),
        );
        let slack = TERM_ERROR * members.len() as f64;
        pairs.clear();
        pairs.extend(self.pairs.iter().map(|&((g, h), max_term)| {
            compute_bound(
                total.pairs.as_flattened()[g * self.type_lanes * LANES + h],
                max_term + slack,
            )
        }));
        Ok(())
    }

    #[inline(always)]
    fn sum_batch(&self, members: &[usize], add_term: impl Fn(f32, f32) -> f32) -> BatchSums {
        let width = self.sample_lanes + self.type_lanes;
        let mut samples = vec![[0.0; LANES]; self.sample_lanes];
        let mut max_terms = samples.clone();
        // Chunks of 16 members keep memory access local and the accumulators in registers.
        for chunk in members.chunks(16) {
            for (l, (sums, max_terms)) in samples.iter_mut().zip(&mut max_terms).enumerate() {
                let (mut sum, mut max_term) = (*sums, *max_terms);
                for &j in chunk {
                    let terms = self.table[j * width + l];
                    sum = from_fn(|t| sum[t] + terms[t]);
                    max_term =
                        from_fn(|t| if terms[t] > max_term[t] { terms[t] } else { max_term[t] });
                }
                (*sums, *max_terms) = (sum, max_term);
            }
        }
        let gather_lanes = |l| members.iter().map(|&j| self.table[j * width + l]).collect();
        let centroids: Vec<Vec<Lanes>> = (self.sample_lanes..width).map(gather_lanes).collect();
        let mut pairs = vec![[0.0; LANES]; LANES * self.type_lanes * self.type_lanes];
        for a in 0..self.type_lanes {
            for b in a..self.type_lanes {
                let mut sums = [[0.0; LANES]; LANES];
                for (left, right) in centroids[a].iter().zip(&centroids[b]) {
                    // Nested `from_fn`s are not always inlined, and then take 15 times as long.
                    for g in 0..LANES {
                        for h in 0..LANES {
                            sums[g][h] = add_term(sums[g][h], left[g] - right[h]);
                        }
                    }
                }
                for (g, sums) in (a * LANES..).zip(sums) {
                    pairs[g * self.type_lanes + b] = sums;
                }
            }
        }
        BatchSums {
            samples: samples.iter().map(|sums| sums.map(f64::from)).collect(),
            max_terms,
            pairs: pairs.iter().map(|sums| sums.map(f64::from)).collect(),
        }
    }
}

impl BatchSums {
    fn merge_batch(mut self, other: Self) -> Self {
        add_scaled(self.samples.as_flattened_mut(), 1.0, other.samples.as_flattened());
        add_scaled(self.pairs.as_flattened_mut(), 1.0, other.pairs.as_flattened());
        let max_terms =
            self.max_terms.as_flattened_mut().iter_mut().zip(other.max_terms.as_flattened());
        max_terms.for_each(|(max_term, &other)| *max_term = max_term.max(other));
        self
    }
}
