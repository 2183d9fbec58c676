//! What the store takes from one block.

use std::collections::BTreeMap;

use blkdat::{BlockHash, BlockInfo, BlockRecord, MerkleRoot, Spends, Txid, Wtxid};
use blkdat_analysis::Rules;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    account::{Movement, Totals},
    keys::{self, Position, Prefix, WHOLE_BLOCK},
    tables::{Tables, encode},
};
use crate::Result;

/// The transactions that share an entry of `spans`.
pub const SPANS: u32 = 32;

/// A row of the `blocks` table, and what the series need besides.
#[derive(Serialize, Deserialize)]
pub struct BlockEntry {
    pub height: u32,
    pub hash: BlockHash,
    pub previous: BlockHash,
    pub merkle_root: MerkleRoot,
    pub version: i32,
    pub time: u32,
    pub median_time: Option<u32>,
    pub bits: u32,
    pub nonce: u32,
    pub difficulty: f64,
    pub chainwork: Option<u128>,
    pub size: u32,
    pub stripped_size: u32,
    pub weight: u64,
    pub transaction_count: u32,
    pub input_count: u32,
    pub output_count: u32,
    pub output_value: i128,
    pub fees: Option<i128>,
    /// What the coinbase pays.
    pub reward: i128,
    pub file: u32,
    pub mark: u64,
}

/// Differs between two blocks, and between two places or ancestries of one.
pub fn mark(info: &BlockInfo) -> u64 {
    let ancestry = [info.median_time.is_some(), info.chainwork.is_some(), info.height.is_some()];
    let seed = ancestry.into_iter().fold(info.offset, |seed, known| seed << 1 | u64::from(known));
    xxh3_64_with_seed(info.hash.as_bytes(), seed)
}

/// Where some consecutive transactions lie, and their spent outputs.
#[derive(Serialize, Deserialize)]
pub struct Spans {
    pub time: u32,
    pub file: u32,
    pub offset: u64,
    pub undo: Undo,
    pub each: Vec<Span>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Undo {
    Unknown,
    InFile {
        file: u32,
        offset: u64,
    },
    /// No file has them, so they follow the `Spans`.
    Derived,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub size: u32,
    pub coins_size: u32,
    pub checksum: [u8; 2],
    /// Only of a large transaction.
    pub ids: Option<(Txid, Wtxid)>,
}

/// From this size on, hashing a transaction again would be most of a request's work.
const LARGE: u32 = 1_500;

/// Shows that a file no longer holds what was indexed.
pub fn checksum(transaction: &[u8], coins: &[u8]) -> [u8; 2] {
    ((xxh3_64(transaction) ^ xxh3_64(coins)) as u16).to_le_bytes()
}

/// All that a block adds to the store, and so all that is needed to take it out again.
#[derive(Serialize, Deserialize)]
pub struct Changes {
    pub prefixes: Vec<Prefix>,
    /// By account key: its totals in this block, and the transactions that made them.
    pub accounts: BTreeMap<Vec<u8>, (Totals, Vec<u32>)>,
}

/// The keys in `hashes` of a block and its transactions.
pub fn hash_keys(
    height: u32,
    hash: BlockHash,
    prefixes: impl Iterator<Item = Prefix>,
) -> impl Iterator<Item = [u8; 14]> {
    let all = (0..).zip(prefixes).chain([(WHOLE_BLOCK, keys::prefix(hash.as_bytes()))]);
    all.map(move |(index, prefix)| keys::hash(prefix, Position { height, index }))
}

/// A block of known height, with its ids and spent outputs.
pub struct Digest<'a> {
    pub height: u32,
    pub txids: Vec<Txid>,
    block: &'a BlockRecord,
    spends: Spends<'a>,
    file: u32,
    offset: u64,
    undo: Undo,
}

impl<'a> Digest<'a> {
    pub fn new(block: &'a BlockRecord, tables: &Tables) -> Result<Self> {
        let ((spends, place), (file, offset)) = (block.spends_and_place()?, block.raw().place());
        let undo = match (place, spends.record()) {
            (Some((file, offset)), _) => Undo::InFile { file: tables.file_number(file), offset },
            (None, Some(_)) => Undo::Derived,
            (None, None) => Undo::Unknown,
        };
        let height = block.height().expect("blocks of unknown height are left out");
        let (txids, file) = (block.txids()?, tables.file_number(file));
        Ok(Self { height, txids, block, spends, file, offset, undo })
    }

    pub fn entry(&self) -> BlockEntry {
        let (block, info, header) = (self.block, self.block.info(), self.block.header());
        BlockEntry {
            height: self.height,
            hash: info.hash,
            previous: header.previous_block_hash(),
            merkle_root: header.merkle_root(),
            version: header.version(),
            time: info.time,
            median_time: info.median_time,
            bits: header.bits(),
            nonce: header.nonce(),
            difficulty: header.difficulty(),
            chainwork: info.chainwork,
            size: info.size,
            stripped_size: block.stripped_size() as u32,
            weight: block.weight() as u64,
            transaction_count: info.transaction_count,
            input_count: block.input_count() as u32,
            output_count: block.output_count() as u32,
            output_value: block.transactions().map(|tx| tx.output_value()).sum(),
            fees: self.spends.fees(),
            reward: block.coinbase().output_value(),
            file: self.file,
            mark: mark(info),
        }
    }

    pub fn prefixes(&self) -> impl Iterator<Item = Prefix> {
        self.txids.iter().map(|txid| keys::prefix(txid.as_bytes()))
    }

    /// The keys and values for `spans`.
    pub fn spans(&self) -> impl Iterator<Item = ([u8; 8], Vec<u8>)> {
        let (count, record) = (self.txids.len(), self.spends.record());
        let payload = record.map_or(&[][..], |record| record.as_bytes());
        let tx_at = |index| self.block.transaction(index).expect("below the count");
        let bytes_of = move |index| tx_at(index).as_bytes();
        let coins_of = move |index: usize| match (record, index) {
            (Some(record), 1..) => record.span(index - 1),
            (Some(record), 0) if count > 1 => record.span(0).start..record.span(0).start,
            _ => 0..0,
        };
        (0..count).step_by(SPANS as usize).map(move |first| {
            let indexes = first..count.min(first + SPANS as usize);
            let coins = coins_of(first).start..coins_of(indexes.end - 1).end;
            let span = |index: usize| {
                let (bytes, coins) = (bytes_of(index), &payload[coins_of(index)]);
                let (size, coins_size) = (bytes.len() as u32, coins.len() as u32);
                let txid = self.txids[index];
                let ids = (size >= LARGE).then(|| (txid, tx_at(index).wtxid_from(txid)));
                Span { size, coins_size, checksum: checksum(bytes, coins), ids }
            };
            let in_block = bytes_of(first).as_ptr().addr() - self.block.as_bytes().as_ptr().addr();
            let mut spans = Spans {
                time: self.block.info().time,
                file: self.file,
                offset: self.offset + in_block as u64,
                undo: self.undo,
                each: indexes.map(span).collect(),
            };
            if let Undo::InFile { offset, .. } = &mut spans.undo {
                *offset += coins.start as u64;
            }
            let mut value = encode(&spans);
            if let Undo::Derived = self.undo {
                value.extend_from_slice(&payload[coins]);
            }
            (keys::position(Position { height: self.height, index: first as u32 }), value)
        })
    }

    /// Visits each coin that is made or spent, with its account's key and its transaction's index.
    pub fn for_each_movement(
        &self,
        rules: &Rules,
        mut visit: impl FnMut(&[u8], u32, Movement) -> blkdat::Result<()>,
    ) -> blkdat::Result<()> {
        let mut key = Vec::new();
        for (index, tx) in self.block.transactions().enumerate() {
            let mut moved = |script: &[u8], movement| {
                key.clear();
                keys::write_account(&mut key, script);
                visit(&key, index as u32, movement)
            };
            for coin in self.spends.coins(index).flatten() {
                moved(&coin.script_pubkey(), Movement::Spent(coin.value()))?;
            }
            let credits = rules.credits(self.block, self.txids[index], tx);
            for credit in credits.filter(|credit| credit.overwritten_at.is_none()) {
                moved(credit.output.script_pubkey(), Movement::Paid(credit.output.value()))?;
            }
        }
        Ok(())
    }

    pub fn changes(&self, rules: &Rules) -> Result<Changes> {
        let mut changes =
            Changes { prefixes: self.prefixes().collect(), accounts: BTreeMap::new() };
        self.for_each_movement(rules, |key, index, movement| {
            let (totals, indexes) = changes.accounts.entry(key.into()).or_default();
            totals.record(movement);
            indexes.extend((indexes.last() != Some(&index)).then_some(index));
            Ok(())
        })?;
        Ok(changes)
    }
}
