//! The linear model kernel: least squares for each row, over its observed samples.

use super::SampleBlocks;
use super::fits::{
    BETA_RSS, DF, EXTREME_COUNT, FitTableLayout, IS_ROBUST, OBSERVED_COUNT, RSS, RegressionFits,
    SUMMARY_COUNT, TESTED_DF, TESTED_SS,
};
use super::pattern::MissingPattern;
use super::robust::{RobustSettings, RobustWeights};
use super::scale::{BetaBounds, Scale, is_extreme};
use crate::algebra::gram::Basis;
use crate::algebra::missing::{MissingIndices, append_missing};
use crate::algebra::products::{TILE_HEIGHT, add_complete_row_products, add_row_products};
use crate::algebra::simd::{dot, run_vectorized, zero_if_missing};
use crate::error::{check_count, check_length};
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result, View};
use std::ops::Range;

/// A residual sum of squares below this fraction of the total is the rounding error of an exact
/// fit.
const EXACT_FIT_TOLERANCE: f64 = 1e-13;
/// The number of columns converted at a time, which equals the batch size of `add_row_products`.
const BATCH_SIZE: usize = 8;

#[derive(Debug, Clone)]
pub struct LinearModel {
    pub(super) basis: Basis,
    pub(super) contrasts: Matrix,
    tested_count: usize,
    pub(super) scale: Scale,
    pub(super) robust: Option<RobustSettings>,
    pub(super) blocks: Option<SampleBlocks>,
}

/// The sufficient statistics of each row of a tile, summed over samples.
struct RegressionSums {
    /// `YQ` on the model's scale, then on the beta scale unless the model's scale is `Identity`.
    products: Vec<Matrix>,
    /// Each row's sum of squares, on the same scales as `products`.
    squares: Vec<Vec<f64>>,
    missing_indices: MissingIndices,
    bounds: BetaBounds,
    /// For each row, the number of extreme betas, whose M-values are clamped.
    extreme_counts: Vec<f64>,
}

impl LinearModel {
    /// `q` is the orthonormal factor of a design whose last `tested_count` columns are tested. Each
    /// column of `contrasts` is a linear combination of the coefficients of `q`.
    pub fn new(q: Matrix, contrasts: Matrix, tested_count: usize, scale: Scale) -> Result<Self> {
        check_length("contrasts.nrows", contrasts.nrows(), q.ncols())?;
        check_count("tested_count", tested_count, 0..=q.ncols())?;
        Ok(Self {
            basis: Basis::new(q),
            contrasts,
            tested_count,
            scale,
            robust: None,
            blocks: None,
        })
    }

    pub fn with_robust_errors(self, robust: Option<RobustSettings>) -> Self {
        Self { robust, ..self }
    }

    /// Sets the sample blocks. With `blocks`, the model is fitted by generalised least squares.
    pub fn with_blocks(self, blocks: Option<SampleBlocks>) -> Result<Self> {
        if let Some(blocks) = &blocks {
            check_length("blocks.sample_count", blocks.sample_count(), self.sample_count())?;
        }
        Ok(Self { blocks, ..self })
    }

    pub fn term_count(&self) -> usize {
        self.basis.column_count()
    }

    fn sample_count(&self) -> usize {
        self.basis.len()
    }

    fn scale_count(&self) -> usize {
        1 + usize::from(self.scale == Scale::M)
    }

    fn layout(&self) -> FitTableLayout {
        let has_robust_errors = self.robust.is_some();
        FitTableLayout {
            contrast_count: self.contrasts.ncols(),
            scale_count: self.scale_count(),
            has_robust_errors,
        }
    }

    #[inline(always)]
    fn accumulate_sums(
        &self,
        y: &View,
        rows: &Range<usize>,
        bounds: BetaBounds,
    ) -> Result<RegressionSums> {
        let (n, p) = (rows.len(), self.basis.column_count());
        let (mut products, mut squares) =
            (vec![Matrix::zeros(n, p); self.scale_count()], vec![vec![0.0; n]; self.scale_count()]);
        let (mut converted, mut missing_pairs) = (Matrix::zeros(n, BATCH_SIZE), vec![]);
        let mut extreme_counts = vec![0.0; n];
        for batch in split_into_chunks(0..y.ncols(), BATCH_SIZE) {
            let (mut beta_columns, pair_count) = ([&[][..]; BATCH_SIZE], missing_pairs.len());
            for (b, j) in batch.clone().enumerate() {
                let (values, has_missing) = y.read_column(rows, j)?;
                beta_columns[b] = values;
                if has_missing {
                    append_missing(values, j, &mut missing_pairs);
                }
                let beta_sums = squares[self.scale_count() - 1].iter_mut().zip(&mut extreme_counts);
                for ((sum, count), &beta) in beta_sums.zip(values) {
                    *sum += zero_if_missing(beta * beta);
                    *count += if is_extreme(beta) { 1.0 } else { 0.0 };
                }
                if self.scale == Scale::M {
                    bounds.convert_column(values, converted.column_mut(b));
                    for (sum, &m) in squares[0].iter_mut().zip(converted.column(b)) {
                        *sum += zero_if_missing(m * m);
                    }
                }
            }
            let weights = &self.basis.rows.values()[batch.start * p..batch.end * p];
            let add_products = if missing_pairs.len() > pair_count {
                add_row_products
            } else {
                add_complete_row_products
            };
            add_products(
                &mut products[self.scale_count() - 1],
                &beta_columns[..batch.len()],
                weights,
            );
            if self.scale == Scale::M {
                let converted: [&[f64]; BATCH_SIZE] = std::array::from_fn(|b| converted.column(b));
                add_products(&mut products[0], &converted[..batch.len()], weights);
            }
        }
        let missing_indices = MissingIndices::new(n, missing_pairs.iter().copied());
        Ok(RegressionSums { products, squares, missing_indices, bounds, extreme_counts })
    }

    #[inline(always)]
    fn solve_rows(&self, y: &View, rows: &Range<usize>, sums: &RegressionSums) -> Matrix {
        let (p, layout) = (self.basis.column_count(), self.layout());
        let mut table = Matrix::filled(rows.len(), layout.column_count(), f64::NAN);
        let complete = MissingPattern::new(self);
        let complete_robust = RobustWeights::new(self, &complete);
        let (mut partial, mut partial_robust) = (complete.clone(), None);
        let (mut effects, mut coefficients) = (vec![0.0; p], vec![0.0; p]);
        for i in 0..rows.len() {
            let missing = sums.missing_indices.get(i);
            // Consecutive rows often have the same missingness pattern, as when array versions are
            // mixed.
            if !missing.is_empty() && missing != partial.missing {
                partial.set_missing(self, missing);
                partial_robust = RobustWeights::new(self, &partial);
            }
            let (pattern, robust) = if missing.is_empty() {
                (&complete, &complete_robust)
            } else {
                (&partial, &partial_robust)
            };
            let pivots = pattern.factor.inverse_pivots();
            let needs_values = robust.is_some() || self.blocks.is_some();
            let mut values = if needs_values {
                sums.bounds.extract_row(y, rows.start, i, Scale::Identity)
            } else {
                vec![]
            };
            // The model's scale (index 0) comes last, so its results overwrite the shared columns.
            for s in (0..self.scale_count()).rev() {
                let mut squares = sums.squares[s][i];
                sums.products[s].copy_row(i, &mut effects);
                if s == 0 {
                    sums.bounds.convert_row(i, self.scale, &mut values);
                }
                if let Some(blocks) = &self.blocks {
                    squares -= blocks.whiten_products(&pattern.block_sums, &values, &mut effects);
                }
                if let Some(robust) = robust {
                    coefficients.copy_from_slice(&effects);
                    pattern.factor.solve(&mut coefficients);
                    let errors = robust.compute_errors(self, &values, &coefficients);
                    for (c, error) in errors.into_iter().enumerate() {
                        table[(i, layout.robust_errors_offset(s) + c)] = error;
                        table[(i, layout.robust_df_offset() + c)] = robust.df[c];
                        table[(i, layout.robust_tolerances_offset() + c)] = robust.tolerances[c];
                    }
                }
                if !missing.is_empty() || self.blocks.is_some() {
                    pattern.factor.substitute_forward(&mut effects);
                }
                for c in
                    (0..layout.contrast_count).filter(|&c| !pattern.unscaled_errors[c].is_nan())
                {
                    table[(i, layout.estimates_offset(s) + c)] =
                        dot(pattern.contrasts.column(c), &effects);
                    table[(i, SUMMARY_COUNT + c)] = pattern.unscaled_errors[c];
                }
                let compute_explained_ss = |j: usize| pivots[j] * effects[j] * effects[j];
                let zero_if_negligible =
                    |sum: f64| if sum > EXACT_FIT_TOLERANCE * squares { sum } else { 0.0 };
                table[(i, RSS)] =
                    zero_if_negligible(squares - (0..p).map(compute_explained_ss).sum::<f64>());
                table[(i, TESTED_SS)] =
                    zero_if_negligible((p - self.tested_count..p).map(compute_explained_ss).sum());
                if s + 1 == self.scale_count() {
                    table[(i, BETA_RSS)] = table[(i, RSS)];
                }
            }
            table[(i, IS_ROBUST)] = f64::from(robust.is_some());
            table[(i, EXTREME_COUNT)] = sums.extreme_counts[i];
            table[(i, OBSERVED_COUNT)] = (self.sample_count() - missing.len()) as f64;
            table[(i, DF)] = table[(i, OBSERVED_COUNT)] - pattern.factor.rank() as f64;
            table[(i, TESTED_DF)] =
                pivots[p - self.tested_count..].iter().filter(|&&inverse| inverse > 0.0).count()
                    as f64;
        }
        table
    }
}

pub fn regress_rows(y: &View, model: &LinearModel, job: &Job) -> Result<RegressionFits> {
    check_length("y.ncols", y.ncols(), model.sample_count())?;
    Matrix::from_row_bands(y.nrows(), model.layout().column_count(), TILE_HEIGHT, job, |rows| {
        run_vectorized(
            #[inline(always)]
            || {
                let mut sums =
                    model.accumulate_sums(y, &rows, BetaBounds::new_widest(rows.len()))?;
                if model.scale == Scale::M && sums.extreme_counts.iter().any(|&count| count > 0.0) {
                    sums = model.accumulate_sums(y, &rows, BetaBounds::from_rows(y, &rows)?)?;
                }
                Ok(model.solve_rows(y, &rows, &sums))
            },
        )
    })
    .map(|table| RegressionFits { table, layout: model.layout() })
}
