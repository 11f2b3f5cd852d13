//! Shared types and functions for single-sample formats with one row per site.

pub(super) use crate::formats::locator::{Base, Locator};
pub(super) use crate::formats::{prelude::*, record::ABSENT};

use crate::formats::plan::are_valid_counts;
use crate::formats::preview::Preview;

#[derive(Clone, Copy)]
pub(super) struct Reads {
    pub methylated: f64,
    pub coverage: f64,
}

/// The methylation call parsed from one record.
#[derive(Clone, Copy)]
pub(super) enum Call {
    Reads(Reads),
    /// Read counts and a tag for `Plan::combine`.
    Tagged(Reads, f64),
    Beta(f64),
    /// A record of a non-CpG context or an unsupported modification, which is skipped.
    Omitted,
    Inconsistent,
}

impl Reads {
    pub fn from_pair(methylated: f64, unmethylated: f64) -> Self {
        Self { methylated, coverage: methylated + unmethylated }
    }

    /// Computes `fraction * coverage`, rounded to an integer count if that changes `fraction` by at
    /// most `precision`.
    pub fn from_rounded(fraction: f64, coverage: f64, precision: f64) -> Self {
        let exact = if coverage == 0.0 { 0.0 } else { fraction * coverage };
        let is_integer = (exact.round_ties_even() - exact).abs() <= precision * coverage;
        Self { methylated: if is_integer { exact.round_ties_even() } else { exact }, coverage }
    }

    /// Calls `from_rounded` for a `fraction` with at least two decimal places.
    pub fn from_fraction(fraction: f64, coverage: f64) -> Self {
        Self::from_rounded(fraction, coverage, 0.0051)
    }

    /// Returns whether `percent` matches the counts within 1 percentage point, which allows for
    /// percentages truncated to integers.
    pub fn agrees_with_percent(self, percent: f64) -> bool {
        self.coverage == 0.0 || (percent - 100.0 * self.methylated / self.coverage).abs() <= 1.0
    }

    pub fn are_integers(self) -> bool {
        is_integer(self.methylated) && is_integer(self.coverage)
    }

    pub fn into_call(self, is_consistent: bool) -> Call {
        let is_valid = is_consistent && are_valid_counts(self.methylated, self.coverage);
        if is_valid { Call::Reads(self) } else { Call::Inconsistent }
    }
}

pub(super) fn is_integer(value: f64) -> bool {
    value == (value as i64) as f64
}

impl Call {
    pub fn from_beta(beta: f64) -> Self {
        if beta.is_nan() || (0.0..=1.0).contains(&beta) {
            Self::Beta(beta)
        } else {
            Self::Inconsistent
        }
    }

    pub fn omit_unless(self, is_cpg: bool) -> Self {
        if is_cpg || matches!(self, Self::Inconsistent) { self } else { Self::Omitted }
    }
}

pub(super) fn is_cpg_context(field: &[u8]) -> bool {
    matches!(field, b"CG" | b"CpG" | b"cg" | b"CPG")
}

pub(super) fn contains_strands(column: &Preview) -> bool {
    column.matches_pattern(pattern!("^[-+]$"))
}

pub(super) fn contains_fractions(column: &Preview) -> bool {
    !column.is_text
        && column.values().all(|value| value <= 1.0)
        && column.values().any(|value| value > 0.0)
}

/// Returns the fraction of a BED file's preview rows whose `end - start` is in `spans`.
pub(super) fn measure_spans(table: &Table, spans: &[f64]) -> f64 {
    let ranges = table[1].numbers.iter().zip(table[2].numbers.iter());
    ranges.filter(|&(start, end)| spans.contains(&(end - start))).count() as f64
        / table[1].numbers.len() as f64
}

/// Returns whether `table` is a BED file of single CpGs whose column count is in `widths`.
pub(super) fn is_site_bed(table: &Table, widths: &[usize]) -> bool {
    widths.contains(&table.width) && measure_spans(table, &[0.0, 1.0, 2.0]) > 0.8
}

pub(super) fn is_bed_methyl(table: &Table, widths: &[usize]) -> bool {
    is_site_bed(table, widths) && table[5].matches_pattern(pattern!("^[-+.]$"))
}

/// Classifies the column `name` as "methylated", "unmethylated" or "coverage".
pub(super) fn classify_count(name: &str) -> Option<&'static str> {
    macro_rules! is_count {
        ($kind:literal) => {
            is_match!(
                name,
                concat!("^((count|num|n|reads?)[ ._]?)?(", $kind, ")([ ._]?(count|read|call)s?)?$")
            )
        };
    }
    (is_count!("m|x|cs|meth(ylated)?|mod(ified)?").then_some("methylated"))
        .or(is_count!("u|ts|un_?meth(ylated)?|unmod(ified)?|canonical").then_some("unmethylated"))
        .or(is_count!("n|cov|(valid_)?coverage|depth|total").then_some("coverage"))
}

/// Returns whether the column `name` denotes unmethylated (converted) reads.
pub(super) fn is_complement_name(name: &str) -> bool {
    is_match!(name, "un_?meth|unmod|(^|[^n]|(^|[^u])n)convert|conversion|(^|_)t(_|$)")
}

pub(super) fn fits_preview_rows(plan: Result<Plan>) -> bool {
    plan.is_ok_and(|plan| plan.fits_preview)
}

/// Builds a single-sample plan that parses each record as `R` and converts it with `to_call`.
/// `columns` holds the column index of each field of `R`.
pub(super) fn plan_sites<R: TypedRecord, const N: usize>(
    table: &Table,
    locator: Option<Locator>,
    columns: [usize; N],
    to_call: impl Fn(R) -> Call + Sync + 'static,
) -> Result<Plan> {
    let exists = |&column: &usize| column < table.width || column == ABSENT;
    let locator = locator.filter(|locator| locator.columns.iter().chain(&columns).all(exists));
    let locator = locator.ok_or(ParseError::MissingColumn("a position or a count".into()))?;
    let number_fields = R::NUMBER_FIELDS.iter().zip(columns).filter(|field| field.1 != ABSENT);
    // Column names must match the fields, except that "meth" may also denote a percentage.
    let contradicts_header = number_fields.clone().any(|(&field, column)| {
        match (field, classify_count(&table[column].name)) {
            ("percent" | "fraction", Some(name)) => name != "methylated",
            ("methylated" | "unmethylated" | "coverage", Some(name)) => name != field,
            _ => false,
        }
    });
    let row_count = table[locator.start].numbers.len();
    let is_valid = |&row: &usize| {
        let fields = Vec::from_iter(
            (0..table.width)
                .map(|column| table[column].text.get(row).map_or(&b""[..], String::as_bytes)),
        );
        let record = Record {
            fields: &fields,
            numbers: &Vec::from_iter((0..table.width).map(|column| table[column].numbers[row])),
        };
        locator.compute_position(&record).is_some()
            && !matches!(to_call(R::parse(&record, &columns)), Call::Inconsistent)
    };
    // Tolerate under 20% invalid rows, so that the parser reports them with their line numbers.
    let fits_preview = !contradicts_header
        && !table[locator.chromosome].contains_cpg_ids()
        && 5 * (0..row_count).filter(is_valid).count() > 4 * row_count;
    let parse = move |record: &Record, values: &mut Vec<f64>| {
        match to_call(R::parse(record, &columns)) {
            Call::Reads(reads) => values.extend([reads.methylated, reads.coverage]),
            Call::Tagged(reads, tag) => values.extend([reads.methylated, reads.coverage, tag]),
            Call::Beta(beta) => values.push(beta),
            Call::Omitted => (),
            Call::Inconsistent => return Err(ParseError::InconsistentCounts),
        }
        Ok(())
    };
    Ok(Plan {
        locator: Some(locator),
        number_columns: number_fields.map(|field| field.1).collect(),
        samples: vec![table.derive_sample_name()],
        has_reads: true,
        parse: Some(Box::new(parse)),
        fits_preview,
        ..Plan::default()
    })
}
