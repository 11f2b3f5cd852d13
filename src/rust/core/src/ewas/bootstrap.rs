//! The residual bootstrap of the latent variable model.

use super::LinearModel;
use super::latent::fit_latent_in_place;
use crate::algebra::simd::{add_scaled, run_vectorized};
use crate::{Job, Matrix, Result, View, check_count, check_indices, check_length};

/// Writes the binomial standard deviation at each fitted value to `dispersion`, and each residual
/// divided by it to `residuals`. Both are column-major.
pub fn scale_residuals(
    y: &View,
    coefficients: &View,
    design: &Matrix,
    [dispersion, residuals]: [&mut [f64]; 2],
    job: &Job,
) -> Result<()> {
    /// The variance floor: the Bernoulli variance at a mean of 1e-5.
    const MIN_VARIANCE: f64 = 1e-5 * (1.0 - 1e-5);
    let (m, p) = (y.nrows(), design.ncols());

    check_length("coefficients.nrows", coefficients.nrows(), m)?;
    check_length("coefficients.ncols", coefficients.ncols(), p)?;
    check_length("design.nrows", design.nrows(), y.ncols())?;
    let columns = dispersion.chunks_mut(m.max(1)).zip(residuals.chunks_mut(m.max(1)));
    job.map(columns.enumerate(), |(j, (dispersion, residuals))| {
        residuals.fill(0.0);
        (0..p).for_each(|c| add_scaled(residuals, design[(j, c)], coefficients.column(c)));
        for ((deviation, residual), value) in dispersion.iter_mut().zip(residuals).zip(y.column(j))
        {
            let (fitted, variance) = (*residual, *residual * (1.0 - *residual));
            *deviation = if variance < MIN_VARIANCE { MIN_VARIANCE } else { variance }.sqrt();
            *residual = (value - fitted) / *deviation;
        }
        Ok(())
    })
    .map(drop)
}

/// The terms of a fitted model from which a data set with resampled residuals is generated.
#[derive(Debug, Clone)]
pub struct ResamplingModel<'a> {
    pub coefficients: View<'a>,
    pub dispersion: View<'a>,
    pub residuals: View<'a>,
}

/// Writes to `output`, in column-major order, the data set whose sample `j` has the residuals of
/// sample `draw[j]`.
pub fn resample_residuals(
    resampling: &ResamplingModel,
    design: &Matrix,
    draw: &[usize],
    output: &mut [f64],
    job: &Job,
) -> Result<()> {
    let (m, n, p) = (resampling.coefficients.nrows(), design.nrows(), design.ncols());

    check_length("dispersion.nrows", resampling.dispersion.nrows(), m)?;
    check_length("dispersion.ncols", resampling.dispersion.ncols(), n)?;
    check_length("residuals.nrows", resampling.residuals.nrows(), m)?;
    check_length("residuals.ncols", resampling.residuals.ncols(), n)?;
    check_length("coefficients.ncols", resampling.coefficients.ncols(), p)?;
    check_length("draw.len", draw.len(), n)?;
    check_indices("draw", draw, n)?;
    job.map(output.chunks_mut(m.max(1)).zip(draw).enumerate(), |(j, (column, &source_column))| {
        let noise =
            resampling.dispersion.column(j).iter().zip(resampling.residuals.column(source_column));
        run_vectorized(
            #[inline(always)]
            || {
                column.iter_mut().zip(noise).for_each(|(y, (d, e))| *y = d * e);
                (0..p).for_each(|c| {
                    add_scaled(column, design[(j, c)], resampling.coefficients.column(c))
                });
            },
        );
        Ok(())
    })
    .map(drop)
}

/// Writes to `output`, for each of the `draws`, the adjusted and then the unadjusted coefficients.
pub fn bootstrap_latent(
    resampling: &ResamplingModel,
    design: &Matrix,
    model: &LinearModel,
    k: usize,
    draws: &[Vec<usize>],
    output: &mut [f64],
    job: &Job,
) -> Result<()> {
    let (m, n, p) = (resampling.coefficients.nrows(), design.nrows(), design.ncols());
    check_count("coefficients.nrows", m, 1..=usize::MAX)?;
    check_count("design.ncols", p, 1..=usize::MAX)?;
    check_length("output.len", output.len(), 2 * m * p * draws.len())?;
    // Each task reuses one matrix the size of the data, so there is one task per thread.
    let draws_per_task = draws.len().div_ceil(job.thread_count()).max(1);
    job.map(
        draws.chunks(draws_per_task).zip(output.chunks_mut(2 * m * p * draws_per_task)),
        |(draws, output)| {
            let mut joint = Matrix::zeros(m, p + n);
            for (draw, output) in draws.iter().zip(output.chunks_mut(2 * m * p)) {
                resample_residuals(
                    resampling,
                    design,
                    draw,
                    &mut joint.values_mut()[m * p..],
                    job,
                )?;
                let fit = fit_latent_in_place(&mut joint, design, model, k, job)?;
                output[..m * p].copy_from_slice(fit.adjusted.values());
                output[m * p..].copy_from_slice(fit.unadjusted.values());
                job.record_step()?;
            }
            Ok(())
        },
    )
    .map(drop)
}
