//! Seeded inputs and comparisons for the unit tests.

use crate::Matrix;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn build_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn draw_uniform(nrows: usize, ncols: usize, seed: u64) -> Matrix {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Matrix::from_fn(nrows, ncols, |_, _| rng.random())
}

/// Replaces each of `values` with NaN with probability `fraction`.
pub fn insert_missing(values: Matrix, fraction: f64, seed: u64) -> Matrix {
    let draws = draw_uniform(values.nrows(), values.ncols(), seed.wrapping_add(99));
    Matrix::from_fn(values.nrows(), values.ncols(), |i, j| {
        if draws[(i, j)] < fraction { f64::NAN } else { values[(i, j)] }
    })
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (i, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance, "at {i}: {a} is not {e}");
    }
}

/// Draws an `nrows` by `ncols` matrix of independent standard normal values.
pub fn draw_normal(nrows: usize, ncols: usize, seed: u64) -> Matrix {
    let (radius, angle) = (draw_uniform(nrows, ncols, seed), draw_uniform(nrows, ncols, !seed));
    Matrix::from_fn(nrows, ncols, |i, j| {
        (-2.0 * (1.0 - radius[(i, j)]).ln()).sqrt() * (std::f64::consts::TAU * angle[(i, j)]).cos()
    })
}

/// Reference least-squares fit to the non-NaN `response` by faer's QR, which shares no code with
/// the kernels. Returns the coefficients and the residual sum of squares.
pub fn solve_least_squares(design: &Matrix, response: &[f64]) -> (Vec<f64>, f64) {
    use faer::linalg::solvers::SolveLstsq;
    let rows: Vec<usize> = (0..response.len()).filter(|&i| !response[i].is_nan()).collect();
    let x = faer::Mat::from_fn(rows.len(), design.ncols(), |i, j| design[(rows[i], j)]);
    let values = faer::Mat::from_fn(rows.len(), 1, |i, _| response[rows[i]]);
    let coefficients = x.qr().solve_lstsq(&values);
    let squares = (&values - &x * &coefficients).squared_norm_l2();
    (coefficients.col(0).iter().copied().collect(), squares)
}

/// A file in a new temporary directory. Both are deleted on drop.
pub(crate) struct TemporaryFile {
    path: std::path::PathBuf,
    _directory: tempfile::TempDir,
}

impl TemporaryFile {
    pub fn new(content: &[u8]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("sample.txt");
        std::fs::write(&path, content).unwrap();
        Self { path, _directory: directory }
    }

    pub fn as_source(&self) -> crate::io::Source<'_> {
        crate::io::Source::for_text_file(&self.path)
    }
}
