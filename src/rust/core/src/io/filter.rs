//! The row filter, which selects lines by CpG ID or position before they are parsed.

use crate::genome::{IntervalCursor, IntervalIndex, ProbeId};
use rustc_hash::FxHashSet;

/// The indices of the columns that identify a row's CpG.
#[derive(Debug, Clone, Copy)]
pub enum Key {
    Id(usize),
    Site { chromosome: usize, start: usize },
}

pub struct RowFilter<'a> {
    /// The requested probe IDs, without EPICv2 suffixes.
    pub ids: FxHashSet<ProbeId<'a>>,
    pub intervals: Option<IntervalIndex>,
}

impl RowFilter<'_> {
    pub fn contains_id(&self, id: &[u8]) -> bool {
        self.ids.contains(&ProbeId(id).strip_suffix())
    }

    /// Returns whether the row's `key` matches the filter. Also keeps a possible repeated header (a
    /// non-integer position, or an ID with fewer than two digits), so that the parser reports it.
    #[inline]
    pub(super) fn should_keep_row<'s, 'f>(
        &'s self,
        key: Key,
        cursor: &mut IntervalCursor<'s>,
        get_field: impl Fn(usize) -> &'f [u8],
    ) -> bool {
        let mut covers = |chromosome, position| {
            self.intervals
                .as_ref()
                .is_some_and(|index| cursor.contains(index, chromosome, position))
        };
        match key {
            Key::Id(column) => {
                let id = get_field(column);
                id.iter().filter(|byte| byte.is_ascii_digit()).nth(1).is_none()
                    || self.contains_id(id)
                    || ProbeId(id).parse_site().is_some_and(|(name, start)| covers(name, start))
            }
            Key::Site { chromosome, start } => {
                let append_digit = |sum: u32, byte: &u8| {
                    sum.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?)
                };
                let start = get_field(start).iter().try_fold(0, append_digit);
                start.is_none_or(|start| covers(get_field(chromosome), start))
            }
        }
    }
}
