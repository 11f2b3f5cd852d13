//! The columns of each sample: one column of betas, or a pair of signal or read count columns.

use super::long;
use crate::formats::locator::Locator;
use crate::formats::plan::{Plan, are_valid_counts};
use crate::formats::preview::Table;
use crate::io::Record;
use crate::{ParseError, Result};

#[derive(Clone, Copy)]
pub enum PairedColumn {
    Unmethylated(usize),
    Coverage(usize),
}

pub struct SampleColumns {
    pub name: String,
    /// The index of the beta column, or of the methylated column of a pair.
    pub column: usize,
    pub pair: Option<PairedColumn>,
}

impl SampleColumns {
    pub(super) fn get_partner(&self) -> Option<usize> {
        self.pair
            .map(|(PairedColumn::Unmethylated(column) | PairedColumn::Coverage(column))| column)
    }

    fn compute_beta(&self, numbers: &[f64]) -> f64 {
        let get_signal = |column: usize| numbers[column].clamp(0.0, f64::INFINITY);
        match self.pair {
            None => numbers[self.column],
            Some(PairedColumn::Coverage(other)) => numbers[self.column] / numbers[other],
            Some(PairedColumn::Unmethylated(other)) => {
                get_signal(self.column) / (get_signal(self.column) + get_signal(other))
            }
        }
    }

    /// Returns the sample's methylated count and coverage from the record's `numbers`.
    fn count_reads(&self, numbers: &[f64]) -> [f64; 2] {
        let methylated = numbers[self.column];
        let coverage = match self.pair {
            Some(PairedColumn::Unmethylated(other)) => methylated + numbers[other],
            _ => self.get_partner().map_or(f64::NAN, |other| numbers[other]),
        };
        // MetDecode has fractional counts; clamp those that exceed `coverage` by at most 10%.
        let is_excess =
            methylated.fract() != 0.0 && (coverage..=1.1 * coverage).contains(&methylated);
        if (methylated + coverage).is_nan() {
            [0.0; 2]
        } else {
            [if is_excess { coverage } else { methylated }, coverage]
        }
    }
}

/// Returns the `column` index of each of `samples`, followed by the indices of the paired columns.
pub(super) fn list_columns(samples: &[SampleColumns]) -> Vec<usize> {
    samples
        .iter()
        .map(|sample| sample.column)
        .chain(samples.iter().filter_map(SampleColumns::get_partner))
        .collect()
}

pub fn plan_samples(
    table: &Table,
    id: Option<usize>,
    locator: Option<Locator>,
    samples: Vec<SampleColumns>,
    empty_columns: Vec<usize>,
) -> Result<Plan> {
    if samples.is_empty() {
        return Err(ParseError::MissingColumn("betas, signals or reads".into()).into());
    }
    let get_name = |sample: &SampleColumns| {
        if sample.name.is_empty() && sample.pair.is_some() {
            table.derive_sample_name()
        } else {
            sample.name.clone()
        }
    };
    let has_reads = locator.is_some()
        && samples.iter().all(|sample| sample.pair.is_some())
        && !id.is_some_and(|id| table[id].contains_probe_ids());
    let (names, number_columns) = (samples.iter().map(get_name).collect(), list_columns(&samples));
    let mut plan = Plan {
        id,
        locator,
        number_columns,
        empty_columns,
        samples: names,
        has_reads,
        ..Plan::default()
    };
    if plan.number_columns.len() > samples.len() {
        plan.parse = Some(Box::new(move |Record { numbers, .. }, values| {
            let reads = samples.iter().map(|sample| sample.count_reads(numbers));
            if !has_reads {
                values.extend(samples.iter().map(|sample| sample.compute_beta(numbers)));
            } else if reads
                .clone()
                .all(|[methylated, coverage]| are_valid_counts(methylated, coverage))
            {
                values.extend(
                    reads.clone().map(|counts| counts[0]).chain(reads.map(|counts| counts[1])),
                );
            } else {
                return Err(ParseError::InconsistentCounts);
            }
            Ok(())
        }));
    }
    Ok(long::enable_long_format(plan.record_omitted_columns(table), table))
}
