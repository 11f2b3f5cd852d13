//! REML estimation of the within-block correlation of each row.

use super::blocks::{add_outer_product, compute_sum_weight};
use super::scale::BetaBounds;
use super::{LinearModel, SampleBlocks};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::simd::{ln, run_vectorized, zero_if_missing};
use crate::{Error, Job, Matrix, Result, View, check_length};

/// The minimum distance between an estimate and a correlation at which the covariance is singular,
/// as in limma.
const MARGIN: f64 = 0.01;
/// The number of golden-section iterations, which reduce the interval to a width of about 1e-6.
const SEARCH_ITERATIONS: usize = 30;
/// Rows per band: small enough that a band stays in the cache while it is read row by row.
const BAND_HEIGHT: usize = 64;

/// One row's sums of products, with its values appended as the last column of the design.
struct RemlSums {
    unweighted: Matrix,
    /// One entry for each distinct block size.
    size_groups: Vec<BlockSizeGroup>,
    observed_count: f64,
}

/// The blocks that have `size` observed samples.
struct BlockSizeGroup {
    size: f64,
    block_count: f64,
    /// The sum of the outer products of the block sums.
    products: Matrix,
}

impl RemlSums {
    #[inline(always)]
    fn new(model: &LinearModel, blocks: &SampleBlocks, values: &[f64]) -> Self {
        let p = model.term_count();
        let missing: Vec<u32> =
            (0..values.len() as u32).filter(|&j| values[j as usize].is_nan()).collect();
        let mut gram = model.basis.gram.clone();
        model.basis.compute_gram_excluding_rows(&missing, &mut gram);
        let mut last_column = model.basis.compute_products(values);
        last_column.push(values.iter().map(|v| zero_if_missing(v * v)).sum());
        let unweighted = Matrix::from_fn(p + 1, p + 1, |i, j| {
            if i.max(j) < p { gram[(i, j)] } else { last_column[i.min(j)] }
        });
        let (design, mut size_groups) =
            (blocks.compute_design_sums(model, &missing), Vec::<BlockSizeGroup>::new());
        for (block, total) in blocks.sum_by_block(values).into_iter().enumerate() {
            let size = design.sizes[block];
            let index =
                size_groups.iter().position(|group| group.size == size).unwrap_or_else(|| {
                    size_groups.push(BlockSizeGroup {
                        size,
                        block_count: 0.0,
                        products: Matrix::zeros(p + 1, p + 1),
                    });
                    size_groups.len() - 1
                });
            last_column[..p].copy_from_slice(design.sums.column(block));
            last_column[p] = total;
            size_groups[index].block_count += f64::from(size > 0.0);
            add_outer_product(&mut size_groups[index].products, 1.0, &last_column);
        }
        Self { unweighted, size_groups, observed_count: (values.len() - missing.len()) as f64 }
    }

    /// Returns −2 times the restricted log-likelihood at `correlation`, with the variance profiled
    /// out; NaN for an exact fit.
    #[inline(always)]
    fn compute_deviance(
        &self,
        correlation: f64,
        whitened: &mut Matrix,
        factor: &mut Cholesky,
    ) -> f64 {
        whitened.values_mut().copy_from_slice(self.unweighted.values());
        let mut deviance = 0.0;
        for BlockSizeGroup { size, block_count, products } in &self.size_groups {
            whitened.add_scaled(-compute_sum_weight(correlation, *size), products);
            deviance += block_count * ln(1.0 + size * correlation / (1.0 - correlation));
        }
        factor.factorize_matrix(whitened.nrows(), |i, j| whitened[(i, j)]);
        let Some((&residual, design)) =
            factor.inverse_pivots().split_last().filter(|(pivot, _)| **pivot > 0.0)
        else {
            return f64::NAN;
        };
        let df = self.observed_count - (factor.rank() - 1) as f64;
        deviance
            - design
                .iter()
                .map(|&inverse| if inverse > 0.0 { ln(inverse) } else { 0.0 })
                .sum::<f64>()
            - df * ln(residual)
    }

    /// The correlation of at least `min_correlation` that minimises the deviance; NaN if there are
    /// too few observations or blocks, or if the fit is exact.
    #[inline(always)]
    fn estimate_correlation(&self, min_correlation: f64) -> f64 {
        let block_count: f64 = self.size_groups.iter().map(|group| group.block_count).sum();
        let (mut whitened, mut factor) = (self.unweighted.clone(), Cholesky::default());
        let mut evaluate_at = |x: f64| (x, self.compute_deviance(x, &mut whitened, &mut factor));
        let has_enough_data = self.observed_count > (self.unweighted.nrows() + 1) as f64
            && block_count > 1.0
            && block_count < self.observed_count - 1.0;
        if !has_enough_data || evaluate_at(0.0).1.is_nan() {
            return f64::NAN;
        }
        const GOLDEN_SECTION: f64 = 0.381_966_011_250_105_1;
        let (mut near_bound, mut far_bound) = (min_correlation, 1.0 - MARGIN);
        let mut best = evaluate_at(near_bound + GOLDEN_SECTION * (far_bound - near_bound));
        for _ in 0..SEARCH_ITERATIONS {
            let trial = evaluate_at(best.0 + GOLDEN_SECTION * (far_bound - best.0));
            if trial.1 < best.1 {
                (near_bound, best) = (best.0, trial);
            } else {
                (near_bound, far_bound) = (trial.0, near_bound);
            }
        }
        best.0
    }
}

/// Estimates the within-block correlation of each row of `y` by restricted maximum likelihood, as
/// limma's `duplicateCorrelation()` does. The design of `model` must span the intercept.
pub fn estimate_block_correlations(y: &View, model: &LinearModel, job: &Job) -> Result<Matrix> {
    let Some(blocks) = &model.blocks else {
        return Err(Error::LengthMismatch {
            name: "blocks.sample_count",
            actual: 0,
            expected: y.ncols(),
        });
    };
    check_length("blocks.sample_count", blocks.sample_count(), y.ncols())?;
    let max_block_size =
        blocks.compute_design_sums(model, &[]).sizes.into_iter().fold(2.0, f64::max);
    Matrix::from_row_bands(y.nrows(), 1, BAND_HEIGHT, job, |rows| {
        run_vectorized(
            #[inline(always)]
            || {
                let (bounds, mut correlations) =
                    (BetaBounds::from_rows(y, &rows)?, Matrix::zeros(rows.len(), 1));
                for i in 0..rows.len() {
                    let mut values = bounds.extract_row(y, rows.start, i, model.scale);
                    // Centring avoids cancellation in the sums of squares.
                    let offset = values.iter().copied().find(|v| !v.is_nan()).unwrap_or(0.0);
                    values.iter_mut().for_each(|v| *v -= offset);
                    correlations[(i, 0)] = RemlSums::new(model, blocks, &values)
                        .estimate_correlation(1.0 / (1.0 - max_block_size) + MARGIN);
                }
                Ok(correlations)
            },
        )
    })
}
