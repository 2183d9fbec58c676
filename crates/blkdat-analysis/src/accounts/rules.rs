//! Which outputs become coins. Nodes keep three kinds out of their unspent set: that of the genesis
//! block, those with unspendable scripts, and those that a repeat of their coinbase overwrote.

use std::{collections::BTreeMap, ops::Range};

use blkdat::{BlockRecord, Chain, Network, OutPoint, Output, Split, Transaction, Txid};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The two coinbases that were repeated before BIP30 forbade it, with the heights of both copies.
const BITCOIN_REPEATS: [(&str, [u32; 2]); 2] = [
    ("e3bf3d07d4b0375638d5f1db5255fe07ba2c4cb067cd81b84ee974b6585fb468", [91_722, 91_880]),
    ("d5d27987d2a3dfc724e359870c6644b40e497bdc0589a033220fe15429d88599", [91_812, 91_842]),
];

/// The coinbases that a chain repeats, which is all that the rules need beyond a block itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The copies of each, by height.
    repeats: BTreeMap<Txid, Vec<Instance>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Instance {
    height: u32,
    /// The outputs that were spent before the next copy could overwrite them.
    spent: Vec<u32>,
}

/// An output that becomes a coin.
pub struct Credit<'a> {
    /// Its position in its transaction.
    pub index: u32,
    /// The output.
    pub output: Output<'a>,
    /// The height from which on it counts as never received.
    pub overwritten_at: Option<u32>,
}

/// Whether a block's outputs become coins at all.
pub(super) fn mints(block: &BlockRecord) -> bool {
    block.height() != Some(0)
}

impl Rules {
    /// What is known without looking at any block.
    pub(crate) fn known() -> Self {
        let repeat = |(txid, heights): (&str, [u32; 2])| {
            (txid.parse().expect("a valid txid"), heights.map(Instance::at).into())
        };
        Self { repeats: BITCOIN_REPEATS.map(repeat).into() }
    }

    /// What a whole history most likely has.
    pub fn expected(history: &Chain) -> Self {
        let mut rules = Self::known();
        let is_reached = |copy: &Instance| (copy.height as usize) < history.len();
        let is_bitcoin = history.network() == Some(Network::Bitcoin);
        rules.repeats.retain(|_, copies| is_bitcoin && copies.iter().all(is_reached));
        rules
    }

    /// Finds the repeats of a whole history.
    pub(super) fn find(history: &Chain) -> Result<Self> {
        let early = early_history(history);
        Self::search(|heights, look| gather(&early.heights(heights), look))
    }

    /// The same, from the splits of its `early_history`, on the calling thread.
    pub(super) fn find_in(splits: &[Split]) -> Result<Self> {
        Self::search(|heights, look| {
            let is_wanted = |split: &&Split| {
                split.infos().any(|info| info.height.is_some_and(|at| heights.contains(&at)))
            };
            let mut wanted = splits.iter().filter(is_wanted);
            let mut found =
                wanted.try_fold(Vec::new(), |found, split| look_at(found, split, look))?;
            found.retain(|(_, height)| heights.contains(height));
            Ok(found)
        })
    }

    /// As [`find`](Self::find), given what [`note_coinbase`] saw of every block. This reads only the
    /// blocks between repeats.
    pub fn find_among(coinbases: Sightings, history: &Chain) -> Result<Self> {
        Self::among(coinbases, |heights, look| gather(&history.heights(heights), look))
    }

    fn search(gather: impl Fn(Range<u32>, &Look<'_>) -> Result<Sightings>) -> Result<Self> {
        Self::among(gather(0..u32::MAX, &note_coinbase)?, gather)
    }

    fn among(
        mut coinbases: Sightings,
        gather: impl Fn(Range<u32>, &Look<'_>) -> Result<Sightings>,
    ) -> Result<Self> {
        coinbases.sort_unstable();
        let mut rules = Self::default();
        for same in coinbases.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            let instances = same.iter().map(|&(_, height)| Instance::at(height));
            rules.repeats.insert(same[0].0.txid, instances.collect());
        }

        let heights = || rules.repeats.values().flatten().map(|instance| instance.height);
        let Some((first, last)) = heights().min().zip(heights().max()) else { return Ok(rules) };
        let spends = gather(first..last, &|block, height, found| {
            let spent =
                block.transactions().flat_map(|tx| tx.inputs()).map(|input| input.outpoint());
            let of_repeats = spent.filter(|outpoint| rules.repeats.contains_key(&outpoint.txid));
            found.extend(of_repeats.map(|outpoint| (outpoint, height)));
        })?;
        for (OutPoint { txid, index }, height) in spends {
            let copy = rules.copy_at(txid, height);
            rules.repeats.get_mut(&txid).expect("it was just found")[copy].spent.push(index);
        }
        Ok(rules)
    }

    /// The height of the last block that repeats a coinbase.
    pub fn last_repeat(&self) -> Option<u32> {
        self.repeats.values().flatten().map(|instance| instance.height).max()
    }

    /// The outputs of one of a block's transactions that become coins.
    #[inline]
    pub fn credits<'a>(
        &self,
        block: &BlockRecord,
        txid: Txid,
        tx: Transaction<'a>,
    ) -> impl Iterator<Item = Credit<'a>> {
        let height = block.height().filter(|_| tx.is_coinbase());
        let overwriting = height.and_then(|height| self.overwriting(txid, height));
        let outputs = (0..).zip(tx.outputs()).take(if mints(block) { usize::MAX } else { 0 });
        outputs.filter(|(_, output)| !output.is_unspendable()).map(move |(index, output)| {
            let unspent = overwriting.filter(|(this, _)| !this.spent.contains(&index));
            Credit { index, output, overwritten_at: unspent.map(|(_, height)| height) }
        })
    }

    /// The copy of a coinbase at a height, and the height of the next, if there is one.
    fn overwriting(&self, txid: Txid, height: u32) -> Option<(&Instance, u32)> {
        let [this, next] = self.repeats.get(&txid)?[self.copy_at(txid, height)..].first_chunk()?;
        (this.height == height).then_some((this, next.height))
    }

    /// Which copy of a transaction holds its coins at a height, counting from 0.
    #[inline]
    pub(super) fn copy_at(&self, txid: Txid, height: u32) -> usize {
        let copies = self.repeats.get(&txid).map_or(&[][..], Vec::as_slice);
        copies.partition_point(|copy| copy.height <= height).saturating_sub(1)
    }
}

impl Instance {
    fn at(height: u32) -> Self {
        Self { height, spent: Vec::new() }
    }
}

/// The blocks that can repeat a coinbase.
pub(super) fn early_history(history: &Chain) -> Chain {
    history.heights(..first_height_without_repeats(history.network()))
}

/// Since BIP34 a coinbase states its height. Private chains are not trusted to hold to that.
fn first_height_without_repeats(network: Option<Network>) -> u32 {
    match network {
        None | Some(Network::Regtest | Network::NamecoinRegtest | Network::LitecoinRegtest) => {
            u32::MAX
        }
        Some(network) => network.bip34_height(),
    }
}

/// Outpoints, each with the height at which it was seen.
pub type Sightings = Vec<(OutPoint, u32)>;
type Look<'a> = dyn Fn(&BlockRecord, u32, &mut Sightings) + Sync + 'a;

/// Notes a block's coinbase, if it could be a repeat.
pub fn note_coinbase(block: &BlockRecord, height: u32, found: &mut Sightings) {
    if height < first_height_without_repeats(block.info().network) {
        found.push((OutPoint { txid: block.coinbase().txid(), index: 0 }, height));
    }
}

fn look_at(mut found: Sightings, split: &Split, look: &Look<'_>) -> Result<Sightings> {
    for block in split.blocks() {
        let block = block?;
        look(&block, super::height_of(&block), &mut found);
    }
    Ok(found)
}

fn gather(chain: &Chain, look: &Look<'_>) -> Result<Sightings> {
    let fold = |found, split| look_at(found, &split, look);
    chain.try_fold_splits("looking for repeated coinbases", Vec::new, fold, |mut all, more| {
        all.extend(more);
        all
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_earlier_copy_of_a_known_repeat_is_overwritten() {
        let rules = Rules::known();
        for (txid, [earlier, later]) in BITCOIN_REPEATS {
            let next = |height| Some(rules.overwriting(txid.parse().unwrap(), height)?.1);
            assert_eq!([0, earlier, earlier + 1, later].map(next), [None, Some(later), None, None]);
        }
    }
}
