//! Double SHA-256 and merkle trees.

#[cfg(target_arch = "x86_64")]
mod sha_ni;

use sha2::{Digest, Sha256, block_api::compress256};

/// The state that SHA-256 starts from.
const INITIAL_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// The double SHA-256 of the parts, one after the other.
pub fn sha256d(parts: &[&[u8]]) -> [u8; 32] {
    let mut first = Sha256::new();
    parts.iter().for_each(|part| first.update(part));
    Sha256::digest(first.finalize()).into()
}

/// The double SHA-256 of a message of at most 55 bytes, without a hasher's buffering.
#[inline]
pub(crate) fn sha256d_short<const N: usize>(message: &[u8; N]) -> [u8; 32] {
    sha256_short(&sha256_short(message))
}

#[inline(always)]
fn sha256_short<const N: usize>(message: &[u8; N]) -> [u8; 32] {
    let mut state = INITIAL_STATE;
    compress256(&mut state, &[padded(message)]);
    let mut hash = [0; 32];
    hash.copy_from_slice(state.map(u32::to_be_bytes).as_flattened());
    hash
}

/// A short message as the one block that SHA-256 compresses.
#[inline(always)]
fn padded<const N: usize>(message: &[u8; N]) -> [u8; 64] {
    const { assert!(N < 56) };
    let mut block = [0; 64];
    block[..N].copy_from_slice(message);
    block[N] = 0x80;
    block[56..].copy_from_slice(&(8 * N as u64).to_be_bytes());
    block
}

/// The double SHA-256 of each message, in order.
pub(crate) fn sha256d_each<'a, const N: usize>(
    messages: impl ExactSizeIterator<Item = [&'a [u8]; N]>,
) -> Vec<[u8; 32]> {
    #[cfg(target_arch = "x86_64")]
    if messages.len() > 1 && sha_ni::is_available() {
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { sha_ni::sha256d_each(messages) };
    }
    messages.map(|parts| sha256d(&parts)).collect()
}

/// The merkle root of at least one leaf, or `None` if a pair holds the same hash twice: repeated
/// transactions can leave the root unchanged (CVE-2012-2459).
pub(crate) fn merkle_root(mut level: Vec<[u8; 32]>) -> Option<[u8; 32]> {
    let mut parents = Vec::new();
    while level.len() > 1 {
        let (pairs, unpaired) = level.as_chunks();
        if pairs.iter().any(|[a, b]| a == b) {
            return None;
        }
        parents.resize(pairs.len(), [0; 32]);
        let pairs = pairs.as_flattened().as_flattened().as_chunks().0;
        bitcoin_hashes::sha256d::Hash::hash_64_many(&mut parents, pairs);
        parents.extend(unpaired.iter().map(|last| sha256d(&[last, last])));
        std::mem::swap(&mut level, &mut parents);
    }
    level.pop()
}

#[cfg(test)]
mod tests {
    use bitcoin::{Txid, hashes::Hash, merkle_tree::calculate_root};

    use super::*;

    fn random_bytes(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        rng.fill(&mut bytes);
        bytes
    }

    fn check_each(rng: &mut fastrand::Rng, lengths: &[usize]) {
        let messages: Vec<_> = lengths.iter().map(|&len| random_bytes(rng, len)).collect();
        let in_parts = messages.iter().map(|message| {
            let (first, rest) = message.split_at(rng.usize(..=message.len()));
            let (second, third) = rest.split_at(rng.usize(..=rest.len()));
            [first, second, third]
        });
        let expected: Vec<_> = messages.iter().map(|message| sha256d(&[message])).collect();
        assert_eq!(sha256d_each(in_parts), expected, "lengths {lengths:?}");
    }

    #[test]
    fn hashing_many_equals_hashing_each() {
        let mut rng = fastrand::Rng::with_seed(1);
        check_each(&mut rng, &Vec::from_iter(0..300));
        for count in (0..40).cycle().take(120) {
            let longest = |rng: &mut fastrand::Rng| if rng.u8(..20) == 0 { 20_000 } else { 200 };
            let limits: Vec<_> = (0..count).map(|_| longest(&mut rng)).collect();
            let lengths: Vec<_> = limits.into_iter().map(|limit| rng.usize(..limit)).collect();
            check_each(&mut rng, &lengths);
        }
    }

    #[test]
    fn short_messages_hash_like_any_other() {
        assert_eq!(sha256d_short(&[]), sha256d(&[]));
        assert_eq!(sha256d_short(&[7; 55]), sha256d(&[&[7; 55]]));
    }

    #[test]
    fn merkle_roots_equal_rust_bitcoins() {
        let bytes = random_bytes(&mut fastrand::Rng::with_seed(2), 70 * 32);
        for count in 1..=70 {
            let leaves = bytes.as_chunks().0[..count].to_vec();
            let expected = calculate_root(leaves.iter().copied().map(Txid::from_byte_array));
            assert_eq!(merkle_root(leaves), expected.map(Txid::to_byte_array));
        }
    }

    #[test]
    fn repeated_leaves_have_no_root() {
        let root = |leaves: &[u8]| merkle_root(leaves.iter().map(|&leaf| [leaf; 32]).collect());
        assert!(root(&[1, 2, 3, 4, 5, 6]).is_some());
        assert_eq!(root(&[1, 2, 3, 3]), None);
        assert_eq!(root(&[1, 2, 3, 4, 5, 6, 5, 6]), None);
    }
}
