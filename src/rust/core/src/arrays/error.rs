//! Errors that affect a single array. They do not stop the processing of the other arrays.

use std::io::ErrorKind;
use std::ops::Range;

/// An error in one array. Each message completes a sentence that starts with the name of a file or
/// of an array.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ArrayError {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is not an IDAT file")]
    NotIdat,
    #[error("is encrypted, like expression array IDAT files, and contains no methylation data")]
    Encrypted,
    #[error("has IDAT format version {0}, but only version 3 is supported")]
    UnsupportedVersion(i64),
    #[error("is truncated")]
    Truncated,
    #[error("is corrupt: gzip decompression failed ({0})")]
    Decompression(String),
    #[error("is corrupt: its IDAT field count {count} is outside the range 1 to {max}")]
    FieldCount { count: i32, max: i32 },
    #[error("is corrupt: IDAT field {code} has offset {offset}, outside the valid range {range:?}")]
    FieldOffset { code: u16, offset: u64, range: Range<u64> },
    #[error(
        "is corrupt: IDAT field {code} starts at offset {offset}, but the previous field ends at \
         {previous_end}"
    )]
    FieldOverlap { code: u16, offset: u64, previous_end: u64 },
    #[error("is corrupt: the required IDAT field {0} is missing")]
    MissingField(u16),
    #[error("is corrupt: its address count {0} is not positive")]
    AddressCount(i32),
    #[error("is corrupt: address {0} is duplicated")]
    DuplicateAddress(u32),
    #[error("exceeds the size limit of {} MB for a methylation IDAT file", .max_bytes >> 20)]
    TooLarge { max_bytes: u64 },
    #[error("has red and green files from different arrays: their addresses or Sentrix IDs differ")]
    Mismatched,
    #[error("has identical red and green signals, so one channel is a copy of the other")]
    Copied,
    #[error("has its red and green channels swapped")]
    Swapped,
    #[error("is missing probes: only {present} of the {expected} manifest probes are present")]
    MissingProbes { present: usize, expected: usize },
    #[error("contains the value {0}, but raw intensities must be integers from 0 to 65,535")]
    NotRaw(f64),
    #[error("has failed: most of its signals are equal, so its background cannot be estimated")]
    Blank,
    #[error("has failed: {:.0}% of its autosomal probes have a detection p > 0.01", 100.0 * .0)]
    Undetected(f64),
    #[error("has failed: its bisulfite conversion control ratio is {0:.2}, below the minimum of 1")]
    Unconverted(f64),
    #[error(
        "has failed, or has the wrong manifest: only {:.0}% of one channel's type I probes have \
         their highest intensity in that channel",
        100.0 * .0
    )]
    OutOfBand(f64),
}

impl ArrayError {
    /// Whether the array failed quality control, in which case betas can still be computed.
    pub fn is_qc_failure(&self) -> bool {
        matches!(self, Self::Undetected(_) | Self::Unconverted(_) | Self::OutOfBand(_))
    }

    pub(super) fn attach_channel(self, file: Channel) -> ArrayDiagnostic {
        ArrayDiagnostic { error: self, file: Some(file) }
    }
}

impl From<std::io::Error> for ArrayError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::Truncated,
            ErrorKind::InvalidInput => Self::Decompression(error.to_string()),
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Green,
    Red,
}

/// An error, with the channel of the file that caused it.
#[derive(Debug, Clone, PartialEq)]
pub struct ArrayDiagnostic {
    pub error: ArrayError,
    /// The channel of the file, or `None` if the error is not specific to one file.
    pub file: Option<Channel>,
}

impl From<ArrayError> for ArrayDiagnostic {
    fn from(error: ArrayError) -> Self {
        Self { error, file: None }
    }
}
