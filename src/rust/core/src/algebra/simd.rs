//! Element-wise loops, compiled for the vector instructions detected at run time.
//!
//! No function here uses fused multiply-add or a summation order that depends on the vector width,
//! so results are bit-identical on every CPU.

use pulp::{Arch, Simd, WithSimd};

/// Runs `body`, an `#[inline(always)]` closure, with the CPU's widest vector instructions.
#[inline(always)]
pub(crate) fn run_vectorized<T>(body: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(body)
}

/// Prefetches the element at `start + offset`; an invalid address is safe. The hardware prefetcher
/// predicts sequential reads, but not a jump to the next column of a tile.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(start: *const T, offset: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(start.wrapping_add(offset).cast());
    }
}

#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], scale: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

/// The dot product of short vectors `a` and `b`. For long ones, see [`crate::algebra::products`].
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// The sum of the observed `values`. Eight accumulators let it vectorise, with the same summation
/// order on every CPU.
#[inline(always)]
pub(crate) fn sum_observed(values: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    let (chunks, remainder) = values.as_chunks::<8>();
    let remainder_sum: f64 = remainder.iter().map(|&value| zero_if_missing(value)).sum();
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &value)| *sum += zero_if_missing(value));
    }
    sums.iter().sum::<f64>() + remainder_sum
}

/// The dot product of long vectors `a` and `b`, in the summation order of [`sum_observed`].
#[inline(always)]
pub(crate) fn sum_products(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    let ((a_chunks, a_remainder), (b_chunks, b_remainder)) =
        (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + dot(a_remainder, b_remainder)
}

#[inline(always)]
pub(crate) fn zero_if_missing(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// The natural logarithm of `x`, a positive normal float, with a relative error of 1e-15. Unlike
/// `f64::ln`, it vectorises and gives the same result on every platform.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    // x = mantissa × 2^exponent, with the mantissa between √½ and √2.
    let biased =
        x.to_bits().wrapping_add(ONE_BITS - std::f64::consts::FRAC_1_SQRT_2.to_bits()) >> 52;
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub(biased << 52).wrapping_add(ONE_BITS));
    convert_exponent(biased) * std::f64::consts::LN_2 + ln_near_one(mantissa, 1.0)
}

/// `ln(a / b)` for positive normal numbers with a normal ratio, with one division instead of two.
#[inline(always)]
pub(crate) fn ln_ratio(a: f64, b: f64) -> f64 {
    // The difference of the bits is log₂(a / b) to within 0.09, in units of 2⁵².
    let biased = a.to_bits().wrapping_sub(b.to_bits()).wrapping_add(ONE_BITS + (1 << 51)) >> 52;
    let scaled = f64::from_bits(a.to_bits().wrapping_sub(biased << 52).wrapping_add(ONE_BITS));
    convert_exponent(biased) * std::f64::consts::LN_2 + ln_near_one(scaled, b)
}

/// The IEEE 754 bit pattern of `1.0f64`.
const ONE_BITS: u64 = 1023 << 52;

/// Converts a `biased` exponent to its unbiased `f64` value. AVX2 has no conversion from 64-bit
/// integers.
#[inline(always)]
fn convert_exponent(biased: u64) -> f64 {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    f64::from_bits(TWO_TO_52.to_bits() | biased) - (TWO_TO_52 + 1023.0)
}

/// `ln(a / b)` for a ratio between 2/3 and 3/2, as 2 atanh(s), summed as a series in s².
#[inline(always)]
fn ln_near_one(a: f64, b: f64) -> f64 {
    let s = (a - b) / (a + b);
    let z = s * s;
    let (z2, z4) = (z * z, (z * z) * (z * z));
    let low = (2.0 + z * (2.0 / 3.0)) + z2 * (2.0 / 5.0 + z * (2.0 / 7.0));
    let middle = (2.0 / 9.0 + z * (2.0 / 11.0)) + z2 * (2.0 / 13.0 + z * (2.0 / 15.0));
    let high = 2.0 / 17.0 + z * (2.0 / 19.0);
    s * (low + z4 * (middle + z4 * high))
}

pub(crate) struct RangeScan {
    pub has_out_of_range: bool,
    pub has_missing: bool,
}

/// Tests whether any of the `values` is outside `lower..=upper`, and whether any is NaN.
pub(crate) fn scan_range(values: &[f64], lower: f64, upper: f64) -> RangeScan {
    Arch::new().dispatch(RangeScanner { values, lower, upper })
}

/// Uses explicit SIMD, because the compiler does not vectorise this loop.
struct RangeScanner<'a> {
    values: &'a [f64],
    lower: f64,
    upper: f64,
}

impl WithSimd for RangeScanner<'_> {
    type Output = RangeScan;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> RangeScan {
        let (vectors, remainder) = S::as_simd_f64s(self.values);
        let (lower, upper) = (simd.splat_f64s(self.lower), simd.splat_f64s(self.upper));
        let all_false = simd.less_than_f64s(lower, lower);
        let (mut has_out_of_range, mut has_missing) = (all_false, all_false);
        for &v in vectors {
            let out_of_range =
                simd.or_m64s(simd.less_than_f64s(v, lower), simd.less_than_f64s(upper, v));
            has_out_of_range = simd.or_m64s(has_out_of_range, out_of_range);
            has_missing = simd.or_m64s(has_missing, simd.not_m64s(simd.equal_f64s(v, v)));
        }
        let is_any_set = |mask| {
            simd.reduce_sum_f64s(simd.select_f64s(mask, simd.splat_f64s(1.0), simd.splat_f64s(0.0)))
                > 0.0
        };
        RangeScan {
            has_out_of_range: is_any_set(has_out_of_range)
                || remainder.iter().any(|&v| v < self.lower || v > self.upper),
            has_missing: is_any_set(has_missing) || remainder.iter().any(|v| v.is_nan()),
        }
    }
}

/// Calls `on_match` with the index of each value that satisfies `predicate`, in order. Collecting
/// 64 results in a bit mask avoids a mispredicted branch for each value.
#[inline(always)]
pub(crate) fn for_each_match(
    values: &[f64],
    predicate: impl Fn(f64) -> bool,
    mut on_match: impl FnMut(usize),
) {
    run_vectorized(
        #[inline(always)]
        || {
            for (c, chunk) in values.chunks(64).enumerate() {
                let set_bit = |mask, (i, &v): (usize, &f64)| mask | (u64::from(predicate(v)) << i);
                let mut mask = chunk.iter().enumerate().fold(0u64, set_bit);
                while mask != 0 {
                    on_match(64 * c + mask.trailing_zeros() as usize);
                    mask &= mask - 1;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::build_seeded_config(2000))]

        #[test]
        fn ln_matches_std(mantissa in 0.5..2.0f64, exponent in -300..300i32) {
            for x in [mantissa, mantissa * 10f64.powi(exponent)] {
                prop_assert!((ln(x) - x.ln()).abs() <= 1e-15 * x.ln().abs());
            }
        }

        #[test]
        fn ln_ratio_matches_std(a in 1e-6..1.0f64, b in 1e-6..1.0f64, exponent in -9..9i32) {
            let a = a * 10f64.powi(exponent);
            prop_assert!(
                (ln_ratio(a, b) - (a / b).ln()).abs() <= 1e-15 * (1.0 + (a / b).ln().abs())
            );
        }

        #[test]
        fn scan_range_detects_a_value_at_any_index(
            len in 1..40usize,
            index: usize,
            case in 0..4usize,
        ) {
            let mut values = vec![0.5; len];
            values[index % len] = [1.0, f64::NAN, -1e-9, f64::INFINITY][case];
            let RangeScan { has_out_of_range, has_missing } = scan_range(&values, 0.0, 1.0);
            prop_assert_eq!((has_missing, has_out_of_range), (case == 1, case > 1));
        }

        #[test]
        fn find_lists_every_match(values in prop::collection::vec(0.0..1.0f64, 0..200)) {
            let mut matches = vec![];
            for_each_match(&values, |v| v < 0.2, |i| matches.push(i));
            let expected: Vec<_> = (0..values.len()).filter(|&i| values[i] < 0.2).collect();
            prop_assert_eq!(matches, expected);
        }
    }
}
