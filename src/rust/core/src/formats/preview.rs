//! A preview of a table's header and first rows, used for format detection.

use super::layout::{Layout, count_used_cells, detect_layout, is_cpg_id};
use crate::genome::{IdKind, ProbeId};
use crate::io::{self, Content, Dialect, MAX_HEAD_LINES, ReadRequest, Row, RowFilter, Source};
use crate::{ParseError, Result};
use regex::bytes::Regex;
use std::borrow::Cow;

pub(super) const DELIMITERS: &[u8] = b"\t;, ";
/// The accepted range of betas, wider than [0, 1] because batch correction can exceed those bounds.
pub(super) const BETA_RANGE: std::ops::RangeInclusive<f64> = -0.5..=1.5;

/// The name and first values of one column.
#[derive(Default)]
pub struct Preview<'a> {
    pub name: String,
    /// The cell text, which is empty for a data frame's numeric column.
    pub text: Vec<String>,
    /// The parsed cells, with NaN for a missing or non-numeric cell.
    pub numbers: Cow<'a, [f64]>,
    pub is_text: bool,
}

/// Returns whether most `ids` pass `test`. Samples at most 20, since a header may have 10^6 names.
pub(super) fn is_majority_match<T>(ids: &[T], test: impl Fn(&T) -> bool) -> bool {
    let sample = ids.iter().step_by(ids.len().div_ceil(20).max(1));
    2 * sample.clone().filter(|id| test(id)).count() > sample.count()
}

impl Preview<'_> {
    fn parse(name: String, text: Vec<String>, has_decimal_commas: bool) -> Self {
        let parsed = text.iter().map(|cell| io::parse_number(cell.as_bytes(), has_decimal_commas));
        let is_text = parsed.clone().any(|number| number.is_err());
        Self {
            name,
            numbers: parsed.map(|number| number.unwrap_or(f64::NAN)).collect(),
            text,
            is_text,
        }
    }

    /// Iterates over the non-NaN elements of `numbers`.
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().copied().filter(|value| !value.is_nan())
    }

    pub fn is_blank(&self) -> bool {
        !self.is_text && self.values().next().is_none()
    }

    pub fn contains_integers(&self) -> bool {
        !self.is_text && self.values().all(|value| value.fract() == 0.0)
    }

    pub fn contains_betas(&self) -> bool {
        !self.is_text
            && !self.contains_integers()
            && self.values().all(|value| BETA_RANGE.contains(&value))
    }

    pub fn contains_cpg_ids(&self) -> bool {
        is_majority_match(&self.text, |id| is_cpg_id(id))
    }

    pub fn contains_site_ids(&self) -> bool {
        is_majority_match(&self.text, |id| ProbeId(id.as_bytes()).kind() == IdKind::Site)
    }

    pub fn contains_probe_ids(&self) -> bool {
        self.contains_cpg_ids() && !self.contains_site_ids()
    }

    /// Returns whether over 80% of cells match `pattern`. The tolerance lets the parser report
    /// malformed cells with their line numbers.
    pub fn matches_pattern(&self, pattern: &Regex) -> bool {
        5 * self.text.iter().filter(|cell| pattern.is_match(cell.as_bytes())).count()
            > 4 * self.text.len()
    }
}

pub struct Table<'a> {
    pub source: &'a Source<'a>,
    pub filter: Option<&'a RowFilter<'a>>,
    pub preamble: Vec<Row>,
    pub subheader: Vec<String>,
    pub has_header: bool,
    /// The column count, excluding a data frame's row names and a headerless file's trailing empty
    /// columns.
    pub width: usize,
    /// The index of the column that holds a data frame's row names.
    pub row_names: Option<usize>,
    columns: Vec<Preview<'a>>,
    absent_column: Preview<'a>,
    dialect: Dialect,
    skip_count: usize,
}

impl<'a> std::ops::Index<usize> for Table<'a> {
    type Output = Preview<'a>;

    /// Returns an empty preview for an out-of-range `column`, so detection needs no bounds checks.
    fn index(&self, column: usize) -> &Preview<'a> {
        self.columns.get(column).unwrap_or(&self.absent_column)
    }
}

impl<'a> Table<'a> {
    pub fn open(source: &'a Source, filter: Option<&'a RowFilter>) -> Result<Self> {
        let (mut layout, mut dialect, mut columns) =
            (Layout::default(), Dialect::default(), vec![]);
        let width = if let Content::Frame { names } = &source.content {
            let (row_count, padding) = (source.row_count().min(MAX_HEAD_LINES), String::new());
            for (column, name) in source.columns.iter().zip(names.iter().chain([&padding]).cloned())
            {
                let text = (0..row_count).map(|row| io::decode_lossy(column.get(row).0));
                columns.push(match column {
                    io::Column::Numbers(values) => {
                        Preview { name, numbers: values[..row_count].into(), ..Preview::default() }
                    }
                    io::Column::Text(_) => Preview::parse(name, text.collect(), false),
                });
            }
            layout.header = Some(vec![]);
            names.len()
        } else {
            let head = source.read_head(DELIMITERS, false)?;
            layout = detect_layout(head.rows)?;
            // Annotation may contain lists such as "3,2", so only cells starting with "0," are
            // tested.
            let cells = layout.rows.iter().flat_map(|row| &row.cells).map(String::as_bytes);
            let has_commas = io::has_decimal_commas(cells.filter(|cell| cell.starts_with(b"0,")));
            dialect = Dialect {
                delimiter: head.delimiter,
                has_decimal_commas: has_commas && head.delimiter != b',',
            };
            let used_count =
                layout.rows.iter().map(|row| count_used_cells(&row.cells)).fold(2, usize::max);
            for index in 0..layout.field_count {
                let name = layout.header.as_mut().map(|names| std::mem::take(&mut names[index]));
                let text = layout.rows.iter_mut().map(|row| std::mem::take(&mut row.cells[index]));
                columns.push(Preview::parse(
                    name.unwrap_or_default(),
                    text.collect(),
                    dialect.has_decimal_commas,
                ));
            }
            layout.field_count.min(if layout.header.is_some() { usize::MAX } else { used_count })
        };
        Ok(Self {
            row_names: (layout.rows.is_empty() && width < columns.len()).then_some(width),
            has_header: layout.header.is_some(),
            skip_count: layout.rows.first().map_or(0, |row| row.line),
            preamble: layout.preamble,
            subheader: layout.subheader,
            absent_column: Preview::default(),
            source,
            filter,
            width,
            columns,
            dialect,
        })
    }

    /// Builds a `ReadRequest` for all data rows, with no filter and empty `number_columns`.
    pub fn build_request(&self) -> ReadRequest<'_> {
        ReadRequest {
            dialect: self.dialect,
            skip_count: self.skip_count,
            names: self.columns.iter().map(|column| column.name.as_str()).collect(),
            empty_columns: (self.row_names.map_or(self.width, |column| column + 1)
                ..self.columns.len())
                .collect(),
            ..ReadRequest::default()
        }
    }

    pub fn is_frame(&self) -> bool {
        matches!(self.source.content, Content::Frame { .. })
    }

    /// Returns the indices of the columns that satisfy `test`.
    pub fn select_columns(&self, test: impl Fn(&Preview) -> bool) -> Vec<usize> {
        (0..self.width).filter(|&column| test(&self[column])).collect()
    }

    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn require_columns<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        match names.iter().find(|name| self.find_column(name).is_none()) {
            Some(name) => Err(ParseError::MissingColumn(format!("\"{name}\"")).into()),
            None => Ok(names.map(|name| self.find_column(name).unwrap_or(0))),
        }
    }

    /// Returns the `preamble` rows that match `pattern`, each with its cells joined by spaces.
    pub fn find_preamble_lines(&self, pattern: &Regex) -> impl Iterator<Item = String> {
        let notes = self.preamble.iter().map(|row| row.cells[..row.cells.len().min(50)].join(" "));
        notes.filter(|note| pattern.is_match(note.as_bytes()))
    }

    pub fn has_preamble_match(&self, pattern: &Regex) -> bool {
        self.find_preamble_lines(pattern).next().is_some()
    }

    pub fn file_name(&self) -> Cow<'_, str> {
        self.source.path.file_name().unwrap_or_default().to_string_lossy()
    }

    /// Returns the sample name of a single-sample file: the file name without known suffixes.
    pub fn derive_sample_name(&self) -> String {
        let suffixes = pattern!(concat!(
            r"(\.(bismark(\.zero)?|CpG_report(\.merged_CpG_evidence)?|CX_report|cytosine_report|",
            r"(methylation_array\.)?sesame\.level3betas)|_processed)?",
            r"(\.(cov|bed|bedmethyl|bedgraph|methylkit|cgmap|meth|counts|allc|txt|tsv|csv|xlsx?))?",
            r"(\.(b?gz|bz2|xz))?$"
        ));
        io::decode_lossy(&suffixes.replace(self.file_name().as_bytes(), b""))
    }
}
