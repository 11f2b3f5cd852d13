//! Products of the data with a tall-skinny matrix, treating NaN as 0.
//!
//! A general matrix product would need a copy of the data with NaN replaced, and its rounding for
//! one sample or CpG may depend on the adjacent ones. These kernels copy no data, and round each
//! sample or CpG independently.

use crate::Matrix;
use crate::algebra::simd::{prefetch, zero_if_missing};
use pulp::{Arch, Simd, WithSimd, as_arrays, as_arrays_mut};
use std::array::from_fn;

/// Rows per tile: one memory page of each column, with sums that fit in the L1 cache.
pub(crate) const TILE_HEIGHT: usize = 512;

#[inline(always)]
fn mask_missing<S: Simd, const HAS_MISSING: bool>(simd: S, values: S::f64s) -> S::f64s {
    if !HAS_MISSING {
        return values;
    }
    simd.select_f64s(simd.equal_f64s(values, values), values, simd.splat_f64s(0.0))
}

/// Adds `basisᵀ · data[j]` to chunk `j` of `sums`, whose chunks have length `basis.len()`.
pub(crate) fn add_column_products(sums: &mut [f64], basis: &[&[f64]], data: &[&[f64]]) {
    Arch::new().dispatch(ColumnProducts::<true> { sums, basis, data });
}

/// [`add_column_products`] for `data` with no missing value, which is 20% faster.
pub(crate) fn add_complete_column_products(sums: &mut [f64], basis: &[&[f64]], data: &[&[f64]]) {
    Arch::new().dispatch(ColumnProducts::<false> { sums, basis, data });
}

struct ColumnProducts<'a, const HAS_MISSING: bool> {
    sums: &'a mut [f64],
    basis: &'a [&'a [f64]],
    data: &'a [&'a [f64]],
}

impl<const HAS_MISSING: bool> WithSimd for ColumnProducts<'_, HAS_MISSING> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let k = self.basis.len();
        if k == 0 {
            return;
        }
        // A block of 6 basis columns × 2 data columns uses all 16 vector registers.
        let width = k.div_ceil(k.div_ceil(6));
        let mut prefetch_chunks = self.data.chunks(2).skip(2);
        for (data, sums) in self.data.chunks(2).zip(self.sums.chunks_mut(2 * k)) {
            let data = [data, prefetch_chunks.next().unwrap_or(data)];
            for (b, basis) in self.basis.chunks(width).enumerate() {
                let sums = &mut sums[b * width..];
                macro_rules! dispatch_by_shape {
                    ($($n:literal)*) => {
                        match (basis.len(), data[0].len()) {
                            $(($n, 1) => add_dot_products::<S, $n, 1, HAS_MISSING>(
                                simd, sums, k, basis, data,
                            ),
                            ($n, _) => add_dot_products::<S, $n, 2, HAS_MISSING>(
                                simd, sums, k, basis, data,
                            ),)*
                            _ => unreachable!("chunks hold one to six columns"),
                        }
                    };
                }
                dispatch_by_shape!(1 2 3 4 5 6);
            }
        }
    }
}

/// Adds the dot products of `B` basis columns with `D` data columns to `sums`, and prefetches the
/// `next` columns.
#[inline(always)]
fn add_dot_products<S: Simd, const B: usize, const D: usize, const HAS_MISSING: bool>(
    simd: S,
    sums: &mut [f64],
    stride: usize,
    basis: &[&[f64]],
    [data, next]: [&[&[f64]]; 2],
) {
    let next: [_; D] = from_fn(|d| next[d % next.len()]);
    let vector_count = data[0].len() / S::F64_LANES;
    let x: [_; B] = from_fn(|b| &S::as_simd_f64s(basis[b]).0[..vector_count]);
    let y: [_; D] = from_fn(|d| &S::as_simd_f64s(data[d]).0[..vector_count]);
    let mut totals = [[simd.splat_f64s(0.0); B]; D];
    for i in 0..vector_count {
        let mut values = [simd.splat_f64s(0.0); D];
        for d in 0..D {
            prefetch(next[d].as_ptr(), i * S::F64_LANES);
            values[d] = mask_missing::<S, HAS_MISSING>(simd, y[d][i]);
        }
        for b in 0..B {
            for d in 0..D {
                totals[d][b] = simd.mul_add_e_f64s(x[b][i], values[d], totals[d][b]);
            }
        }
    }
    for d in 0..D {
        for b in 0..B {
            let mut total = simd.reduce_sum_f64s(totals[d][b]);
            for i in vector_count * S::F64_LANES..data[0].len() {
                total += basis[b][i] * zero_if_missing(data[d][i]);
            }
            sums[d * stride + b] += total;
        }
    }
}

/// Returns `basisᵀ · data`, treating NaN in `data` as 0.
pub(crate) fn compute_cross_product(basis: &Matrix, data: &Matrix) -> Matrix {
    let mut sums = Matrix::zeros(basis.ncols(), data.ncols());
    add_column_products(sums.values_mut(), &basis.columns(), &data.columns());
    sums
}

/// Adds `data · weights` to `sums`. `weights` holds `sums.ncols()` consecutive values for each
/// column of `data`.
pub(crate) fn add_row_products(sums: &mut Matrix, data: &[&[f64]], weights: &[f64]) {
    Arch::new().dispatch(RowProducts::<true> { sums, data, weights });
}

/// [`add_row_products`] for `data` with no missing value; a NaN would propagate to its row of
/// `sums`.
pub(crate) fn add_complete_row_products(sums: &mut Matrix, data: &[&[f64]], weights: &[f64]) {
    Arch::new().dispatch(RowProducts::<false> { sums, data, weights });
}

struct RowProducts<'a, const HAS_MISSING: bool> {
    sums: &'a mut Matrix,
    data: &'a [&'a [f64]],
    weights: &'a [f64],
}

impl<const HAS_MISSING: bool> WithSimd for RowProducts<'_, HAS_MISSING> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let k = self.sums.ncols();
        if self.sums.values().is_empty() {
            return;
        }
        let (n, width) = (self.sums.nrows(), k.div_ceil(k.div_ceil(6)));
        // Batches of eight columns saturate memory bandwidth and amortise the loads and stores of
        // the sums.
        let mut prefetch_chunks = self.data.chunks(8).skip(1);
        for (data, weights) in self.data.chunks(8).zip(self.weights.chunks(8 * k)) {
            let next = prefetch_chunks.next().unwrap_or(data);
            for (b, sums) in self.sums.values_mut().chunks_mut(width * n).enumerate() {
                macro_rules! dispatch_by_width {
                    ($($n:literal)*) => {
                        match sums.len() / n {
                            $($n => add_weighted_columns::<S, $n, HAS_MISSING>(
                                simd, sums, [data, next], &weights[b * width..], k,
                            ),)*
                            _ => unreachable!("chunks hold one to six columns"),
                        }
                    };
                }
                dispatch_by_width!(1 2 3 4 5 6);
            }
        }
    }
}

/// Adds the weighted `data` columns to `B` columns of `sums`, and prefetches the `next` columns.
#[inline(always)]
fn add_weighted_columns<S: Simd, const B: usize, const HAS_MISSING: bool>(
    simd: S,
    sums: &mut [f64],
    [data, next]: [&[&[f64]]; 2],
    weights: &[f64],
    stride: usize,
) {
    let n = data[0].len();
    // A block of 2 SIMD vectors of rows × 6 columns of `sums` uses all vector registers.
    let step_count = n / (2 * S::F64_LANES);
    let mut terms = [(&[][..], [0.0; B]); 8];
    for (d, (term, column)) in terms.iter_mut().zip(data).enumerate() {
        *term =
            (as_arrays::<2, _>(S::as_simd_f64s(column).0).0, from_fn(|b| weights[d * stride + b]));
    }
    let mut remaining = &mut *sums;
    let outputs: [_; B] = from_fn(|_| {
        let (column, after) = std::mem::take(&mut remaining).split_at_mut(n);
        remaining = after;
        &mut as_arrays_mut::<2, _>(S::as_mut_simd_f64s(column).0).0[..step_count]
    });
    for i in 0..step_count {
        next.iter().for_each(|column| prefetch(column.as_ptr(), 2 * i * S::F64_LANES));
        let mut totals: [_; B] = from_fn(|b| outputs[b][i]);
        for (y, w) in &terms[..data.len()] {
            let values = [
                mask_missing::<S, HAS_MISSING>(simd, y[i][0]),
                mask_missing::<S, HAS_MISSING>(simd, y[i][1]),
            ];
            for b in 0..B {
                let weight = simd.splat_f64s(w[b]);
                for v in 0..2 {
                    totals[b][v] = simd.mul_add_e_f64s(values[v], weight, totals[b][v]);
                }
            }
        }
        for b in 0..B {
            outputs[b][i] = totals[b];
        }
    }
    // The remainder rows use the same instructions, so rounding does not depend on the row index.
    for first in (2 * step_count * S::F64_LANES..n).step_by(S::F64_LANES) {
        for b in 0..B {
            let tail = &mut sums[b * n + first..(b + 1) * n];
            let mut total = simd.partial_load_f64s(tail);
            for (column, (_, w)) in data.iter().zip(&terms) {
                let values =
                    mask_missing::<S, HAS_MISSING>(simd, simd.partial_load_f64s(&column[first..]));
                total = simd.mul_add_e_f64s(values, simd.splat_f64s(w[b]), total);
            }
            simd.partial_store_f64s(tail, total);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, build_seeded_config, draw_uniform, insert_missing};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(build_seeded_config(100))]

        #[test]
        fn products_match_reference_loops(
            m in 1..40usize,
            n in 1..20usize,
            k in 1..15usize,
            seed: u64,
        ) {
            let y = insert_missing(draw_uniform(m, n, seed), 0.1, seed);
            let (left, right) = (draw_uniform(m, k, seed ^ 1), draw_uniform(k, n, seed ^ 2));
            let get_value = |i, j| zero_if_missing(y[(i, j)]);

            let expected =
                Matrix::from_fn(k, n, |b, j| (0..m).map(|i| left[(i, b)] * get_value(i, j)).sum());
            assert_close(compute_cross_product(&left, &y).values(), expected.values(), 1e-12);

            let expected =
                Matrix::from_fn(m, k, |i, b| (0..n).map(|j| right[(b, j)] * get_value(i, j)).sum());
            let mut sums = Matrix::zeros(m, k);
            add_row_products(&mut sums, &y.columns(), right.values());
            assert_close(sums.values(), expected.values(), 1e-12);
        }
    }
}
