//! The table of regression results, with one row for each CpG.

use crate::{Matrix, View};

// Column indices in the table of fits. The per-contrast columns follow these summary columns.
pub(super) const DF: usize = 0;
pub(super) const RSS: usize = 1;
pub(super) const TESTED_DF: usize = 2;
pub(super) const TESTED_SS: usize = 3;
pub(super) const EXTREME_COUNT: usize = 4;
pub(super) const BETA_RSS: usize = 5;
pub(super) const OBSERVED_COUNT: usize = 6;
pub(super) const IS_ROBUST: usize = 7;
pub(super) const SUMMARY_COUNT: usize = 8;

/// The index of the first column of each per-contrast result. The unscaled standard errors start
/// at `SUMMARY_COUNT`. Scale 0 is the model's, and the last scale is that of the betas.
#[derive(Debug, Clone, Copy)]
pub(super) struct FitTableLayout {
    pub contrast_count: usize,
    pub scale_count: usize,
    pub has_robust_errors: bool,
}

impl FitTableLayout {
    pub fn estimates_offset(self, scale_index: usize) -> usize {
        SUMMARY_COUNT + (1 + scale_index) * self.contrast_count
    }

    pub fn robust_df_offset(self) -> usize {
        self.estimates_offset(self.scale_count)
    }

    pub fn robust_tolerances_offset(self) -> usize {
        self.robust_df_offset() + self.contrast_count
    }

    pub fn robust_errors_offset(self, scale_index: usize) -> usize {
        self.robust_tolerances_offset() + (1 + scale_index) * self.contrast_count
    }

    pub fn column_count(self) -> usize {
        if self.has_robust_errors {
            self.robust_errors_offset(self.scale_count)
        } else {
            self.robust_df_offset()
        }
    }
}

/// The regression results of each CpG. Matrices are CpG × contrast, with NaN for a missing
/// estimate.
#[derive(Debug, Clone)]
pub struct RegressionFits {
    pub(super) table: Matrix,
    pub(super) layout: FitTableLayout,
}

impl RegressionFits {
    /// The residual degrees of freedom.
    pub fn df(&self) -> &[f64] {
        self.table.column(DF)
    }

    pub fn rss(&self) -> &[f64] {
        self.table.column(RSS)
    }

    /// The residual sum of squares of the same model fitted to the betas.
    pub fn beta_rss(&self) -> &[f64] {
        self.table.column(BETA_RSS)
    }

    /// The number of observed samples.
    pub fn observed_counts(&self) -> &[f64] {
        self.table.column(OBSERVED_COUNT)
    }

    pub fn tested_df(&self) -> &[f64] {
        self.table.column(TESTED_DF)
    }

    /// The extra sum of squares of the tested columns, given the other columns.
    pub fn tested_ss(&self) -> &[f64] {
        self.table.column(TESTED_SS)
    }

    fn select_contrasts(&self, first_column: usize) -> View<'_> {
        self.table.view_columns(first_column, self.layout.contrast_count)
    }

    fn select_robust_columns(&self, first_column: usize) -> Option<View<'_>> {
        self.layout.has_robust_errors.then(|| self.select_contrasts(first_column))
    }

    /// Standard errors per unit of residual standard deviation.
    pub fn unscaled_errors(&self) -> View<'_> {
        self.select_contrasts(SUMMARY_COUNT)
    }

    /// The contrast estimates on the model's scale.
    pub fn estimates(&self) -> View<'_> {
        self.select_contrasts(self.layout.estimates_offset(0))
    }

    /// The contrast estimates on the beta scale; `None` if that is the model's scale.
    pub fn beta_estimates(&self) -> Option<View<'_>> {
        (self.layout.scale_count > 1)
            .then(|| self.select_contrasts(self.layout.estimates_offset(1)))
    }

    /// Whether each row has robust standard errors.
    pub fn is_robust(&self) -> Vec<bool> {
        self.table.column(IS_ROBUST).iter().map(|&flag| flag > 0.0).collect()
    }

    pub fn robust_errors(&self) -> Option<View<'_>> {
        self.select_robust_columns(self.layout.robust_errors_offset(0))
    }

    pub fn beta_robust_errors(&self) -> Option<View<'_>> {
        self.select_robust_columns(self.layout.robust_errors_offset(self.layout.scale_count - 1))
    }

    /// The fraction of the pooled variance that a test may subtract from the robust variance.
    pub fn robust_tolerances(&self) -> Option<View<'_>> {
        self.select_robust_columns(self.layout.robust_tolerances_offset())
    }

    /// Satterthwaite's degrees of freedom for CR2. For CR3, an upper bound on the degrees of
    /// freedom of a test that uses the maximum of the pooled and robust standard errors.
    pub fn robust_df(&self) -> Option<View<'_>> {
        self.select_robust_columns(self.layout.robust_df_offset())
    }

    /// The number of extreme betas (at or near 0 or 1), whose M-values are clamped.
    pub fn extreme_counts(&self) -> &[f64] {
        self.table.column(EXTREME_COUNT)
    }
}
