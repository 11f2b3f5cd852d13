//! Executes a `Plan` to read a table into a `Dataset`.

use super::locator::{Base, Locator, is_bed};
use super::rows::{Dataset, Part, Rows};
use super::{prelude::*, table::long};
use crate::Job;
use crate::genome::{Position, sum_rows};
use crate::io::{Column, read_records};
use crate::memory::{extend, push, reserve, with_capacity};

pub(super) fn execute_plan(mut plan: Plan, table: &Table, job: &Job) -> Result<Dataset> {
    let mut dataset = std::mem::take(&mut plan.dataset);
    let genome_pattern = pattern!(r"^\W*(genome|assembly|build|reference)|^track.*\bdb=");
    dataset.genome_lines = table.find_preamble_lines(genome_pattern).collect();
    let is_numeric =
        |&column: &usize| matches!(table.source.columns.get(column), Some(Column::Numbers(_)));
    let is_copy = plan.parse.is_none() && plan.locator.is_none() && plan.label_columns.is_empty();
    if is_copy && plan.number_columns.iter().all(is_numeric) && table.is_frame() {
        let (samples, frame_columns) = (plan.samples, Some((plan.id, plan.number_columns)));
        dataset.parts = vec![Part { samples, frame_columns, ..Part::default() }];
        return Ok(dataset);
    }
    let request = plan.build_request(table);
    let (mut rows, is_terminated) = read_records(table.source, &request, job, |record, rows| {
        append_record(&plan, table, record, rows)
    })?;
    if plan.requires_terminator && !is_terminated {
        return Err(ParseError::Truncated.into());
    }
    dataset.has_omitted_sections = is_terminated && !plan.requires_terminator;
    dataset.has_omitted_rows = rows.has_omitted_rows;
    // Discard the per-row codes: only the distinct genome builds in `levels` are used.
    rows.genomes.codes = vec![];
    if let Some(Locator { has_regions: true, base: Base::Inferred, .. }) = plan.locator {
        infer_region_base(&mut rows);
    }
    dataset.parts = build_parts(&plan, table, rows, job)?;
    Ok(dataset)
}

#[inline]
fn append_record(
    plan: &Plan,
    table: &Table,
    record: &Record,
    rows: &mut Rows,
) -> Result<(), ParseError> {
    let first_value = rows.values.len();
    let mut numbers = plan.number_columns.iter().map(|&column| record.numbers[column]);
    reserve(&mut rows.values, numbers.len() + 1);
    match &plan.parse {
        Some(parse) => parse(record, &mut rows.values)?,
        None => rows.values.extend(numbers.clone()),
    }
    if plan.parse.is_some() && rows.values.len() == first_value {
        rows.has_omitted_rows = true;
        return Ok(());
    }
    if let Some(id) = plan.id {
        // A repeated header parses as a valid record if its sample names are integers.
        let repeats_name = table.has_header && *record.get_text(id) == *table[id].name.as_bytes();
        if repeats_name && !table.is_frame() && numbers.all(|number| number.fract() == 0.0) {
            return Err(ParseError::SecondHeader);
        }
        rows.ids.push(&record.get_text(id))?;
    }
    if let Some(locator) = &plan.locator {
        let start = locator.compute_position(record);
        // Missing positions are allowed in a library or a general table of betas.
        if start.is_none() && (plan.has_reads || plan.fits_preview) {
            return Err(ParseError::InvalidPosition);
        }
        rows.chromosomes.push(&record.get_text(locator.chromosome))?;
        push(&mut rows.starts, start);
        if let Some(end) = locator.end.filter(|_| locator.has_regions) {
            push(&mut rows.ends, Position::new(record.numbers[end]));
        }
        locator.genome.map_or(Ok(()), |genome| rows.genomes.push(&record.get_text(genome)))?;
        for &offset in plan.list_offsets.as_ref().map_or(vec![], |list| list(record)).iter().skip(1)
        {
            rows.chromosomes.push(&record.get_text(locator.chromosome))?;
            push(&mut rows.starts, start.and_then(|start| start.shift(offset)));
            let reads = [rows.values[first_value], rows.values[first_value + 1]];
            extend(&mut rows.values, reads.into_iter());
        }
    }
    if plan.label_columns.is_empty() { Ok(()) } else { long::append_labels(plan, record, rows) }
}

/// Subtracts 1 from `starts`, which were parsed as zero-based, unless `is_bed` confirms that base.
fn infer_region_base(Rows { starts, ends, .. }: &mut Rows) {
    let to_number =
        |position: &Option<Position>| position.map_or(f64::NAN, |position| position.get().into());
    if !is_bed(starts.iter().map(|start| to_number(start) - 1.0).zip(ends.iter().map(to_number))) {
        starts.iter_mut().for_each(|start| *start = start.and_then(|position| position.shift(-1)));
    }
}

fn build_parts(plan: &Plan, table: &Table, rows: Rows, job: &Job) -> Result<Vec<Part>> {
    let width = plan.samples.len() << usize::from(plan.has_reads);
    let build_part = |samples, mut rows: Rows| {
        if plan.has_reads {
            let widths = [width + usize::from(plan.combine.is_some()), width];
            rows = rows.merge_sites(widths, plan.combine.unwrap_or(sum_rows))?;
        }
        Ok(Part { samples, has_reads: plan.has_reads, rows, frame_columns: None })
    };
    let Some(labels) = long::find_sample_labels(plan, table, &rows, job)? else {
        return Ok(vec![build_part(plan.samples.clone(), rows)?]);
    };
    job.map(labels.group_rows(), |(sample, indices)| {
        let mut values = with_capacity(width * indices.len());
        values.extend(indices.iter().flat_map(|row| &rows.values[row * width..][..width]));
        build_part(vec![sample.clone()], rows.select_rows(&indices, values)?)
    })
}
