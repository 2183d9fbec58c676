//! The networks and what differs between them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::BlockHash;

/// The four bytes that start every record of a network's files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Magic(pub [u8; 4]);

impl fmt::Display for Magic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08X}", u32::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Magic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Magic {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const_hex::decode_to_array(text.trim().to_ascii_lowercase())
            .map(Self)
            .map_err(|_| "a magic is 8 hexadecimal digits, such as F9BEB4D9".into())
    }
}

/// How a network serialises its blocks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Format {
    /// Legacy and segwit transactions.
    #[default]
    Bitcoin,
    /// Also a merged-mining proof after the header, where the version says so.
    AuxPow,
    /// Also Litecoin's MimbleWimble extension block.
    Mweb,
}

/// A chain with its own genesis block, addresses and rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Network {
    Bitcoin,
    Testnet3,
    Testnet4,
    Signet,
    Regtest,
    Namecoin,
    NamecoinTestnet,
    NamecoinRegtest,
    Litecoin,
    LitecoinTestnet,
    LitecoinRegtest,
    Dogecoin,
    DogecoinTestnet,
    DogecoinRegtest,
}

/// The node software that a network belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Bitcoin,
    Namecoin,
    Litecoin,
    Dogecoin,
}

pub(crate) struct Params {
    name: &'static str,
    pub family: Family,
    magic: u32,
    genesis: &'static str,
    /// Where the node keeps this network inside its data directory.
    pub subfolder: &'static str,
    /// From this height on, a coinbase must state its height.
    pub bip34_height: u32,
}

const REGTEST_MAGIC: u32 = 0xfabf_b5da;
const REGTEST_GENESIS: &str = "0f9188f13cb7b2c71f2a335e3a4fc328bf5beb436012afca590b1a11466e2206";

impl Network {
    /// Every network. Of those that share a magic or a genesis block, the likeliest comes first.
    pub const ALL: [Self; 14] = [
        Self::Bitcoin,
        Self::Testnet3,
        Self::Testnet4,
        Self::Signet,
        Self::Regtest,
        Self::Namecoin,
        Self::NamecoinTestnet,
        Self::NamecoinRegtest,
        Self::Litecoin,
        Self::LitecoinTestnet,
        Self::LitecoinRegtest,
        Self::Dogecoin,
        Self::DogecoinTestnet,
        Self::DogecoinRegtest,
    ];

    /// The name that the `network` option takes.
    pub fn name(self) -> &'static str {
        self.params().name
    }

    /// The magic of the network's files. A custom signet has its own.
    pub fn magic(self) -> Magic {
        Magic(self.params().magic.to_be_bytes())
    }

    /// The hash of the block at height 0.
    pub fn genesis(self) -> BlockHash {
        let genesis = self.params().genesis;
        genesis.parse().expect("the table holds valid hashes")
    }

    /// Where a node keeps this network inside its data directory; empty for a main network.
    pub fn subfolder(self) -> &'static str {
        self.params().subfolder
    }

    /// How the network serialises its blocks.
    pub fn format(self) -> Format {
        match self.params().family {
            Family::Bitcoin => Format::Bitcoin,
            Family::Namecoin | Family::Dogecoin => Format::AuxPow,
            Family::Litecoin => Format::Mweb,
        }
    }

    /// The most bytes that a node of this network stores for one block.
    pub fn max_block_size(self) -> u32 {
        match self.params().family {
            // Dogecoin's consensus limit is lower, but its node stores up to Bitcoin's.
            Family::Bitcoin | Family::Namecoin | Family::Dogecoin => 4_000_000,
            Family::Litecoin => 25_800_195,
        }
    }

    /// The height from which on a coinbase must state its block's height (BIP34).
    pub fn bip34_height(self) -> u32 {
        self.params().bip34_height
    }

    /// The network that uses a magic. Every regtest uses the same one, which gives Bitcoin's.
    pub fn from_magic(magic: Magic) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.magic() == magic)
    }

    /// The network that starts with a block.
    pub fn from_genesis(hash: BlockHash) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.genesis() == hash)
    }

    pub(crate) const fn params(self) -> &'static Params {
        match self {
            Self::Bitcoin => &Params {
                name: "bitcoin",
                family: Family::Bitcoin,
                magic: 0xf9be_b4d9,
                genesis: "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f",
                subfolder: "",
                bip34_height: 227_931,
            },
            Self::Testnet3 => &Params {
                name: "testnet3",
                family: Family::Bitcoin,
                magic: 0x0b11_0907,
                genesis: "000000000933ea01ad0ee984209779baaec3ced90fa3f408719526f8d77f4943",
                subfolder: "testnet3",
                bip34_height: 21_111,
            },
            Self::Testnet4 => &Params {
                name: "testnet4",
                family: Family::Bitcoin,
                magic: 0x1c16_3f28,
                genesis: "00000000da84f2bafbbc53dee25a72ae507ff4914b867c565be350b0da8bf043",
                subfolder: "testnet4",
                bip34_height: 1,
            },
            Self::Signet => &Params {
                name: "signet",
                family: Family::Bitcoin,
                magic: 0x0a03_cf40,
                genesis: "00000008819873e925422c1ff0f99f7cc9bbb232af63a077a480a3633bee1ef6",
                subfolder: "signet",
                bip34_height: 1,
            },
            Self::Regtest => &Params {
                name: "regtest",
                family: Family::Bitcoin,
                magic: REGTEST_MAGIC,
                genesis: REGTEST_GENESIS,
                subfolder: "regtest",
                bip34_height: 1,
            },
            Self::Namecoin => &Params {
                name: "namecoin",
                family: Family::Namecoin,
                magic: 0xf9be_b4fe,
                genesis: "000000000062b72c5e2ceb45fbc8587e807c155b0da735e6483dfba2f0a9c770",
                subfolder: "",
                bip34_height: 250_000,
            },
            Self::NamecoinTestnet => &Params {
                name: "namecoin-testnet",
                family: Family::Namecoin,
                magic: 0xfabf_b5fe,
                genesis: "00000007199508e34a9ff81e6ec0c477a4cccff2a4767a8eee39c11db367b008",
                subfolder: "testnet3",
                bip34_height: 130_000,
            },
            Self::NamecoinRegtest => &Params {
                name: "namecoin-regtest",
                family: Family::Namecoin,
                magic: REGTEST_MAGIC,
                genesis: REGTEST_GENESIS,
                subfolder: "regtest",
                bip34_height: 1,
            },
            Self::Litecoin => &Params {
                name: "litecoin",
                family: Family::Litecoin,
                magic: 0xfbc0_b6db,
                genesis: "12a765e31ffd4059bada1e25190f6e98c99d9714d334efa41a195a7e7e04bfe2",
                subfolder: "",
                bip34_height: 710_000,
            },
            Self::LitecoinTestnet => &Params {
                name: "litecoin-testnet",
                family: Family::Litecoin,
                magic: 0xfdd2_c8f1,
                genesis: "4966625a4b2851d9fdee139e56211a0d88575f59ed816ff5e6a63deb4e3e29a0",
                subfolder: "testnet4",
                bip34_height: 76,
            },
            Self::LitecoinRegtest => &Params {
                name: "litecoin-regtest",
                family: Family::Litecoin,
                magic: REGTEST_MAGIC,
                genesis: "530827f38f93b43ed12af0b3ad25a288dc02ed74d6d7857862df51fc56c416f9",
                subfolder: "regtest",
                bip34_height: 500,
            },
            Self::Dogecoin => &Params {
                name: "dogecoin",
                family: Family::Dogecoin,
                magic: 0xc0c0_c0c0,
                genesis: "1a91e3dace36e2be3bf030a65679fe821aa1d6ef92e7c9902eb318182c355691",
                subfolder: "",
                bip34_height: 1_034_383,
            },
            Self::DogecoinTestnet => &Params {
                name: "dogecoin-testnet",
                family: Family::Dogecoin,
                magic: 0xfcc1_b7dc,
                genesis: "bb0a78264637406b6360aad926284d544d7049f45189db5664f3c4d07350559e",
                subfolder: "testnet3",
                bip34_height: 708_658,
            },
            Self::DogecoinRegtest => &Params {
                name: "dogecoin-regtest",
                family: Family::Dogecoin,
                magic: REGTEST_MAGIC,
                genesis: "3d2160a3b5dc4a9d62e7e66a295f70313ac808440ef7400d6c0772171ce973a5",
                subfolder: "regtest",
                bip34_height: 100_000_000,
            },
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        // What Bitcoin Core and its users call these two.
        let name = match name.as_str() {
            "main" | "mainnet" => "bitcoin",
            "test" | "testnet" => "testnet3",
            name => name,
        };
        let known = Self::ALL.into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| format!("the networks are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
