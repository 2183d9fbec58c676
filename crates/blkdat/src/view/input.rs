use super::wire::{Parsed, array, array_at, le_u32, list_iterator, sized_bytes};
use crate::Txid;

/// The name of an output: its transaction and its position there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OutPoint {
    /// The transaction that made the output.
    pub txid: Txid,
    /// The output's position, from 0.
    pub index: u32,
}

impl OutPoint {
    /// What a coinbase input names.
    pub const NULL: Self = Self { txid: Txid::ZERO, index: u32::MAX };
}

/// A transaction input. Its witness is stored apart: see [`Transaction::witnesses`].
///
/// [`Transaction::witnesses`]: super::Transaction::witnesses
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Input<'a> {
    outpoint: &'a [u8; 36],
    script_sig: &'a [u8],
    sequence: u32,
}

impl<'a> Input<'a> {
    /// The output that is spent; [`OutPoint::NULL`] in a coinbase.
    #[inline]
    pub fn outpoint(&self) -> OutPoint {
        OutPoint {
            txid: Txid::from_bytes(array_at(self.outpoint, 0)),
            index: u32::from_le_bytes(array_at(self.outpoint, 32)),
        }
    }

    /// The unlocking script; in a coinbase, whatever the miner chose.
    #[inline]
    pub fn script_sig(&self) -> &'a [u8] {
        self.script_sig
    }

    /// The sequence number (BIP68, BIP125).
    #[inline]
    pub fn sequence(&self) -> u32 {
        self.sequence
    }
}

#[inline(always)]
pub(super) fn input(bytes: &[u8]) -> Parsed<'_, Input<'_>> {
    let (rest, outpoint) = array(bytes)?;
    let (rest, script_sig) = sized_bytes(rest)?;
    let (rest, sequence) = le_u32(rest)?;
    Ok((rest, Input { outpoint, script_sig, sequence }))
}

list_iterator! {
    /// The inputs of a transaction.
    Inputs of Input<'a>, input
}
