//! Base58Check for exactly a version byte and a 20-byte hash.

use super::{ParseAddressError, digit_values};
use crate::digest::sha256d_short;

const ALPHABET: &[u8; 58] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
const VALUES: [u8; 256] = digit_values(ALPHABET);

/// The number is held in seven limbs, of 32 bits or of five digits.
const LIMBS: usize = 7;
const FIVE_DIGITS: u64 = 58u64.pow(5);
const MOST_DIGITS: usize = 5 * LIMBS;

/// The weight of each binary limb, in five-digit limbs. The most significant come first.
const WEIGHTS: [[u64; LIMBS]; LIMBS] = {
    let mut weights = [[0; LIMBS]; LIMBS];
    let mut row = LIMBS - 1;
    weights[row][LIMBS - 1] = 1;
    while row > 0 {
        let (mut limb, mut carry) = (LIMBS, 0);
        while limb > 0 {
            limb -= 1;
            let shifted = (weights[row][limb] << 32) + carry;
            (weights[row - 1][limb], carry) = (shifted % FIVE_DIGITS, shifted / FIVE_DIGITS);
        }
        row -= 1;
    }
    weights
};

static DIGIT_PAIRS: [[u8; 2]; 58 * 58] = {
    let (mut pairs, mut value) = ([[0; 2]; 58 * 58], 0);
    while value < pairs.len() {
        pairs[value] = [ALPHABET[value / 58], ALPHABET[value % 58]];
        value += 1;
    }
    pairs
};

/// Writes the address into `out`, and gives its range there.
pub(super) fn encode(version: u8, hash: &[u8], out: &mut [u8]) -> (usize, usize) {
    let mut payload = [version; 21];
    payload[1..].copy_from_slice(hash);
    let mut number = [0; 4 * LIMBS];
    number[3..24].copy_from_slice(&payload);
    number[24..].copy_from_slice(&sha256d_short(&payload)[..4]);

    // No sum overflows: five of its terms are below 2⁶¹·³, and the other two below 2³⁸.
    let mut limbs = [0; LIMBS];
    for (word, weights) in number.as_chunks().0.iter().zip(WEIGHTS) {
        for (limb, weight) in limbs.iter_mut().zip(weights) {
            *limb += u64::from(u32::from_be_bytes(*word)) * weight;
        }
    }
    let mut carry = 0;
    for (limb, digits) in limbs.iter().zip(out[..MOST_DIGITS].as_chunks_mut().0).rev() {
        let value = ((limb + carry) % FIVE_DIGITS) as u32;
        carry = (limb + carry) / FIVE_DIGITS;
        let (high, low) = (value / (58 * 58), value % (58 * 58));
        let [b, c] = DIGIT_PAIRS[(high % (58 * 58)) as usize];
        let [d, e] = DIGIT_PAIRS[low as usize];
        *digits = [ALPHABET[(high / (58 * 58)) as usize], b, c, d, e];
    }
    (leading(out, b'1') - leading(&number[3..], 0), MOST_DIGITS)
}

/// The version byte and the hash.
pub(super) fn decode(text: &[u8]) -> Result<[u8; 21], ParseAddressError> {
    if text.len() > MOST_DIGITS {
        return Err(ParseAddressError::Length);
    }
    // Thirty-five digits stay below 2²⁰⁶, so `high` has room.
    let (mut high, mut low) = (0u128, 0u128);
    for (position, &character) in text.iter().enumerate() {
        let digit = VALUES[usize::from(character)];
        if digit >= 58 {
            return Err(ParseAddressError::Character { position });
        }
        low = low * 58 + u128::from(digit);
        high = high * 58 + (low >> 96);
        low &= (1 << 96) - 1;
    }
    let mut number = [0; 28];
    number[12..].copy_from_slice(&low.to_be_bytes());
    number[..16].copy_from_slice(&high.to_be_bytes());
    // Each leading 1 stands for a zero byte, and there must be 25 bytes in all.
    if leading(&number, 0) != 3 + leading(text, b'1') {
        return Err(ParseAddressError::Length);
    }
    let [_, _, _, payload @ .., a, b, c, d] = number;
    if sha256d_short(&payload)[..4] != [a, b, c, d] {
        return Err(ParseAddressError::Checksum);
    }
    Ok(payload)
}

#[inline]
fn leading(bytes: &[u8], zero: u8) -> usize {
    bytes.iter().take_while(|&&byte| byte == zero).count()
}
