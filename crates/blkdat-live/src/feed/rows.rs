//! From bytes and spent outputs to the rows of the tables.

use arrow_array::RecordBatch;
use blkdat::{
    Block, BlockInfo, BlockUndo, Network, OutPoint, Spends, Transaction, Txid, write_coin,
    write_count, write_unknown_coin,
};
use blkdat_arrow::{Projection, Unstored};
use bytes::Bytes;

use super::mempool::Entry;
use crate::{Error, Result, events::UNCONFIRMED};

/// An output that an input spends.
#[derive(Debug, Clone)]
pub(super) struct Coin {
    /// `None` while it is unconfirmed.
    pub height: Option<u32>,
    pub value: i64,
    pub script: Box<[u8]>,
}

/// For each input of a transaction, what it spends if that is known.
pub(super) type Coins = Box<[Option<Coin>]>;

impl Coin {
    pub fn new(height: Option<u32>, value: i64, script: &[u8]) -> Self {
        Self { height, value, script: script.into() }
    }

    /// The output that an outpoint names, if its transaction has it.
    pub fn made_by(parent: Transaction<'_>, spent: OutPoint, height: Option<u32>) -> Option<Self> {
        let output = parent.outputs().nth(spent.index as usize)?;
        Some(Self::new(height, output.value(), output.script_pubkey()))
    }
}

/// A block with all that its rows need.
pub(super) struct Decoded {
    pub info: BlockInfo,
    pub block: Block<Bytes>,
    pub txids: Vec<Txid>,
    pub undo: BlockUndo<Bytes>,
}

impl Decoded {
    pub fn rows(&self, table: &Projection) -> Result<RecordBatch> {
        let Self { info, block, txids, undo } = self;
        let misfit = || Error::bad_reply("getblock", "its spent outputs do not fit its inputs");
        let spends = Spends::checked(block, undo.clone()).ok_or_else(misfit)?;
        Ok(Unstored { info, block, txids, spends }.rows(table)?)
    }
}

/// The undo record of the transactions after a coinbase.
pub(super) fn undo<'a>(
    spent: impl ExactSizeIterator<Item = &'a Coins>,
) -> Result<BlockUndo<Bytes>> {
    let mut payload = Vec::new();
    write_count(&mut payload, spent.len());
    for coins in spent {
        write_count(&mut payload, coins.len());
        for coin in coins {
            match coin {
                Some(coin) => {
                    write_coin(&mut payload, coin.height, false, coin.value, &coin.script)
                }
                None => write_unknown_coin(&mut payload),
            }
        }
    }
    BlockUndo::parse_derived(payload.into()).map_err(|error| Error::bad_reply("gettxout", error))
}

/// Columns are defined over blocks, so unconfirmed transactions are read as one: an empty header,
/// a coinbase whose row is dropped, and then they.
pub(super) fn unconfirmed(network: Network, entries: &[(Txid, &Entry)]) -> Result<RecordBatch> {
    const COINBASE: [&[u8]; 5] =
        [&[1, 0, 0, 0, 1], &[0; 32], &[0xff; 4], &[0, 0, 0, 0, 0, 1], &[0; 13]];
    let mut bytes = vec![0; blkdat::Header::SIZE];
    write_count(&mut bytes, 1 + entries.len());
    bytes.extend(COINBASE.concat());
    entries.iter().for_each(|(_, entry)| bytes.extend_from_slice(&entry.bytes));
    let block = Block::parse(Bytes::from(bytes), network.format())
        .map_err(|error| Error::bad_reply("getrawtransaction", error))?;

    let txids = [Txid::ZERO].into_iter().chain(entries.iter().map(|(txid, _)| *txid)).collect();
    let undo = undo(entries.iter().map(|(_, entry)| &entry.coins))?;
    let decoded = Decoded { info: BlockInfo::of(&block, network), block, txids, undo };
    Ok(decoded.rows(&UNCONFIRMED)?.slice(1, entries.len()))
}
