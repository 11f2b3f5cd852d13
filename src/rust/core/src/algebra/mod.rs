//! Linear algebra and statistics used by all methods.

pub(crate) mod cholesky;
pub mod decomposition;
pub mod distances;
pub(crate) mod gram;
pub mod groups;
pub(crate) mod matrix;
pub(crate) mod missing;
pub(crate) mod products;
pub(crate) mod schur;
pub(crate) mod simd;
pub(crate) mod solver;
pub(crate) mod special;

/// Every pair of indices below `count`, in the order of R's `dist()`.
pub(crate) fn list_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |g| (g + 1..count).map(move |h| (g, h)))
}

/// The median of `values`, which must not contain NaN, or NaN if it is empty. Reorders `values`.
pub(crate) fn compute_median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (smaller, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        return middle;
    }
    0.5 * (middle + smaller.iter().copied().fold(f64::NEG_INFINITY, f64::max))
}

/// Returns the element at `index` in sorted order, and the elements after it in any order.
/// `magnitudes` must not be negative or NaN, so that their bit patterns, which compare faster, have
/// the same order.
pub(crate) fn select_nth_magnitude(magnitudes: &mut [f64], index: usize) -> (f64, &[f64]) {
    let (_, &mut magnitude, larger) =
        magnitudes.select_nth_unstable_by_key(index, |magnitude| magnitude.to_bits());
    (magnitude, larger)
}
