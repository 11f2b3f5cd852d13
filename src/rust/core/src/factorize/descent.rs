//! Alternating least squares from several starts, run in batches.

use super::steps::{FactorizationData, Methylomes};
use super::{Factorization, FactorizationSettings, mask_empty_rows};
use crate::algebra::select_nth_magnitude;
use crate::algebra::solver::Solver;
use crate::error::{check_count, check_length};
use crate::{Constraint, Job, Matrix, Result};

/// The number of iterations over which convergence is tested, because the step after a momentum
/// restart is always short.
const CONVERGENCE_WINDOW: usize = 10;
/// The objective is a difference of sums, so its precision is about this fraction of the data's sum
/// of squares.
const OBJECTIVE_PRECISION: f64 = 1e-14;

/// The number of starts per pass over the betas. A larger batch is only marginally faster and uses
/// more memory.
const STARTS_PER_BATCH: usize = 12;

/// Fits one factorization from each of the `starts`, independently of the other starts.
pub(super) fn fit_starts(
    data: &FactorizationData,
    starts: &[Matrix],
    known: &Matrix,
    settings: &FactorizationSettings,
    job: &Job,
    on_step: impl Fn() -> Result<()>,
) -> Result<Vec<Factorization>> {
    let m = data.y.nrows();
    for start in starts {
        check_length("start.nrows", start.nrows(), m)?;
        check_count("start.ncols", start.ncols(), known.ncols() + 1..=usize::MAX)?;
    }
    check_length("known.len", known.values().len(), m * known.ncols())?;
    check_count("iterations", settings.iterations, 1..=usize::MAX)?;
    let mut fits = vec![];
    for starts in starts.chunks(STARTS_PER_BATCH) {
        let mut descents = job.map(data.prepare_methylomes(starts.iter(), job)?, |start| {
            DescentState::new(data, start, job)
        })?;
        loop {
            let mut active: Vec<_> = descents
                .iter_mut()
                .filter(|descent| descent.count_remaining_iterations(settings) > 0)
                .collect();
            if active.is_empty() {
                break;
            }
            let is_last_iteration =
                active.iter().all(|descent| descent.count_remaining_iterations(settings) == 1);
            let proposed =
                job.map(&mut active, |descent| descent.propose_proportions(data, settings, job))?;
            let updates = data.fit_methylomes(&proposed, known, is_last_iteration, job)?;
            job.map(
                active.into_iter().zip(proposed).zip(updates),
                |((descent, proportions), methylomes)| {
                    descent.accept_or_reject_step(proportions, methylomes, data, settings);
                    Ok(())
                },
            )?;
            on_step()?;
        }
        fits.extend(descents.into_iter().map(|descent| Factorization {
            methylomes: mask_empty_rows(data, descent.current.values),
            ..descent.fit
        }));
    }
    Ok(fits)
}

/// The optimiser state of one start.
struct DescentState {
    fit: Factorization,
    current: Methylomes,
    momentum: Momentum,
    /// The unextrapolated proportions, kept while the extrapolated ones are evaluated.
    fallback: Option<Matrix>,
}

impl DescentState {
    fn new(data: &FactorizationData, start: Methylomes, job: &Job) -> Result<Self> {
        let mut fit = Factorization {
            methylomes: Matrix::default(),
            proportions: Matrix::filled(start.values.ncols(), data.y.ncols(), 1.0),
            objective: vec![],
            converged: start.values.ncols() == 1,
            changes: vec![],
        };
        let current = if fit.converged {
            let projection = data.project_rows(&fit.proportions, job)?;
            fit.objective.push(projection.objective);
            projection
        } else {
            start
        };
        Ok(Self { fit, current, momentum: Momentum::default(), fallback: None })
    }

    fn count_remaining_iterations(&self, settings: &FactorizationSettings) -> usize {
        if self.fit.converged { 0 } else { settings.iterations - self.fit.objective.len() }
    }

    /// Returns the proportions to evaluate next: `fallback` after a rejected extrapolation, and
    /// otherwise the least-squares update, which `momentum` may extrapolate.
    fn propose_proportions(
        &mut self,
        data: &FactorizationData,
        settings: &FactorizationSettings,
        job: &Job,
    ) -> Result<Matrix> {
        if let Some(exact) = self.fallback.take() {
            return Ok(exact);
        }
        let exact = data.fit_proportions(&self.current, settings.constraint, job)?;
        let extrapolated = (settings.tolerance > 0.0)
            .then(|| self.momentum.extrapolate_step(&exact, settings.constraint));
        let Some(extrapolated) = extrapolated.flatten() else { return Ok(exact) };
        self.fallback = Some(exact);
        Ok(extrapolated)
    }

    fn accept_or_reject_step(
        &mut self,
        proportions: Matrix,
        next: Methylomes,
        data: &FactorizationData,
        settings: &FactorizationSettings,
    ) {
        let Self { fit, current, .. } = self;
        // An extrapolated step is accepted only if it lowers the objective, so the objective never
        // increases.
        if self.fallback.is_some() && next.objective >= current.objective {
            self.momentum.step_count = 0;
            return;
        }
        self.fallback = None;
        if settings.tolerance > 0.0 && next.objective > current.objective {
            // An exact step increases the objective only by rounding error, at convergence.
            fit.converged = true;
            return;
        }
        if settings.track_changes {
            fit.changes.push(summarise_changes(&current.values, &next.values));
        }
        (fit.proportions, *current) = (proportions, next);
        fit.objective.push(current.objective);
        let min_decrease = CONVERGENCE_WINDOW as f64
            * (settings.tolerance * current.objective + OBJECTIVE_PRECISION * data.sum_of_squares);
        let earlier = fit.objective.iter().rev().nth(CONVERGENCE_WINDOW);
        fit.converged = settings.tolerance > 0.0
            && earlier.is_some_and(|earlier| earlier - current.objective <= min_decrease);
    }
}

/// Nesterov extrapolation of the proportions, which restarts when a step is rejected.
#[derive(Default)]
struct Momentum {
    previous: Option<Matrix>,
    step_count: usize,
}

impl Momentum {
    fn extrapolate_step(&mut self, exact: &Matrix, constraint: Constraint) -> Option<Matrix> {
        let previous = self.previous.replace(exact.clone())?;
        self.step_count += 1;
        let (k, weight) = (exact.nrows(), self.step_count as f64 / (self.step_count as f64 + 3.0));
        let mut projector = Solver::new(&Matrix::identity(k), constraint);
        let unconstrained = Matrix::from_fn(k, exact.ncols(), |i, j| {
            exact[(i, j)] + weight * (exact[(i, j)] - previous[(i, j)])
        });
        let mut extrapolated = previous;
        (0..exact.ncols())
            .for_each(|j| projector.solve(unconstrained.column(j), extrapolated.column_mut(j)));
        Some(extrapolated)
    }
}

fn summarise_changes(before: &Matrix, after: &Matrix) -> [f64; 6] {
    let changes = before.values().iter().zip(after.values()).map(|(a, b)| (a - b).abs());
    let mut changes: Vec<f64> = changes.collect();
    let mean = changes.iter().sum::<f64>() / changes.len() as f64;
    let mut partition_start = 0;
    let [min, lower_quartile, median, upper_quartile, max] =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|probability: f64| {
            let position = probability * (changes.len() - 1) as f64;
            let (value, larger) = select_nth_magnitude(
                &mut changes[partition_start..],
                position as usize - partition_start,
            );
            let next_value = larger
                .iter()
                .map(|magnitude| magnitude.to_bits())
                .min()
                .map_or(value, f64::from_bits);
            partition_start = position as usize;
            value + position.fract() * (next_value - value)
        });
    [min, lower_quartile, median, mean, upper_quartile, max]
}
