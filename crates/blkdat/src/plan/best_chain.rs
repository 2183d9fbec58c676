//! Chooses the tip of each island, and the islands that make up the best chain.

use std::{cell::LazyCell, cmp::Reverse};

use super::{Plan, Role};
use crate::{Result, undo::UndoFiles};

/// An unbroken run of blocks: a tip, and all its ancestors in the source.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Branch {
    pub network: usize,
    pub first_height: Option<u32>,
    pub tip: u32,
}

#[derive(Default)]
pub(crate) struct BestChain {
    /// By network, then by height; those of unknown height follow.
    pub branches: Vec<Branch>,
    pub unconnected: Vec<u32>,
    /// Winners, each with a branch that lost to it although it reaches as high.
    pub outrun: Vec<[Branch; 2]>,
}

pub(super) fn select(plan: &Plan, undo: &UndoFiles<'_>) -> Result<BestChain> {
    let mut best = connected_tips(plan, undo)?;
    settle_overlaps(plan, &mut best);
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

    let mut best = BestChain::default();
    // For each network, the height below which the node has evidently connected blocks.
    let mut connected_below = vec![0; plan.networks.len()];
    for (island, heaviest) in islands {
        let is_below =
            tree.height(heaviest).is_some_and(|top| top < connected_below[island.network]);
        let mut tip = Some(heaviest);
        if !is_below && !undo.was_connected(heaviest, usize::MAX)? {
            let index = tree.island_index(heaviest);
            let start = by_work.partition_point(|&id| tree.island_index(id) < index);
            let end = by_work.partition_point(|&id| tree.island_index(id) <= index);
            let (unconnected, rest) =
                by_work[start..end].split_at(first_connected(plan, &by_work[start..end], undo)?);
            best.unconnected.extend(unconnected);
            tip = rest.first().copied();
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

/// The position of the first connected block among some in descending order of work, of which the
/// very first is not.
fn first_connected(plan: &Plan, ids: &[u32], undo: &UndoFiles<'_>) -> Result<usize> {
    // Its record was among the last to be written. Trying only those keeps the way down linear;
    // the way back up tries all.
    const LATEST: usize = 16;
    let mut position = 1;
    while position < ids.len() && !undo.was_connected(ids[position], LATEST)? {
        position += 1;
    }
    while position > 1 && undo.was_connected(ids[position - 1], usize::MAX)? {
        position -= 1;
    }
    let builds_on_tip = plan.tree.parent(ids[position - 1]) == ids.get(position).copied();
    Ok(position - usize::from(builds_on_tip && undo.has_damaged_record(ids[position - 1])?))
}

/// Two islands that overlap or touch are on different branches, or they would be linked. One that
/// lies mostly over the heights of a longer one loses whole. Otherwise the higher shows that the
/// lower ends in a stale fork, which is cut off.
fn settle_overlaps(plan: &Plan, best: &mut BestChain) {
    let tree = &plan.tree;
    let length = |branch: &Branch| tree.depth(branch.tip) + 1;
    let end = |branch: &Branch| branch.first_height.map(|first| first + length(branch));
    let rank = |branch: &Branch| (length(branch), Reverse(tree.island_index(branch.tip)));
    let mut branches = std::mem::take(&mut best.branches);
    branches.sort_by_key(|branch| {
        let first = (branch.first_height.is_none(), branch.first_height);
        let longest = branch.first_height.map(|_| Reverse(length(branch)));
        (branch.network, first, longest, tree.island_index(branch.tip))
    });

    'branches: for upper in branches {
        while let Some(&lower) = best.branches.last().filter(|lower| lower.network == upper.network)
        {
            let (Some(first), Some(lower_end)) = (upper.first_height, end(&lower)) else { break };
            // A single block, as among unrelated samples, is as likely the stale one.
            if lower_end < first || (lower_end == first && length(&upper) == 1) {
                break;
            }
            let shared = (lower_end - first).min(length(&upper));
            let loses = |own: &Branch, other: &Branch| {
                own.first_height != Some(0) && 2 * shared >= length(own) && rank(own) < rank(other)
            };
            if loses(&upper, &lower) {
                best.outrun.extend((end(&upper) >= Some(lower_end)).then_some([lower, upper]));
                continue 'branches;
            }
            best.branches.pop();
            if !loses(&lower, &upper) {
                let uncontested =
                    tree.ancestry(lower.tip).find(|&id| tree.height(id) < first.checked_sub(1));
                best.branches.extend(uncontested.map(|tip| Branch { tip, ..lower }));
            }
        }
        best.branches.push(upper);
    }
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
