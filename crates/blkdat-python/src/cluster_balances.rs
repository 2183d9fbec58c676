//! Balances in Spark: what the driver plans, and what a task reads.

use arrow_array::RecordBatch;
use blkdat::{Chain, Progress};
use blkdat_analysis::{Accounts, Part, Parts, Repeats};
use pyo3::prelude::*;

use crate::{
    analyses::AccountsRequest,
    by_block::fully_paired,
    capsules::Batch,
    chain,
    failure::{Failure, Result},
    job,
    source::Source,
    table::Table,
};

fn part_named(name: &str) -> Part {
    match name {
        "credits" => Part::Credits,
        "spends" => Part::Spends,
        _ => Part::Sums,
    }
}

fn encoded_splits(chain: &Chain) -> Vec<Vec<u8>> {
    chain.splits().map(|split| split.to_bytes()).collect()
}

/// A whole history up to one cut-off. Nothing here reads a block.
#[pyclass(module = "blkdat._native", frozen)]
pub struct BalancePlan {
    accounts: Accounts,
    /// Whether every split has its undo records.
    #[pyo3(get)]
    has_undo: bool,
    #[pyo3(get)]
    splits: Vec<Vec<u8>>,
    /// For [`find_repeats`].
    #[pyo3(get)]
    early_splits: Vec<Vec<u8>>,
}

#[pymethods]
impl BalancePlan {
    #[new]
    fn new(py: Python<'_>, chain: &chain::Chain, request: AccountsRequest) -> PyResult<Self> {
        let (chain, query) = (chain.chain().clone(), request.into_query(chain.chain())?);
        job::run(py, None, move |progress| {
            let accounts = Accounts::new(&chain.with_progress(progress), query)?;
            let paired = fully_paired(accounts.history())?;
            Ok(Self {
                has_undo: paired.is_some(),
                splits: encoded_splits(paired.as_ref().unwrap_or(accounts.history())),
                early_splits: encoded_splits(&accounts.early_history()),
                accounts,
            })
        })
    }

    /// For [`read_part`], given what [`find_repeats`] returned.
    fn parts(&self, repeats: &str) -> Result<Vec<u8>> {
        let repeats = serde_json::from_str(repeats).map_err(Failure::usage)?;
        Ok(self.accounts.parts_with(repeats)?.to_bytes())
    }

    /// No rows, with the schema of `sums`, `credits` or `spends`.
    fn empty(&self, part: &str) -> Batch {
        Batch(RecordBatch::new_empty(part_named(part).schema(self.accounts.history())))
    }
}

#[pyfunction]
pub fn find_repeats(py: Python<'_>, source: &Source, splits: Vec<Vec<u8>>) -> PyResult<String> {
    let source = source.clone();
    job::run(py, None, move |progress| {
        let splits = splits.iter().map(|split| source.split(split, progress.clone()));
        Ok(job::json(&Repeats::find(&splits.collect::<Result<Vec<_>>>()?)?))
    })
}

#[pyfunction]
pub fn read_part(source: &Source, split: Vec<u8>, parts: &[u8], part: &str) -> Result<Table> {
    let (source, planned) = (source.clone(), source.split(&split, Progress::default())?);
    let (parts, part) = (Parts::from_bytes(parts)?, part_named(part));
    Ok(Table::new("part", part.schema(&planned), planned.options(), move |progress, _| {
        Ok(Box::new(parts.read(part, &source.split(&split, progress)?)))
    }))
}
