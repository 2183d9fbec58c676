//! Brings the mempool in step with the node's.

use std::collections::{HashMap, HashSet};

use blkdat::{BlockHash, OutPoint, Transaction, Txid};
use serde_json::json;

use super::{
    Feed,
    mempool::Entry,
    rows::{self, Coin},
};
use crate::{
    Error, EventKind, Events, Result,
    events::{now, texts, times},
    node::{
        Rpc,
        replies::{Hex, Listing, MempoolEntry, TxOut},
    },
};

/// Transactions in one batch of events.
const CHUNK: usize = 500;

/// Transactions in one answer. So many of the largest that nodes relay, 800 kB in hex, still fit.
const MOST_FETCHED: usize = (Rpc::LARGEST_REPLY / 2_000_000) as usize;

/// Calls in one batch, which for transactions with many inputs would otherwise have no bound.
const MOST_CALLS: usize = 5_000;

/// A transaction that left without being mined, and the one that replaced it.
pub(super) type Removed = (Txid, Entry, Option<Txid>);

impl Feed {
    /// Compares with the node's whole list. Returns false if a block came in between, since then
    /// a transaction that is gone may have been mined.
    pub(super) fn sync_with_listing(&mut self) -> Result<bool> {
        let best = || ("getbestblockhash", json!([]));
        let [before, listing, after] =
            self.rpc.call([best(), ("getrawmempool", json!([false, true])), best()])?;
        let tips: [Option<BlockHash>; 2] = [before.value()?, after.value()?];
        if tips != [self.tip.hash(); 2] {
            return Ok(false);
        }
        let Listing { txids, mempool_sequence } = listing.value()?;
        self.listed_sequence = mempool_sequence;
        let (new, gone) = self.mempool.compare(&txids);
        let unreported: HashSet<_> = new.iter().collect();
        self.set_aside.retain(|txid, _| unreported.contains(txid));
        self.apply(&new, &gone).map(|()| true)
    }

    /// Additions go first, because they show which of the others were replaced.
    pub(super) fn apply(&mut self, new: &[Txid], gone: &[Txid]) -> Result<()> {
        for txids in new.chunks(CHUNK) {
            self.outbox.stop.check()?;
            let fetched = self.fetch_transactions(txids)?;
            self.admit(fetched)?;
        }
        for txids in gone.chunks(CHUNK) {
            let dropped =
                txids.iter().filter_map(|txid| Some((*txid, self.mempool.remove(txid)?, None)));
            let dropped: Vec<_> = dropped.collect();
            self.report_removed(&dropped)?;
        }
        Ok(())
    }

    fn admit(&mut self, fetched: Vec<(Txid, Entry)>) -> Result<()> {
        let mut added = Vec::new();
        for (txid, entry) in fetched {
            // Most likely it was mined or replaced while it was being fetched: look once more.
            if entry.coins.iter().any(Option::is_none)
                && self.set_aside.insert(txid, Aside::Once).is_none()
            {
                self.needs_listing = true;
                continue;
            }
            let tx = entry.view(self.network.format());
            if self.mempool.conflicts_with(tx) {
                self.report_added(&std::mem::take(&mut added))?;
                let losers = self.mempool.remove_conflicts(tx).into_iter();
                let replaced: Vec<_> =
                    losers.map(|(loser, entry)| (loser, entry, Some(txid))).collect();
                self.report_removed(&replaced)?;
            }
            self.mempool.insert(txid, entry);
            added.push(txid);
        }
        self.report_added(&added)
    }

    /// Leaves out those that the node no longer has.
    fn fetch_transactions(&mut self, txids: &[Txid]) -> Result<Vec<(Txid, Entry)>> {
        let is_wanted = |txid: &&Txid| {
            self.mempool.get(txid).is_none() && self.set_aside.get(txid) != Some(&Aside::Unreadable)
        };
        let txids: Vec<Txid> = txids.iter().filter(is_wanted).copied().collect();
        let (seen, format) = (now(), self.network.format());
        let mut fetched = Vec::new();
        for (txid, bytes) in txids.iter().zip(self.raw_transactions(&txids)?) {
            let Some(Hex(bytes)) = bytes else { continue };
            match Transaction::parse(&bytes, format).map(|tx| (tx.txid(), tx.input_count())) {
                Ok((id, _)) if id != *txid => {
                    return Err(Error::bad_reply("getrawtransaction", format!("it is not {txid}")));
                }
                Ok((_, inputs)) => {
                    let coins = vec![None; inputs].into();
                    fetched.push((*txid, Entry { bytes, coins, first_seen: seen }));
                }
                // Such as Litecoin's MWEB transactions, which are confidential.
                Err(error) => {
                    self.set_aside.insert(*txid, Aside::Unreadable);
                    self.outbox
                        .notes
                        .add(format_args!("transaction {txid} is left out: it has {error}"));
                    self.report_gap("unreadable_transaction", seen)?;
                }
            }
        }
        self.find_coins(&mut fetched)?;
        if self.is_catching_up {
            let calls = fetched.iter().map(|(txid, _)| ("getmempoolentry", json!([txid])));
            for (reply, (_, entry)) in self.rpc.batch(calls)?.into_iter().zip(&mut fetched) {
                let time =
                    reply.found::<MempoolEntry>()?.map(|known| i64::from(known.time) * 1_000_000);
                entry.first_seen = time.unwrap_or(seen);
            }
        }
        Ok(fetched)
    }

    fn raw_transactions(&mut self, txids: &[Txid]) -> Result<Vec<Option<Hex>>> {
        let mut found = Vec::new();
        for txids in txids.chunks(MOST_FETCHED) {
            let calls = txids.iter().map(|txid| ("getrawtransaction", json!([txid])));
            for reply in self.rpc.batch(calls)? {
                found.push(reply.found()?);
            }
        }
        Ok(found)
    }

    /// Looks among the known transactions, then among the node's confirmed outputs, and last for
    /// parents that are in its mempool and have not been fetched yet.
    fn find_coins(&mut self, fetched: &mut [(Txid, Entry)]) -> Result<()> {
        let format = self.network.format();
        let views: HashMap<_, _> =
            fetched.iter().map(|(txid, entry)| (*txid, entry.view(format))).collect();
        let inputs = fetched.iter().flat_map(|(txid, _)| views[txid].inputs());
        let known = |spent: OutPoint| match views.get(&spent.txid) {
            Some(parent) => Coin::made_by(*parent, spent, None),
            None => self.mempool.coin(spent),
        };
        let mut found: Vec<_> =
            inputs.map(|input| (input.outpoint(), known(input.outpoint()))).collect();

        let mut missing: Vec<_> = found.iter_mut().filter(|(_, coin)| coin.is_none()).collect();
        for missing in missing.chunks_mut(MOST_CALLS) {
            let calls = missing
                .iter()
                .map(|(spent, _)| ("gettxout", json!([spent.txid, spent.index, false])));
            for (reply, (_, coin)) in self.rpc.batch(calls)?.into_iter().zip(missing) {
                *coin = reply.found::<TxOut>()?.map(|out| {
                    let is_of_tip = self.tip.hash() == Some(out.bestblock);
                    let height = self.tip.next_height.checked_sub(out.confirmations);
                    Coin::new(height.filter(|_| is_of_tip), out.value, &out.script.hex.0)
                });
            }
        }
        missing.retain(|(_, coin)| coin.is_none());
        for missing in missing.chunks_mut(MOST_FETCHED) {
            let parents: Vec<_> = missing.iter().map(|(spent, _)| spent.txid).collect();
            for (parent, (spent, coin)) in self.raw_transactions(&parents)?.into_iter().zip(missing)
            {
                *coin = parent.and_then(|Hex(bytes)| {
                    Coin::made_by(Transaction::parse(&bytes, format).ok()?, *spent, None)
                });
            }
        }
        let slots = fetched.iter_mut().flat_map(|(_, entry)| &mut entry.coins);
        slots.zip(found).for_each(|(slot, (_, coin))| *slot = coin);
        Ok(())
    }

    fn report_added(&self, txids: &[Txid]) -> Result<()> {
        let entries: Vec<_> =
            txids.iter().filter_map(|txid| Some((*txid, self.mempool.get(txid)?))).collect();
        self.report_unconfirmed(EventKind::MempoolAdded, &entries, Vec::new())
    }

    pub(super) fn report_removed(&self, removed: &[Removed]) -> Result<()> {
        let entries: Vec<_> = removed.iter().map(|(txid, entry, _)| (*txid, entry)).collect();
        let winners = || removed.iter().map(|(.., winner)| winner);
        let own = vec![
            (
                "reason",
                texts(winners().map(|winner| Some(winner.map_or("dropped", |_| "replaced")))),
            ),
            ("replaced_by", texts(winners().map(|winner| winner.map(|txid| txid.to_string())))),
        ];
        self.report_unconfirmed(EventKind::MempoolRemoved, &entries, own)
    }

    fn report_unconfirmed(
        &self,
        kind: EventKind,
        entries: &[(Txid, &Entry)],
        mut own: Vec<(&str, arrow_array::ArrayRef)>,
    ) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        own.push(("first_seen", times(entries.iter().map(|(_, entry)| Some(entry.first_seen)))));
        self.outbox.emit(Events::new(kind, Some(&rows::unconfirmed(self.network, entries)?), &own)?)
    }
}

/// Why a transaction of the node's mempool has not been reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aside {
    /// An output that it spends was not found. The next look reports it in any case.
    Once,
    /// It does not parse, and is not fetched again.
    Unreadable,
}
