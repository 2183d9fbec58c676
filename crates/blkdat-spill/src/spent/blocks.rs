//! Numbers the blocks, and decides which of them an input can have its coin from.

use std::{collections::HashMap, mem};

use blkdat::{BlockHash, BlockInfo, Chain, Magic};

/// Each distinct block of the source. A block's number is its position by height.
pub(super) struct BlockTable {
    blocks: Vec<Block>,
    /// The numbers, in the order of the blocks' hashes.
    by_hash: Vec<u32>,
    /// The parents of stale blocks.
    parents: HashMap<u32, u32>,
}

struct Block {
    hash: BlockHash,
    height: Option<u32>,
    magic: Magic,
    in_best_chain: bool,
}

impl BlockTable {
    /// Also gives one copy of each block that is `lacking` its record, and of each other block that
    /// may fund those.
    pub fn new(source: &Chain, lacking: &Chain) -> (Self, Chain, Chain) {
        let block = |BlockInfo { hash, height, magic, in_best_chain, .. }| Block {
            hash,
            height,
            magic,
            in_best_chain,
        };
        let mut blocks: Vec<_> = source.infos().map(block).collect();
        blocks.sort_unstable_by_key(|block| (block.height, block.hash, !block.in_best_chain));
        blocks.dedup_by_key(|block| block.hash);
        let mut by_hash: Vec<u32> = (0..blocks.len() as u32).collect();
        by_hash.sort_unstable_by_key(|&number| blocks[number as usize].hash);
        let table = Self { blocks, by_hash, parents: HashMap::new() };

        let mut is_taken = vec![false; table.len()];
        let mut is_new = |info: &BlockInfo| {
            let number = table.number(info.hash).expect("a selection has no block of its own");
            !mem::replace(&mut is_taken[number as usize], true)
        };
        let last = lacking.infos().map(|info| info.height.unwrap_or(u32::MAX)).max();
        let spenders = lacking.filter(&mut is_new);
        let others = source.filter(|info| info.height <= last && is_new(info));
        (table, spenders, others)
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn number(&self, hash: BlockHash) -> Option<u32> {
        let at = self.by_hash.binary_search_by_key(&hash, |&number| self.hash(number)).ok()?;
        Some(self.by_hash[at])
    }

    pub fn hash(&self, number: u32) -> BlockHash {
        self.block(number).hash
    }

    pub fn height(&self, number: u32) -> Option<u32> {
        self.block(number).height
    }

    /// Learns the parents of stale blocks, which only their headers tell.
    pub fn link(&mut self, links: Vec<(u32, BlockHash)>) {
        for (number, parent) in links {
            let parent = self.number(parent).filter(|_| !self.block(number).in_best_chain);
            self.parents.extend(parent.map(|parent| (number, parent)));
        }
    }

    /// Of the blocks that hold a transaction, in ascending order, the one whose outputs an input in
    /// `spender` spends: the latest on the way to it, since a repeat overwrites (BIP30).
    pub fn funder(&self, candidates: &[u32], spender: u32) -> Option<u32> {
        let spending = self.block(spender);
        let mut possible = candidates.iter().rev().copied().filter(|&candidate| {
            let funding = self.block(candidate);
            funding.magic == spending.magic
                && (funding.in_best_chain || !spending.in_best_chain)
                && funding.height <= spending.height.or(funding.height)
        });
        let latest = possible.next()?;
        if spending.in_best_chain || candidates.len() == 1 {
            return Some(latest);
        }

        // Competing branches mine the same transactions, at different heights.
        let mut ancestor = spender;
        while !self.block(ancestor).in_best_chain && candidates.binary_search(&ancestor).is_err() {
            let Some(&parent) = self.parents.get(&ancestor) else { return Some(latest) };
            ancestor = parent;
        }
        if self.block(ancestor).in_best_chain {
            self.funder(candidates, ancestor)
        } else {
            Some(ancestor)
        }
    }

    fn block(&self, number: u32) -> &Block {
        &self.blocks[number as usize]
    }
}
