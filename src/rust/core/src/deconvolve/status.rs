//! The convergence status and goodness of fit of one sample's estimate.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Convergence {
    Converged,
    /// The iteration limit was reached; the estimate is the last iterate.
    Unconverged,
    /// The cell types are not identifiable from the observed CpGs.
    TooFewCpgs,
    /// No coefficient was positive, so none could be rescaled.
    NothingPositive,
}

impl Convergence {
    pub fn has_estimate(self) -> bool {
        matches!(self, Self::Converged | Self::Unconverged)
    }

    pub(super) fn from_convergence(converged: bool) -> Self {
        if converged { Self::Converged } else { Self::Unconverged }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct FitStatus {
    pub convergence: Convergence,
    /// The index of the selected parameter value, for an estimator that compares several.
    pub choice: usize,
    pub quality: FitQuality,
}

/// Goodness-of-fit metrics. A field is NaN if the estimator does not compute it.
#[derive(Debug, Clone, Copy)]
pub struct FitQuality {
    /// The ratio of the sample's beta range to the library's.
    pub scale: f64,
    /// The RMS residual on the library's scale, excluding binomial sampling variance.
    pub misfit: f64,
    /// The expected RMS residual at an excess variance of 1. It is larger for a library with more
    /// CpGs with betas near 0.5.
    pub noise_scale: f64,
    /// The proportion attributed to a cell type absent from the library, and its standard error.
    pub unknown_proportion: f64,
    pub unknown_standard_error: f64,
}

impl From<Convergence> for FitStatus {
    fn from(convergence: Convergence) -> Self {
        let [scale, misfit, noise_scale, unknown_proportion, unknown_standard_error] =
            [f64::NAN; 5];
        let quality =
            FitQuality { scale, misfit, noise_scale, unknown_proportion, unknown_standard_error };
        Self { convergence, choice: 0, quality }
    }
}
