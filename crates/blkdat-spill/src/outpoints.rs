//! Brings each transaction's outputs together with the inputs that spend them.

use std::ops::Range;

use blkdat::{Error, Options, OutPoint, Result, Transaction, Txid};
use serde::{Deserialize, Serialize};

use crate::{
    Group, Order, Spill, Writer, put,
    record::{put_bytes, take_bytes},
    take,
};

/// The first byte of a value.
const FUNDING: u8 = 0;
const SPEND: u8 = 1;

/// Ordinary blocks give records of about half their size, and blocks of inscriptions far less.
const LEAST_SHARE_OF_BLOCKS: u64 = 8;

/// A [`Spill`] whose keys are txids, in the order that explorers display them. Each group is read
/// with [`Funding::load`] and [`Spend::for_each`].
///
/// Blocks go by numbers of the caller's choice, such as heights.
pub struct OutpointJoin(Spill);

impl OutpointJoin {
    /// An empty join, for the outputs and inputs of so many bytes of blocks.
    pub fn new(options: &Options, block_bytes: u64) -> Self {
        Self(Spill::new(options, Order::bytes(), block_bytes / LEAST_SHARE_OF_BLOCKS))
    }

    /// A handle for one thread.
    pub fn writer(&self) -> OutpointWriter<'_> {
        OutpointWriter(self.0.writer())
    }

    /// Ends the writing.
    pub fn into_spill(self) -> Spill {
        self.0
    }
}

/// One thread's way into an [`OutpointJoin`].
pub struct OutpointWriter<'a>(Writer<'a>);

impl OutpointWriter<'_> {
    /// Adds the outputs of a transaction.
    pub fn fund(&mut self, block: u32, txid: Txid, transaction: Transaction<'_>) -> Result<()> {
        self.0.push_with(&txid.to_display_bytes(), |value| {
            put(value, &(FUNDING, block, transaction.is_coinbase()));
            for output in transaction.outputs() {
                let is_spendable = !output.is_unspendable();
                put(value, &is_spendable.then_some(output.value()));
                if is_spendable {
                    put_bytes(value, output.script_pubkey());
                }
            }
        })
    }

    /// Adds an input, with its position among those that its block has after the coinbase.
    pub fn spend(&mut self, block: u32, position: u32, outpoint: OutPoint) -> Result<()> {
        let spend = Spend { output_index: outpoint.index, block, position };
        self.0.push_with(&outpoint.txid.to_display_bytes(), |value| put(value, &(SPEND, spend)))
    }
}

/// An input that spends one of a transaction's outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    /// The output that it spends.
    pub output_index: u32,
    /// The number of its block.
    pub block: u32,
    /// Its position among the inputs that its block has after the coinbase.
    pub position: u32,
}

impl Spend {
    /// Visits the spends in a group of an [`OutpointJoin`], in no order.
    #[inline]
    pub fn for_each<E: From<Error>>(
        group: &Group<'_>,
        mut visit: impl FnMut(Self) -> Result<(), E>,
    ) -> Result<(), E> {
        group.try_for_each(|value| match *value {
            [SPEND, ref spend @ ..] => visit(take(&mut &*spend)),
            _ => Ok(()),
        })
    }
}

/// The outputs of a transaction. One of these serves for group after group.
#[derive(Debug, Default)]
pub struct Funding {
    displayed_txid: [u8; 32],
    blocks: Vec<u32>,
    is_coinbase: bool,
    outputs: Vec<Option<(i64, Range<usize>)>>,
    bytes: Vec<u8>,
}

impl Funding {
    /// Becomes the transaction of a group of an [`OutpointJoin`]. If only spends of it were added,
    /// it has no block and no output.
    pub fn load(&mut self, group: &Group<'_>) -> Result<()> {
        self.displayed_txid.copy_from_slice(group.key());
        self.blocks.clear();
        self.outputs.clear();
        group.for_each(|value| {
            let [FUNDING, ref fields @ ..] = *value else { return };
            let mut rest = fields;
            let (block, is_coinbase) = take(&mut rest);
            self.blocks.push(block);
            // Transactions with the same txid have the same outputs.
            if self.blocks.len() == 1 {
                self.is_coinbase = is_coinbase;
                self.index_outputs(rest);
            }
        })?;
        self.blocks.sort_unstable();
        Ok(())
    }

    fn index_outputs(&mut self, bytes: &[u8]) {
        bytes.clone_into(&mut self.bytes);
        let mut rest = bytes;
        while !rest.is_empty() {
            self.outputs.push(take::<Option<i64>>(&mut rest).map(|value| {
                let len = take_bytes(&mut rest).len();
                let end = bytes.len() - rest.len();
                (value, end - len..end)
            }));
        }
    }

    /// The transaction's id.
    pub fn txid(&self) -> Txid {
        Txid::from_bytes(Txid::from_bytes(self.displayed_txid).to_display_bytes())
    }

    /// The numbers of the blocks that hold the transaction, in ascending order. There are several
    /// where a coinbase was repeated, or a stale block has it too.
    pub fn blocks(&self) -> &[u32] {
        &self.blocks
    }

    /// Whether the transaction is a coinbase.
    pub fn is_coinbase(&self) -> bool {
        self.is_coinbase
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// An output's value and script; `None` if there is no such output or it is unspendable.
    #[inline]
    pub fn output(&self, index: u32) -> Option<(i64, &[u8])> {
        let (value, script) = self.outputs.get(index as usize)?.clone()?;
        Some((value, &self.bytes[script]))
    }
}
