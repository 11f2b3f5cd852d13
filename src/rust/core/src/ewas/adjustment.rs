//! Small-sample adjustments of a sandwich variance (Bell and McCaffrey 2002).
//!
//! A cluster's residuals underestimate its errors, since the fit depends on those errors. With `H`
//! the cluster's diagonal block of the hat matrix, the cluster's weights are multiplied by a
//! negative power of `I − H` to compensate.

use crate::Matrix;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::products::compute_cross_product;
use crate::algebra::simd::{add_scaled, dot, sum_products};

/// The leverage above which a direction is treated as fitted exactly, with a residual of 0.
const MAX_LEVERAGE: f64 = 1.0 - 1e-8;
/// The ridge added to the diagonal of `I − H`, which is singular where the design fits a cluster's
/// mean. It lies between the rounding error of `H` and `1 − MAX_LEVERAGE`.
const RIDGE: f64 = 1e-10;
/// The maximum fraction of a contrast's variance in directions with leverage 1. Above it, the
/// contrast has no robust standard error.
const MAX_UNOBSERVED_FRACTION: f64 = 1e-3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Adjustment {
    /// `I − H` to the power −1/2, which is unbiased under homoscedasticity. HC2 without blocks.
    Cr2,
    /// `I − H` to the power −1, which is the leave-one-cluster-out jackknife. HC3 without blocks.
    Cr3,
}

impl Adjustment {
    /// Adjusts `weights`, a sample × contrast matrix, for the orthonormal `basis`. `clusters` lists
    /// the sample indices of each cluster, or is `None` for independent samples. Returns, for each
    /// contrast, whether its variance is estimable from the residuals.
    #[inline(always)]
    pub(super) fn adjust_weights(
        self,
        basis: &Matrix,
        clusters: Option<&[Vec<usize>]>,
        weights: &mut Matrix,
    ) -> Vec<bool> {
        let variances: Vec<_> = weights.columns().iter().map(|w| sum_products(w, w)).collect();
        let mut unobserved = vec![0.0; variances.len()];
        match (clusters, self) {
            (None, _) => self.adjust_samples(basis, weights, &mut unobserved),
            (Some(clusters), Self::Cr2) => {
                clusters.iter().for_each(|rows| adjust_cr2(basis, rows, weights, &mut unobserved));
            }
            (Some(clusters), Self::Cr3) => adjust_cr3(basis, clusters, weights, &mut unobserved),
        }
        let pairs = unobserved.iter().zip(variances);
        pairs.map(|(&unobserved, total)| unobserved < MAX_UNOBSERVED_FRACTION * total).collect()
    }

    #[inline(always)]
    fn compute_multiplier(self, leverage: f64) -> f64 {
        let inverse = if leverage < MAX_LEVERAGE { 1.0 / (1.0 - leverage) } else { 0.0 };
        if self == Self::Cr2 { inverse.sqrt() } else { inverse }
    }

    #[inline(always)]
    fn adjust_samples(self, basis: &Matrix, weights: &mut Matrix, unobserved: &mut [f64]) {
        let mut multipliers = vec![0.0; basis.nrows()];
        for column in basis.columns() {
            multipliers.iter_mut().zip(column).for_each(|(leverage, z)| *leverage += z * z);
        }
        multipliers.iter_mut().for_each(|value| *value = self.compute_multiplier(*value));
        for (c, unobserved) in unobserved.iter_mut().enumerate() {
            for (weight, &multiplier) in weights.column_mut(c).iter_mut().zip(&multipliers) {
                if multiplier == 0.0 {
                    *unobserved += *weight * *weight;
                }
                *weight *= multiplier;
            }
        }
    }
}

fn adjust_cr2(basis: &Matrix, rows: &[usize], weights: &mut Matrix, unobserved: &mut [f64]) {
    let cluster_basis = Matrix::from_fn(rows.len(), basis.ncols(), |i, j| basis[(rows[i], j)]);
    let Ok(svd) = cluster_basis.faer().thin_svd() else { return unobserved.fill(f64::NAN) };
    for (k, direction) in svd.U().col_iter().enumerate() {
        let multiplier = Adjustment::Cr2.compute_multiplier(svd.S()[k].powi(2));
        for (c, unobserved) in unobserved.iter_mut().enumerate() {
            let iter_entries = || rows.iter().zip(direction.iter());
            let component: f64 = iter_entries().map(|(&i, u)| u * weights[(i, c)]).sum();
            *unobserved += if multiplier == 0.0 { component * component } else { 0.0 };
            iter_entries()
                .for_each(|(&i, u)| weights[(i, c)] += (multiplier - 1.0) * component * u);
        }
    }
}

/// Applies the CR3 adjustment to `weights`. It runs for each row with a missing value, so it solves
/// a linear system, whereas CR2 needs an SVD.
#[inline(always)]
fn adjust_cr3(
    basis: &Matrix,
    clusters: &[Vec<usize>],
    weights: &mut Matrix,
    unobserved: &mut [f64],
) {
    let (term_count, basis_rows) = (basis.ncols(), basis.transpose());
    let (mut factor, mut solution) = (Cholesky::default(), vec![]);
    let get_diagonal = |i: usize, j: usize| if i == j { 1.0 + RIDGE } else { 0.0 };
    for rows in clusters {
        // With Z the cluster's rows of the basis, (I − ZZᵀ)⁻¹ = I + Z(I − ZᵀZ)⁻¹Zᵀ. The smaller
        // of the two systems is solved.
        let is_small = rows.len() <= term_count;
        let get_row = |k: usize| basis_rows.column(rows[k]);
        if is_small {
            factor.factorize_matrix(rows.len(), |i, j| {
                get_diagonal(i, j) - dot(get_row(i), get_row(j))
            });
        } else {
            let cluster_basis = Matrix::from_fn(rows.len(), term_count, |i, j| get_row(i)[j]);
            let gram = compute_cross_product(&cluster_basis, &cluster_basis);
            factor.factorize_matrix(term_count, |i, j| get_diagonal(i, j) - gram[(i, j)]);
        }
        for (c, unobserved) in unobserved.iter_mut().enumerate() {
            let weights = weights.column_mut(c);
            solution.clear();
            if is_small {
                solution.extend(rows.iter().map(|&i| weights[i]));
            } else {
                solution.resize(term_count, 0.0);
                (0..rows.len())
                    .for_each(|k| add_scaled(&mut solution, weights[rows[k]], get_row(k)));
            }
            factor.solve(&mut solution);
            for (k, &i) in rows.iter().enumerate() {
                let adjusted =
                    if is_small { solution[k] } else { weights[i] + dot(get_row(k), &solution) };
                // A direction with leverage 1 has been multiplied by 1 / RIDGE.
                *unobserved += RIDGE * weights[i] * adjusted;
                weights[i] = adjusted;
            }
        }
    }
}

/// Returns the Satterthwaite degrees of freedom of the variance from the adjusted `weights` of one
/// contrast, assuming independent, homoscedastic samples.
pub(super) fn compute_satterthwaite_df(
    basis: &Matrix,
    clusters: Option<&[Vec<usize>]>,
    weights: &[f64],
) -> f64 {
    let singletons: Vec<_> = (0..weights.len()).map(|i| vec![i]).collect();
    let clusters = clusters.unwrap_or(&singletons);
    let projections = Matrix::from_fn(clusters.len(), basis.ncols(), |g, j| {
        clusters[g].iter().map(|&i| weights[i] * basis[(i, j)]).sum()
    });
    let gram = compute_cross_product(&projections, &projections);
    let (mut trace, mut squared_norm) = (0.0, dot(gram.values(), gram.values()));
    for (g, rows) in clusters.iter().enumerate() {
        let total: f64 = rows.iter().map(|&i| weights[i].powi(2)).sum();
        let fitted: f64 = (0..basis.ncols()).map(|j| projections[(g, j)].powi(2)).sum();
        trace += total - fitted;
        squared_norm += total * (total - 2.0 * fitted);
    }
    trace * trace / squared_norm
}
