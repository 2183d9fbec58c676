//! The order in which a spill gives its keys back.

use std::sync::Arc;

/// Keys are ordered by a 64-bit rank, and within a rank by their bytes.
///
/// Any ranks give a right result. Ranks that are spread evenly give it with the least work.
#[derive(Clone)]
pub struct Order(Arc<Rank>);

type Rank = dyn Fn(&[u8]) -> u64 + Send + Sync;

impl Order {
    /// By the keys' bytes. It suits keys that start with a hash.
    pub fn bytes() -> Self {
        Self::ranked(Self::leading_bits)
    }

    /// An arbitrary order that is the same on every run and machine. It suits any keys.
    pub fn hashed() -> Self {
        Self::ranked(xxhash_rust::xxh3::xxh3_64)
    }

    /// By the keys' bytes, for keys that start with a big-endian `u32` below `count`.
    pub fn numbered(count: usize) -> Self {
        let stretch = u64::from(u32::MAX) / (count as u64).clamp(1, u32::MAX.into());
        Self::ranked(move |key| Self::leading_bits(key).saturating_mul(stretch))
    }

    /// By a rank of the caller's.
    pub fn ranked(rank: impl Fn(&[u8]) -> u64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(rank))
    }

    /// The first eight bytes as a big-endian number, filled up with zeros.
    #[inline]
    pub fn leading_bits(bytes: &[u8]) -> u64 {
        u64::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..bytes.len()].copy_from_slice(bytes);
            padded
        }))
    }

    #[inline]
    pub(crate) fn rank(&self, key: &[u8]) -> u64 {
        self.0(key)
    }
}
