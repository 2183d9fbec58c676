//! The new coins that each block may claim.

use crate::{BlockHash, Network, network::Family};

const COIN: i64 = 100_000_000;

impl Network {
    /// The most satoshis that the block at `height` may mint, fees aside.
    ///
    /// `parent_hash` matters only below Dogecoin's height 145,000, where it seeds the reward.
    pub fn subsidy(self, height: u32, parent_hash: BlockHash) -> i64 {
        let halvings = height / self.halving_interval();
        if self.params().family != Family::Dogecoin {
            return (50 * COIN).checked_shr(halvings).unwrap_or(0);
        }
        let coins = match height {
            0 => 88,
            ..145_000 if self != Self::DogecoinRegtest => {
                // The eighth to fourteenth hexadecimal digits of the hash as displayed.
                let [_, _, _, a, b, c, d, ..] = parent_hash.to_display_bytes();
                let seed = u32::from_be_bytes([a & 0x0f, b, c, d]);
                2 + uniform_below((1_000_000 >> halvings) - 1, seed)
            }
            _ if halvings < 6 => return (500_000 * COIN) >> halvings,
            _ => 10_000,
        };
        i64::from(coins) * COIN
    }

    fn halving_interval(self) -> u32 {
        match self {
            Self::Bitcoin | Self::Testnet3 | Self::Testnet4 | Self::Signet => 210_000,
            Self::Namecoin | Self::NamecoinTestnet => 210_000,
            Self::Litecoin | Self::LitecoinTestnet => 840_000,
            Self::Dogecoin | Self::DogecoinTestnet => 100_000,
            Self::Regtest | Self::NamecoinRegtest => 150,
            Self::LitecoinRegtest | Self::DogecoinRegtest => 150,
        }
    }
}

/// What Boost's `uniform_int` draws: it cuts the generator's range into equal buckets, and draws
/// again when it lands beyond the last. `limit` must not be a power of two.
fn uniform_below(limit: u32, seed: u32) -> u32 {
    let bucket_size = u32::MAX / limit;
    let mut buckets = mersenne_twister(seed).map(|number| number / bucket_size);
    buckets.find(|&bucket| bucket < limit).expect("the generator never ends")
}

/// The outputs of MT19937.
fn mersenne_twister(seed: u32) -> impl Iterator<Item = u32> {
    const WORDS: usize = 624;
    let mut state = [seed; WORDS];
    for at in 1..WORDS {
        let last = state[at - 1];
        state[at] = (last ^ (last >> 30)).wrapping_mul(1_812_433_253).wrapping_add(at as u32);
    }
    (0..WORDS).cycle().map(move |at| {
        let joined = (state[at] & 0x8000_0000) | (state[(at + 1) % WORDS] & 0x7fff_ffff);
        state[at] = state[(at + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        let mut number = state[at];
        number ^= number >> 11;
        number ^= (number << 7) & 0x9d2c_5680;
        number ^= (number << 15) & 0xefc6_0000;
        number ^ (number >> 18)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewards_follow_each_schedule() {
        for (network, height, expected) in [
            (Network::Bitcoin, 209_999, 50 * COIN),
            (Network::Bitcoin, 840_000, 312_500_000),
            (Network::Bitcoin, 6_929_999, 1),
            (Network::Bitcoin, 64 * 210_000, 0),
            (Network::Regtest, 150, 25 * COIN),
            (Network::Regtest, u32::MAX, 0),
            (Network::Litecoin, 839_999, 50 * COIN),
            (Network::Litecoin, 840_000, 25 * COIN),
            (Network::Dogecoin, 145_000, 250_000 * COIN),
            (Network::Dogecoin, 599_999, 15_625 * COIN),
            (Network::Dogecoin, 600_000, 10_000 * COIN),
            (Network::DogecoinRegtest, 1, 500_000 * COIN),
            (Network::DogecoinRegtest, 900, 10_000 * COIN),
        ] {
            assert_eq!(network.subsidy(height, BlockHash::ZERO), expected, "{network} {height}");
        }
    }

    #[test]
    fn dogecoins_first_rewards_are_those_that_were_mined() {
        let first = "82bc68038f6034c0596b6e313729793a887fded6e92a31fbdf70863f89d9bea2";
        assert_eq!(Network::Dogecoin.subsidy(1, Network::Dogecoin.genesis()), 68_416 * COIN);
        assert_eq!(Network::Dogecoin.subsidy(2, first.parse().unwrap()), 729_752 * COIN);
    }

    #[test]
    fn the_generator_gives_the_value_that_the_cpp_standard_requires() {
        assert_eq!(mersenne_twister(5489).nth(9_999), Some(4_123_659_995));
    }
}
