//! Constrained least squares over the observed rows of a basis.

use crate::algebra::gram::Basis;
use crate::algebra::solver::Solver;
use crate::{Constraint, Matrix};

/// Solvers for the columns of `basis` after the first `fixed_count`: one for complete data, and one
/// that is refactorised for each pattern of missing values.
pub(super) struct MissingDataSolvers<'a> {
    basis: &'a Basis,
    pub fixed_count: usize,
    pub complete: Solver,
    partial: Solver,
    gram: Matrix,
}

impl<'a> MissingDataSolvers<'a> {
    pub fn new(basis: &'a Basis, fixed_count: usize, constraint: Constraint) -> Self {
        let free_count = basis.column_count() - fixed_count;
        let complete = Solver::new(
            &Matrix::from_fn(free_count, free_count, |i, j| {
                basis.gram[(fixed_count + i, fixed_count + j)]
            }),
            constraint,
        );
        Self { basis, fixed_count, partial: complete.clone(), complete, gram: basis.gram.clone() }
    }

    pub fn prepare_gram_and_solver(&mut self, missing: &[u32]) -> (&Matrix, &mut Solver) {
        if missing.is_empty() {
            return (&self.basis.gram, &mut self.complete);
        }
        self.basis.compute_gram_excluding_rows(missing, &mut self.gram);
        self.partial.update_gram(|free_gram| {
            for j in 0..free_gram.ncols() {
                free_gram
                    .column_mut(j)
                    .copy_from_slice(&self.gram.column(self.fixed_count + j)[self.fixed_count..]);
            }
        });
        (&self.gram, &mut self.partial)
    }

    pub fn prepare_solver(&mut self, missing: &[u32]) -> &mut Solver {
        self.prepare_gram_and_solver(missing).1
    }
}
