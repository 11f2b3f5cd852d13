//! Stratified quantile normalisation (Touleimat and Tost 2012), as minfi does it.
//!
//! One pass over the arrays computes the targets, and a second maps each signal to the target at
//! its rank, so memory is independent of the array count. Methylated and unmethylated signals are
//! normalised separately, as are three blocks: the autosomes, and X with Y for each sex. Within a
//! block and region, the type II target is the mean distribution, and the type I target is the
//! first array's normalised type II signals.

use super::annotation::{Annotation, STRATA};
use super::error::{ArrayDiagnostic, ArrayError};
use super::histogram::IntensityHistogram;
use super::quality::QcMetrics;
use super::scans::{Array, Arrays};
use super::sex::{SexProbes, is_female};
use crate::{Error, Job, Result, check_length};
use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The number of blocks: the autosomes, X and Y in females, and X and Y in males.
const BLOCKS: usize = 3;
/// The scale of the fixed-point sums, which do not depend on the order of the arrays.
const FIXED_POINT_SCALE: f64 = (1u64 << 28) as f64;

pub(super) struct Strata {
    /// Each probe's group: its stratum, offset by `STRATA` on X and Y, or `2 * STRATA` if excluded.
    groups: Vec<usize>,
    members: Vec<Vec<usize>>,
    sex_probes: SexProbes,
}

/// One array's signals in manifest order.
struct ProbeSignals<'a> {
    strata: &'a Strata,
    signals: Vec<[u16; 2]>,
    /// The lower bounds of the methylated and unmethylated signals, to which outliers are clamped.
    floors: [f64; 2],
    /// The block index of the array's sex chromosomes: 1 for a female, 2 for a male.
    sex: usize,
}

impl ProbeSignals<'_> {
    /// Returns each distinct value in `group` with its range of tied ranks after clamping.
    fn list_runs(&self, signal_kind: usize, group: usize) -> Vec<(u16, Range<usize>)> {
        let histogram = IntensityHistogram::from_values(
            self.strata.members[group].iter().map(|&i| self.signals[i][signal_kind]),
        );
        let clamped_count = histogram.count_at_most(self.floors[signal_kind]);
        let merge_ties =
            |ranks: Range<usize>| if ranks.end <= clamped_count { 0..clamped_count } else { ranks };
        histogram.list_runs().map(|(value, ranks)| (value, merge_ties(ranks))).collect()
    }

    fn clamp_signal(&self, signal_kind: usize, value: u16) -> f64 {
        self.floors[signal_kind].max(value.into())
    }
}

impl Strata {
    pub fn new(annotation: &Annotation, probe_count: usize) -> Result<Self> {
        let Annotation { chromosome, stratum } = *annotation;
        // `SexProbes::new()` also validates `annotation`.
        let sex_probes = SexProbes::new(annotation, probe_count)?;
        let get_group = |(chromosome, &stratum): (&i32, &i32)| match chromosome {
            1 => stratum as usize - 1,
            2 | 3 => stratum as usize - 1 + STRATA,
            _ => 2 * STRATA,
        };
        let groups: Vec<usize> = chromosome.iter().zip(stratum).map(get_group).collect();

        Ok(Self {
            members: collect_by_group(groups.iter().copied().enumerate()),
            groups,
            sex_probes,
        })
    }

    fn gather_signals(&self, array: &Array) -> std::result::Result<ProbeSignals<'_>, ArrayError> {
        // Ranks are comparable between arrays only if no probe is missing.
        let present: usize = array.layout.designs.iter().map(Vec::len).sum();
        if present < self.groups.len() {
            return Err(ArrayError::MissingProbes { present, expected: self.groups.len() });
        }
        let signals: Vec<_> = array
            .layout
            .signal_indices
            .iter()
            .flatten()
            .map(|&indices| array.get_signals(indices))
            .collect();
        // Each lower bound is three MADs below the median, on the log2 scale.
        let floors = [0, 1].map(|signal_kind| {
            let histogram =
                IntensityHistogram::from_values(signals.iter().map(|pair| pair[signal_kind]));
            let (median, deviation) = histogram.compute_median_and_mad(|x| (x + 0.5).log2());
            (median - 3.0 * deviation).exp2()
        });
        let sex = if is_female(self.sex_probes.compute_log2_y_to_x_ratio(array)) { 1 } else { 2 };
        Ok(ProbeSignals { strata: self, signals, floors, sex })
    }

    /// Returns, for each group, the indices into `rows` of its probes.
    pub fn group_rows(&self, rows: &[Option<usize>]) -> Vec<Vec<usize>> {
        collect_by_group(
            rows.iter().enumerate().filter_map(|(k, row)| Some((k, self.groups[(*row)?]))),
        )
    }

    /// Returns the normalised signals at `rows`. `sorted` is the result of `group_rows(rows)`.
    pub fn normalise_signals(
        &self,
        array: &Array,
        targets: &[&[f64]],
        rows: &[Option<usize>],
        sorted: &[Vec<usize>],
    ) -> std::result::Result<Vec<[f64; 2]>, ArrayError> {
        let probe_signals = self.gather_signals(array)?;
        let (mut signals, mut normalised) = (vec![[0.0; 2]; rows.len()], vec![0.0; 1 << 16]);
        for signal_kind in 0..2 {
            for (group, row_indices) in
                sorted.iter().enumerate().filter(|(_, indices)| !indices.is_empty())
            {
                let target = get_slot(signal_kind, probe_signals.sex, group)
                    .map_or(&[][..], |slot| targets[slot]);
                for (value, ranks) in probe_signals.list_runs(signal_kind, group) {
                    normalised[usize::from(value)] = if target.is_empty() {
                        probe_signals.clamp_signal(signal_kind, value)
                    } else {
                        get_target_at(target, ranks)
                    };
                }
                for (k, probe) in row_indices.iter().filter_map(|&k| Some((k, rows[k]?))) {
                    signals[k][signal_kind] =
                        normalised[usize::from(probe_signals.signals[probe][signal_kind])];
                }
            }
        }
        Ok(signals)
    }

    pub fn check_targets(&self, targets: &[&[f64]]) -> Result<()> {
        check_length("targets.len", targets.len(), 2 * BLOCKS * STRATA)?;
        for (slot, target) in targets.iter().enumerate().filter(|(_, target)| !target.is_empty()) {
            check_length("target.len", target.len(), self.members[decode_slot(slot).2].len())?;
        }
        Ok(())
    }
}

fn collect_by_group(items: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut members = vec![vec![]; 2 * STRATA + 1];
    items.for_each(|(item, group)| members[group].push(item));
    members
}

/// Returns the target index for `signal_kind` and `group`, for an array whose X and Y probes are in
/// block `sex`, or `None` for the excluded group.
fn get_slot(signal_kind: usize, sex: usize, group: usize) -> Option<usize> {
    let block = *[0, sex].get(group / STRATA)?;
    Some((signal_kind * BLOCKS + block) * STRATA + group % STRATA)
}

/// Returns the (signal kind, block, group) of target index `slot`; the inverse of `get_slot()`.
fn decode_slot(slot: usize) -> (usize, usize, usize) {
    let block = slot / STRATA % BLOCKS;
    (slot / (STRATA * BLOCKS), block, slot % STRATA + STRATA * block.min(1))
}

/// Returns the value of `target` at the mean of `ranks`.
fn get_target_at(target: &[f64], ranks: Range<usize>) -> f64 {
    0.5 * (target[(ranks.start + ranks.end - 1) / 2] + target[(ranks.start + ranks.end) / 2])
}

/// Returns `count` evenly spaced quantiles of `sorted`, by linear interpolation.
fn interpolate_quantiles(sorted: &[f64], count: usize) -> Vec<f64> {
    let Some(last) = sorted.len().checked_sub(1) else { return vec![] };
    let interpolate = |i: usize| {
        let position = (i * last) as f64 / (count - 1).max(1) as f64;
        let (lower, upper) = (sorted[position as usize], sorted[(position as usize + 1).min(last)]);
        lower + (upper - lower) * position.fract()
    };
    (0..count).map(interpolate).collect()
}

/// Computes the targets over all arrays of `sets`, whose manifests must list the same probes. A
/// target is empty if its block has a single array, which is then not normalised. `order` holds
/// each array's index in the study, and determines the first array.
pub fn compute_quantile_targets(
    sets: &[Arrays],
    order: &[usize],
    annotation: &Annotation,
    keep_failed: bool,
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    let probe_count = annotation.stratum.len();
    for set in sets {
        check_length("manifest.len", set.manifest.len(), probe_count)?;
    }
    let strata = Strata::new(annotation, probe_count)?;
    let type_ii = (0..2 * BLOCKS * STRATA).step_by(2);
    // Sorted signals are a step function of rank, so only the increments are accumulated.
    let steps: Vec<Vec<AtomicI64>> = (type_ii.clone())
        .map(|slot| strata.members[decode_slot(slot).2].iter().map(|_| 0.into()).collect())
        .collect();
    let accumulate_array =
        |&(set, j): &(&Arrays, usize)| -> std::result::Result<usize, ArrayDiagnostic> {
            let array = set.load_array(j)?;
            if let Some(failure) = QcMetrics::from_array(&array)?.failure.filter(|_| !keep_failed) {
                return Err(failure.into());
            }
            let probe_signals = strata.gather_signals(&array)?;
            for (steps, (signal_kind, block, group)) in
                steps.iter().zip(type_ii.clone().map(decode_slot))
            {
                if block == 0 || block == probe_signals.sex {
                    let mut level = 0;
                    for (value, ranks) in probe_signals.list_runs(signal_kind, group) {
                        let next = (probe_signals.clamp_signal(signal_kind, value)
                            * FIXED_POINT_SCALE)
                            .round() as i64;
                        steps[ranks.start]
                            .fetch_add(next - std::mem::replace(&mut level, next), Relaxed);
                    }
                }
            }
            Ok(probe_signals.sex)
        };
    let entries: Vec<_> =
        sets.iter().flat_map(|set| (0..set.count_arrays()).map(move |j| (set, j))).collect();
    check_length("order.len", order.len(), entries.len())?;
    // An array with an error is skipped here, and is reported by the second pass.
    let sexes =
        job.map(&entries, |entry| job.record_step().map(|()| accumulate_array(entry).ok()))?;

    let mut targets = vec![vec![]; 2 * BLOCKS * STRATA];
    for block in 0..BLOCKS {
        let is_in_block = |&i: &usize| sexes[i].is_some_and(|sex| block == 0 || block == sex);
        let mut members: Vec<usize> = (0..entries.len()).filter(is_in_block).collect();
        members.sort_by_key(|&i| order[i]);
        let [first, _, ..] = members[..] else { continue };
        let (set, column) = entries[first];
        let reloaded =
            set.load_array(column).ok().and_then(|array| strata.gather_signals(&array).ok());
        let first = reloaded.ok_or(Error::ArrayChanged { index: order[first] })?;
        for slot in type_ii.clone().filter(|&slot| decode_slot(slot).1 == block) {
            let ((signal_kind, _, group), mut sum) = (decode_slot(slot), 0);
            let accumulate_mean = |step: &AtomicI64| {
                sum += step.load(Relaxed);
                sum as f64 / (FIXED_POINT_SCALE * members.len() as f64)
            };
            let target: Vec<f64> = steps[slot / 2].iter().map(accumulate_mean).collect();
            let mut sorted = vec![];
            for (_, ranks) in first.list_runs(signal_kind, group) {
                sorted.resize(ranks.end, get_target_at(&target, ranks));
            }
            targets[slot + 1] = interpolate_quantiles(&sorted, strata.members[group + 1].len());
            targets[slot] = target;
        }
    }
    Ok(targets)
}
