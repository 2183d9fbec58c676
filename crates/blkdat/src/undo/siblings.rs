//! Blocks with the same parent pass each other's checksums. If they have the same shape too, only
//! the transactions that made the coins can tell whose record is whose.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
};

use bytes::Bytes;

use super::{UndoFiles, UndoPlace, payload};
use crate::{Block, BlockHash, BlockUndo, Coin, OutPoint, Result, plan::Role};

pub(super) struct Siblings<'a> {
    files: &'a UndoFiles<'a>,
    by_parent: HashMap<BlockHash, Vec<u32>>,
    ambiguous: Mutex<HashSet<u32>>,
}

/// What the funding transactions say of a coin, or of a whole record. The worst counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Contradicts,
    Absent,
    Confirms,
}

impl<'a> Siblings<'a> {
    pub fn new(files: &'a UndoFiles<'a>) -> Self {
        let (plan, mut by_parent) = (files.plan, HashMap::<_, Vec<_>>::new());
        for id in (0..plan.records.len() as u32).filter(|&id| plan.tree.has_sibling(id)) {
            if plan.tree.role(id) != Role::Repeated {
                by_parent.entry(plan.record(id).parent).or_default().push(id);
            }
        }
        Self { files, by_parent, ambiguous: Mutex::default() }
    }

    /// The blocks that intact records fit, without evidence to tell which is their own.
    pub fn into_ambiguous(self) -> HashSet<u32> {
        self.ambiguous.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The record of a block that has siblings, from any file that holds the block; `None` if it
    /// has none, or if the source cannot tell which.
    pub fn own_record(&self, id: u32) -> Result<Option<UndoPlace>> {
        let (files, record) = (self.files, self.files.plan.record(id));
        let mut matches = Vec::new();
        for index in files.files_holding(id) {
            let Some(file) = files.get(index)? else { continue };
            for found in
                file.matches(record.parent, record.transaction_count, files.open, files.options)
            {
                let (found, bytes) = found?;
                if matches.iter().all(|(_, known)| *known != bytes) {
                    matches.push((UndoPlace::new(index, &found), bytes));
                }
            }
        }
        let is_contested = record.transaction_count > 1;
        let block = if is_contested && !matches.is_empty() { files.block(id)? } else { None };
        let Some(block) = block else { return Ok(matches.first().map(|&(place, _)| place)) };

        let parse = |(place, bytes)| {
            let undo = BlockUndo::parse(payload(&bytes), files.plan.network_of(id)).ok()?;
            undo.fits(&block).then_some((place, undo))
        };
        let candidates: Vec<_> = matches.into_iter().filter_map(parse).collect();
        match &candidates[..] {
            [] => Ok(None),
            [(place, undo)] if !self.fits_a_sibling(id, undo)? => Ok(Some(*place)),
            _ => self.settle(id, &block, &candidates),
        }
    }

    fn fits_a_sibling(&self, id: u32, undo: &BlockUndo<Bytes>) -> Result<bool> {
        let siblings = self.by_parent.get(&self.files.plan.record(id).parent).into_iter().flatten();
        for &sibling in siblings.filter(|&&sibling| sibling != id) {
            if self.files.block(sibling)?.is_none_or(|block| undo.fits(&block)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn settle(
        &self,
        id: u32,
        block: &Block<Bytes>,
        candidates: &[(UndoPlace, BlockUndo<Bytes>)],
    ) -> Result<Option<UndoPlace>> {
        let mut possible = Vec::new();
        for (place, undo) in candidates {
            let mut verdict = Evidence::Confirms;
            let inputs = block.transactions().skip(1).enumerate();
            let mut spends: Vec<_> = inputs
                .flat_map(|(index, tx)| tx.inputs().zip(undo.coins(index)))
                .filter_map(|(input, coin)| Some((input.outpoint(), coin?)))
                .collect();
            spends.sort_by_key(|(_, coin)| coin.height());
            for spends in spends.chunk_by(|(_, a), (_, b)| a.height() == b.height()) {
                if verdict != Evidence::Contradicts {
                    verdict = verdict.min(self.evidence(id, spends)?);
                }
            }
            match verdict {
                Evidence::Confirms => return Ok(Some(*place)),
                Evidence::Absent => possible.push(*place),
                Evidence::Contradicts => {}
            }
        }
        // A block of the best chain was connected, so one of the records is its own.
        let was_connected = self.files.plan.tree.role(id) == Role::Best;
        if let ([place], true) = (&possible[..], was_connected) {
            return Ok(Some(*place));
        }
        if !possible.is_empty() {
            self.ambiguous.lock().unwrap_or_else(PoisonError::into_inner).insert(id);
        }
        Ok(None)
    }

    /// Compares coins of one height with the outputs of the block's ancestor at that height.
    fn evidence(&self, id: u32, spends: &[(OutPoint, Coin<'_>)]) -> Result<Evidence> {
        let tree = &self.files.plan.tree;
        let Some((own, height)) = tree.height(id).zip(spends[0].1.height()) else {
            return Ok(Evidence::Absent);
        };
        let Some(distance) = own.checked_sub(height) else { return Ok(Evidence::Contradicts) };
        let funder =
            tree.ancestry(id).nth(distance as usize).map(|funder| self.files.block(funder));
        let Some(funder) = funder.transpose()?.flatten() else { return Ok(Evidence::Absent) };
        let Ok(txids) = funder.txids() else { return Ok(Evidence::Absent) };

        let transactions: HashMap<_, _> = txids.into_iter().zip(funder.transactions()).collect();
        let is_funded = |(outpoint, coin): &(OutPoint, Coin<'_>)| {
            let output = transactions
                .get(&outpoint.txid)
                .and_then(|tx| tx.outputs().nth(outpoint.index as usize));
            output.is_some_and(|output| {
                output.value() == coin.value() && output.script_pubkey() == &*coin.script_pubkey()
            })
        };
        Ok(if spends.iter().all(is_funded) { Evidence::Confirms } else { Evidence::Contradicts })
    }
}
