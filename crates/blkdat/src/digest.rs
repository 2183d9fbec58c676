//! Double SHA-256 and merkle trees.

use sha2::{Digest, Sha256};

/// The double SHA-256 of the parts, one after the other.
pub fn sha256d(parts: &[&[u8]]) -> [u8; 32] {
    let mut first = Sha256::new();
    parts.iter().for_each(|part| first.update(part));
    Sha256::digest(first.finalize()).into()
}

/// The double SHA-256 of each message, in order.
pub(crate) fn sha256d_each<'a, const N: usize>(
    messages: impl ExactSizeIterator<Item = [&'a [u8]; N]>,
) -> Vec<[u8; 32]> {
    messages.map(|parts| sha256d(&parts)).collect()
}

/// The merkle root of at least one leaf, or `None` if a pair holds the same hash twice: repeated
/// transactions can leave the root unchanged (CVE-2012-2459).
pub(crate) fn merkle_root(mut level: Vec<[u8; 32]>) -> Option<[u8; 32]> {
    while level.len() > 1 {
        if level.as_chunks().0.iter().any(|[a, b]| a == b) {
            return None;
        }
        let pairs = level.chunks(2);
        level = sha256d_each(pairs.map(|pair| [&pair[0][..], &pair[pair.len() - 1]]));
    }
    level.pop()
}
