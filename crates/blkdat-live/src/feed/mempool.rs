//! The transactions that were reported as added and not yet as removed.

use std::{collections::BTreeMap, iter};

use blkdat::{Format, OutPoint, Transaction, Txid};
use bytes::Bytes;

use super::rows::{Coin, Coins};

pub(super) struct Entry {
    /// They parse as a transaction.
    pub bytes: Bytes,
    pub coins: Coins,
    pub first_seen: i64,
}

/// Trees, because a hash table doubles once enough entries have come and gone.
pub(super) struct Mempool {
    format: Format,
    entries: BTreeMap<Txid, Entry>,
    spenders: BTreeMap<OutPoint, Txid>,
}

impl Entry {
    pub fn view(&self, format: Format) -> Transaction<'_> {
        Transaction::parse(&self.bytes, format).expect("checked when it was fetched")
    }
}

impl Mempool {
    pub fn new(format: Format) -> Self {
        Self { format, entries: BTreeMap::new(), spenders: BTreeMap::new() }
    }

    pub fn get(&self, txid: &Txid) -> Option<&Entry> {
        self.entries.get(txid)
    }

    /// An output of one of the transactions.
    pub fn coin(&self, outpoint: OutPoint) -> Option<Coin> {
        Coin::made_by(self.get(&outpoint.txid)?.view(self.format), outpoint, None)
    }

    /// Its conflicts must have been removed.
    pub fn insert(&mut self, txid: Txid, entry: Entry) {
        self.spenders
            .extend(entry.view(self.format).inputs().map(|input| (input.outpoint(), txid)));
        self.entries.insert(txid, entry);
    }

    pub fn remove(&mut self, txid: &Txid) -> Option<Entry> {
        let entry = self.entries.remove(txid)?;
        for input in entry.view(self.format).inputs() {
            self.spenders.remove(&input.outpoint());
        }
        Some(entry)
    }

    pub fn conflicts_with(&self, tx: Transaction<'_>) -> bool {
        tx.inputs().any(|input| self.spenders.contains_key(&input.outpoint()))
    }

    /// Removes what spends the same outputs as a transaction, and all that descends from that.
    pub fn remove_conflicts(&mut self, tx: Transaction<'_>) -> Vec<(Txid, Entry)> {
        let mut contested: Vec<_> = tx.inputs().map(|input| input.outpoint()).collect();
        let mut removed = Vec::new();
        while let Some(outpoint) = contested.pop() {
            let Some(&txid) = self.spenders.get(&outpoint) else { continue };
            let Some(entry) = self.remove(&txid) else { continue };
            contested.extend(outpoints(txid, entry.view(self.format)));
            removed.push((txid, entry));
        }
        removed
    }

    /// Tells the children of a mined transaction its height.
    pub fn confirm_outputs(&mut self, txid: Txid, tx: Transaction<'_>, height: u32) {
        for outpoint in outpoints(txid, tx) {
            let child = self.spenders.get(&outpoint).and_then(|child| self.entries.get_mut(child));
            let Some(child) = child else { continue };
            let at =
                child.view(self.format).inputs().position(|input| input.outpoint() == outpoint);
            if let Some(coin) = at.and_then(|at| child.coins[at].as_mut()) {
                coin.height = Some(height);
            }
        }
    }

    /// Forgets the height of the outputs of a block that was disconnected.
    pub fn unconfirm_outputs(&mut self, height: u32) {
        for coin in self.entries.values_mut().flat_map(|entry| &mut entry.coins).flatten() {
            coin.height.take_if(|known| *known >= height);
        }
    }

    /// Compares with a node's list: gives what is new, in the list's order, and what is gone.
    pub fn compare(&self, listed: &[Txid]) -> (Vec<Txid>, Vec<Txid>) {
        // Sorting and one walk over the tree take a third of the time of a search for each txid.
        let mut sorted: Vec<(&Txid, u32)> = listed.iter().zip(0..).collect();
        sorted.sort_unstable();
        let (mut sorted, mut new, mut gone) =
            (sorted.into_iter().peekable(), Vec::new(), Vec::new());
        for known in self.entries.keys() {
            new.extend(iter::from_fn(|| sorted.next_if(|&(txid, _)| txid < known)));
            gone.extend(sorted.next_if(|&(txid, _)| txid == known).is_none().then_some(*known));
        }
        new.extend(sorted);
        new.sort_unstable_by_key(|&(_, position)| position);
        (new.into_iter().map(|(txid, _)| *txid).collect(), gone)
    }
}

fn outpoints(txid: Txid, tx: Transaction<'_>) -> impl Iterator<Item = OutPoint> + use<> {
    (0..tx.output_count() as u32).map(move |index| OutPoint { txid, index })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_new_keeps_the_order_of_the_list() {
        let ids =
            |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|&byte| Txid::from_bytes([byte; 32])));
        let entry = || Entry { bytes: Bytes::new(), coins: Coins::default(), first_seen: 0 };
        let mut mempool = Mempool::new(Format::Bitcoin);
        mempool.entries.extend(ids(&[2, 4, 6, 8]).into_iter().map(|txid| (txid, entry())));
        assert_eq!(mempool.compare(&ids(&[9, 4, 1, 8, 5])), (ids(&[9, 1, 5]), ids(&[2, 6])));
        assert_eq!(mempool.compare(&[]), (vec![], ids(&[2, 4, 6, 8])));
    }
}
