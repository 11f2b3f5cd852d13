//! A set of arrays with one manifest, from files or from memory, loaded one at a time.

use super::error::{ArrayDiagnostic, ArrayError, Channel};
use super::idat;
use super::manifest::ArrayManifest;
use super::manifest::{ProbeLayout, SignalIndices};
use crate::{Result, check_count, check_length};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// A column-major address × array matrix of raw intensities.
#[derive(Debug, Clone, Copy)]
pub enum Intensities<'a> {
    Integer(&'a [i32]),
    Real(&'a [f64]),
}

#[derive(Debug, Clone)]
pub enum ScanSource<'a> {
    /// The paths of each array's green and red IDAT files.
    Files(Vec<[&'a Path; 2]>),
    /// The selected `columns` of the green and the red intensity matrices.
    Matrices { addresses: &'a [i32], channels: [Intensities<'a>; 2], columns: Vec<usize> },
}

pub struct Arrays<'a> {
    scans: ScanSource<'a>,
    pub(super) manifest: ArrayManifest<'a>,
    /// The most recent layout, cached because a manifest join is slower than reading an array and
    /// most arrays have identical addresses.
    last_layout: Mutex<Option<Arc<ProbeLayout>>>,
}

pub(super) struct Array {
    /// The green intensities, followed by the red intensities.
    pub signals: Vec<u16>,
    pub layout: Arc<ProbeLayout>,
    /// The Sentrix ID and position recorded in the files, which may be empty.
    pub sentrix: [Vec<u8>; 2],
}

impl Intensities<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Integer(values) => values.len(),
            Self::Real(values) => values.len(),
        }
    }

    /// Appends `column` to `signals`. Returns an error with the first value that is not a `u16`.
    fn append_column(
        &self,
        column: usize,
        row_count: usize,
        signals: &mut Vec<u16>,
    ) -> Result<(), ArrayError> {
        let (range, mut is_valid) = (column * row_count..(column + 1) * row_count, true);
        match self {
            Self::Integer(values) => signals.extend(values[range.clone()].iter().map(|&value| {
                is_valid &= i32::from(value as u16) == value;
                value as u16
            })),
            Self::Real(values) => signals.extend(values[range.clone()].iter().map(|&value| {
                is_valid &= f64::from(value as u16) == value;
                value as u16
            })),
        }
        if is_valid {
            return Ok(());
        }
        // A separate search keeps the conversion loops free of branches.
        let get_value = |i: usize| match self {
            Self::Integer(values) => f64::from(values[i]),
            Self::Real(values) => values[i],
        };
        let invalid = range.map(get_value).find(|&value| f64::from(value as u16) != value);
        Err(ArrayError::NotRaw(invalid.unwrap_or(f64::NAN)))
    }
}

impl<'a> Arrays<'a> {
    pub fn new(scans: ScanSource<'a>, manifest: ArrayManifest<'a>) -> Result<Self> {
        check_count("manifest.a.len", manifest.len(), 1..=usize::MAX)?;
        check_length("manifest.b.len", manifest.b.len(), manifest.len())?;
        check_length("manifest.red.len", manifest.red.len(), manifest.len())?;
        check_length(
            "manifest.is_sex_chromosome.len",
            manifest.is_sex_chromosome.len(),
            manifest.len(),
        )?;
        if let ScanSource::Matrices { addresses, channels, columns } = &scans {
            let min_length = columns.iter().max().map_or(0, |last| (last + 1) * addresses.len());
            for channel in channels {
                check_count("channel.len", channel.len(), min_length..=usize::MAX)?;
            }
        }
        Ok(Self { scans, manifest, last_layout: Mutex::default() })
    }

    pub fn count_arrays(&self) -> usize {
        match &self.scans {
            ScanSource::Files(files) => files.len(),
            ScanSource::Matrices { columns, .. } => columns.len(),
        }
    }

    pub(super) fn load_array(&self, j: usize) -> std::result::Result<Array, ArrayDiagnostic> {
        let (signals, layout, sentrix) = match &self.scans {
            ScanSource::Files(files) => {
                let green = idat::read_scan(files[j][0])
                    .map_err(|error| error.attach_channel(Channel::Green))?;
                let red = idat::read_scan(files[j][1])
                    .map_err(|error| error.attach_channel(Channel::Red))?;
                if green.addresses != red.addresses || green.sentrix != red.sentrix {
                    return Err(ArrayError::Mismatched.into());
                }
                (
                    [green.means, red.means].concat(),
                    self.get_or_build_layout(&green.addresses)?,
                    green.sentrix,
                )
            }
            ScanSource::Matrices { addresses, channels, columns } => {
                let mut signals = Vec::with_capacity(2 * addresses.len());
                for channel in channels {
                    channel.append_column(columns[j], addresses.len(), &mut signals)?;
                }
                (
                    signals,
                    self.get_or_build_layout(bytemuck::cast_slice(addresses))?,
                    Default::default(),
                )
            }
        };
        Ok(Array { signals, layout, sentrix })
    }

    fn get_or_build_layout(
        &self,
        addresses: &[u32],
    ) -> std::result::Result<Arc<ProbeLayout>, ArrayError> {
        let mut last = self.last_layout.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(layout) = last.as_ref().filter(|layout| layout.addresses == addresses) {
            return Ok(Arc::clone(layout));
        }
        let layout = self.manifest.build_layout(addresses.to_vec())?;
        let present: usize = layout.designs.iter().map(Vec::len).sum();
        if 10 * present < 9 * self.manifest.len() {
            return Err(ArrayError::MissingProbes { present, expected: self.manifest.len() });
        }
        Ok(Arc::clone(last.insert(Arc::new(layout))))
    }
}

#[inline(always)]
pub(super) fn sum_signals([methylated, unmethylated]: [u16; 2]) -> u32 {
    u32::from(methylated) + u32::from(unmethylated)
}

impl Array {
    /// Returns the green and the red intensities.
    pub fn split_channels(&self) -> [&[u16]; 2] {
        self.signals.split_at(self.signals.len() / 2).into()
    }

    #[inline(always)]
    pub fn get_design(&self, signal_indices: SignalIndices) -> usize {
        signal_indices.iter().filter(|&&i| i as usize >= self.signals.len() / 2).count()
    }

    #[inline(always)]
    pub fn get_signals(&self, signal_indices: SignalIndices) -> [u16; 2] {
        signal_indices.map(|i| self.signals[i as usize])
    }

    #[inline(always)]
    pub fn get_total_signal(&self, signal_indices: SignalIndices) -> u32 {
        sum_signals(self.get_signals(signal_indices))
    }

    /// Maps a type I probe's `signal_indices` to the opposite channel, which measures background.
    #[inline(always)]
    pub fn get_out_of_band_indices(&self, signal_indices: SignalIndices) -> SignalIndices {
        let count = self.signals.len() as u32 / 2;
        signal_indices.map(|i| if i < count { i + count } else { i - count })
    }
}
