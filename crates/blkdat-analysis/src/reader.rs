//! A table as a stream of batches.

use std::{fmt, iter};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use blkdat::{BlockRecord, Split};
use serde::Serialize;

use crate::{
    Result,
    layout::{BatchBuilder, Layout, Rows},
};

/// A batch of a split ends with the block that takes it to this size.
pub(crate) const BATCH_BYTES: usize = 4 << 20;

/// What the rows of a table add up to. A figure that the table does not have is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// For balances and unspent outputs: the number of outputs in the last cut-off's rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utxos: Option<i64>,
    /// The satoshis in those outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utxo_value: Option<i128>,
    /// For flows, series and the graph: the inputs whose spent output is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown_spent_outputs: Option<u64>,
}

impl Totals {
    pub(crate) const OF_COINS: Self =
        Self { utxos: Some(0), utxo_value: Some(0), unknown_spent_outputs: None };
    pub(crate) const OF_SPENDS: Self =
        Self { utxos: None, utxo_value: None, unknown_spent_outputs: Some(0) };
}

/// What one batch adds to the totals.
#[derive(Default)]
pub(crate) struct Subtotals {
    pub utxos: i64,
    pub utxo_value: i128,
    pub unknown_spent_outputs: u64,
}

pub(crate) struct Batch {
    pub rows: RecordBatch,
    pub totals: Subtotals,
}

pub(crate) type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// The batches of an analysis, in order. None is empty, and the stream ends after its first error.
pub struct AnalysisReader {
    schema: SchemaRef,
    batches: Batches,
    totals: Totals,
}

impl AnalysisReader {
    /// `start` runs when the first batch is asked for, so a sink can refuse before hours of work.
    pub(crate) fn new<R: Rows>(
        layout: Layout<R>,
        start: impl FnOnce(Layout<R>) -> Result<Batches> + Send + 'static,
    ) -> Self {
        let schema = layout.schema();
        let started = iter::once_with(move || start(layout));
        let batches = started
            .flat_map(|started| started.unwrap_or_else(|error| Box::new(iter::once(Err(error)))));
        Self { schema, batches: Box::new(batches), totals: Totals::default() }
    }

    /// Keeps those totals that `zero` has.
    pub(crate) fn counting(self, zero: Totals) -> Self {
        Self { totals: zero, ..self }
    }

    /// What the rows so far add up to; all of them once the stream has ended.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// The next batch, with this crate's error type.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(batch) = self.batches.next() {
            let Batch { rows, totals } =
                batch.inspect_err(|_| self.batches = Box::new(iter::empty()))?;
            let Totals { utxos, utxo_value, unknown_spent_outputs: unknown } = self.totals;
            self.totals = Totals {
                utxos: utxos.map(|sum| sum + totals.utxos),
                utxo_value: utxo_value.map(|sum| sum + totals.utxo_value),
                unknown_spent_outputs: unknown.map(|sum| sum + totals.unknown_spent_outputs),
            };
            if rows.num_rows() > 0 {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}

/// The batches that `append` makes of a split's blocks, on the calling thread.
pub(crate) fn block_by_block<R: Rows>(
    split: &Split,
    layout: Layout<R>,
    mut append: impl FnMut(&BlockRecord, &mut BatchBuilder<R>) -> Result<()> + Send + 'static,
) -> Batches {
    let mut blocks = split.blocks();
    let mut next_batch = move || {
        let mut batch = None;
        for block in blocks.by_ref() {
            let batch = batch.get_or_insert_with(|| layout.batch());
            append(&block?, batch)?;
            if batch.size() >= BATCH_BYTES {
                break;
            }
        }
        batch.map(BatchBuilder::finish).transpose()
    };
    Box::new(iter::from_fn(move || next_batch().transpose()))
}

/// The items of each list, and each error in its list's place.
pub(crate) fn flatten<T: Send + 'static>(
    lists: impl Iterator<Item = Result<Vec<T>>> + Send + 'static,
) -> Box<dyn Iterator<Item = Result<T>> + Send> {
    Box::new(lists.flat_map(|list| match list {
        Ok(items) => items.into_iter().map(Ok).collect::<Vec<_>>(),
        Err(error) => vec![Err(error)],
    }))
}

/// Fails if a block of the best chain has no undo record in the split.
pub(crate) fn require_undo(split: &Split, columns: &str) -> Result<()> {
    let Some(info) = split.lacking_undo().find(|info| info.in_best_chain) else { return Ok(()) };
    Err(blkdat_arrow::Error::NoSpentOutputs { columns: columns.into(), block: info.hash }.into())
}

impl Iterator for AnalysisReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(ArrowError::from).transpose()
    }
}

impl RecordBatchReader for AnalysisReader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// So that the totals can be had after a writer has taken the rows.
impl RecordBatchReader for &mut AnalysisReader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl fmt::Debug for AnalysisReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnalysisReader").field("totals", &self.totals).finish_non_exhaustive()
    }
}
