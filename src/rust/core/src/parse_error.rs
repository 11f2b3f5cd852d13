//! Parse errors for files and data frames. The messages describe how to correct the input.

use std::io;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Io(String),
    #[error("The file is truncated. Copy or download it again.")]
    Truncated,
    #[error("The file is a zip archive. Unzip it or, for a workbook, use the extension .xlsx.")]
    ZipArchive,
    #[error("A {0} exceeds the size limit of 64 MB.")]
    TooLong(&'static str),
    #[error("The file is not UTF-8 text. Save it as UTF-8.")]
    NotUtf8,
    #[error("The file is empty.")]
    Empty,
    #[error("The table has no rows of data.")]
    NoRows,
    #[error("A quoted field has no closing quote.")]
    UnclosedQuote,
    #[error("An ID or a label contains a line break, or a quote is not closed.")]
    LineBreak,
    #[error(
        "Expected {expected} fields, not {actual}. The file may be truncated, or a value \
         that contains the delimiter may be unquoted. Line content: {content:.80}"
    )]
    FieldCount { expected: usize, actual: usize, content: String },
    #[error(
        "Column {column} contains the non-numeric value \"{text:.80}\". Correct the value, or \
         remove the column if it is not a sample."
    )]
    NotNumber { column: String, text: String },
    #[error("The number \"{0}\" is ambiguous. Save the file without thousands separators.")]
    AmbiguousNumber(String),
    #[error("Column {column} contains \"{text:.80}\", but has no name in the header.")]
    UnnamedColumn { column: usize, text: String },
    #[error("The line is a second header. Save each table in a separate file, and pass all paths.")]
    SecondHeader,
    #[error("The header has {header_field_count} fields, but the rows have {row_field_count}.")]
    HeaderLength { header_field_count: usize, row_field_count: usize },
    #[error(
        "The rows have more fields than the header, so it is ambiguous whether \"{0}\" names the \
         ID column or the first sample. Name the ID column \"ID\"."
    )]
    AmbiguousHeader(String),
    #[error("The table has no header row, and matches no supported format.")]
    UnknownFormat,
    #[error("A column that the format requires is missing: {0}.")]
    MissingColumn(String),
    #[error("The read counts or percentages are missing or inconsistent.")]
    InconsistentCounts,
    #[error("The position must be an integer from 1 to 2,147,483,647.")]
    InvalidPosition,
    #[error("Column \"{column}\" must contain {expected}.")]
    InvalidValue { column: String, expected: &'static str },
    #[error(
        "Column \"{0}\" has no paired column. Each sample requires a methylated column, and an \
         unmethylated or a coverage column."
    )]
    UnpairedColumn(String),
    #[error(
        "The table is in long format, and several of its columns may name the samples: {0:?}. \
         Name one of them \"sample\", and remove the others."
    )]
    AmbiguousSampleColumn(Vec<String>),
    #[error(
        "The table has the sample column \"{column}\", and several columns of values ({count}). \
         Keep one column of betas, or one pair of columns of signals or reads."
    )]
    SeveralValueColumns { column: String, count: usize },
    #[error("The file has CHG or CHH cytosines, not CpGs. Use the file of the CpG context.")]
    NonCpgContext,
    #[error(
        "The table is a UXM atlas or marker list, whose fractions of unmethylated reads are not \
         betas. To use its regions, pass it to `sumRegions()` with sequenced sorted cells."
    )]
    UxmAtlas,
    #[error("This GEO series matrix contains no betas. Read the series' supplementary files.")]
    SeriesWithoutTable,
    #[error("A manifest requires one of these sets of columns: {0:?}.")]
    NotManifest(Vec<Vec<&'static str>>),
    #[error("The manifest has no section [Controls], so it may be truncated.")]
    NoControls,
    #[error("`columns` specifies \"{0}\", which is not a column of the table.")]
    UnknownColumn(String),
    #[error("`columns` must specify {0}.")]
    IncompleteMapping(&'static str),
}

impl From<io::Error> for ParseError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error.to_string()),
        }
    }
}
