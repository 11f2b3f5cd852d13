//! The scale on which betas are regressed.

use crate::algebra::simd::ln_ratio;
use crate::{Result, View};
use std::ops::Range;

/// A beta within this margin of 0 or 1, or outside [0, 1], is extreme: its logit is undefined or
/// too large in magnitude to regress.
const MARGIN: f64 = 1e-6;
/// An extreme beta is clamped to the range of its row's other values, because at `MARGIN` its logit
/// would dominate the row's fit. If a row has more than one extreme beta and they exceed this
/// fraction of the samples, they may be a real effect, so the range is widened to include
/// `FALLBACK_MARGIN` and `1 − FALLBACK_MARGIN`.
const MAX_EXTREME_FRACTION: f64 = 0.05;
const FALLBACK_MARGIN: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// No transformation.
    Identity,
    /// The M-value, `log2(beta / (1 − beta))`.
    M,
}

#[inline(always)]
pub(super) fn is_extreme(beta: f64) -> bool {
    (beta - 0.5).abs() >= 0.5 - MARGIN
}

/// For each row of a tile, the range to which its betas are clamped.
pub(super) struct BetaBounds {
    min: Vec<f64>,
    max: Vec<f64>,
}

impl BetaBounds {
    /// Returns bounds of `MARGIN` and `1 − MARGIN` for `row_count` rows with no extreme beta.
    pub fn new_widest(row_count: usize) -> Self {
        Self { min: vec![MARGIN; row_count], max: vec![1.0 - MARGIN; row_count] }
    }

    #[inline(always)]
    pub fn from_rows(y: &View, rows: &Range<usize>) -> Result<Self> {
        let n = rows.len();
        let (mut min, mut max, mut extreme_counts) =
            (vec![1.0 - MARGIN; n], vec![MARGIN; n], vec![0.0; n]);
        for j in 0..y.ncols() {
            let values = &y.read_column(rows, j)?.0[..n];
            for i in 0..n {
                let regular_beta = if is_extreme(values[i]) { f64::NAN } else { values[i] };
                min[i] = if regular_beta < min[i] { regular_beta } else { min[i] };
                max[i] = if regular_beta > max[i] { regular_beta } else { max[i] };
                extreme_counts[i] += f64::from(is_extreme(values[i]));
            }
        }
        let max_extreme_count = f64::max(1.0, MAX_EXTREME_FRACTION * y.ncols() as f64);
        for ((min, max), &count) in min.iter_mut().zip(&mut max).zip(&extreme_counts) {
            if count > max_extreme_count || min > max {
                (*min, *max) = (min.min(FALLBACK_MARGIN), max.max(1.0 - FALLBACK_MARGIN));
            }
        }
        Ok(Self { min, max })
    }

    /// Returns row `first_row + i` of `y`, which is row `i` of the tile, converted to `scale`.
    #[inline(always)]
    pub fn extract_row(&self, y: &View, first_row: usize, i: usize, scale: Scale) -> Vec<f64> {
        let mut values: Vec<f64> = (0..y.ncols()).map(|j| y.column(j)[first_row + i]).collect();
        self.convert_row(i, scale, &mut values);
        values
    }

    /// Converts `values`, the betas of row `i`, to `scale` in place.
    #[inline(always)]
    pub fn convert_row(&self, i: usize, scale: Scale, values: &mut [f64]) {
        if scale == Scale::M {
            let (min, max) = (self.min[i], self.max[i]);
            values.iter_mut().for_each(|beta| *beta = compute_m_value(*beta, min, max));
        }
    }

    /// Writes the M-values of `betas`, one column of the tile, to `output`.
    #[inline(always)]
    pub fn convert_column(&self, betas: &[f64], output: &mut [f64]) {
        for ((m, &beta), (&min, &max)) in
            output.iter_mut().zip(betas).zip(self.min.iter().zip(&self.max))
        {
            *m = compute_m_value(beta, min, max);
        }
    }
}

#[inline(always)]
fn compute_m_value(beta: f64, min: f64, max: f64) -> f64 {
    let lower_clamped = if beta > min { beta } else { min };
    let clamped = if lower_clamped < max { lower_clamped } else { max };
    let m = ln_ratio(clamped, 1.0 - clamped) * std::f64::consts::LOG2_E;
    if beta.is_nan() { beta } else { m }
}
