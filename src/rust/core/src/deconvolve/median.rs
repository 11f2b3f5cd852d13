//! The median absolute value of residuals that change little between iterations.

use crate::algebra::simd::{for_each_match, run_vectorized};

/// Computes the median absolute residual, using the previous call's result to narrow the search.
#[derive(Default, Clone)]
pub(super) struct MedianTracker {
    previous_median: f64,
    absolute_change: f64,
    candidates: Vec<f64>,
}

impl MedianTracker {
    /// Returns the median absolute value of `values`, of which `count` are not NaN.
    pub fn compute_median_magnitude(&mut self, values: &[f64], count: usize) -> f64 {
        let radius = self.absolute_change + 0.02 * self.previous_median;
        let median = (self.find_median_in_range(
            values,
            count,
            self.previous_median - radius,
            self.previous_median + radius,
        ))
        .or_else(|| self.find_median_in_range(values, count, 0.0, f64::INFINITY))
        .unwrap_or(0.0);
        (self.previous_median, self.absolute_change) =
            (median, f64::min((median - self.previous_median).abs(), 0.2 * median));
        median
    }

    /// Returns the median absolute value of the `count` non-NaN `values`, or `None` if it is
    /// outside `lower..=upper`. Only values in that range are partitioned.
    fn find_median_in_range(
        &mut self,
        values: &[f64],
        count: usize,
        lower: f64,
        upper: f64,
    ) -> Option<f64> {
        self.candidates.clear();
        for_each_match(
            values,
            |v| (v.abs() >= lower) & (v.abs() <= upper),
            |i| self.candidates.push(values[i].abs()),
        );
        let count_below = run_vectorized(
            #[inline(always)]
            || values.iter().filter(|v| v.abs() < lower).count(),
        );
        let (first, second) =
            (((count - 1) / 2).checked_sub(count_below)?, count / 2 - count_below);
        self.candidates.get(second)?;
        // Non-negative floats have the same order as their bit patterns, which compare faster.
        let (smaller, &mut upper_median, _) =
            self.candidates.select_nth_unstable_by_key(second, |v| v.to_bits());
        let lower_median = if first == second {
            upper_median
        } else {
            smaller.iter().copied().fold(0.0, f64::max)
        };
        Some(0.5 * (upper_median + lower_median))
    }
}
