//! Merges the rows of one CpG, such as those of its two strands.

use crate::memory::{extend, push};

/// Returns whether `field` denotes the reverse strand: `-`, methylKit's `R`, or the reference base
/// `G` of CGmap and biscuit.
pub fn is_reverse_strand(field: &[u8]) -> bool {
    matches!(field, b"-" | b"R" | b"G")
}

/// Combines one site's row-major values into a zeroed output row. Returns `false` to drop the site.
pub type CombineRows = fn(&[f64], &mut [f64]) -> bool;

pub fn sum_rows(rows: &[f64], output: &mut [f64]) -> bool {
    for row in rows.chunks_exact(output.len()) {
        output.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    true
}

/// Sorts the row-major `values` by `get_key` and combines the rows that share a key. Returns the
/// index of each site's first row, and the sites' values.
pub fn merge_sites<K: Ord>(
    get_key: impl Fn(usize) -> K,
    values: &[f64],
    [input_width, output_width]: [usize; 2],
    combine: CombineRows,
) -> (Vec<usize>, Vec<f64>) {
    let (mut order, mut first_rows, mut merged, mut group) = (vec![], vec![], vec![], vec![]);
    extend(&mut order, 0..values.len() / input_width);
    order.sort_unstable_by_key(|&row| (get_key(row), row));
    let mut output = vec![0.0; output_width];
    for rows in order.chunk_by(|&a, &b| get_key(a) == get_key(b)) {
        group.clear();
        output.fill(0.0);
        for row in rows {
            extend(&mut group, values[row * input_width..][..input_width].iter().copied());
        }
        if combine(&group, &mut output) {
            push(&mut first_rows, rows[0]);
            extend(&mut merged, output.iter().copied());
        }
    }
    (first_rows, merged)
}
