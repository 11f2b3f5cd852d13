//! Input sources (text files, workbooks and data frames), and reading of their first rows.

use super::blocks::{BlockReader, Lines, MAX_LINE_LENGTH};
use super::dialect::{Splitter, decode_lossy, detect_delimiter};
use crate::{Error, ParseError, Result};
use std::path::Path;

pub enum Column<'a> {
    Numbers(&'a [f64]),
    Text(Vec<&'a [u8]>),
}

impl<'a> Column<'a> {
    pub fn row_count(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Text(fields) => fields.len(),
        }
    }

    /// Returns the text and number at `row`. Numeric columns have empty text; text columns have
    /// NaN.
    pub fn get(&self, row: usize) -> (&'a [u8], f64) {
        match self {
            Self::Numbers(values) => (b"", values[row]),
            Self::Text(fields) => (fields[row].trim_ascii(), f64::NAN),
        }
    }
}

pub enum Content {
    Text,
    /// A workbook sheet, whose `columns` include any title rows and the header row.
    Workbook,
    /// A data frame. If `names` is one shorter than `columns`, the last column holds the row names.
    Frame {
        names: Vec<String>,
    },
}

pub struct Source<'a> {
    /// The file path, which is empty for a data frame.
    pub path: &'a Path,
    pub content: Content,
    /// The equal-length columns of a workbook or a data frame; empty for a text file.
    pub columns: Vec<Column<'a>>,
}

/// A non-blank row and its zero-based line index.
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

pub struct Head {
    pub rows: Vec<Row>,
    pub delimiter: u8,
}

impl<'a> Source<'a> {
    pub fn for_text_file(path: &'a Path) -> Self {
        Self { path, content: Content::Text, columns: vec![] }
    }

    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, Column::row_count)
    }

    /// Reads enough rows to detect a layout or, with `is_complete`, all rows of a small file.
    pub fn read_head(&self, delimiters: &[u8], is_complete: bool) -> Result<Head> {
        let (mut rows, mut delimiter) = (vec![], b'\t');
        let mut add_row = |line, fields: Vec<&[u8]>| {
            if fields.iter().any(|field| field.iter().any(|byte| !b" \t,;\"".contains(byte))) {
                rows.push(Row { line, cells: fields.into_iter().map(decode_lossy).collect() });
            }
        };
        if let Content::Text = self.content {
            let text = read_head_text(self.path, is_complete)?;
            let has_metadata_prefix =
                |line: &[u8]| line.iter().take(2).any(|byte| b"!#[".contains(byte));
            let samples = Lines::new(&text).map(|line| line[..line.len().min(2000)].trim_ascii());
            let samples: Vec<_> =
                samples.filter(|cell| !cell.is_empty() && !has_metadata_prefix(cell)).collect();
            delimiter = detect_delimiter(&samples[samples.len().saturating_sub(5)..], delimiters);
            let (mut splitter, mut lines) = (Splitter::new(delimiter), Lines::new(&text));
            while let (index, Some(line)) = (lines.count, lines.next()) {
                let checkpoint = lines.clone();
                match splitter.split_record(line, &mut lines) {
                    Ok(fields) => add_row(index, fields),
                    Err(cause) if is_complete => return Err(Error::at_line(cause, index)),
                    // Keep the line unsplit: a title may have an unmatched quote, or `text` may end
                    // within a record.
                    Err(_) => (lines, _) = (checkpoint, add_row(index, vec![line])),
                }
            }
        }
        for row in (0..self.row_count()).take(if is_complete { usize::MAX } else { MAX_HEAD_LINES })
        {
            add_row(row, self.columns.iter().map(|column| column.get(row).0).collect());
        }
        Ok(Head { rows, delimiter })
    }
}

pub const MAX_HEAD_LINES: usize = 2000;
const MAX_HEAD_BYTES: usize = 1 << 18;

fn read_head_text(path: &Path, is_complete: bool) -> Result<Vec<u8>, ParseError> {
    let (mut blocks, mut buffer, mut text) = (BlockReader::open(path, 0)?, vec![], vec![]);
    let (mut line_count, mut byte_count, mut excess_count) = (0, 0, 0);
    while let block @ [_, ..] = blocks.read_block(&mut buffer)? {
        for line in Lines::new(block) {
            text.extend([line, b"\n"].concat());
            line_count += 1;
            // Exclude GEO's "!" metadata lines, whose size is unbounded. Read four lines beyond
            // `MAX_HEAD_BYTES`, which the header alone may exceed.
            if !line.iter().take(2).any(|&byte| byte == b'!') {
                byte_count += line.len();
                excess_count += usize::from(byte_count > MAX_HEAD_BYTES);
            }
            if !is_complete && (line_count == MAX_HEAD_LINES || excess_count == 4) {
                return Ok(text);
            } else if is_complete && text.len() > MAX_LINE_LENGTH {
                return Err(ParseError::TooLong("sample sheet"));
            }
        }
    }
    Ok(text)
}
