//! What is remembered of each exported block. It tells exactly where a source leaves the export,
//! and which rows of a file belong to which block, whatever columns the file has.

use blkdat::{BlockHash, BlockInfo, HeightRanges, Magic};

use crate::Table;

const RECORD_SIZE: usize = 64;

/// A block of the export or of the source. The last four fields are set when it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Listed {
    pub hash: BlockHash,
    pub magic: Magic,
    pub height: Option<u32>,
    pub size: u32,
    pub in_best_chain: bool,
    pub has_median_time: bool,
    pub has_chainwork: bool,
    pub transactions: u32,
    pub inputs: u32,
    pub outputs: u32,
    pub unknown_spent_outputs: u32,
    pub had_undo_file: bool,
}

impl Listed {
    pub fn new(info: BlockInfo) -> Self {
        Self {
            hash: info.hash,
            magic: info.magic,
            height: info.height,
            size: info.size,
            in_best_chain: info.in_best_chain,
            has_median_time: info.median_time.is_some(),
            has_chainwork: info.chainwork.is_some(),
            transactions: info.transaction_count,
            inputs: 0,
            outputs: 0,
            unknown_spent_outputs: 0,
            had_undo_file: false,
        }
    }

    /// Where it stands in the best chain, if it does and that is known.
    pub fn place(&self) -> Option<(Magic, u32)> {
        Some((self.magic, self.height.filter(|_| self.in_best_chain)?))
    }

    fn encode(&self) -> impl Iterator<Item = u8> {
        let flags = [
            self.height.is_some(),
            self.in_best_chain,
            self.has_median_time,
            self.has_chainwork,
            self.had_undo_file,
        ];
        let words = [
            u32::from_le_bytes(self.magic.0),
            flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag)),
            self.height.unwrap_or(0),
            self.size,
            self.transactions,
            self.inputs,
            self.outputs,
            self.unknown_spent_outputs,
        ];
        (*self.hash.as_bytes()).into_iter().chain(words.into_iter().flat_map(u32::to_le_bytes))
    }

    fn decode(record: &[u8; RECORD_SIZE]) -> Self {
        let word = |index: usize| u32::from_le_bytes(record[32..].as_chunks().0[index]);
        let flag = |bit: u32| word(1) >> bit & 1 == 1;
        Self {
            hash: BlockHash::from_bytes(record.as_chunks().0[0]),
            magic: Magic(word(0).to_le_bytes()),
            height: flag(0).then(|| word(2)),
            size: word(3),
            in_best_chain: flag(1),
            has_median_time: flag(2),
            has_chainwork: flag(3),
            transactions: word(4),
            inputs: word(5),
            outputs: word(6),
            unknown_spent_outputs: word(7),
            had_undo_file: flag(4),
        }
    }
}

/// The rows that some blocks have in a table.
pub(super) fn rows(blocks: &[Listed], table: Table) -> u64 {
    let rows = |block: &Listed| match table {
        Table::Blocks | Table::RawBlocks => 1,
        Table::Transactions => block.transactions,
        Table::Inputs => block.inputs,
        Table::Outputs => block.outputs,
    };
    blocks.iter().map(|block| u64::from(rows(block))).sum()
}

/// The heights of the best chain that some blocks have.
pub(super) fn heights<'a>(blocks: impl IntoIterator<Item = &'a Listed>) -> HeightRanges {
    blocks.into_iter().filter_map(|block| Some(block.place()?.1)).collect()
}

pub(super) fn encode(blocks: &[Listed]) -> Vec<u8> {
    blocks.iter().flat_map(Listed::encode).collect()
}

pub(super) fn decode(bytes: &[u8]) -> impl Iterator<Item = Listed> {
    bytes.as_chunks().0.iter().map(Listed::decode)
}

/// The hash of a range, which is that of its encoded list.
pub(super) fn hash(encoded: &[u8]) -> String {
    const_hex::encode(blkdat::sha256d(&[encoded]))
}
