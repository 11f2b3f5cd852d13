//! Export formats of array beta values, from data repositories and preprocessing software.

pub(super) mod gdc;
pub(super) mod genome_studio;
pub(super) mod methylprep;
pub(super) mod series_matrix;
pub(super) mod sigdf;
pub(super) mod tcga;
