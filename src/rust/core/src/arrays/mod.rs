//! Preprocessing of Illumina methylation arrays, from IDAT files to betas.

mod annotation;
mod detection;
mod error;
mod histogram;
pub mod idat;
mod manifest;
mod noob;
mod preprocess;
mod quality;
mod quantile;
mod scans;
mod sex;
#[cfg(test)]
mod tests;

pub use annotation::Annotation;
pub use error::{ArrayDiagnostic, ArrayError, Channel};
pub use manifest::{ArrayManifest, ManifestJoin};
pub use preprocess::{OutputKind, PreprocessMethod, PreprocessRequest, preprocess_arrays};
pub use quality::{ArrayQuality, assess_arrays};
pub use quantile::compute_quantile_targets;
pub use scans::{Arrays, Intensities, ScanSource};
