//! Sorts site keys, which encode a chromosome and a position as one number.

use crate::memory::{prefer_huge_pages, with_capacity};
use crate::{Result, check_count};

/// Maximum number of keys, since indices are returned to callers as 32-bit signed integers.
pub(super) const MAX_KEY_COUNT: usize = i32::MAX as usize;
/// Maximum number of ascending runs to reorder; any remaining keys are treated as unordered.
const MAX_RUN_COUNT: usize = 4096;
const SIGN_BIT: u64 = 1 << 63;

/// A key and its index, packed so that one integer comparison orders by key and then by index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct IndexedKey(u128);

impl IndexedKey {
    fn new(key: f64, index: usize) -> Self {
        // Adding 0 converts -0 to 0.
        let bits = (key + 0.0).to_bits();
        let ordered_bits = if bits & SIGN_BIT == 0 { bits | SIGN_BIT } else { !bits };
        Self(u128::from(ordered_bits) << 64 | index as u128)
    }

    pub(super) fn key(self) -> f64 {
        let bits = (self.0 >> 64) as u64;
        f64::from_bits(if bits & SIGN_BIT == 0 { !bits } else { bits ^ SIGN_BIT })
    }

    pub(super) fn index(self) -> usize {
        self.0 as u64 as usize
    }
}

/// Returns the `keys` that are not NaN in ascending order, with ties in index order.
pub(super) fn sort_keys(keys: &[f64]) -> Result<Vec<IndexedKey>> {
    check_count("keys.len", keys.len(), 0..=MAX_KEY_COUNT)?;
    // Input is usually sorted within each chromosome, so ordering the ascending runs by first key
    // yields a sorted vector, which `sort_unstable()` detects in linear time.
    let mut runs = Vec::new();
    let mut start = 0;
    for run in keys.chunk_by(|a, b| a <= b || (a.is_nan() && b.is_nan())).take(MAX_RUN_COUNT) {
        runs.push(start..start + run.len());
        start += run.len();
    }
    runs.sort_unstable_by_key(|run| IndexedKey::new(keys[run.start], run.start));
    runs.push(start..keys.len());
    let mut sorted = with_capacity(keys.len());
    prefer_huge_pages(sorted.spare_capacity_mut());
    for run in runs {
        let indices = run.filter(|&index| !keys[index].is_nan());
        sorted.extend(indices.map(|index| IndexedKey::new(keys[index], index)));
    }
    sorted.sort_unstable();
    Ok(sorted)
}
