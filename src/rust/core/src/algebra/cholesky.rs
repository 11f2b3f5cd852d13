//! Cholesky factors of small Gram matrices, singular ones included.
//!
//! A column that is linearly dependent on the preceding ones is skipped, as `lm()` drops an aliased
//! term, and its coefficient is 0. Millions of small matrices are factored, so a general library's
//! call overhead would exceed the cost of the arithmetic.

use crate::Matrix;
use crate::algebra::simd::{add_scaled, run_vectorized};

/// A pivot below this fraction of its diagonal entry is rounding error: the relative error of a
/// Gram matrix is about 1e-16 times the square root of the number of terms.
const PIVOT_TOLERANCE: f64 = 1e-12;
/// A pivot below this fraction of the largest diagonal entry is the rounding error of downdating a
/// column to zero.
const ZERO_COLUMN_TOLERANCE: f64 = 1e-14;

/// `G = L D Lᵀ`, with `L` unit lower triangular.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cholesky {
    size: usize,
    /// `L` in column-major order; only the strictly lower triangle is used.
    lower: Vec<f64>,
    /// `1 / D`, and 0 for a skipped column.
    inverse_pivots: Vec<f64>,
}

impl Cholesky {
    pub fn from_gram(gram: &Matrix) -> Self {
        let mut factor = Self::default();
        factor.factorize_matrix(gram.nrows(), |i, j| gram[(i, j)]);
        factor
    }

    /// Factors the `size` × `size` matrix defined by `get_entry`, reusing this factor's storage.
    #[inline(always)]
    pub fn factorize_matrix(&mut self, size: usize, get_entry: impl Fn(usize, usize) -> f64) {
        self.size = size;
        self.lower.resize(size * size, 0.0);
        self.inverse_pivots.resize(size, 0.0);
        let mut max_diagonal = 0.0;
        for j in 0..size {
            let column = &mut self.lower[j * size..][..size];
            (j..size).for_each(|i| column[i] = get_entry(i, j));
            self.inverse_pivots[j] = column[j];
            max_diagonal = if column[j] > max_diagonal { column[j] } else { max_diagonal };
        }
        for j in 0..size {
            let (factored, remaining) = self.lower.split_at_mut((j + 1) * size);
            let column = &mut factored[j * size..];
            let min_pivot =
                PIVOT_TOLERANCE * self.inverse_pivots[j] + ZERO_COLUMN_TOLERANCE * max_diagonal;
            let inverse = if column[j] > min_pivot { 1.0 / column[j] } else { 0.0 };
            self.inverse_pivots[j] = inverse;
            for (trailing, i) in remaining.chunks_exact_mut(size).zip(j + 1..) {
                let multiplier = column[i] * inverse;
                add_scaled(&mut trailing[i..], -multiplier, &column[i..]);
                column[i] = multiplier;
            }
        }
    }

    pub fn inverse_pivots(&self) -> &[f64] {
        &self.inverse_pivots
    }

    pub fn rank(&self) -> usize {
        self.inverse_pivots.iter().filter(|&&inverse| inverse > 0.0).count()
    }

    /// Replaces `x` with `L⁻¹ x`.
    #[inline(always)]
    pub fn substitute_forward(&self, x: &mut [f64]) {
        let (size, x) = (self.size, &mut x[..self.size]);
        for j in 0..size {
            let value = x[j];
            add_scaled(&mut x[j + 1..], -value, &self.lower[j * size..][j + 1..size]);
        }
    }

    /// Replaces `x` with `G⁻¹ x`.
    #[inline(always)]
    pub fn solve(&self, x: &mut [f64]) {
        self.substitute_forward(x);
        self.substitute_backward(x);
    }

    /// Replaces `x` with `L⁻ᵀ D⁻¹ x`.
    #[inline(always)]
    pub fn substitute_backward(&self, x: &mut [f64]) {
        let (size, x) = (self.size, &mut x[..self.size]);
        for j in (0..size).rev() {
            let column = &self.lower[j * size..][..size];
            let mut value = x[j] * self.inverse_pivots[j];
            (j + 1..size).rev().for_each(|i| value -= column[i] * x[i]);
            x[j] = value;
        }
    }

    /// Applies [`Self::solve`] to each row of `x`. The steps for one row depend on each other, so
    /// the loops vectorise across rows.
    pub fn solve_rows(&self, x: &mut Matrix) {
        let (size, n) = (self.size, x.nrows());
        run_vectorized(
            #[inline(always)]
            || {
                for j in 0..size {
                    let (column, trailing) = x.values_mut()[j * n..].split_at_mut(n);
                    for (trailing, i) in trailing.chunks_mut(n).zip(j + 1..) {
                        add_scaled(trailing, -self.lower[j * size + i], column);
                    }
                }
                for j in (0..size).rev() {
                    let (column, trailing) = x.values_mut()[j * n..].split_at_mut(n);
                    column.iter_mut().for_each(|value| *value *= self.inverse_pivots[j]);
                    for (trailing, i) in trailing.chunks(n).zip(j + 1..size).rev() {
                        add_scaled(column, -self.lower[j * size + i], trailing);
                    }
                }
            },
        );
    }

    /// Returns `aᵀ G⁻¹ b`, given `a` and `b` transformed by [`Self::substitute_forward`].
    #[inline(always)]
    pub fn compute_inner_product(&self, a: &[f64], b: &[f64]) -> f64 {
        self.inverse_pivots.iter().zip(a).zip(b).fold(0.0, |sum, ((p, a), b)| sum + p * a * b)
    }

    pub fn compute_inverse(&self) -> Matrix {
        let mut inverse = Matrix::identity(self.size);
        (0..self.size).for_each(|j| self.solve(inverse.column_mut(j)));
        inverse
    }
}
