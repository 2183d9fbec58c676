//! The rows of a block that came from elsewhere than a file, such as a node's RPC.

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use blkdat::{Block, BlockInfo, Spends, Txid};
use bytes::Bytes;

use super::batcher::Batcher;
use crate::{
    Projection, Result, Table,
    columns::{Needs, Source},
};

/// A block in memory, with what a chain would know about it.
#[derive(Debug, Clone)]
pub struct Unstored<'a> {
    /// Its place in the chain.
    pub info: &'a BlockInfo,
    /// The block.
    pub block: &'a Block<Bytes>,
    /// The id of each transaction.
    pub txids: &'a [Txid],
    /// The outputs that it spends.
    pub spends: Spends<'a>,
}

impl Unstored<'_> {
    /// The block's rows in one batch.
    ///
    /// # Panics
    ///
    /// For [`Table::RawBlocks`], which describes files, and if the fields are of different blocks.
    pub fn rows(&self, projection: &Projection) -> Result<RecordBatch> {
        assert_ne!(projection.table(), Table::RawBlocks, "the block is in no file");
        let wtxids = projection.needs().has(Needs::WTXIDS).then(|| self.block.wtxids());
        let source = Source::unstored(self, wtxids.as_deref().unwrap_or_default());
        let (mut batcher, mut batches, mut next) = (Batcher::new(projection), Vec::new(), Some(0));
        while let Some(row) = next {
            next = batcher.append(&source, row)?;
            batches.push(batcher.finish()?);
        }
        Ok(concat_batches(&projection.schema(), &batches)?)
    }
}
