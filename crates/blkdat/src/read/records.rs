//! Records that share the buffer they were read into, so that they can be kept or sent to another
//! thread without copying. A kept record keeps that whole buffer alive.

use std::{fmt, ops::Deref};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{DataFile, SourceFile, Split, split::Entry};
use crate::{
    Block, BlockHash, Damage, Error, Header, Location, Magic, Network, Result, Spends, Transaction,
    Txid,
    scan::{FRAME_SIZE, format_of},
    undo,
    view::Layout,
};

/// What the plan knows of a block without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BlockInfo {
    /// The block's hash.
    pub hash: BlockHash,
    /// `None` if neither links nor BIP34 give it.
    pub height: Option<u32>,
    /// False only for the stale and repeated records that `all_blocks` adds.
    pub in_best_chain: bool,
    /// The magic of its record.
    pub magic: Magic,
    /// `None` if the magic is unknown.
    pub network: Option<Network>,
    /// Where its record starts in its file, at the magic.
    pub offset: u64,
    /// Its length, without the magic and length of its record.
    pub size: u32,
    /// The time in its header.
    pub time: u32,
    /// The number of its transactions.
    pub transaction_count: u32,
    /// The median time of this block and the ten before it; `None` if one of them is absent.
    pub median_time: Option<u32>,
    /// The work of the chain up to here; `None` if an ancestor is absent.
    pub chainwork: Option<u128>,
}

impl BlockInfo {
    /// What a block that is not from a file tells by itself. Its place in the chain is unknown.
    pub fn of(block: &Block<Bytes>, network: Network) -> Self {
        Self {
            hash: block.header().hash(),
            height: None,
            in_best_chain: true,
            magic: network.magic(),
            network: Some(network),
            offset: 0,
            size: block.size() as u32,
            time: block.header().time(),
            transaction_count: block.transaction_count() as u32,
            median_time: None,
            chainwork: None,
        }
    }
}

/// A block as it is stored, without obfuscation or compression.
#[derive(Clone)]
pub struct RawBlock {
    split: Split,
    position: usize,
    record: Bytes,
    undo_record: Option<Bytes>,
}

impl RawBlock {
    pub(super) fn new(
        split: Split,
        position: usize,
        record: Bytes,
        undo_record: Option<Bytes>,
    ) -> Result<Self> {
        let block = Self { split, position, record, undo_record };
        let BlockInfo { magic, size, hash, .. } = *block.info();
        let is_as_planned = block.record[..4] == magic.0
            && block.record[4..8] == size.to_le_bytes()
            && block.header().hash() == hash;
        if is_as_planned { Ok(block) } else { Err(Error::Changed { location: block.location() }) }
    }

    /// What the plan knows of the block.
    pub fn info(&self) -> &BlockInfo {
        &self.entry().info
    }

    /// The header.
    pub fn header(&self) -> Header<'_> {
        let header = self.record[FRAME_SIZE as usize..].first_chunk();
        Header::new(header.expect("a scan takes no shorter record"))
    }

    /// The block's bytes.
    pub fn data(&self) -> Bytes {
        self.record.slice(FRAME_SIZE as usize..)
    }

    /// The block's bytes after its magic and length, as hadoopcryptoledger gives a raw block.
    pub fn record(&self) -> &Bytes {
        &self.record
    }

    /// hadoopcryptoledger's key: see [`Header::key`].
    pub fn key(&self) -> [u8; 64] {
        self.header().key()
    }

    /// The path or URL of the block's file.
    pub fn file(&self) -> &str {
        &self.split.0.contents.files[self.entry().file as usize].entry.path
    }

    /// The block's file, offset and height.
    pub fn location(&self) -> Location {
        Location {
            file: self.file().into(),
            offset: self.info().offset,
            height: self.info().height,
        }
    }

    /// Where [`data`](Self::data) starts, for [`Excerpts`](crate::Excerpts).
    pub fn place(&self) -> (SourceFile, u64) {
        let file = &self.split.0.contents.files[self.entry().file as usize];
        (SourceFile::of(file), self.info().offset + FRAME_SIZE)
    }

    /// The undo file beside the block's file, if there is one.
    pub fn undo_file(&self) -> Option<&str> {
        self.split.0.contents.files[self.entry().file as usize].undo.as_deref()
    }

    /// Whether the block was paired with an undo record that the node wrote.
    pub fn has_undo_record(&self) -> bool {
        self.undo_record.is_some()
    }

    /// Parses the block.
    pub fn decode(self) -> Result<BlockRecord> {
        match Block::parse(self.data(), format_of(self.info().network)) {
            Ok(block) => Ok(BlockRecord { raw: self, block }),
            Err(error) => Err(self.damaged(error)),
        }
    }

    fn damaged(&self, cause: impl Into<Damage>) -> Error {
        Error::Damaged { location: self.location(), cause: cause.into() }
    }

    fn entry(&self) -> &Entry {
        &self.split.0.contents.entries[self.position]
    }
}

/// A parsed block with its place in the chain. It has all the methods of [`Block`].
#[derive(Clone)]
pub struct BlockRecord {
    raw: RawBlock,
    block: Block<Bytes>,
}

impl BlockRecord {
    /// What the plan knows of the block.
    pub fn info(&self) -> &BlockInfo {
        self.raw.info()
    }

    /// The block's hash, which the plan has computed already.
    pub fn hash(&self) -> BlockHash {
        self.info().hash
    }

    /// `None` if neither links nor BIP34 give it.
    pub fn height(&self) -> Option<u32> {
        self.info().height
    }

    /// hadoopcryptoledger's key: see [`Header::key`].
    pub fn key(&self) -> [u8; 64] {
        self.raw.key()
    }

    /// The stored record.
    pub fn raw(&self) -> &RawBlock {
        &self.raw
    }

    /// As [`Block::txids`], with the file and offset in the error.
    pub fn txids(&self) -> Result<Vec<Txid>> {
        self.block.txids().map_err(|error| self.raw.damaged(error))
    }

    /// The outputs that the block's inputs spend. They are known only in a chain that was given
    /// [`with_undo`](crate::Chain::with_undo). Each call checks and parses the undo record.
    pub fn spends(&self) -> Result<Spends<'_>> {
        Ok(self.spends_with_place()?.0)
    }

    /// As [`spends`](Self::spends), with where the payload of their [`record`](Spends::record)
    /// starts, if a node wrote it.
    pub fn spends_and_place(&self) -> Result<(Spends<'_>, Option<(SourceFile, u64)>)> {
        let (spends, place) = self.spends_with_place()?;
        Ok((spends, place.map(|(file, offset)| (SourceFile::of(file), offset + FRAME_SIZE))))
    }

    fn spends_with_place(&self) -> Result<(Spends<'_>, Option<(&DataFile, u64)>)> {
        let (shared, mut found) = (&self.raw.split.0, None);
        let stored = self.raw.entry().undo.zip(self.raw.undo_record.clone());
        let undo = match (stored, &shared.derived) {
            (Some((place, record)), _) => {
                let file = &shared.contents.files[place.file as usize];
                let options = &shared.contents.options;
                let (undo, offset) =
                    undo::confirm(self, file, place, record, &shared.open, options)?;
                found = Some((file, offset));
                Some(undo)
            }
            (None, Some(derived)) if self.transaction_count() > 1 => derived.undo_of(self)?,
            (None, _) => None,
        };
        Ok((Spends::new(self, undo), found))
    }

    /// The transaction at a position, as a record that can outlive this one.
    pub fn transaction_record(&self, index: usize) -> Option<TransactionRecord> {
        let transaction = self.transaction(index)?;
        Some(TransactionRecord {
            bytes: self.raw.record.slice_ref(transaction.as_bytes()),
            layout: transaction.layout(),
            block_hash: self.hash(),
            height: self.height(),
            time: self.info().time,
            network: self.info().network,
            index: index as u32,
        })
    }
}

impl Deref for BlockRecord {
    type Target = Block<Bytes>;

    fn deref(&self) -> &Block<Bytes> {
        &self.block
    }
}

/// A transaction with its place in the chain.
#[derive(Clone)]
#[non_exhaustive]
pub struct TransactionRecord {
    bytes: Bytes,
    layout: Layout,
    /// The hash of its block.
    pub block_hash: BlockHash,
    /// The height of its block, if known.
    pub height: Option<u32>,
    /// The time in the header of its block.
    pub time: u32,
    /// `None` if the magic is unknown.
    pub network: Option<Network>,
    /// Its position in its block; 0 for the coinbase.
    pub index: u32,
}

impl TransactionRecord {
    /// The transaction itself. This parses nothing.
    #[inline]
    pub fn view(&self) -> Transaction<'_> {
        Transaction::from_layout(&self.bytes, self.layout)
    }

    /// The transaction as stored.
    pub fn data(&self) -> &Bytes {
        &self.bytes
    }

    /// Computes hadoopcryptoledger's key: see [`Transaction::key`].
    pub fn key(&self) -> [u8; 32] {
        self.view().key()
    }
}

impl fmt::Debug for RawBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawBlock({} at {})", self.info().hash, self.location())
    }
}

impl fmt::Debug for BlockRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}", self.block, self.raw.location())
    }
}

impl fmt::Debug for TransactionRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {} of block {}", self.view(), self.index, self.block_hash)
    }
}
