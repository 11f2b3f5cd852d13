//! Outlier scores: the residuals of each sample regressed on other samples.

use super::impute::with_imputed_values;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::products::{
    add_complete_column_products, add_complete_row_products, compute_cross_product,
};
use crate::algebra::select_nth_magnitude;
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result, View, check_count, check_indices};

/// The quantile of the absolute residuals that is used as the score. A rare cell type has large
/// residuals only at its markers, and a failed array at nearly every CpG.
const QUANTILE: f64 = 0.6;
/// The ridge penalty, which keeps the coefficients finite if `basis` has identical samples.
const RIDGE: f64 = 1e-6;

/// Returns, for each column of `y`, the `QUANTILE` of its absolute residuals when regressed on the
/// other columns in `basis`. It is NaN for a column with no observed value.
pub fn compute_residual_quantiles(y: &View, basis: &[usize], job: &Job) -> Result<Vec<f64>> {
    check_count("basis.len", basis.len(), 1..=usize::MAX)?;
    check_indices("basis", basis, y.ncols())?;
    with_imputed_values(y, job, |imputed| {
        let (row_count, k) = (y.nrows(), basis.len());
        let basis_columns = Matrix::from_view(&imputed.select_columns(basis));
        // A heavily weighted pseudo-CpG with a beta of 1 in every sample is a soft sum-to-one
        // constraint on the slopes.
        let constraint_weight = row_count as f64;
        let mut gram = Matrix::filled(k, k, constraint_weight);
        gram.add_scaled(1.0, &compute_cross_product(&basis_columns, &basis_columns));
        gram.add_scaled(RIDGE * row_count as f64, &Matrix::identity(k));
        let inverse = Cholesky::from_gram(&gram).compute_inverse();
        // Chunks of 12 samples fill the register blocks of the product kernels.
        let quantiles = job.map(split_into_chunks(0..y.ncols(), 12), |samples| {
            let columns: Vec<_> = samples.clone().map(|j| imputed.column(j)).collect();
            let mut products = Matrix::filled(k, samples.len(), constraint_weight);
            add_complete_column_products(products.values_mut(), &basis_columns.columns(), &columns);
            let mut slopes = compute_cross_product(&products, &inverse);
            for (s, j) in samples.clone().enumerate() {
                if let Some(basis_index) = basis.iter().position(|&member| member == j) {
                    (0..k).for_each(|i| {
                        slopes[(s, i)] =
                            -inverse[(i, basis_index)] / inverse[(basis_index, basis_index)]
                    });
                    slopes[(s, basis_index)] = 0.0;
                }
            }
            let mut fitted = Matrix::zeros(row_count, samples.len());
            add_complete_row_products(&mut fitted, &basis_columns.columns(), slopes.values());
            let compute_score = |(j, fitted)| compute_residual_quantile(y.column(j), fitted);
            Ok(samples.zip(fitted.columns()).map(compute_score).collect::<Vec<_>>())
        })?;
        Ok(quantiles.concat())
    })
}

fn compute_residual_quantile(values: &[f64], fitted: &[f64]) -> f64 {
    let mut magnitudes: Vec<f64> =
        values.iter().zip(fitted).map(|(y, fit)| (y - fit).abs()).collect();
    magnitudes.retain(|magnitude| !magnitude.is_nan());
    let index = (QUANTILE * magnitudes.len() as f64) as usize;
    if magnitudes.is_empty() { f64::NAN } else { select_nth_magnitude(&mut magnitudes, index).0 }
}
