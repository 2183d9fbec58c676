//! An opened source.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::{
    by_block::ByBlock,
    export::ExportRequest,
    failure::Result,
    job::{self, Watcher},
    records::{Origin, Records},
    table::Table,
};

#[pyclass(module = "blkdat._native", frozen)]
pub struct Chain(Arc<Origin>);

impl Chain {
    pub fn new(chain: blkdat::Chain) -> Self {
        Self(Origin::new(chain))
    }

    pub fn chain(&self) -> &blkdat::Chain {
        &self.0.chain
    }

    /// Runs a job on the chain, with a handle of its own so that cancelling it spares the others.
    pub fn report<T: serde::Serialize>(
        &self,
        py: Python<'_>,
        watcher: Watcher,
        work: impl FnOnce(&blkdat::Chain) -> Result<T> + Send + 'static,
    ) -> PyResult<String> {
        let chain = self.chain().clone();
        job::run(py, watcher, move |progress| Ok(job::json(&work(&chain.with_progress(progress))?)))
    }
}

#[pymethods]
impl Chain {
    fn coverage(&self, py: Python<'_>) -> String {
        py.detach(|| job::json(&self.chain().coverage()))
    }

    /// The network, the blocks and their heights, for people to read.
    fn summary(&self) -> String {
        let (coverage, blocks) = (self.chain().coverage(), self.chain().len());
        let plural = if blocks == 1 { "" } else { "s" };
        let summary = format!("{}, {blocks} block{plural}, {}", coverage.network, coverage.ranges);
        match coverage.notes().join("; ") {
            notes if notes.is_empty() => summary,
            notes => format!("{summary}; left out: {notes}"),
        }
    }

    fn __len__(&self) -> usize {
        self.chain().len()
    }

    fn files(&self) -> Vec<&str> {
        self.chain().files().collect()
    }

    /// The hash of the best chain's block at a height.
    fn block_hash(&self, height: u32) -> Option<String> {
        let mut infos = self.chain().infos().rev();
        Some(infos.find(|info| info.height == Some(height) && info.in_best_chain)?.hash.to_string())
    }

    /// The blocks at some heights, all of which the chain must have.
    fn between(&self, first: u32, last: u32) -> Result<Self> {
        let present = self.chain().coverage().ranges;
        match present.missing(first..=last) {
            missing if missing.is_empty() => Ok(Self::new(self.chain().heights(first..=last))),
            missing => {
                Err(blkdat::Error::MissingHeights { missing: missing.to_string(), present }.into())
            }
        }
    }

    /// Without the blocks above a height.
    fn up_to(&self, last: u32) -> Self {
        Self::new(self.chain().filter(|info| info.height.is_none_or(|height| height <= last)))
    }

    fn count(&self, py: Python<'_>, watcher: Watcher) -> PyResult<String> {
        self.report(py, watcher, |chain| Ok(chain.count()?))
    }

    fn verify(&self, py: Python<'_>, watcher: Watcher) -> PyResult<String> {
        self.report(py, watcher, |chain| Ok(blkdat_analysis::verify(chain)?))
    }

    fn export(&self, py: Python<'_>, request: ExportRequest, watcher: Watcher) -> PyResult<String> {
        self.report(py, watcher, |chain| Ok(request.into_export()?.run(chain)?))
    }

    fn raw_blocks(&self) -> Result<Records> {
        Records::raw_blocks(&self.0)
    }

    fn blocks(&self) -> Result<Records> {
        Records::blocks(&self.0)
    }

    fn transactions(&self) -> Result<Records> {
        Records::transactions(&self.0)
    }

    fn table(&self, name: &str, columns: Option<Vec<String>>) -> Result<Table> {
        ByBlock::table(self.chain().clone(), name, columns.as_deref())
    }
}
