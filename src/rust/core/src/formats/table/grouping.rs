//! Groups a table's columns into samples, by their names and their first values.

use super::columns::compute_observed_median;
use super::samples::{PairedColumn, SampleColumns, list_columns};
use crate::formats::preview::{BETA_RANGE, Table};
use crate::io::decode_lossy;
use crate::{ParseError, Result};
use regex::bytes::Regex;
use std::collections::{HashMap, HashSet};

/// Returns the name patterns of unmethylated, methylated and coverage columns. The unmatched part
/// of a name and the capture group `n` form the sample name.
fn get_pair_patterns() -> [&'static Regex; 3] {
    macro_rules! signal {
        ($un:literal, $channel:literal, $letter:literal, $bases:literal) => {
            pattern!(
                concat!(
                    "(^|[ ._-]+)((signal[ ._-]*)?",
                    $un,
                    "meth(ylated)?([ ._-]*(signal|intensity))?|signal[ ._]?",
                    $channel,
                    ")($|[ ._-]+)"
                ),
                concat!(
                    $un,
                    "methylated([ ._-]*(signal|intensity))?$|[._]",
                    $letter,
                    "$|^num",
                    $bases,
                    r"(?<n>\d*)$"
                )
            )
        };
    }
    let coverage = pattern!(r"(^|[ ._-]+)(cov(erage)?|depth|total)($|[ ._-]+)|^coverage(?<n>\d*)$");
    [signal!("un[ _-]?", "a", "u", "ts"), signal!("", "b", "m", "cs"), coverage]
}

/// Returns the indices in `columns` that are named as unmethylated, methylated and coverage.
pub fn select_paired_columns(table: &Table, columns: &[usize]) -> [Vec<usize>; 3] {
    let classify = |column: usize| {
        get_pair_patterns()
            .iter()
            .position(|pattern| pattern.is_match(table[column].name.as_bytes()))
    };
    [0, 1, 2].map(|kind| {
        columns.iter().copied().filter(|&column| classify(column) == Some(kind)).collect()
    })
}

fn remove_match(name: &str, pattern: &Regex) -> String {
    decode_lossy(pattern.replace(name.as_bytes(), b" $n").trim_ascii())
}

/// Pairs each methylated column with its unmethylated or coverage column. If `is_located` (the
/// table has coordinates), integers within `BETA_RANGE` are also accepted as counts.
fn find_pairs(table: &Table, columns: &[usize], is_located: bool) -> Result<Vec<SampleColumns>> {
    let kinds = select_paired_columns(table, columns);
    // Key each column by its sample name and its ordinal among duplicates of that name.
    let list_keys = |kind: usize| {
        let mut counts = HashMap::new();
        kinds[kind].iter().map(move |&column| {
            let name = remove_match(&table[column].name, get_pair_patterns()[kind]);
            let ordinal = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
            ((name, ordinal), column)
        })
    };
    let [unmethylated, coverage]: [HashMap<_, _>; 2] = [0, 2].map(|kind| list_keys(kind).collect());
    // Test the values, since control samples named "methylated" and "unmethylated" hold betas.
    let contains_counts = |&column: &usize| {
        let column = &table[column];
        column.is_text
            || column.values().any(|value| value > *BETA_RANGE.end())
            || (is_located && column.contains_integers())
    };
    let pair_up = |(key, column): ((String, usize), usize)| {
        let pair = unmethylated.get(&key).copied().map(PairedColumn::Unmethylated);
        let sample = SampleColumns {
            pair: pair.or(coverage.get(&key).copied().map(PairedColumn::Coverage)),
            name: key.0,
            column,
        };
        [column, sample.get_partner()?].iter().any(contains_counts).then_some(sample)
    };
    let pairs: Vec<SampleColumns> = list_keys(1).filter_map(pair_up).collect();
    let paired = list_columns(&pairs);
    match kinds[1]
        .iter()
        .chain(&kinds[0])
        .find(|column| !pairs.is_empty() && !paired.contains(column) && contains_counts(column))
    {
        Some(&column) => Err(ParseError::UnpairedColumn(table[column].name.clone()).into()),
        None => Ok(pairs),
    }
}

pub(super) fn find_samples(
    table: &Table,
    mut columns: Vec<usize>,
    is_located: bool,
) -> Result<Vec<SampleColumns>> {
    let mut pairs = find_pairs(table, &columns, is_located)?;
    let (paired, average) =
        (HashSet::<usize>::from_iter(list_columns(&pairs)), pattern!("[ ._]avg[ ._]beta$"));
    let is_average = |&column: &usize| average.is_match(table[column].name.as_bytes());
    columns.retain(|column| !paired.contains(column));
    let has_averages = columns.iter().any(is_average);
    // If there are paired or AVG_Beta columns, keep other columns only if they hold betas. A blank
    // column may be a failed sample, except in a GenomeStudio report, where it is annotation.
    columns.retain(|index| {
        let column = &table[*index];
        let is_unlabelled =
            pairs.is_empty() && !get_pair_patterns()[2].is_match(column.name.as_bytes());
        is_average(index)
            || column.contains_betas()
            || (!has_averages && (is_unlabelled || column.is_blank()))
    });
    let to_sample = |&column: &usize| SampleColumns {
        name: decode_lossy(&average.replace(table[column].name.as_bytes(), b"")),
        column,
        pair: None,
    };
    let mut samples: Vec<SampleColumns> = columns.iter().map(to_sample).collect();

    // Drop signal pairs that duplicate a column of betas, matched by sample name or by value.
    let bare_names = samples
        .iter()
        .map(|column| remove_match(&column.name, pattern!("[ ._-]*beta([ ._-]*value)?$")));
    let names: HashSet<String> = bare_names
        .flat_map(|name| [remove_match(&name, pattern!("^sample[ ._-]*")), name, String::new()])
        .collect();
    pairs.retain(|pair| {
        let [methylated, other] =
            [pair.column, pair.get_partner().unwrap_or(0)].map(|column| &table[column].numbers);
        let agrees = |&betas: &usize, offset: f64| {
            let rows = table[betas].numbers.iter().zip(methylated.iter().zip(other.iter()));
            compute_observed_median(rows.map(|(beta, (m, u))| (beta - m / (m + u + offset)).abs()))
                < 0.002
        };
        let next = columns.partition_point(|&column| column < pair.column);
        let mut neighbours = columns[next.saturating_sub(1)..columns.len().min(next + 1)].iter();
        !names.contains(&pair.name)
            && !neighbours.any(|betas| agrees(betas, 0.0) || agrees(betas, 100.0))
    });
    samples.append(&mut pairs);
    samples.sort_by_key(|sample| sample.column);
    Ok(samples)
}
