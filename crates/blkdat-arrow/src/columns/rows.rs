//! A block's rows, parsed once for all columns, in chunks that stay in the processor's cache.

use std::ops::Range;

use blkdat::{Coin, Input, Output, ScriptBytes, Witness};

use super::{Needs, Source};
use crate::{Result, Table};

const CHUNK_ROWS: usize = 512;

/// A chunk also ends at this many bytes of scripts and witnesses, so that batches can.
const CHUNK_BYTES: usize = 128 << 10;

/// Consecutive rows of one block.
pub(crate) enum Rows<'a> {
    Block,
    /// Positions in the block.
    Transactions(Range<usize>),
    Inputs(&'a [InputRow<'a>]),
    Outputs(&'a [OutputRow<'a>]),
}

/// What no column needs is `None`.
pub(crate) struct InputRow<'a> {
    pub tx_index: u32,
    pub index: u32,
    pub input: Input<'a>,
    pub witness: Option<Witness<'a>>,
    pub coin: Option<Coin<'a>>,
    pub spent_script: Option<ScriptBytes<'a>>,
}

pub(crate) struct OutputRow<'a> {
    pub tx_index: u32,
    pub index: u32,
    pub output: Output<'a>,
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Block => 1,
            Self::Transactions(positions) => positions.len(),
            Self::Inputs(rows) => rows.len(),
            Self::Outputs(rows) => rows.len(),
        }
    }
}

/// Takes a chunk, and says whether it wants another.
type Take<'a> = dyn FnMut(&Rows<'_>) -> Result<bool> + 'a;

/// Gives `take` the rows that a table has for some transactions, but for the first `skip`, for as
/// long as it returns true. Returns whether it always did.
pub(crate) fn for_each_chunk(
    table: Table,
    source: &Source<'_>,
    transactions: Range<usize>,
    skip: usize,
    needs: Needs,
    take: &mut Take<'_>,
) -> Result<bool> {
    match table {
        Table::Blocks | Table::RawBlocks => Ok(skip > 0 || take(&Rows::Block)?),
        Table::Transactions => transaction_chunks(source, transactions, skip, take),
        Table::Inputs => input_chunks(source, transactions, skip, needs, take),
        Table::Outputs => output_chunks(source, transactions, skip, take),
    }
}

fn transaction_chunks(
    source: &Source<'_>,
    transactions: Range<usize>,
    skip: usize,
    take: &mut Take<'_>,
) -> Result<bool> {
    let (mut start, mut bytes) = (transactions.start + skip, 0);
    for end in start + 1..transactions.end + 1 {
        bytes += source.transaction(end - 1).size();
        if bytes >= CHUNK_BYTES || end == transactions.end {
            if !take(&Rows::Transactions(start..end))? {
                return Ok(false);
            }
            (start, bytes) = (end, 0);
        }
    }
    Ok(true)
}

fn input_chunks(
    source: &Source<'_>,
    transactions: Range<usize>,
    skip: usize,
    needs: Needs,
    take: &mut Take<'_>,
) -> Result<bool> {
    let mut take = |rows: &[InputRow<'_>]| take(&Rows::Inputs(rows));
    let mut chunk = Chunk::new(source.block().input_count(), skip);
    for tx_index in transactions {
        let tx = source.transaction(tx_index);
        let mut witnesses = needs.has(Needs::WITNESSES).then(|| tx.witnesses());
        let mut coins = needs.has(Needs::SPENDS).then(|| source.spends().coins(tx_index));
        for (input, index) in tx.inputs().zip(0..) {
            let witness = witnesses.as_mut().and_then(Iterator::next);
            let coin = coins.as_mut().and_then(Iterator::next).flatten();
            if chunk.skips() {
                continue;
            }
            let scripted = coin.filter(|_| needs.has(Needs::SPENT_SCRIPTS));
            let spent_script = scripted.map(|coin| coin.script_pubkey());
            let bytes = input.script_sig().len()
                + witness.map_or(0, |witness| witness.len())
                + spent_script.as_ref().map_or(0, |script| script.len());
            let row =
                InputRow { tx_index: tx_index as u32, index, input, witness, coin, spent_script };
            if chunk.push(row, bytes) && !chunk.flush(&mut take)? {
                return Ok(false);
            }
        }
    }
    chunk.flush(&mut take)
}

fn output_chunks(
    source: &Source<'_>,
    transactions: Range<usize>,
    skip: usize,
    take: &mut Take<'_>,
) -> Result<bool> {
    let mut take = |rows: &[OutputRow<'_>]| take(&Rows::Outputs(rows));
    let mut chunk = Chunk::new(source.block().output_count(), skip);
    for tx_index in transactions {
        for (output, index) in source.transaction(tx_index).outputs().zip(0..) {
            let row = OutputRow { tx_index: tx_index as u32, index, output };
            let is_full = !chunk.skips() && chunk.push(row, output.script_pubkey().len());
            if is_full && !chunk.flush(&mut take)? {
                return Ok(false);
            }
        }
    }
    chunk.flush(&mut take)
}

struct Chunk<R> {
    rows: Vec<R>,
    bytes: usize,
    to_skip: usize,
}

impl<R> Chunk<R> {
    fn new(most_rows: usize, to_skip: usize) -> Self {
        Self { rows: Vec::with_capacity(most_rows.min(CHUNK_ROWS)), bytes: 0, to_skip }
    }

    /// Whether the next row is one of those to leave out.
    #[inline]
    fn skips(&mut self) -> bool {
        let skips = self.to_skip > 0;
        self.to_skip -= usize::from(skips);
        skips
    }

    /// Returns whether the chunk is full.
    #[inline]
    fn push(&mut self, row: R, bytes: usize) -> bool {
        self.rows.push(row);
        self.bytes += bytes;
        self.rows.len() == CHUNK_ROWS || self.bytes >= CHUNK_BYTES
    }

    fn flush(&mut self, take: &mut impl FnMut(&[R]) -> Result<bool>) -> Result<bool> {
        let goes_on = self.rows.is_empty() || take(&self.rows)?;
        self.rows.clear();
        self.bytes = 0;
        Ok(goes_on)
    }
}
