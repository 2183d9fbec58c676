//! Blocks, and their lists of transactions.

use blkdat::{BlockHash, MerkleRoot, Network};
use serde::Serialize;

use super::{
    Amount, Answer, Failure, Request, Time,
    rows::{Page, TransactionRow},
    transactions::coinbase_text,
};
use crate::{
    Error, Result,
    store::{BlockEntry, State, keys::Position},
};

#[derive(Serialize)]
struct BlockRow {
    height: u32,
    block_hash: BlockHash,
    previous_block_hash: BlockHash,
    merkle_root: MerkleRoot,
    version: i32,
    time: Time,
    median_time: Option<Time>,
    bits: u32,
    nonce: u32,
    difficulty: f64,
    chainwork: Option<String>,
    size: u32,
    stripped_size: u32,
    weight: u64,
    transaction_count: u32,
    input_count: u32,
    output_count: u32,
    output_value: Amount,
    fees: Option<Amount>,
    subsidy: Option<Amount>,
}

impl BlockRow {
    fn new(block: &BlockEntry, network: Option<Network>) -> Self {
        Self {
            height: block.height,
            block_hash: block.hash,
            previous_block_hash: block.previous,
            merkle_root: block.merkle_root,
            version: block.version,
            time: Time::of(block.time),
            median_time: block.median_time.map(Time::of),
            bits: block.bits,
            nonce: block.nonce,
            difficulty: block.difficulty,
            chainwork: block.chainwork.map(|work| format!("{work:064x}")),
            size: block.size,
            stripped_size: block.stripped_size,
            weight: block.weight,
            transaction_count: block.transaction_count,
            input_count: block.input_count,
            output_count: block.output_count,
            output_value: Amount(block.output_value),
            fees: block.fees.map(Amount),
            subsidy: network.map(|network| network.subsidy(block.height, block.previous).into()),
        }
    }
}

#[derive(Serialize)]
struct Block {
    #[serde(flatten)]
    row: BlockRow,
    confirmations: u32,
    has_previous: bool,
    next_block_hash: Option<BlockHash>,
    coinbase_text: String,
}

/// By height or hash.
pub fn find(state: &State, id: &str) -> Answer<BlockEntry> {
    let found = match (id.parse(), id.parse()) {
        (Ok(hash), _) => state.find_block(hash)?,
        (_, Ok(height)) => state.block(height)?,
        _ => return Err(Failure::bad("a block is named by its height, or by 64 hex digits")),
    };
    found.ok_or_else(|| {
        let heights = state.heights();
        Failure::absent(format_args!(
            "block {id} is not in the best chain, of which the source has {heights}"
        ))
    })
}

pub fn list(state: &State, request: &Request<'_>) -> Answer {
    let offset = request.offset()?;
    let row = |height| {
        Ok(BlockRow::new(&state.block(height)?.ok_or(Error::Damaged)?, state.about.network))
    };
    let wanted = state.blocks.iter().rev().skip(offset).take(request.limit()?);
    let rows = wanted.map(|block| row(block.height)).collect::<Result<_>>()?;
    request.list("BlockRow", &Page { total: state.blocks.len() as u64, offset, rows })
}

pub fn block(state: &State, id: &str, request: &Request<'_>) -> Answer {
    let block = find(state, id)?;
    let at = |height: Option<u32>| height.map_or(Ok(None), |height| state.block(height));
    let (previous, next) = (at(block.height.checked_sub(1))?, at(block.height.checked_add(1))?);
    let coinbase = state.transaction(Position { height: block.height, index: 0 })?;
    request.json(&Block {
        row: BlockRow::new(&block, state.about.network),
        confirmations: state.confirmations(block.height),
        has_previous: previous.is_some_and(|previous| previous.hash == block.previous),
        next_block_hash: next.filter(|next| next.previous == block.hash).map(|next| next.hash),
        coinbase_text: coinbase_text(coinbase.body.parse()?.tx).unwrap_or_default(),
    })
}

pub fn transactions(state: &State, id: &str, request: &Request<'_>) -> Answer {
    let (offset, limit, block) = (request.offset()?, request.limit()?, find(state, id)?);
    let row = |index| {
        let found = state.transaction(Position { height: block.height, index })?;
        let resolved = found.body.parse()?;
        Ok(TransactionRow::new(&resolved, found.txid()?, Some((&block, index))))
    };
    let rows = (0..block.transaction_count).skip(offset).take(limit).map(row);
    let (total, rows) = (block.transaction_count.into(), rows.collect::<Result<_>>()?);
    request.list("TransactionRow", &Page { total, offset, rows })
}
