//! Parsing, classification and matching of probe and site IDs.

use rustc_hash::FxHashMap;

/// The Fibonacci hashing multiplier: the high bits of the product depend on every input byte.
const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    /// A methylation or somatic variant probe, such as `cg00000029`.
    Probe,
    /// A genotyping (SNP) probe, such as `rs10796216`.
    Genotyping,
    /// A genomic position, such as `chr1:10469`.
    Site,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProbeId<'a>(pub &'a [u8]);

impl<'a> ProbeId<'a> {
    pub fn kind(self) -> IdKind {
        match self.0 {
            [b'c', b'g', b'0'..=b'9', ..]
            | [b'c', b'h', b'.', b'0'..=b'9' | b'X' | b'Y', ..]
            | [b'n', b'v', b'-', ..] => IdKind::Probe,
            [b'r', b's', b'0'..=b'9', ..] => IdKind::Genotyping,
            _ if self.parse_site().is_some() => IdKind::Site,
            _ => IdKind::Other,
        }
    }

    /// Parses the chromosome and start position of an ID such as `chr1:10469` or `chrX_200-202`.
    pub fn parse_site(self) -> Option<(&'a [u8], u32)> {
        let number = self.0.strip_prefix(b"chr")?;
        let length = number.iter().take_while(|byte| b"0123456789XYM".contains(byte)).count();
        let [b':' | b'_' | b'.' | b'-', rest @ ..] = &number[length..] else { return None };
        let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let position = str::from_utf8(digits).ok()?.parse().ok()?;
        (length > 0).then_some((&self.0[..3 + length], position))
    }

    /// Parses the end position of an ID such as `chr1:200-260`.
    pub fn parse_site_end(self) -> Option<u32> {
        let rest = &self.0[self.parse_site()?.0.len() + 1..];
        match &rest[rest.iter().position(|byte| !byte.is_ascii_digit())?..] {
            [b':' | b'_' | b'.' | b'-', end @ ..] => str::from_utf8(end).ok()?.parse().ok(),
            _ => None,
        }
    }

    /// Removes an EPICv2 suffix such as `_TC21`: strand, conversion, design and replicate.
    pub fn strip_suffix(self) -> Self {
        let Some(length) = self.0.iter().rev().take(8).position(|&byte| byte == b'_') else {
            return self;
        };
        match self.0.split_at(self.0.len() - length - 1) {
            (base_id, [_, b'T' | b'B', b'C' | b'O', b'1' | b'2', replicate @ ..])
                if !replicate.is_empty() && replicate.iter().all(u8::is_ascii_digit) =>
            {
                Self(base_id)
            }
            _ => self,
        }
    }
}

/// Matches `ids` to `targets`, ignoring EPICv2 suffixes, and returns each match's index in `ids`
/// and in `targets`. If several targets share a base ID, the last index is used.
pub fn match_ids<'a>(
    ids: impl Iterator<Item = ProbeId<'a>>,
    targets: impl Iterator<Item = ProbeId<'a>>,
) -> (Vec<usize>, Vec<usize>) {
    let indices: FxHashMap<_, usize> = targets.map(ProbeId::strip_suffix).zip(0..).collect();
    // Most `ids` are not targets. A bit set, hashed on the eight bytes that end at the length of
    // the shortest base ID, rejects nearly all non-targets before their suffixes are parsed.
    let start = indices.keys().map(|id| id.0.len()).min().and_then(|len| len.checked_sub(8));
    let hash = |id: &ProbeId| {
        let bytes = start.and_then(|start| id.0.get(start..)?.first_chunk());
        bytes.map_or(0, |&bytes| {
            (u64::from_le_bytes(bytes).wrapping_mul(HASH_MULTIPLIER) >> 48) as usize
        })
    };
    let mut bits = [0u64; 1 << 10];
    indices.keys().map(hash).for_each(|bit| bits[bit / 64] |= 1 << (bit % 64));
    let ids = ids.enumerate().filter(|(_, id)| bits[hash(id) / 64] >> (hash(id) % 64) & 1 == 1);
    ids.filter_map(|(row, id)| Some((row, *indices.get(&id.strip_suffix())?))).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to_id(name: &str) -> ProbeId<'_> {
        ProbeId(name.as_bytes())
    }

    #[test]
    fn only_epicv2_suffixes_are_removed() {
        for (name, expected) in [
            ("cg00000029_TC21", "cg00000029"),
            ("ch.1.123_BO110", "ch.1.123"),
            ("cg00000029_TC2", "cg00000029_TC2"),
            ("sample_R01C01", "sample_R01C01"),
            ("", ""),
        ] {
            assert_eq!(to_id(name).strip_suffix(), to_id(expected));
        }
    }

    #[test]
    fn ids_are_classified() {
        let kinds = ["cg1", "ch.X.5F", "rs12", "chrX_20-22", "chr1", "chr:5", "cgA", "rsv"]
            .map(|name| to_id(name).kind());
        assert_eq!(kinds[..4], [IdKind::Probe, IdKind::Probe, IdKind::Genotyping, IdKind::Site]);
        assert_eq!(kinds[4..], [IdKind::Other; 4]);
        assert_eq!(to_id("chr10:123-125").parse_site(), Some((&b"chr10"[..], 123)));
        let ends = ["chr10:123-125", "chr10:123"].map(|name| to_id(name).parse_site_end());
        assert_eq!(ends, [Some(125), None]);
    }

    #[test]
    fn replicate_probes_match_the_same_cpg() {
        let ids = ["cg2_TC21", "cg9", "cg1", "cg2_BC11"].map(to_id);
        let targets = ["cg1_TC11", "cg2"].map(to_id);
        assert_eq!(match_ids(ids.into_iter(), targets.into_iter()), (vec![0, 2, 3], vec![1, 0, 1]));
    }
}
