//! A block together with its undo record.

use bytes::Bytes;

use crate::{Block, BlockUndo, Coin, Input, Transaction};

/// The inputs of a block with the outputs that they spend. What is unknown is `None`, never zero.
///
/// Transactions are named by their position in the block, the coinbase being 0. A position past
/// the last panics.
///
/// ```
/// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let mut spent = 0;
/// for block in blkdat::open(source)?.with_undo()?.blocks() {
///     let block = block?;
///     let spends = block.spends()?;
///     for index in 0..block.transaction_count() {
///         for (_input, coin) in spends.inputs(index) {
///             spent += coin.map_or(0, |coin| coin.value());
///         }
///     }
/// }
/// assert!(spent > 0);
/// # Ok::<(), blkdat::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Spends<'a> {
    block: &'a Block<Bytes>,
    undo: Option<BlockUndo<Bytes>>,
}

impl<'a> Spends<'a> {
    /// `undo` must fit the block.
    pub(crate) fn new(block: &'a Block<Bytes>, undo: Option<BlockUndo<Bytes>>) -> Self {
        Self { block, undo }
    }

    /// For a block that is not from a chain. `None` if the record does not fit it.
    pub fn checked(block: &'a Block<Bytes>, undo: BlockUndo<Bytes>) -> Option<Self> {
        undo.fits(block).then(|| Self::new(block, Some(undo)))
    }

    /// The undo record, if there is one.
    pub fn record(&self) -> Option<&BlockUndo<Bytes>> {
        self.undo.as_ref()
    }

    /// One item for each input of a transaction: the output that it spends. A coinbase has `None`.
    #[inline(always)]
    pub fn coins(&self, index: usize) -> impl ExactSizeIterator<Item = Option<Coin<'_>>> {
        let mut coins =
            self.undo.as_ref().zip(index.checked_sub(1)).map(|(undo, at)| undo.coins(at));
        // Returned through memory, a coin stalls its reader for longer than it takes to decode.
        (0..self.transaction(index).input_count()).map(
            #[inline(always)]
            move |_| coins.as_mut()?.next()?,
        )
    }

    /// The inputs of a transaction, each with the output that it spends.
    #[inline]
    pub fn inputs(
        &self,
        index: usize,
    ) -> impl ExactSizeIterator<Item = (Input<'a>, Option<Coin<'_>>)> {
        self.transaction(index).inputs().zip(self.coins(index))
    }

    /// The sum of what a transaction spends; 0 for the coinbase.
    #[inline]
    pub fn input_value(&self, index: usize) -> Option<i64> {
        match index.checked_sub(1) {
            None => Some(0),
            Some(at) => self.undo.as_ref()?.spent_value(at),
        }
    }

    /// What a transaction leaves to the miner; 0 for the coinbase.
    #[inline]
    pub fn fee(&self, index: usize) -> Option<i128> {
        match index {
            0 => Some(0),
            _ => {
                Some(i128::from(self.input_value(index)?) - self.transaction(index).output_value())
            }
        }
    }

    /// The sum of the block's fees.
    pub fn fees(&self) -> Option<i128> {
        (1..self.block.transaction_count()).map(|index| self.fee(index)).sum()
    }

    /// The number of inputs, besides the coinbase's, whose spent output is unknown.
    pub fn unknown_count(&self) -> usize {
        let incomplete =
            (1..self.block.transaction_count()).filter(|&index| self.input_value(index).is_none());
        incomplete.map(|index| self.coins(index).filter(Option::is_none).count()).sum()
    }

    #[inline]
    fn transaction(&self, index: usize) -> Transaction<'a> {
        self.block.transaction(index).expect("the position of one of the block's transactions")
    }
}
