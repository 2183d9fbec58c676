//! Segwit addresses: bech32 (BIP173) and bech32m (BIP350).
//!
//! The checksum is linear, so each symbol's share of it is looked up by its distance from the end,
//! and no look-up waits for another.

use super::{MAX_PROGRAM, ParseAddressError, digit_values};

const ALPHABET: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const VALUES: [u8; 256] = digit_values(ALPHABET);

const CHECKSUM_SYMBOLS: usize = 6;
/// The version, the longest program and the checksum.
pub(super) const MOST_SYMBOLS: usize = 1 + MAX_PROGRAM * 8 / 5 + CHECKSUM_SYMBOLS;

/// What a symbol adds to the checksum, by the number of symbols after it.
static SHARES: [[u32; 32]; MOST_SYMBOLS + CHECKSUM_SYMBOLS] = {
    let (mut shares, mut at) = ([[0; 32]; MOST_SYMBOLS + CHECKSUM_SYMBOLS], 0);
    while at < 32 * shares.len() {
        let (distance, symbol) = (at / 32, at % 32);
        shares[distance][symbol] =
            if distance == 0 { symbol as u32 } else { feed(shares[distance - 1][symbol], 0) };
        at += 1;
    }
    shares
};

const fn feed(state: u32, symbol: u8) -> u32 {
    const GENERATOR: [u32; 5] = [0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3];
    let (mut next, mut bit) = (((state & 0x01ff_ffff) << 5) ^ symbol as u32, 0);
    while bit < 5 {
        next ^= ((state >> (25 + bit)) & 1) * GENERATOR[bit];
        bit += 1;
    }
    next
}

/// What a valid address of a witness version sums to.
const fn residue(version: u8) -> u32 {
    if version == 0 { 1 } else { 0x2bc8_30a3 }
}

/// A network's human-readable part.
#[derive(Clone, Copy)]
pub(super) struct Hrp {
    /// The text and its separator, padded to a fixed size that is quick to copy.
    text: [u8; Self::MOST_BYTES],
    len: usize,
    /// The checksum's state after the text.
    state: u32,
}

impl Hrp {
    pub const MOST_BYTES: usize = 5;

    pub const fn new(name: &str) -> Self {
        let name = name.as_bytes();
        let (mut text, mut state, mut at) = ([b'1'; Self::MOST_BYTES], 1, 0);
        while at < name.len() {
            text[at] = name[at];
            state = feed(state, name[at] >> 5);
            at += 1;
        }
        (state, at) = (feed(state, 0), 0);
        while at < name.len() {
            state = feed(state, name[at] & 31);
            at += 1;
        }
        Self { text, len: name.len() + 1, state }
    }

    /// Whether `text` starts with this part and its separator, in either case.
    #[inline]
    pub fn starts(&self, text: &[u8]) -> bool {
        text.get(..self.len).is_some_and(|start| start.eq_ignore_ascii_case(&self.text[..self.len]))
    }

    /// This part's share of the checksum when `symbols` follow it.
    #[inline(always)]
    fn share(&self, symbols: usize) -> u32 {
        let rows = SHARES[symbols..][..CHECKSUM_SYMBOLS].iter().enumerate();
        rows.fold(0, |sum, (at, row)| sum ^ row[(self.state >> (5 * at)) as usize & 31])
    }

    /// Writes the address at the start of `out`, and gives its length. `program` is `len` bytes
    /// followed by zeros.
    #[inline(always)]
    pub fn encode(
        &self,
        version: u8,
        program: &[u8; MAX_PROGRAM],
        len: usize,
        out: &mut [u8],
    ) -> usize {
        let program_symbols = (8 * len).div_ceil(5);
        let symbols = 1 + program_symbols + CHECKSUM_SYMBOLS;
        out[..Self::MOST_BYTES].copy_from_slice(&self.text);
        let out = &mut out[self.len..][..symbols];
        out[0] = ALPHABET[usize::from(version)];
        let mut checksum =
            residue(version) ^ self.share(symbols) ^ SHARES[symbols - 1][usize::from(version)];
        // Five bytes give eight symbols. Those past the program are at most six zeros, which add
        // nothing to the checksum and are overwritten by it.
        let groups = program.as_chunks().0.iter().take(len.div_ceil(5));
        let places = out[1..].as_chunks_mut::<8>().0.iter_mut();
        let shares = SHARES[..symbols - 1].as_rchunks::<8>().1.iter().rev();
        for ((&[a, b, c, d, e], characters), rows) in groups.zip(places).zip(shares) {
            let bits = (u64::from(u32::from_be_bytes([a, b, c, d])) << 8) | u64::from(e);
            for (from_end, row) in rows.iter().enumerate() {
                let symbol = (bits >> (5 * from_end)) as usize & 31;
                characters[7 - from_end] = ALPHABET[symbol];
                checksum ^= row[symbol];
            }
        }
        for (at, character) in out[1 + program_symbols..][..CHECKSUM_SYMBOLS].iter_mut().enumerate()
        {
            *character = ALPHABET[(checksum >> (25 - 5 * at)) as usize & 31];
        }
        self.len + symbols
    }

    /// Decodes a text that this part [starts](Self::starts): its version and its program.
    pub fn decode<'a>(
        &self,
        text: &[u8],
        program: &'a mut [u8; MAX_PROGRAM],
    ) -> Result<(u8, &'a [u8]), ParseAddressError> {
        let data = &text[self.len..];
        if !(1 + CHECKSUM_SYMBOLS..=MOST_SYMBOLS).contains(&data.len()) {
            return Err(ParseAddressError::Length);
        }
        let (mut symbols, mut sum) = ([0; MOST_SYMBOLS], self.share(data.len()));
        for (at, character) in data.iter().enumerate() {
            symbols[at] = VALUES[usize::from(character.to_ascii_lowercase())];
            let share = SHARES[data.len() - 1 - at].get(usize::from(symbols[at]));
            sum ^= share.ok_or(ParseAddressError::Character { position: self.len + at })?;
        }
        if text.iter().any(u8::is_ascii_lowercase) && text.iter().any(u8::is_ascii_uppercase) {
            return Err(ParseAddressError::MixedCase);
        }
        let version = symbols[0];
        if sum != residue(version) {
            return Err(if sum == residue(0) || sum == residue(1) {
                ParseAddressError::ChecksumVariant
            } else {
                ParseAddressError::Checksum
            });
        }

        let (mut bits, mut held, mut len) = (0u32, 0, 0);
        for &symbol in &symbols[1..data.len() - CHECKSUM_SYMBOLS] {
            (bits, held) = ((bits << 5) | u32::from(symbol), held + 5);
            if held >= 8 {
                held -= 8;
                program[len] = (bits >> held) as u8;
                len += 1;
            }
        }
        match (version, len) {
            _ if held >= 5 || bits & ((1 << held) - 1) != 0 => Err(ParseAddressError::Padding),
            (0, 20 | 32) | (1..=16, 2..) => Ok((version, &program[..len])),
            _ => Err(ParseAddressError::WitnessProgram { version, len }),
        }
    }
}
