//! Delimiters, quoting, decimal marks and missing values.

use crate::ParseError;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    /// The field delimiter. A space matches any run of spaces and tabs.
    pub delimiter: u8,
    pub has_decimal_commas: bool,
}

pub(super) struct Splitter {
    reader: Reader,
    is_spaced: bool,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { reader, is_spaced: delimiter == b' ', text: vec![], ends: vec![] }
    }

    /// Returns the trimmed fields of the record that starts at `line`. Consumes lines from
    /// `following` while a quoted field is unclosed.
    pub fn split_record<'s, 'a>(
        &'s mut self,
        mut line: &'a [u8],
        following: &mut impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<&'s [u8]>, ParseError> {
        let (mut length, mut count, mut input) = (0, 0, vec![]);
        self.reader.reset();
        loop {
            input.clear();
            input.extend(line.iter().map(|&b| if self.is_spaced && b == b'\t' { b' ' } else { b }));
            input.push(b'\n');
            self.text.resize(self.text.len().max(length + input.len()), 0);
            self.ends.resize(self.ends.len().max(count + input.len()), 0);
            let (result, _, byte_count, field_count) =
                self.reader.read_record(&input, &mut self.text[length..], &mut self.ends[count..]);
            (length, count) = (length + byte_count, count + field_count);
            // The CSV reader skips an empty line without producing output.
            if result == ReadRecordResult::Record || length + count == 0 {
                break;
            }
            line = following.next().ok_or(ParseError::UnclosedQuote)?;
        }
        let ends = self.ends[..count].iter().copied();
        let spans = [0].into_iter().chain(ends.clone()).zip(ends);
        let spans = spans.filter(|(start, end)| !self.is_spaced || start < end);
        // The CSV reader does not recognise an opening quote after a space, so strip it here.
        let trim = |field: &'s [u8]| {
            if field.starts_with(b" ") { strip_quotes(field) } else { field.trim_ascii() }
        };
        Ok(spans.map(|(start, end)| trim(&self.text[start..end])).collect())
    }
}

/// Returns a tab if most `lines` contain one. Otherwise returns the delimiter in `candidates` that
/// yields the most numeric fields, since the other candidates may occur within names and decimals.
pub(super) fn detect_delimiter(lines: &[&[u8]], candidates: &[u8]) -> u8 {
    let count_numbers = |field: &[u8], delimiter| {
        let fields = field.split(move |&byte| byte == delimiter).map(strip_quotes);
        let fields = fields.filter(|field| delimiter != b' ' || !field.is_empty());
        fields.filter(|field| parse_number(field, true).is_ok()).count()
    };
    let score = |&delimiter: &u8| {
        let split_count = lines.iter().filter(|line| line.contains(&delimiter)).count();
        let splits_most = 2 * split_count > lines.len();
        let number_count: usize = lines.iter().map(|line| count_numbers(line, delimiter)).sum();
        (splits_most && delimiter == b'\t', splits_most, number_count, split_count)
    };
    // Some programs, such as early versions of modkit, separate their last columns with spaces.
    let ends_spaced = |line: &&[u8]| {
        line.rsplit(|&byte| byte == b'\t').next().is_some_and(|last| count_numbers(last, b' ') > 8)
    };
    match candidates.iter().copied().rev().max_by_key(score) {
        Some(b'\t') if lines.iter().all(ends_spaced) => b' ',
        best => best.unwrap_or(b','),
    }
}

pub(super) fn strip_quotes(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        field => field,
    }
}

/// Decodes `field` as UTF-8, replacing invalid sequences and NUL bytes with U+FFFD.
pub fn decode_lossy(field: &[u8]) -> String {
    String::from_utf8_lossy(field).replace('\0', "\u{fffd}")
}

pub fn is_missing(field: &[u8]) -> bool {
    matches!(field, b"" | b"NA" | b"null" | b"NULL" | b"N/A" | b"n/a" | b"#N/A")
}

/// Returns whether any of `fields` is a number with an unambiguous decimal comma.
pub fn has_decimal_commas<'a>(mut fields: impl Iterator<Item = &'a [u8]>) -> bool {
    fields.any(|cell| {
        cell.contains(&b',') && !may_mark_thousands(cell, b',') && parse_number(cell, true).is_ok()
    })
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NumberError {
    Text,
    Ambiguous,
}

/// Parses `field` as a number, returning NaN for a missing value.
///
/// The comma in "2,861" may be a thousands separator, so that value is accepted only if
/// `has_decimal_commas`, in which case "2.861" returns `NumberError::Ambiguous` instead.
#[inline]
pub fn parse_number(field: &[u8], has_decimal_commas: bool) -> Result<f64, NumberError> {
    match fast_float2::parse(field) {
        Ok(_) if has_decimal_commas && may_mark_thousands(field, b'.') => {
            Err(NumberError::Ambiguous)
        }
        Ok(value) => Ok(value),
        Err(_) if is_missing(field) => Ok(f64::NAN),
        Err(_) => {
            let mut buffer = [0; 64];
            let copy = buffer.get_mut(..field.len()).ok_or(NumberError::Text)?;
            copy.copy_from_slice(field);
            *copy.iter_mut().find(|byte| **byte == b',').ok_or(NumberError::Text)? = b'.';
            let value = fast_float2::parse(copy).or(Err(NumberError::Text))?;
            // Treat the prefix "1,0" as a decimal comma, since a beta may slightly exceed 1.
            let is_decimal = has_decimal_commas || field.starts_with(b"1,0");
            if is_decimal || !may_mark_thousands(field, b',') {
                Ok(value)
            } else {
                Err(NumberError::Ambiguous)
            }
        }
    }
}

fn may_mark_thousands(field: &[u8], mark: u8) -> bool {
    matches!(field, [b'1'..=b'9', .., byte, b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] if *byte == mark)
}
