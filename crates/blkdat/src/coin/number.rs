//! The two ways in which undo records shorten numbers.

use crate::{
    ParseErrorKind,
    view::wire::{Parsed, fail},
};

/// Bitcoin Core's `VARINT`: groups of seven bits, the most significant first, each but the last
/// marked by its top bit and stored less one.
#[inline(always)]
pub(super) fn varint(input: &[u8]) -> Parsed<'_, u64> {
    // Lengths vary unpredictably, so up to eight bytes are decoded without a loop.
    const MARKS: u64 = 0x8080_8080_8080_8080;
    let word = input.first_chunk().map_or(MARKS, |bytes| u64::from_le_bytes(*bytes));
    if word & MARKS == MARKS {
        return bytewise_varint(input);
    }
    let len = (!word & MARKS).trailing_zeros() as usize / 8 + 1;
    let bytes = word.swap_bytes() >> (64 - 8 * len);
    let groups = (bytes & !MARKS) + ((bytes & MARKS) >> 7);
    let pairs = (groups & 0x00ff_00ff_00ff_00ff) + ((groups & 0xff00_ff00_ff00_ff00) >> 1);
    let quads = (pairs & 0x0000_ffff_0000_ffff) + ((pairs & 0xffff_0000_ffff_0000) >> 2);
    Ok((&input[len..], (quads & 0xffff_ffff) + ((quads >> 32) << 28)))
}

/// A [`varint`] that is nearly always one byte long.
#[inline(always)]
pub(super) fn small_varint(input: &[u8]) -> Parsed<'_, u64> {
    match input {
        [byte @ ..0x80, rest @ ..] => Ok((rest, u64::from(*byte))),
        _ => bytewise_varint(input),
    }
}

#[inline(always)]
fn bytewise_varint(input: &[u8]) -> Parsed<'_, u64> {
    std::hint::cold_path();
    let mut value = 0u128;
    for (at, byte) in input.iter().enumerate() {
        value = (value << 7) + u128::from(byte & 0x7f) + u128::from(byte >> 7);
        match u64::try_from(value) {
            Ok(value) if byte & 0x80 == 0 => return Ok((&input[at + 1..], value)),
            Ok(_) => {}
            Err(_) => return fail(input, ParseErrorKind::OutOfRange),
        }
    }
    fail(input, ParseErrorKind::Truncated)
}

pub(super) fn write_varint(out: &mut Vec<u8>, mut value: u64) {
    let (mut bytes, mut at) = ([0; 10], 9);
    bytes[at] = value as u8 & 0x7f;
    while value > 0x7f {
        (value, at) = ((value >> 7) - 1, at - 1);
        bytes[at] = value as u8 | 0x80;
    }
    out.extend_from_slice(&bytes[at..]);
}

/// An amount is stored as its number of trailing zeros, up to nine, and the digits before them.
#[inline(always)]
pub(super) fn expand_amount(stored: u64) -> Option<i64> {
    const POWERS: [u64; 10] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];
    let Some(stored) = stored.checked_sub(1) else { return Some(0) };
    let (rest, zeros) = (stored / 10, stored % 10);
    // Below nine zeros, the last digit is not zero and is stored in base nine.
    let digits = rest + 1 + std::hint::select_unpredictable(zeros < 9, rest / 9, 0);
    digits.checked_mul(POWERS[zeros as usize])?.try_into().ok()
}

/// `None` for an amount that is negative, or too large for the encoding.
pub(super) fn shorten_amount(value: i64) -> Option<u64> {
    let (mut digits, mut zeros) = (u64::try_from(value).ok()?, 0);
    if digits == 0 {
        return Some(0);
    }
    while digits % 10 == 0 && zeros < 9 {
        (digits, zeros) = (digits / 10, zeros + 1);
    }
    let rest = digits - 1 - if zeros < 9 { digits / 10 } else { 0 };
    rest.checked_mul(10)?.checked_add(zeros + 1)
}
