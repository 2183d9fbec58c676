//! Looking for a block's record in an undo file.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;

use super::UndoPlace;
use crate::{
    BlockHash, Error, Magic, Options, Result, StoreEntry,
    read::{DataFile, fetch_one},
    scan::{FRAME_SIZE, UndoRecord, scan_undo},
    sha256d,
    source::{OpenFiles, XorKey},
};

/// The payloads of a block that spends nothing: a count, and on Namecoin two more.
const EMPTY_PAYLOADS: [&[u8]; 2] = [&[0], &[0, 0, 0]];

/// Searching a file may hash so many bytes of records, and so many more for each that the file has.
/// A node writes in order, which takes one try for each block.
const EFFORT_PER_FILE: u64 = 4 << 30;
const EFFORT_PER_BYTE: u64 = 16;
/// What a try costs, however small the record.
const EFFORT_PER_TRY: u64 = 128;

pub(super) struct UndoFile {
    pub data: DataFile,
    /// Those with an empty payload, by checksum. Early files hold 100,000 of them.
    empty: Vec<UndoRecord>,
    /// The others, by transaction count and then in stored order.
    records: Vec<UndoRecord>,
    effort_left: AtomicU64,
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
        let size: u64 = scan.records.iter().map(UndoRecord::stored_size).sum();
        let mut empty = scan.records;
        let spends = |record: &mut UndoRecord| record.transaction_count > 1 || record.size > 3;
        let mut records: Vec<_> = empty.extract_if(.., spends).collect();
        empty.sort_unstable_by_key(|record| u64::from_be_bytes(record.checksum));
        records.sort_by_key(|record| record.transaction_count);
        Ok(Self {
            data: DataFile { entry: entry.clone(), key: scan.key, undo: None },
            empty,
            records,
            effort_left: AtomicU64::new(EFFORT_PER_FILE + EFFORT_PER_BYTE * size),
        })
    }

    /// Every record, in no useful order.
    pub fn all_records(&self) -> impl Iterator<Item = &UndoRecord> {
        self.empty.iter().chain(&self.records)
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

    /// As [`matches`](Self::matches), but gives up after some candidates.
    pub fn latest_matches<'a>(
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
            let keep = |bytes| Ok(self.try_record(&bytes, parent)?.then_some((*record, bytes)));
            bytes.and_then(keep).transpose()
        })
    }

    /// Whether a record is that of a child of `parent`. Fails once the file has been searched for
    /// too long: every block against every record would take hours.
    pub fn try_record(&self, record: &Bytes, parent: BlockHash) -> Result<bool> {
        let effort = EFFORT_PER_TRY + record.len() as u64;
        match self.effort_left.try_update(Relaxed, Relaxed, |left| left.checked_sub(effort)) {
            Ok(_) => Ok(checksum_holds(record, parent)),
            Err(_) => Err(Error::BadSource {
                path: self.data.entry.path.clone(),
                cause: "too many of its records are out of order or belong to other blocks; \
                        read the block files without it"
                    .into(),
            }),
        }
    }
}

pub(super) fn payload(record: &Bytes) -> Bytes {
    record.slice(FRAME_SIZE as usize..record.len() - UndoRecord::CHECKSUM_SIZE as usize)
}

pub(super) fn checksum_holds(record: &[u8], parent: BlockHash) -> bool {
    let stored = record[FRAME_SIZE as usize..].split_last_chunk();
    stored.is_some_and(|(payload, checksum)| sha256d(&[parent.as_bytes(), payload]) == *checksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_ends_with_its_effort() {
        let entry = StoreEntry { path: "rev".into(), is_dir: false, size: 0, version: None };
        let record = Bytes::from(vec![0; 72]);
        let file = UndoFile {
            data: DataFile { entry, key: XorKey::default(), undo: None },
            empty: Vec::new(),
            records: Vec::new(),
            effort_left: AtomicU64::new(2 * (EFFORT_PER_TRY + 72)),
        };
        assert!(!file.try_record(&record, BlockHash::ZERO).unwrap());
        assert!(!file.try_record(&record, BlockHash::ZERO).unwrap());
        let message = file.try_record(&record, BlockHash::ZERO).unwrap_err().to_string();
        assert!(message.starts_with("rev: too many of its records"), "{message}");
    }
}
