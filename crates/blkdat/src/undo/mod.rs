//! The node's undo files, which hold the outputs that each block spends.
//!
//! A record does not name its block. It lies in the file with the same number, and ends in a
//! checksum over the hash of the block's parent and its own payload.

mod file;
mod files;
mod pairing;
mod siblings;
mod spends;

use bytes::Bytes;
use file::{UndoFile, checksum_holds, payload};
pub(crate) use files::{UndoFiles, UndoScans};
pub(crate) use pairing::Pairing;
use serde::{Deserialize, Serialize};
pub use spends::Spends;

use crate::{
    BlockRecord, BlockUndo, Error, Location, Options, Result,
    read::{DataFile, Extent},
    scan::UndoRecord,
    source::OpenFiles,
};

/// Undo records that were worked out from the blocks, for those that have none from the node.
pub trait DerivedUndo: Send + Sync {
    /// The record of a block that spends something, if one was derived.
    fn undo_of(&self, block: &BlockRecord) -> Result<Option<BlockUndo<Bytes>>>;
}

/// Where a block's undo record lies.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct UndoPlace {
    pub file: u32,
    pub offset: u64,
    pub size: u64,
}

impl UndoPlace {
    fn new(file: u32, record: &UndoRecord) -> Self {
        Self { file, offset: record.offset, size: record.stored_size() }
    }

    pub fn extent(self, file: &DataFile) -> Extent<'_> {
        Extent { file, offset: self.offset, size: self.size }
    }
}

/// Checks and parses the record that a block was paired with. Pairing goes by order where it can,
/// so after a mismatch the file is searched before the record is called damaged. Also gives the
/// offset of the record that it took.
pub(crate) fn confirm(
    block: &BlockRecord,
    file: &DataFile,
    place: UndoPlace,
    mut record: Bytes,
    open: &OpenFiles,
    options: &Options,
) -> Result<(BlockUndo<Bytes>, u64)> {
    let damaged = |cause: String| {
        let location = Location {
            file: file.entry.path.clone(),
            offset: place.offset,
            height: block.height(),
        };
        Error::DamagedUndo { location, cause }
    };
    let (parent, info) = (block.header().previous_block_hash(), block.info());
    let mut offset = place.offset;
    if !checksum_holds(&record, parent) {
        let file = UndoFile::scan(&file.entry, Some(file.key), &[info.magic], open, options)?;
        let found =
            file.matches(parent, info.transaction_count, open, options).next().transpose()?;
        (UndoRecord { offset, .. }, record) =
            found.ok_or_else(|| damaged("its checksum does not hold".into()))?;
    }
    match BlockUndo::parse(payload(&record), info.network) {
        Ok(undo) if undo.fits(block) => Ok((undo, offset)),
        Ok(_) => Err(damaged("it does not have one coin for each input of the block".into())),
        Err(error) => Err(damaged(format!("it has {error}; is the network option right?"))),
    }
}
