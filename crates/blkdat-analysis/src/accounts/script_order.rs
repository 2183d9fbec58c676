//! Sorts scripts by their bytes, and still spreads them evenly over a spill.

use blkdat_spill::Order;

/// What the common scripts have before their hash or key, in ascending order, and how many 64ths of
/// all ranks each gets. The scripts before, between and after them get one for each gap.
const PREFIXES: [(&[u8], u64); 8] = [
    (&[0x00, 0x14], 14),       // witness_v0_keyhash
    (&[0x00, 0x20], 3),        // witness_v0_scripthash
    (&[0x21, 0x02], 1),        // pubkey
    (&[0x21, 0x03], 1),        // pubkey
    (&[0x41, 0x04], 1),        // pubkey
    (&[0x51, 0x20], 8),        // witness_v1_taproot
    (&[0x76, 0xa9, 0x14], 16), // pubkeyhash
    (&[0xa9, 0x14], 11),       // scripthash
];

pub(super) fn script_order() -> Order {
    Order::ranked(rank)
}

/// A script that sorts before another never has a higher rank.
fn rank(script: &[u8]) -> u64 {
    let (leading, mut start) = (Order::leading_bits(script), 0);
    for (prefix, share) in PREFIXES {
        let (bits, of_prefix) = (8 * prefix.len() as u32, Order::leading_bits(prefix));
        if leading < of_prefix {
            break;
        }
        if (leading ^ of_prefix).leading_zeros() >= bits {
            return ((start + 1) << 58) + (leading << bits >> 6) * share;
        }
        start += 1 + share;
    }
    (start << 58) + (leading >> 6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_ascend_with_the_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let script = |_| {
            let (prefix, _) = PREFIXES[rng.usize(..PREFIXES.len())];
            let mut script = prefix[..rng.usize(..=prefix.len())].to_vec();
            script.extend((0..rng.usize(..10)).map(|_| [0, 255, rng.u8(..)][rng.usize(..3)]));
            script
        };
        let mut scripts: Vec<_> = (0..20_000).map(script).collect();
        scripts.sort();
        assert!(scripts.iter().map(|script| rank(script)).is_sorted());
    }
}
