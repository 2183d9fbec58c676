//! The tables whose rows each come from one block, so that engines can choose their blocks and
//! columns, and share them out.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch, TimestampMicrosecondArray};
use blkdat::{Chain, Progress};
use pyo3::prelude::*;

use crate::{capsules::Batch, failure::Result, job, rows::Rows, source::Source, table::Table};

#[pyclass(module = "blkdat._native", frozen)]
#[derive(Clone)]
pub struct ByBlock {
    chain: Chain,
    rows: Rows,
}

impl ByBlock {
    pub fn table(chain: Chain, name: &str, columns: Option<&[String]>) -> Result<Table> {
        Ok(Self { rows: Rows::new(name, columns, &chain)?, chain }.into_table())
    }

    fn into_table(self) -> Table {
        let Self { chain, rows } = self.clone();
        let read = move |progress, notes| rows.read(&chain.with_progress(progress), notes);
        let mut table =
            Table::new(self.rows.name(), self.rows.schema(), self.chain.options(), read)
                .read_from(self.chain.sources());
        table.by_block = Some(self);
        table
    }
}

#[pymethods]
impl ByBlock {
    /// The `height` and `time` of each block, in reading order and without any reading.
    fn index(&self) -> Result<Batch> {
        let infos = || self.chain.infos();
        let heights = Int32Array::from_iter(infos().map(|info| i32::try_from(info.height?).ok()));
        let times = infos().map(|info| i64::from(info.time) * 1_000_000);
        let times = TimestampMicrosecondArray::from_iter_values(times).with_timezone("UTC");
        let columns: [(_, ArrayRef); 2] =
            [("height", Arc::new(heights)), ("time", Arc::new(times))];
        Ok(Batch(RecordBatch::try_from_iter(columns)?))
    }

    /// Other columns, or only the blocks that a mask over the [`index`](Self::index) keeps.
    fn narrow(&self, columns: Option<Vec<String>>, mask: Option<Vec<bool>>) -> Result<Table> {
        let mut narrowed = self.clone();
        if let Some(columns) = columns {
            narrowed.rows = Rows::new(self.rows.name(), Some(&columns), &self.chain)?;
        }
        if let Some(mut mask) = mask.map(Vec::into_iter) {
            narrowed.chain = self.chain.filter(|_| mask.next().unwrap_or(true));
        }
        Ok(narrowed.into_table())
    }

    fn without_spent_outputs(&self) -> Table {
        Self { rows: self.rows.without_spent_outputs(), ..self.clone() }.into_table()
    }

    /// Whether the columns need spent outputs that no undo record has. This reads no block.
    fn lacks_undo(&self, py: Python<'_>) -> PyResult<bool> {
        if !self.rows.needs_spent_outputs() {
            return Ok(false);
        }
        let chain = self.chain.filter(|info| info.in_best_chain);
        job::run(py, None, move |progress| {
            Ok(fully_paired(&chain.with_progress(progress))?.is_none())
        })
    }

    /// The splits, for [`read_split`]. Fails if one cannot give the columns by itself.
    fn splits(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        let Self { chain, rows } = self.clone();
        job::run(py, None, move |progress| {
            let mut chain = chain.with_progress(progress);
            if rows.needs_spent_outputs() {
                chain = chain.with_undo()?;
            }
            chain.splits().map(|split| rows.check(&split).map(|()| split.to_bytes())).collect()
        })
    }
}

/// The chain with its undo records, if each block that spends something has one.
pub fn fully_paired(chain: &Chain) -> Result<Option<Chain>> {
    let paired = chain.has_undo_files().then(|| chain.with_undo()).transpose()?;
    Ok(paired.filter(|paired| paired.lacking_undo().is_empty()))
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
    let (source, planned) = (source.clone(), source.split(&split, Progress::default())?);
    let mut rows = Rows::new(table, Some(&columns), &planned)?;
    if !spent_outputs {
        rows = rows.without_spent_outputs();
    }
    let (name, schema) = (rows.name(), rows.schema());
    let read = move |progress, _| Ok(rows.read_split(&source.split(&split, progress)?));
    Ok(Table::new(name, schema, planned.options(), read))
}
