//! Distinguishes ID and annotation columns from sample columns.

use crate::algebra::compute_median;
use crate::formats::column_names::{classify_name, is_id_name, may_be_id_name};
use crate::formats::locator::{Locator, find_roles};
use crate::formats::preview::{Preview, Table};
use crate::io::is_missing;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

pub fn find_id_column(table: &Table, locator: Option<&Locator>) -> Option<usize> {
    let is_coordinate =
        |column: &usize| locator.is_some_and(|sample| sample.columns.contains(column));
    let cpgs = table
        .select_columns(|column| column.contains_cpg_ids())
        .into_iter()
        .find(|column| !is_coordinate(column));
    if cpgs.is_some() || table.row_names.is_some() {
        return cpgs.or(table.row_names);
    } else if locator.is_some() {
        return *find_roles(table).last()?;
    }
    // Non-CpG IDs must be in the leading column; a later text column may be a malformed sample.
    let leading = (0..table.width).find(|&column| !contains_row_numbers(&table[column]));
    // The first column may hold integer IDs other than row numbers, such as Entrez IDs.
    let Preview { name, numbers, .. } = &table[0];
    let is_numbered = may_be_id_name(name)
        && numbers.iter().all(|value| value.fract() == 0.0)
        && (is_id_name(name) || !(is_consecutive(numbers) && numbers.first() <= Some(&1.0)));
    leading.filter(|&column| is_text_column(&table[column])).or(is_numbered.then_some(0))
}

pub(super) fn is_consecutive(numbers: &[f64]) -> bool {
    numbers.array_windows().all(|[previous, next]| next - previous == 1.0)
}

/// Returns whether a column holds row numbers: distinct integers that are consecutive or have a
/// placeholder `name`, since signal intensities are also integers.
fn contains_row_numbers(Preview { name, numbers, .. }: &Preview) -> bool {
    let mut seen = FxHashSet::default();
    numbers.iter().all(|value| value.fract() == 0.0 && seen.insert(value.to_bits()))
        && (is_consecutive(numbers)
            || is_match!(name, r"^([VX]?[.\d]{0,4}|unnamed.*|index|row.?(num(ber)?|names?)?)$"))
}

/// Returns whether `column` holds text, as opposed to a sample's malformed values such as "53%".
fn is_text_column(column: &Preview) -> bool {
    let cells = column.text.iter().filter(|cell| !is_missing(cell.as_bytes()));
    let count =
        |pattern: &Regex| cells.clone().filter(|cell| pattern.is_match(cell.as_bytes())).count();
    column.is_text
        && 2 * count(pattern!(r"^\W*\d[\d.,e -]*\W*$")) <= cells.clone().count()
        && count(pattern!(r"^0[.,]\d+$")) == 0
}

/// Returns whether `name` denotes annotation. Callers apply it only to columns without betas.
fn is_annotation_name(name: &str) -> bool {
    classify_name(name).is_some()
        || is_match!(
            name,
            "^(index|probe_?id(_[ab])?|address[ab]_id|score|(start|end)cpg|n?_?cpgs?|length)$",
            "^(bp|gene|gene_?id|island|infinium.*|dist.*tss)$|^(probe_snps|phantom)",
            "^(ucsc|genome|genomic|coordinate|chromosome|relation|regulatory|hmm)_|^position_to_tss$",
            "^(dmr|dhs|enhancer|random_loci|methyl27_loci|next_base|color_channel)$",
            "[ ._](((avg_)?nbeads|bead_stderr)(_[ab])?|intensity|signal[ ._](cy[35]|red|grn))$"
        )
}

pub(super) fn compute_observed_median(values: impl Iterator<Item = f64>) -> f64 {
    compute_median(&mut Vec::from_iter(values.filter(|value| !value.is_nan())))
}

/// Returns whether `name` denotes detection p-values, which have the same [0, 1] range as betas.
fn is_p_value_name(name: &str) -> bool {
    macro_rules! term {
        () => {
            "(de(te)?ction([ ._-]*p)?|det[ ._-]?p(val)?|(poobah[ ._-]?)?p[ ._-]?val(ue)?s?|poobah)"
        };
    }
    is_match!(
        name,
        concat!(r"(^|[ ._(\[-])", term!(), r"[\])]?([ ._-]*\d+)?$|^", term!(), "[ ._:-]"),
        "de(te)?ction[ ._-]*p[ ._-]*val"
    )
}

/// Removes annotation, row numbers and p-values from `columns`.
pub(super) fn drop_annotation(
    table: &Table,
    mut columns: Vec<usize>,
    id: Option<usize>,
) -> Vec<usize> {
    let names: FxHashSet<&[u8]> =
        columns.iter().map(|&column| table[column].name.as_bytes()).collect();
    // Unless every sample has a p-value column, a matching name may be a sample's: test the values.
    let is_paired =
        2 * columns.iter().filter(|&&column| is_p_value_name(&table[column].name)).count()
            == columns.len();
    let contains_p_values = |column @ Preview { name, .. }: &Preview| {
        // A "p" suffix denotes p-values only if the prefix is another column's name.
        let suffix = pattern!("[ ._-]*(p|det_?p|p[ ._-]?val(ue)?s?)$").find(name.as_bytes());
        let is_suffixed =
            suffix.is_some_and(|locator| names.contains(&name.as_bytes()[..locator.start()]));
        let is_certain = is_paired || is_match!(name, "ction[ ._-]*p[ ._-]*val|poobah");
        let is_small = || {
            column.is_text || column.is_blank() || compute_observed_median(column.values()) <= 0.05
        };
        (is_p_value_name(name) || (is_suffixed && !is_paired)) && (is_certain || is_small())
    };
    columns.retain(|&index| {
        let column = &table[index];
        let is_leading = index < id.unwrap_or(0).max(1) && (id.is_some() || column.name.is_empty());
        // minfi's allele frequency columns have the range of betas, so they are excluded by name.
        !((is_annotation_name(&column.name) && !column.contains_betas())
            || is_match!(column.name, "^(probe|cpg|sbe)_maf$")
            || is_text_column(column)
            || (is_leading && contains_row_numbers(column))
            || contains_p_values(column))
    });
    columns
}
