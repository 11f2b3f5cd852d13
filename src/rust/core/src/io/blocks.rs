//! Reads an optionally compressed file as blocks of complete lines ending in LF, CRLF or CR.

use crate::ParseError;
use crate::memory::{extend, reserve};
use memchr::{Memchr2, memchr2_iter, memrchr};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// Block size in bytes (512 KiB), small enough for a block to stay in the CPU cache until parsed.
const BLOCK_SIZE: usize = 1 << 19;
/// A spreadsheet's maximum cell length, assumed to bound the length of a multi-line field.
const MAX_CELL_LENGTH: usize = 1 << 15;
/// Maximum line length in bytes (64 MiB), enough for a sample's row of 10^6 values.
pub(super) const MAX_LINE_LENGTH: usize = 1 << 26;

/// Opens `path` with a decompressor selected by the magic bytes, regardless of the file extension.
fn open_file(path: &Path) -> Result<Box<dyn Read + Send>, ParseError> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [b'B', b'Z', b'h', _, b'1', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new(file, true)),
        [b'P', b'K', 3, 4, ..] => return Err(ParseError::ZipArchive),
        _ => Box::new(file),
    })
}

pub(super) struct BlockReader {
    input: Box<dyn Read + Send>,
    /// The bytes that were read past the end of the last block.
    remainder: Vec<u8>,
}

impl BlockReader {
    pub fn open(path: &Path, mut skip_count: usize) -> Result<Self, ParseError> {
        let (mut blocks, mut buffer) =
            (Self { input: open_file(path)?, remainder: vec![] }, vec![]);
        loop {
            let block = blocks.read_block(&mut buffer)?;
            let mut lines = Lines::new(block.strip_prefix("\u{feff}".as_bytes()).unwrap_or(block));
            skip_count -= lines.by_ref().take(skip_count).count();
            if skip_count == 0 || block.is_empty() {
                blocks.remainder = [&lines.text[lines.start..], &blocks.remainder].concat();
                return Ok(blocks);
            }
        }
    }

    /// Reads the next block of lines into `buffer`. The returned slice is empty only at end of
    /// file.
    pub fn read_block<'a>(&mut self, buffer: &'a mut Vec<u8>) -> Result<&'a [u8], ParseError> {
        let mut length = self.remainder.len();
        grow_buffer(buffer, MAX_LINE_LENGTH.min(length + BLOCK_SIZE).max(length + 1));
        buffer[..length].copy_from_slice(&self.remainder);
        let end = loop {
            length += match self.input.read(&mut buffer[length..]) {
                Ok(0) => break length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            if length < buffer.len() {
                continue;
            }
            match find_block_end(buffer) {
                Some(end) => break end,
                None if length >= MAX_LINE_LENGTH => return Err(ParseError::TooLong("line")),
                None => grow_buffer(buffer, MAX_LINE_LENGTH.min(2 * length)),
            }
        };
        self.remainder.clear();
        extend(&mut self.remainder, buffer[end..length].iter().copied());
        Ok(&buffer[..end])
    }
}

fn grow_buffer(buffer: &mut Vec<u8>, min_length: usize) {
    reserve(buffer, min_length.saturating_sub(buffer.len()));
    buffer.resize(min_length.max(buffer.len()), 0);
}

pub(super) fn has_open_quote(text: &[u8]) -> bool {
    bytecount::count(text, b'"') % 2 == 1
}

/// Returns the offset after the last line terminator in `text`, or after an earlier terminator if
/// that avoids splitting a quoted field.
fn find_block_end(text: &[u8]) -> Option<usize> {
    // Ignore a CR in the last byte, which may be the start of a CRLF.
    let last = memrchr(b'\n', text).or_else(|| memrchr(b'\r', &text[..text.len() - 1]))?;
    // The input lock is held, so count quotes only if one is within `MAX_CELL_LENGTH` of `last`.
    let has_quote = memrchr(b'"', &text[last.saturating_sub(MAX_CELL_LENGTH)..last]).is_some();
    let (mut end, mut is_open) = (last, has_quote && has_open_quote(&text[..last]));
    while is_open && let Some(previous) = memrchr(b'\n', &text[..end]) {
        (end, is_open) = (previous, !has_open_quote(&text[previous..end]));
    }
    Some(1 + if is_open { last } else { end })
}

#[derive(Clone)]
pub(super) struct Lines<'a> {
    text: &'a [u8],
    ends: Memchr2<'a>,
    start: usize,
    /// The number of lines returned so far.
    pub count: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, ends: memchr2_iter(b'\n', b'\r', text), start: 0, count: 0 }
    }

    /// Returns the suffix of `self.text` that starts at `line`, which must be a subslice of it.
    pub fn get_text_from(&self, line: &[u8]) -> &'a [u8] {
        &self.text[line.as_ptr().addr() - self.text.as_ptr().addr()..]
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let start = Some(self.start).filter(|&start| start < self.text.len())?;
        let end = self.ends.next().unwrap_or(self.text.len());
        self.start = self.text.len().min(end + 1);
        self.count += 1;
        if self.text[end..].starts_with(b"\r\n") {
            self.start += 1;
            self.ends.next();
        }
        Some(&self.text[start..end])
    }
}
