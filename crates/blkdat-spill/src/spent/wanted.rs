//! A Bloom filter of the txids that are spent from, so that a few blocks without undo records do
//! not make every output of the chain spill.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use blkdat::{Chain, Txid};
use xxhash_rust::xxh3::xxh3_64;

use crate::memory_budget;

/// An input takes some 200 bytes of a block, so this gives it about 12 bits.
const BLOCK_BYTES_PER_WORD: u64 = 1024;

/// Without words, it contains everything.
pub(super) struct Wanted(Vec<AtomicU64>);

impl Wanted {
    pub fn new(spenders: &Chain, others: &Chain) -> Self {
        let most = memory_budget(spenders.options()) / 8 / size_of::<AtomicU64>() as u64;
        let words = (spenders.size() / BLOCK_BYTES_PER_WORD).max(1024).min(most);
        let is_worthwhile = others.size() > spenders.size() / 4;
        Self((0..if is_worthwhile { words } else { 0 }).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn insert(&self, txid: Txid) {
        if let Some((word, bits)) = self.place(txid) {
            word.fetch_or(bits, Relaxed);
        }
    }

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
