//! The header pass: finds the records of one file, and the junk between them.

mod blocks;
mod cache;
mod diagnosis;
mod task;
mod undo;
mod window;

use serde::{Deserialize, Serialize};
pub use task::ScanTask;
pub(crate) use task::{scan_blocks, scan_undo};
pub(crate) use undo::{UndoRecord, UndoScan};

use crate::{Block, BlockHash, Damage, Format, Magic, Network, Options, source::XorKey};

/// A magic and a length.
pub(crate) const FRAME_SIZE: u64 = 8;
/// A frame, a header and a transaction count.
pub(crate) const SMALLEST_RECORD: u64 = FRAME_SIZE + 81;

/// What a file of blocks holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FileScan {
    /// The key that decodes this file.
    pub key: XorKey,
    /// In stored order, the damaged ones too.
    pub records: Vec<Record>,
    pub junk: Vec<Junk>,
    /// The first four bytes, whether a known magic or not.
    pub first_magic: Option<Magic>,
    /// Why the file, or its end, cannot be read at all, and from which offset.
    pub fault: Option<(u64, String)>,
}

impl FileScan {
    /// The magics of the sound records, in order of first appearance.
    pub fn magics(&self) -> Vec<Magic> {
        let mut magics = Vec::new();
        for record in self.records.iter().filter(|record| record.state != RecordState::Damaged) {
            if !magics.contains(&record.magic) {
                magics.push(record.magic);
            }
        }
        magics
    }
}

/// A stored block, as far as its header and first input describe it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub hash: BlockHash,
    pub parent: BlockHash,
    /// The position of the file in the source; set when scans are put together.
    #[serde(skip)]
    pub file: u32,
    pub offset: u64,
    /// Of the block, without its frame.
    pub size: u32,
    pub magic: Magic,
    pub time: u32,
    pub bits: u32,
    /// By BIP34; 0 if there is no claim.
    pub claimed_height: u32,
    pub transaction_count: u32,
    pub state: RecordState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum RecordState {
    Sound,
    /// Sound, but for a hash that is above the target.
    LacksWork,
    /// The 80 bytes where junk would have a header. They mean something if a block builds on them.
    Damaged,
}

/// Bytes that are no sound record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Junk {
    pub offset: u64,
    pub size: u64,
    pub kind: JunkKind,
    /// Whether no sound record follows in the file.
    pub is_tail: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum JunkKind {
    Zeros,
    Bytes,
    /// A frame whose block is not sound, and why.
    Record(String),
}

/// All that a scan depends on, besides the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// The network that the user named or the genesis block showed.
    pub network: Option<Network>,
    pub magics: Vec<Magic>,
    pub max_block_size: Option<u64>,
    /// Check every block, not only the suspect ones.
    pub thorough: bool,
}

impl Rules {
    pub fn new(options: &Options) -> Self {
        Self {
            network: options.network,
            magics: options.magic.clone(),
            max_block_size: options.max_block_size,
            thorough: options.lenient,
        }
    }

    pub fn network_of(&self, magic: Magic) -> Option<Network> {
        let usual = Network::from_magic(magic);
        let applies =
            |named: &Network| named.magic() == magic || usual.is_none() || self.magics == [magic];
        self.network.filter(applies).or(usual)
    }

    pub fn known_magics(&self) -> Vec<Magic> {
        self.magics.iter().copied().chain(Network::ALL.map(Network::magic)).collect()
    }
}

/// The format of a network's blocks; an unknown network has Bitcoin's.
pub(crate) fn format_of(network: Option<Network>) -> Format {
    network.map(Network::format).unwrap_or_default()
}

/// The largest block of a network; an unknown network has Bitcoin's limit.
pub(crate) fn size_limit_of(network: Option<Network>) -> u64 {
    network.unwrap_or(Network::Bitcoin).max_block_size().into()
}

/// Checks that a block is whole, by its own hashes.
pub(crate) fn check_block(bytes: &[u8], format: Format) -> Result<(), Damage> {
    let block = Block::parse(bytes, format)?;
    block.txids()?;
    if block.witness_commitment().is_some() {
        block.check_witnesses()?;
    }
    Ok(())
}
