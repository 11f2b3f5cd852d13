//! Indices of missing values.

use crate::algebra::simd::for_each_match;
use crate::memory::allocate_zeroed;

/// Overwrites `indices` with the indices of the missing `values`.
pub(crate) fn list_missing(values: &[f64], indices: &mut Vec<u32>) {
    indices.clear();
    for_each_match(values, f64::is_nan, |i| indices.push(i as u32));
}

/// The indices of the missing values in each row or column (a line), in compressed sparse format.
#[derive(Debug, Clone, Default)]
pub(crate) struct MissingIndices {
    ends: Vec<usize>,
    indices: Vec<u32>,
}

impl MissingIndices {
    /// Builds the index from `(line, index)` pairs, preserving their order within each line.
    pub fn new(line_count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut ends = vec![0; line_count];
        pairs.clone().for_each(|(line, _)| ends[line as usize] += 1);
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut indices = allocate_zeroed(total);
        for (line, index) in pairs {
            indices[ends[line as usize]] = index;
            ends[line as usize] += 1;
        }
        Self { ends, indices }
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, line: usize) -> &[u32] {
        &self.indices[if line == 0 { 0 } else { self.ends[line - 1] }..self.ends[line]]
    }
}

/// Appends `(row, column)` to `pairs` for each NaN in `values`, the data of `column`.
pub(crate) fn append_missing(values: &[f64], column: usize, pairs: &mut Vec<(u32, u32)>) {
    for_each_match(values, f64::is_nan, |i| pairs.push((i as u32, column as u32)));
}
