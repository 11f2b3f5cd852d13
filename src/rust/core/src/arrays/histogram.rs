//! Order statistics of intensities. They have only 65,536 values, so counting replaces sorting.

use std::ops::Range;

/// Scales a median absolute deviation to the standard deviation of a normal distribution, as R's
/// `mad()` does.
const MAD_SCALE: f64 = 1.4826;

/// A cumulative histogram over the distinct values, in ascending order.
pub(super) struct IntensityHistogram {
    values: Vec<u16>,
    /// The count and the sum of the values below each distinct value, followed by the totals.
    below: Vec<usize>,
    sums: Vec<u64>,
}

impl IntensityHistogram {
    pub fn from_values(values: impl Iterator<Item = u16>) -> Self {
        let mut bins = vec![0u32; 1 << 16];
        values.for_each(|value| bins[usize::from(value)] += 1);
        let mut histogram = Self { values: vec![], below: vec![0], sums: vec![0] };
        let (mut below, mut sum) = (0, 0);
        for (value, count) in (0..=u16::MAX).zip(bins).filter(|&(_, count)| count > 0) {
            below += count as usize;
            sum += u64::from(value) * u64::from(count);
            histogram.values.push(value);
            histogram.below.push(below);
            histogram.sums.push(sum);
        }
        histogram
    }

    pub fn len(&self) -> usize {
        self.below[self.values.len()]
    }

    /// Yields each distinct value with its range of zero-based ranks.
    pub fn list_runs(&self) -> impl Iterator<Item = (u16, Range<usize>)> {
        self.values
            .iter()
            .zip(self.below.windows(2))
            .map(|(&value, ends)| (value, ends[0]..ends[1]))
    }

    /// Returns the number of distinct values that are at most `limit`.
    fn count_distinct_at_most(&self, limit: f64) -> usize {
        self.values.partition_point(|&value| f64::from(value) <= limit)
    }

    pub fn count_at_most(&self, limit: f64) -> usize {
        self.below[self.count_distinct_at_most(limit)]
    }

    /// Returns the median under the increasing transform `scale`, or NaN for an empty histogram.
    pub fn compute_median(&self, scale: impl Fn(f64) -> f64) -> f64 {
        if self.values.is_empty() {
            return f64::NAN;
        }
        let get_value = |rank| self.values[self.below.partition_point(|&below| below <= rank) - 1];
        0.5 * (scale(get_value((self.len() - 1) / 2).into())
            + scale(get_value(self.len() / 2).into()))
    }

    /// Returns the median and the normal-consistent MAD of the values transformed by `scale`.
    pub fn compute_median_and_mad(&self, scale: impl Fn(f64) -> f64) -> (f64, f64) {
        let median = self.compute_median(&scale);
        let get_scaled = |i: usize| self.values.get(i).map(|&value| scale(value.into()));
        let get_distance = |i| get_scaled(i).map_or(f64::INFINITY, |value| (value - median).abs());
        // Merge outwards from the median in order of distance, until half the values are counted.
        let mut right = self.values.partition_point(|&value| scale(value.into()) < median);
        let (mut left, mut visited_count, mut middles) = (right.wrapping_sub(1), 0, [f64::NAN; 2]);
        while visited_count < self.len() && middles[1].is_nan() {
            let nearer = if get_distance(left) < get_distance(right) { left } else { right };
            if nearer == left {
                left = left.wrapping_sub(1);
            } else {
                right += 1;
            }
            visited_count += self.below[nearer + 1] - self.below[nearer];
            for (middle, rank) in middles.iter_mut().zip([(self.len() - 1) / 2, self.len() / 2]) {
                if middle.is_nan() && rank < visited_count {
                    *middle = get_distance(nearer);
                }
            }
        }
        (median, MAD_SCALE * 0.5 * (middles[0] + middles[1]))
    }

    /// Returns Huber's M-estimate of location and the MAD scale, as `MASS::huber()` does, or `None`
    /// if the scale is 0.
    pub fn estimate_huber(&self) -> Option<(f64, f64)> {
        let (mut location, scale) = self.compute_median_and_mad(|value| value);
        // The mean of the winsorised values converges in about 10 iterations.
        for _ in (0..1000).take_while(|_| scale > 0.0) {
            let (lower, upper) = (location - 1.5 * scale, location + 1.5 * scale);
            let (first, last) =
                (self.count_distinct_at_most(lower), self.count_distinct_at_most(upper));
            let clipped = lower * self.below[first] as f64
                + (self.sums[last] - self.sums[first]) as f64
                + upper * (self.len() - self.below[last]) as f64;
            let next = clipped / self.len() as f64;
            if (next - location).abs() < 1e-6 * scale {
                break;
            }
            location = next;
        }
        (scale > 0.0).then_some((location, scale))
    }
}
