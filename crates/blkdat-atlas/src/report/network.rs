//! Which chains a crawl's addresses can be looked up in.

use blkdat::{Address, Chain, Network, Script};

use crate::{Error, Result};

const BITCOINS: [Network; 5] =
    [Network::Bitcoin, Network::Testnet3, Network::Testnet4, Network::Signet, Network::Regtest];

/// Another coin has the same scripts, so a join with its chain would succeed, and mean nothing.
pub(super) fn require_bitcoin(chain: &Chain) -> Result<Network> {
    let refuse = |network: String| Err(Error::NotBitcoin { network });
    let Some(network) = chain.network().filter(|network| BITCOINS.contains(network)) else {
        return refuse(chain.coverage().network);
    };
    // The `network` option can call any files Bitcoin's. A chain without genesis is refused later.
    match chain.info(0).filter(|first| first.height == Some(0)) {
        Some(first) if first.hash != network.genesis() => {
            let actual = Network::from_genesis(first.hash).map_or("unknown", Network::name);
            refuse(format!("{actual} by its genesis block, not {network}"))
        }
        _ => Ok(network),
    }
}

/// The address of the same script.
pub(super) fn translate(address: &Address, network: Network) -> Address {
    let translated = Script::new(&address.script_pubkey(), Some(network)).address();
    translated.expect("Bitcoin's networks have the same kinds of address")
}
