//! Weighted draws without replacement, from weights that span thousands of orders of magnitude.
//!
//! Adding a Gumbel variate to each log weight and keeping the largest keys is equivalent to
//! sequential sampling in proportion to the weights. The most significant byte of the uniform
//! variate excludes most candidates, so few logarithms are computed.

use crate::algebra::simd::{for_each_match, ln, run_vectorized};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::ops::RangeInclusive;

pub(super) struct WeightedSampler {
    /// The candidates' log weights, which neither overflow nor underflow over many iterations.
    pub log_weights: Vec<f64>,
    rng: Xoshiro256PlusPlus,
    /// The maximum Gumbel variate for each value of the uniform variate's most significant byte.
    max_variates: [f64; 256],
    bytes: Vec<u8>,
    /// The upper bound on each candidate's key, given its entry in `bytes`.
    bounds: Vec<f64>,
    /// The minimum key of the last draw. The next draw starts at `threshold - margin`.
    threshold: f64,
    margin: f64,
    candidates: Vec<usize>,
    keys: Vec<f64>,
    order: Vec<i64>,
}

/// Returns a uniform variate strictly between `byte / 256` and `(byte + 1) / 256`.
#[inline(always)]
fn draw_uniform(byte: u8, bits: u64) -> f64 {
    const SCALE: f64 = 1.0 / (1u64 << 53) as f64;
    ((u64::from(byte) << 45 | bits >> 19 | 1) as i64) as f64 * SCALE
}

/// Maps the `bits` of an `f64` to an `i64` with the same order. The map is its own inverse.
#[inline(always)]
fn to_ordered_bits(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

impl WeightedSampler {
    pub fn new(candidates: usize, seed: u64) -> Self {
        Self {
            log_weights: vec![0.0; candidates],
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            max_variates: std::array::from_fn(|byte| {
                1e-9 - ln(-ln(draw_uniform(byte as u8, u64::MAX)))
            }),
            bytes: vec![0; candidates],
            bounds: vec![0.0; candidates],
            threshold: f64::NEG_INFINITY,
            margin: 0.2,
            candidates: vec![],
            keys: vec![],
            order: vec![],
        }
    }

    /// Replaces `members` with a draw whose size is uniform on `sizes`.
    pub fn draw_members(&mut self, sizes: &RangeInclusive<usize>, members: &mut Vec<usize>) {
        let size = self.rng.random_range(*sizes.start() as u32..=*sizes.end() as u32) as usize;
        self.rng.fill_bytes(&mut self.bytes);
        let (bytes, max_variates) = (&self.bytes, &self.max_variates);
        run_vectorized(
            #[inline(always)]
            || {
                for ((bound, weight), &byte) in
                    self.bounds.iter_mut().zip(&self.log_weights).zip(bytes)
                {
                    *bound = weight + max_variates[usize::from(byte)];
                }
            },
        );
        self.candidates.clear();
        self.keys.clear();
        let floor = self.threshold - self.margin;
        self.add_keys(|bound| bound > floor);
        if self.keys.iter().filter(|&&key| key > floor).count() >= size {
            self.margin *= 0.998;
        } else {
            self.add_keys(|bound| bound <= floor);
            self.margin = f64::min(1.1 * self.margin + 1e-3, 10.0);
        }

        self.order.clear();
        self.order.extend(self.keys.iter().map(|key| to_ordered_bits(key.to_bits() as i64)));
        let threshold_index = self.order.len() - size;
        self.threshold = f64::from_bits(to_ordered_bits(
            *self.order.select_nth_unstable(threshold_index).1,
        ) as u64);
        members.clear();
        for_each_match(
            &self.keys,
            |key| key >= self.threshold,
            |i| members.push(self.candidates[i]),
        );
        members.truncate(size);
    }

    /// Computes the keys of the candidates whose upper bound satisfies `predicate`.
    #[inline(always)]
    fn add_keys(&mut self, predicate: impl Fn(f64) -> bool) {
        let first = self.candidates.len();
        for_each_match(&self.bounds, predicate, |j| self.candidates.push(j));
        self.keys.resize(self.candidates.len(), 0.0);
        let (keys, added) = (&mut self.keys[first..], &self.candidates[first..]);
        // A local copy of the RNG state stays in registers.
        let mut rng = self.rng.clone();
        for (key, &j) in keys.iter_mut().zip(added) {
            *key = draw_uniform(self.bytes[j], rng.next_u64());
        }
        self.rng = rng;
        // The variate is −ln(−ln u). One logarithm per loop lets the CPU pipeline adjacent keys.
        run_vectorized(
            #[inline(always)]
            || {
                for _ in 0..2 {
                    for key in keys.iter_mut() {
                        *key = -ln(*key);
                    }
                }
            },
        );
        keys.iter_mut().zip(added).for_each(|(key, &j)| *key += self.log_weights[j]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns Pearson's chi-squared statistic of the drawn pairs against sequential sampling, with
    /// `offset` added to every log weight.
    fn compute_chi_squared(offset: f64) -> f64 {
        let weights = [8.0, 4.0, 2.0, 1.0, 0.5, 0.02f64];
        let total: f64 = weights.iter().sum();
        let mut sampler = WeightedSampler::new(6, 7);
        sampler.log_weights = weights.iter().map(|w| w.ln() + offset).collect();
        let (draws, mut counts, mut members) = (200_000, [[0.0; 6]; 6], vec![]);
        for _ in 0..draws {
            sampler.draw_members(&(2..=2), &mut members);
            counts[members[0].min(members[1])][members[0].max(members[1])] += 1.0;
        }
        let compute_probability =
            |a: usize, b: usize| weights[a] / total * weights[b] / (total - weights[a]);
        let compute_term = |(a, b): (usize, usize)| {
            let expected =
                f64::from(draws) * (compute_probability(a, b) + compute_probability(b, a));
            (counts[a][b] - expected).powi(2) / expected
        };
        crate::algebra::list_pairs(6).map(compute_term).sum()
    }

    #[test]
    fn draws_follow_the_weights_at_any_scale() {
        // 36.1 is the 0.999 quantile of the chi-squared distribution with 14 degrees of freedom.
        for offset in [0.0, -5000.0, 5000.0] {
            assert!(compute_chi_squared(offset) < 36.1);
        }
    }

    #[test]
    fn sizes_cover_their_range_and_members_are_distinct() {
        let (mut sampler, mut members, mut seen) = (WeightedSampler::new(40, 1), vec![], [0; 41]);
        sampler.log_weights = (0..40).map(|j| f64::from(j * j)).collect();
        for _ in 0..2000 {
            sampler.draw_members(&(31..=40), &mut members);
            members.sort_unstable();
            members.dedup();
            seen[members.len()] += 1;
        }
        assert!(seen[..31].iter().all(|&n| n == 0) && seen[31..].iter().all(|&n| n > 150));
    }
}
