//! The core's error type, and argument checks that prevent out-of-bounds indexing in kernels.

use crate::ParseError;
use std::ops::RangeInclusive;

/// An error from a core routine. Row, column and other indices are zero-based.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("value {value} at row {row}, column {column} is outside the block's `limits`")]
    OutOfRange { row: usize, column: usize, value: f64 },
    #[error("the computation was interrupted")]
    Interrupted,
    #[error("out of memory: cannot allocate {bytes} bytes")]
    OutOfMemory { bytes: f64 },
    #[error("invalid `{name}`: expected {expected}, not {actual}")]
    InvalidArgument { name: &'static str, expected: &'static str, actual: String },
    #[error("invalid `{name}`: expected {expected}, not {actual}")]
    LengthMismatch { name: &'static str, actual: usize, expected: usize },
    #[error("invalid `{name}`: index {index} is out of bounds for length {len}")]
    IndexOutOfBounds { name: &'static str, index: usize, len: usize },
    #[error("invalid `{name}`: {count} is outside the range {min} to {max}")]
    CountOutOfRange { name: &'static str, count: usize, min: usize, max: usize },
    #[error("the decomposition of a {row_count} by {column_count} matrix did not converge")]
    NoConvergence { row_count: usize, column_count: usize },
    #[error("the files of array {index} changed while they were being read")]
    ArrayChanged { index: usize },
    #[error("the integer program failed: {0}")]
    IntegerProgram(String),
    #[error("could not start a thread: {0}")]
    ThreadSpawn(String),
    #[error("an internal assertion failed: {0}")]
    Panic(String),
    /// A parse error. `line` is the zero-based index of the file line or the data frame row.
    #[error("{cause}")]
    Parse { cause: Box<ParseError>, line: Option<usize> },
}

impl Error {
    pub(crate) fn at_line(cause: ParseError, line: usize) -> Self {
        use ParseError::{Io, TooLong, Truncated};
        // These errors apply to an entire block, so `line`, the block's first line, is omitted.
        let line = (!matches!(cause, Io(_) | TooLong(_) | Truncated)).then_some(line);
        Self::Parse { cause: Box::new(cause), line }
    }
}

impl<T: Into<ParseError>> From<T> for Error {
    fn from(cause: T) -> Self {
        Self::Parse { cause: Box::new(cause.into()), line: None }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Checks that `actual == expected`. `name` labels the length or dimension, as in `"design.nrows"`.
pub fn check_length(name: &'static str, actual: usize, expected: usize) -> Result<()> {
    if actual == expected { Ok(()) } else { Err(Error::LengthMismatch { name, actual, expected }) }
}

pub fn check_indices<'a>(
    name: &'static str,
    indices: impl IntoIterator<Item = &'a usize>,
    len: usize,
) -> Result<()> {
    let invalid = indices.into_iter().find(|&&index| index >= len);
    invalid.map_or(Ok(()), |&index| Err(Error::IndexOutOfBounds { name, index, len }))
}

/// Checks that `count` is in `range`, which ends at `usize::MAX` if there is no upper bound.
pub fn check_count(name: &'static str, count: usize, range: RangeInclusive<usize>) -> Result<()> {
    let (min, max) = (*range.start(), *range.end());
    if range.contains(&count) {
        Ok(())
    } else {
        Err(Error::CountOutOfRange { name, count, min, max })
    }
}

/// Runs `work`, and converts a failed allocation or a panic into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<String>().map(String::as_str);
        let message = message.or(cause.downcast_ref().copied()).unwrap_or_default().to_owned();
        Err(cause.downcast().map_or(Error::Panic(message), |error| *error))
    })
}
