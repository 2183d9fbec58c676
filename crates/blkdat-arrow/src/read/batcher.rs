//! Fills the batches of one projection, and decides where they end.

use arrow_array::{RecordBatch, RecordBatchOptions};

use crate::{
    Projection, Result,
    columns::{Filler, Needs, Source, for_each_chunk},
};

/// A batch ends with the block that takes it to this size.
pub(super) const BATCH_BYTES: usize = 8 << 20;

/// Likewise for rows, which take few bytes or none in a narrow projection.
const BATCH_ROWS: usize = 1 << 20;

/// A batch ends inside the block that takes it to this size.
const MOST_BYTES: usize = 2 * BATCH_BYTES;

pub(super) struct Batcher {
    projection: Projection,
    needs: Needs,
    fillers: Vec<Box<dyn Filler>>,
    rows: usize,
    size: usize,
}

impl Batcher {
    pub fn new(projection: &Projection) -> Self {
        let columns = projection.columns().iter();
        let fillers = columns.map(|column| column.filler(projection.dialect())).collect();
        Self {
            projection: projection.clone(),
            needs: projection.needs(),
            fillers,
            rows: 0,
            size: 0,
        }
    }

    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    /// Appends a block's rows from `first_row` on. If the batch can take no more, returns the row
    /// that the next must start with.
    pub fn append(&mut self, source: &Source<'_>, first_row: usize) -> Result<Option<usize>> {
        let (table, transactions) = (self.projection.table(), source.info.transaction_count);
        let earlier_rows = self.rows;
        let took_all = for_each_chunk(
            table,
            source,
            0..transactions as usize,
            first_row,
            self.needs,
            &mut |rows| {
                self.fillers.iter_mut().try_for_each(|filler| filler.fill(source, rows))?;
                self.rows += rows.len();
                self.size = self.fillers.iter().map(|filler| filler.size()).sum();
                Ok(self.size < MOST_BYTES)
            },
        )?;
        Ok((!took_all).then_some(first_row + self.rows - earlier_rows))
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn is_full(&self) -> bool {
        self.size >= BATCH_BYTES || self.rows >= BATCH_ROWS
    }

    pub fn finish(&mut self) -> Result<RecordBatch> {
        let arrays =
            self.fillers.iter_mut().map(|filler| filler.finish()).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        (self.rows, self.size) = (0, 0);
        Ok(RecordBatch::try_new_with_options(self.projection.schema(), arrays, &options)?)
    }
}
