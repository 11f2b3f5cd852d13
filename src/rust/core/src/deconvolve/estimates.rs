//! Applies an estimator to every sample in parallel, and collects the results.

use super::estimator::Estimator;
use super::method::DeconvolutionMethod;
use super::regression::ResidualSummary;
use super::sample::{SampleData, Samples};
use super::separation::SeparationBaseline;
use super::status::{Convergence, FitStatus};
use crate::algebra::gram::Basis;
use crate::job::partition_range;
use crate::{Job, Matrix, Result, check_length};
use std::ops::Range;

/// The results of `deconvolve()`. Each field has one row or element per sample. Values are NaN for
/// a sample with no estimate.
#[derive(Debug, Clone)]
pub struct Estimates {
    pub proportions: Matrix,
    pub statuses: Vec<FitStatus>,
    /// The number of observed CpGs.
    pub cpg_counts: Vec<usize>,
    /// The RMS standard error of the reported types under unit noise variance at the observed CpGs.
    pub unit_errors: Vec<f64>,
    /// The residual summaries; empty for `Diagnostics::None`.
    pub residuals: Vec<ResidualSummary>,
    /// The variance of each reported type due to independent per-CpG noise. It has no columns for
    /// `Diagnostics::None`.
    pub variances: Matrix,
    /// One column per entry of the covariance matrix; computed only for `Diagnostics::Covariances`.
    pub covariances: Matrix,
}

/// The diagnostics to compute with the estimates. Each level includes the preceding levels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Diagnostics {
    None,
    /// Variances and the residual summary.
    Variances,
    Covariances,
}

/// A library restricted to the CpGs present in the data.
#[derive(Debug, Clone)]
pub struct Reference {
    pub means: Matrix,
    /// The unrestricted library, if some of its CpGs are absent from the data.
    pub full_means: Option<Matrix>,
    /// The aggregation matrix: each column has the library types' weights in one reported type.
    pub sums: Matrix,
}

/// Estimates the cell type proportions of each of `samples` independently, by fitting `reference`
/// with `method`.
pub fn deconvolve(
    samples: &Samples,
    reference: Reference,
    method: &DeconvolutionMethod,
    diagnostics: Diagnostics,
    job: &Job,
) -> Result<Estimates> {
    let Reference { means, full_means, sums } = reference;
    samples.check_dimensions(means.nrows())?;
    let (types, full_types) = (Basis::new(means), full_means.map(Basis::new));
    let (k, full_types) = (types.column_count(), full_types.as_ref().unwrap_or(&types));
    check_length("sums.nrows", sums.nrows(), k)?;
    check_length("full_means.ncols", full_types.column_count(), k)?;
    let baseline = SeparationBaseline::new(full_types, &sums);
    let complete_separation = baseline.compare_subset(&types.gram, types.len());
    let has_diagnostics = diagnostics >= Diagnostics::Variances;
    let variance_count = if has_diagnostics { sums.ncols() } else { 0 };
    let covariance_count =
        if diagnostics == Diagnostics::Covariances { sums.ncols().pow(2) } else { 0 };
    let estimate_columns = |prepared: &dyn Estimator, columns: Range<usize>| {
        let (mut estimator, mut partial_gram) = (prepared.clone_boxed(), types.gram.clone());
        let (mut gathered, mut missing, mut x) = (vec![], vec![], vec![0.0; k]);
        let mut chunk = Estimates {
            proportions: Matrix::filled(columns.len(), k, f64::NAN),
            statuses: vec![Convergence::TooFewCpgs.into(); columns.len()],
            cpg_counts: vec![],
            unit_errors: vec![],
            residuals: vec![],
            variances: Matrix::filled(columns.len(), variance_count, f64::NAN),
            covariances: Matrix::filled(columns.len(), covariance_count, f64::NAN),
        };
        for (s, j) in columns.enumerate() {
            job.check_cancelled()?;
            let values = samples.read_column(j, &mut gathered, &mut missing)?;
            let partial_separation;
            let (gram, separation) = if missing.is_empty() {
                (&types.gram, &complete_separation)
            } else {
                types.compute_gram_excluding_rows(&missing, &mut partial_gram);
                partial_separation =
                    baseline.compare_subset(&partial_gram, values.len() - missing.len());
                (&partial_gram, &partial_separation)
            };
            let coverage = samples.coverage.as_ref().map(|coverage| coverage.column(j));
            let sample = SampleData { values, missing: &missing, coverage, gram };
            chunk.cpg_counts.push(sample.count_observed_rows());
            chunk.unit_errors.push(separation.unit_error);
            if separation.inestimable_types.is_empty() && sample.count_observed_rows() > 0 {
                chunk.statuses[s] = estimator.estimate_proportions(&sample, &mut x)?;
            }
            let has_estimate = chunk.statuses[s].convergence.has_estimate();
            if has_estimate {
                chunk.proportions.set_row(s, &x);
            }
            if has_diagnostics && has_estimate {
                let (residuals, covariance) = estimator.compute_diagnostics(&sample, &x, &sums);
                chunk.residuals.push(residuals);
                (0..variance_count)
                    .for_each(|t| chunk.variances[(s, t)] = covariance[(t, t)].abs());
                chunk.covariances.set_row(s, &covariance.values()[..covariance_count]);
            } else if has_diagnostics {
                chunk.residuals.push(ResidualSummary::MISSING);
            }
        }
        Ok(chunk)
    };
    let chunks = method.run_with_estimator(&types, job, |prepared| {
        job.map(partition_range(samples.betas.ncols(), 1), |columns| {
            estimate_columns(prepared, columns)
        })
    })?;
    Ok(Estimates {
        proportions: Matrix::concat_rows(chunks.iter().map(|chunk| &chunk.proportions), k),
        statuses: chunks.iter().flat_map(|chunk| &chunk.statuses).copied().collect(),
        cpg_counts: chunks.iter().flat_map(|chunk| &chunk.cpg_counts).copied().collect(),
        unit_errors: chunks.iter().flat_map(|chunk| &chunk.unit_errors).copied().collect(),
        residuals: chunks.iter().flat_map(|chunk| &chunk.residuals).copied().collect(),
        variances: Matrix::concat_rows(chunks.iter().map(|chunk| &chunk.variances), variance_count),
        covariances: Matrix::concat_rows(
            chunks.iter().map(|chunk| &chunk.covariances),
            covariance_count,
        ),
    })
}
