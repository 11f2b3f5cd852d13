//! Threads, cancellation and progress.
//!
//! Work is always split into chunks that do not depend on the thread count, and combined in
//! order, so the thread count never changes a result.

use crate::{Error, Result, catch_panic};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// The handle through which a caller monitors and cancels one computation.
#[derive(Debug, Default)]
pub struct Job {
    cancelled: AtomicBool,
    steps: AtomicUsize,
}

impl Job {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Returns the number of completed iterations or replicates.
    pub fn step_count(&self) -> usize {
        self.steps.load(Relaxed)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub(crate) fn record_step(&self) -> Result<()> {
        self.steps.fetch_add(1, Relaxed);
        self.check_cancelled()
    }

    /// Runs `work`, which cannot be interrupted, on a separate thread. If the job is cancelled, the
    /// thread is detached and its result is discarded.
    pub(crate) fn run_detached<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = channel();
        std::thread::Builder::new()
            .spawn(move || drop(sender.send(catch_panic(work))))
            .map_err(|error| Error::ThreadSpawn(error.to_string()))?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => self.check_cancelled()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted),
            }
        }
    }

    /// Returns the number of items that [`Self::map`] can process concurrently.
    pub fn thread_count(&self) -> usize {
        rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
    }

    /// Applies `work` to each item, on the caller's rayon pool if it runs inside one. It never
    /// starts the global pool, whose threads a forked child would deadlock on.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let items: Vec<I> = items.into_iter().collect();
        let checked = |item| self.check_cancelled().and_then(|()| work(item));
        if items.len() < 2 || rayon::current_thread_index().is_none() {
            return items.into_iter().map(checked).collect();
        }
        let results: Vec<_> = items.into_par_iter().with_max_len(1).map(checked).collect();
        results.into_iter().collect()
    }
}

/// Splits `range` into consecutive chunks of length `size`; the last chunk may be shorter.
pub(crate) fn split_into_chunks(
    range: Range<usize>,
    size: usize,
) -> impl Iterator<Item = Range<usize>> {
    let (end, size) = (range.end, size.max(1));
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Splits `0..count` into at most 32 chunks, each but the last a multiple of `unit` in length:
/// enough for load balancing, and few enough for per-chunk scratch buffers and partial results.
pub(crate) fn partition_range(count: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    split_into_chunks(0..count, count.div_ceil(32).next_multiple_of(unit))
}
