//! Finds mainnet addresses in bytes, at several times the speed of decompression.
//!
//! An address is a whole word of ASCII letters and digits. Its characters may be written as
//! character references or percent escapes, and inline tags and invisible characters may stand
//! between them. One finder serves both the filter over a page's raw bytes and the search of its
//! parsed text, so the two agree.

mod candidates;
mod symbols;

use std::ops::{ControlFlow, Range};

use blkdat::{Address, Network};
use candidates::{Candidate, for_each_candidate};
use symbols::{Symbol, symbol_at};
pub(crate) use symbols::{escaped_at, is_inline, is_invisible};

const BASE58_LENGTHS: Range<usize> = 26..35;
const SEGWIT_LENGTHS: Range<usize> = 14..75;
/// The length of the shortest address.
pub(crate) const SHORTEST: usize = SEGWIT_LENGTHS.start;
/// The most letters and digits of an escape that can touch an address, as `%25253A` has.
const MAX_ESCAPE: usize = 6;
/// Enough for a pair of tags around each character. Another word may start inside each gap, so
/// without a limit a long row of gaps takes quadratic time.
const MAX_GAPS: usize = 256;

/// Whether a page in any charset that extends ASCII may show an address once it is parsed.
pub(crate) fn may_have_address(raw: &[u8]) -> bool {
    search(raw, |_, _| true, |_, _| ControlFlow::Break(())).is_break()
}

/// Gives every address in a text, with the bytes that it takes.
pub(crate) fn for_each_address(text: &str, mut visit: impl FnMut(Address, Range<usize>)) {
    let _ = search(text.as_bytes(), is_escape, |address, range| {
        visit(address, range);
        ControlFlow::Continue(())
    });
}

/// Whether the start of a word belongs to an escape of JavaScript, JSON or a URL.
fn is_escape(before: u8, start: &[u8]) -> bool {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    match (before, start) {
        (b'\\', [b'n' | b'r' | b't' | b'f' | b'b']) => true,
        (b'\\', [b'x', digits @ ..]) => digits.len() == 2 && is_hex(digits),
        (b'\\' | b'%', [b'u', digits @ ..]) => digits.len() == 4 && is_hex(digits),
        (b'%', [_, _] | [b'2', b'5', _, _] | [b'2', b'5', b'2', b'5', _, _]) => is_hex(start),
        _ => false,
    }
}

#[inline]
fn search(
    bytes: &[u8],
    is_escape: impl Fn(u8, &[u8]) -> bool,
    mut visit: impl FnMut(Address, Range<usize>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut try_at = |start: usize| match address_at(bytes, start) {
        Some((address, end)) => visit(address, start..end),
        None => ControlFlow::Continue(()),
    };
    for_each_candidate(bytes, |candidate| {
        let word = match candidate {
            Candidate::Escape(start) => return try_at(start),
            Candidate::Word(word) => word,
        };
        if can_start(bytes[word.start]) {
            try_at(word.start)?;
        }
        let before = word.start.checked_sub(1).map_or(b' ', |at| bytes[at]);
        // Besides escapes: references without their semicolon, ISO-2022-JP's switch to ASCII, and
        // the second byte of a character in Shift_JIS, GBK or Big5.
        if !matches!(before, b'\\' | b'%' | b'&' | b'#' | b'(' | 0x80..) {
            return ControlFlow::Continue(());
        }
        for start in word.start + 1..word.end.min(word.start + MAX_ESCAPE + 1) {
            if is_escape(before, &bytes[word.start..start]) && can_start(bytes[start]) {
                try_at(start)?;
            }
        }
        ControlFlow::Continue(())
    })
}

/// Without the branches of the standard one.
#[inline(always)]
pub(crate) fn is_alphanumeric(byte: u8) -> bool {
    (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 26)
}

#[inline(always)]
fn can_start(byte: u8) -> bool {
    (byte | 2 == b'3') | (byte | 0x20 == b'b')
}

/// The address that starts at a position, and where it ends.
fn address_at(bytes: &[u8], mut at: usize) -> Option<(Address, usize)> {
    let (mut text, mut length, mut tried, mut gaps) = ([0; SEGWIT_LENGTHS.end], 0, 0, 0);
    loop {
        let is_segwit = text[0] | 0x20 == b'b';
        let lengths = if is_segwit { SEGWIT_LENGTHS } else { BASE58_LENGTHS };
        let symbol = symbol_at(bytes, at);
        if let Some((Symbol::Character(character), next)) = symbol {
            let fits = match length {
                0 => can_start(character),
                1 if is_segwit => character | 0x20 == b'c',
                2 if is_segwit => character == b'1',
                _ => is_segwit || !matches!(character, b'0' | b'O' | b'I' | b'l'),
            };
            if !fits || length + 1 == lengths.end {
                return None;
            }
            text[length] = character;
            (length, at) = (length + 1, next);
            continue;
        }
        // A gap may be inside the address, or end it: `<b>1A1z…</b><a>copy</a>`.
        if length > tried && lengths.contains(&length) {
            tried = length;
            let text = str::from_utf8(&text[..length]).ok()?;
            if let Ok(address) = Address::parse(text, Network::Bitcoin) {
                return Some((address, at));
            }
        }
        gaps += 1;
        at = symbol.filter(|_| length > 0 && gaps <= MAX_GAPS)?.1;
    }
}
