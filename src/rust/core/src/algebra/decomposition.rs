//! Eigenvalues and singular values.

use super::distances::compute_gram;
use super::products::TILE_HEIGHT;
use crate::memory::check_available_memory;
use crate::{Error, Job, Matrix, Result, View, check_count};
use faer::linalg::matmul::matmul;
use faer::{Accum, Par, Side};

#[derive(Debug, Clone)]
pub struct Eigen {
    /// The eigenvalues, in descending order.
    pub values: Vec<f64>,
    pub vectors: Matrix,
}

#[derive(Debug, Clone)]
pub struct Svd {
    /// All singular values, in descending order.
    pub d: Vec<f64>,
    pub u: Matrix,
    pub v: Matrix,
}

fn build_convergence_error(matrix: &Matrix) -> Error {
    Error::NoConvergence { row_count: matrix.nrows(), column_count: matrix.ncols() }
}

/// Runs `decompose` on a detached thread so that the job can be interrupted, unless `matrix` has
/// fewer than `MIN_DETACHED_SIZE` elements.
fn run_interruptibly<T: Send + 'static>(
    matrix: Matrix,
    job: &Job,
    decompose: impl FnOnce(Matrix) -> Result<T> + Send + 'static,
) -> Result<T> {
    const MIN_DETACHED_SIZE: usize = 100_000;
    if matrix.values().len() < MIN_DETACHED_SIZE {
        decompose(matrix)
    } else {
        job.run_detached(|| decompose(matrix))
    }
}

pub(crate) fn compute_eigen(symmetric: Matrix, job: &Job) -> Result<Eigen> {
    let n = symmetric.nrows();
    check_available_memory(6 * n * n);
    run_interruptibly(symmetric, job, move |symmetric| {
        let decomposition = symmetric
            .faer()
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| build_convergence_error(&symmetric))?;
        Ok(Eigen {
            values: (0..n).rev().map(|j| decomposition.S()[j]).collect(),
            vectors: Matrix::from_fn(n, n, |i, j| decomposition.U()[(i, n - 1 - j)]),
        })
    })
}

/// Returns the eigenvalues of `symmetric` in descending order.
pub(crate) fn compute_eigenvalues(symmetric: &Matrix, job: &Job) -> Result<Vec<f64>> {
    check_available_memory(2 * symmetric.values().len());
    run_interruptibly(Matrix::from_view(&symmetric.view()), job, |symmetric| {
        let values = symmetric
            .faer()
            .self_adjoint_eigenvalues(Side::Lower)
            .map_err(|_| build_convergence_error(&symmetric))?;
        Ok(values.into_iter().rev().collect())
    })
}

/// `Y · right`, for complete `y` and a `right` with too many columns for the kernels in
/// [`super::products`].
pub(crate) fn multiply_matrices(y: &View, right: &Matrix, job: &Job) -> Result<Matrix> {
    Matrix::from_row_bands(y.nrows(), right.ncols(), TILE_HEIGHT, job, |rows| {
        let mut band = Matrix::zeros(rows.len(), right.ncols());
        let tile = Matrix::from_view(&y.slice_rows(rows));
        matmul(band.faer_mut(), Accum::Replace, tile.faer(), right.faer(), 1.0, Par::Seq);
        Ok(band)
    })
}

/// The first `rank` singular vectors of complete `y`.
pub fn compute_svd(y: &View, rank: usize, job: &Job) -> Result<Svd> {
    let (m, n) = (y.nrows(), y.ncols());
    check_count("rank", rank, 1..=m.min(n))?;
    if m > 2 * n {
        let Eigen { values, vectors } = compute_eigen(compute_gram(y, job)?, job)?;
        // The Gram matrix has the squared condition number of `y`, so it loses twice as many
        // significant digits.
        if values[rank - 1] > 1e-7 * values[0] {
            let d: Vec<f64> = values.iter().map(|value| value.max(0.0).sqrt()).collect();
            let u = multiply_matrices(
                y,
                &Matrix::from_fn(n, rank, |i, j| vectors[(i, j)] / d[j]),
                job,
            )?;
            return Ok(Svd { d, u, v: Matrix::from_fn(n, rank, |i, j| vectors[(i, j)]) });
        }
    }
    let matrix = Matrix::from_view(y);
    check_available_memory(4 * m * n + 8 * m.min(n).pow(2));
    run_interruptibly(matrix, job, move |matrix| {
        let decomposition =
            matrix.faer().thin_svd().map_err(|_| build_convergence_error(&matrix))?;
        Ok(Svd {
            d: (0..m.min(n)).map(|j| decomposition.S()[j]).collect(),
            u: Matrix::from_fn(m, rank, |i, j| decomposition.U()[(i, j)]),
            v: Matrix::from_fn(n, rank, |i, j| decomposition.V()[(i, j)]),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::products::compute_cross_product;
    use crate::testing::{assert_close, build_seeded_config, draw_uniform};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(build_seeded_config(60))]

        #[test]
        fn svd_factors_are_orthonormal_and_reconstruct_the_matrix(
            m in 1..40usize,
            n in 1..12usize,
            seed: u64,
        ) {
            let (y, rank) = (draw_uniform(m, n, seed), m.min(n));
            let Svd { d, u, v } = compute_svd(&y.view(), rank, &Job::default()).unwrap();
            let reconstructed =
                Matrix::from_fn(m, n, |i, j| (0..rank).map(|r| u[(i, r)] * d[r] * v[(j, r)]).sum());
            assert_close(reconstructed.values(), y.values(), 1e-9);
            assert_close(
                compute_cross_product(&u, &u).values(),
                Matrix::identity(rank).values(),
                1e-9,
            );
            prop_assert!(d.is_sorted_by(|a, b| a >= b));
        }
    }
}
