//! Proof of work: targets, work and difficulty, from a header's `bits`.

use ethnum::U256;

use crate::{AuxPow, BlockHash, Header, Network, network::Family};

/// Far above the work of any real block, and low enough that sums fit in 128 bits.
const MAX_WORK: u128 = 1 << 96;

/// `None` if the target is zero, negative or too large.
fn target(bits: u32) -> Option<U256> {
    let (exponent, mantissa) = (bits >> 24, U256::from(bits & 0x7f_ffff));
    let target = match exponent.checked_sub(3) {
        None => mantissa >> (8 * (3 - exponent)),
        Some(bytes) if 8 * bytes <= mantissa.leading_zeros() => mantissa.checked_shl(8 * bytes)?,
        Some(_) => return None,
    };
    (target != 0 && bits & 0x80_0000 == 0).then_some(target)
}

/// The hashes that a block is expected to take. At least 1, so that a child outweighs its parent.
pub(crate) fn work(bits: u32) -> u128 {
    let work = target(bits).map_or(U256::ONE, |target| !target / (target + 1) + 1);
    work.min(MAX_WORK.into()).as_u128()
}

/// Whether the hash that carries a block's work meets its target; `None` where the network is
/// unknown or mines with scrypt. With AuxPoW that hash is the other chain's.
pub fn meets_target(
    network: Option<Network>,
    hash: BlockHash,
    bits: u32,
    aux_pow: Option<&AuxPow<'_>>,
) -> Option<bool> {
    matches!(network?.params().family, Family::Bitcoin | Family::Namecoin).then(|| {
        let hash = aux_pow.map_or(hash, |proof| proof.parent_header.hash());
        target(bits).is_some_and(|target| U256::from_le_bytes(*hash.as_bytes()) <= target)
    })
}

impl Header<'_> {
    /// How many times harder the target is than Bitcoin's first, as Bitcoin Core computes it.
    pub fn difficulty(&self) -> f64 {
        let exponent = (self.bits() >> 24) as i32;
        f64::from(0xffff) / f64::from(self.bits() & 0xff_ffff) * 256f64.powi(29 - exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_of_known_targets() {
        assert_eq!(work(0x1d00_ffff), 0x1_0001_0001);
        assert_eq!(work(0x207f_ffff), 2);
    }

    #[test]
    fn invalid_targets_are_refused() {
        for bits in [0, 0x0100_3456, 0x0492_3456, 0x2112_3456, 0xff12_3456, 0x2300_0000] {
            assert_eq!(target(bits), None, "{bits:08x}");
        }
    }
}
