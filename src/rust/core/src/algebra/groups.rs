//! Per-group statistics of each row, computed in one pass and used by every selector.

use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::{run_vectorized, zero_if_missing};
use crate::algebra::special::compute_f_tail;
use crate::error::{check_count, check_length};
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result, View};
use std::ops::Range;

/// The sample indices of each cell type.
#[derive(Debug, Clone)]
pub struct Groups {
    pub(crate) members: Vec<Vec<usize>>,
}

impl Groups {
    /// `labels` holds each sample's cell type index. Every index from 0 to the maximum must occur.
    pub fn new(labels: &[usize]) -> Result<Self> {
        let mut members = vec![vec![]; labels.iter().max().map_or(0, |max_label| max_label + 1)];
        labels.iter().enumerate().for_each(|(sample, &label)| members[label].push(sample));
        check_count("labels.len", labels.len(), 1..=usize::MAX)?;
        for group in &members {
            check_count("group.len", group.len(), 1..=usize::MAX)?;
        }
        Ok(Self { members })
    }

    /// One group that contains all `sample_count` samples.
    pub fn new_single(sample_count: usize) -> Result<Self> {
        Self::new(&vec![0; sample_count])
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(crate) fn check_sample_count(&self, betas: &View) -> Result<()> {
        check_length("labels.len", self.members.iter().map(Vec::len).sum(), betas.ncols())
    }
}

/// Statistics of the observed values in one tile of rows, with a column for each group.
pub(crate) struct GroupStatistics {
    pub rows: Range<usize>,
    pub count: Matrix,
    pub mean: Matrix,
    /// The sum of squared deviations from `mean`.
    pub squares: Matrix,
    pub min: Matrix,
    pub max: Matrix,
}

impl GroupStatistics {
    fn new(group_count: usize) -> Self {
        let zeros = Matrix::zeros(TILE_HEIGHT, group_count);
        let (count, mean, squares, min) =
            (zeros.clone(), zeros.clone(), zeros.clone(), zeros.clone());
        Self { rows: 0..0, count, mean, squares, min, max: zeros }
    }

    /// Calls `visit` with the statistics of each tile of `rows`, in order.
    pub fn for_each_tile(
        betas: &View,
        groups: &Groups,
        rows: Range<usize>,
        job: &Job,
        mut visit: impl FnMut(&Self),
    ) -> Result<()> {
        let mut statistics = Self::new(groups.len());
        for rows in split_into_chunks(rows, TILE_HEIGHT) {
            job.check_cancelled()?;
            run_vectorized(
                #[inline(always)]
                || statistics.compute_tile(betas, groups, rows),
            )?;
            visit(&statistics);
        }
        Ok(())
    }

    #[inline(always)]
    fn compute_tile(&mut self, betas: &View, groups: &Groups, rows: Range<usize>) -> Result<()> {
        let n = rows.len();
        for (g, members) in groups.members.iter().enumerate() {
            let count = &mut self.count.column_mut(g)[..n];
            let mean = &mut self.mean.column_mut(g)[..n];
            let squares = &mut self.squares.column_mut(g)[..n];
            let min = &mut self.min.column_mut(g)[..n];
            let max = &mut self.max.column_mut(g)[..n];
            [&mut *count, &mut *mean, &mut *squares].iter_mut().for_each(|sums| sums.fill(0.0));
            min.fill(f64::NAN);
            max.fill(f64::NAN);
            for &j in members {
                let values = &betas.read_column(&rows, j)?.0[..n];
                for i in 0..n {
                    count[i] += if values[i].is_nan() { 0.0 } else { 1.0 };
                    mean[i] += zero_if_missing(values[i]);
                    min[i] = min[i].min(values[i]);
                    max[i] = max[i].max(values[i]);
                }
            }
            // A constant row must have a variance of exactly 0, despite rounding in its sum.
            (0..n)
                .for_each(|i| mean[i] = if min[i] == max[i] { min[i] } else { mean[i] / count[i] });
            for &j in members {
                let values = &betas.column(j)[rows.clone()];
                (0..n).for_each(|i| squares[i] += zero_if_missing((values[i] - mean[i]).powi(2)));
            }
        }
        self.rows = rows;
        Ok(())
    }

    /// Returns each row's `count` and `mean` over all groups, and its `within`-group and
    /// `between`-group sums of squares.
    #[inline(always)]
    pub fn pool_groups(&self) -> PooledStatistics {
        let mut pooled = PooledStatistics {
            count: [0.0; TILE_HEIGHT],
            mean: [0.0; TILE_HEIGHT],
            within: [0.0; TILE_HEIGHT],
            between: [0.0; TILE_HEIGHT],
        };
        for g in 0..self.count.ncols() {
            let (count, mean, squares) = self.get_group_moments(g);
            for i in 0..TILE_HEIGHT {
                pooled.count[i] += count[i];
                pooled.mean[i] += zero_if_missing(count[i] * mean[i]);
                pooled.within[i] += squares[i];
            }
        }
        (0..TILE_HEIGHT).for_each(|i| pooled.mean[i] /= pooled.count[i]);
        for g in 0..self.count.ncols() {
            let (count, mean, _) = self.get_group_moments(g);
            (0..TILE_HEIGHT).for_each(|i| {
                pooled.between[i] += zero_if_missing(count[i] * (mean[i] - pooled.mean[i]).powi(2))
            });
        }
        // A sum of squares below 1e-24 is rounding error in the mean of a constant row.
        pooled.between.iter_mut().for_each(|v| *v = if *v < 1e-24 { 0.0 } else { *v });
        pooled
    }

    /// Writes the columns of a [`RowSummary`] to `table`, starting at `first_row`.
    #[inline(always)]
    fn write_summary(&self, table: &mut Matrix, first_row: usize) {
        let (k, n, pooled) = (self.count.ncols(), self.rows.len(), self.pool_groups());
        let mut write_column = |j: usize, values: &[f64]| {
            table.column_mut(j)[first_row..first_row + n].copy_from_slice(&values[..n])
        };
        let (mut min, mut max, mut df) =
            ([f64::NAN; TILE_HEIGHT], [f64::NAN; TILE_HEIGHT], pooled.count);
        for g in 0..k {
            let ((count, mean, _), (group_min, group_max)) =
                (self.get_group_moments(g), self.get_group_range(g));
            write_column(g, mean);
            for i in 0..TILE_HEIGHT {
                (min[i], max[i]) = (min[i].min(group_min[i]), max[i].max(group_max[i]));
                df[i] -= count[i].min(1.0);
            }
        }
        let variance: [f64; TILE_HEIGHT] = std::array::from_fn(|i| pooled.within[i] / df[i]);
        let f: [f64; TILE_HEIGHT] = std::array::from_fn(|i| pooled.f_statistic(i, k));
        [&pooled.count, &variance, &f, &min, &max]
            .iter()
            .enumerate()
            .for_each(|(j, values)| write_column(k + j, *values));
    }

    #[inline(always)]
    pub fn get_group_range(&self, g: usize) -> (&[f64], &[f64]) {
        (&self.min.column(g)[..TILE_HEIGHT], &self.max.column(g)[..TILE_HEIGHT])
    }

    #[inline(always)]
    pub fn get_group_moments(&self, g: usize) -> (&[f64], &[f64], &[f64]) {
        (
            &self.count.column(g)[..TILE_HEIGHT],
            &self.mean.column(g)[..TILE_HEIGHT],
            &self.squares.column(g)[..TILE_HEIGHT],
        )
    }
}

pub(crate) struct PooledStatistics {
    pub count: [f64; TILE_HEIGHT],
    pub mean: [f64; TILE_HEIGHT],
    pub within: [f64; TILE_HEIGHT],
    pub between: [f64; TILE_HEIGHT],
}

impl PooledStatistics {
    #[inline(always)]
    pub fn f_statistic(&self, i: usize, group_count: usize) -> f64 {
        (self.between[i] / (group_count as f64 - 1.0))
            / (self.within[i] / (self.count[i] - group_count as f64))
    }
}

/// Statistics of each CpG's observed values.
#[derive(Debug, Clone)]
pub struct RowSummary {
    /// Columns: the group means, then the count, variance, F statistic, minimum and maximum.
    table: Matrix,
    group_count: usize,
}

impl RowSummary {
    /// A CpG × group matrix of the mean betas.
    pub fn means(&self) -> View<'_> {
        self.table.view_columns(0, self.group_count)
    }

    pub fn observed_counts(&self) -> &[f64] {
        self.table.column(self.group_count)
    }

    /// The pooled within-group variance.
    pub fn variance(&self) -> &[f64] {
        self.table.column(self.group_count + 1)
    }

    pub fn f_statistic(&self) -> &[f64] {
        self.table.column(self.group_count + 2)
    }

    pub fn minimum(&self) -> &[f64] {
        self.table.column(self.group_count + 3)
    }

    pub fn maximum(&self) -> &[f64] {
        self.table.column(self.group_count + 4)
    }
}

pub fn summarise_rows(betas: &View, groups: &Groups, job: &Job) -> Result<RowSummary> {
    groups.check_sample_count(betas)?;
    let k = groups.len();
    Matrix::from_row_bands(betas.nrows(), k + 5, 2 * TILE_HEIGHT, job, |band| {
        let mut table = Matrix::zeros(band.len(), k + 5);
        GroupStatistics::for_each_tile(betas, groups, band.clone(), job, |tile| {
            run_vectorized(
                #[inline(always)]
                || tile.write_summary(&mut table, tile.rows.start - band.start),
            );
        })?;
        Ok(table)
    })
    .map(|table| RowSummary { table, group_count: k })
}

/// Returns the p-value of each of the F `statistics` for `group_count` groups, given its
/// observation count in `counts`. On a full array, R's `pf()` would take longer than computing the
/// statistics.
pub fn compute_f_tails(
    statistics: &[f64],
    counts: &[f64],
    group_count: usize,
    job: &Job,
) -> Result<Vec<f64>> {
    let compute_tail = |(&f, count): (&f64, &f64)| {
        compute_f_tail(f, group_count as f64 - 1.0, count - group_count as f64)
    };
    let chunks = statistics.chunks(8 * TILE_HEIGHT).zip(counts.chunks(8 * TILE_HEIGHT));
    Ok(job
        .map(chunks, |(statistics, counts)| {
            Ok(statistics.iter().zip(counts).map(compute_tail).collect::<Vec<_>>())
        })?
        .concat())
}
