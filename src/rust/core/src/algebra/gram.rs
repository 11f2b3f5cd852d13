//! Gram matrices of a basis over the rows that are observed.

use crate::Matrix;
use crate::algebra::products::{
    add_column_products, add_complete_row_products, compute_cross_product,
};
use crate::algebra::simd::{add_scaled, run_vectorized};

/// A tall-skinny matrix, stored column-major for products and row-major for Gram downdates.
#[derive(Debug, Clone)]
pub(crate) struct Basis {
    pub columns: Matrix,
    /// The transpose of `columns`, so that each row is contiguous.
    pub rows: Matrix,
    pub gram: Matrix,
}

impl Basis {
    pub fn new(columns: Matrix) -> Self {
        Self { rows: columns.transpose(), gram: compute_cross_product(&columns, &columns), columns }
    }

    pub fn len(&self) -> usize {
        self.columns.nrows()
    }

    pub fn column_count(&self) -> usize {
        self.columns.ncols()
    }

    /// Returns the sum of the first `coefficients.len()` columns, weighted by `coefficients`.
    pub fn combine_columns(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut sums = Matrix::zeros(self.len(), 1);
        add_complete_row_products(
            &mut sums,
            &self.columns.columns()[..coefficients.len()],
            coefficients,
        );
        sums.into_values()
    }

    /// Returns `Bᵀy`, where `y` is `values`, over the non-missing rows.
    pub fn compute_products(&self, values: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.column_count()];
        add_column_products(&mut products, &self.columns.columns(), &[values]);
        products
    }

    /// Returns `BᵀWy`, where `y` is `values` and `W` is `diag(weights)`, over the non-missing rows.
    pub fn compute_weighted_products(&self, values: &[f64], weights: &[f64]) -> Vec<f64> {
        self.compute_products(&values.iter().zip(weights).map(|(y, w)| y * w).collect::<Vec<_>>())
    }

    /// Writes `BᵀWB` to `gram`, where `W` is `diag(weights)`, over the non-missing rows of
    /// `values`.
    pub fn compute_weighted_gram(&self, values: &[f64], weights: &[f64], gram: &mut Matrix) {
        let mut scaled = self.columns.clone();
        let weights: Vec<f64> =
            weights.iter().zip(values).map(|(&w, v)| if v.is_nan() { 0.0 } else { w }).collect();
        for j in 0..self.column_count() {
            scaled.column_mut(j).iter_mut().zip(&weights).for_each(|(value, w)| *value *= w);
        }
        gram.values_mut().fill(0.0);
        add_column_products(gram.values_mut(), &self.columns.columns(), &scaled.columns());
    }

    /// Writes to `gram` the Gram matrix without the row indices `missing`, which must be sorted.
    pub fn compute_gram_excluding_rows(&self, missing: &[u32], gram: &mut Matrix) {
        if 2 * missing.len() <= self.len() {
            gram.values_mut().copy_from_slice(self.gram.values());
            self.add_rows(gram, missing.iter().map(|&i| (i as usize, -1.0)));
        } else {
            // Downdating by more than half of the rows would cause catastrophic cancellation.
            let mut missing = missing.iter().peekable();
            let observed = (0..self.len()).filter(|&i| missing.next_if_eq(&&(i as u32)).is_none());
            gram.values_mut().fill(0.0);
            self.add_rows(gram, observed.map(|i| (i, 1.0)));
        }
    }

    /// For each (index, weight) in `rows`, adds that row's weighted outer product to `gram`.
    #[inline(always)]
    pub fn add_rows(&self, gram: &mut Matrix, rows: impl Iterator<Item = (usize, f64)>) {
        run_vectorized(
            #[inline(always)]
            || {
                // With a constant `width`, the compiler unrolls the loops and keeps the row in
                // registers.
                macro_rules! dispatch_by_width {
                    ($($n:literal)*) => {
                        match self.column_count() {
                            $($n => add_outer_products(gram, &self.rows, rows, $n),)*
                            0 => (),
                            width => add_outer_products(gram, &self.rows, rows, width),
                        }
                    };
                }
                dispatch_by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13);
            },
        );
    }
}

#[inline(always)]
fn add_outer_products(
    gram: &mut Matrix,
    basis_rows: &Matrix,
    rows: impl Iterator<Item = (usize, f64)>,
    width: usize,
) {
    let gram = &mut gram.values_mut()[..width * width];
    for (i, weight) in rows {
        let row = &basis_rows.values()[i * width..][..width];
        for (column, &value) in gram.chunks_exact_mut(width).zip(row) {
            add_scaled(column, weight * value, row);
        }
    }
}
