//! Column-major matrices: borrowed views of the caller's data, and owned matrices.

use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::{self, RangeScan, prefetch};
use crate::job::{partition_range, split_into_chunks};
use crate::memory::{allocate_zeroed, with_capacity};
use crate::{Error, Job, Result, check_indices, check_length};
use faer::{MatMut, MatRef};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut, Range};

/// Borrowed columns of equal length, CpGs in rows, with NaN for a missing value. Selecting or
/// duplicating columns copies no values.
#[derive(Debug, Clone)]
pub struct View<'a> {
    columns: Vec<&'a [f64]>,
    nrows: usize,
    limits: (f64, f64),
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f64], nrows: usize, ncols: usize) -> Self {
        let columns = (0..ncols).map(|j| &values[j * nrows..][..nrows]).collect();
        Self { columns, nrows, limits: (f64::MIN, f64::MAX) }
    }

    /// Sets the valid range to `lower..=upper`. Kernels check each value as they read it, without
    /// an extra pass.
    pub fn with_limits(self, lower: f64, upper: f64) -> Self {
        Self { limits: (lower, upper), ..self }
    }

    pub fn select_columns(&self, columns: &[usize]) -> Self {
        Self { columns: columns.iter().map(|&j| self.columns[j]).collect(), ..*self }
    }

    /// Removes the duplicate columns that [`Self::select_columns`] created. Also returns each
    /// original column's index in the deduplicated view.
    pub(crate) fn deduplicate_columns(&self) -> (Self, Vec<usize>) {
        let (mut seen, mut kept) = (FxHashMap::default(), vec![]);
        let assign_index = |(j, column): (usize, &&[f64])| {
            *seen.entry(column.as_ptr()).or_insert_with(|| {
                kept.push(j);
                kept.len() - 1
            })
        };
        let indices = self.columns.iter().enumerate().map(assign_index).collect();
        (self.select_columns(&kept), indices)
    }

    pub(crate) fn slice_rows(&self, rows: Range<usize>) -> Self {
        Self { nrows: rows.len(), columns: self.slice_columns(rows), ..*self }
    }

    pub fn nrows(&self) -> usize {
        self.nrows
    }

    pub fn ncols(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, j: usize) -> &'a [f64] {
        self.columns[j]
    }

    /// Returns the slice `rows` of each column.
    pub(crate) fn slice_columns(&self, rows: Range<usize>) -> Vec<&'a [f64]> {
        self.columns.iter().map(|column| &column[rows.clone()]).collect()
    }

    /// Checks `values` from `column` against the limits, and returns whether any is missing.
    /// `get_row` maps an index in `values` to its row.
    pub(crate) fn check_range(
        &self,
        values: &[f64],
        column: usize,
        get_row: impl Fn(usize) -> usize,
    ) -> Result<bool> {
        let (lower, upper) = self.limits;
        let RangeScan { has_out_of_range, has_missing } = simd::scan_range(values, lower, upper);
        match has_out_of_range
            .then(|| values.iter().position(|&v| v < lower || v > upper))
            .flatten()
        {
            Some(i) => Err(Error::OutOfRange { row: get_row(i), column, value: values[i] }),
            None => Ok(has_missing),
        }
    }

    /// Returns the range-checked slice `rows` of `column`, and whether it has a missing value.
    pub(crate) fn read_column(
        &self,
        rows: &Range<usize>,
        column: usize,
    ) -> Result<(&'a [f64], bool)> {
        // A tile is read column by column, so prefetch the next column.
        if let Some(next) = self.columns.get(column + 1).filter(|_| rows.len() <= TILE_HEIGHT) {
            rows.clone().step_by(8).for_each(|i| prefetch(next.as_ptr(), i));
        }
        let values = &self.columns[column][rows.clone()];
        Ok((values, self.check_range(values, column, |i| rows.start + i)?))
    }

    /// Checks every value against `limits`, and returns each column's non-missing count.
    pub fn validate(&self, job: &Job) -> Result<Vec<usize>> {
        let count_observed = |j| {
            let (values, has_missing) = self.read_column(&(0..self.nrows), j)?;
            let count_values = || values.iter().filter(|v| !v.is_nan()).count();
            Ok(if has_missing { simd::run_vectorized(count_values) } else { values.len() })
        };
        Ok(job
            .map(partition_range(self.ncols(), 1), |partition| {
                partition.map(count_observed).collect::<Result<Vec<_>>>()
            })?
            .concat())
    }

    /// Copies `rows` of every column to `output`, in column-major order.
    pub fn gather_rows(&self, rows: &[usize], output: &mut [f64], job: &Job) -> Result<()> {
        check_indices("rows", rows, self.nrows)?;
        check_length("output.len", output.len(), rows.len() * self.ncols())?;
        let columns_per_task = self.ncols().div_ceil(32).max(1);
        let chunks = output
            .chunks_mut(columns_per_task * rows.len().max(1))
            .zip(self.columns.chunks(columns_per_task));
        job.map(chunks, |(output, columns)| {
            for (output, column) in output.chunks_mut(rows.len()).zip(columns) {
                output.iter_mut().zip(rows).for_each(|(target, &i)| *target = column[i]);
            }
            Ok(())
        })
        .map(drop)
    }
}

/// An owned column-major matrix.
#[derive(Debug, PartialEq, Default)]
pub struct Matrix {
    values: Vec<f64>,
    nrows: usize,
    ncols: usize,
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        Self::from_slices([self.values()], self.nrows, self.ncols)
    }
}

impl Matrix {
    /// Concatenates `slices` into the column-major values.
    fn from_slices<'a>(
        slices: impl IntoIterator<Item = &'a [f64]>,
        nrows: usize,
        ncols: usize,
    ) -> Self {
        let mut values = with_capacity(nrows * ncols);
        slices.into_iter().for_each(|slice| values.extend_from_slice(slice));
        Self { values, nrows, ncols }
    }

    pub fn filled(nrows: usize, ncols: usize, value: f64) -> Self {
        Self::from_fn(nrows, ncols, |_, _| value)
    }

    pub fn zeros(nrows: usize, ncols: usize) -> Self {
        Self { values: allocate_zeroed(nrows * ncols), nrows, ncols }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |i, j| f64::from(i == j))
    }

    pub fn from_fn(nrows: usize, ncols: usize, mut f: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = with_capacity(nrows * ncols);
        for j in 0..ncols {
            values.extend((0..nrows).map(|i| f(i, j)));
        }
        Self { values, nrows, ncols }
    }

    /// Copies `columns`, which must not be empty, into a matrix.
    pub(crate) fn from_columns(columns: &[&[f64]]) -> Self {
        Self::from_slices(columns.iter().copied(), columns[0].len(), columns.len())
    }

    pub fn from_view(view: &View) -> Self {
        Self::from_slices(view.columns.iter().copied(), view.nrows, view.ncols())
    }

    /// Concatenates `matrices`, which each have `ncols` columns, vertically.
    pub(crate) fn concat_rows<'a>(
        matrices: impl Iterator<Item = &'a Self> + Clone,
        ncols: usize,
    ) -> Self {
        let slices = (0..ncols).flat_map(|j| matrices.clone().map(move |matrix| matrix.column(j)));
        Self::from_slices(slices, matrices.clone().map(Self::nrows).sum(), ncols)
    }

    /// Builds a matrix in parallel by calling `compute_band` on ranges of `height` rows. Each band
    /// is copied while it is in the cache, because the page faults on newly allocated memory cost
    /// more than most of the arithmetic.
    pub(crate) fn from_row_bands(
        nrows: usize,
        ncols: usize,
        height: usize,
        job: &Job,
        compute_band: impl Fn(Range<usize>) -> Result<Self> + Sync,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(nrows, ncols);
        let mut columns: Vec<_> =
            matrix.values.chunks_mut(nrows.max(1)).map(|c| c.chunks_mut(height)).collect();
        let targets = split_into_chunks(0..nrows, height)
            .map(|rows| (rows, columns.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
        job.map(targets, |(rows, targets)| {
            let band = compute_band(rows)?;
            targets
                .into_iter()
                .enumerate()
                .for_each(|(j, target)| target.copy_from_slice(band.column(j)));
            Ok(())
        })?;
        Ok(matrix)
    }

    pub fn nrows(&self) -> usize {
        self.nrows
    }

    pub fn ncols(&self) -> usize {
        self.ncols
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// A view of `count` consecutive columns, starting at index `first`.
    pub(crate) fn view_columns(&self, first: usize, count: usize) -> View<'_> {
        View::new(&self.values[first * self.nrows..], self.nrows, count)
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    pub fn view(&self) -> View<'_> {
        View::new(&self.values, self.nrows, self.ncols)
    }

    #[inline(always)]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.values[j * self.nrows..][..self.nrows]
    }

    pub(crate) fn columns(&self) -> Vec<&[f64]> {
        self.view().columns
    }

    #[inline(always)]
    pub(crate) fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.values[j * self.nrows..][..self.nrows]
    }

    #[inline(always)]
    pub(crate) fn copy_row(&self, i: usize, output: &mut [f64]) {
        output.iter_mut().enumerate().for_each(|(j, value)| *value = self[(i, j)]);
    }

    #[inline(always)]
    pub(crate) fn set_row(&mut self, i: usize, row: &[f64]) {
        row.iter().enumerate().for_each(|(j, &value)| self[(i, j)] = value);
    }

    /// Appends the columns of `other`, which must have the same row count.
    pub(crate) fn concat_columns(&self, other: &Self) -> Self {
        Self::from_slices([self.values(), other.values()], self.nrows, self.ncols + other.ncols)
    }

    pub fn transpose(&self) -> Self {
        Self::from_fn(self.ncols, self.nrows, |i, j| self[(j, i)])
    }

    /// Adds `scale` times `other`, which must have the same dimensions.
    pub(crate) fn add_scaled(&mut self, scale: f64, other: &Self) {
        simd::add_scaled(&mut self.values, scale, &other.values);
    }

    pub(crate) fn faer(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.nrows, self.ncols)
    }

    pub(crate) fn faer_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.nrows, self.ncols)
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.values[j * self.nrows + i]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.values[j * self.nrows + i]
    }
}
