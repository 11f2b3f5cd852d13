//! Joins site keys to the closed intervals that contain them.

use super::sorted_keys::{IndexedKey, MAX_KEY_COUNT, sort_keys};
use crate::memory::{extend, prefer_huge_pages, with_capacity};
use crate::{Job, Result, check_count, check_length};
use std::iter::repeat_n;

/// The number of keys after `hint` that `find_partition_point` searches before a full search.
const SEARCH_WINDOW_LENGTH: usize = 16;

/// Returns the key index and the interval index of each match `first[i] <= key <= last[i]`, ordered
/// by interval, key and key index. Intervals may overlap. A NaN key or bound matches nothing.
pub fn find_keys_in_intervals(
    keys: &[f64],
    first: &[f64],
    last: &[f64],
    job: &Job,
) -> Result<(Vec<usize>, Vec<usize>)> {
    check_length("last.len", last.len(), first.len())?;
    check_count("first.len", first.len(), 0..=MAX_KEY_COUNT)?;
    let sorted = sort_keys(keys)?;
    let mut ranges = with_capacity(first.len());
    prefer_huge_pages(ranges.spare_capacity_mut());
    let (mut start, mut match_count) = (0, 0usize);
    for (&first, &last) in first.iter().zip(last) {
        job.check_cancelled()?;
        let mut end = start;
        if first <= last {
            start = find_partition_point(&sorted, start, |key| key < first);
            end = find_partition_point(&sorted, start, |key| key <= last);
        }
        match_count = match_count.saturating_add(end - start);
        ranges.push(start..end);
    }
    let mut key_indices = with_capacity(match_count);
    let mut interval_indices = with_capacity(match_count);
    prefer_huge_pages(key_indices.spare_capacity_mut());
    prefer_huge_pages(interval_indices.spare_capacity_mut());
    for (interval, range) in ranges.into_iter().enumerate() {
        job.check_cancelled()?;
        extend(&mut interval_indices, repeat_n(interval, range.len()));
        extend(&mut key_indices, sorted[range].iter().map(|entry| entry.index()));
    }
    Ok((key_indices, interval_indices))
}

/// Equivalent to `partition_point()`, but O(1) if the result is at most `SEARCH_WINDOW_LENGTH`
/// after `hint`.
fn find_partition_point(
    sorted: &[IndexedKey],
    hint: usize,
    predicate: impl Fn(f64) -> bool,
) -> usize {
    let is_before = |entry: &IndexedKey| predicate(entry.key());
    let end = sorted.len().min(hint + SEARCH_WINDOW_LENGTH);
    if sorted[..hint].last().is_none_or(is_before) && !sorted.get(end).is_some_and(is_before) {
        hint + sorted[hint..end].partition_point(is_before)
    } else {
        sorted.partition_point(is_before)
    }
}
