//! Walks from the last reported block to the node's tip, through any reorganisation.

use std::{collections::HashMap, iter, sync::Arc, time::Duration};

use arrow_array::{BooleanArray, Int32Array};
use arrow_select::filter::filter_record_batch;
use blkdat::{Block, BlockHash, BlockInfo, Txid};
use bytes::Bytes;
use serde_json::json;

use super::{
    Feed,
    rows::{self, Coin, Coins, Decoded},
};
use crate::{
    Error, EventKind, Events, Result,
    events::{BLOCKS, CONFIRMED, texts, times},
    node::replies::{BlockHeader, ChainInfo, Hex, VerboseBlock, VerboseInput},
    outbox::Message,
};

/// The time that a node is given to write the undo record of its newest block.
const UNDO_DELAY: Duration = Duration::from_millis(200);

impl Feed {
    /// Each step asks the node first and reports afterwards, so a failed one can be repeated.
    pub(super) fn sync_blocks(&mut self) -> Result<()> {
        let mut next = None;
        while !self.is_done() {
            self.outbox.stop.check()?;
            next = match (next, self.tip.hash()) {
                (Some(hash), _) => self.connect(hash)?,
                (None, None) => Some(self.tip.genesis),
                (None, Some(hash)) => match self.header(hash)? {
                    Some(header) if header.confirmations >= 0 => match header.nextblockhash {
                        None => break,
                        next => next,
                    },
                    header => self.disconnect(hash, header).map(|()| None)?,
                },
            };
        }
        Ok(())
    }

    fn header(&mut self, hash: BlockHash) -> Result<Option<BlockHeader>> {
        let [header] = self.rpc.call([("getblockheader", json!([hash]))])?;
        header.found()
    }

    /// Returns the block that follows, if the node knew one.
    fn connect(&mut self, hash: BlockHash) -> Result<Option<BlockHash>> {
        let (decoded, header) = self.fetch_block(hash)?;
        let parent = decoded.block.header().previous_block_hash();
        if parent != self.tip.hash().unwrap_or(BlockHash::ZERO)
            || header.height != self.tip.next_height
        {
            return Err(Error::bad_reply(
                "getblock",
                format!("block {hash} does not follow the last"),
            ));
        }
        self.outbox.emit(Events::new(EventKind::Block, Some(&decoded.rows(&BLOCKS)?), &[])?)?;

        let (mut first_seen, mut replaced) = (Vec::new(), Vec::new());
        for (tx, &txid) in decoded.block.transactions().zip(&decoded.txids) {
            first_seen.push(self.mempool.remove(&txid).map(|entry| entry.first_seen));
            let losers = self.mempool.remove_conflicts(tx).into_iter();
            replaced.extend(losers.map(|(loser, entry)| (loser, entry, Some(txid))));
            self.mempool.confirm_outputs(txid, tx, header.height);
        }
        self.report_transactions(&decoded, &first_seen)?;
        self.report_removed(&replaced)?;

        self.tip.push(hash);
        self.outbox.send(Message::Tip(self.tip.clone()))?;
        Ok(header.nextblockhash)
    }

    fn report_transactions(&self, decoded: &Decoded, first_seen: &[Option<i64>]) -> Result<()> {
        let was_seen: BooleanArray = first_seen.iter().map(|seen| Some(seen.is_some())).collect();
        if !self.follow.transactions && was_seen.true_count() == 0 {
            return Ok(());
        }
        let own = [("first_seen", times(first_seen.iter().copied()))];
        let all = Events::new(EventKind::Transaction, Some(&decoded.rows(&CONFIRMED)?), &own)?;
        let mined = filter_record_batch(all.rows(), &was_seen)?;
        if self.follow.transactions {
            self.outbox.emit(all)?;
        }
        let own = [("reason", texts(iter::repeat_n(Some("mined"), mined.num_rows())))];
        self.outbox.emit(Events::new(EventKind::MempoolRemoved, Some(&mined), &own)?)
    }

    /// A node that has lost a block, or pruned it, leaves only its height and hash to report.
    fn disconnect(&mut self, hash: BlockHash, header: Option<BlockHeader>) -> Result<()> {
        let height = self.tip.next_height.saturating_sub(1);
        let [chain] = self.rpc.call([("getblockchaininfo", json!([]))])?;
        let chain: ChainInfo = chain.value()?;
        if chain.initialblockdownload && chain.blocks < height {
            return Err(self
                .rpc
                .unavailable(format!("it is syncing, and has not reached {height}")));
        }
        if header.is_none() {
            let calls = self.tip.hashes.iter().map(|hash| ("getblockheader", json!([hash])));
            let replies = self.rpc.batch(calls)?.into_iter();
            let known =
                replies.map(|reply| reply.found()).collect::<Result<Vec<Option<BlockHeader>>>>()?;
            known.iter().flatten().next().ok_or(Error::OtherChain)?;
        }
        let rows = match self.fetch_block(hash) {
            Ok((decoded, _)) => Some(decoded.rows(&BLOCKS)?),
            Err(Error::Refused { .. }) => None,
            Err(error) => return Err(error),
        };
        let own = [
            ("height", Arc::new(Int32Array::from(vec![height as i32])) as _),
            ("block_hash", texts([Some(hash.to_string())])),
        ];
        self.outbox.emit(Events::new(EventKind::BlockDisconnected, rows.as_ref(), &own)?)?;
        self.mempool.unconfirm_outputs(height);
        self.tip.pop(header.and_then(|header| header.previousblockhash));
        self.outbox.send(Message::Tip(self.tip.clone()))
    }

    fn fetch_block(&mut self, hash: BlockHash) -> Result<(Decoded, BlockHeader)> {
        let [header, bytes] =
            self.rpc.call([("getblockheader", json!([hash])), ("getblock", json!([hash, 0]))])?;
        let (header, Hex(bytes)): (BlockHeader, _) = (header.value()?, bytes.value()?);
        let wrong = |cause: &dyn std::fmt::Display| {
            Error::bad_reply(
                "getblock",
                format!("block {hash} at height {}: {cause}", header.height),
            )
        };
        let block = Block::parse(bytes, self.network.format()).map_err(|error| wrong(&error))?;
        let txids = block.txids().map_err(|error| wrong(&error))?;
        let mut info = BlockInfo::of(&block, self.network);
        if info.hash != hash {
            return Err(wrong(&"the bytes are those of another block"));
        }
        (info.height, info.median_time) = (Some(header.height), Some(header.mediantime));
        info.chainwork = u128::from_str_radix(&header.chainwork, 16).ok();

        let mut coins = self.coins_at_hand(&block, &txids, header.height);
        // Coins that were seen in the mempool are as good as the undo files, and cheaper.
        let is_whole = |coins: &[Coins]| {
            coins
                .iter()
                .flatten()
                .all(|coin| coin.as_ref().is_some_and(|coin| coin.height.is_some()))
        };
        if !coins.is_empty() && self.has_prevouts {
            coins = self.coins_from_node(hash)?.unwrap_or(coins);
        }
        if !is_whole(&coins) {
            coins = self.coins_from_files(hash, &header)?.unwrap_or(coins);
        }
        Ok((Decoded { info, block, txids, undo: rows::undo(coins.iter())? }, header))
    }

    /// What the mempool and the block itself tell.
    fn coins_at_hand(&self, block: &Block<Bytes>, txids: &[Txid], height: u32) -> Vec<Coins> {
        let own: HashMap<_, _> = txids.iter().zip(block.transactions()).collect();
        let coins = |(tx, txid): (blkdat::Transaction<'_>, &Txid)| {
            let seen = self.mempool.get(txid);
            let coin = |(at, input): (usize, blkdat::Input<'_>)| {
                let spent = input.outpoint();
                match own.get(&spent.txid) {
                    Some(parent) => Coin::made_by(*parent, spent, Some(height)),
                    None => seen?.coins[at].clone(),
                }
            };
            tx.inputs().enumerate().map(coin).collect()
        };
        block.transactions().zip(txids).skip(1).map(coins).collect()
    }

    fn coins_from_node(&mut self, hash: BlockHash) -> Result<Option<Vec<Coins>>> {
        let [block] = self.rpc.call([("getblock", json!([hash, 3]))])?;
        let coin = |input: VerboseInput| {
            input.prevout.map(|out| Some(Coin::new(Some(out.height), out.value, &out.script.hex.0)))
        };
        let transactions = block.value::<VerboseBlock>()?.tx.into_iter().skip(1);
        Ok(transactions.map(|tx| tx.vin.into_iter().map(coin).collect()).collect())
    }

    fn coins_from_files(
        &mut self,
        hash: BlockHash,
        header: &BlockHeader,
    ) -> Result<Option<Vec<Coins>>> {
        let Some(files) = &mut self.undo_files else {
            if !std::mem::replace(&mut self.has_advised_source, true) {
                self.outbox.notes.add(format_args!(
                    "the node does not tell what block {} spends, so fees and input addresses \
                     can be null; name its data directory as the source (--source) to get them",
                    header.height
                ));
            }
            return Ok(None);
        };
        let mut coins = files.coins(hash, header.height)?;
        if coins.is_none() && header.confirmations == 1 {
            self.outbox.sleep(UNDO_DELAY)?;
            coins = files.coins(hash, header.height)?;
        }
        if coins.is_none() {
            self.outbox.notes.add(format_args!("the source has no undo record of block {hash}"));
        }
        Ok(coins)
    }
}
