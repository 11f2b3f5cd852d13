//! Sex prediction from the total signals on the X and Y chromosomes.

use super::annotation::Annotation;
use super::scans::Array;
use crate::Result;
use crate::algebra::compute_median;

/// The manifest indices of the probes on X, and of those on Y.
pub(super) struct SexProbes([Vec<usize>; 2]);

impl SexProbes {
    pub fn new(annotation: &Annotation, probe_count: usize) -> Result<Self> {
        annotation.check_probes(probe_count)?;
        let list_probes =
            |code| (0..probe_count).filter(|&i| annotation.chromosome[i] == code).collect();
        Ok(Self([2, 3].map(list_probes)))
    }

    pub fn compute_log2_y_to_x_ratio(&self, array: &Array) -> f64 {
        let [x, y] = self.0.each_ref().map(|probes| {
            let present = probes.iter().filter_map(|&i| array.layout.signal_indices[i]);
            compute_median(
                &mut present
                    .map(|indices| f64::from(array.get_total_signal(indices)).log2())
                    .collect::<Vec<_>>(),
            )
        });
        y - x
    }
}

pub(super) fn is_female(log2_y_to_x_ratio: f64) -> bool {
    log2_y_to_x_ratio < -2.0
}
