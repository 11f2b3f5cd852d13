//! Converts a table's coordinates to the one-based position of a CpG's forward-strand C.

use super::column_names::{ROLES, classify_name};
use super::preview::Table;
use crate::genome::{Position, is_reverse_strand};
use crate::io::Record;

/// The coordinate base of a format's `start` column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Base {
    One,
    /// Zero-based, except that a site with `start == end` is treated as one-based.
    Zero,
    /// Zero-based for a site with `end > start` and for regions that satisfy `is_bed`.
    Inferred,
}

#[derive(Clone)]
pub struct Locator {
    pub chromosome: usize,
    pub start: usize,
    pub end: Option<usize>,
    pub strand: Option<usize>,
    pub genome: Option<usize>,
    pub base: Base,
    /// Whether most preview rows have `end - start > 2`, and so span more than one CpG.
    pub has_regions: bool,
    /// The indices of all coordinate columns, including redundant ones.
    pub columns: Vec<usize>,
}

/// Returns the index of the first column with each of `ROLES`, ignoring columns of betas.
pub(super) fn find_roles(table: &Table) -> [Option<usize>; ROLES.len()] {
    let mut roles = [None; ROLES.len()];
    for column in (0..table.width).rev().filter(|&column| !table[column].contains_betas()) {
        classify_name(&table[column].name).inspect(|&role| roles[role] = Some(column));
    }
    roles
}

/// Returns whether any of `regions` starts at 0 or at the previous region's end, which occurs only
/// with BED coordinates.
pub(super) fn is_bed(mut regions: impl Iterator<Item = (f64, f64)>) -> bool {
    let mut previous_end = f64::NAN;
    regions.any(|(start, end)| start == std::mem::replace(&mut previous_end, end) || start == 0.0)
}

impl Locator {
    /// Builds a locator from the column indices in `roles`, ordered as `ROLES`. A `pos` or `width`
    /// column overrides `base` with `Base::One`.
    pub fn from_roles(table: &Table, roles: &[Option<usize>], base: Base) -> Option<Self> {
        let &[chromosome, pos, start, end, strand, width, genome, ..] = roles else { return None };
        let (chromosome, start) = (chromosome?, pos.or(start)?);
        let ends = end.map_or(&[][..], |end| &table[end].numbers);
        let ranges = table[start].numbers.iter().copied().zip(ends.iter().copied());
        let count =
            |test: fn(f64) -> bool| ranges.clone().filter(|range| test(range.1 - range.0)).count();
        let has_regions = count(|span| span > 2.0) > count(|span| span <= 2.0);
        let is_named_bed = is_match!(*table.file_name(), r"\.bed(\.gz)?$")
            || table.find_column("chromstart").is_some();
        let base = match base {
            _ if pos.is_some() || width.is_some() => Base::One,
            Base::Inferred if has_regions && (is_named_bed || is_bed(ranges)) => Base::Zero,
            base => base,
        };
        let columns = roles[..ROLES.len() - 1].iter().flatten().copied().collect();
        Some(Self { chromosome, start, end, strand, genome, base, has_regions, columns })
    }

    pub fn from_header(table: &Table) -> Option<Self> {
        Self::from_roles(table, &find_roles(table), Base::Inferred)
    }

    /// Builds a locator for a format whose first column is the chromosome.
    pub fn new(
        table: &Table,
        base: Base,
        start: usize,
        end: Option<usize>,
        strand: Option<usize>,
    ) -> Option<Self> {
        Self::from_roles(table, &[Some(0), None, Some(start), end, strand, None, None], base)
    }

    pub fn for_bed(table: &Table, strand: Option<usize>) -> Option<Self> {
        Self::new(table, Base::Zero, 1, Some(2), strand)
    }

    /// Returns the one-based forward-strand position of `record`. Regions with `Base::Inferred` are
    /// treated as zero-based until `infer_region_base` has examined all rows.
    #[inline]
    pub fn compute_position(&self, record: &Record) -> Option<Position> {
        let (start, end) = (record.numbers[self.start], self.end.map(|end| record.numbers[end]));
        let is_zero_based = match (self.base, end) {
            (Base::One, _) => false,
            (_, Some(end)) if end.is_nan() => return None,
            (_, Some(end)) => self.has_regions || end > start,
            (base, None) => base == Base::Zero,
        };
        let position = start + f64::from(is_zero_based);
        let is_reverse = self.strand.is_some_and(|strand| is_reverse_strand(record.fields[strand]))
            && !self.has_regions
            && end.is_none_or(|end| end == position);
        Position::new(position - f64::from(is_reverse))
    }
}
