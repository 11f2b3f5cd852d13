//! The mapping from an array's bead addresses to probes.

use super::error::ArrayError;

/// The bead addresses of the probes and controls. Addresses are positive; 0 means no address.
#[derive(Debug, Clone, Copy)]
pub struct ArrayManifest<'a> {
    /// For each probe, its type II address or its unmethylated type I address.
    pub a: &'a [i32],
    /// For each probe, its methylated type I address, or 0 for type II.
    pub b: &'a [i32],
    /// For a type I probe, whether it is measured in the red channel.
    pub red: &'a [i32],
    /// Whether the probe is on X or Y, where it may be undetected on a valid array.
    pub is_sex_chromosome: &'a [i32],
    /// The addresses of the negative controls, which measure the background.
    pub negative: &'a [i32],
    /// The addresses of the normalisation controls, which measure each dye's intensity.
    pub green_scale: &'a [i32],
    pub red_scale: &'a [i32],
    /// The addresses of the bisulfite conversion controls, whose signal is red if converted and
    /// green otherwise.
    pub conversion: &'a [i32],
    /// The addresses of the remaining controls and of the genotyping probes.
    pub others: &'a [i32],
}

/// The result of joining a manifest to a list of addresses.
#[derive(Debug, Clone)]
pub struct ManifestJoin {
    /// The indices of the probes with a missing address.
    pub absent: Vec<usize>,
    /// Whether each address of the manifest's `others` is present.
    pub others: Vec<bool>,
    /// The fraction of the addresses that are in the manifest.
    pub known: f64,
}

/// The indices of a probe's methylated and unmethylated signals in the concatenated green and red
/// intensities.
pub(super) type SignalIndices = [u32; 2];

/// A design code is the number of a probe's two signals that are red.
pub(super) const GREEN: usize = 0;
pub(super) const TYPE_II: usize = 1;
pub(super) const RED: usize = 2;

/// A manifest joined to one list of addresses.
pub(super) struct ProbeLayout {
    pub addresses: Vec<u32>,
    pub signal_indices: Vec<Option<SignalIndices>>,
    /// The signal indices of the probes present, grouped by design code.
    pub designs: [Vec<SignalIndices>; 3],
    pub sex_probes: Vec<SignalIndices>,
    /// The indices of the negative controls in `addresses`.
    pub negative: Vec<usize>,
    pub scales: [Vec<usize>; 2],
    pub conversion: Vec<usize>,
}

/// An address lookup table. Scanners sort the addresses, so it is faster to build than a hash map.
struct AddressIndex {
    /// (address, index) pairs in ascending order.
    sorted: Vec<(u32, u32)>,
    /// The start in `sorted` of each bucket of addresses with equal `address >> SHIFT`.
    starts: Vec<u32>,
}

impl AddressIndex {
    const SHIFT: u32 = 8;

    fn new(addresses: &[u32]) -> Result<Self, ArrayError> {
        let mut sorted: Vec<(u32, u32)> = addresses.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(ArrayError::DuplicateAddress(pair[0].0));
        }
        let mut starts = vec![];
        for (i, (address, _)) in (0..).zip(&sorted) {
            starts.resize((address >> Self::SHIFT) as usize + 1, i);
        }
        starts.push(sorted.len() as u32);
        Ok(Self { sorted, starts })
    }

    fn find_index(&self, address: u32) -> Option<u32> {
        let &[start, end, ..] = self.starts.get((address >> Self::SHIFT) as usize..)? else {
            return None;
        };
        let bucket = &self.sorted[start as usize..end as usize];
        bucket.binary_search_by_key(&address, |pair| pair.0).ok().map(|i| bucket[i].1)
    }
}

impl ArrayManifest<'_> {
    pub fn len(&self) -> usize {
        self.a.len()
    }

    pub fn is_empty(&self) -> bool {
        self.a.is_empty()
    }

    pub fn join_addresses(&self, addresses: &[u32]) -> Result<ManifestJoin, ArrayError> {
        let (index, mut seen) = (AddressIndex::new(addresses)?, vec![false; addresses.len()]);
        let mut mark_present = |address: i32| {
            index
                .find_index(address as u32)
                .inspect(|&signal_index| seen[signal_index as usize] = true)
                .is_some()
        };
        let is_complete =
            self.a.iter().zip(self.b).map(|(&a, &b)| mark_present(a) & (b == 0 || mark_present(b)));
        let absent = is_complete
            .enumerate()
            .filter(|&(_, is_complete)| !is_complete)
            .map(|(i, _)| i)
            .collect();
        let others = self.others.iter().map(|&address| mark_present(address)).collect();
        let known = seen.iter().filter(|&&seen| seen).count() as f64 / addresses.len() as f64;
        Ok(ManifestJoin { absent, others, known })
    }

    pub(super) fn build_layout(&self, addresses: Vec<u32>) -> Result<ProbeLayout, ArrayError> {
        let index = AddressIndex::new(&addresses)?;
        let find_address = |address: i32| index.find_index(address as u32);
        let (count, mut designs) = (addresses.len() as u32, [const { Vec::new() }; 3]);
        let probes = self.a.iter().zip(self.b).zip(self.red).map(|((&a, &b), &red)| {
            let (design, signal_indices) = if b == 0 {
                (TYPE_II, find_address(a).map(|a| [a, a + count])?)
            } else {
                let (design, shift) = if red == 0 { (GREEN, 0) } else { (RED, count) };
                (design, find_address(b).zip(find_address(a)).map(|(b, a)| [b + shift, a + shift])?)
            };
            designs[design].push(signal_indices);
            Some(signal_indices)
        });
        let signal_indices: Vec<_> = probes.collect();
        // Sorting by signal index makes the per-array passes over `designs` twice as fast.
        designs
            .iter_mut()
            .for_each(|probes| probes.sort_unstable_by_key(|signal_indices| signal_indices[0]));
        let sex_probes = signal_indices
            .iter()
            .zip(self.is_sex_chromosome)
            .filter_map(|(indices, &flag)| indices.filter(|_| flag != 0));
        let sex_probes = sex_probes.collect();
        let lists = [self.negative, self.green_scale, self.red_scale, self.conversion];
        let [negative, green, red, conversion] = lists.map(|list| {
            list.iter()
                .filter_map(|&address| find_address(address))
                .map(|signal_index| signal_index as usize)
                .collect()
        });
        let scales = [green, red];
        Ok(ProbeLayout {
            addresses,
            signal_indices,
            designs,
            sex_probes,
            negative,
            scales,
            conversion,
        })
    }
}
