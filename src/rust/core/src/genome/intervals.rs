//! An index of closed genomic intervals, for membership queries.

use super::position::Chromosome;
use rustc_hash::FxHashMap;

/// Each chromosome's `[first, last]` intervals, sorted and disjoint.
pub struct IntervalIndex(FxHashMap<Chromosome, Vec<[u32; 2]>>);

impl FromIterator<(Chromosome, [u32; 2])> for IntervalIndex {
    fn from_iter<I: IntoIterator<Item = (Chromosome, [u32; 2])>>(intervals: I) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (chromosome, interval) in intervals {
            index.entry(chromosome).or_default().push(interval);
        }
        for intervals in index.values_mut() {
            intervals.sort_unstable();
            intervals.dedup_by(|next, kept| {
                let overlaps = next[0] <= kept[1];
                kept[1] = if overlaps { kept[1].max(next[1]) } else { kept[1] };
                overlaps
            });
        }
        Self(index)
    }
}

/// Caches the last chromosome and interval, which usually match the next query in a sorted file.
#[derive(Default)]
pub struct IntervalCursor<'a> {
    chromosome: Vec<u8>,
    intervals: &'a [[u32; 2]],
    /// The index of the first interval that ends at or after the last queried position.
    next: usize,
}

impl<'a> IntervalCursor<'a> {
    #[inline]
    pub fn contains(&mut self, index: &'a IntervalIndex, chromosome: &[u8], position: u32) -> bool {
        if !self.chromosome.iter().eq(chromosome) {
            self.chromosome = chromosome.to_vec();
            self.intervals = index.0.get(&Chromosome::new(chromosome)).map_or(&[], Vec::as_slice);
        }
        let ends_before =
            |i: usize| self.intervals.get(i).is_some_and(|interval| interval[1] < position);
        if ends_before(self.next) || (self.next > 0 && !ends_before(self.next - 1)) {
            self.next = self.intervals.partition_point(|interval| interval[1] < position);
        }
        self.intervals.get(self.next).is_some_and(|interval| interval[0] <= position)
    }
}
