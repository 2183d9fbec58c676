//! The fields of a node's answers that are read.

use blkdat::{BlockHash, Txid};
use bytes::Bytes;
use serde::{Deserialize, Deserializer, de};

use crate::amount::satoshis;

pub(crate) struct Hex(pub Bytes);

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let bytes = const_hex::decode(<&str>::deserialize(json)?).map_err(de::Error::custom)?;
        Ok(Self(bytes.into()))
    }
}

#[derive(Deserialize)]
pub(crate) struct NetworkInfo {
    pub version: u32,
}

#[derive(Deserialize)]
pub(crate) struct ChainInfo {
    pub blocks: u32,
    pub bestblockhash: BlockHash,
    pub initialblockdownload: bool,
}

#[derive(Deserialize)]
pub(crate) struct BlockHeader {
    pub height: u32,
    /// Negative outside the best chain.
    pub confirmations: i64,
    pub mediantime: u32,
    pub chainwork: String,
    pub previousblockhash: Option<BlockHash>,
    pub nextblockhash: Option<BlockHash>,
}

/// If none of this has changed, the mempool most likely has not.
#[derive(Deserialize, Clone, Copy, PartialEq, Eq)]
pub(crate) struct MempoolInfo {
    pub loaded: bool,
    size: u64,
    bytes: u64,
    usage: u64,
    #[serde(default, deserialize_with = "satoshis")]
    total_fee: i64,
}

#[derive(Deserialize)]
pub(crate) struct Listing {
    pub txids: Vec<Txid>,
    /// The number that the next change will have.
    pub mempool_sequence: u64,
}

#[derive(Deserialize)]
pub(crate) struct MempoolEntry {
    pub time: u32,
}

#[derive(Deserialize)]
pub(crate) struct ScriptPubKey {
    pub hex: Hex,
}

#[derive(Deserialize)]
pub(crate) struct TxOut {
    pub bestblock: BlockHash,
    pub confirmations: u32,
    #[serde(deserialize_with = "satoshis")]
    pub value: i64,
    #[serde(rename = "scriptPubKey")]
    pub script: ScriptPubKey,
}

/// `getblock` at verbosity 3.
#[derive(Deserialize)]
pub(crate) struct VerboseBlock {
    pub tx: Vec<VerboseTransaction>,
}

#[derive(Deserialize)]
pub(crate) struct VerboseTransaction {
    pub vin: Vec<VerboseInput>,
}

#[derive(Deserialize)]
pub(crate) struct VerboseInput {
    /// Absent if the node has no undo record.
    pub prevout: Option<Prevout>,
}

#[derive(Deserialize)]
pub(crate) struct Prevout {
    pub height: u32,
    #[serde(deserialize_with = "satoshis")]
    pub value: i64,
    #[serde(rename = "scriptPubKey")]
    pub script: ScriptPubKey,
}
