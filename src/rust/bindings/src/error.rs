//! Conversion of Rust errors to R lists, and of R conditions to Rust errors.

use extendr_api::SEXP;
use extendr_api::prelude::*;
use methprism_core::{Error, ParseError};
use std::ffi::{c_int, c_void};

/// An error that is returned to R as a value, for `coreValue()` to signal.
pub enum BindingError {
    Core(Error),
    /// R passed an argument of the wrong type or shape, which is a bug in the package.
    Contract(String),
    /// A parse error in the input source named `label`. `unit` is "line" or "row".
    Parse {
        label: String,
        unit: &'static str,
        line: Option<usize>,
        cause: ParseError,
    },
    /// A caught R error or interrupt, which is re-signalled after the worker threads have stopped.
    Condition(Robj),
}

pub type BindingResult<T = Robj> = std::result::Result<T, BindingError>;

impl From<Error> for BindingError {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<BindingError> for Robj {
    fn from(error: BindingError) -> Self {
        match error {
            BindingError::Core(Error::OutOfRange { row, column, value }) => {
                list!(kind = "range", row = row + 1, column = column + 1, value = value)
            }
            BindingError::Core(Error::OutOfMemory { bytes }) => {
                list!(kind = "memory", bytes = bytes)
            }
            BindingError::Core(Error::Interrupted) => list!(kind = "interrupt"),
            BindingError::Core(error) => list!(kind = "other", message = error.to_string()),
            BindingError::Parse { label, unit, line, cause } => {
                use ParseError::*;
                let category = match cause {
                    UnknownColumn(_) | IncompleteMapping(_) => "argument",
                    UnknownFormat | MissingColumn(_) | InconsistentCounts => "format",
                    _ => "file",
                };
                let (line, message) = (line.map(|line| line + 1), cause.to_string());
                list!(
                    kind = "parse",
                    category = category,
                    label = label,
                    unit = unit,
                    line = line,
                    message = message
                )
            }
            BindingError::Contract(message) => list!(kind = "other", message = message),
            BindingError::Condition(condition) => list!(kind = "condition", condition = condition),
        }
        .into()
    }
}

type Body = unsafe extern "C" fn(*mut c_void) -> SEXP;
type Handler = unsafe extern "C" fn(SEXP, *mut c_void) -> SEXP;

#[expect(improper_ctypes, reason = "SEXP is an opaque pointer")]
unsafe extern "C" {
    fn R_ToplevelExec(body: unsafe extern "C" fn(*mut c_void), data: *mut c_void) -> c_int;
    fn R_tryCatch(
        body: Body,
        data: *mut c_void,
        classes: SEXP,
        handler: Handler,
        handler_data: *mut c_void,
        finally: Option<unsafe extern "C" fn(*mut c_void)>,
        finally_data: *mut c_void,
    ) -> SEXP;
}

struct CallState<'a> {
    body: &'a dyn Fn() -> SEXP,
    classes: Robj,
    value: Option<Robj>,
    has_failed: bool,
}

/// Runs `body` and returns any R error or interrupt as `Err`, preventing a `longjmp` across Rust
/// stack frames. The user's condition handlers are not invoked during the call.
///
/// # Safety
/// Must be called on R's main thread. `body` must own no value with a destructor when it calls R.
pub unsafe fn catch_r_condition(body: &dyn Fn() -> SEXP) -> BindingResult {
    // SAFETY: in all three callbacks, `data` points to `state`, which outlives the calls.
    unsafe extern "C" fn call_body(data: *mut c_void) -> SEXP {
        unsafe { ((*data.cast::<CallState>()).body)() }
    }
    unsafe extern "C" fn record_condition(condition: SEXP, data: *mut c_void) -> SEXP {
        unsafe { (*data.cast::<CallState>()).has_failed = true };
        condition
    }
    unsafe extern "C" fn run_at_top_level(data: *mut c_void) {
        unsafe {
            let (state, none) = (data.cast::<CallState>(), std::ptr::null_mut());
            let value = R_tryCatch(
                call_body,
                data,
                (*state).classes.get(),
                record_condition,
                data,
                None,
                none,
            );
            (*state).value = Some(Robj::from_sexp(value));
        }
    }
    let classes = Strings::from_values(["error", "interrupt"]).into();
    let mut state = CallState { body, classes, value: None, has_failed: false };
    // SAFETY: `R_ToplevelExec` intercepts any `longjmp` that `R_tryCatch` does not catch.
    unsafe { R_ToplevelExec(run_at_top_level, (&raw mut state).cast()) };
    match state.value {
        Some(value) if !state.has_failed => Ok(value),
        Some(condition) => Err(BindingError::Condition(condition)),
        None => Err(Error::Interrupted.into()),
    }
}
