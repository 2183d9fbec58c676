//! What the undo files of a plan say about its blocks.

use std::{collections::HashSet, sync::OnceLock};

use bytes::Bytes;

use super::{UndoFile, UndoPlace, checksum_holds, payload};
use crate::{
    Block, BlockHash, BlockUndo, Error, Options, Result,
    plan::Plan,
    read::{DataFile, fetch_one},
    scan::{UndoRecord, format_of},
    source::OpenFiles,
};

/// The undo files that have been scanned so far, by the position of their block file. They borrow
/// nothing, and so last while a plan changes.
pub(crate) struct UndoScans(Vec<OnceLock<UndoFile>>);

impl UndoScans {
    pub fn new(plan: &Plan) -> Self {
        Self(plan.files.iter().map(|_| OnceLock::new()).collect())
    }

    pub fn of<'a>(
        &'a self,
        plan: &'a Plan,
        open: &'a OpenFiles,
        options: &'a Options,
    ) -> UndoFiles<'a> {
        UndoFiles { plan, open, options, scans: &self.0 }
    }

    pub(super) fn into_data_files(self) -> Vec<Option<DataFile>> {
        self.0.into_iter().map(|slot| Some(slot.into_inner()?.data)).collect()
    }
}

/// The undo files of a plan, each scanned when it is first needed.
pub(crate) struct UndoFiles<'a> {
    pub(super) plan: &'a Plan,
    pub(super) open: &'a OpenFiles,
    pub(super) options: &'a Options,
    scans: &'a [OnceLock<UndoFile>],
}

impl UndoFiles<'_> {
    /// Whether a block has an undo record, or lacks the file that would show that it has none.
    /// Of the records that could be its own, only so many of the `latest` are tried.
    pub fn was_connected(&self, id: u32, latest: usize) -> Result<bool> {
        let record = self.plan.record(id);
        if record.parent == BlockHash::ZERO {
            return Ok(true);
        }
        // Only the shape tells a block's record from its sibling's.
        let needs_shape = record.transaction_count > 1 && self.plan.tree.has_sibling(id);
        let block = if needs_shape { self.block(id)? } else { None };
        for index in self.files_holding(id) {
            let Some(file) = self.get(index)? else { return Ok(true) };
            let count = record.transaction_count;
            for found in file.latest_matches(record.parent, count, latest, self.open, self.options)
            {
                let undo = BlockUndo::parse(payload(&found?.1), self.plan.network_of(id)).ok();
                if undo.zip(block.as_ref()).is_none_or(|(undo, block)| undo.fits(block)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the last record of a block's undo file is finished, could be the block's by its size,
    /// and passes no stored block's checksum. It is then the block's own, damaged.
    pub fn has_damaged_record(&self, id: u32) -> Result<bool> {
        let own = self.plan.record(id);
        let Some(file) = self.get(own.file)? else { return Ok(false) };
        let last = file.all_records().max_by_key(|record| record.offset);
        let count =
            |record: &UndoRecord| if record.size > 3 { record.transaction_count } else { 1 };
        let Some(last) = last.filter(|last| count(last) == own.transaction_count) else {
            return Ok(false);
        };
        let bytes = fetch_one(UndoPlace::new(0, last).extent(&file.data), self.open, self.options)?;
        let mut stored_end = [bytes[bytes.len() - 1]];
        file.data.key.apply(last.offset + last.stored_size() - 1, &mut stored_end);
        // A damaged block has no count.
        let mut blocks = self.plan.file_of(id).records.clone().map(|id| self.plan.record(id));
        let is_claimed = blocks.any(|block| {
            [0, own.transaction_count].contains(&block.transaction_count)
                && checksum_holds(&bytes, block.parent)
        });
        Ok(stored_end != [0] && !is_claimed)
    }

    /// The number of different records in the undo file of the block file at a position.
    pub fn record_count(&self, index: u32) -> Result<Option<usize>> {
        let count = |file: &UndoFile| {
            let checksums = file.all_records().map(|record| record.checksum);
            checksums.collect::<HashSet<_>>().len()
        };
        Ok(self.get(index)?.map(count))
    }

    /// The files that hold a copy of a block. The node wrote undo for only one of them.
    pub(super) fn files_holding(&self, id: u32) -> impl Iterator<Item = u32> {
        let copies = self.plan.tree.copies.get(&id).into_iter().flatten().copied();
        [id].into_iter().chain(copies).map(|id| self.plan.record(id).file)
    }

    /// The undo file of the block file at a position.
    pub(super) fn get(&self, index: u32) -> Result<Option<&UndoFile>> {
        let (file, slot) = (&self.plan.files[index as usize], &self.scans[index as usize]);
        if let (Some(entry), None) = (&file.source.undo, slot.get()) {
            // A file without blocks shows no magic of its own.
            let read = self.plan.networks.iter().map(|&(magic, _)| magic);
            let magics = if file.magics.is_empty() { read.collect() } else { file.magics.clone() };
            match UndoFile::scan(entry, file.source.key, &magics, self.open, self.options) {
                Ok(scanned) => drop(slot.set(scanned)),
                Err(Error::BadSource { .. }) if self.options.lenient => {}
                Err(error) => return Err(error),
            }
        }
        Ok(slot.get())
    }

    /// `None` if the block is damaged or too large, which reading it will report.
    pub(super) fn block(&self, id: u32) -> Result<Option<Block<Bytes>>> {
        if self.plan.record(id).transaction_count == 0
            || self.plan.oversize(id, self.options).is_some()
        {
            return Ok(None);
        }
        let bytes = self.plan.read_block(id, self.open, self.options)?;
        Ok(Block::parse(bytes, format_of(self.plan.network_of(id))).ok())
    }
}
