//! Constrained least squares, weighted by coverage for sequencing data.

use super::estimator::Estimator;
use super::regression::Regression;
use super::sample::SampleData;
use super::status::{Convergence, FitStatus};
use crate::algebra::gram::Basis;
use crate::algebra::products::add_column_products;
use crate::algebra::solver::Solver;
use crate::{Constraint, Result};

#[derive(Clone)]
pub(super) struct Squares<'a> {
    types: &'a Basis,
    columns: Vec<&'a [f64]>,
    /// The solver for samples with no missing values or coverage, which have the same Gram matrix.
    complete_solver: Solver,
    sample_solver: Solver,
    products: Vec<f64>,
}

impl<'a> Squares<'a> {
    pub fn new(types: &'a Basis, constraint: Constraint) -> Self {
        let complete_solver = Solver::new(&types.gram, constraint);
        let (columns, products) = (types.columns.columns(), vec![0.0; types.column_count()]);
        Self { types, columns, sample_solver: complete_solver.clone(), complete_solver, products }
    }
}

impl Estimator for Squares<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        if let Some(coverage) = sample.coverage {
            self.sample_solver.update_gram(|gram| {
                self.types.compute_weighted_gram(sample.values, coverage, gram)
            });
            self.sample_solver
                .solve(&self.types.compute_weighted_products(sample.values, coverage), x);
            return Ok(Convergence::Converged.into());
        }
        self.products.fill(0.0);
        add_column_products(&mut self.products, &self.columns, &[sample.values]);
        if sample.missing.is_empty() {
            self.complete_solver.solve(&self.products, x);
        } else {
            self.sample_solver
                .update_gram(|gram| gram.values_mut().copy_from_slice(sample.gram.values()));
            self.sample_solver.solve(&self.products, x);
        }
        Ok(Convergence::Converged.into())
    }

    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_> {
        Regression::from_types(self.types, sample, x)
    }
}
