//! Reference-based estimates of cell proportions, one sample at a time.

mod adaptive;
mod checks;
mod estimates;
mod estimator;
mod generalised;
mod lad;
mod median;
mod method;
mod noise;
mod regression;
mod robust;
mod sample;
mod sensitivity;
mod separation;
mod squares;
mod status;
mod svr;
#[cfg(test)]
mod tests;

pub use adaptive::{ReferenceTable, is_background_identifiable};
pub use estimates::{Diagnostics, Estimates, Reference, deconvolve};
pub use method::DeconvolutionMethod;
pub use noise::NoiseModel;
pub use regression::{ResidualSummary, Sensitivity};
pub use sample::Samples;
pub use sensitivity::compute_sensitivity;
pub use separation::{find_indistinct_types, find_inestimable_types};
pub use status::{Convergence, FitStatus};
