//! Heteroscedasticity-consistent (sandwich) standard errors, and the criterion for using them.
//!
//! An estimate is a weighted sum of the samples. Its robust variance is the sum, over clusters, of
//! the squared sum of `weight × residual`. A cluster is a block or, without blocks, one sample.
//! With blocks, weights and leverages are those of the whitened design.

use super::LinearModel;
use super::adjustment::{Adjustment, compute_satterthwaite_df};
use super::pattern::MissingPattern;
use crate::Matrix;
use crate::algebra::simd::{sum_observed, sum_products, zero_if_missing};

/// The maximum design effect (a contrast's variance inflation due to within-block correlation)
/// before robust standard errors are used. Above it, rows whose correlation exceeds the consensus
/// correlation give false positives.
const MAX_DESIGN_EFFECT: f64 = 1.1;

#[derive(Debug, Clone, Copy)]
pub struct RobustSettings {
    pub adjustment: Adjustment,
    /// The kurtosis of a contrast's sample weights above which a row has robust standard errors; 0
    /// selects every row. The kurtosis is 1 for two equal groups and 3 for a normal exposure.
    pub max_kurtosis: f64,
}

/// The terms of the robust standard errors that depend only on the missingness pattern.
#[derive(Clone)]
pub(super) struct RobustWeights {
    /// A sample × contrast matrix of the adjusted sample weights; 0 for a missing sample.
    weights: Matrix,
    /// The degrees of freedom of each contrast; NaN if it is not estimable, or if its estimate
    /// depends on a single cluster.
    pub df: Vec<f64>,
    /// For each contrast, the sampling standard deviation of the robust variance, as a fraction of
    /// the pooled variance. It is 0 if every row is selected.
    pub tolerances: Vec<f64>,
}

/// Summary statistics of the samples' leverage on one contrast.
struct Leverage {
    kurtosis: f64,
    /// The number of equally weighted clusters that gives a robust variance of equal precision.
    effective_cluster_count: f64,
    is_between_blocks: bool,
    /// The design effect at a within-block correlation of 1; at most the block size.
    max_design_effect: f64,
}

impl Leverage {
    #[inline(always)]
    fn new(model: &LinearModel, pattern: &MissingPattern, weights: &[f64]) -> Self {
        let squares: Vec<f64> = weights.iter().map(|weight| weight * weight).collect();
        let count_effective = |variances: &[f64]| {
            sum_observed(variances).powi(2) / sum_products(variances, variances)
        };
        let effective_sample_count = count_effective(&squares);
        let kurtosis = (weights.len() - pattern.missing.len()) as f64 / effective_sample_count;
        let Some(blocks) = &model.blocks else {
            let effective_cluster_count = effective_sample_count;
            return Self {
                kurtosis,
                effective_cluster_count,
                is_between_blocks: false,
                max_design_effect: 1.0,
            };
        };
        let mut raw_weights = weights.to_vec();
        pattern.whiten_values(model, &mut raw_weights);
        let (design_effect, max_design_effect) = blocks.compute_design_effects(&raw_weights);
        Self {
            kurtosis,
            effective_cluster_count: count_effective(&blocks.sum_by_block(&squares)),
            is_between_blocks: design_effect > MAX_DESIGN_EFFECT,
            max_design_effect,
        }
    }

    /// Returns the upper bound on the degrees of freedom. A robust variance has
    /// `effective_cluster_count` degrees of freedom. The maximum of the robust and pooled variances
    /// is an underestimate only if all effective clusters are outliers, so its bound is quadratic
    /// in that count. For a between-block contrast, the pooled variance accounts for a fraction as
    /// low as `1 / max_design_effect` and the robust variance for the remainder, which gives the
    /// Satterthwaite bound.
    fn compute_max_df(&self) -> f64 {
        let count = self.effective_cluster_count;
        let robust_fraction =
            if self.is_between_blocks { 1.0 - self.max_design_effect.recip() } else { 0.0 };
        f64::min(2.0 * count * count, count / robust_fraction.powi(2))
    }

    /// The standard deviation of the robust variance, as a fraction of a correctly specified pooled
    /// variance.
    fn compute_tolerance(&self) -> f64 {
        if self.is_between_blocks { 0.0 } else { (2.0 / self.effective_cluster_count).sqrt() }
    }
}

impl RobustWeights {
    /// Computes the weights for `pattern`, or `None` if `model.robust` selects no robust errors.
    #[inline(always)]
    pub fn new(model: &LinearModel, pattern: &MissingPattern) -> Option<Self> {
        let settings = model.robust?;
        let mut weights = pattern.compute_sample_weights(model);
        // A non-estimable contrast has weights of 0, so its kurtosis is NaN and fails the
        // comparison.
        let leverages: Vec<_> =
            weights.columns().iter().map(|column| Leverage::new(model, pattern, column)).collect();
        let needs_robust_error = |leverage: &Leverage| {
            leverage.kurtosis > settings.max_kurtosis || leverage.is_between_blocks
        };
        if !leverages.iter().any(needs_robust_error) {
            return None;
        }
        let basis = pattern.compute_orthonormal_basis(model);
        let clusters = model.blocks.as_ref().map(|blocks| blocks.members());
        let has_variance = settings.adjustment.adjust_weights(&basis, clusters, &mut weights);
        let mut df = vec![f64::NAN; leverages.len()];
        for c in (0..df.len()).filter(|&c| has_variance[c]) {
            df[c] = match settings.adjustment {
                Adjustment::Cr2 => compute_satterthwaite_df(&basis, clusters, weights.column(c)),
                Adjustment::Cr3 => leverages[c].compute_max_df(),
            };
            // The whitening matrix is symmetric, so whitening `weights` avoids whitening each row.
            pattern.whiten_values(model, weights.column_mut(c));
        }
        let tolerances = if settings.max_kurtosis > 0.0 {
            leverages.iter().map(Leverage::compute_tolerance).collect()
        } else {
            vec![0.0; df.len()]
        };
        Some(Self { weights, df, tolerances })
    }

    /// The standard error of each contrast, from one row's `values` and its `coefficients` on the
    /// model's basis.
    #[inline(always)]
    pub fn compute_errors(
        &self,
        model: &LinearModel,
        values: &[f64],
        coefficients: &[f64],
    ) -> Vec<f64> {
        let mut residuals = model.basis.combine_columns(coefficients);
        residuals.iter_mut().zip(values).for_each(|(r, value)| *r = zero_if_missing(value - *r));
        let (mut errors, mut scores) = (vec![f64::NAN; self.df.len()], residuals.clone());
        for c in (0..errors.len()).filter(|&c| !self.df[c].is_nan()) {
            let terms = residuals.iter().zip(self.weights.column(c));
            scores.iter_mut().zip(terms).for_each(|(score, (r, weight))| *score = r * weight);
            let block_scores = model.blocks.as_ref().map(|blocks| blocks.sum_by_block(&scores));
            let cluster_scores = block_scores.as_ref().unwrap_or(&scores);
            errors[c] = sum_products(cluster_scores, cluster_scores).sqrt();
        }
        errors
    }
}
