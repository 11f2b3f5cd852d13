//! Detection of probes against the background of the negative controls.

use super::histogram::IntensityHistogram;
use super::scans::Array;
use crate::algebra::special::compute_normal_tail;

/// The background mean and standard deviation of each design's total signal, as in minfi. They are
/// NaN if the manifest has no negative controls, in which case every probe is detected.
pub(super) struct Detection([(f64, f64); 3]);

impl Detection {
    pub fn from_array(array: &Array) -> Self {
        let [green, red] = array.split_channels().map(|channel| {
            IntensityHistogram::from_values(array.layout.negative.iter().map(|&i| channel[i]))
                .compute_median_and_mad(|x| x)
        });
        let add_moments = |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1);
        Self([add_moments(green, green), add_moments(green, red), add_moments(red, red)])
    }

    /// Returns each design's minimum total signal at `z` standard deviations above the background.
    pub fn compute_thresholds(&self, z: f64) -> [u32; 3] {
        self.0.map(|(mean, sd)| (mean + z * sd).ceil() as u32)
    }

    pub fn compute_p_value(&self, design: usize, total: u32) -> f64 {
        let (mean, sd) = self.0[design];
        compute_normal_tail((f64::from(total) - mean) / sd)
    }
}
