//! Where a feed starts.

use blkdat::{BlockHash, Network};
use serde_json::json;

use crate::{
    Error, Follow, Result,
    node::{Rpc, replies::ChainInfo},
    position::Tip,
};

/// The node's network, and the block after which events start.
pub(super) fn find_start(
    follow: &Follow,
    rpc: &mut Rpc,
    saved: Option<Tip>,
) -> Result<(Network, Tip)> {
    let [genesis, chain] =
        rpc.call([("getblockhash", json!([0])), ("getblockchaininfo", json!([]))])?;
    let (genesis, chain): (BlockHash, ChainInfo) = (genesis.value()?, chain.value()?);
    let network = match (follow.options.network, Network::from_genesis(genesis)) {
        (Some(named), Some(found)) if named.genesis() != genesis => {
            return Err(Error::Usage(format!("the node follows {found}, not {named}")));
        }
        (named, found) => named.or(found).ok_or_else(|| {
            Error::Usage("the node's genesis block is unknown; name its network (--network)".into())
        })?,
    };
    let (next_height, hash) = match (saved, follow.options.from_height) {
        (Some(tip), _) if tip.genesis == genesis => return Ok((network, tip)),
        (Some(_), _) => return Err(Error::OtherChain),
        (None, None) => (chain.blocks + 1, Some(chain.bestblockhash)),
        (None, Some(0)) => (0, None),
        (None, Some(from)) if from - 1 > chain.blocks => {
            let (missing, present) = (format!("height {from}"), (0..=chain.blocks).collect());
            return Err(blkdat::Error::MissingHeights { missing, present }.into());
        }
        (None, Some(from)) => {
            let [parent] = rpc.call([("getblockhash", json!([from - 1]))])?;
            (from, Some(parent.value()?))
        }
    };
    Ok((network, Tip { genesis, next_height, hashes: hash.into_iter().collect() }))
}
