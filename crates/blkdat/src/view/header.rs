use std::fmt;

use super::wire::{Parsed, array, array_at};
use crate::{BlockHash, MerkleRoot, sha256d};

/// A block's first 80 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Header<'a>(&'a [u8; 80]);

impl<'a> Header<'a> {
    /// The length of every header.
    pub const SIZE: usize = 80;

    /// Any 80 bytes are a well-formed header.
    pub fn new(bytes: &'a [u8; 80]) -> Self {
        Self(bytes)
    }

    /// The header as stored.
    pub fn as_bytes(&self) -> &'a [u8; 80] {
        self.0
    }

    /// Computes the block's hash.
    pub fn hash(&self) -> BlockHash {
        BlockHash::from_bytes(sha256d(&[self.0]))
    }

    /// The version, with any signalling bits (BIP9).
    #[inline]
    pub fn version(&self) -> i32 {
        i32::from_le_bytes(array_at(self.0, 0))
    }

    /// The parent's hash; zero in a genesis block.
    #[inline]
    pub fn previous_block_hash(&self) -> BlockHash {
        BlockHash::from_bytes(array_at(self.0, 4))
    }

    /// The merkle root that the header claims.
    #[inline]
    pub fn merkle_root(&self) -> MerkleRoot {
        MerkleRoot::from_bytes(array_at(self.0, 36))
    }

    /// Seconds since 1970 by the miner's clock. It can be earlier than the parent's.
    #[inline]
    pub fn time(&self) -> u32 {
        u32::from_le_bytes(array_at(self.0, 68))
    }

    /// The target in its compact form.
    #[inline]
    pub fn bits(&self) -> u32 {
        u32::from_le_bytes(array_at(self.0, 72))
    }

    /// The number that the miner varied.
    #[inline]
    pub fn nonce(&self) -> u32 {
        u32::from_le_bytes(array_at(self.0, 76))
    }

    /// hadoopcryptoledger's key of a block: the merkle root, then the parent's hash, as stored.
    pub fn key(&self) -> [u8; 64] {
        let mut key = [0; 64];
        key[..32].copy_from_slice(self.merkle_root().as_bytes());
        key[32..].copy_from_slice(self.previous_block_hash().as_bytes());
        key
    }
}

impl fmt::Debug for Header<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Header")
            .field("version", &self.version())
            .field("previous_block_hash", &self.previous_block_hash())
            .field("merkle_root", &self.merkle_root())
            .field("time", &self.time())
            .field("bits", &format_args!("{:08x}", self.bits()))
            .field("nonce", &self.nonce())
            .finish()
    }
}

#[inline(always)]
pub(super) fn header(input: &[u8]) -> Parsed<'_, Header<'_>> {
    array(input).map(|(rest, bytes)| (rest, Header(bytes)))
}
