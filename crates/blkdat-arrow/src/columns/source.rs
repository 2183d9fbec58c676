//! A block with what its columns need of it, and no more.

use blkdat::{
    Block, BlockInfo, BlockRecord, Header, RawBlock, Script, Spends, Transaction, Txid, Wtxid,
};
use bytes::Bytes;

use super::Column;
use crate::{Result, Unstored};

/// The work that a column asks for. Each constant includes what it builds on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Needs(u8);

impl Needs {
    pub const PLAN: Self = Self(0);
    pub const BYTES: Self = Self(1);
    pub const DECODING: Self = Self::BYTES.and(Self(2));
    pub const TXIDS: Self = Self::DECODING.and(Self(4));
    pub const WTXIDS: Self = Self::TXIDS.and(Self(8));
    pub const WITNESSES: Self = Self::DECODING.and(Self(16));
    pub const SPENDS: Self = Self::DECODING.and(Self(32));
    pub const SPENT_SCRIPTS: Self = Self::SPENDS.and(Self(64));

    pub fn of(columns: &[Column]) -> Self {
        columns.iter().map(Column::all_needs).fold(Self::PLAN, Self::and)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.and(other) == self
    }
}

const DECLARED: &str = "each column declares what it needs";

/// The part of a [`Source`] that borrows nothing, and so can wait for the next batch.
pub(crate) struct Loaded {
    needs: Needs,
    info: BlockInfo,
    stored: Stored,
    txids: Vec<Txid>,
    wtxids: Vec<Wtxid>,
}

enum Stored {
    Unread,
    Raw(RawBlock),
    Decoded(BlockRecord),
}

impl Loaded {
    /// For [`Needs::PLAN`].
    pub fn unread(info: BlockInfo) -> Self {
        let (txids, wtxids) = Default::default();
        Self { needs: Needs::PLAN, info, stored: Stored::Unread, txids, wtxids }
    }

    pub fn new(raw: RawBlock, needs: Needs) -> Result<Self> {
        let mut loaded = Self { needs, ..Self::unread(*raw.info()) };
        if !needs.has(Needs::DECODING) {
            return Ok(Self { stored: Stored::Raw(raw), ..loaded });
        }
        let block = raw.decode()?;
        if needs.has(Needs::TXIDS) {
            loaded.txids = block.txids()?;
        }
        if needs.has(Needs::WTXIDS) {
            loaded.wtxids = block.wtxids_from(&loaded.txids);
        }
        Ok(Self { stored: Stored::Decoded(block), ..loaded })
    }

    pub fn source(&self) -> Result<Source<'_>> {
        let (raw, block) = match &self.stored {
            Stored::Unread => (None, None),
            Stored::Raw(raw) => (Some(raw), None),
            Stored::Decoded(block) => (Some(block.raw()), Some(block)),
        };
        let spending = block.filter(|_| self.needs.has(Needs::SPENDS));
        let spends = spending.map(BlockRecord::spends).transpose()?;
        Ok(Source {
            info: &self.info,
            raw,
            block: block.map(|record| &**record),
            txids: &self.txids,
            wtxids: &self.wtxids,
            spends,
        })
    }
}

/// What cells are computed from.
pub(crate) struct Source<'a> {
    pub info: &'a BlockInfo,
    pub(super) txids: &'a [Txid],
    pub(super) wtxids: &'a [Wtxid],
    raw: Option<&'a RawBlock>,
    block: Option<&'a Block<Bytes>>,
    spends: Option<Spends<'a>>,
}

impl<'a> Source<'a> {
    /// For a block that is in no file.
    pub fn unstored(unstored: &Unstored<'a>, wtxids: &'a [Wtxid]) -> Self {
        let Unstored { info, block, txids, spends } = unstored.clone();
        Self { info, txids, wtxids, raw: None, block: Some(block), spends: Some(spends) }
    }

    /// The inputs whose spent output is needed and unknown.
    pub fn unknown_spent_outputs(&self) -> usize {
        self.spends.as_ref().map_or(0, Spends::unknown_count)
    }

    /// Zeros if the block is not decoded.
    pub fn input_and_output_counts(&self) -> (u32, u32) {
        self.block.map_or((0, 0), |block| (block.input_count() as u32, block.output_count() as u32))
    }

    pub(super) fn raw(&self) -> &'a RawBlock {
        self.raw.expect(DECLARED)
    }

    pub(super) fn header(&self) -> Header<'a> {
        self.block.map_or_else(|| self.raw().header(), Block::header)
    }

    #[inline]
    pub(super) fn block(&self) -> &'a Block<Bytes> {
        self.block.expect(DECLARED)
    }

    #[inline]
    pub(super) fn transaction(&self, index: usize) -> Transaction<'a> {
        self.block().transaction(index).expect("rows are those of the block")
    }

    #[inline]
    pub(super) fn spends(&self) -> &Spends<'a> {
        self.spends.as_ref().expect(DECLARED)
    }

    #[inline]
    pub(super) fn script<'b>(&self, bytes: &'b [u8]) -> Script<'b> {
        Script::new(bytes, self.info.network)
    }
}
