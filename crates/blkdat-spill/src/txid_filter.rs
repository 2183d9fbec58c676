//! A Bloom filter of txids, which keeps records that cannot matter out of a spill.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use blkdat::{Options, Txid};
use xxhash_rust::xxh3::xxh3_64;

use crate::memory_budget;

/// An input takes some 200 bytes of a block, so this gives it about 12 bits.
const BLOCK_BYTES_PER_WORD: u64 = 1024;

/// A set that threads fill together. It may claim a txid that it was never given, the more often the
/// fuller it is. The default takes no memory and claims every txid.
#[derive(Default)]
pub struct TxidFilter(Vec<AtomicU64>);

impl TxidFilter {
    /// An empty set for the txids that so many bytes of blocks name, in at most an eighth of the
    /// memory budget.
    pub fn new(options: &Options, block_bytes: u64) -> Self {
        let most = memory_budget(options) / 8 / size_of::<AtomicU64>() as u64;
        let words = (block_bytes / BLOCK_BYTES_PER_WORD).max(1024).min(most);
        Self((0..words).map(|_| AtomicU64::new(0)).collect())
    }

    /// Adds a txid.
    pub fn insert(&self, txid: Txid) {
        if let Some((word, bits)) = self.place(txid) {
            word.fetch_or(bits, Relaxed);
        }
    }

    /// True for every txid that was added, and for a few others.
    pub fn may_contain(&self, txid: Txid) -> bool {
        self.place(txid).is_none_or(|(word, bits)| word.load(Relaxed) & bits == bits)
    }

    /// Three bits of one word, so that a txid costs one cache miss.
    fn place(&self, txid: Txid) -> Option<(&AtomicU64, u64)> {
        let hash = xxh3_64(txid.as_bytes());
        let word = self.0.get(((u128::from(hash) * self.0.len() as u128) >> 64) as usize)?;
        Some((word, [0, 6, 12].iter().fold(0, |bits, shift| bits | 1 << ((hash >> shift) & 63))))
    }
}
