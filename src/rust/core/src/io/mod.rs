//! Format-independent reading of records from delimited files, workbooks and data frames.

mod atomic;
mod blocks;
mod decimal;
mod dialect;
mod filter;
mod parser;
mod reader;
mod source;
mod strings;
#[cfg(test)]
mod tests;

pub use atomic::replace_file;
pub use dialect::{
    Dialect, NumberError, decode_lossy, has_decimal_commas, is_missing, parse_number,
};
pub use filter::{Key, RowFilter};
pub use parser::{ReadRequest, Record};
pub use reader::{Sink, read_records};
pub use source::{Column, Content, Head, MAX_HEAD_LINES, Row, Source};
pub use strings::{Labels, Strings};
