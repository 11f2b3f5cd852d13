//! Blocks of samples, such as one subject's repeated measures, with compound symmetric covariance.
//!
//! A block's covariance is `I + λ11ᵀ`, with `λ = ρ / (1 − ρ)`. Multiplying by its inverse subtracts
//! `λ / (1 + nλ)` times the product of the block's sums from each sum of products, so only the
//! block sums are needed.

use super::LinearModel;
use crate::Matrix;
use crate::algebra::simd::{add_scaled, sum_products, zero_if_missing};

#[derive(Debug, Clone)]
pub struct SampleBlocks {
    /// The block index of each sample.
    block_indices: Vec<usize>,
    /// The sample indices of each block.
    members: Vec<Vec<usize>>,
    correlation: f64,
}

/// For each block, the number of observed samples and the sum of their design rows.
#[derive(Clone, Default)]
pub(super) struct DesignSums {
    pub sizes: Vec<f64>,
    /// The fraction of a block's sum that whitening subtracts from each of its samples.
    whitening_weights: Vec<f64>,
    pub sums: Matrix,
}

impl SampleBlocks {
    pub fn new(block_indices: Vec<usize>, correlation: f64) -> Self {
        let mut members =
            vec![vec![]; block_indices.iter().max().map_or(0, |max_index| max_index + 1)];
        block_indices.iter().enumerate().for_each(|(sample, &block)| members[block].push(sample));
        members.retain(|samples| !samples.is_empty());
        let mut block_indices = block_indices;
        for (block, samples) in members.iter().enumerate() {
            samples.iter().for_each(|&sample| block_indices[sample] = block);
        }
        Self { block_indices, members, correlation }
    }

    pub(super) fn members(&self) -> &[Vec<usize>] {
        &self.members
    }

    pub(super) fn sample_count(&self) -> usize {
        self.block_indices.len()
    }

    /// Sums the design rows by block, excluding the sample indices `missing`, which must be sorted.
    #[inline(always)]
    pub(super) fn compute_design_sums(&self, model: &LinearModel, missing: &[u32]) -> DesignSums {
        let (mut sizes, mut sums) =
            (vec![0.0; self.members.len()], Matrix::zeros(model.term_count(), self.members.len()));
        for (j, &block) in self.block_indices.iter().enumerate() {
            if missing.binary_search(&(j as u32)).is_err() {
                sizes[block] += 1.0;
                add_scaled(sums.column_mut(block), 1.0, model.basis.rows.column(j));
            }
        }
        let compute_whitening_weight = |&size: &f64| {
            (1.0 - (1.0 - size * compute_sum_weight(self.correlation, size)).sqrt()) / size.max(1.0)
        };
        DesignSums {
            whitening_weights: sizes.iter().map(compute_whitening_weight).collect(),
            sizes,
            sums,
        }
    }

    #[inline(always)]
    pub(super) fn sum_by_block(&self, values: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.members.len()];
        self.block_indices
            .iter()
            .zip(values)
            .for_each(|(&block, &v)| totals[block] += zero_if_missing(v));
        totals
    }

    /// Multiplies `values`, which are 0 at missing samples, by the inverse square root of the
    /// covariance. The entries of missing samples are left undefined.
    #[inline(always)]
    pub(super) fn whiten_values(&self, design: &DesignSums, values: &mut [f64]) {
        let mut shifts = self.sum_by_block(values);
        shifts
            .iter_mut()
            .zip(&design.whitening_weights)
            .for_each(|(shift, factor)| *shift *= factor);
        values
            .iter_mut()
            .zip(&self.block_indices)
            .for_each(|(value, &block)| *value -= shifts[block]);
    }

    /// Returns the design effects of a sum of the samples with `weights`: at `self.correlation`
    /// (clamped below at 0), and at a correlation of 1.
    #[inline(always)]
    pub(super) fn compute_design_effects(&self, weights: &[f64]) -> (f64, f64) {
        let totals = self.sum_by_block(weights);
        let max_effect = sum_products(&totals, &totals) / sum_products(weights, weights);
        (1.0 + self.correlation.max(0.0) * (max_effect - 1.0), max_effect)
    }

    #[inline(always)]
    pub(super) fn whiten_gram(&self, design: &DesignSums, gram: &mut Matrix) {
        for (block, &size) in design.sizes.iter().enumerate() {
            add_outer_product(
                gram,
                -compute_sum_weight(self.correlation, size),
                design.sums.column(block),
            );
        }
    }

    /// Whitens `products`, the cross product of the design with `values`. Returns the resulting
    /// reduction in the sum of squares of `values`.
    #[inline(always)]
    pub(super) fn whiten_products(
        &self,
        design: &DesignSums,
        values: &[f64],
        products: &mut [f64],
    ) -> f64 {
        let mut reduction = 0.0;
        for (block, total) in self.sum_by_block(values).into_iter().enumerate() {
            let weighted_total = compute_sum_weight(self.correlation, design.sizes[block]) * total;
            add_scaled(products, -weighted_total, design.sums.column(block));
            reduction += weighted_total * total;
        }
        reduction
    }
}

/// `λ / (1 + nλ)` for a block of `size` samples.
#[inline(always)]
pub(super) fn compute_sum_weight(correlation: f64, size: f64) -> f64 {
    correlation / (1.0 + (size - 1.0) * correlation)
}

#[inline(always)]
pub(super) fn add_outer_product(sum: &mut Matrix, scale: f64, vector: &[f64]) {
    for (j, value) in vector.iter().enumerate() {
        add_scaled(sum.column_mut(j), scale * value, vector);
    }
}
