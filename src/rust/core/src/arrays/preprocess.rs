//! Computes betas, signals or detection p-values of the requested probes from raw arrays.

use super::annotation::Annotation;
use super::detection::Detection;
use super::error::ArrayDiagnostic;
use super::noob::Noob;
use super::quality::QcMetrics;
use super::quantile::Strata;
use super::scans::{Array, Arrays, sum_signals};
use crate::job::split_into_chunks;
use crate::{Job, Result, check_count, check_indices, check_length};

#[derive(Debug, Clone)]
pub enum PreprocessMethod<'a> {
    Raw {},
    Noob {
        offset: f64,
        correct_dye: bool,
    },
    /// `targets` is the result of `compute_quantile_targets()`.
    Quantile {
        annotation: Annotation<'a>,
        targets: Vec<&'a [f64]>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    Betas,
    Methylated,
    Unmethylated,
    /// Detection p-values, which do not depend on the `PreprocessMethod`.
    PValues,
}

#[derive(Debug, Clone)]
pub struct PreprocessRequest<'a> {
    pub method: PreprocessMethod<'a>,
    pub values: OutputKind,
    /// The manifest index of the probe in each output row, if any.
    pub rows: Vec<Option<usize>>,
    /// The minimum z-score above the background; a probe below it is set to `missing`.
    pub min_z: f64,
    /// Whether to compute values for an array that fails quality control.
    pub keep_failed: bool,
    /// The value written for a missing result.
    pub missing: f64,
}

/// Fills one column of `output` per array, and returns each array's error, if any.
pub fn preprocess_arrays(
    arrays: &Arrays,
    request: &PreprocessRequest,
    output: &mut [f64],
    job: &Job,
) -> Result<Vec<Option<ArrayDiagnostic>>> {
    let (rows, probe_count) = (&request.rows, arrays.manifest.len());
    check_indices("rows", rows.iter().flatten(), probe_count)?;
    check_count("rows.len", rows.len(), 1..=usize::MAX)?;
    check_length("output.len", output.len(), rows.len() * arrays.count_arrays())?;
    let mut strata = None;
    if let PreprocessMethod::Quantile { annotation, targets } = &request.method {
        let probe_strata = Strata::new(annotation, probe_count)?;
        probe_strata.check_targets(targets)?;
        strata = Some((probe_strata.group_rows(rows), probe_strata, targets));
    }
    let fill_column = |j: usize,
                       column: &mut [f64]|
     -> std::result::Result<Option<ArrayDiagnostic>, ArrayDiagnostic> {
        let array = arrays.load_array(j)?;
        let QcMetrics { detection, failure, .. } = QcMetrics::from_array(&array)?;
        if let Some(failure) = failure.clone().filter(|_| !request.keep_failed) {
            return Err(failure.into());
        }
        if let Some((rows_by_group, strata, targets)) = &strata {
            let signals = strata.normalise_signals(&array, targets, rows, rows_by_group)?;
            request.write_column(&array, &detection, column, |k, _, _| signals[k]);
        } else if let PreprocessMethod::Noob { offset, correct_dye } = request.method {
            let noob = Noob::fit_array(&array, offset, correct_dye)?;
            request.write_column(&array, &detection, column, |_, design, raw| {
                noob.correct_signals(design, raw)
            });
        } else {
            request.write_column(&array, &detection, column, |_, _, raw| raw.map(f64::from));
        }
        Ok(failure.map(Into::into))
    };
    job.map(output.chunks_mut(rows.len()).enumerate(), |(j, column)| {
        job.record_step()?;
        Ok(fill_column(j, column).unwrap_or_else(|diagnostic| {
            column.fill(request.missing);
            Some(diagnostic)
        }))
    })
}

/// The number of rows whose signals are prefetched together, so that their cache misses overlap.
const PREFETCH_ROWS: usize = 512;

impl PreprocessRequest<'_> {
    /// Writes the output values of `array` to `column`. `signals` maps a row's index, design and
    /// raw signals to its corrected signals.
    fn write_column(
        &self,
        array: &Array,
        detection: &Detection,
        column: &mut [f64],
        signals: impl Fn(usize, usize, [u16; 2]) -> [f64; 2],
    ) {
        let (thresholds, mut fetched) = (detection.compute_thresholds(self.min_z), vec![]);
        let fetch_signals = |row: &Option<usize>| {
            array.layout.signal_indices[(*row)?]
                .map(|indices| (array.get_design(indices), array.get_signals(indices)))
        };
        for rows in split_into_chunks(0..column.len(), PREFETCH_ROWS) {
            fetched.clear();
            fetched.extend(self.rows[rows.clone()].iter().map(fetch_signals));
            for (k, probe) in rows.zip(&fetched) {
                let detected =
                    probe.filter(|&(design, raw)| sum_signals(raw) >= thresholds[design]);
                let value = detected.map_or(f64::NAN, |(design, raw)| {
                    let [methylated, unmethylated] = signals(k, design, raw);
                    match self.values {
                        OutputKind::Betas => methylated / (methylated + unmethylated),
                        OutputKind::Methylated => methylated,
                        OutputKind::Unmethylated => unmethylated,
                        OutputKind::PValues => detection.compute_p_value(design, sum_signals(raw)),
                    }
                });
                column[k] = if value.is_nan() { self.missing } else { value };
            }
        }
    }
}
