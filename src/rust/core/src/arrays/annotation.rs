//! The chromosome class and normalisation stratum of each probe.

use crate::{Result, check_count, check_length};

/// The number of strata: 3 regions × 2 probe designs (type II, then type I).
pub(super) const STRATA: usize = 6;

/// The probe annotation. Each field has one element per probe of a manifest.
#[derive(Debug, Clone, Copy)]
pub struct Annotation<'a> {
    /// The chromosome class: 1 for an autosome, 2 for X, 3 for Y. Probes with any other value are
    /// not normalised.
    pub chromosome: &'a [i32],
    /// The normalisation stratum, in `1..=STRATA`.
    pub stratum: &'a [i32],
}

impl Annotation<'_> {
    pub(super) fn check_probes(&self, probe_count: usize) -> Result<()> {
        check_length("chromosome.len", self.chromosome.len(), probe_count)?;
        check_length("stratum.len", self.stratum.len(), probe_count)?;
        self.stratum
            .iter()
            .try_for_each(|&value| check_count("stratum", value as usize, 1..=STRATA))
    }
}
