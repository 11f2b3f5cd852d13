//! The background profile, a proxy for a cell type that is absent from a library.
//!
//! At each library CpG, one or two cell types differ in methylation from the majority of cell
//! types. A cell type that was not used in selecting the CpGs usually has the majority's
//! methylation at every CpG.

use crate::Matrix;
use crate::algebra::compute_median;

/// The minimum fraction of a library's total contrast in each of its hypomethylated and
/// hypermethylated marker sets.
const MIN_DIRECTION_FRACTION: f64 = 0.1;

/// Yields (background, marker) for each row of `means`: whichever of the row's minimum and maximum
/// is nearer to its median, then the other.
fn list_extremes(means: &Matrix) -> impl Iterator<Item = (f64, f64)> {
    let mut row = vec![0.0; means.ncols()];
    (0..means.nrows()).map(move |i| {
        means.copy_row(i, &mut row);
        let min = row.iter().copied().fold(f64::INFINITY, f64::min);
        let max = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        if 2.0 * compute_median(&mut row) < min + max { (min, max) } else { (max, min) }
    })
}

pub(super) fn compute_background(means: &Matrix) -> Vec<f64> {
    list_extremes(means).map(|(background, _)| background).collect()
}

/// Whether the background profile of `means` is distinguishable from a change of scale. With fewer
/// than three cell types, no majority of cell types defines a CpG's background beta. If nearly all
/// markers are hypomethylated, or nearly all hypermethylated, the background is nearly constant,
/// and adding it is equivalent to an affine transformation of the betas.
pub fn is_background_identifiable(means: &Matrix) -> bool {
    let (mut hypomethylated, mut total) = (0.0, 0.0);
    for (background, marker) in list_extremes(means) {
        hypomethylated += (background - marker).max(0.0);
        total += (background - marker).abs();
    }
    means.ncols() >= 3
        && hypomethylated.min(total - hypomethylated) > MIN_DIRECTION_FRACTION * total
}
