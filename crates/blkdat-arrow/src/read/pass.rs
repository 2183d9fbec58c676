//! One pass over a split, which can pause after any batch and go on in another thread.

use std::{collections::VecDeque, mem, vec};

use arrow_array::RecordBatch;
use blkdat::{BlockInfo, Progress, RawBlocks, Split};

use super::{BlockStats, Stats, batcher::Batcher};
use crate::{
    Projection, Result,
    columns::{Loaded, Needs},
};

pub(super) struct Pass {
    blocks: Blocks,
    batchers: Vec<Batcher>,
    /// A block that did not fit a batch, and where it goes on.
    unfinished: Option<(Loaded, Position)>,
    ready: VecDeque<(usize, RecordBatch)>,
    stats: Stats,
    block_stats: Vec<BlockStats>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Position {
    table: usize,
    row: usize,
}

impl Pass {
    /// The batchers must be empty.
    pub fn new(batchers: Vec<Batcher>, split: &Split) -> Result<Self> {
        let projections = || batchers.iter().map(Batcher::projection);
        projections().try_for_each(|projection| projection.check(split))?;
        let needs = projections().map(Projection::needs).fold(Needs::PLAN, Needs::and);
        let (blocks, ready) = (Blocks::new(split, needs), VecDeque::new());
        Ok(Self {
            blocks,
            batchers,
            unfinished: None,
            ready,
            stats: Stats::default(),
            block_stats: Vec::new(),
        })
    }

    /// After the last batch: the batchers, whose buffers can serve another pass.
    pub fn into_batchers(self) -> Vec<Batcher> {
        self.batchers
    }

    /// The next batch, with the position of its projection.
    pub fn next_batch(&mut self) -> Result<Option<(usize, RecordBatch)>> {
        while self.ready.is_empty() {
            if let Some((block, position)) = self.unfinished.take() {
                self.append(block, position)?;
            } else if let Some(block) = self.blocks.next()? {
                self.append(block, Position::default())?;
            } else {
                let last = self.batchers.iter_mut().enumerate().find(|(_, rest)| !rest.is_empty());
                return last.map(|(table, batcher)| Ok((table, batcher.finish()?))).transpose();
            }
        }
        Ok(self.ready.pop_front())
    }

    /// What was met since the last call.
    pub fn take_stats(&mut self) -> Stats {
        mem::take(&mut self.stats)
    }

    pub fn into_block_stats(self) -> Vec<BlockStats> {
        self.block_stats
    }

    fn append(&mut self, block: Loaded, from: Position) -> Result<()> {
        let source = block.source()?;
        if from == Position::default() {
            let unknown_spent_outputs = source.unknown_spent_outputs() as u64;
            self.stats += Stats { blocks: 1, unknown_spent_outputs };
            let (inputs, outputs) = source.input_and_output_counts();
            self.block_stats.push(BlockStats {
                inputs,
                outputs,
                unknown_spent_outputs: unknown_spent_outputs as u32,
            });
        }
        for (table, batcher) in self.batchers.iter_mut().enumerate().skip(from.table) {
            let rest = batcher.append(&source, if table == from.table { from.row } else { 0 })?;
            if batcher.is_full() {
                self.ready.push_back((table, batcher.finish()?));
            }
            if let Some(row) = rest {
                drop(source);
                self.unfinished = Some((block, Position { table, row }));
                break;
            }
        }
        Ok(())
    }
}

enum Blocks {
    /// The plan knows every column, so no file is opened.
    Planned(vec::IntoIter<BlockInfo>, Progress),
    Stored(RawBlocks, Needs),
}

impl Blocks {
    fn new(split: &Split, needs: Needs) -> Self {
        if needs != Needs::PLAN {
            return Self::Stored(split.raw_blocks(), needs);
        }
        let infos: Vec<_> = split.infos().copied().collect();
        Self::Planned(infos.into_iter(), split.options().progress.clone())
    }

    fn next(&mut self) -> Result<Option<Loaded>> {
        match self {
            Self::Planned(infos, progress) => {
                let Some(info) = infos.next() else { return Ok(None) };
                progress.advance(info.size.into())?;
                Ok(Some(Loaded::unread(info)))
            }
            Self::Stored(blocks, needs) => {
                blocks.next().map(|raw| Loaded::new(raw?, *needs)).transpose()
            }
        }
    }
}
