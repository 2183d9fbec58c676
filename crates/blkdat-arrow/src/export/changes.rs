//! Decides, block by block, what a run keeps, writes again, takes out and adds.

use std::collections::HashMap;

use blkdat::HeightRanges;

use super::{
    block_list::Listed,
    forks::{ByHeight, Forks},
    manifest::Searched,
    state::{Exported, Source},
};
use crate::{Projection, Result, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    /// Written again from this position in the source, which knows more about it.
    Rebuilt(u32),
    /// It left the best chain, or it belongs at another height.
    Dropped,
}

#[derive(Default)]
pub(super) struct Changes {
    /// For each exported block.
    pub fates: Vec<Fate>,
    /// For each exported block, its position in the source.
    pub twins: Vec<Option<u32>>,
    /// Positions in the source, ascending.
    pub added: Vec<u32>,
    /// The number of exported blocks that left the best chain.
    pub undone: u64,
}

impl Changes {
    pub fn find(exported: &Exported, source: &Source, tables: &[Projection]) -> Result<Self> {
        let (old, all_blocks) = (&exported.blocks, source.chain.options().all_blocks);
        let mut is_added = source.is_selected.clone();
        if old.is_empty() {
            return Ok(Self { added: positions(&is_added), ..Self::default() });
        }
        let (twins, old_heights) = (twins(old, &source.blocks), ByHeight::new(old));
        let undone = Forks::new(old, source, &twins).undone(&old_heights)?;

        // What replaces an undone block is written whatever the selection, and what contradicts a
        // standing one never is.
        let mut is_contradicted = vec![false; source.blocks.len()];
        for (position, block) in source.blocks.iter().enumerate() {
            if let Some(rival) = block.place().and_then(|place| old_heights.get(place)) {
                (is_added[position], is_contradicted[position]) = (undone[rival], !undone[rival]);
            }
        }

        let columns = Wanted::of(tables);
        let mut fates = Vec::with_capacity(old.len());
        for range in &exported.ranges {
            let gain =
                range.entry.searched.as_ref().map(|before| Gain::new(before, &source.extent));
            for index in range.blocks.clone() {
                let Some(position) = twins[index] else {
                    fates.push(if undone[index] { Fate::Dropped } else { Fate::Kept });
                    continue;
                };
                let at = position as usize;
                let (before, now) = (&old[index], &source.blocks[at]);
                // Links from genesis overrule a height that came from BIP34.
                let has_moved = now.height.is_some()
                    && now.height != before.height
                    && (before.height.is_none() || now.has_chainwork);
                let has_returned =
                    now.in_best_chain && !before.in_best_chain && !is_contradicted[at];
                let may_find_outputs = || {
                    (!before.had_undo_file && source.has_undo_file(at))
                        || gain.as_ref().is_some_and(|gain| gain.lies_below(before.height))
                };
                let knows_more = columns.knows_as_much(now, before)
                    && (!columns.knows_as_much(before, now)
                        || (before.unknown_spent_outputs > 0 && may_find_outputs()));
                let fate = match undone[index] || has_moved || has_returned {
                    true if !all_blocks => Fate::Dropped,
                    false if !knows_more => Fate::Kept,
                    _ => Fate::Rebuilt(position),
                };
                is_added[at] = fate == Fate::Dropped && has_moved && !is_contradicted[at];
                fates.push(fate);
            }
        }
        let undone = undone.iter().filter(|&&undone| undone).count() as u64;
        Ok(Self { fates, twins, added: positions(&is_added), undone })
    }
}

fn positions(flags: &[bool]) -> Vec<u32> {
    (0..).zip(flags).filter(|&(_, &flag)| flag).map(|(position, _)| position).collect()
}

/// Pairs blocks by hash. With `all_blocks`, the copies of a block pair up in stored order.
fn twins(old: &[Listed], source: &[Listed]) -> Vec<Option<u32>> {
    let (mut first, mut next) = (HashMap::with_capacity(source.len()), vec![None; source.len()]);
    for (position, block) in source.iter().enumerate().rev() {
        next[position] = first.insert(&block.hash, Some(position as u32)).flatten();
    }
    let twin = |block: &Listed| {
        let first = first.get_mut(&block.hash)?;
        let position = (*first)?;
        *first = next[position as usize];
        Some(position)
    };
    old.iter().map(twin).collect()
}

/// The exported columns that are null where a block's ancestors are absent.
struct Wanted {
    median_time: bool,
    chainwork: bool,
}

impl Wanted {
    fn of(tables: &[Projection]) -> Self {
        let blocks = tables.iter().find(|table| table.table() == Table::Blocks);
        let has = |name| blocks.is_some_and(|blocks| blocks.schema().index_of(name).is_ok());
        Self { median_time: has("median_time"), chainwork: has("chainwork") }
    }

    fn knows_as_much(&self, one: &Listed, other: &Listed) -> bool {
        (one.height, one.in_best_chain) == (other.height, other.in_best_chain)
            && (!self.median_time || one.has_median_time >= other.has_median_time)
            && (!self.chainwork || one.has_chainwork >= other.has_chainwork)
    }
}

/// How the source differs from the one in which spent outputs were not found.
struct Gain {
    lowest_gained: Option<u32>,
    lowest_lost: Option<u32>,
    unknown_heights: std::cmp::Ordering,
}

impl Gain {
    fn new(before: &Searched, now: &Searched) -> Self {
        let lowest_only_in = |one: &HeightRanges, other: &HeightRanges| {
            one.iter().find_map(|heights| other.missing(heights).first())
        };
        Self {
            lowest_gained: lowest_only_in(&now.ranges, &before.ranges),
            lowest_lost: lowest_only_in(&before.ranges, &now.ranges),
            unknown_heights: now.unknown_height_blocks.cmp(&before.unknown_height_blocks),
        }
    }

    /// Whether the source has more of the blocks that can precede one, and lacks none that it had.
    fn lies_below(&self, height: Option<u32>) -> bool {
        let is_below = |other: Option<u32>| {
            other.is_some_and(|other| height.is_none_or(|height| other < height))
        };
        let has_gained = is_below(self.lowest_gained) || self.unknown_heights.is_gt();
        // Blocks of unknown height get one when the blocks before them arrive.
        let has_lost = is_below(self.lowest_lost)
            || (self.unknown_heights.is_lt() && self.lowest_gained.is_none());
        has_gained && !has_lost
    }
}
