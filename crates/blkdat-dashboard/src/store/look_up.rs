//! Finding blocks, transactions and accounts.

use std::ops::{Bound, Range};

use blkdat::{BlockHash, Coin, Coins, Format, Network, Transaction, Txid, Wtxid};
use fjall::Readable;

use super::{
    State,
    account::{Account, CHUNK, decode_chunk},
    block::{BlockEntry, SPANS, Spans, Undo, checksum},
    keys::{self, Position, WHOLE_BLOCK},
};
use crate::{Error, Result};

/// A transaction's bytes, and those of the outputs that it spends.
pub struct Body {
    pub network: Option<Network>,
    pub bytes: Vec<u8>,
    /// Empty if they are unknown.
    pub coins: Vec<u8>,
    pub has_derived_coins: bool,
    /// Where they are known without hashing.
    pub ids: Option<(Txid, Wtxid)>,
}

/// A parsed [`Body`].
pub struct Resolved<'a> {
    pub tx: Transaction<'a>,
    pub network: Option<Network>,
    coins: Option<Coins<'a>>,
    ids: Option<(Txid, Wtxid)>,
}

impl Body {
    pub fn parse(&self) -> Result<Resolved<'_>> {
        let format = self.network.map_or_else(Format::default, Network::format);
        let tx = Transaction::parse(&self.bytes, format).map_err(|_| Error::Damaged)?;
        let count = tx.input_count() as u32;
        let coins = (!self.coins.is_empty()).then(|| match self.has_derived_coins {
            true => Coins::parse_derived(&self.coins, count),
            false => Coins::parse(&self.coins, count, self.network),
        });
        let coins = coins.transpose().map_err(|_| Error::Damaged)?;
        Ok(Resolved { tx, network: self.network, coins, ids: self.ids })
    }
}

impl<'a> Resolved<'a> {
    /// For each input, the output that it spends if that is known.
    pub fn coins(&self) -> impl Iterator<Item = Option<Coin<'a>>> + use<'a> {
        let mut coins = self.coins.clone();
        (0..self.tx.input_count()).map(move |_| coins.as_mut()?.next()?)
    }

    /// The sum of the spent outputs that pass a test, or `None` if one of all is unknown.
    pub fn spent(&self, counts: impl Fn(&Coin<'_>) -> bool) -> Option<i128> {
        let value = |coin: Coin<'_>| if counts(&coin) { coin.value().into() } else { 0i128 };
        if self.tx.is_coinbase() { Some(0) } else { self.coins().map(|coin| coin.map(value)).sum() }
    }

    pub fn wtxid(&self, txid: Txid) -> Wtxid {
        self.ids.map_or_else(|| self.tx.wtxid_from(txid), |(_, wtxid)| wtxid)
    }

    pub fn paid_to(&self, script: &[u8]) -> i128 {
        let paid = self.tx.outputs().filter(|output| output.script_pubkey() == script);
        paid.map(|output| i128::from(output.value())).sum()
    }
}

pub struct Confirmed {
    pub position: Position,
    pub time: u32,
    pub body: Body,
}

impl Confirmed {
    pub fn txid(&self) -> Result<Txid> {
        self.body.ids.map_or_else(|| Ok(self.body.parse()?.tx.txid()), |(txid, _)| Ok(txid))
    }
}

impl State {
    pub fn block(&self, height: u32) -> Result<Option<BlockEntry>> {
        let value = self.snapshot.get(&self.tables.blocks, height.to_be_bytes())?;
        Ok(value.map(|value| postcard::from_bytes(&value)).transpose()?)
    }

    /// The places of the hashes that start alike, the latest first.
    fn candidates(&self, hash: &[u8; 32]) -> Result<Vec<Position>> {
        let found = self.snapshot.prefix(&self.tables.hashes, keys::prefix(hash)).rev();
        found.map(|entry| keys::position_in(&entry.key()?).ok_or(Error::Damaged)).collect()
    }

    pub fn find_block(&self, hash: BlockHash) -> Result<Option<BlockEntry>> {
        for at in self.candidates(hash.as_bytes())?.iter().filter(|at| at.index == WHOLE_BLOCK) {
            if let Some(block) = self.block(at.height)?.filter(|block| block.hash == hash) {
                return Ok(Some(block));
            }
        }
        Ok(None)
    }

    /// Of a repeated coinbase, the last copy.
    pub fn find_transaction(&self, txid: Txid) -> Result<Option<Confirmed>> {
        for at in self.candidates(txid.as_bytes())?.iter().filter(|at| at.index != WHOLE_BLOCK) {
            let found = self.transaction(*at)?;
            if found.txid()? == txid {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Reads just the transaction and its spent outputs from the source.
    pub fn transaction(&self, position: Position) -> Result<Confirmed> {
        let first = Position { index: position.index / SPANS * SPANS, ..position };
        let value = self.snapshot.get(&self.tables.spans, keys::position(first))?;
        let value = value.ok_or(Error::Damaged)?;
        let (spans, derived): (Spans, _) = postcard::take_from_bytes(&value)?;
        let (span, earlier) = (spans.each.get(..=(position.index % SPANS) as usize))
            .and_then(|so_far| so_far.split_last())
            .ok_or(Error::Damaged)?;
        let at: u64 = earlier.iter().map(|span| u64::from(span.size)).sum();
        let coins_at: usize = earlier.iter().map(|span| span.coins_size as usize).sum();

        let (file, coins_size) = (self.tables.file(spans.file)?, span.coins_size as usize);
        let bytes = self.excerpts.read(&file, spans.offset + at, span.size as usize)?;
        let coins = match spans.undo {
            Undo::InFile { file, offset } if coins_size > 0 => self.excerpts.read(
                &*self.tables.file(file)?,
                offset + coins_at as u64,
                coins_size,
            )?,
            _ => derived.get(coins_at..coins_at + coins_size).unwrap_or_default().into(),
        };
        if checksum(&bytes, &coins) != span.checksum {
            return Err(Error::Changed(format!("{} or its undo file", file.path())));
        }
        let has_derived_coins = matches!(spans.undo, Undo::Derived);
        let body =
            Body { network: self.about.network, bytes, coins, has_derived_coins, ids: span.ids };
        Ok(Confirmed { position, time: spans.time, body })
    }

    /// Empty for a script that was never paid.
    pub fn account(&self, key: &[u8]) -> Result<Account> {
        let value = self.snapshot.get(&self.tables.accounts, key)?;
        value.map_or_else(|| Ok(Account::default()), |value| Account::decode(&value))
    }

    pub(super) fn chunk(&self, key: &[u8], number: u64) -> Result<Vec<Position>> {
        let value = self.snapshot.get(&self.tables.accounts, keys::chunk(key, number))?;
        decode_chunk(&value.ok_or(Error::Damaged)?)
    }

    /// Some of an account's history, counted from the oldest.
    pub fn history(
        &self,
        key: &[u8],
        account: &Account,
        rows: Range<u64>,
    ) -> Result<Vec<Position>> {
        let (mut positions, end) = (Vec::new(), rows.end.min(account.count));
        for number in rows.start / CHUNK..end.div_ceil(CHUNK) {
            match number == account.last_chunk() {
                true => positions.extend_from_slice(&account.tail),
                false => positions.extend(self.chunk(key, number)?),
            }
        }
        let wanted = end.saturating_sub(rows.start) as usize;
        Ok(positions.into_iter().skip((rows.start % CHUNK) as usize).take(wanted).collect())
    }

    /// The length of a script's history, and a page of it, newest first.
    pub fn newest(
        &self,
        script: &[u8],
        offset: usize,
        limit: usize,
    ) -> Result<(u64, Vec<Position>)> {
        let key = keys::account(script);
        let account = self.account(&key)?;
        let end = account.count.saturating_sub(offset as u64);
        let mut page = self.history(&key, &account, end.saturating_sub(limit as u64)..end)?;
        page.reverse();
        Ok((account.count, page))
    }

    /// The ranks of the accounts in a range of balances, richest first, from the rank `from` on.
    pub fn ranks(&self, balances: Range<u128>, from: &[u8], limit: usize) -> Result<Vec<Vec<u8>>> {
        let Some(richest) = balances.end.checked_sub(1) else { return Ok(Vec::new()) };
        let start = keys::rank(richest, &[]).max(from.into());
        let mut ranks = Vec::new();
        let onwards = (Bound::Included(start), Bound::Unbounded);
        for entry in self.snapshot.range(&self.tables.ranks, onwards).take(limit) {
            let rank = entry.key()?;
            if keys::ranked(&rank).ok_or(Error::Damaged)?.0 < balances.start {
                break;
            }
            ranks.push(rank.to_vec());
        }
        Ok(ranks)
    }
}
