//! File formats. Each format's module defines its record type, detection and consistency checks.

/// Whether `text` matches one of the patterns, ignoring ASCII case.
macro_rules! is_match {
    ($text:expr, $($pattern:expr),+ $(,)?) => { pattern!($($pattern),+).is_match($text.as_ref()) };
}

macro_rules! pattern {
    ($first:expr $(, $rest:expr)* $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
            let pattern = concat!("(?i-u)", $first $(, "|", $rest)*);
            regex::bytes::Regex::new(pattern).expect("the pattern is a valid literal")
        });
        &*PATTERN
    }};
}

#[macro_use]
mod record;

mod arrays;
pub mod column_names;
mod execute;
mod layout;
pub mod library;
mod locator;
pub mod manifest;
mod mapping;
mod plan;
mod preview;
mod registry;
mod rows;
pub mod sample_sheet;
mod sequencing;
mod table;
#[cfg(test)]
mod tests;

/// The imports shared by the format modules.
mod prelude {
    pub(super) use super::{plan::Plan, preview::Table, record::TypedRecord};
    pub(super) use crate::{ParseError, Result, io::Record};
}

pub use mapping::ColumnRef;
pub use registry::{FORMATS, Options, read_methylation, read_regions};
pub use rows::{Dataset, Part, Rows};
