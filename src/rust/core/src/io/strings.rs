//! Compact storage for string columns.

use crate::ParseError;
use crate::memory::{append_text, extend, push};
use indexmap::IndexSet;

fn decode_field(field: &[u8]) -> Result<&str, ParseError> {
    // A line break in an ID or a label usually indicates an unmatched quote that joins two records.
    match str::from_utf8(field).ok().filter(|_| !field.contains(&0)) {
        Some(_) if field.contains(&b'\n') => Err(ParseError::LineBreak),
        text => text.ok_or(ParseError::NotUtf8),
    }
}

#[derive(Default)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn push(&mut self, field: &[u8]) -> Result<(), ParseError> {
        append_text(&mut self.text, decode_field(field)?);
        push(&mut self.ends, self.text.len());
        Ok(())
    }

    pub fn append(&mut self, other: &Self) {
        extend(&mut self.ends, other.ends.iter().map(|end| end + self.text.len()));
        append_text(&mut self.text, &other.text);
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.text[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..end])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|index| self.get(index).unwrap_or_default())
    }
}

/// A dictionary-encoded string column: each element of `codes` is an index into `levels`.
#[derive(Default, Clone)]
pub struct Labels {
    pub levels: IndexSet<String>,
    pub codes: Vec<u32>,
}

impl Labels {
    #[inline(always)]
    pub fn push(&mut self, field: &[u8]) -> Result<(), ParseError> {
        let code = match self.codes.last() {
            Some(&last) if self.levels[last as usize].bytes().eq(field.iter().copied()) => {
                last as usize
            }
            _ if let Some(code) = self.levels.get_index_of(decode_field(field)?) => code,
            _ => self.levels.insert_full(decode_field(field)?.into()).0,
        };
        push(&mut self.codes, code as u32);
        Ok(())
    }

    pub fn append(&mut self, other: Self) {
        let codes: Vec<_> =
            other.levels.into_iter().map(|level| self.levels.insert_full(level).0).collect();
        extend(&mut self.codes, other.codes.iter().map(|&code| codes[code as usize] as u32));
    }

    /// Iterates over each level and the indices of its rows.
    pub fn group_rows(&self) -> impl Iterator<Item = (&String, Vec<usize>)> {
        let mut groups = vec![vec![]; self.levels.len()];
        self.codes.iter().zip(0..).for_each(|(&code, row)| push(&mut groups[code as usize], row));
        self.levels.iter().zip(groups)
    }
}
