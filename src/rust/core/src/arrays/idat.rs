//! Version 3 of Illumina's IDAT format, uncompressed or gzipped.
//!
//! It is little-endian: `IDAT`, the version, then a directory of fields, each a code and an offset.
//! Every offset and length is checked against the file's size before anything is allocated.

use super::error::ArrayError;
use crate::memory::{allocate_zeroed, with_capacity};
use bytemuck::Pod;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

/// The maximum decompressed file size in bytes. The largest arrays need 15 MB.
pub(super) const MAX_FILE_BYTES: u64 = 128 << 20;
/// The maximum number of fields in an IDAT directory. Scanners write about 20.
const MAX_FIELD_COUNT: i32 = 1000;

const COUNT: u16 = 1000;
const ADDRESSES: u16 = 102;
const DEVIATIONS: u16 = 103;
const MEANS: u16 = 104;
const BEADS: u16 = 107;
const BARCODE: u16 = 402;
const POSITION: u16 = 404;

/// One colour channel of one array.
#[derive(Debug, Clone, PartialEq)]
pub struct ChannelScan {
    pub addresses: Vec<u32>,
    pub means: Vec<u16>,
    /// The Sentrix ID and Sentrix position, which are empty in anonymised files.
    pub sentrix: [Vec<u8>; 2],
}

/// Reads an IDAT file. A gzipped file is fully decompressed, which verifies its checksum.
pub fn read_scan(path: &Path) -> Result<ChannelScan, ArrayError> {
    match open_file(path)? {
        (mut file, false) => parse_scan(&mut file),
        (file, true) => parse_scan(&mut decompress_file(file, MAX_FILE_BYTES)?),
    }
}

/// Returns the address count of `path`, reading only the file's prefix if it contains the count.
pub fn count_addresses(path: &Path) -> Result<usize, ArrayError> {
    let result = match open_file(path)? {
        (mut file, false) => FieldDirectory::read_from(&mut file),
        (file, true) => FieldDirectory::read_from(&mut decompress_file(file, 4096)?),
    };
    match result {
        Err(ArrayError::Truncated) => Ok(read_scan(path)?.addresses.len()),
        result => Ok(result?.count),
    }
}

/// Opens `path`, and returns the file and whether it is gzipped.
fn open_file(path: &Path) -> Result<(File, bool), ArrayError> {
    // Opening a named pipe would block indefinitely.
    if !path.metadata()?.is_file() {
        return Err(ArrayError::NotIdat);
    }
    let mut file = File::open(path)?;
    let gzipped = read_bytes(&mut file)? == [0x1f, 0x8b];
    file.rewind()?;
    Ok((file, gzipped))
}

fn decompress_file(file: File, max_bytes: u64) -> Result<Cursor<Vec<u8>>, ArrayError> {
    let mut decompressed = with_capacity(max_bytes.min(3 * file.metadata()?.len()) as usize);
    if MultiGzDecoder::new(file).take(max_bytes).read_to_end(&mut decompressed)? as u64
        == MAX_FILE_BYTES
    {
        return Err(ArrayError::TooLarge { max_bytes: MAX_FILE_BYTES });
    }
    Ok(Cursor::new(decompressed))
}

pub fn parse_scan(source: &mut (impl Read + Seek)) -> Result<ChannelScan, ArrayError> {
    let directory = FieldDirectory::read_from(source)?;
    directory.check_extents(source.seek(SeekFrom::End(0))?)?;
    let mut addresses: Vec<u32> = directory.read_numbers(source, ADDRESSES)?;
    let mut means: Vec<u16> = directory.read_numbers(source, MEANS)?;
    addresses.iter_mut().for_each(|address| *address = u32::from_le(*address));
    means.iter_mut().for_each(|mean| *mean = u16::from_le(*mean));
    let sentrix =
        [directory.read_string(source, BARCODE)?, directory.read_string(source, POSITION)?];
    Ok(ChannelScan { addresses, means, sentrix })
}

fn read_bytes<const N: usize>(source: &mut impl Read) -> Result<[u8; N], ArrayError> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

struct FieldDirectory {
    /// Each field's (offset, code), sorted by offset.
    fields: Vec<(u64, u16)>,
    count: usize,
}

impl FieldDirectory {
    fn read_from(source: &mut (impl Read + Seek)) -> Result<Self, ArrayError> {
        if &read_bytes(source)? != b"IDAT" {
            return Err(ArrayError::NotIdat);
        }
        match i64::from_le_bytes(read_bytes(source)?) {
            3 => {}
            // The encrypted format has a 4-byte version field.
            version if version as i32 == 1 => return Err(ArrayError::Encrypted),
            version => return Err(ArrayError::UnsupportedVersion(version)),
        }
        let length = i32::from_le_bytes(read_bytes(source)?);
        if !(1..=MAX_FIELD_COUNT).contains(&length) {
            return Err(ArrayError::FieldCount { count: length, max: MAX_FIELD_COUNT });
        }
        let mut directory = Self { fields: vec![], count: 0 };
        for _ in 0..length {
            let [low, high, offset @ ..] = read_bytes::<10>(source)?;
            directory.fields.push((u64::from_le_bytes(offset), u16::from_le_bytes([low, high])));
        }
        directory.fields.sort_unstable();
        let start = 16 + 10 * length as u64;
        let is_invalid = |(offset, _): &&(u64, u16)| !(start..MAX_FILE_BYTES).contains(offset);
        if let Some(&(offset, code)) = directory.fields.iter().find(is_invalid) {
            return Err(ArrayError::FieldOffset { code, offset, range: start..MAX_FILE_BYTES });
        }
        directory.seek_field(source, COUNT)?;
        directory.count = match i32::from_le_bytes(read_bytes(source)?) {
            count @ 1.. => count as usize,
            count => return Err(ArrayError::AddressCount(count)),
        };
        Ok(directory)
    }

    fn find_offset(&self, field_code: u16) -> Option<u64> {
        self.fields.iter().find(|(_, code)| *code == field_code).map(|(offset, _)| *offset)
    }

    fn seek_field(&self, source: &mut impl Seek, code: u16) -> Result<u64, ArrayError> {
        let offset = self.find_offset(code).ok_or(ArrayError::MissingField(code))?;
        Ok(source.seek(SeekFrom::Start(offset))?)
    }

    /// Checks that no two fields overlap, and that the last ends within the file's `size` bytes.
    fn check_extents(&self, size: u64) -> Result<(), ArrayError> {
        let mut end = 0;
        for &(offset, code) in &self.fields {
            if offset < end {
                return Err(ArrayError::FieldOverlap { code, offset, previous_end: end });
            }
            end = offset
                + match code {
                    ADDRESSES => 4 * self.count as u64,
                    DEVIATIONS | MEANS => 2 * self.count as u64,
                    BEADS => self.count as u64,
                    COUNT => 4,
                    _ => 0,
                };
        }
        match end {
            _ if end > size => Err(ArrayError::Truncated),
            MAX_FILE_BYTES.. => Err(ArrayError::TooLarge { max_bytes: MAX_FILE_BYTES }),
            _ => Ok(()),
        }
    }

    fn read_numbers<T: Pod>(
        &self,
        source: &mut (impl Read + Seek),
        code: u16,
    ) -> Result<Vec<T>, ArrayError> {
        self.seek_field(source, code)?;
        let mut numbers = allocate_zeroed(self.count);
        source.read_exact(bytemuck::cast_slice_mut(&mut numbers))?;
        Ok(numbers)
    }

    /// Reads the length-prefixed string in field `code`. A multi-byte length prefix gives an empty
    /// result, since every Sentrix ID's length fits in one byte.
    fn read_string(
        &self,
        source: &mut (impl Read + Seek),
        code: u16,
    ) -> Result<Vec<u8>, ArrayError> {
        if self.find_offset(code).is_none() {
            return Ok(vec![]);
        }
        self.seek_field(source, code)?;
        let [length @ 0..0x80] = read_bytes(source)? else { return Ok(vec![]) };
        let mut text = vec![0; length.into()];
        source.read_exact(&mut text)?;
        Ok(text)
    }
}
