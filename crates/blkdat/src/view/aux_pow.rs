use nom::{Parser, number::complete::le_u32};

use super::{
    Header, Transaction,
    header::header,
    transaction::transaction,
    wire::{List, Parsed, array},
};
use crate::{Format, sha256d};

const AUX_POW_VERSION_BIT: i32 = 0x100;

/// The proof that a block was merge-mined: a block of another chain, whose coinbase commits to it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct AuxPow<'a> {
    /// The coinbase of the other chain's block.
    pub coinbase: Transaction<'a>,
    /// Leads from that coinbase to the merkle root of `parent_header`.
    pub coinbase_branch: MerkleBranch<'a>,
    /// Leads from this block's hash to the root that the coinbase holds.
    pub chain_branch: MerkleBranch<'a>,
    /// The header of the other chain's block, which carries the work.
    pub parent_header: Header<'a>,
}

/// The path from a leaf of a merkle tree to its root.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct MerkleBranch<'a> {
    /// The sibling at each level, from the bottom, in stored order.
    pub hashes: &'a [[u8; 32]],
    /// The position of the leaf.
    pub index: u32,
}

impl MerkleBranch<'_> {
    /// The root that this path gives for a leaf, both in stored order.
    pub fn root(&self, leaf: [u8; 32]) -> [u8; 32] {
        let (mut node, mut index) = (leaf, self.index);
        for sibling in self.hashes {
            node = match index & 1 {
                0 => sha256d(&[&node, sibling]),
                _ => sha256d(&[sibling, &node]),
            };
            index >>= 1;
        }
        node
    }
}

fn merkle_branch(bytes: &[u8]) -> Parsed<'_, MerkleBranch<'_>> {
    let (rest, hashes) = List::parse(bytes, array::<32>)?;
    let (rest, index) = le_u32(rest)?;
    Ok((rest, MerkleBranch { hashes: hashes.bytes.as_chunks().0, index }))
}

fn aux_pow(bytes: &[u8]) -> Parsed<'_, AuxPow<'_>> {
    let coinbase = |bytes| transaction(bytes, Format::Bitcoin);
    let (rest, (coinbase, _unused_hash, coinbase_branch, chain_branch, parent_header)) =
        (coinbase, array::<32>, merkle_branch, merkle_branch, header).parse(bytes)?;
    Ok((rest, AuxPow { coinbase, coinbase_branch, chain_branch, parent_header }))
}

/// A header, and the proof that follows it on merge-mined chains where its version says so.
#[inline]
pub(super) fn header_and_aux_pow(
    bytes: &[u8],
    format: Format,
) -> Parsed<'_, (Header<'_>, Option<AuxPow<'_>>)> {
    let (rest, header) = header(bytes)?;
    if format == Format::AuxPow && header.version() & AUX_POW_VERSION_BIT != 0 {
        aux_pow(rest).map(|(rest, proof)| (rest, (header, Some(proof))))
    } else {
        Ok((rest, (header, None)))
    }
}
