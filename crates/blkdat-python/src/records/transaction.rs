//! A transaction.

use std::sync::Arc;

use blkdat::Network;
use pyo3::{
    prelude::*,
    types::{PyDateTime, PyList},
};

use super::{
    Block, Input, Output, datetime, or_none,
    parsed::{ParsedBlock, Spent},
};
use crate::failure::Result;

/// A transaction. Its attributes are named as the columns of the `transactions` table.
#[pyclass(module = "blkdat", frozen)]
#[derive(Clone)]
pub struct Transaction {
    block: Arc<ParsedBlock>,
    index: usize,
}

impl Transaction {
    pub(super) fn new(block: &Arc<ParsedBlock>, index: usize) -> Self {
        Self { block: block.clone(), index }
    }

    pub(super) fn spent(&self, py: Python<'_>) -> PyResult<&Spent> {
        Ok(&self.block.spent(py)?[self.index])
    }

    /// A part of the block's bytes as a handle that shares them.
    pub(super) fn share(&self, part: &[u8]) -> bytes::Bytes {
        self.block.record.raw().record().slice_ref(part)
    }

    pub(super) fn network(&self) -> Option<Network> {
        self.block.record.info().network
    }

    fn view(&self) -> blkdat::Transaction<'_> {
        self.block.record.transaction(self.index).expect("the index is of this block")
    }
}

#[pymethods]
impl Transaction {
    /// The block that holds the transaction.
    #[getter]
    fn block(&self) -> Block {
        Block(self.block.clone())
    }

    /// The height of the block, if known.
    #[getter]
    fn height(&self) -> Option<u32> {
        self.block.record.height()
    }

    /// The hash of the block, in hex.
    #[getter]
    fn block_hash(&self) -> String {
        self.block.record.hash().to_string()
    }

    /// The time of the block, in UTC.
    #[getter]
    fn time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDateTime>> {
        datetime(py, self.block.record.info().time)
    }

    /// The position in the block; 0 for the coinbase.
    #[getter]
    fn tx_index(&self) -> usize {
        self.index
    }

    /// The txid, in hex. The first one read in a block checks its merkle root.
    #[getter]
    fn txid(&self) -> Result<String> {
        Ok(self.block.txids()?[self.index].to_string())
    }

    /// The wtxid, in hex. It equals the txid where there is no witness.
    #[getter]
    fn wtxid(&self) -> String {
        self.view().wtxid().to_string()
    }

    /// The version, unsigned as in Bitcoin Core.
    #[getter]
    fn version(&self) -> u32 {
        self.view().version()
    }

    /// The height or time before which the transaction could not be mined.
    #[getter]
    fn lock_time(&self) -> u32 {
        self.view().lock_time()
    }

    /// The length as stored.
    #[getter]
    fn size(&self) -> usize {
        self.view().size()
    }

    /// The weight in virtual bytes, rounded up.
    #[getter]
    fn vsize(&self) -> usize {
        self.view().vsize()
    }

    /// The weight (BIP141).
    #[getter]
    fn weight(&self) -> usize {
        self.view().weight()
    }

    /// Whether the transaction mints coins instead of spending them.
    #[getter]
    pub(super) fn is_coinbase(&self) -> bool {
        self.view().is_coinbase()
    }

    /// The number of inputs. A coinbase has one.
    #[getter]
    fn input_count(&self) -> usize {
        self.view().input_count()
    }

    /// The number of outputs.
    #[getter]
    fn output_count(&self) -> usize {
        self.view().output_count()
    }

    /// The satoshis spent: 0 for a coinbase, None if a spent output is not in the source.
    #[getter]
    fn input_value(&self, py: Python<'_>) -> PyResult<Option<i64>> {
        Ok(self.spent(py)?.value)
    }

    /// The sum of the outputs in satoshis.
    #[getter]
    fn output_value(&self) -> i128 {
        self.view().output_value()
    }

    /// The fee in satoshis: 0 for a coinbase, None if a spent output is not in the source.
    #[getter]
    fn fee(&self, py: Python<'_>) -> PyResult<Option<i128>> {
        Ok(self.spent(py)?.fee)
    }

    /// The inputs, in order.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let view = self.view();
        let inputs = view.inputs().zip(view.witnesses()).enumerate();
        PyList::new(py, inputs.map(|(at, (input, witness))| Input::new(self, at, input, witness)))
    }

    /// The outputs, in order.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let outputs = self.view().outputs().enumerate();
        PyList::new(py, outputs.map(|(at, output)| Output::new(self, at, output)))
    }

    /// The transaction as stored.
    #[getter]
    fn data(&self) -> &[u8] {
        self.view().as_bytes()
    }

    /// hadoopcryptoledger's key: the txid in stored order.
    #[getter]
    fn key(&self) -> [u8; 32] {
        self.view().key()
    }

    fn __repr__(&self) -> String {
        format!(
            "Transaction(txid='{}', height={}, input_count={}, output_count={})",
            self.view().txid(),
            or_none(self.height()),
            self.input_count(),
            self.output_count()
        )
    }
}
