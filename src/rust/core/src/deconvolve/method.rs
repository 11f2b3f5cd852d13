//! The estimation methods, and the construction of their estimators.

use super::adaptive::{self, ReferenceTable};
use super::estimator::Estimator;
use super::noise::NoiseModel;
use super::{generalised, lad, robust, squares, svr};
use crate::algebra::gram::Basis;
use crate::{Constraint, Job, Result};

/// An estimation method and its parameters.
#[derive(Debug, Clone, PartialEq)]
pub enum DeconvolutionMethod {
    /// A robust regression that estimates the sample's scale, under the model `noise` if given. If
    /// `tables` is not empty, they are fitted instead of the reference.
    Adaptive { noise: Option<NoiseModel>, tables: Vec<ReferenceTable> },
    /// Least squares under `constraint`.
    Squares { constraint: Constraint },
    /// Generalised least squares under `noise`.
    Generalised { constraint: Constraint, noise: NoiseModel },
    /// Huber regression with an intercept. Coefficients are clipped at 0 and rescaled to sum to 1.
    Robust { iterations: usize },
    /// Linear ν-support-vector regression at the `nu` with the lowest error. Coefficients are
    /// clipped at 0 and rescaled to sum to 1.
    Svr { nu: Vec<f64> },
    /// Least absolute deviations under `constraint`.
    Lad { constraint: Constraint },
}

impl DeconvolutionMethod {
    /// Returns the approximate number of passes over the reference per sample.
    pub fn estimate_pass_count(&self) -> usize {
        match self {
            Self::Squares { .. } => 1,
            Self::Adaptive { .. } | Self::Generalised { .. } | Self::Robust { .. } => 20,
            Self::Lad { .. } => 100,
            Self::Svr { .. } => 1000,
        }
    }

    /// Calls `work` with this method's estimator for the reference `types`.
    pub(super) fn run_with_estimator<T>(
        &self,
        types: &Basis,
        job: &Job,
        work: impl FnOnce(&dyn Estimator) -> Result<T>,
    ) -> Result<T> {
        let prepared_tables;
        let estimator: Box<dyn Estimator> = match self {
            Self::Adaptive { noise, tables } => {
                prepared_tables = adaptive::prepare_tables(&types.columns, tables, noise.as_ref())?;
                let has_tables = !tables.is_empty();
                Box::new(adaptive::Adaptive::new(types, &prepared_tables, has_tables))
            }
            Self::Squares { constraint } => Box::new(squares::Squares::new(types, *constraint)),
            Self::Generalised { constraint, noise } => {
                Box::new(generalised::Generalised::new(types, noise, *constraint)?)
            }
            Self::Robust { iterations } => Box::new(robust::Huber::new(types, *iterations)),
            Self::Svr { nu } => Box::new(svr::Svr::new(types, nu, job)),
            Self::Lad { constraint } => Box::new(lad::Lad { types, constraint: *constraint, job }),
        };
        work(&*estimator)
    }
}
