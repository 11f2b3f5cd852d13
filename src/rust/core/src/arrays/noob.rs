//! Noob (Triche et al. 2013): replaces each intensity by its expected signal under a normal
//! background and an exponential signal. Red is then scaled to green (Fortin et al. 2017).

use super::error::ArrayError;
use super::histogram::IntensityHistogram;
use super::manifest::{GREEN, RED, TYPE_II};
use super::scans::Array;
use crate::algebra::special::compute_normal_tail;

/// Z-score above the background at which the normal-exponential correction is below f64 precision.
const MAX_CORRECTED_Z: f64 = 9.0;

/// The background correction of one channel.
struct ChannelCorrection {
    /// The corrected signal, indexed by raw intensity. For intensities above the last index, the
    /// correction is linear with slope 1.
    lookup_table: Vec<f64>,
    factor: f64,
}

impl ChannelCorrection {
    fn new(
        background: &IntensityHistogram,
        in_band: &IntensityHistogram,
        offset: f64,
    ) -> Option<Self> {
        let (mean, sd) = background.estimate_huber()?;
        let signal = (in_band.estimate_huber()?.0 - mean).max(10.0);
        let shift = mean + sd * sd / signal;
        let last = (shift + MAX_CORRECTED_Z * sd).ceil().min(u16::MAX.into()) as u16;
        let correct_intensity =
            |x| sd * compute_truncated_normal_mean((f64::from(x) - shift) / sd) + offset;
        Some(Self { lookup_table: (0..=last).map(correct_intensity).collect(), factor: 1.0 })
    }

    #[inline(always)]
    fn correct_value(&self, intensity: u16) -> f64 {
        let table_index = usize::from(intensity).min(self.lookup_table.len() - 1) as u16;
        (self.lookup_table[usize::from(table_index)] + f64::from(intensity - table_index))
            * self.factor
    }
}

/// Returns the mean of the normal distribution N(`z`, 1) truncated to positive values.
pub(super) fn compute_truncated_normal_mean(z: f64) -> f64 {
    if z > -30.0 {
        return z + (-0.5 * z * z).exp() / (std::f64::consts::TAU.sqrt() * compute_normal_tail(-z));
    }
    // For `z` ≤ −30 the tail probability can underflow, and the asymptotic series is accurate
    // instead.
    let u = 1.0 / (z * z);
    (-1.0 + u * (2.0 + u * (-10.0 + u * (74.0 - u * 706.0)))) / z
}

pub(super) struct Noob([ChannelCorrection; 2]);

impl Noob {
    /// Fits the background correction of both channels. Dye bias is corrected only if `correct_dye`
    /// is set and the manifest has the controls for it.
    pub fn fit_array(array: &Array, offset: f64, correct_dye: bool) -> Result<Self, ArrayError> {
        let (layout, channels) = (&array.layout, array.split_channels());
        let fit_channel = |channel: usize, in_band_design: usize, out_of_band_design: usize| {
            let (signals, shift) = (channels[channel], channels[0].len() as u32);
            // A red signal's index is the green index plus the channel length.
            let get_signal = |index: u32| signals[index.min(index.wrapping_sub(shift)) as usize];
            let list_signals = |design: usize| {
                layout.designs[design].as_flattened().iter().map(|&i| get_signal(i))
            };
            let type_ii = layout.designs[TYPE_II]
                .iter()
                .map(|signal_indices| signals[signal_indices[0] as usize]);
            let in_band = list_signals(in_band_design).chain(type_ii).map(|x| x.max(1));
            ChannelCorrection::new(
                &IntensityHistogram::from_values(list_signals(out_of_band_design)),
                &IntensityHistogram::from_values(in_band),
                offset,
            )
            .ok_or(ArrayError::Blank)
        };
        let mut curves = [fit_channel(0, GREEN, RED)?, fit_channel(1, RED, GREEN)?];
        if correct_dye && layout.scales.iter().all(|controls| !controls.is_empty()) {
            let [green, red] = [0, 1].map(|c| {
                let signals =
                    layout.scales[c].iter().map(|&i| curves[c].correct_value(channels[c][i]));
                signals.sum::<f64>() / layout.scales[c].len() as f64
            });
            curves[1].factor = green / red;
        }
        Ok(Self(curves))
    }

    #[inline(always)]
    pub fn correct_signals(&self, design: usize, [methylated, unmethylated]: [u16; 2]) -> [f64; 2] {
        let curves = [usize::from(design == RED), usize::from(design != GREEN)].map(|c| &self.0[c]);
        [curves[0].correct_value(methylated.max(1)), curves[1].correct_value(unmethylated.max(1))]
    }
}
