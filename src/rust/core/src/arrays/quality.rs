//! Quality control of an array: probe detection, controls, median intensities and predicted sex.

use super::annotation::Annotation;
use super::detection::Detection;
use super::error::{ArrayDiagnostic, ArrayError};
use super::histogram::IntensityHistogram;
use super::manifest::{GREEN, RED, SignalIndices};
use super::scans::{Array, Arrays};
use super::sex::{SexProbes, is_female};
use crate::{Job, Result};

/// The 0.99 quantile of the standard normal distribution, the conventional detection threshold.
const DETECTION_Z: f64 = 2.326_347_874_040_841;
/// The maximum fraction of undetected autosomal probes. Valid arrays have under 1%, and studies
/// exclude arrays at 1% to 10%.
const MAX_UNDETECTED_FRACTION: f64 = 0.1;
/// The minimum fraction of type I probes whose in-band signal exceeds their out-of-band signal. It
/// is near 1 for a valid array, and about 0.5 for a failed array or a mismatched manifest.
const MIN_IN_BAND_FRACTION: f64 = 0.7;
/// The approximate number of probes per channel used to estimate the in-band fraction.
const IN_BAND_SAMPLE_SIZE: usize = 1000;

/// The quality control metrics that are fast enough to compute for every array.
pub(super) struct QcMetrics {
    pub detection: Detection,
    undetected: f64,
    conversion: f64,
    pub failure: Option<ArrayError>,
}

impl QcMetrics {
    pub fn from_array(array: &Array) -> std::result::Result<Self, ArrayError> {
        let (layout, [green, red]) = (&array.layout, array.split_channels());
        if green == red {
            return Err(if green.iter().all(|&x| x == green[0]) {
                ArrayError::Blank
            } else {
                ArrayError::Copied
            });
        }
        let in_band =
            [GREEN, RED].map(|design| compute_in_band_fraction(array, &layout.designs[design]));
        if in_band.iter().all(|&fraction| fraction < 1.0 - MIN_IN_BAND_FRACTION) {
            return Err(ArrayError::Swapped);
        }
        let detection = Detection::from_array(array);
        let thresholds = detection.compute_thresholds(DETECTION_Z);
        let undetected_by_design = layout.designs.iter().zip(thresholds).map(|(probes, limit)| {
            probes.iter().filter(|&&indices| array.get_total_signal(indices) < limit).count()
        });
        let undetected_count: usize = undetected_by_design.sum();
        let is_undetected = |&&indices: &&SignalIndices| {
            array.get_total_signal(indices) < thresholds[array.get_design(indices)]
        };
        let probes: usize = layout.designs.iter().map(Vec::len).sum();
        let undetected = if layout.negative.is_empty() {
            f64::NAN
        } else {
            undetected_count as f64 / probes as f64
        };
        let autosomal = (undetected_count - layout.sex_probes.iter().filter(is_undetected).count())
            as f64
            / (probes - layout.sex_probes.len()) as f64;
        // Illumina's bisulfite conversion metric, which should exceed 1.
        let converted = layout.conversion.iter().map(|&i| red[i]).min();
        let unconverted = layout.conversion.iter().map(|&i| green[i].max(1)).max();
        let conversion =
            converted.zip(unconverted).map_or(f64::NAN, |(a, b)| f64::from(a) / f64::from(b));
        let failure = if autosomal > MAX_UNDETECTED_FRACTION {
            Some(ArrayError::Undetected(autosomal))
        } else if in_band.iter().any(|&fraction| fraction < MIN_IN_BAND_FRACTION) {
            Some(ArrayError::OutOfBand(in_band[0].min(in_band[1])))
        } else {
            (conversion < 1.0).then_some(ArrayError::Unconverted(conversion))
        };
        Ok(Self { detection, undetected, conversion, failure })
    }
}

/// Returns the fraction of `probes` whose in-band signal in `array` exceeds their out-of-band
/// signal, or NaN if `probes` is empty.
fn compute_in_band_fraction(array: &Array, probes: &[SignalIndices]) -> f64 {
    let subsample = probes.iter().step_by(probes.len() / IN_BAND_SAMPLE_SIZE + 1);
    let is_in_band = |&&signal_indices: &&SignalIndices| {
        array.get_total_signal(signal_indices)
            > array.get_total_signal(array.get_out_of_band_indices(signal_indices))
    };
    subsample.clone().filter(is_in_band).count() as f64 / subsample.len() as f64
}

/// The quality metrics of one array. A metric that could not be computed is NaN.
#[derive(Debug, Clone)]
pub struct ArrayQuality {
    pub undetected: f64,
    pub conversion: f64,
    /// The medians of the methylated and the unmethylated signals.
    pub medians: [f64; 2],
    /// The median log2 total signal of the Y probes minus that of the X probes.
    pub log2_y_to_x_ratio: f64,
    pub female: Option<bool>,
    /// The Sentrix ID and position recorded in the files, as in `5684819001_R01C01`.
    pub scanned_as: String,
    pub diagnostic: Option<ArrayDiagnostic>,
}

pub fn assess_arrays(
    arrays: &Arrays,
    annotation: Option<&Annotation>,
    job: &Job,
) -> Result<Vec<ArrayQuality>> {
    let sex_probes = annotation
        .map(|annotation| SexProbes::new(annotation, arrays.manifest.len()))
        .transpose()?;
    let assess_array = |j| -> std::result::Result<ArrayQuality, ArrayDiagnostic> {
        let array = arrays.load_array(j)?;
        let QcMetrics { undetected, conversion, failure, .. } = QcMetrics::from_array(&array)?;
        let medians = [0, 1].map(|signal_kind| {
            let probes = array.layout.designs.iter().flatten();
            IntensityHistogram::from_values(
                probes.map(|&signal_indices| array.get_signals(signal_indices)[signal_kind]),
            )
            .compute_median(|x| x)
        });
        let log2_y_to_x_ratio = sex_probes
            .as_ref()
            .map_or(f64::NAN, |sex_probes| sex_probes.compute_log2_y_to_x_ratio(&array));
        let female = (!log2_y_to_x_ratio.is_nan()).then(|| is_female(log2_y_to_x_ratio));
        let diagnostic = failure.map(Into::into);
        let scanned_as = String::from_utf8_lossy(&array.sentrix.join(&b'_')).replace('\0', "");
        Ok(ArrayQuality {
            undetected,
            conversion,
            medians,
            log2_y_to_x_ratio,
            female,
            scanned_as,
            diagnostic,
        })
    };
    job.map(0..arrays.count_arrays(), |j| {
        job.record_step()?;
        Ok(assess_array(j).unwrap_or_else(|diagnostic| ArrayQuality {
            undetected: f64::NAN,
            conversion: f64::NAN,
            medians: [f64::NAN; 2],
            log2_y_to_x_ratio: f64::NAN,
            female: None,
            scanned_as: String::new(),
            diagnostic: Some(diagnostic),
        }))
    })
}
