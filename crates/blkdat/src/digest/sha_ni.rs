//! Double SHA-256 of several messages at once, with x86's SHA extensions.
//!
//! Each round of one hash waits for the last, which leaves the unit idle half of the time. Lanes
//! of independent messages fill those gaps. A lane first lays out a few messages with their
//! padding, so that the hashing loop moves from one message to the next without a branch.

use std::{arch::x86_64::*, array, mem::transmute};

use super::{INITIAL_STATE, padded};

const LANES: usize = 2;

/// A lane takes messages until it holds this much, which keeps all lanes in the first-level cache.
const BATCH_BYTES: usize = 4096;

const ROUND_CONSTANTS: [[u32; 4]; 16] = [
    [0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5],
    [0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5],
    [0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3],
    [0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174],
    [0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc],
    [0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da],
    [0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7],
    [0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967],
    [0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13],
    [0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85],
    [0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3],
    [0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070],
    [0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5],
    [0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3],
    [0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208],
    [0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2],
];

/// The words ABEF and CDGH, as the instructions want them.
type State = [__m128i; 2];

const START: State = {
    let [a, b, c, d, e, f, g, h] = INITIAL_STATE;
    [vector([f, e, b, a]), vector([h, g, d, c])]
};

const fn vector(words: [u32; 4]) -> __m128i {
    // SAFETY: both types are 16 bytes for which every value is valid.
    unsafe { transmute(words) }
}

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1")
}

/// Consecutive messages, padded, and how far they have been hashed.
struct Lane {
    bytes: Vec<u8>,
    /// For each message, the number of blocks up to its end.
    ends: Vec<usize>,
    /// The position of the lane's first message among all messages.
    first: usize,
    block: usize,
    message: usize,
    state: State,
}

impl Lane {
    fn new() -> Self {
        let (bytes, ends) = (Vec::with_capacity(2 * BATCH_BYTES), Vec::new());
        Self { bytes, ends, first: 0, block: 0, message: 0, state: START }
    }

    #[inline]
    fn blocks_left(&self) -> usize {
        self.bytes.len() / 64 - self.block
    }

    /// Replaces the finished messages with the next of `total`.
    #[inline]
    fn refill<'a, const N: usize>(
        &mut self,
        messages: &mut impl ExactSizeIterator<Item = [&'a [u8]; N]>,
        total: usize,
    ) {
        self.bytes.clear();
        self.ends.clear();
        (self.first, self.block, self.message) = (total - messages.len(), 0, 0);
        // Batches shrink towards the end, so that the lanes finish together.
        let share = messages.len().div_ceil(LANES);
        for parts in messages.take(share) {
            self.push(parts);
            if self.bytes.len() >= BATCH_BYTES {
                break;
            }
        }
    }

    #[inline]
    fn push<const N: usize>(&mut self, parts: [&[u8]; N]) {
        let start = self.bytes.len();
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        let message_end = self.bytes.len();
        let end = (message_end + 9).next_multiple_of(64);
        // Writing the longest padding and cutting it is faster than a write of varying length.
        self.bytes.extend_from_slice(&[0; 72]);
        self.bytes.truncate(end);
        self.bytes[message_end] = 0x80;
        self.bytes[end - 8..].copy_from_slice(&(8 * (message_end - start) as u64).to_be_bytes());
        self.ends.push(end / 64);
    }
}

#[target_feature(enable = "sha,sse4.1")]
pub(super) fn sha256d_each<'a, const N: usize>(
    mut messages: impl ExactSizeIterator<Item = [&'a [u8]; N]>,
) -> Vec<[u8; 32]> {
    let mut hashes = vec![[0; 32]; messages.len()];
    let mut lanes: [Lane; LANES] = array::from_fn(|_| Lane::new());
    while messages.len() > 0 {
        for lane in lanes.iter_mut().filter(|lane| lane.blocks_left() == 0) {
            lane.refill(&mut messages, hashes.len());
        }
        advance(&mut lanes, &mut hashes);
    }
    finish(&mut lanes, &mut hashes);
    hashes
}

/// Hashes what is left in the lanes, and then every hash a second time.
#[target_feature(enable = "sha,sse4.1")]
fn finish(lanes: &mut [Lane; LANES], hashes: &mut [[u8; 32]]) {
    for lane in lanes {
        advance(array::from_mut(lane), hashes);
    }
    let (groups, rest) = hashes.as_chunks_mut::<LANES>();
    for group in groups {
        hash_again(group);
    }
    for hash in rest {
        hash_again(array::from_mut(hash));
    }
}

/// Hashes until a lane runs out of blocks.
#[target_feature(enable = "sha,sse4.1")]
fn advance<const L: usize>(lanes: &mut [Lane; L], hashes: &mut [[u8; 32]]) {
    let steps = lanes.iter().map(Lane::blocks_left).min().unwrap_or(0);
    let mut states = lanes.each_ref().map(|lane| lane.state);
    for _ in 0..steps {
        let blocks = lanes.each_ref().map(|lane| &lane.bytes.as_chunks().0[lane.block]);
        // SAFETY: this function has the features.
        states = unsafe { compress(states, blocks) };
        for (lane, state) in lanes.iter_mut().zip(&mut states) {
            // The last write for a message is its hash.
            hashes[lane.first + lane.message] = to_hash(*state);
            lane.block += 1;
            let ended = lane.block == lane.ends[lane.message];
            lane.message += usize::from(ended);
            let restart = _mm_set1_epi32(-i32::from(ended));
            state[0] = _mm_blendv_epi8(state[0], START[0], restart);
            state[1] = _mm_blendv_epi8(state[1], START[1], restart);
        }
    }
    for (lane, state) in lanes.iter_mut().zip(states) {
        lane.state = state;
    }
}

#[inline]
#[target_feature(enable = "sha,sse4.1")]
fn hash_again<const L: usize>(hashes: &mut [[u8; 32]; L]) {
    let blocks = hashes.each_ref().map(padded);
    // SAFETY: this function has the features.
    let states = unsafe { compress([START; L], blocks.each_ref()) };
    for (hash, state) in hashes.iter_mut().zip(states) {
        *hash = to_hash(state);
    }
}

/// SHA-256's compression function on each lane, interleaved.
///
/// Always inlined, which rules out `target_feature`: a call would pass the states through memory.
///
/// # Safety
///
/// The processor must have the features that [`is_available`] tests.
#[inline(always)]
unsafe fn compress<const L: usize>(before: [State; L], blocks: [&[u8; 64]; L]) -> [State; L] {
    // SAFETY: the caller vouches for the features, and a block is as large as four vectors, for
    // which every value is valid.
    unsafe {
        let big_endian = vector([0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f]);
        let mut schedules = blocks.map(|block| transmute::<[u8; 64], [__m128i; 4]>(*block));
        let mut states = before;
        // Spelled out because the compiler does not unroll a loop this long.
        macro_rules! four_rounds_each {
            ($($step:literal)*) => {$(
                for (words, [abef, cdgh]) in schedules.iter_mut().zip(&mut states) {
                    let [oldest, older, newer, newest] = *words;
                    let next = if $step < 4 {
                        _mm_shuffle_epi8(oldest, big_endian)
                    } else {
                        let partial = _mm_sha256msg1_epu32(oldest, older);
                        let seven_back = _mm_alignr_epi8::<4>(newest, newer);
                        _mm_sha256msg2_epu32(_mm_add_epi32(partial, seven_back), newest)
                    };
                    *words = [older, newer, newest, next];
                    let input = _mm_add_epi32(next, vector(ROUND_CONSTANTS[$step]));
                    *cdgh = _mm_sha256rnds2_epu32(*cdgh, *abef, input);
                    *abef = _mm_sha256rnds2_epu32(*abef, *cdgh, _mm_shuffle_epi32::<0x0e>(input));
                }
            )*};
        }
        four_rounds_each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        for (state, before) in states.iter_mut().zip(before) {
            *state = [_mm_add_epi32(state[0], before[0]), _mm_add_epi32(state[1], before[1])];
        }
        states
    }
}

#[inline]
#[target_feature(enable = "sha,sse4.1")]
fn to_hash([abef, cdgh]: State) -> [u8; 32] {
    let reverse = vector([0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203]);
    let abcd = _mm_shuffle_epi8(_mm_unpackhi_epi64(cdgh, abef), reverse);
    let efgh = _mm_shuffle_epi8(_mm_unpacklo_epi64(cdgh, abef), reverse);
    // SAFETY: both types are 32 bytes for which every value is valid.
    unsafe { transmute([abcd, efgh]) }
}
