//! Runs a computation on worker threads while R's main thread polls for interrupts and timeouts.

use crate::error::{BindingResult, catch_r_condition};
use crate::from_r::read;
use extendr_api::SEXP;
use extendr_api::prelude::*;
use methprism_core::{Error, Job, catch_panic};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Minimum operation count for a thread pool; smaller jobs take less time than the pool's startup.
const MIN_PARALLEL_COST: usize = 1_000_000;
/// The `cost` of a job whose run time is not bounded by its input size; always uses a thread pool.
pub const UNBOUNDED_COST: &[usize] = &[usize::MAX];

#[expect(improper_ctypes, reason = "SEXP is an opaque pointer")]
unsafe extern "C" {
    fn R_CheckUserInterrupt();
    fn Rf_eval(call: SEXP, environment: SEXP) -> SEXP;
}

struct RunControl<'a> {
    threads: usize,
    /// An R callback that receives the number of completed steps.
    progress: Option<&'a Robj>,
}

record!(RunControl<'a> { threads, progress });

impl RunControl<'_> {
    /// Calls the `progress` callback, and fails on a pending R interrupt or an exceeded time limit.
    fn poll_r_session(&self, job: &Job) -> BindingResult {
        let report = self.progress.map_or(().into(), |progress| {
            Robj::from(Language::from_values([progress.clone(), job.step_count().into()]))
        });
        // SAFETY: runs on R's main thread; the closure only borrows `report` and `environment`,
        // which outlive the call.
        unsafe {
            let (report, environment) = (report.get(), base_env().get());
            catch_r_condition(&|| {
                R_CheckUserInterrupt();
                Rf_eval(report, environment)
            })
        }
    }
}

/// Runs `work`, on a thread pool if the product of `cost`, an order-of-magnitude estimate of the
/// operation count, is at least `MIN_PARALLEL_COST`.
pub fn run<T: Send>(
    control: &Robj,
    cost: &[usize],
    work: impl FnOnce(&Job) -> methprism_core::Result<T> + Send,
) -> BindingResult<T> {
    let (control, job): (RunControl, _) = (read(control)?, Job::default());
    let work = || catch_panic(|| work(&job));
    if cost.iter().fold(1usize, |product, &size| product.saturating_mul(size)) < MIN_PARALLEL_COST {
        return Ok(work()?);
    }
    // The pool is created per call: a persistent pool would deadlock a child that R forks later.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(control.threads.max(1)).build();
    let pool = pool.map_err(|error| Error::ThreadSpawn(error.to_string()))?;
    let (sender, receiver) = channel();
    // `in_place_scope` blocks until the workers finish, even after cancellation.
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return Ok(result?),
                Err(RecvTimeoutError::Timeout) => {
                    control.poll_r_session(&job).inspect_err(|_| job.cancel())?
                }
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted.into()),
            };
        }
    })
}

/// Returns the number of CPU cores available to the process, within container and scheduler limits.
#[extendr]
fn core_count_available_threads() -> i32 {
    std::thread::available_parallelism().map_or(1, |count| count.get() as i32)
}

extendr_module! {
    mod run;
    fn core_count_available_threads;
}
