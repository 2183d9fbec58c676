//! The pass over every byte. It works on 64 bytes at a time, as one bit each, and branches only
//! where an address may start.

use std::ops::{ControlFlow, Range};

use super::{MAX_ESCAPE, SEGWIT_LENGTHS, can_start, is_alphanumeric};

/// 0 or 255 for each of 32 bytes.
type Flags = [u8; 32];

#[derive(PartialEq)]
pub(super) enum Candidate {
    /// A run of letters and digits that is long enough for an address, or that starts like one and
    /// ends where a tag, an escape or an invisible character may follow.
    Word(Range<usize>),
    /// An escape that may stand for an address's first character.
    Escape(usize),
}

#[inline]
pub(super) fn for_each_candidate(
    bytes: &[u8],
    visit: impl FnMut(Candidate) -> ControlFlow<()>,
) -> ControlFlow<()> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
    {
        // SAFETY: the processor has all that the function enables.
        return unsafe { pass_with_avx2(bytes, visit) };
    }
    pass(bytes, gather_portably, visit)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
fn pass_with_avx2(
    bytes: &[u8],
    visit: impl FnMut(Candidate) -> ControlFlow<()>,
) -> ControlFlow<()> {
    use std::arch::x86_64::{_mm256_loadu_si256, _mm256_movemask_epi8};
    // SAFETY: the load is of the array's 32 bytes.
    let load = |flags: &Flags| unsafe { _mm256_loadu_si256(flags.as_ptr().cast()) };
    pass(bytes, |flags| _mm256_movemask_epi8(load(flags)) as u32, visit)
}

/// `gather` makes a bit of each flag, the first one's lowest.
#[inline(always)]
fn pass(
    bytes: &[u8],
    gather: impl Fn(&Flags) -> u32,
    mut visit: impl FnMut(Candidate) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // What the earlier blocks leave open. `run` is the length of the word that they end in.
    let (mut run, mut earlier_not_ascii, mut carry) = (0, 0u64, false);
    let (mut padded, mut base) = ([0; 65], 0);
    // A word may end with the last byte, so the position after that has a bit too.
    while base <= bytes.len() {
        let rest = &bytes[base..];
        let block = match rest.first_chunk() {
            Some(block) => block,
            None => {
                padded.fill(0);
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        let alphanumeric = bits(block, &gather, |byte, _| is_alphanumeric(byte));
        let not_ascii = bits(block, &gather, |byte, _| byte >= 0x80);
        let first = bits(block, &gather, |byte, _| can_start(byte));
        let joint = not_ascii | bits(block, &gather, |byte, _| is_markup(byte));
        let mut escapes = bits(block, &gather, may_escape_first);

        // A word starts after any other byte, or after a two-byte character that ends in a letter.
        let may_start =
            !(alphanumeric << 1 | u64::from(run > 0)) | (not_ascii << 2 | earlier_not_ascii >> 62);
        // Adding a bit to a run of ones carries it to the position after the run.
        let sum;
        (sum, carry) = alphanumeric.carrying_add(first & may_start, carry);

        let runs_of_8 = [1, 2, 4].into_iter().fold(alphanumeric, |runs, by| runs & runs << by);
        let runs_of_14 = runs_of_8 & runs_of_8 << 6;
        let runs_of_26 = runs_of_14 & runs_of_14 << 12;
        let (first_end, first_length) = (
            !alphanumeric & alphanumeric.wrapping_add(1),
            run + alphanumeric.trailing_ones() as usize,
        );
        let after = |runs: u64, length| {
            runs << 1 | first_end & u64::from(first_length >= length).wrapping_neg()
        };
        let promising = sum & (joint | after(runs_of_14, 14));
        let mut ends = !alphanumeric & (promising | after(runs_of_26, 26));

        while ends != 0 {
            let bit = ends.trailing_zeros() as usize;
            ends &= ends - 1;
            let here = (alphanumeric << 1 << (63 - bit)).leading_ones() as usize;
            let length = if here == bit { run + here } else { here };
            if length < SEGWIT_LENGTHS.end + MAX_ESCAPE {
                visit(Candidate::Word(base + bit - length..base + bit))?;
            }
        }
        while escapes != 0 {
            visit(Candidate::Escape(base + escapes.trailing_zeros() as usize))?;
            escapes &= escapes - 1;
        }
        let last_length = alphanumeric.leading_ones() as usize;
        run = if last_length == 64 { run + 64 } else { last_length };
        (earlier_not_ascii, base) = (not_ascii, base + 64);
    }
    ControlFlow::Continue(())
}

/// Which of 64 bytes pass a test, which sees the next byte too. Tests have no branches, so that
/// they are vectorised.
#[inline(always)]
fn bits(block: &[u8; 65], gather: impl Fn(&Flags) -> u32, test: impl Fn(u8, u8) -> bool) -> u64 {
    let mut halves = [[0; 32]; 2];
    for (at, flag) in halves.as_flattened_mut().iter_mut().enumerate() {
        *flag = u8::from(test(block[at], block[at + 1])).wrapping_neg();
    }
    u64::from(gather(&halves[0])) | u64::from(gather(&halves[1])) << 32
}

#[inline(always)]
fn is_markup(byte: u8) -> bool {
    (byte == b'<') | (byte.wrapping_sub(b'%') <= b'&' - b'%')
}

/// %31, %33, %42 and %62 are 1, 3, B and b.
#[inline(always)]
fn may_escape_first(byte: u8, next: u8) -> bool {
    ((byte == b'&') & (next == b'#')) | ((byte == b'%') & ((next == b'3') | (next | 2 == b'6')))
}

#[inline(always)]
fn gather_portably(flags: &Flags) -> u32 {
    flags.as_chunks::<8>().0.iter().rev().fold(0, |bits, lane| {
        let spread = u64::from_le_bytes(*lane) & 0x0101_0101_0101_0101;
        // The product has the eight bits side by side in its top byte.
        bits << 8 | (spread.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    })
}

#[test]
fn every_processor_finds_the_same_candidates() {
    let mut random = fastrand::Rng::with_seed(1);
    let letters = b"13bcdefghijkmnopqrstuvwxyz13bc &#%<\xe2";
    let bytes: Vec<_> = (0..20_000).map(|_| letters[random.usize(..letters.len())]).collect();
    let [mut native, mut portable] = [Vec::new(), Vec::new()];
    let note = |list: &mut Vec<_>, candidate| {
        list.push(candidate);
        ControlFlow::Continue(())
    };
    let _ = for_each_candidate(&bytes, |candidate| note(&mut native, candidate));
    let _ = pass(&bytes, gather_portably, |candidate| note(&mut portable, candidate));
    assert!(native.len() > 100 && native == portable);
}
