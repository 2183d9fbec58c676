//! One spent output, as an undo record stores it.

use std::{fmt, hint::select_unpredictable};

use nom::bytes::complete::take;

use super::number::{expand_amount, shorten_amount, small_varint, varint, write_varint};
use crate::{
    ParseErrorKind, ScriptBytes, ScriptType,
    network::Family,
    script::{MAX_SCRIPT_SIZE, classify},
    view::wire::{Parsed, fail},
};

/// Stands in place of a whole coin. Nodes write height codes of 32 bits, so never this one.
const UNKNOWN_COIN: u64 = 1 << 32;

/// Script kinds 0 and 1 store a hash, and 2 to 5 a key's x. Others are their length plus this.
const VERBATIM: u64 = 6;

/// What nodes put in place of a script that is too long to run.
const OP_RETURN: &[u8] = &[0x6a];

/// Who wrote a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writer {
    Node(Family),
    Derived,
}

/// An output that a block spends.
#[derive(Clone, Copy)]
pub struct Coin<'a> {
    /// Twice the height, plus one for a coinbase.
    code: u32,
    value: i64,
    script_kind: u8,
    script: &'a [u8],
}

impl<'a> Coin<'a> {
    /// The height of the block that created it.
    ///
    /// Bitcoin Core before 0.15 and Dogecoin record it only for a transaction's last spent output.
    #[inline]
    pub fn height(&self) -> Option<u32> {
        Some(self.code >> 1).filter(|&height| height > 0)
    }

    /// Whether a coinbase created it. Nodes that leave out the height give `false`.
    #[inline]
    pub fn is_coinbase(&self) -> bool {
        self.code & 1 == 1
    }

    /// The amount in satoshis.
    #[inline]
    pub fn value(&self) -> i64 {
        self.value
    }

    /// Rebuilds the locking script, which takes microseconds for an uncompressed key.
    ///
    /// As in Bitcoin Core, a script above 10,000 bytes comes back as `OP_RETURN`, and an
    /// uncompressed key that is not on the curve, which no node stores this way, as no bytes.
    #[inline]
    pub fn script_pubkey(&self) -> ScriptBytes<'a> {
        match self.script_kind {
            0 => ScriptBytes::pubkey_hash(&self.script[..20]),
            1 => ScriptBytes::script_hash(&self.script[..20]),
            2 | 3 => ScriptBytes::pubkey(&self.compressed_key()),
            4 | 5 => {
                match secp256k1::PublicKey::from_byte_array_compressed(self.compressed_key()) {
                    Ok(key) => ScriptBytes::pubkey(&key.serialize_uncompressed()),
                    Err(_) => ScriptBytes::borrowed(&[]),
                }
            }
            _ if self.script.len() > MAX_SCRIPT_SIZE => ScriptBytes::borrowed(OP_RETURN),
            _ => ScriptBytes::borrowed(self.script),
        }
    }

    fn compressed_key(&self) -> [u8; 33] {
        let mut key = [2 | (self.script_kind & 1); 33];
        key[1..].copy_from_slice(self.script);
        key
    }
}

impl fmt::Debug for Coin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Coin")
            .field("height", &self.height())
            .field("is_coinbase", &self.is_coinbase())
            .field("value", &self.value)
            .field("script_pubkey", &self.script_pubkey())
            .finish()
    }
}

/// A coin, or `None` where a derived record does not know it.
#[inline(always)]
pub(super) fn coin(input: &[u8], writer: Writer) -> Parsed<'_, Option<Coin<'_>>> {
    let (mut rest, code) = varint(input)?;
    let code = match u32::try_from(code) {
        // Some Litecoin versions mark coins that left the extension block with the top bit.
        Ok(code) if writer == Writer::Node(Family::Litecoin) => code & !(1 << 31),
        Ok(code) => code,
        Err(_) if code == UNKNOWN_COIN && writer == Writer::Derived => return Ok((rest, None)),
        Err(_) => return fail(input, ParseErrorKind::OutOfRange),
    };
    if code > 1 {
        // Old nodes stored the transaction's version here.
        rest = small_varint(rest)?.0;
    }
    let (after_amount, amount) = varint(rest)?;
    let Some(value) = expand_amount(amount) else { return fail(rest, ParseErrorKind::OutOfRange) };

    let (rest, size) = small_varint(after_amount)?;
    let script_kind = size.min(VERBATIM) as u8;
    let shortened = select_unpredictable(size < 2, 20, 32);
    let len = select_unpredictable(size < VERBATIM, shortened, size.wrapping_sub(VERBATIM));
    let (rest, script) = take(usize::try_from(len).unwrap_or(usize::MAX))(rest)?;
    Ok((rest, Some(Coin { code, value, script_kind, script })))
}

/// Appends a coin as a node would, except that uncompressed keys are stored whole.
///
/// What no valid chain holds and the encoding cannot store reads back as unknown: the height if it
/// is 0 or above 2³¹ − 1, and the whole coin if its value is negative or above about 2·10¹⁸.
pub fn write_coin(
    out: &mut Vec<u8>,
    height: Option<u32>,
    is_coinbase: bool,
    value: i64,
    script_pubkey: &[u8],
) {
    let Some(amount) = shorten_amount(value) else { return write_unknown_coin(out) };
    let doubled_height = height.and_then(|height| height.checked_mul(2)).unwrap_or(0);
    write_varint(out, u64::from(doubled_height) + u64::from(is_coinbase));
    if doubled_height > 0 {
        out.push(0);
    }
    write_varint(out, amount);

    let script = if script_pubkey.len() > MAX_SCRIPT_SIZE { OP_RETURN } else { script_pubkey };
    let (size, stored) = match classify(script, Family::Bitcoin) {
        (ScriptType::PubkeyHash, hash) => (0, hash),
        (ScriptType::ScriptHash, hash) => (1, hash),
        (ScriptType::Pubkey, [prefix @ (2 | 3), x @ ..]) => (u64::from(*prefix), x),
        _ => (script.len() as u64 + VERBATIM, script),
    };
    write_varint(out, size);
    out.extend_from_slice(stored);
}

/// Appends the mark of a coin that is not known, which only
/// [`BlockUndo::parse_derived`](super::BlockUndo::parse_derived) accepts.
pub fn write_unknown_coin(out: &mut Vec<u8>) {
    write_varint(out, UNKNOWN_COIN);
}

/// Appends a number of transactions or coins, as a compact size.
pub fn write_count(out: &mut Vec<u8>, count: usize) {
    let (marker, len) = match count as u64 {
        ..253 => (None, 1),
        253..=0xffff => (Some(253), 2),
        0x1_0000..=0xffff_ffff => (Some(254), 4),
        _ => (Some(255), 8),
    };
    out.extend(marker);
    out.extend_from_slice(&(count as u64).to_le_bytes()[..len]);
}
