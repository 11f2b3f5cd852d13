//! The settings, trace and result that the stochastic searches have in common.

use crate::Result;
use crate::check_count;
use std::ops::RangeInclusive;

/// The settings of a stochastic search.
#[derive(Debug, Clone)]
pub struct SearchSettings {
    /// Each iteration's library size is uniform on `min_size..=max_size`.
    pub min_size: usize,
    pub max_size: usize,
    pub iterations: usize,
    pub seed: u64,
}

impl SearchSettings {
    pub(super) fn get_size_range(&self) -> RangeInclusive<usize> {
        self.min_size..=self.max_size
    }

    pub(super) fn check_ranges(&self, candidate_count: usize) -> Result<()> {
        check_count("max_size", self.max_size, 1..=candidate_count)?;
        check_count("min_size", self.min_size, 1..=self.max_size)?;
        check_count("iterations", self.iterations, 1..=usize::MAX)
    }
}

/// The result of a stochastic search.
#[derive(Debug, Clone)]
pub struct SearchResult {
    /// The candidate indices of the best library, in increasing order.
    pub members: Vec<usize>,
    /// Each candidate's final log weight.
    pub log_weights: Vec<f64>,
    /// At most `MAX_TRACE_ROWS` evenly spaced iterations, including the last.
    pub trace: Vec<TraceRow>,
}

#[derive(Debug, Clone, Copy)]
pub struct TraceRow {
    pub iteration: usize,
    pub size: usize,
    pub score: f64,
    /// The best `score` up to and including `iteration`.
    pub best: f64,
}

/// The maximum trace length: sufficient for plotting, and small enough to store with every library.
const MAX_TRACE_ROWS: usize = 2000;

/// Records evenly spaced iterations, including the last.
pub(super) struct Trace {
    iterations: usize,
    rows: Vec<TraceRow>,
}

impl Trace {
    pub(super) fn new(iterations: usize) -> Self {
        Self { iterations, rows: vec![] }
    }

    pub(super) fn record_iteration(
        &mut self,
        iteration: usize,
        size: usize,
        score: f64,
        best: f64,
    ) {
        if (self.iterations - iteration).is_multiple_of(self.iterations.div_ceil(MAX_TRACE_ROWS)) {
            self.rows.push(TraceRow { iteration, size, score, best });
        }
    }

    pub(super) fn into_result(
        self,
        mut members: Vec<usize>,
        log_weights: Vec<f64>,
    ) -> SearchResult {
        members.sort_unstable();
        SearchResult { members, log_weights, trace: self.rows }
    }
}
