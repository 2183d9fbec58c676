//! The pass over every byte. It works on 64 bytes at a time, as one bit each, and branches only
//! where an address may start.

use std::ops::{ControlFlow, Range};

use super::{MAX_ESCAPE, SEGWIT_LENGTHS, can_start};

pub(super) enum Candidate {
    /// A run of letters and digits that is long enough for an address, or that starts like one and
    /// ends where a tag, an escape or an invisible character may follow.
    Word(Range<usize>),
    /// An escape that may stand for an address's first character.
    Escape(usize),
}

const ALPHANUMERIC: u8 = 7;
const FIRST: u8 = 6;
const JOINT: u8 = 5;
const NOT_ASCII: u8 = 4;
const ESCAPE: u8 = 3;

#[inline]
pub(super) fn for_each_candidate(
    bytes: &[u8],
    mut visit: impl FnMut(Candidate) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let (mut earlier_alphanumeric, mut earlier_not_ascii, mut carry) = (0u64, 0u64, false);
    let mut padded = [0; 65];
    // A word may end with the last byte, so the position after that has a bit too.
    for base in (0..=bytes.len()).step_by(64) {
        let rest = &bytes[base..];
        let classes = classify(rest.first_chunk().unwrap_or_else(|| {
            padded = [0; 65];
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        }));
        let alphanumeric = bits::<ALPHANUMERIC>(&classes);
        let not_ascii = bits::<NOT_ASCII>(&classes);

        // A word starts after any other byte, or after a two-byte character that ends in a letter.
        let may_start = !(alphanumeric << 1 | earlier_alphanumeric >> 63)
            | (not_ascii << 2 | earlier_not_ascii >> 62);
        // Adding a bit to a run of ones carries it to the position after the run.
        let sum;
        (sum, carry) = alphanumeric.carrying_add(bits::<FIRST>(&classes) & may_start, carry);

        let window = u128::from(alphanumeric) << 64 | u128::from(earlier_alphanumeric);
        let after = |runs: u128| (runs >> 63) as u64;
        let runs_of_8 = [1, 2, 4].into_iter().fold(window, |runs, by| runs & runs << by);
        let runs_of_14 = runs_of_8 & runs_of_8 << 6;
        let runs_of_26 = runs_of_14 & runs_of_14 << 12;
        let promising = sum & (bits::<JOINT>(&classes) | after(runs_of_14));
        let mut ends = !alphanumeric & (promising | after(runs_of_26));
        let mut escapes = bits::<ESCAPE>(&classes);
        (earlier_alphanumeric, earlier_not_ascii) = (alphanumeric, not_ascii);

        while ends != 0 {
            let bit = ends.trailing_zeros();
            ends &= ends - 1;
            let (end, length) = (base + bit as usize, (window << (64 - bit)).leading_ones());
            if let Some(word) = word_ending_at(bytes, end, length as usize) {
                visit(Candidate::Word(word))?;
            }
        }
        while escapes != 0 {
            visit(Candidate::Escape(base + escapes.trailing_zeros() as usize))?;
            escapes &= escapes - 1;
        }
    }
    ControlFlow::Continue(())
}

/// `seen` of the word's bytes are known, and all of them if that is under 64.
#[inline]
fn word_ending_at(bytes: &[u8], end: usize, seen: usize) -> Option<Range<usize>> {
    const LONGEST: usize = SEGWIT_LENGTHS.end + MAX_ESCAPE;
    let mut start = end - seen;
    if seen >= 64 {
        let earlier = bytes[..start].iter().rev().take(LONGEST.saturating_sub(seen));
        start -= earlier.take_while(|byte| byte.is_ascii_alphanumeric()).count();
    }
    (end - start < LONGEST).then_some(start..end)
}

/// The classes of 64 bytes, one bit each. It has no branches, so that it is vectorised.
#[inline(always)]
fn classify(bytes: &[u8; 65]) -> [u8; 64] {
    let mut classes = [0; 64];
    for (at, class) in classes.iter_mut().enumerate() {
        let (byte, next) = (bytes[at], bytes[at + 1]);
        let is_alphanumeric =
            (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 26);
        let (is_percent, is_ampersand, is_not_ascii) = (byte == b'%', byte == b'&', byte >= 0x80);
        // %31, %33, %42 and %62 are 1, 3, B and b.
        let is_escape =
            (is_ampersand & (next == b'#')) | (is_percent & ((next == b'3') | (next | 2 == b'6')));
        let is_joint = (byte == b'<') | is_percent | is_ampersand | is_not_ascii;
        *class = u8::from(is_alphanumeric) << ALPHANUMERIC
            | u8::from(can_start(byte)) << FIRST
            | u8::from(is_joint) << JOINT
            | u8::from(is_not_ascii) << NOT_ASCII
            | u8::from(is_escape) << ESCAPE;
    }
    classes
}

/// One bit of each of 64 bytes, the first byte's lowest.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn bits<const BIT: u8>(classes: &[u8; 64]) -> u64 {
    use std::arch::x86_64::{_mm_cvtsi32_si128, _mm_loadu_si128, _mm_movemask_epi8, _mm_sll_epi16};
    classes.as_chunks::<16>().0.iter().rev().fold(0, |bits, lane| {
        // SAFETY: every x86-64 processor has SSE2, and the load is of the lane's 16 bytes.
        let mask = unsafe {
            let shift = _mm_cvtsi32_si128(i32::from(7 - BIT));
            _mm_movemask_epi8(_mm_sll_epi16(_mm_loadu_si128(lane.as_ptr().cast()), shift))
        };
        bits << 16 | mask as u64
    })
}

#[cfg(not(target_arch = "x86_64"))]
use portable_bits as bits;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn portable_bits<const BIT: u8>(classes: &[u8; 64]) -> u64 {
    classes.as_chunks::<8>().0.iter().rev().fold(0, |bits, lane| {
        let spread = u64::from_le_bytes(*lane) >> BIT & 0x0101_0101_0101_0101;
        // The product has the eight bits side by side in its top byte.
        bits << 8 | spread.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

#[test]
fn both_ways_to_gather_bits_agree() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let classes: [u8; 64] = std::array::from_fn(|_| random.u8(..));
        let expected = (0..64).map(|at| u64::from(classes[at] >> JOINT & 1) << at).sum::<u64>();
        assert_eq!(bits::<JOINT>(&classes), expected);
        assert_eq!(portable_bits::<JOINT>(&classes), expected);
    }
}
