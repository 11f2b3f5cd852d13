//! Typed records, whose fields are named and parsed.

use crate::io::Record;

/// Sentinel index for an absent column, whose field is parsed as NaN or as empty text.
pub(super) const ABSENT: usize = usize::MAX;

pub(super) trait TypedRecord {
    const NUMBER_FIELDS: &[&str];

    /// Parses `record`. `columns` holds the column index of each field, in declaration order.
    fn parse(record: &Record, columns: &[usize]) -> Self;
}

/// Defines a `TypedRecord` struct from numeric fields, then text fields with types and parsers.
macro_rules! define_record {
    ($name:ident { $($number:ident),* $(; $($field:ident: $kind:ty = $parse:expr),*)? }) => {
        struct $name { $($number: f64,)* $($($field: $kind),*)? }

        impl $crate::formats::record::TypedRecord for $name {
            const NUMBER_FIELDS: &[&str] = &[$(stringify!($number)),*];

            #[inline]
            fn parse(record: &$crate::io::Record, columns: &[usize]) -> Self {
                let mut columns = columns.iter().copied();
                let mut next_column = || columns.next().filter(|&column| column < record.fields.len());
                Self {
                    $($number: next_column().map_or(f64::NAN, |column| record.numbers[column]),)*
                    $($($field: $parse(
                        &next_column().map(|column| record.get_text(column)).unwrap_or_default()[..]
                    )),*)?
                }
            }
        }
    };
}
