//! Chooses the tip of each island, and the islands that make up the best chain.

use std::{cell::LazyCell, cmp::Reverse, collections::BTreeMap};

use super::{Plan, Role};
use crate::{Result, undo::UndoFiles};

/// An unbroken run of blocks: a tip, and all its ancestors in the source.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Branch {
    pub network: usize,
    pub first_height: Option<u32>,
    pub tip: u32,
}

pub(crate) struct BestChain {
    /// By network, then by height; those of unknown height follow.
    pub branches: Vec<Branch>,
    pub unconnected: Vec<u32>,
}

pub(super) fn select(plan: &Plan, undo: &UndoFiles<'_>) -> Result<BestChain> {
    let mut best = connected_tips(plan, undo)?;
    settle_overlaps(plan, &mut best.branches);
    best.branches.sort_by_key(|branch| {
        (branch.network, branch.first_height.is_none(), branch.first_height, branch.tip)
    });
    Ok(best)
}

/// Blocks are stored before they are validated, so the heaviest can be invalid or ahead of the
/// node. From the top down, blocks are dropped until one has been connected.
fn connected_tips(plan: &Plan, undo: &UndoFiles<'_>) -> Result<BestChain> {
    let tree = &plan.tree;
    let by_work = LazyCell::new(|| {
        let ids = (0..plan.records.len() as u32).filter(|&id| tree.role(id) == Role::Stale);
        let mut ids: Vec<u32> = ids.collect();
        ids.sort_by_key(|&id| (tree.island_index(id), Reverse(tree.work(id))));
        ids
    });
    let mut islands: Vec<_> =
        tree.islands.iter().filter_map(|island| Some((island, island.heaviest?))).collect();
    islands.sort_by_key(|&(_, heaviest)| Reverse(tree.height(heaviest)));

    let mut best = BestChain { branches: Vec::new(), unconnected: Vec::new() };
    // For each network, the height below which the node has evidently connected blocks.
    let mut connected_below = vec![0; plan.networks.len()];
    for (island, heaviest) in islands {
        let is_below =
            tree.height(heaviest).is_some_and(|top| top < connected_below[island.network]);
        let mut tip = Some(heaviest);
        if !is_below && !undo.was_connected(heaviest)? {
            let index = tree.island_index(heaviest);
            let start = by_work.partition_point(|&id| tree.island_index(id) < index);
            tip = None;
            for &id in by_work[start..].iter().take_while(|&&id| tree.island_index(id) == index) {
                if id != heaviest && undo.was_connected(id)? {
                    tip = Some(id);
                    break;
                }
                best.unconnected.push(id);
            }
        }
        if let Some(tip) = tip {
            let below = &mut connected_below[island.network];
            *below = island.first_height.unwrap_or(0).max(*below);
            best.branches.push(Branch {
                network: island.network,
                first_height: island.first_height,
                tip,
            });
        }
    }
    Ok(best)
}

/// An island loses to a longer one over the same heights.
fn settle_overlaps(plan: &Plan, branches: &mut Vec<Branch>) {
    let tree = &plan.tree;
    branches.sort_by_key(|branch| (Reverse(tree.depth(branch.tip)), tree.island_index(branch.tip)));
    let mut taken = BTreeMap::<(usize, u32), u32>::new();
    branches.retain_mut(|branch| {
        let Some(first) = branch.first_height else { return true };
        let last = |branch: &Branch| first + tree.depth(branch.tip);
        let heights = (branch.network, 0)..=(branch.network, last(branch));
        let mut rivals =
            taken.range(heights).rev().take_while(|&(_, &rival_last)| rival_last >= first);
        if first == 0 {
            // The start of the chain cannot have lost: it ends below the first block that did.
            if let Some((&(_, rival_first), _)) = rivals.last() {
                let below = tree.ancestry(branch.tip).find(|&id| tree.depth(id) + 1 < rival_first);
                let Some(tip) = below else { return false };
                branch.tip = tip;
            }
        } else if rivals.next().is_some() {
            return false;
        }
        taken.insert((branch.network, first), last(branch));
        true
    });
}

/// By network, then by height; blocks of unknown height follow in stored order.
pub(super) fn reading_order(plan: &Plan, best: &BestChain) -> Vec<u32> {
    let mut order = Vec::new();
    let same_run = |a: &Branch, b: &Branch| {
        a.network == b.network && a.first_height.is_none() && b.first_height.is_none()
    };
    for run in best.branches.chunk_by(same_run) {
        let start = order.len();
        let blocks = run.iter().flat_map(|branch| plan.tree.ancestry(branch.tip));
        order.extend(blocks.filter(|&id| plan.tree.role(id) == Role::Best));
        match run[0].first_height {
            Some(_) => order[start..].reverse(),
            None => order[start..].sort_unstable(),
        }
    }
    order
}
