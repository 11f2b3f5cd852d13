//! Eliminates the unconstrained coefficients of a least-squares problem, by a Schur complement.

use crate::Matrix;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::simd::add_scaled;

/// The normal equations of the first `kept_count` coefficients, with the remaining (free)
/// coefficients at their optimum.
#[derive(Debug, Clone, Default)]
pub(crate) struct SchurComplement {
    free_factor: Cholesky,
    /// `L⁻¹` times the free rows of the Gram matrix, for the kept columns.
    cross_terms: Matrix,
    /// `L⁻¹` times the free rows of the right-hand side.
    free_products: Vec<f64>,
    pub gram: Matrix,
    pub products: Vec<f64>,
}

impl SchurComplement {
    /// Keeps the first `kept_count` coefficients of the equations `gram · x = products`.
    #[inline(always)]
    pub fn new(gram: &Matrix, products: &[f64], kept_count: usize) -> Self {
        let (k, mut free_factor) = (kept_count, Cholesky::default());
        free_factor.factorize_matrix(gram.nrows() - k, |i, j| gram[(k + i, k + j)]);
        let mut cross_terms = Matrix::from_fn(gram.nrows() - k, k, |i, j| gram[(k + i, j)]);
        let mut reduced = Matrix::from_fn(k, k, |i, j| gram[(i, j)]);
        for j in 0..k {
            free_factor.substitute_forward(cross_terms.column_mut(j));
        }
        let cross_rows = cross_terms.transpose();
        for (f, inverse) in free_factor.inverse_pivots().iter().enumerate() {
            let row = cross_rows.column(f);
            for (j, cross_term) in row.iter().enumerate() {
                add_scaled(reduced.column_mut(j), -inverse * cross_term, row);
            }
        }
        let mut reduction = Self { free_factor, cross_terms, gram: reduced, ..Self::default() };
        reduction.set_products(products);
        reduction
    }

    /// Replaces the right-hand side with `products`, and eliminates its free rows.
    #[inline(always)]
    pub fn set_products(&mut self, products: &[f64]) {
        let (kept, free) = products.split_at(self.gram.nrows());
        free.clone_into(&mut self.free_products);
        self.free_factor.substitute_forward(&mut self.free_products);
        kept.clone_into(&mut self.products);
        for (j, product) in self.products.iter_mut().enumerate() {
            *product -= self
                .free_factor
                .compute_inner_product(self.cross_terms.column(j), &self.free_products);
        }
    }

    /// Computes the free coefficients from the kept ones, in place in `coefficients`.
    #[inline(always)]
    pub fn solve_free_terms(&self, coefficients: &mut [f64]) {
        let (kept, free) = coefficients.split_at_mut(self.gram.nrows());
        free.copy_from_slice(&self.free_products);
        kept.iter().enumerate().for_each(|(j, x)| add_scaled(free, -x, self.cross_terms.column(j)));
        self.free_factor.substitute_backward(free);
    }
}
