//! How each network's addresses start.

use super::bech32::Hrp;
use crate::Network;

pub(super) struct Prefixes {
    pub pubkey_hash: u8,
    pub script_hash: u8,
    /// A version for script hashes that is still read, and no longer written.
    pub old_script_hash: Option<u8>,
    /// `None` where there are no segwit addresses.
    pub hrp: Option<Hrp>,
}

impl Prefixes {
    #[inline]
    pub fn of(network: Network) -> &'static Self {
        use Network::*;
        match network {
            Bitcoin => &const { Self::new(0, 5, None, Some("bc")) },
            Testnet3 | Testnet4 | Signet => &const { Self::new(111, 196, None, Some("tb")) },
            Regtest => &const { Self::new(111, 196, None, Some("bcrt")) },
            Namecoin => &const { Self::new(52, 13, None, Some("nc")) },
            NamecoinTestnet => &const { Self::new(111, 196, None, Some("tn")) },
            NamecoinRegtest => &const { Self::new(111, 196, None, Some("ncrt")) },
            Litecoin => &const { Self::new(48, 50, Some(5), Some("ltc")) },
            LitecoinTestnet => &const { Self::new(111, 58, Some(196), Some("tltc")) },
            LitecoinRegtest => &const { Self::new(111, 58, Some(196), Some("rltc")) },
            Dogecoin => &const { Self::new(30, 22, None, None) },
            DogecoinTestnet => &const { Self::new(113, 196, None, None) },
            DogecoinRegtest => &const { Self::new(111, 196, None, None) },
        }
    }

    const fn new(
        pubkey_hash: u8,
        script_hash: u8,
        old_script_hash: Option<u8>,
        hrp: Option<&str>,
    ) -> Self {
        let hrp = match hrp {
            Some(name) => Some(Hrp::new(name)),
            None => None,
        };
        Self { pubkey_hash, script_hash, old_script_hash, hrp }
    }
}
