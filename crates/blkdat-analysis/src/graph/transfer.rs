//! The vertices and edges of one transaction.

use std::ops::Range;

use blkdat::{BlockRecord, Network, Spends, Transaction};

use super::{
    Graph,
    share::take_shares,
    vertex::{script_of, write_script_key, write_transaction_key},
};
use crate::accounts::Rules;

/// A vertex, as one transaction involves it.
#[derive(Clone, Default)]
pub(super) struct Party {
    key: Range<usize>,
    /// What its inputs bring and its outputs take; `None` if it has none.
    spent: Option<i128>,
    paid: Option<i128>,
    /// Whether all its edges are kept.
    pub is_wanted: bool,
    pub has_edges: bool,
    pub mined: i128,
    /// Over the edges that are kept.
    pub received: i128,
    pub sent: i128,
    pub fees: Option<i128>,
}

/// Between two of the [`Transfer::parties`].
pub(super) struct Edge {
    pub source: usize,
    pub target: usize,
    pub value: i128,
}

/// One transaction after another, in the same buffers.
pub(super) struct Transfer<'a> {
    graph: &'a Graph,
    rules: &'a Rules,
    network: Option<Network>,
    keys: Vec<u8>,
    claims: Vec<i64>,
    receivers: Vec<usize>,
    pub parties: Vec<Party>,
    pub edges: Vec<Edge>,
}

impl<'a> Transfer<'a> {
    pub fn new(graph: &'a Graph, rules: &'a Rules, network: Option<Network>) -> Self {
        let (keys, claims, receivers, parties, edges) = Default::default();
        Self { graph, rules, network, keys, claims, receivers, parties, edges }
    }

    pub fn key(&self, party: usize) -> &[u8] {
        &self.keys[self.parties[party].key.clone()]
    }

    /// Takes up the transaction at a position of a block.
    pub fn load(&mut self, block: &BlockRecord, spends: &Spends<'_>, index: usize) {
        let tx = block.transaction(index).expect("the position of a transaction");
        self.keys.clear();
        self.parties.clear();
        self.edges.clear();
        if index == 0 {
            return self.load_coinbase(block, tx);
        }

        for coin in spends.coins(index) {
            let Some(coin) = coin else { continue };
            self.add_party(&coin.script_pubkey()).spent = Some(coin.value().into());
        }
        let (mut paid, mut is_sound) = (0, true);
        for output in tx.outputs() {
            let (value, script) = (output.value(), output.script_pubkey());
            (paid, is_sound) = (paid + i128::from(value), is_sound && value >= 0);
            // Data carriers would otherwise be a large part of the vertices.
            if value != 0 || !output.is_unspendable() {
                self.add_party(script).paid = Some(value.into());
            }
        }
        self.merge_parties();

        self.receivers.clear();
        self.receivers
            .extend((0..self.parties.len()).filter(|&at| self.parties[at].paid.is_some()));
        let senders = self.parties.iter().filter(|party| party.spent.is_some()).count();
        let (pairs, spokes) = (senders * self.receivers.len(), senders + self.receivers.len());
        let is_small = pairs <= self.graph.max_pairs.max(spokes);
        match spends.input_value(index) {
            Some(spent) if is_small && is_sound && paid <= i128::from(spent) => {
                self.link_pairs(spent, paid as i64)
            }
            spent => self.link_through(tx, spent.map(|spent| i128::from(spent) - paid)),
        }
    }

    fn load_coinbase(&mut self, block: &BlockRecord, tx: Transaction<'_>) {
        let credits = self.rules.credits(block, tx.txid(), tx);
        for credit in credits.filter(|credit| credit.overwritten_at.is_none()) {
            self.add_party(credit.output.script_pubkey()).mined = credit.output.value().into();
        }
        self.merge_parties();
    }

    fn add_party(&mut self, script: &[u8]) -> &mut Party {
        let start = self.keys.len();
        write_script_key(&mut self.keys, script, self.network);
        let is_wanted = self.graph.addresses.as_ref().is_none_or(|list| {
            script_of(&self.keys[start..], self.network)
                .is_some_and(|script| list.contains(&script))
        });
        let key = start..self.keys.len();
        self.parties.push_mut(Party { key, is_wanted, fees: Some(0), ..Party::default() })
    }

    /// Leaves one party for each script, in the order of their bytes.
    fn merge_parties(&mut self) {
        let key = |party: &Party| &self.keys[party.key.clone()];
        let sum = |a: Option<i128>, b: Option<i128>| a.into_iter().chain(b).reduce(|a, b| a + b);
        self.parties.sort_unstable_by_key(key);
        self.parties.dedup_by(|next, kept| {
            let is_same = key(next) == key(kept);
            if is_same {
                (kept.spent, kept.paid) = (sum(kept.spent, next.spent), sum(kept.paid, next.paid));
                kept.mined += next.mined;
            }
            is_same
        });
    }

    /// Each sender pays every receiver, and the fee, in proportion to what it brings.
    fn link_pairs(&mut self, spent: i64, paid: i64) {
        let mut claims = std::mem::take(&mut self.claims);
        claims.clear();
        claims.extend(self.parties.iter().filter_map(|party| Some(party.paid? as i64)));
        claims.push(spent - paid);

        let mut left = spent;
        for source in 0..self.parties.len() {
            let Some(amount) = self.parties[source].spent.map(|spent| spent as i64) else {
                continue;
            };
            for (at, share) in take_shares(amount, left, &mut claims).enumerate() {
                match self.receivers.get(at) {
                    Some(&target) => self.link(source, target, share.into()),
                    None => self.parties[source].fees = Some(share.into()),
                }
            }
            left -= amount;
        }
        self.claims = claims;
    }

    /// The senders pay a vertex for the transaction, and that pays the receivers and the fee.
    fn link_through(&mut self, tx: Transaction<'_>, fee: Option<i128>) {
        let (start, hub) = (self.keys.len(), self.parties.len());
        write_transaction_key(&mut self.keys, tx.txid());
        let (key, is_wanted) = (start..self.keys.len(), self.graph.addresses.is_none());
        self.parties.push(Party { key, is_wanted, fees: fee, ..Party::default() });
        for party in 0..hub {
            let Party { spent, paid, .. } = self.parties[party];
            spent.into_iter().for_each(|value| self.link(party, hub, value));
            paid.into_iter().for_each(|value| self.link(hub, party, value));
        }
    }

    fn link(&mut self, source: usize, target: usize, value: i128) {
        if self.parties[source].is_wanted || self.parties[target].is_wanted {
            self.edges.push(Edge { source, target, value });
            self.parties[source].sent += value;
            self.parties[target].received += value;
            (self.parties[source].has_edges, self.parties[target].has_edges) = (true, true);
        }
    }
}
