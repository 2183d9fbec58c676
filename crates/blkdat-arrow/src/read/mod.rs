//! From splits to batches.

mod batcher;
mod pass;
mod reader;
mod unstored;

use std::ops::AddAssign;

use arrow_array::RecordBatch;
use batcher::Batcher;
use blkdat::Split;
use pass::Pass;
pub use reader::TableReader;
use serde::{Deserialize, Serialize};
pub use unstored::Unstored;

use crate::{Projection, Result};

/// What a read met on its way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// The blocks that were read.
    pub blocks: u64,
    /// The inputs, coinbases aside, whose spent output is unknown; 0 if no column needs any.
    pub unknown_spent_outputs: u64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.unknown_spent_outputs += other.unknown_spent_outputs;
    }
}

/// Builds several tables in one pass over a split, on the calling thread. Each block is read,
/// decoded and hashed once.
///
/// `sink` gets each batch with the position of its projection. Each table's batches are in order.
/// As with [`Projection::read_split`], the split must bring the spent outputs that are needed.
pub fn build_batches(
    projections: &[Projection],
    split: &Split,
    sink: impl FnMut(usize, RecordBatch) -> Result<()>,
) -> Result<Stats> {
    build_batches_by_block(projections, split, sink).map(|(stats, _)| stats)
}

/// What a read met in one block. The counts are 0 if no column needs them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockStats {
    pub inputs: u32,
    pub outputs: u32,
    pub unknown_spent_outputs: u32,
}

/// As [`build_batches`], and also tells of each block.
pub(crate) fn build_batches_by_block(
    projections: &[Projection],
    split: &Split,
    mut sink: impl FnMut(usize, RecordBatch) -> Result<()>,
) -> Result<(Stats, Vec<BlockStats>)> {
    let mut pass = Pass::new(projections.iter().map(Batcher::new).collect(), split)?;
    while let Some((table, batch)) = pass.next_batch()? {
        sink(table, batch)?;
    }
    Ok((pass.take_stats(), pass.into_block_stats()))
}
