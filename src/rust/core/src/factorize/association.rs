//! Wald statistics of quasi-binomial regressions, under permutations of the tested covariates. They
//! use sandwich variances, so groups may have unequal variances.

use crate::algebra::cholesky::Cholesky;
use crate::algebra::products::{add_column_products, add_row_products, compute_cross_product};
use crate::algebra::simd::{add_scaled, dot, run_vectorized};
use crate::error::{check_count, check_indices, check_length};
use crate::{Job, Matrix, Result};

/// Newton's method converges quadratically, so once a step would lower the deviance by less than
/// this fraction of the dispersion, the statistic is accurate to about six digits.
const TOLERANCE: f64 = 1e-11;
/// The iteration limit, as in R's `glm()`. Only a response with complete separation reaches it.
const MAX_ITERATIONS: usize = 25;
/// A dispersion at or below this value is rounding error.
const MIN_DISPERSION: f64 = 1e-18;
/// The lower bound on the sandwich variance, as a fraction of the model-based variance. Without it,
/// a rare component that is nearly absent from a small group would have the maximum statistic in
/// many permutations.
const MIN_VARIANCE_FRACTION: f64 = 0.25;

/// One response's fit, which can be resumed with more covariates.
#[derive(Clone)]
struct LogisticFit {
    coefficients: Vec<f64>,
    predictor: Matrix,
    means: Vec<f64>,
    converged: bool,
}

impl LogisticFit {
    fn new(response: &[f64]) -> Self {
        let mean = (response.iter().sum::<f64>() / response.len() as f64).clamp(1e-10, 1.0 - 1e-10);
        let predictor = Matrix::filled(response.len(), 1, (mean / (1.0 - mean)).ln());
        Self {
            coefficients: vec![],
            predictor,
            means: vec![mean; response.len()],
            converged: false,
        }
    }

    /// Regresses `response` on `design`, which spans the intercept, and returns the maximum |t|
    /// over its last `tested_count` columns, whose coefficients start at 0.
    #[inline(always)]
    fn fit_design(&mut self, design: &Matrix, response: &[f64], tested_count: usize) -> f64 {
        let (n, p, columns) = (design.nrows(), design.ncols(), design.columns());
        self.coefficients = vec![0.0; p];
        // `weighted` holds the weighted design columns, followed by the residuals.
        let (mut weighted, mut sums) = (Matrix::zeros(n, p + 1), Matrix::zeros(p, p + 1));
        let (mut factor, mut dispersion, mut pearson) = (Cholesky::default(), 0.0, vec![0.0; n]);
        for _ in 0..MAX_ITERATIONS {
            for (j, column) in columns.iter().enumerate() {
                let entries = column.iter().zip(&self.means);
                weighted
                    .column_mut(j)
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(w, (x, m))| *w = x * m * (1.0 - m));
            }
            let residuals = weighted.column_mut(p);
            for i in 0..n {
                residuals[i] = response[i] - self.means[i];
                pearson[i] = residuals[i] / (self.means[i] * (1.0 - self.means[i]));
            }
            let mut squares = [0.0];
            add_column_products(&mut squares, &[&pearson], &[residuals]);
            sums.values_mut().fill(0.0);
            add_column_products(sums.values_mut(), &columns, &weighted.columns());
            factor.factorize_matrix(p, |i, j| sums[(i, j)]);
            dispersion = squares[0] / (n - factor.rank()) as f64;

            let mut step = sums.column(p).to_vec();
            factor.solve(&mut step);
            add_scaled(&mut self.coefficients, 1.0, &step);
            // An exact fit has zero dispersion, so the relative tolerance does not apply.
            self.converged = dot(&step, sums.column(p)) <= TOLERANCE * dispersion
                || dispersion <= MIN_DISPERSION;
            if self.converged {
                break;
            }
            self.apply_step(&columns, &mut step);
        }
        let inverse = factor.compute_inverse();
        let mut max_statistic = 0.0;
        // A constant response has zero dispersion, and its statistic is 0.
        for j in (p - tested_count..p).filter(|_| dispersion > MIN_DISPERSION) {
            let mut terms = Matrix::zeros(n, 1);
            add_row_products(&mut terms, &columns, inverse.column(j));
            terms.values_mut().iter_mut().zip(weighted.column(p)).for_each(|(term, r)| *term *= r);
            let sandwich = compute_cross_product(&terms, &terms)[(0, 0)];
            let variance = sandwich.max(MIN_VARIANCE_FRACTION * dispersion * inverse[(j, j)]);
            max_statistic = f64::max(max_statistic, self.coefficients[j].abs() / variance.sqrt());
        }
        max_statistic
    }

    #[inline(always)]
    fn apply_step(&mut self, columns: &[&[f64]], step: &mut [f64]) {
        let mut change = Matrix::zeros(self.means.len(), 1);
        add_row_products(&mut change, columns, step);
        // Limit the change in `predictor` to 3, because the Newton step overshoots if a rare
        // component occurs in only a few samples.
        let max_change_bits = change.values().iter().fold(0, |max, c| c.abs().to_bits().max(max));
        let step_size = f64::min(1.0, 3.0 / f64::from_bits(max_change_bits));
        add_scaled(&mut self.coefficients, step_size - 1.0, step);
        self.predictor.add_scaled(step_size, &change);
        for (mean, predictor) in self.means.iter_mut().zip(self.predictor.values()) {
            *mean = 1.0 / (1.0 + (-predictor.clamp(-30.0, 30.0)).exp());
        }
    }
}

#[derive(Debug, Clone)]
pub struct Association {
    /// A permutation × response matrix of the maximum |t| over the tested columns.
    pub statistics: Matrix,
    /// Whether each response's fit converged under the first permutation.
    pub converged: Vec<bool>,
}

/// Computes the Wald statistics of `responses` under each of the `permutations` of the rows of
/// `tested`. `nuisance`, which must span the intercept, is not permuted.
pub fn test_association(
    responses: &Matrix,
    nuisance: &Matrix,
    tested: &Matrix,
    permutations: &[Vec<usize>],
    job: &Job,
) -> Result<Association> {
    let (n, q) = (responses.nrows(), nuisance.ncols());

    for permutation in permutations {
        check_length("permutation.len", permutation.len(), n)?;
        check_indices("permutation", permutation, n)?;
    }
    check_length("nuisance.nrows", nuisance.nrows(), n)?;
    check_length("tested.nrows", tested.nrows(), n)?;
    check_count("responses.nrows", n, q + tested.ncols() + 1..=usize::MAX)?;
    let null_fits = job.map(responses.columns(), |response| {
        let mut null_fit = LogisticFit::new(response);
        null_fit.fit_design(nuisance, response, 0);
        Ok((response, null_fit))
    })?;
    let rows = job.map(permutations, |permutation| {
        let get_entry =
            |i, j| if j < q { nuisance[(i, j)] } else { tested[(permutation[i], j - q)] };
        let design = Matrix::from_fn(n, q + tested.ncols(), get_entry);
        let compute_statistic = |(response, null_fit): &(&[f64], LogisticFit)| {
            run_vectorized(
                #[inline(always)]
                || {
                    let mut full_fit = null_fit.clone();
                    (full_fit.fit_design(&design, response, tested.ncols()), full_fit.converged)
                },
            )
        };
        let statistics: Vec<(f64, bool)> = null_fits.iter().map(compute_statistic).collect();
        job.record_step().map(|()| statistics)
    })?;
    Ok(Association {
        statistics: Matrix::from_fn(rows.len(), null_fits.len(), |r, c| rows[r][c].0),
        converged: rows.iter().take(1).flatten().map(|(_, converged)| *converged).collect(),
    })
}
