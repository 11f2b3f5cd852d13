//! The reference-free EWAS of Houseman et al. (2014): the coefficients minus their projection on
//! the leading singular vectors of the concatenated coefficients and residuals.

use super::{LinearModel, Scale, regress_rows};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::decomposition::compute_eigen;
use crate::algebra::distances::compute_filtered_gram;
use crate::algebra::products::{add_row_products, compute_cross_product};
use crate::algebra::simd::{add_scaled, run_vectorized};
use crate::error::{check_count, check_length};
use crate::{Job, Matrix, Result, View};

/// A fitted latent variable model. The rows of CpGs with too few observed samples are NaN.
#[derive(Debug, Clone)]
pub struct LatentFit {
    /// CpG × covariate matrices of the coefficients before and after adjustment.
    pub unadjusted: Matrix,
    pub adjusted: Matrix,
    pub sigma: Vec<f64>,
    /// A CpG × latent variable matrix of loadings.
    pub loadings: Matrix,
    /// The right singular vectors: one column per latent variable, and one row per covariate
    /// followed by one row per sample.
    pub factors: Matrix,
    pub singular_values: Vec<f64>,
}

/// Fits `k` latent variables to `y`. `model` must have a contrast for each column of `design`.
pub fn fit_latent(
    y: &View,
    design: &Matrix,
    model: &LinearModel,
    k: usize,
    job: &Job,
) -> Result<LatentFit> {
    y.validate(job)?;
    let mut joint = Matrix::zeros(y.nrows(), design.ncols() + y.ncols());
    (0..y.ncols()).for_each(|j| joint.column_mut(design.ncols() + j).copy_from_slice(y.column(j)));
    fit_latent_in_place(&mut joint, design, model, k, job)
}

/// As [`fit_latent`], in place. On entry, `joint` holds one unused column for each covariate,
/// followed by the data. On return, it holds the coefficients and the residuals.
pub(super) fn fit_latent_in_place(
    joint: &mut Matrix,
    design: &Matrix,
    model: &LinearModel,
    k: usize,
    job: &Job,
) -> Result<LatentFit> {
    let (m, n, p) = (joint.nrows(), design.nrows(), design.ncols());
    check_length("design.nrows", n, joint.ncols() - p)?;
    check_count("k", k, 0..=n)?;
    let fits =
        regress_rows(&joint.view().select_columns(&(p..p + n).collect::<Vec<_>>()), model, job)?;
    let unadjusted = Matrix::from_view(&fits.estimates());
    check_length("contrasts.ncols", unadjusted.ncols(), p)?;
    let (coefficients, residuals) = joint.values_mut().split_at_mut(m * p);
    coefficients.copy_from_slice(unadjusted.values());
    job.map(residuals.chunks_mut(m.max(1)).enumerate(), |(j, column)| {
        run_vectorized(
            #[inline(always)]
            || (0..p).for_each(|c| add_scaled(column, -design[(j, c)], unadjusted.column(c))),
        );
        Ok(())
    })?;

    let is_complete =
        |i: usize| fits.df()[i] == (n - p) as f64 && (0..p).all(|c| !unadjusted[(i, c)].is_nan());
    let complete: Vec<f64> = (0..m).map(|i| f64::from(is_complete(i))).collect();
    let gram = compute_filtered_gram(
        &joint.view(),
        &complete,
        |value, keep| if keep > 0.0 { value } else { 0.0 },
        job,
    )?;
    let decomposition = compute_eigen(gram, job)?;
    let rank = (p + n).min(complete.iter().sum::<f64>() as usize);
    let factors = Matrix::from_fn(p + n, k, |i, j| decomposition.vectors[(i, j)]);
    let min_eigenvalue = 1e-14 * decomposition.values[0];
    let singular_values = decomposition.values[..rank]
        .iter()
        .map(|&v| if v > min_eigenvalue { v.sqrt() } else { 0.0 });

    let factor_model = LinearModel::new(factors.clone(), Matrix::identity(k), 0, Scale::Identity)?;
    let loadings = Matrix::from_view(&regress_rows(&joint.view(), &factor_model, job)?.estimates());
    Ok(LatentFit {
        adjusted: compute_residuals(&unadjusted, &loadings),
        sigma: (0..m).map(|i| (fits.rss()[i] / fits.df()[i]).sqrt()).collect(),
        singular_values: singular_values.collect(),
        unadjusted,
        loadings,
        factors,
    })
}

/// The residuals of `coefficients` regressed on `loadings`, over the rows that are complete in
/// both.
fn compute_residuals(coefficients: &Matrix, loadings: &Matrix) -> Matrix {
    let (m, k, p) = (loadings.nrows(), loadings.ncols(), coefficients.ncols());
    let is_usable = |i: usize| {
        [coefficients, loadings].iter().all(|x| (0..x.ncols()).all(|j| !x[(i, j)].is_nan()))
    };
    let usable: Vec<bool> = (0..m).map(is_usable).collect();
    let basis = Matrix::from_fn(m, k, |i, j| if usable[i] { loadings[(i, j)] } else { 0.0 });
    let (factor, mut slopes) = (
        Cholesky::from_gram(&compute_cross_product(&basis, &basis)),
        compute_cross_product(&basis, coefficients),
    );
    (0..p).for_each(|c| factor.solve(slopes.column_mut(c)));
    let mut residuals =
        Matrix::from_fn(m, p, |i, c| if usable[i] { coefficients[(i, c)] } else { f64::NAN });
    add_row_products(
        &mut residuals,
        &basis.columns(),
        Matrix::from_fn(p, k, |c, j| -slopes[(j, c)]).values(),
    );
    residuals
}
