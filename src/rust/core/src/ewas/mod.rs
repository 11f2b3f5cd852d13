//! Regression of every CpG on one design.

mod adjustment;
mod binomial;
mod blocks;
mod bootstrap;
mod correlation;
mod dimension;
mod fits;
mod latent;
mod linear;
mod omnibus;
mod pattern;
mod robust;
mod scale;
#[cfg(test)]
mod tests;

pub use adjustment::Adjustment;
pub use binomial::compute_binomial_se;
pub use blocks::SampleBlocks;
pub use bootstrap::{ResamplingModel, bootstrap_latent, resample_residuals, scale_residuals};
pub use correlation::estimate_block_correlations;
pub use dimension::{
    InformationCriteria, NoiseSpectrum, compute_information_criteria, compute_noise_spectrum,
};
pub use fits::RegressionFits;
pub use latent::{LatentFit, fit_latent};
pub use linear::{LinearModel, regress_rows};
pub use omnibus::compute_omnibus_p_value;
pub use robust::RobustSettings;
pub use scale::Scale;
