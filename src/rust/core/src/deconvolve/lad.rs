//! Least absolute deviations under the constraints, by the descent of Barrodale and Roberts (1973).
//!
//! The optimum has zero residuals at as many rows as there are cell types: the active rows. Each
//! step releases one active row and minimises along that edge, which is a weighted median. A step
//! is therefore linear in the CpG count, and few are needed. Each constraint is an additional row
//! with an exact penalty, large enough that the optimum never violates it.

use super::checks::build_argument_error;
use super::estimator::Estimator;
use super::regression::Regression;
use super::sample::ObservedRows;
use super::sample::SampleData;
use super::status::{Convergence, FitStatus};
use crate::algebra::gram::Basis;
use crate::algebra::products::{add_column_products, add_row_products, compute_cross_product};
use crate::algebra::simd::{add_scaled, dot};
use crate::{Constraint, Job, Matrix, Result};

/// The threshold below which a proportion is set to 0.
const MIN_PROPORTION: f64 = 1e-10;
/// The maximum perturbation added to a beta during the search, to prevent cycling on ties.
const PERTURBATION: f64 = 1e-10;
/// The minimum descent rate per unit distance for a step, as a fraction of the total weight.
const MIN_RELATIVE_DESCENT_RATE: f64 = 1e-12;
const MAX_STEPS_PER_TYPE: usize = 500;

#[derive(Clone)]
pub(super) struct Lad<'a> {
    pub types: &'a Basis,
    pub constraint: Constraint,
    pub job: &'a Job,
}

impl Estimator for Lad<'_> {
    fn clone_boxed(&self) -> Box<dyn Estimator + '_> {
        Box::new(self.clone())
    }

    fn estimate_proportions(&mut self, sample: &SampleData, x: &mut [f64]) -> Result<FitStatus> {
        let mut simplex =
            LadSimplex::new(&sample.select_observed_rows(&self.types.columns), self.constraint)?;
        let mut converged = false;
        for _ in 0..MAX_STEPS_PER_TYPE * x.len() {
            self.job.check_cancelled()?;
            converged = !simplex.try_pivot();
            if converged {
                break;
            }
        }
        simplex.write_solution(x);
        Ok(Convergence::from_convergence(converged).into())
    }

    fn build_regression(&self, sample: &SampleData, x: &[f64]) -> Regression<'_> {
        let base = Regression::from_types(self.types, sample, x);
        Regression { dispersion: Some(sample.compute_median_dispersion(&base.fitted)), ..base }
    }
}

struct LadSimplex {
    /// One row per CpG, then one non-negativity row per cell type, then the sum constraint.
    rows: Matrix,
    targets: Vec<f64>,
    gram: Matrix,
    /// Each row's cost per unit of positive residual and per unit of negative residual.
    costs: Vec<[f64; 2]>,
    min_descent_rate: f64,
    residuals: Vec<f64>,
    /// The derivative of each row's cost at its residual, or 0 for an active row.
    slopes: Vec<f64>,
    /// The indices of the rows with zero residual. `edges` is the inverse of their matrix.
    active_rows: Vec<usize>,
    edges: Matrix,
    /// Scratch buffer of (distance along the edge, row whose residual changes sign there).
    crossings: Vec<(f64, usize)>,
}

impl LadSimplex {
    /// Initialises the search for `sample` under `constraint`, with all proportions at 0.
    fn new(sample: &ObservedRows, constraint: Constraint) -> Result<Self> {
        use Constraint::{NonNegative, SumAtMostOne, SumToOne};
        if !matches!(constraint, NonNegative | SumAtMostOne | SumToOne) {
            let expected = "NonNegative, SumAtMostOne or SumToOne";
            return Err(build_argument_error("constraint", expected, constraint));
        }
        let (m, k) = (sample.design.nrows(), sample.design.ncols());
        let rows = Matrix::from_fn(m + k + 1, k, |i, j| {
            if i < m { sample.design[(i, j)] } else { f64::from(i == m + j || i == m + k) }
        });
        let total_weight: f64 = sample.sqrt_weights.iter().sum();
        let penalty =
            4.0 * total_weight * rows.values().iter().fold(0.0, |max, v| v.abs().max(max));
        let sum_costs = [constraint == SumToOne, constraint != NonNegative]
            .map(|is_enforced| f64::from(is_enforced) * penalty);
        let costs: Vec<_> = (sample.sqrt_weights.iter().map(|&w| [w, w]))
            .chain(vec![[2.0 * penalty, 0.0]; k])
            .chain([sum_costs])
            .collect();
        let targets = [&sample.response[..], &vec![0.0; k], &[1.0]].concat();
        let mut residuals = targets.clone();
        for (i, residual) in residuals[..m].iter_mut().enumerate() {
            *residual +=
                PERTURBATION * (((i + 1) as f64).powi(2) * std::f64::consts::SQRT_2).fract();
        }
        let get_slope = |(&r, cost): (&f64, &[f64; 2])| if r > 0.0 { cost[0] } else { -cost[1] };
        Ok(Self {
            gram: compute_cross_product(&rows, &rows),
            slopes: residuals.iter().zip(&costs).map(get_slope).collect(),
            min_descent_rate: MIN_RELATIVE_DESCENT_RATE * total_weight,
            active_rows: (m..m + k).collect(),
            edges: Matrix::identity(k),
            crossings: vec![],
            rows,
            targets,
            costs,
            residuals,
        })
    }

    /// Returns the steepest descent edge, if any, as (index into `active_rows`, direction, descent
    /// rate).
    fn find_descent_edge(&self) -> Option<(usize, f64, f64)> {
        let mut negative_gradient = vec![0.0; self.active_rows.len()];
        add_column_products(&mut negative_gradient, &self.rows.columns(), &[&self.slopes]);
        let (mut best, mut max_normalised_rate) = (None, 0.0);
        for (j, &row) in self.active_rows.iter().enumerate() {
            let edge = self.edges.column(j);
            let projection = dot(&negative_gradient, edge);
            let descent_rate = projection.abs() - self.costs[row][usize::from(projection > 0.0)];
            let length = (0..edge.len())
                .map(|i| edge[i] * dot(self.gram.column(i), edge))
                .sum::<f64>()
                .sqrt();
            if descent_rate > self.min_descent_rate * length
                && descent_rate / length > max_normalised_rate
            {
                (best, max_normalised_rate) =
                    (Some((j, projection.signum(), descent_rate)), descent_rate / length);
            }
        }
        best
    }

    /// Performs one pivot. Returns false if no edge decreases the cost.
    fn try_pivot(&mut self) -> bool {
        let Some((j, direction, descent_rate)) = self.find_descent_edge() else { return false };
        let edge: Vec<f64> = self.edges.column(j).iter().map(|e| e * direction).collect();
        let mut rates = Matrix::zeros(self.rows.nrows(), 1);
        add_row_products(&mut rates, &self.rows.columns(), &edge);
        let mut rates = rates.into_values();
        self.active_rows.iter().for_each(|&row| rates[row] = 0.0);

        self.crossings.clear();
        for (i, (&rate, &slope)) in rates.iter().zip(&self.slopes).enumerate() {
            // A satisfied constraint has slope 0, and its residual is on the zero-cost side.
            let is_positive = if slope == 0.0 { self.costs[i][0] == 0.0 } else { slope > 0.0 };
            if rate.abs() > 1e-11 && (rate > 0.0) == is_positive {
                self.crossings.push((self.residuals[i] / rate, i));
            }
        }
        let slope_increase = |i: usize| rates[i].abs() * (self.costs[i][0] + self.costs[i][1]);
        let Some(crossing_index) =
            find_weighted_median(&mut self.crossings, slope_increase, descent_rate)
        else {
            return false;
        };
        let (distance, entering_row) = self.crossings[crossing_index];
        let leaving_row = std::mem::replace(&mut self.active_rows[j], entering_row);
        rates[leaving_row] = direction;
        for i in self.crossings[..crossing_index].iter().map(|&(_, i)| i).chain([leaving_row]) {
            self.slopes[i] = if rates[i] > 0.0 { -self.costs[i][1] } else { self.costs[i][0] };
        }
        add_scaled(&mut self.residuals, -distance.max(0.0), &rates);
        (self.slopes[entering_row], self.residuals[entering_row]) = (0.0, 0.0);

        let mut row = vec![0.0; edge.len()];
        self.rows.copy_row(entering_row, &mut row);
        let edge: Vec<f64> = edge.iter().map(|e| e / rates[entering_row]).collect();
        for other in 0..edge.len() {
            let inner_product = dot(&row, self.edges.column(other));
            add_scaled(self.edges.column_mut(other), -inner_product, &edge);
        }
        self.edges.column_mut(j).copy_from_slice(&edge);
        true
    }

    /// Writes the unperturbed solution for the active rows to `x`. The second iteration is
    /// iterative refinement, which removes rounding error.
    fn write_solution(&self, x: &mut [f64]) {
        x.fill(0.0);
        let mut row = x.to_vec();
        for _ in 0..2 {
            for (j, &i) in self.active_rows.iter().enumerate() {
                self.rows.copy_row(i, &mut row);
                add_scaled(x, self.targets[i] - dot(&row, x), self.edges.column(j));
            }
        }
        x.iter_mut().filter(|x| **x < MIN_PROPORTION).for_each(|x| *x = 0.0);
    }
}

/// Partitions `crossings` by distance and returns the index at which the cumulative
/// `slope_increase` reaches `descent_rate`. Selection takes linear time, unlike sorting.
fn find_weighted_median(
    crossings: &mut [(f64, usize)],
    slope_increase: impl Fn(usize) -> f64,
    mut descent_rate: f64,
) -> Option<usize> {
    let mut range = 0..crossings.len();
    while !range.is_empty() {
        // Most steps are short, so `pivot_index` is at 1/8 of `range` instead of its midpoint.
        let pivot_index = range.len() / 8;
        let (nearer, &mut (_, row), _) = crossings[range.clone()]
            .select_nth_unstable_by(pivot_index, |a, b| a.0.total_cmp(&b.0));
        let cumulative_increase: f64 = nearer.iter().map(|&(_, i)| slope_increase(i)).sum();
        if cumulative_increase >= descent_rate {
            range.end = range.start + pivot_index;
        } else if cumulative_increase + slope_increase(row) >= descent_rate {
            return Some(range.start + pivot_index);
        } else {
            descent_rate -= cumulative_increase + slope_increase(row);
            range.start += pivot_index + 1;
        }
    }
    // Rounding error can leave a small remainder of `descent_rate`; use the last crossing.
    range.start.checked_sub(1)
}
