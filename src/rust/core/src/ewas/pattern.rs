//! The terms of a fit that depend only on a row's missingness pattern.

use super::LinearModel;
use super::blocks::DesignSums;
use crate::Matrix;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::products::add_complete_row_products;
use crate::algebra::simd::dot;

#[derive(Clone)]
pub(super) struct MissingPattern {
    /// The indices of the missing samples, sorted.
    pub missing: Vec<u32>,
    gram: Matrix,
    pub factor: Cholesky,
    /// Each contrast's weights on the sequential effects.
    pub contrasts: Matrix,
    /// Each contrast's standard error per unit of residual standard deviation; NaN if it is not
    /// estimable.
    pub unscaled_errors: Vec<f64>,
    /// The per-block sums of the design rows; empty unless the model has blocks.
    pub block_sums: DesignSums,
}

impl MissingPattern {
    pub fn new(model: &LinearModel) -> Self {
        let (gram, contrasts) = (model.basis.gram.clone(), model.contrasts.clone());
        let mut pattern = Self {
            missing: vec![],
            gram,
            factor: Cholesky::default(),
            unscaled_errors: vec![0.0; contrasts.ncols()],
            contrasts,
            block_sums: DesignSums::default(),
        };
        pattern.set_missing(model, &[]);
        pattern
    }

    #[inline(always)]
    pub fn set_missing(&mut self, model: &LinearModel, missing: &[u32]) {
        missing.clone_into(&mut self.missing);
        model.basis.compute_gram_excluding_rows(missing, &mut self.gram);
        if let Some(blocks) = &model.blocks {
            self.block_sums = blocks.compute_design_sums(model, missing);
            blocks.whiten_gram(&self.block_sums, &mut self.gram);
        }
        self.factor.factorize_matrix(self.gram.nrows(), |i, j| self.gram[(i, j)]);
        let pivots = self.factor.inverse_pivots();
        for (c, error) in self.unscaled_errors.iter_mut().enumerate() {
            let (contrast, weights) = (model.contrasts.column(c), self.contrasts.column_mut(c));
            weights.copy_from_slice(contrast);
            self.factor.substitute_forward(weights);
            // A contrast is estimable if it has zero weight on every aliased column.
            let tolerance = 1e-12 * dot(contrast, contrast);
            let is_aliased =
                weights.iter().zip(pivots).any(|(w, &inverse)| inverse == 0.0 && w * w > tolerance);
            *error = if is_aliased {
                f64::NAN
            } else {
                self.factor.compute_inner_product(weights, weights).sqrt()
            };
            weights.iter_mut().zip(pivots).for_each(|(w, inverse)| *w *= inverse);
        }
    }

    /// Sets the missing samples of `values` to 0, and whitens the samples within each block.
    #[inline(always)]
    pub fn whiten_values(&self, model: &LinearModel, values: &mut [f64]) {
        let clear_missing =
            |values: &mut [f64]| self.missing.iter().for_each(|&i| values[i as usize] = 0.0);
        clear_missing(values);
        if let Some(blocks) = &model.blocks {
            blocks.whiten_values(&self.block_sums, values);
            clear_missing(values);
        }
    }

    /// Returns the whitened design times the transpose of `coefficients`, which has one column per
    /// term.
    #[inline(always)]
    fn multiply_design(&self, model: &LinearModel, coefficients: &Matrix) -> Matrix {
        let mut product = Matrix::zeros(model.basis.len(), coefficients.nrows());
        add_complete_row_products(
            &mut product,
            &model.basis.columns.columns(),
            coefficients.values(),
        );
        (0..product.ncols()).for_each(|j| self.whiten_values(model, product.column_mut(j)));
        product
    }

    /// Returns a sample × contrast matrix of each whitened sample's weight in each estimate. The
    /// column of a non-estimable contrast is 0.
    #[inline(always)]
    pub fn compute_sample_weights(&self, model: &LinearModel) -> Matrix {
        let mut coefficients = model.contrasts.clone();
        for (c, error) in self.unscaled_errors.iter().enumerate() {
            let column = coefficients.column_mut(c);
            if error.is_nan() { column.fill(0.0) } else { self.factor.solve(column) }
        }
        self.multiply_design(model, &coefficients.transpose())
    }

    /// An orthonormal basis of the whitened design over the observed samples.
    #[inline(always)]
    pub fn compute_orthonormal_basis(&self, model: &LinearModel) -> Matrix {
        let scales: Vec<f64> = self.factor.inverse_pivots().iter().map(|p| p.sqrt()).collect();
        let mut coefficients = Matrix::identity(model.term_count());
        for j in 0..model.term_count() {
            let column = coefficients.column_mut(j);
            self.factor.substitute_forward(column);
            column.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
        }
        self.multiply_design(model, &coefficients)
    }
}
