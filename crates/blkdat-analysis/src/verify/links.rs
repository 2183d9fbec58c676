//! Links between blocks that are not read one after the other.

use std::collections::HashMap;

use blkdat::{BlockHash, Chain, Location, Magic, RawBlock};

use super::report::{Check, Findings, Verdict};

/// A block whose parent has to be looked for.
pub(super) struct LooseEnd {
    magic: Magic,
    parent: BlockHash,
    /// The height at which the best chain must have the parent.
    parent_height: Option<u32>,
    location: Location,
}

/// Judges a block's link if the block that was read before it is enough for that.
pub(super) fn check(block: &RawBlock, previous: Option<BlockHash>) -> Result<Verdict, LooseEnd> {
    let (info, parent) = (block.info(), block.header().previous_block_hash());
    match info.network {
        Some(network) if parent == BlockHash::ZERO && info.hash != network.genesis() => {
            Ok(Verdict::Failed(format!("it has no parent, and is not {network}'s genesis block")))
        }
        _ if parent == BlockHash::ZERO || previous == Some(parent) => Ok(Verdict::Passed),
        _ => Err(LooseEnd {
            magic: info.magic,
            parent,
            parent_height: info
                .height
                .filter(|_| info.in_best_chain)
                .and_then(|h| h.checked_sub(1)),
            location: block.location(),
        }),
    }
}

/// Looks for the parents in the whole source, outside the selected heights too.
pub(super) fn tie(ends: Vec<LooseEnd>, chain: &Chain, findings: &mut Findings) {
    let mut is_stored: HashMap<_, _> = ends.iter().map(|end| (end.parent, false)).collect();
    let mut best_at: HashMap<_, _> =
        ends.iter().filter_map(|end| Some(((end.magic, end.parent_height?), None))).collect();
    for info in chain.unselected().infos() {
        is_stored.entry(info.hash).and_modify(|found| *found = true);
        if let Some(height) = info.height.filter(|_| info.in_best_chain) {
            best_at.entry((info.magic, height)).and_modify(|found| *found = Some(info.hash));
        }
    }
    for LooseEnd { magic, parent, parent_height, location } in ends {
        let verdict = match parent_height.and_then(|height| best_at[&(magic, height)]) {
            _ if is_stored[&parent] => Verdict::Passed,
            Some(below) => {
                Verdict::Failed(format!("it builds on {parent}, but the block below it is {below}"))
            }
            None => Verdict::Unchecked("the parent is not in the source"),
        };
        findings.note(Check::Link, verdict, || location);
    }
}
