//! Which of a source's blocks the store should have, and whether it takes a build to get there.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use blkdat::Chain;

use super::{REVERSIBLE, State, block};
use crate::Result;

/// About how many times faster a build takes in a block than an update does.
const BUILD_ADVANTAGE: u64 = 20;

/// Up to this many bytes, updating is quick in any case.
const SMALL_UPDATE: u64 = 32 << 20;

/// A node stores no block that is further ahead of its tip.
const DOWNLOAD_WINDOW: usize = 1024;

/// The way from the store to a source.
pub struct Route {
    /// The blocks that the store is to have.
    pub target: Chain,
    /// How many of them it starts with already.
    pub kept: usize,
    /// Why it must be built again, if it must.
    pub obstacle: Option<&'static str>,
}

impl Route {
    pub fn new(state: &State, chain: &Chain) -> Result<Self> {
        let chain = without_early_blocks(chain)?;
        let kept = in_common(state, &chain);
        let target = settled(state, &chain, kept);
        Ok(Self { obstacle: obstacle(state, &target, kept)?, target, kept })
    }
}

/// A node that catches up stores blocks before their parents, and they pass for connected while
/// their file has no undo file. With them a whole history would look like a partial one.
pub fn without_early_blocks(chain: &Chain) -> Result<Chain> {
    let hole = chain.infos().zip(0..).position(|(info, height)| info.height != Some(height));
    let Some(hole) = hole else { return Ok(chain.clone()) };
    let (whole, beyond) = (chain.slice(0..hole), chain.slice(hole..chain.len()));
    let top = beyond.coverage().tip_height.unwrap_or(0) as usize;
    let are_early = top <= hole + DOWNLOAD_WINDOW
        && has_undo_data(&whole)
        && !beyond.has_undo_files()
        && beyond.with_undo()?.lacking_undo().len() == spending_count(&beyond);
    Ok(if are_early { whole } else { chain.clone() })
}

fn spending_count(chain: &Chain) -> usize {
    chain.infos().filter(|info| info.transaction_count > 1).count()
}

fn has_undo_data(chain: &Chain) -> bool {
    spending_count(chain) > 0 && chain.has_undo_files()
}

/// How many blocks the store and the chain start with alike.
fn in_common(state: &State, chain: &Chain) -> usize {
    let pairs = state.blocks.iter().zip(chain.infos());
    pairs
        .take_while(|(ours, info)| {
            Some(ours.height) == info.height && ours.mark == block::mark(info)
        })
        .count()
}

/// New blocks are left for later if their file has no undo file yet, or they lie beyond a new hole.
fn settled(state: &State, chain: &Chain, kept: usize) -> Chain {
    let expects_undo = has_undo_data(&chain.slice(0..kept));
    let stays_whole = state.about.is_whole && kept == state.blocks.len();
    let is_early = |&at: &usize| {
        let is_past_hole = chain.info(at).and_then(|info| info.height) != Some(at as u32);
        (stays_whole && is_past_hole) || (expects_undo && !chain.slice(at..at + 1).has_undo_files())
    };
    chain.slice(0..(kept..chain.len()).find(is_early).unwrap_or(chain.len()))
}

fn obstacle(state: &State, chain: &Chain, kept: usize) -> Result<Option<&'static str>> {
    let new_bytes = chain.slice(kept..chain.len()).size();
    Ok(Some(if kept == 0 || state.about.is_whole != chain.require_whole_history().is_ok() {
        "the source has other heights or another chain"
    } else if state.blocks.len() - kept > REVERSIBLE as usize {
        "the source no longer has its last blocks"
    } else if !has_same_files(state, chain, kept)? {
        "block files have moved, or have another xor.dat"
    } else if state.about.has_undo_files && !chain.slice(0..kept).has_undo_files() {
        "undo files are gone"
    } else if state.blocks_without_fees > 0 && !state.about.has_undo_files && chain.has_undo_files()
    {
        "undo files have been added"
    } else if new_bytes > SMALL_UPDATE.max(chain.size() / BUILD_ADVANTAGE) {
        "so many blocks are new that a build is quicker"
    } else {
        return Ok(None);
    }))
}

/// Whether the files of the kept blocks are still there, and are decoded by the same keys.
fn has_same_files(state: &State, chain: &Chain, kept: usize) -> Result<bool> {
    let present: HashSet<_> = chain.files().collect();
    let mut first_blocks = BTreeMap::new();
    for (at, block) in state.blocks[..kept].iter().enumerate() {
        first_blocks.entry(block.file).or_insert(at);
    }
    let mut directories = HashSet::new();
    for (number, at) in first_blocks {
        let file = state.tables.file(number)?;
        if !present.contains(file.path()) {
            return Ok(false);
        }
        // A directory has one key, and only a block that is read tells it.
        if directories.insert(Path::new(file.path()).parent().map(Path::to_owned)) {
            let block = chain.slice(at..at + 1).raw_blocks().next().transpose()?;
            if block.is_some_and(|block| block.place().0 != *file) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
