//! The tables whose rows each come from one block, so that engines can choose their blocks and
//! columns, and share them out.

use std::{iter, sync::Arc};

use arrow_array::{
    ArrayRef, Int32Array, RecordBatch, RecordBatchIterator, RecordBatchReader,
    TimestampMicrosecondArray,
};
use blkdat::Chain;
use blkdat_arrow::{Projection, TableReader};
use pyo3::prelude::*;

use crate::{
    capsules::Batch,
    failure::Result,
    job,
    source::Source,
    table::{Reader, Table, Unknown},
};

#[pyclass(module = "blkdat._native", frozen)]
#[derive(Clone)]
pub struct ByBlock {
    chain: Chain,
    projection: Projection,
}

impl ByBlock {
    pub fn table(chain: Chain, name: &str, columns: Option<&[String]>) -> Result<Table> {
        let projection = Projection::new(name.parse()?, columns, &chain)?;
        Ok(Self { chain, projection }.into_table())
    }

    fn into_table(self) -> Table {
        let Self { chain, projection } = self.clone();
        let (name, schema) = (projection.table().name(), projection.schema());
        let mut table = Table::new(name, schema, self.chain.options(), move |progress, unknown| {
            Ok(noting_unknown(projection.read(&chain.with_progress(progress))?, unknown))
        });
        table.by_block = Some(self);
        table
    }
}

#[pymethods]
impl ByBlock {
    /// The `height` and `time` of each block, in reading order and without any reading.
    fn index(&self) -> Result<Batch> {
        let infos = || self.chain.infos();
        let heights = infos().map(|info| i32::try_from(info.height?).ok());
        let times = infos().map(|info| i64::from(info.time) * 1_000_000);
        let times = TimestampMicrosecondArray::from_iter_values(times).with_timezone("UTC");
        let mut columns: Vec<(_, ArrayRef)> =
            vec![("height", Arc::new(Int32Array::from_iter(heights))), ("time", Arc::new(times))];
        columns.retain(|(name, _)| self.projection.table().column(name).is_ok());
        Ok(Batch(RecordBatch::try_from_iter(columns)?))
    }

    /// Other columns, or only the blocks that a mask over the [`index`](Self::index) keeps.
    fn narrow(&self, columns: Option<Vec<String>>, mask: Option<Vec<bool>>) -> Result<Table> {
        let mut narrowed = self.clone();
        if let Some(columns) = columns {
            narrowed.projection =
                Projection::new(self.projection.table(), Some(&columns), &self.chain)?;
        }
        if let Some(mut mask) = mask.map(Vec::into_iter) {
            narrowed.chain = self.chain.filter(|_| mask.next().unwrap_or(true));
        }
        Ok(narrowed.into_table())
    }

    fn without_spent_outputs(&self) -> Table {
        Self { projection: self.projection.without_spent_outputs(), ..self.clone() }.into_table()
    }

    /// Whether the columns need spent outputs that no undo record has. This reads no block.
    fn lacks_undo(&self, py: Python<'_>) -> PyResult<bool> {
        if !self.projection.needs_spent_outputs() {
            return Ok(false);
        }
        let chain = self.chain.filter(|info| info.in_best_chain);
        job::run(py, None, move |progress| {
            let is_paired = || chain.with_progress(progress).with_undo();
            Ok(!chain.has_undo_files() || !is_paired()?.lacking_undo().is_empty())
        })
    }

    /// The splits, for [`read_split`]. Fails if one cannot give the columns by itself.
    fn splits(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        let Self { chain, projection } = self.clone();
        job::run(py, None, move |progress| {
            let mut chain = chain.with_progress(progress);
            if projection.needs_spent_outputs() {
                chain = chain.with_undo()?;
            }
            chain
                .splits()
                .map(|split| Ok(projection.check(&split).map(|()| split.to_bytes())?))
                .collect()
        })
    }
}

/// The rows of one split, read on one thread.
#[pyfunction]
pub fn read_split(
    source: &Source,
    split: Vec<u8>,
    table: &str,
    columns: Vec<String>,
    spent_outputs: bool,
) -> Result<Table> {
    let planned = source.split(&split, Default::default())?;
    let mut projection = Projection::new(table.parse()?, Some(&columns), &planned)?;
    if !spent_outputs {
        projection = projection.without_spent_outputs();
    }
    let source = source.clone();
    Ok(Table::new(
        projection.table().name(),
        projection.schema(),
        planned.options(),
        move |progress, unknown| {
            Ok(noting_unknown(projection.read_split(&source.split(&split, progress)?), unknown))
        },
    ))
}

fn noting_unknown(mut reader: TableReader, unknown: Unknown) -> Reader {
    let schema = reader.schema();
    let batches = iter::from_fn(move || {
        reader.next().or_else(|| {
            *unknown.lock() = Some(reader.stats().unknown_spent_outputs);
            None
        })
    });
    Box::new(RecordBatchIterator::new(batches, schema))
}
