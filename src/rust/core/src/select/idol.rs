//! IDOL (Koestler et al. 2016): a stochastic search, scored on mixtures of known composition.

use super::sampler::WeightedSampler;
use super::search::{SearchResult, SearchSettings, Trace};
use crate::algebra::gram::Basis;
use crate::algebra::products::compute_cross_product;
use crate::algebra::simd::{add_scaled, ln};
use crate::algebra::solver::Solver;
use crate::check_length;
use crate::job::split_into_chunks;
use crate::{Constraint, Job, Matrix, Result};

/// The IDOL training data at the candidate CpGs, with no missing values.
#[derive(Debug, Clone)]
pub struct TrainingData {
    /// A candidate × cell type matrix of the mean betas.
    pub means: Matrix,
    /// A candidate × mixture matrix of the mixtures' betas.
    pub mixtures: Matrix,
    /// A mixture × cell type matrix of the true proportions.
    pub truth: Matrix,
    pub constraint: Constraint,
}

#[derive(Clone, Copy)]
struct Accuracy {
    rmse: f64,
    /// The squared correlation with the true proportions, averaged over types.
    r_squared: f64,
}

impl Accuracy {
    /// Computes the accuracy of `estimates` (cell type × mixture) against `truth` (mixture × cell
    /// type).
    fn from_estimates(estimates: &Matrix, truth: &Matrix) -> Self {
        let (type_count, n) = (truth.ncols(), truth.nrows());
        let (mut squares, mut r_squared) = (0.0, 0.0);
        for k in 0..type_count {
            let x_mean = (0..n).map(|j| estimates[(k, j)]).sum::<f64>() / n as f64;
            let y_mean = truth.column(k).iter().sum::<f64>() / n as f64;
            let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
            for j in 0..n {
                let (x, y) = (estimates[(k, j)] - x_mean, truth[(j, k)] - y_mean);
                (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
                squares += (estimates[(k, j)] - truth[(j, k)]).powi(2);
            }
            r_squared += if xx.min(yy) > 1e-20 { xy * xy / (xx * yy) } else { 0.0 };
        }
        Self {
            rmse: (squares / (type_count * n) as f64).sqrt(),
            r_squared: r_squared / type_count as f64,
        }
    }
}

impl TrainingData {
    /// Returns the leave-one-out accuracy for each of `members`, followed by the accuracy with all
    /// `members`.
    fn compute_accuracies(&self, members: &[usize], job: &Job) -> Result<Vec<Accuracy>> {
        let select_members = |matrix: &Matrix| {
            Matrix::from_fn(members.len(), matrix.ncols(), |i, j| matrix[(members[i], j)])
        };
        let (basis, mixtures) =
            (Basis::new(select_members(&self.means)), select_members(&self.mixtures));
        let products = compute_cross_product(&basis.columns, &mixtures);
        let parts = job.map(split_into_chunks(0..members.len() + 1, 16), |left_out| {
            let mut solver = Solver::new(&basis.gram, self.constraint);
            let (mut b, mut estimates) = (vec![0.0; basis.column_count()], self.truth.transpose());
            let compute_accuracy = |i: usize| {
                let dropped = if i < members.len() { &[i as u32][..] } else { &[] };
                solver.update_gram(|gram| basis.compute_gram_excluding_rows(dropped, gram));
                for j in 0..mixtures.ncols() {
                    b.copy_from_slice(products.column(j));
                    dropped
                        .iter()
                        .for_each(|_| add_scaled(&mut b, -mixtures[(i, j)], basis.rows.column(i)));
                    solver.solve(&b, estimates.column_mut(j));
                }
                Accuracy::from_estimates(&estimates, &self.truth)
            };
            Ok(left_out.map(compute_accuracy).collect::<Vec<_>>())
        })?;
        Ok(parts.concat())
    }
}

/// Divides `changes` by their standard deviation, or returns zeros if they are constant.
fn standardise_changes(changes: Vec<f64>) -> Vec<f64> {
    let n = changes.len() as f64;
    let mean = changes.iter().sum::<f64>() / n;
    let sd = (changes.iter().map(|c| (c - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt();
    changes.iter().map(|c| if sd > 1e-14 { c / sd } else { 0.0 }).collect()
}

/// Runs the IDOL search on `training` with the settings `search`. The trace's `score` is the RMSE.
pub fn run_idol(
    training: &TrainingData,
    search: &SearchSettings,
    job: &Job,
) -> Result<SearchResult> {
    let TrainingData { means, mixtures, truth, .. } = training;
    search.check_ranges(means.nrows())?;
    check_length("mixtures.nrows", mixtures.nrows(), means.nrows())?;
    check_length("truth.ncols", truth.ncols(), means.ncols())?;
    check_length("truth.nrows", truth.nrows(), mixtures.ncols())?;
    let (mut sampler, mut trace) =
        (WeightedSampler::new(means.nrows(), search.seed), Trace::new(search.iterations));
    let (mut members, mut best) = (vec![], vec![]);
    let mut best_accuracy = Accuracy { rmse: f64::INFINITY, r_squared: 0.0 };
    for iteration in 1..=search.iterations {
        sampler.draw_members(&search.get_size_range(), &mut members);
        let accuracies = training.compute_accuracies(&members, job)?;
        let (leave_one_out, full) = (&accuracies[..members.len()], accuracies[members.len()]);
        let by_rmse =
            standardise_changes(leave_one_out.iter().map(|a| a.rmse - full.rmse).collect());
        let by_r_squared = standardise_changes(
            leave_one_out.iter().map(|a| full.r_squared - a.r_squared).collect(),
        );
        for ((&j, a), b) in members.iter().zip(by_rmse).zip(by_r_squared) {
            let score = (a + b) * std::f64::consts::FRAC_1_SQRT_2;
            sampler.log_weights[j] += ln(0.5 + 1.0 / (1.0 + (-score).exp()));
        }
        if full.rmse <= best_accuracy.rmse && full.r_squared >= best_accuracy.r_squared {
            best.clone_from(&members);
            best_accuracy = full;
        }
        trace.record_iteration(iteration, members.len(), full.rmse, best_accuracy.rmse);
        job.record_step()?;
    }
    Ok(trace.into_result(best, sampler.log_weights))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, draw_uniform};

    #[test]
    fn a_downdate_equals_a_refit_without_the_cpg() {
        let (means, mixtures, truth) =
            (draw_uniform(30, 4, 1), draw_uniform(30, 5, 2), draw_uniform(5, 4, 3));
        let training =
            TrainingData { means, mixtures, truth, constraint: Constraint::SumAtMostOne };
        let (members, job): (Vec<_>, _) = ((5..25).collect(), Job::default());
        let downdated = training.compute_accuracies(&members, &job).unwrap();
        for (i, fast) in downdated[..20].iter().enumerate() {
            let rest = [&members[..i], &members[i + 1..]].concat();
            let refit = training.compute_accuracies(&rest, &job).unwrap()[19];
            assert_close(&[fast.rmse, fast.r_squared], &[refit.rmse, refit.r_squared], 1e-10);
        }
    }
}
