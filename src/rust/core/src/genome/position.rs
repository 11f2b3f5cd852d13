//! Chromosomes and positions.

use std::num::NonZeroU32;

/// A chromosome's name, normalized so that `chrX`, `ChrX` and `x` are equal.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Chromosome(pub String);

impl Chromosome {
    pub fn new(name: &[u8]) -> Self {
        let name = String::from_utf8_lossy(name).to_ascii_uppercase();
        Self(name.strip_prefix("CHR").unwrap_or(&name).into())
    }
}

/// A one-based coordinate that fits in a signed 32-bit integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(NonZeroU32);

impl Position {
    #[inline]
    pub fn new(one_based: f64) -> Option<Self> {
        let integer = one_based as i32;
        NonZeroU32::new(integer.try_into().ok()?).filter(|_| one_based == integer.into()).map(Self)
    }

    pub fn get(self) -> u32 {
        self.0.get()
    }

    pub fn shift(self, offset: i32) -> Option<Self> {
        Self::new(f64::from(self.get()) + f64::from(offset))
    }
}
