//! Long-format tables, which have one row per sample and CpG.

use crate::formats::column_names::split_words;
use crate::formats::plan::Plan;
use crate::formats::preview::Table;
use crate::formats::rows::Rows;
use crate::io::{Labels, Record, decode_lossy, is_missing, read_records};
use crate::memory::{extend, push};
use crate::{Job, ParseError, Result};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Returns the indices of the columns whose names and values indicate sample IDs.
pub(super) fn find_sample_columns(table: &Table) -> Vec<usize> {
    table.select_columns(|column| {
        let contains_labels = match column.is_text {
            true => !column.text.iter().any(|cell| is_match!(cell, "^0[.,]")),
            false => column.numbers.iter().all(|&value| value.fract() == 0.0 && value > 0.0),
        };
        // A column name with a digit, such as "Sample1", is an individual sample's name.
        contains_labels
            && !is_match!(column.name, r"\d")
            && is_match!(
                split_words(&column.name).trim(),
                "^((sample|subject|patient|donor|individual)s? ?(id|name)?|gsm|basename)$"
            )
    })
}

/// Sets `plan.label_columns` to the unused columns that may hold sample names, to split rows by.
pub fn enable_long_format(mut plan: Plan, table: &Table) -> Plan {
    let (unused, named) =
        (Vec::from_iter(plan.list_unused_columns(table)), find_sample_columns(table));
    let is_single = plan.samples.len() == 1;
    if plan.get_key().is_some() {
        plan.label_columns =
            unused.iter().copied().filter(|column| named.contains(column)).collect();
        // Disable the row filter, which would drop a sample that has none of the requested CpGs.
        plan.is_unfiltered = !plan.label_columns.is_empty();
        if !plan.is_unfiltered && is_single {
            plan.label_columns = unused
                .into_iter()
                .filter(|&column| table[column].is_text && !table[column].contains_cpg_ids())
                .collect();
        } else if is_single {
            plan.dataset
                .omitted_columns
                .retain(|name| !named.iter().any(|&column| table[column].name == *name));
        }
    }
    plan
}

pub fn append_labels(plan: &Plan, record: &Record, rows: &mut Rows) -> Result<(), ParseError> {
    rows.sample_labels.resize(plan.label_columns.len(), Labels::default());
    for (labels, &column) in rows.sample_labels.iter_mut().zip(&plan.label_columns) {
        // Decode lossily: a candidate column may be annotation, which need not be valid UTF-8.
        labels.push(decode_lossy(&record.get_text(column)).replace('\n', " ").as_bytes())?;
    }
    let mut hasher = DefaultHasher::new();
    for &column in plan.locator.iter().flat_map(|locator| &locator.columns).chain(&plan.id) {
        record.get_text(column).hash(&mut hasher);
    }
    push(&mut rows.key_hashes, hasher.finish());
    Ok(())
}

/// Returns the number of distinct `(keys[row], get_value(row))` pairs.
fn count_distinct_pairs<T: Hash>(keys: &[u64], get_value: impl Fn(usize) -> T) -> usize {
    let hash_row = |row: usize| {
        let mut hasher = DefaultHasher::new();
        (keys[row], get_value(row)).hash(&mut hasher);
        hasher.finish()
    };
    let mut hashes = vec![];
    extend(&mut hashes, (0..keys.len()).map(hash_row));
    hashes.sort_unstable();
    hashes.chunk_by(u64::eq).count()
}

/// Returns the labels of the sample name column, or `None` if the table is not in long format.
pub fn find_sample_labels<'a>(
    plan: &Plan,
    table: &Table,
    rows: &'a Rows,
    job: &Job,
) -> Result<Option<&'a Labels>> {
    let (keys, is_named) = (&rows.key_hashes, plan.is_unfiltered);
    let (key_count, width) =
        (count_distinct_pairs(keys, |_| ()), rows.values.len() / keys.len().max(1));
    // In a wide table with one row per CpG and gene, duplicate keys are few or have equal values.
    let get_values = |row| bytemuck::cast_slice::<_, u64>(&rows.values[row * width..][..width]);
    if !is_named
        && (2 * keys.len() <= 3 * key_count || count_distinct_pairs(keys, get_values) == key_count)
    {
        return Ok(None);
    }
    let counts: Vec<_> = rows
        .sample_labels
        .iter()
        .map(|labels| count_distinct_pairs(keys, |row| labels.codes[row]))
        .collect();
    let Some(&max_count) = counts.iter().max().filter(|&&count| is_named || count > key_count)
    else {
        return Ok(None);
    };
    let best = Vec::from_iter((0..counts.len()).filter(|&index| counts[index] == max_count));
    let get_name = |&index: &usize| table[plan.label_columns[index]].name.clone();
    let preferred = best
        .iter()
        .filter(|index| best.len() == 1 || (is_named && is_match!(get_name(index), "sample")));
    let [&index] = Vec::from_iter(preferred)[..] else {
        return Err(ParseError::AmbiguousSampleColumn(best.iter().map(get_name).collect()).into());
    };
    let (labels, column) = (&rows.sample_labels[index], plan.label_columns[index]);
    if plan.samples.len() > 1 {
        return if labels.levels.len() == 1 {
            Ok(None)
        } else {
            let (column, count) = (get_name(&index), plan.samples.len());
            Err(ParseError::SeveralValueColumns { column, count }.into())
        };
    } else if labels.levels.iter().any(|name| is_missing(name.as_bytes())) {
        // `Rows` stores no line numbers, so a second pass locates the missing sample name.
        read_records(
            table.source,
            &plan.build_request(table),
            job,
            |record: &Record, _: &mut Rows| {
                let error = || ParseError::InvalidValue {
                    column: get_name(&index),
                    expected: "a sample name",
                };
                if is_missing(&record.get_text(column)) { Err(error()) } else { Ok(()) }
            },
        )?;
    }
    Ok(Some(labels))
}
