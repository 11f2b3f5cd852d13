//! `Plan`, the format-specific specification of how to parse one table.

use super::locator::Locator;
use super::preview::Table;
use super::rows::Dataset;
use crate::genome::CombineRows;
use crate::io::{Key, ReadRequest, Record};
use crate::{ParseError, Result};

/// Appends a record's values, in the layout of `Rows::values`, or nothing to omit the record.
pub type ParseRecord = Box<dyn Fn(&Record, &mut Vec<f64>) -> Result<(), ParseError> + Sync>;
/// Returns the offset, from a record's position, of each CpG that the record's values apply to.
pub type ListOffsets = Box<dyn Fn(&Record) -> Vec<i32> + Sync>;

#[derive(Default)]
pub struct Plan {
    pub id: Option<usize>,
    pub locator: Option<Locator>,
    /// The indices of the value columns, beginning with the first column of each sample.
    pub number_columns: Vec<usize>,
    pub empty_columns: Vec<usize>,
    pub terminator: Option<&'static str>,
    pub requires_terminator: bool,
    pub samples: Vec<String>,
    pub has_reads: bool,
    /// The record parser, or `None` to copy `number_columns` directly as betas.
    pub parse: Option<ParseRecord>,
    pub list_offsets: Option<ListOffsets>,
    /// Merges one site's rows, or `None` to sum them. If set, `parse` appends a tag to each row.
    pub combine: Option<CombineRows>,
    /// The indices of the candidate sample name columns of a long-format table.
    pub label_columns: Vec<usize>,
    /// Whether to ignore the row filter and read every row.
    pub is_unfiltered: bool,
    /// Whether the preview rows pass the format's consistency checks and agree with the header.
    pub fits_preview: bool,
    /// The dataset metadata that is available before the rows are parsed.
    pub dataset: Dataset,
}

impl Plan {
    /// Builds a plan that reads each of `columns` as the betas of one of `samples`.
    pub fn for_betas(
        table: &Table,
        id: Option<usize>,
        columns: Vec<usize>,
        samples: Vec<String>,
    ) -> Self {
        Self { id, number_columns: columns, samples, ..Self::default() }
            .record_omitted_columns(table)
    }

    pub fn for_single_sample(
        table: &Table,
        id: Option<usize>,
        betas: Option<usize>,
    ) -> Result<Self> {
        let (id, betas) = id.zip(betas).ok_or(ParseError::MissingColumn("IDs or betas".into()))?;
        Ok(Self::for_betas(table, Some(id), vec![betas], vec![table.derive_sample_name()]))
    }

    /// Returns the indices of the columns of `table` that the plan does not read.
    pub fn list_unused_columns(&self, table: &Table) -> impl Iterator<Item = usize> + use<> {
        let coordinates = self.locator.iter().flat_map(|locator| &locator.columns);
        let used =
            coordinates.chain(&self.id).chain(&self.number_columns).chain(&self.empty_columns);
        let used: rustc_hash::FxHashSet<usize> = used.copied().collect();
        (0..table.width).filter(move |column| !used.contains(column))
    }

    pub fn record_omitted_columns(mut self, table: &Table) -> Self {
        let get_name = |column| table.subheader.get(column).unwrap_or(&table[column].name).clone();
        self.dataset.omitted_columns =
            self.list_unused_columns(table).filter(|_| table.has_header).map(get_name).collect();
        self
    }

    pub fn get_key(&self) -> Option<Key> {
        let to_key = |&Locator { chromosome, start, .. }| Key::Site { chromosome, start };
        let site = self.locator.as_ref().map(to_key);
        site.or(self.id.map(Key::Id)).filter(|_| !self.is_unfiltered)
    }

    pub fn build_request<'a>(&self, table: &'a Table) -> ReadRequest<'a> {
        let coordinates =
            self.locator.iter().flat_map(|locator| [Some(locator.start), locator.end]).flatten();
        let mut request = table.build_request();
        request.number_columns = self.number_columns.iter().copied().chain(coordinates).collect();
        request.empty_columns.extend(&self.empty_columns);
        ReadRequest {
            terminator: self.terminator,
            filter: table.filter.zip(self.get_key()),
            ..request
        }
    }
}

/// Returns whether `methylated` is between 0 and a finite `coverage`, with a tolerance of 0.1% for
/// counts that were computed from a rounded fraction.
pub(super) fn are_valid_counts(methylated: f64, coverage: f64) -> bool {
    coverage.is_finite() && (0.0..=1.001 * coverage).contains(&methylated)
}
