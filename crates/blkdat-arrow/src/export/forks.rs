//! Finds the exported blocks that a reorganisation undid.
//!
//! A block is undone only on evidence: the source's best chain has another at its height, or at that
//! of an ancestor, or the source shows that its node does not follow it. A source that merely lacks
//! it is pruned, narrower or older.

use std::collections::HashSet;

use blkdat::Magic;

use super::{ExportError, block_list::Listed, state::Source};
use crate::Result;

/// A source that contradicts the export and ends further below it than this is more likely an old
/// copy that stopped on a stale block. Even a pruned node can give this many blocks again.
const MOST_SHORTENING: u32 = 100;

/// The best-chain blocks of a list by network and height, each with its position in the list.
pub(super) struct ByHeight(Vec<Placed>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Placed {
    magic: Magic,
    height: u32,
    position: u32,
}

impl Placed {
    fn is_followed_by(&self, next: &Self) -> bool {
        self.magic == next.magic && self.height.checked_add(1) == Some(next.height)
    }
}

impl ByHeight {
    pub fn new(blocks: &[Listed]) -> Self {
        let placed = blocks.iter().zip(0..).filter_map(|(block, position)| {
            block.place().map(|(magic, height)| Placed { magic, height, position })
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_unstable();
        Self(placed)
    }

    pub fn get(&self, place: (Magic, u32)) -> Option<usize> {
        let index = self.0.binary_search_by_key(&place, |placed| (placed.magic, placed.height));
        Some(self.0[index.ok()?].position as usize)
    }

    fn runs(&self) -> impl Iterator<Item = &[Placed]> {
        self.0.chunk_by(Placed::is_followed_by)
    }

    fn tip(&self, magic: Magic) -> Option<u32> {
        let end = self.0.partition_point(|placed| placed.magic <= magic);
        self.0[..end].last().filter(|tip| tip.magic == magic).map(|tip| tip.height)
    }
}

pub(super) struct Forks<'a> {
    old: &'a [Listed],
    source: &'a Source,
    twins: &'a [Option<u32>],
    source_heights: ByHeight,
}

impl<'a> Forks<'a> {
    /// `twins` gives each exported block's position in the source.
    pub fn new(old: &'a [Listed], source: &'a Source, twins: &'a [Option<u32>]) -> Self {
        Self { old, source, twins, source_heights: ByHeight::new(&source.blocks) }
    }

    /// For each exported block, whether it has left the best chain.
    pub fn undone(&self, old_heights: &ByHeight) -> Result<Vec<bool>> {
        let mut undone = vec![false; self.old.len()];
        for run in old_heights.runs() {
            // A block that is still in the best chain vouches for its ancestors.
            let vouched = run.iter().rposition(|block| self.confirming(block).is_some());
            if let Some(top) = vouched
                && self.confirming(&run[top]).is_some_and(|twin| twin.has_chainwork)
            {
                // The source reaches genesis, so it exposes a stale block from a pruned edge.
                for block in &run[..top] {
                    undone[block.position as usize] = self.confirming(block).is_none()
                        && self.source_heights.get((block.magic, block.height)).is_some();
                }
            }
            let fork = self.fork(run, vouched.map_or(0, |top| top + 1))?;
            if fork < run.len() {
                self.require_credible(run, fork, old_heights)?;
            }
            run[fork..].iter().for_each(|block| undone[block.position as usize] = true);
        }
        let unconnected: HashSet<_> = self.source.chain.unconnected_hashes().collect();
        for (block, undone) in self.old.iter().zip(&mut undone) {
            // It was exported for want of the undo file that now speaks against it.
            let was_never_connected = !block.had_undo_file && unconnected.contains(&block.hash);
            let lost_without_height =
                || block.height.is_none() && self.source.has_as_stale(block.hash);
            *undone |= block.in_best_chain && (was_never_connected || lost_without_height());
        }
        Ok(undone)
    }

    fn confirming(&self, block: &Placed) -> Option<&Listed> {
        let twin = &self.source.blocks[self.twins[block.position as usize]? as usize];
        twin.in_best_chain.then_some(twin)
    }

    /// The index of a run's first undone block, or its length. The first `vouched` ones stand.
    fn fork(&self, run: &[Placed], vouched: usize) -> Result<usize> {
        if vouched == run.len() {
            return Ok(vouched);
        }
        let (magic, first) = (run[0].magic, run[0].height);
        let in_source =
            |index: usize| self.source_heights.get((magic, first.checked_add(index as u32)?));
        let builds_on_run = |index: usize| -> Result<bool> {
            let parent = in_source(index).map(|position| self.source.parent(position));
            Ok(parent.transpose()?.flatten()
                == Some(self.old[run[index - 1].position as usize].hash))
        };
        if builds_on_run(run.len())? {
            return Ok(run.len());
        }

        let mut index = vouched;
        while index <= run.len() {
            let end = (index..=run.len()).find(|&end| in_source(end).is_none());
            let end = end.unwrap_or(run.len() + 1);
            // A few blocks between holes lose to the longer run that was exported over them.
            let is_rival = end > index
                && (end >= run.len()
                    || self.source_heights.tip(magic) == Some(first + (end - 1) as u32));
            if is_rival {
                return match index == 0 || builds_on_run(index)? {
                    true => Ok(index),
                    false => {
                        Err(ExportError::OtherChain { height: first + index as u32 - 1 }.into())
                    }
                };
            }
            index = end + 1;
        }
        Ok(run.len())
    }

    fn require_credible(&self, run: &[Placed], fork: usize, old_heights: &ByHeight) -> Result<()> {
        let (first, last) = (run[fork], run[run.len() - 1]);
        let is_stale =
            |block: Placed| self.source.has_as_stale(self.old[block.position as usize].hash);
        // All chains of a network share its genesis block, so that one proves nothing.
        let is_common = |block: &Placed| {
            block.magic == first.magic && block.height > 0 && self.confirming(block).is_some()
        };
        let is_related = (fork > 0 && first.height > 1)
            || is_stale(first)
            || old_heights.0.iter().any(is_common);
        if !is_related {
            return Err(ExportError::OtherChain { height: first.height }.into());
        }
        let tip = self.source_heights.tip(first.magic).unwrap_or(0);
        if last.height.saturating_sub(tip) > MOST_SHORTENING && !is_stale(last) {
            return Err(
                ExportError::FarBehind { fork: first.height, tip, exported: last.height }.into()
            );
        }
        Ok(())
    }
}
