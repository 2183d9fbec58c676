//! Looking for a block's record in an undo file.

use std::{collections::HashSet, sync::OnceLock};

use bytes::Bytes;

use super::UndoPlace;
use crate::{
    Block, BlockHash, BlockUndo, Error, Magic, Options, Result, StoreEntry,
    plan::Plan,
    read::{DataFile, fetch_one},
    scan::{FRAME_SIZE, UndoRecord, format_of, scan_undo},
    sha256d,
    source::{OpenFiles, XorKey},
};

/// The payloads of a block that spends nothing: a count, and on Namecoin two more.
const EMPTY_PAYLOADS: [&[u8]; 2] = [&[0], &[0, 0, 0]];

pub(super) struct UndoFile {
    pub data: DataFile,
    /// Those with an empty payload, by checksum. Early files hold 100,000 of them.
    empty: Vec<UndoRecord>,
    /// The others, by transaction count and then in stored order.
    records: Vec<UndoRecord>,
}

impl UndoFile {
    pub fn scan(
        entry: &StoreEntry,
        key: Option<XorKey>,
        magics: &[Magic],
        open: &OpenFiles,
        options: &Options,
    ) -> Result<Self> {
        let scan = scan_undo(entry, key, magics, open, options)?;
        let mut empty = scan.records;
        let spends = |record: &mut UndoRecord| record.transaction_count > 1 || record.size > 3;
        let mut records: Vec<_> = empty.extract_if(.., spends).collect();
        empty.sort_unstable_by_key(|record| u64::from_be_bytes(record.checksum));
        records.sort_by_key(|record| record.transaction_count);
        Ok(Self {
            data: DataFile { entry: entry.clone(), key: scan.key, undo: None },
            empty,
            records,
        })
    }

    /// The records with a payload, of blocks with this many transactions.
    pub fn with_count(&self, transaction_count: u32) -> &[UndoRecord] {
        let start =
            self.records.partition_point(|record| record.transaction_count < transaction_count);
        let end =
            self.records.partition_point(|record| record.transaction_count <= transaction_count);
        &self.records[start..end]
    }

    pub fn empty_record(&self, parent: BlockHash) -> Option<&UndoRecord> {
        EMPTY_PAYLOADS.into_iter().find_map(|payload| {
            let checksum = sha256d(&[parent.as_bytes(), payload]);
            let at = self.empty.binary_search_by(|record| record.checksum[..].cmp(&checksum[..8]));
            Some(&self.empty[at.ok()?])
        })
    }

    /// The records, latest first, that a child of `parent` with this many transactions can have.
    pub fn matches<'a>(
        &'a self,
        parent: BlockHash,
        transaction_count: u32,
        open: &'a OpenFiles,
        options: &'a Options,
    ) -> impl Iterator<Item = Result<(UndoRecord, Bytes)>> + 'a {
        self.latest_matches(parent, transaction_count, usize::MAX, open, options)
    }

    fn latest_matches<'a>(
        &'a self,
        parent: BlockHash,
        transaction_count: u32,
        most_tries: usize,
        open: &'a OpenFiles,
        options: &'a Options,
    ) -> impl Iterator<Item = Result<(UndoRecord, Bytes)>> + 'a {
        let empty = (transaction_count == 1).then(|| self.empty_record(parent)).flatten();
        let candidates = empty.into_iter().chain(self.with_count(transaction_count).iter().rev());
        candidates.take(most_tries).filter_map(move |record| {
            let extent = UndoPlace::new(0, record).extent(&self.data);
            let bytes = options.progress.check().and_then(|()| fetch_one(extent, open, options));
            bytes
                .map(|bytes| checksum_holds(&bytes, parent).then_some((*record, bytes)))
                .transpose()
        })
    }
}

pub(super) fn payload(record: &Bytes) -> Bytes {
    record.slice(FRAME_SIZE as usize..record.len() - UndoRecord::CHECKSUM_SIZE as usize)
}

pub(super) fn checksum_holds(record: &[u8], parent: BlockHash) -> bool {
    let stored = record[FRAME_SIZE as usize..].split_last_chunk();
    stored.is_some_and(|(payload, checksum)| sha256d(&[parent.as_bytes(), payload]) == *checksum)
}

/// The undo files of a plan, each scanned when it is first needed.
pub(crate) struct UndoFiles<'a> {
    pub(super) plan: &'a Plan,
    pub(super) open: &'a OpenFiles,
    pub(super) options: &'a Options,
    files: Vec<OnceLock<UndoFile>>,
}

impl<'a> UndoFiles<'a> {
    pub fn new(plan: &'a Plan, open: &'a OpenFiles, options: &'a Options) -> Self {
        Self { plan, open, options, files: plan.files.iter().map(|_| OnceLock::new()).collect() }
    }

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
        let last = file.empty.iter().chain(&file.records).max_by_key(|record| record.offset);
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
            let checksums = file.empty.iter().chain(&file.records).map(|record| record.checksum);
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
        let (file, slot) = (&self.plan.files[index as usize], &self.files[index as usize]);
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

    pub(super) fn into_data_files(self) -> Vec<Option<DataFile>> {
        self.files.into_iter().map(|slot| Some(slot.into_inner()?.data)).collect()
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
