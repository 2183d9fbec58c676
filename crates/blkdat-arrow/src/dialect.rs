//! What a schema depends on, besides its table and its columns' names.

use blkdat::{Chain, Hashes, Magic, Network, Options, Split};

/// The facts about a source that decide the types and the default columns of its tables.
///
/// A chain and each of its splits convert to the same dialect. The default is Bitcoin's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dialect {
    /// The form of hashes.
    pub hashes: Hashes,
    /// Whether sums of amounts are `decimal(38, 0)`: Dogecoin has more units than int64 can count.
    pub decimal_sums: bool,
    /// Whether stale and repeated blocks are read.
    pub all_blocks: bool,
    /// Whether the records of several networks are read.
    pub several_networks: bool,
}

impl Dialect {
    /// The dialect of a source with these [networks](Chain::networks).
    pub fn new(options: &Options, networks: &[(Magic, Option<Network>)]) -> Self {
        use Network::{Dogecoin, DogecoinRegtest, DogecoinTestnet};
        let mut known = networks.iter().filter_map(|(_, network)| *network).chain(options.network);
        Self {
            hashes: options.hashes,
            decimal_sums: known
                .any(|network| matches!(network, Dogecoin | DogecoinTestnet | DogecoinRegtest)),
            all_blocks: options.all_blocks,
            several_networks: options.magic.len().max(networks.len()) > 1,
        }
    }
}

impl From<&Chain> for Dialect {
    fn from(chain: &Chain) -> Self {
        Self::new(chain.options(), chain.networks())
    }
}

impl From<&Split> for Dialect {
    fn from(split: &Split) -> Self {
        Self::new(split.options(), split.networks())
    }
}
