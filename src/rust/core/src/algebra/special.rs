//! Distributions and special functions.

use statrs::function::beta::checked_beta_reg;

/// The upper tail probability at `statistic` of the F(`df1`, `df2`) distribution.
pub(crate) fn compute_f_tail(statistic: f64, df1: f64, df2: f64) -> f64 {
    checked_beta_reg(df2 / 2.0, df1 / 2.0, df2 / (df2 + df1 * statistic)).unwrap_or(f64::NAN)
}

/// The upper tail probability of the standard normal distribution at `z`.
pub(crate) fn compute_normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * std::f64::consts::FRAC_1_SQRT_2)
}

/// The second derivative of `ln Γ`, for positive `x`: a recurrence, then the asymptotic series.
pub(crate) fn trigamma(x: f64) -> f64 {
    let shift = (20.0 - x).ceil().max(0.0);
    let recurrence_sum: f64 = (0..shift as usize).map(|i| (x + i as f64).powi(-2)).sum();
    let (u, v) = (1.0 / (x + shift), (x + shift).powi(-2));
    recurrence_sum
        + u
        + v / 2.0
        + u * v * (1.0 / 6.0 - v * (1.0 / 30.0 - v * (1.0 / 42.0 - v / 30.0)))
}

/// The `x` at which [`trigamma`], which is strictly decreasing, equals a positive `value`.
pub(crate) fn inverse_trigamma(value: f64) -> f64 {
    // 1/x < trigamma(x) < 1/x + 1/x², so these bounds bracket the root.
    let (mut lower, mut upper) = (1.0 / value, 1.0 / value + 1.0 / value.sqrt());
    for _ in 0..60 {
        let middle = 0.5 * (lower + upper);
        *(if trigamma(middle) > value { &mut lower } else { &mut upper }) = middle;
    }
    lower
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;
    use std::f64::consts::PI;

    #[test]
    fn trigamma_matches_known_values_and_its_inverse() {
        assert_close(&[trigamma(0.5), trigamma(1.0)], &[PI * PI / 2.0, PI * PI / 6.0], 1e-12);
        for x in [0.01, 0.5, 3.0, 19.9, 20.0, 5e4] {
            assert_close(&[inverse_trigamma(trigamma(x)) / x], &[1.0], 1e-10);
        }
    }
}
