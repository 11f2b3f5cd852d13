//! sesame's SigDF table: the signal intensities of one array, with a row for each probe.

use crate::formats::prelude::*;

const NAMES: [&str; 7] = ["probe_id", "mg", "mr", "ug", "ur", "col", "mask"];

define_record!(SignalRecord {
    mg, mr, ug, ur; channel: Option<u8> = parse_channel, is_masked: Option<bool> = parse_mask
});

fn parse_channel(field: &[u8]) -> Option<u8> {
    matches!(field, b"G" | b"R" | b"2").then(|| field[0])
}

fn parse_mask(field: &[u8]) -> Option<bool> {
    is_match!(field, "^(t|f|true|false)$").then(|| field[0].eq_ignore_ascii_case(&b't'))
}

pub fn matches_format(table: &Table) -> bool {
    table.require_columns(NAMES).is_ok()
}

/// Builds a plan that computes betas as sesame's `getBetas()` does with its default arguments.
pub fn build_plan(table: &Table) -> Result<Plan> {
    let [id, columns @ ..] = table.require_columns(NAMES)?;
    let parse = move |record: &Record, values: &mut Vec<f64>| {
        let SignalRecord { mg, mr, ug, ur, channel, is_masked } =
            SignalRecord::parse(record, &columns);
        let invalid =
            |column: &str, expected| ParseError::InvalidValue { column: column.into(), expected };
        let (methylated, unmethylated) = match channel.ok_or_else(|| invalid("col", "G, R or 2"))? {
            b'G' => (mg, ug),
            b'R' => (mr, ur),
            _ => (ug, ur),
        };
        let beta =
            methylated.clamp(1.0, f64::MAX) / (methylated + unmethylated).clamp(2.0, f64::MAX);
        values.push(if is_masked.ok_or_else(|| invalid("mask", "TRUE or FALSE"))? {
            f64::NAN
        } else {
            beta
        });
        Ok(())
    };
    let (number_columns, samples) = (columns[..4].into(), vec![table.derive_sample_name()]);
    Ok(Plan {
        id: Some(id),
        number_columns,
        samples,
        parse: Some(Box::new(parse)),
        ..Plan::default()
    })
}
