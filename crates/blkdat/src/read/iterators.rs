//! The three record formats as iterators. Each ends after its first error.

use std::{iter::FusedIterator, vec};

use bytes::Bytes;

use super::{BlockRecord, Extent, RawBlock, Split, TransactionRecord, fetch, split::Entry};
use crate::{Result, scan::FRAME_SIZE};

/// Blocks as they are stored, never decoded.
pub struct RawBlocks {
    splits: Box<dyn Iterator<Item = Split> + Send>,
    /// The split being read, and the position of its next block.
    current: Option<(Split, usize)>,
    records: vec::IntoIter<Bytes>,
    undo_records: vec::IntoIter<Bytes>,
}

impl RawBlocks {
    pub(crate) fn new(splits: impl Iterator<Item = Split> + Send + 'static) -> Self {
        let (records, undo_records) = Default::default();
        Self { splits: Box::new(splits), current: None, records, undo_records }
    }

    fn stop(&mut self) {
        *self = Self::new(std::iter::empty());
    }

    fn try_next(&mut self) -> Result<Option<RawBlock>> {
        loop {
            let Some((split, position)) = &mut self.current else {
                let Some(split) = self.splits.next() else { return Ok(None) };
                self.current = Some((split, 0));
                continue;
            };
            let Some(entry) = split.0.contents.entries.get(*position) else {
                self.current = None;
                continue;
            };
            if let Some(record) = self.records.next() {
                let undo = entry.undo.and_then(|_| self.undo_records.next());
                *position += 1;
                return RawBlock::new(split.clone(), *position - 1, record, undo).map(Some);
            }
            let (records, undo_records) = read_batch(split, *position)?;
            (self.records, self.undo_records) = (records.into_iter(), undo_records.into_iter());
        }
    }
}

/// The records and undo records of the next blocks: as many as fit the buffer, and at least one.
fn read_batch(split: &Split, position: usize) -> Result<(Vec<Bytes>, Vec<Bytes>)> {
    let (contents, open, options) = (&split.0.contents, &split.0.open, split.options());
    let file = |position: u32| &contents.files[position as usize];
    let entries = &contents.entries[position..];
    let buffer_size = match options.buffer_size {
        Some(size) => size,
        None => open.get(&file(entries[0].file).entry, options)?.file.read_sizes().buffer,
    };
    let (mut count, mut size) = (0, 0);
    for entry in entries {
        if count > 0 && size + u64::from(entry.info.size) > buffer_size {
            break;
        }
        (count, size) = (count + 1, size + u64::from(entry.info.size));
    }
    options.progress.advance(size)?;

    let record = |entry: &Entry| Extent {
        file: file(entry.file),
        offset: entry.info.offset,
        size: FRAME_SIZE + u64::from(entry.info.size),
    };
    let undo_record = |entry: &Entry| entry.undo.map(|place| place.extent(file(place.file)));
    let records: Vec<_> = entries[..count].iter().map(record).collect();
    let undo_records: Vec<_> = entries[..count].iter().filter_map(undo_record).collect();
    Ok((fetch(&records, open, options)?, fetch(&undo_records, open, options)?))
}

impl Iterator for RawBlocks {
    type Item = Result<RawBlock>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().inspect_err(|_| self.stop()).transpose()
    }
}

/// Parsed blocks.
pub struct Blocks(RawBlocks);

impl Blocks {
    pub(crate) fn new(raw: RawBlocks) -> Self {
        Self(raw)
    }
}

impl Iterator for Blocks {
    type Item = Result<BlockRecord>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.next()?.and_then(RawBlock::decode).inspect_err(|_| self.0.stop()))
    }
}

/// The transactions of one block after the other.
pub struct Transactions {
    blocks: Blocks,
    /// The block being read, and the position of its next transaction.
    current: Option<(BlockRecord, usize)>,
}

impl Transactions {
    pub(crate) fn new(blocks: Blocks) -> Self {
        Self { blocks, current: None }
    }
}

impl Iterator for Transactions {
    type Item = Result<TransactionRecord>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((block, index)) = &mut self.current
                && let Some(record) = block.transaction_record(*index)
            {
                *index += 1;
                return Some(Ok(record));
            }
            // Letting go of the block first frees its buffer for the next.
            self.current = None;
            match self.blocks.next()? {
                Ok(block) => self.current = Some((block, 0)),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl FusedIterator for RawBlocks {}
impl FusedIterator for Blocks {}
impl FusedIterator for Transactions {}
