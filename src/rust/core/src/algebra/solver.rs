//! The constrained least-squares solver: minimises `½ xᵀGx − bᵀx` exactly, by an active-set method.
//!
//! `G` may be singular. Then the minimum is not unique, and one of the minimisers is returned.

use crate::Matrix;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::schur::SchurComplement;
use crate::algebra::simd::{add_scaled, dot};

/// Coefficients at or below this fraction of the maximum are rounding error, and are set to 0.
const ZERO_TOLERANCE: f64 = 1e-11;
/// A bound is released only if its multiplier exceeds the gradient's rounding error.
const GRADIENT_TOLERANCE: f64 = 1e-14;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    Unconstrained,
    NonNegative,
    /// Each coefficient is constrained to [0, 1].
    EachAtMostOne,
    SumAtMostOne,
    SumToOne,
}

/// Scratch space and factors for one Gram matrix and any number of right-hand sides.
#[derive(Debug, Clone)]
pub(crate) struct Solver {
    constraint: Constraint,
    gram: Matrix,
    full_factor: Cholesky,
    /// The Cholesky factor for the coefficients that are not at a bound, which are listed in
    /// `free`.
    face_factor: Cholesky,
    free: Vec<usize>,
    negative_gradient: Vec<f64>,
    step: Vec<f64>,
    ones: Vec<f64>,
}

impl Solver {
    pub fn new(gram: &Matrix, constraint: Constraint) -> Self {
        let scratch = vec![0.0; gram.nrows()];
        Self {
            constraint,
            gram: gram.clone(),
            full_factor: Cholesky::from_gram(gram),
            face_factor: Cholesky::default(),
            free: Vec::with_capacity(gram.nrows()),
            negative_gradient: scratch.clone(),
            step: scratch.clone(),
            ones: scratch,
        }
    }

    /// Refactorises the Gram matrix after `write_gram` has overwritten it.
    pub fn update_gram(&mut self, write_gram: impl FnOnce(&mut Matrix)) {
        write_gram(&mut self.gram);
        self.full_factor.factorize_matrix(self.gram.nrows(), |i, j| self.gram[(i, j)]);
    }

    /// `xᵀGx − 2bᵀx`: the residual sum of squares minus the data's sum of squares.
    pub fn compute_objective(&self, b: &[f64], x: &[f64]) -> f64 {
        (0..x.len()).map(|j| x[j] * (dot(self.gram.column(j), x) - 2.0 * b[j])).sum()
    }

    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) {
        x.copy_from_slice(b);
        self.full_factor.solve(x);
        match self.constraint {
            Constraint::Unconstrained => return,
            Constraint::NonNegative => self.solve_with_bounds(b, x, f64::INFINITY, false),
            Constraint::EachAtMostOne => self.solve_with_bounds(b, x, 1.0, false),
            Constraint::SumToOne => self.solve_with_bounds(b, x, f64::INFINITY, true),
            Constraint::SumAtMostOne => {
                // By convexity, if the non-negative optimum sums to more than 1, the constrained
                // optimum sums to exactly 1.
                self.solve_with_bounds(b, x, f64::INFINITY, false);
                if x.iter().sum::<f64>() > 1.0 {
                    self.solve_with_bounds(b, x, f64::INFINITY, true);
                }
            }
        }
        let threshold =
            ZERO_TOLERANCE * x.iter().fold(0.0, |max, &v| if v > max { v } else { max });
        x.iter_mut().filter(|v| **v <= threshold).for_each(|v| *v = 0.0);
    }

    /// Returns the unconstrained solution for each right-hand side in the rows of `b`.
    pub fn solve_unconstrained_rows(&self, b: &Matrix) -> Matrix {
        let mut x = b.clone();
        self.full_factor.solve_rows(&mut x);
        x
    }

    /// Solves the system `gram`, whose coefficients beyond this solver's dimension are
    /// unconstrained. Overwrites the right-hand side `b` with all the coefficients.
    pub fn solve_with_free_terms(&mut self, gram: &Matrix, b: &mut [f64]) {
        let size = self.gram.nrows();
        let reduction = SchurComplement::new(gram, b, size);
        self.update_gram(|gram| gram.values_mut().copy_from_slice(reduction.gram.values()));
        self.solve(&reduction.products, &mut b[..size]);
        reduction.solve_free_terms(b);
    }

    /// Finds the optimum in `[0, upper]`, summing to 1 if `is_simplex`, starting from `x`.
    fn solve_with_bounds(&mut self, b: &[f64], x: &mut [f64], upper: f64, is_simplex: bool) {
        if !is_simplex && x.iter().all(|v| (0.0..=upper).contains(v)) {
            return;
        }
        let k = x.len();
        self.free.clear();
        self.free.extend(0..k);
        // Repeatedly fixing every coefficient that violates its bounds reaches a feasible point in
        // few solves, and usually the optimum.
        self.clamp_to_bounds(x, upper);
        if is_simplex && self.free.is_empty() {
            self.free.push(0);
        }
        loop {
            self.compute_step(b, x, is_simplex);
            self.apply_step(x, 1.0);
            if !self.clamp_to_bounds(x, upper) {
                break;
            }
        }
        // In this loop, every step is feasible and decreases the objective. The limit of `10 * k`
        // iterations only stops cycling, which rounding could cause among points with equal
        // objectives.
        for _ in 0..10 * k {
            let Some(entering) = self.find_entering_index(b, x, is_simplex) else { break };
            self.free.push(entering);
            if !self.minimise_on_face(b, x, upper, is_simplex) {
                break;
            }
        }
        if is_simplex {
            let total: f64 = x.iter().sum();
            x.iter_mut().for_each(|v| *v /= total);
        }
    }

    /// Clamps the free coefficients of `x` to `[0, upper]`, and removes those at a bound from
    /// `self.free`. Returns whether any was removed.
    fn clamp_to_bounds(&mut self, x: &mut [f64], upper: f64) -> bool {
        let previous_count = self.free.len();
        self.free.retain(|&j| {
            let is_interior = x[j] > 0.0 && x[j] < upper;
            if !is_interior {
                x[j] = if x[j] >= upper { upper } else { 0.0 };
            }
            is_interior
        });
        self.free.len() < previous_count
    }

    fn apply_step(&self, x: &mut [f64], step_size: f64) {
        self.free.iter().zip(&self.step).for_each(|(&j, step)| x[j] += step_size * step);
    }

    fn compute_negative_gradient(&mut self, b: &[f64], x: &[f64]) {
        self.negative_gradient.copy_from_slice(b);
        for (j, &value) in x.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            add_scaled(&mut self.negative_gradient, -value, self.gram.column(j));
        }
    }

    /// Sets `self.step` to the Newton step over the free coefficients, ignoring their bounds.
    fn compute_step(&mut self, b: &[f64], x: &[f64], is_simplex: bool) {
        self.compute_negative_gradient(b, x);
        let (free, gram, size) = (&self.free, &self.gram, self.free.len());
        // Adding a constant to every entry of G preserves the solution on the simplex, and makes G
        // positive definite if that solution is unique.
        let shift = match free.first() {
            Some(&j) if is_simplex && gram[(j, j)] > 0.0 => gram[(j, j)],
            _ => f64::from(is_simplex),
        };
        self.face_factor.factorize_matrix(size, |i, j| gram[(free[i], free[j])] + shift);
        let step = &mut self.step[..size];
        step.iter_mut().zip(free).for_each(|(step, &j)| *step = self.negative_gradient[j]);
        self.face_factor.solve(step);
        if is_simplex {
            let ones = &mut self.ones[..size];
            ones.fill(1.0);
            self.face_factor.solve(ones);
            let sum_residual = 1.0 - x.iter().sum::<f64>() - step.iter().sum::<f64>();
            add_scaled(step, sum_residual / ones.iter().sum::<f64>(), ones);
        }
    }

    /// Returns the index of the coefficient of `x` whose release from its bound decreases the
    /// objective fastest, or `None` if `x` is optimal.
    fn find_entering_index(&mut self, b: &[f64], x: &[f64], is_simplex: bool) -> Option<usize> {
        self.compute_negative_gradient(b, x);
        let multiplier = if is_simplex { dot(&self.negative_gradient, x) } else { 0.0 };
        self.free.iter().for_each(|&j| self.negative_gradient[j] = multiplier);
        let mut best = (None, 0.0);
        for (j, negative_gradient) in self.negative_gradient.iter().enumerate() {
            let decrease = if x[j] == 0.0 {
                negative_gradient - multiplier
            } else {
                multiplier - negative_gradient
            };
            if decrease > best.1 && decrease > GRADIENT_TOLERANCE * (b[j].abs() + multiplier.abs())
            {
                best = (Some(j), decrease);
            }
        }
        best.0
    }

    /// Moves `x` to the optimum of the current face, fixing each coefficient that reaches a bound.
    /// Returns whether the step length was positive.
    fn minimise_on_face(&mut self, b: &[f64], x: &mut [f64], upper: f64, is_simplex: bool) -> bool {
        let mut has_moved = false;
        loop {
            self.compute_step(b, x, is_simplex);
            let mut blocking = (None, 1.0);
            for (&j, &step) in self.free.iter().zip(&self.step) {
                let bound = if step < 0.0 { 0.0 } else { upper };
                if step != 0.0 && (bound - x[j]) / step < blocking.1 {
                    blocking = (Some((j, bound)), (bound - x[j]) / step);
                }
            }
            self.apply_step(x, blocking.1);
            has_moved |= blocking.1 > 0.0;
            if let Some((j, bound)) = blocking.0 {
                x[j] = bound;
            }
            self.clamp_to_bounds(x, upper);
            if blocking.0.is_none() {
                return has_moved;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Constraint::*;
    use super::*;
    use crate::algebra::products::compute_cross_product;
    use crate::testing::{build_seeded_config, draw_uniform};
    use proptest::prelude::*;

    /// Asserts that `x` satisfies the Karush-Kuhn-Tucker conditions to within `tolerance`. They are
    /// sufficient for optimality in a convex problem.
    fn assert_optimal(gram: &Matrix, b: &[f64], x: &[f64], constraint: Constraint, tolerance: f64) {
        let negative_gradient: Vec<f64> =
            (0..x.len()).map(|j| b[j] - dot(gram.column(j), x)).collect();
        let total: f64 = x.iter().sum();
        let on_simplex = matches!(constraint, SumToOne | SumAtMostOne) && total > 1.0 - 1e-9;
        let multiplier = if on_simplex { dot(&negative_gradient, x) } else { 0.0 };
        match constraint {
            SumToOne => assert!((total - 1.0).abs() < 1e-10),
            SumAtMostOne => assert!(total < 1.0 + 1e-14 && multiplier > -tolerance),
            EachAtMostOne => assert!(x.iter().all(|&v| v <= 1.0)),
            _ => (),
        }
        for (&value, negative_gradient) in x.iter().zip(negative_gradient) {
            assert!(value >= 0.0 && value.is_sign_positive());
            let at_upper = constraint == EachAtMostOne && value == 1.0;
            let rate = negative_gradient - multiplier;
            assert!(
                at_upper || rate < tolerance,
                "increasing {value} lowers the objective at rate {rate}"
            );
            assert!(
                value == 0.0 || -rate < tolerance,
                "decreasing {value} changes the objective at rate {rate}"
            );
        }
    }

    fn assert_all_constraints_solved(basis: &Matrix, scale: f64, seed: u64, tolerance: f64) {
        let mut y = draw_uniform(basis.nrows(), 3, seed);
        y.values_mut().iter_mut().for_each(|v| *v *= scale);
        let (gram, b) = (compute_cross_product(basis, basis), compute_cross_product(basis, &y));
        for constraint in [NonNegative, EachAtMostOne, SumAtMostOne, SumToOne] {
            let mut solver = Solver::new(&gram, constraint);
            let mut x = vec![0.0; basis.ncols()];
            for j in 0..3 {
                solver.solve(b.column(j), &mut x);
                assert_optimal(&gram, b.column(j), &x, constraint, tolerance);
            }
        }
    }

    proptest! {
        #![proptest_config(build_seeded_config(200))]

        #[test]
        fn solutions_are_optimal(
            k in 1..=50usize,
            extra_rows in 0..60usize,
            scale in -1.0..30.0,
            seed: u64,
        ) {
            assert_all_constraints_solved(
                &draw_uniform(k + extra_rows, k, seed),
                scale,
                !seed,
                1e-8,
            );
        }

        #[test]
        fn nearly_collinear_columns_are_solved(k in 2..=50usize, digits in 1..10i32, seed: u64) {
            let (shared, noise) = (draw_uniform(80, 1, seed ^ 1), draw_uniform(80, k, seed));
            let basis =
                Matrix::from_fn(80, k, |i, j| shared[(i, 0)] + noise[(i, j)] * 0.1f64.powi(digits));
            assert_all_constraints_solved(&basis, 2.0, !seed, if digits < 5 { 1e-8 } else { 1e-4 });
        }

        #[test]
        fn singular_problems_are_solved(k in 2..20usize, row_count in 1..30usize, seed: u64) {
            let columns = draw_uniform(row_count, k, seed);
            let basis = Matrix::from_fn(row_count, k, |i, j| match j % 4 {
                1 => columns[(i, j - 1)],
                3 => 0.0,
                _ => columns[(i, j)],
            });
            assert_all_constraints_solved(&basis, 1.5, !seed, 1e-7);
        }
    }

    #[test]
    fn absent_cell_type_has_a_coefficient_of_exactly_zero() {
        let basis = draw_uniform(100, 4, 1);
        let y = Matrix::from_fn(100, 1, |i, _| 0.3 * basis[(i, 0)] + 0.7 * basis[(i, 2)]);
        let mut x = [0.0; 4];
        Solver::new(&compute_cross_product(&basis, &basis), SumAtMostOne)
            .solve(compute_cross_product(&basis, &y).values(), &mut x);
        assert_eq!([x[1], x[3]], [0.0, 0.0]);
        assert!((x[0] - 0.3).abs() < 1e-12);
    }
}
