use std::fmt;

use super::{
    Inputs, OutPoint, Outputs, ParseError, ParseErrorKind, Witnesses,
    input::input,
    output::output,
    wire::{List, Parsed, array, array_at, consumed, fail, parse_all},
    witness::witness,
};
use crate::{Format, Txid, Wtxid, sha256d};

const WITNESS_FLAG: u8 = 1;
const MWEB_FLAG: u8 = 8;

/// Where the parts of a checked transaction lie, counted from its first byte.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    flags: u8,
    inputs_at: u8,
    pub input_count: u32,
    pub output_count: u32,
    outputs_at: u32,
    witnesses_at: u32,
    pub size: u32,
}

/// A transaction, borrowed from the bytes that it was parsed from.
#[derive(Clone, Copy)]
pub struct Transaction<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl<'a> Transaction<'a> {
    /// Checks that `bytes` are exactly one transaction.
    pub fn parse(bytes: &'a [u8], format: Format) -> Result<Self, ParseError> {
        parse_all(bytes, |bytes| transaction(bytes, format))
    }

    #[inline]
    pub(crate) fn from_layout(bytes: &'a [u8], layout: Layout) -> Self {
        Self { bytes, layout }
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// The transaction as stored.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The version, unsigned as in Bitcoin Core.
    #[inline]
    pub fn version(&self) -> u32 {
        u32::from_le_bytes(array_at(self.bytes, 0))
    }

    /// The height or time before which the transaction could not be mined.
    #[inline]
    pub fn lock_time(&self) -> u32 {
        u32::from_le_bytes(array_at(self.bytes, self.size() - 4))
    }

    /// The number of inputs. A coinbase has one.
    #[inline]
    pub fn input_count(&self) -> usize {
        self.layout.input_count as usize
    }

    /// The number of outputs.
    #[inline]
    pub fn output_count(&self) -> usize {
        self.layout.output_count as usize
    }

    /// The inputs, in order.
    #[inline]
    pub fn inputs(&self) -> Inputs<'a> {
        let bytes = &self.bytes[self.layout.inputs_at.into()..];
        Inputs(List { bytes, len: self.layout.input_count })
    }

    /// The outputs, in order.
    #[inline]
    pub fn outputs(&self) -> Outputs<'a> {
        let bytes = &self.bytes[self.layout.outputs_at as usize..];
        Outputs(List { bytes, len: self.layout.output_count })
    }

    /// The sum of the outputs, in a type that no amounts can overflow.
    #[inline]
    pub fn output_value(&self) -> i128 {
        self.outputs().map(|output| i128::from(output.value())).sum()
    }

    /// One witness for each input; all are empty in a legacy transaction.
    #[inline]
    pub fn witnesses(&self) -> Witnesses<'a> {
        let bytes = &self.bytes[self.layout.witnesses_at as usize..self.witnesses_end()];
        Witnesses(List { bytes, len: self.layout.input_count })
    }

    /// Whether this transaction mints coins instead of spending them.
    #[inline]
    pub fn is_coinbase(&self) -> bool {
        self.input_count() == 1 && self.inputs().all(|input| input.outpoint() == OutPoint::NULL)
    }

    /// Whether any input has a witness.
    #[inline]
    pub fn has_witness(&self) -> bool {
        self.layout.flags & WITNESS_FLAG != 0
    }

    /// Whether this is the transaction that ties Litecoin's extension block to its block.
    #[inline]
    pub fn is_hog_ex(&self) -> bool {
        self.layout.flags & MWEB_FLAG != 0
    }

    /// The length as stored.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The length without witnesses.
    #[inline]
    pub fn stripped_size(&self) -> usize {
        self.layout.witnesses_at as usize - self.body_at() + 8
    }

    /// The weight (BIP141). MWEB data weighs nothing.
    #[inline]
    pub fn weight(&self) -> usize {
        let witness_size = self.witnesses_end() - self.layout.witnesses_at as usize;
        4 * self.stripped_size() + witness_size + self.witness_marker().len()
    }

    /// The weight in virtual bytes, rounded up.
    #[inline]
    pub fn vsize(&self) -> usize {
        self.weight().div_ceil(4)
    }

    /// Computes the txid. [`Block::txids`](super::Block::txids) is faster for a whole block.
    pub fn txid(&self) -> Txid {
        Txid::from_bytes(sha256d(&self.txid_parts()))
    }

    /// Computes the wtxid, which equals the txid where there is no witness.
    pub fn wtxid(&self) -> Wtxid {
        Wtxid::from_bytes(sha256d(&self.wtxid_parts()))
    }

    /// As [`wtxid`](Self::wtxid), given the txid: it hashes only where there is a witness.
    pub fn wtxid_from(&self, txid: Txid) -> Wtxid {
        if self.has_witness() { self.wtxid() } else { Wtxid::from_bytes(*txid.as_bytes()) }
    }

    /// Computes hadoopcryptoledger's key of a transaction: the txid in stored order.
    pub fn key(&self) -> [u8; 32] {
        *self.txid().as_bytes()
    }

    #[inline]
    pub(super) fn txid_parts(&self) -> [&'a [u8]; 3] {
        let body = &self.bytes[self.body_at()..self.layout.witnesses_at as usize];
        [&self.bytes[..4], body, &self.bytes[self.size() - 4..]]
    }

    #[inline]
    pub(super) fn wtxid_parts(&self) -> [&'a [u8]; 4] {
        let [version, _, lock_time] = self.txid_parts();
        let body = &self.bytes[self.body_at()..self.witnesses_end()];
        [version, self.witness_marker(), body, lock_time]
    }

    /// The marker and flags as they would be without MWEB.
    #[inline]
    fn witness_marker(&self) -> &'static [u8] {
        if self.has_witness() { &[0, WITNESS_FLAG] } else { &[] }
    }

    #[inline]
    fn body_at(&self) -> usize {
        if self.layout.flags == 0 { 4 } else { 6 }
    }

    #[inline]
    fn witnesses_end(&self) -> usize {
        self.size() - 4 - usize::from(self.is_hog_ex())
    }
}

impl fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction")
            .field("txid", &self.txid())
            .field("inputs", &self.input_count())
            .field("outputs", &self.output_count())
            .field("size", &self.size())
            .finish()
    }
}

/// The version, and the marker and flags if there are any (BIP144). Gives the flags.
#[inline(always)]
pub(super) fn preamble(bytes: &[u8], format: Format) -> Parsed<'_, u8> {
    let (rest, _version) = array::<4>(bytes)?;
    let known_flags = if format == Format::Mweb { WITNESS_FLAG | MWEB_FLAG } else { WITNESS_FLAG };
    match rest {
        [0, 0, ..] => fail(rest, ParseErrorKind::NoInputs),
        [0, flags, ..] if flags & !known_flags != 0 => fail(rest, ParseErrorKind::UnknownFlags),
        [0, flags, rest @ ..] => Ok((rest, *flags)),
        [0] => fail(rest, ParseErrorKind::Truncated),
        _ => Ok((rest, 0)),
    }
}

#[inline(always)]
pub(super) fn transaction(bytes: &[u8], format: Format) -> Parsed<'_, Transaction<'_>> {
    let position = |rest: &[u8]| (bytes.len() - rest.len()) as u32;

    let (body, flags) = preamble(bytes, format)?;
    let (after_inputs, inputs) = List::parse(body, input)?;
    let (after_outputs, outputs) = List::parse(after_inputs, output)?;
    let mut rest = after_outputs;
    if flags & WITNESS_FLAG != 0 {
        for _ in 0..inputs.len {
            rest = witness(rest)?.0;
        }
        // An empty witness is one byte long.
        if after_outputs.len() - rest.len() == inputs.len as usize {
            return fail(after_outputs, ParseErrorKind::EmptyWitnesses);
        }
    }
    if flags & MWEB_FLAG != 0 {
        rest = match array(rest)? {
            (rest, [0]) => rest,
            _ => return fail(rest, ParseErrorKind::MwebTransaction),
        };
    }
    let (rest, _lock_time) = array::<4>(rest)?;

    let layout = Layout {
        flags,
        inputs_at: (position(after_inputs) - inputs.bytes.len() as u32) as u8,
        input_count: inputs.len,
        output_count: outputs.len,
        outputs_at: position(after_outputs) - outputs.bytes.len() as u32,
        witnesses_at: position(after_outputs),
        size: position(rest),
    };
    Ok((rest, Transaction::from_layout(consumed(bytes, rest), layout)))
}
