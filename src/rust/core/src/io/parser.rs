//! Parses text lines, or workbook and data frame rows, into validated records.

use super::blocks::{Lines, has_open_quote};
use super::decimal::parse_prefix;
use super::dialect::{
    Dialect, NumberError, Splitter, decode_lossy, is_missing, parse_number, strip_quotes,
};
use super::filter::{Key, RowFilter};
use super::source::{Content, Source};
use crate::ParseError;
use crate::genome::IntervalCursor;
use std::borrow::Cow;
use std::ops::Range;

/// The number of leading rows that bypass the filter, to supply example IDs for error messages.
const EXAMPLE_COUNT: usize = 3;

#[derive(Default)]
pub struct ReadRequest<'a> {
    pub dialect: Dialect,
    /// The number of lines to skip before the first data row.
    pub skip_count: usize,
    /// The column name of each field, which may be empty.
    pub names: Vec<&'a str>,
    pub number_columns: Vec<usize>,
    /// The indices of the columns that must contain only missing values.
    pub empty_columns: Vec<usize>,
    /// The prefix of a line that ends the table.
    pub terminator: Option<&'a str>,
    /// Whether a record's field count may differ from `names.len()`.
    pub is_ragged: bool,
    pub filter: Option<(&'a RowFilter<'a>, Key)>,
}

pub struct Record<'a> {
    /// The text of each field, which is empty for a data frame's numeric column.
    pub fields: &'a [&'a [u8]],
    /// The value of each field: NaN if missing, or if a text column is not in `number_columns`.
    pub numbers: &'a [f64],
}

impl Record<'_> {
    #[inline]
    pub fn get_text(&self, column: usize) -> Cow<'_, [u8]> {
        match (self.fields[column], self.numbers[column]) {
            ([], number) if !number.is_nan() => number.to_string().into_bytes().into(),
            (field, _) => field.into(),
        }
    }
}

pub(super) struct Parser<'a, V> {
    request: &'a ReadRequest<'a>,
    visit: V,
    cursor: IntervalCursor<'a>,
    is_number: Vec<bool>,
    numbers: Vec<f64>,
    /// The index of the current line in the block; after parsing, the block's line count.
    pub line: usize,
}

impl<'a, V: FnMut(&Record) -> Result<(), ParseError>> Parser<'a, V> {
    pub fn new(request: &'a ReadRequest, visit: V) -> Self {
        let (mut is_number, cursor) = (vec![false; request.names.len()], IntervalCursor::default());
        request.number_columns.iter().for_each(|&column| is_number[column] = true);
        Self {
            request,
            visit,
            cursor,
            numbers: vec![f64::NAN; is_number.len()],
            is_number,
            line: 0,
        }
    }

    fn is_terminator(&self, line: &[u8]) -> bool {
        let starts =
            |prefix: &str| line.strip_prefix(b"\"").unwrap_or(line).starts_with(prefix.as_bytes());
        self.request.terminator.is_some_and(starts)
    }

    #[inline]
    fn should_keep_row<'f>(
        &mut self,
        is_first_block: bool,
        get_field: impl Fn(usize) -> &'f [u8],
    ) -> bool {
        (is_first_block && self.line < EXAMPLE_COUNT)
            || self.request.filter.is_none_or(|(filter, key)| {
                filter.should_keep_row(key, &mut self.cursor, get_field)
            })
    }

    /// Parses `block`, and returns whether it contains the terminator. Filtered-out lines are
    /// validated only by the block's total delimiter count, which is much faster than per-line
    /// counts.
    pub fn parse_block(&mut self, block: &[u8], is_first: bool) -> Result<bool, ParseError> {
        let (delimiter, field_count) = (self.request.dialect.delimiter, self.numbers.len());
        let count = |byte, text| bytecount::count(text, byte);
        let can_skip = self.request.filter.is_some() && delimiter != b' ';
        let is_regular =
            can_skip && count(delimiter, block) == (field_count - 1) * count(b'\n', block);
        let (mut lines, mut splitter) = (Lines::new(block), None);
        let mut fields = vec![&block[..0]; field_count];
        while let Some(line) = lines.next() {
            self.line = lines.count - 1;
            if self.is_terminator(line) {
                return Ok(true);
            }
            // A line with `field_count - 1` delimiters is assumed to have no quoted delimiter.
            let get_field =
                |i| line.split(|&byte| byte == delimiter).nth(i).map_or(line, strip_quotes);
            let is_simple = || count(delimiter, line) + 1 == field_count && !has_open_quote(line);
            if can_skip && (is_regular || is_simple()) && !self.should_keep_row(is_first, get_field)
            {
                continue;
            }
            // Detect a file truncated after a decimal point, since "0." would parse as a number.
            if line.as_ptr_range().end == block.as_ptr_range().end && line.ends_with(b"0.") {
                return Err(ParseError::Truncated);
            }
            if delimiter != b' '
                && self.split_simple_line(line, lines.get_text_from(line), &mut fields).is_some()
            {
                self.emit_record(&fields)?;
                continue;
            }
            let splitter = splitter.get_or_insert_with(|| Splitter::new(delimiter));
            let mut fields = splitter.split_record(line, &mut lines)?;
            if fields.iter().all(|field| field.is_empty()) {
                continue;
            } else if fields.len() != field_count && !self.request.is_ragged {
                let (expected, actual, content) = (field_count, fields.len(), decode_lossy(line));
                return Err(ParseError::FieldCount { expected, actual, content });
            }
            fields.resize(field_count, b"");
            if self.should_keep_row(is_first, |column| fields[column]) {
                self.numbers.fill(f64::NAN);
                self.parse_and_emit_record(&fields)?;
            }
        }
        self.line = lines.count;
        Ok(false)
    }

    /// Parses `rows` of a workbook or a data frame, and returns whether the terminator was reached.
    pub fn parse_rows(&mut self, source: &Source, rows: Range<usize>) -> Result<bool, ParseError> {
        let mut fields = vec![&b""[..]; self.numbers.len()];
        for row in rows {
            for (index, column) in source.columns.iter().enumerate().take(fields.len()) {
                (fields[index], self.numbers[index]) = column.get(row);
            }
            let is_blank = fields.iter().all(|field| field.is_empty());
            if self.is_terminator(fields[0]) {
                return Ok(true);
            } else if !(is_blank && matches!(source.content, Content::Workbook)) {
                self.parse_and_emit_record(&fields)?;
            }
            self.line += 1;
        }
        Ok(false)
    }

    /// Splits `line` into `fields`, twice as fast as `Splitter` because parsing a number also
    /// locates its end. Returns `None` on escapes or errors, and the caller falls back to
    /// `Splitter`.
    #[inline]
    fn split_simple_line<'b>(
        &mut self,
        line: &'b [u8],
        padded_line: &[u8],
        fields: &mut [&'b [u8]],
    ) -> Option<()> {
        let Dialect { delimiter, has_decimal_commas } = self.request.dialect;
        let mut start = 0;
        for ((field, number), &is_number) in
            fields.iter_mut().zip(&mut self.numbers).zip(&self.is_number)
        {
            let rest = line.get(start..)?;
            if is_number
                && !has_decimal_commas
                && let Some((value, length)) = parse_prefix(&padded_line[start..])
                && rest.get(length).is_none_or(|&byte| byte == delimiter)
            {
                (*field, *number, start) = (&rest[..length], value, start + length + 1);
                continue;
            }
            let length = rest.iter().position(|&byte| byte == delimiter).unwrap_or(rest.len());
            *field = strip_quotes(&rest[..length]);
            // Defer to `Splitter` for embedded quotes, or an empty first field (a possible blank
            // line).
            if field.contains(&b'"') || (start == 0 && field.is_empty()) {
                return None;
            } else if is_number {
                *number = parse_number(field, has_decimal_commas).ok()?;
            }
            start += length + 1;
        }
        (start == line.len() + 1 || self.request.is_ragged).then_some(())
    }

    fn parse_and_emit_record(&mut self, fields: &[&[u8]]) -> Result<(), ParseError> {
        let ReadRequest { names, dialect, number_columns, .. } = self.request;
        for &column in number_columns.iter().filter(|&&column| !fields[column].is_empty()) {
            let parsed = parse_number(fields[column], dialect.has_decimal_commas);
            self.numbers[column] =
                parsed.map_err(|error| match (decode_lossy(fields[column]), names[column]) {
                    _ if !names[0].is_empty() && fields[0] == names[0].as_bytes() => {
                        ParseError::SecondHeader
                    }
                    (text, _) if error == NumberError::Ambiguous => {
                        ParseError::AmbiguousNumber(text)
                    }
                    (text, "") => ParseError::NotNumber { column: (column + 1).to_string(), text },
                    (text, name) => ParseError::NotNumber { column: format!("\"{name}\""), text },
                })?;
        }
        self.emit_record(fields)
    }

    #[inline]
    fn emit_record(&mut self, fields: &[&[u8]]) -> Result<(), ParseError> {
        match self.request.empty_columns.iter().find(|&&column| !is_missing(fields[column])) {
            Some(&i) => {
                Err(ParseError::UnnamedColumn { column: i + 1, text: decode_lossy(fields[i]) })
            }
            None => (self.visit)(&Record { fields, numbers: &self.numbers }),
        }
    }
}
