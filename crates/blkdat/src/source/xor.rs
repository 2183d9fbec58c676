//! The obfuscation that nodes apply to their files since Bitcoin Core 28.

use serde::{Deserialize, Serialize};

/// Eight bytes that repeat from the start of a file. The default changes nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct XorKey(u64);

impl XorKey {
    pub fn new(bytes: [u8; 8]) -> Self {
        Self(u64::from_le_bytes(bytes))
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// Decodes bytes that were read from `offset`.
    pub fn apply(self, offset: u64, bytes: &mut [u8]) {
        if self.is_zero() {
            return;
        }
        // Vector stores that straddle cache lines are slow, so the bulk starts on one.
        let (head, bulk) = bytes.split_at_mut(bytes.as_ptr().align_offset(64).min(bytes.len()));
        xor(self.at(offset), head);
        let key = self.at(offset + head.len() as u64);
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that the function requires.
            return unsafe { xor_avx2(key, bulk) };
        }
        xor(key, bulk);
    }

    fn at(self, offset: u64) -> u64 {
        self.0.rotate_right(8 * (offset % 8) as u32)
    }
}

#[inline(always)]
fn xor(key: u64, bytes: &mut [u8]) {
    let (words, rest) = bytes.as_chunks_mut();
    for word in words {
        *word = (u64::from_le_bytes(*word) ^ key).to_le_bytes();
    }
    rest.iter_mut().zip(key.to_le_bytes()).for_each(|(byte, key)| *byte ^= key);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn xor_avx2(key: u64, bytes: &mut [u8]) {
    xor(key, bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_follows_the_file_offset() {
        let key = [1, 2, 3, 4, 5, 6, 7, 8];
        for offset in 0..17 {
            for size in [0, 3, 8, 63, 200] {
                let mut bytes = vec![0; offset + size];
                XorKey::new(key).apply(offset as u64 + 8, &mut bytes[offset..]);
                assert!((offset..offset + size).all(|at| bytes[at] == key[at % 8]));
            }
        }
    }
}
