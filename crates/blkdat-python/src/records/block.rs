//! Blocks, decoded and raw.

use std::sync::Arc;

use pyo3::{
    prelude::*,
    types::{PyBytes, PyDateTime},
};

use super::{Transaction, datetime, or_none, parsed::ParsedBlock};

/// A block as it is stored, without obfuscation or compression, and never decoded.
#[pyclass(module = "blkdat", frozen)]
pub struct RawBlock(pub(super) blkdat::RawBlock);

#[pymethods]
impl RawBlock {
    /// None if neither links nor BIP34 give it.
    #[getter]
    fn height(&self) -> Option<u32> {
        self.0.info().height
    }

    /// The block's hash, in hex.
    #[getter]
    fn block_hash(&self) -> String {
        self.0.info().hash.to_string()
    }

    /// The path or URL of the block's file.
    #[getter]
    fn file(&self) -> &str {
        self.0.file()
    }

    /// Where the record starts in its file, at the magic.
    #[getter]
    fn offset(&self) -> u64 {
        self.0.info().offset
    }

    /// The record's magic, in hex.
    #[getter]
    fn magic(&self) -> String {
        self.0.info().magic.to_string()
    }

    /// The length of `data`.
    #[getter]
    fn size(&self) -> u32 {
        self.0.info().size
    }

    /// The block's bytes.
    #[getter]
    fn data<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.data())
    }

    /// The magic, the length and the block's bytes, as hadoopcryptoledger gives a raw block.
    #[getter]
    fn record(&self) -> &[u8] {
        self.0.record()
    }

    /// hadoopcryptoledger's key: the merkle root, then the parent's hash, as stored.
    #[getter]
    fn key(&self) -> [u8; 64] {
        self.0.key()
    }

    fn __repr__(&self) -> String {
        let (height, hash, size) = (or_none(self.height()), self.block_hash(), self.size());
        format!("RawBlock(height={height}, block_hash='{hash}', size={size})")
    }
}

/// A block. Its attributes are named as the columns of the `blocks` table.
#[pyclass(module = "blkdat", frozen)]
pub struct Block(pub(super) Arc<ParsedBlock>);

#[pymethods]
impl Block {
    /// None if neither links nor BIP34 give it.
    #[getter]
    fn height(&self) -> Option<u32> {
        self.0.record.height()
    }

    /// The block's hash, in hex.
    #[getter]
    fn block_hash(&self) -> String {
        self.0.record.hash().to_string()
    }

    /// The parent's hash, in hex; zeros in a genesis block.
    #[getter]
    fn previous_block_hash(&self) -> String {
        self.0.record.header().previous_block_hash().to_string()
    }

    /// The merkle root that the header claims, in hex.
    #[getter]
    fn merkle_root(&self) -> String {
        self.0.record.header().merkle_root().to_string()
    }

    /// False only for the stale and repeated blocks that `all_blocks` adds.
    #[getter]
    fn in_best_chain(&self) -> bool {
        self.0.record.info().in_best_chain
    }

    /// The version, with any signalling bits.
    #[getter]
    fn version(&self) -> i32 {
        self.0.record.header().version()
    }

    /// The miner's clock, in UTC. It can be earlier than the parent's.
    #[getter]
    fn time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDateTime>> {
        datetime(py, self.0.record.info().time)
    }

    /// The median time of this block and the ten before it; None if one of them is absent.
    #[getter]
    fn median_time<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDateTime>>> {
        self.0.record.info().median_time.map(|time| datetime(py, time)).transpose()
    }

    /// The target in its compact form.
    #[getter]
    fn bits(&self) -> u32 {
        self.0.record.header().bits()
    }

    /// The number that the miner varied.
    #[getter]
    fn nonce(&self) -> u32 {
        self.0.record.header().nonce()
    }

    /// The difficulty, as Bitcoin Core reports it.
    #[getter]
    fn difficulty(&self) -> f64 {
        self.0.record.header().difficulty()
    }

    /// The length as stored.
    #[getter]
    fn size(&self) -> usize {
        self.0.record.size()
    }

    /// The length without witnesses.
    #[getter]
    fn stripped_size(&self) -> usize {
        self.0.record.stripped_size()
    }

    /// The weight (BIP141).
    #[getter]
    fn weight(&self) -> usize {
        self.0.record.weight()
    }

    /// The number of transactions.
    #[getter]
    fn transaction_count(&self) -> usize {
        self.0.record.transaction_count()
    }

    /// The number of inputs, the coinbase's included.
    #[getter]
    fn input_count(&self) -> usize {
        self.0.record.input_count()
    }

    /// The number of outputs.
    #[getter]
    fn output_count(&self) -> usize {
        self.0.record.output_count()
    }

    /// The sum of the outputs in satoshis, the coinbase's included.
    #[getter]
    fn output_value(&self) -> i128 {
        self.0.record.transactions().map(|tx| tx.output_value()).sum()
    }

    /// The sum of the fees in satoshis; None if a spent output is not in the source.
    #[getter]
    fn fees(&self, py: Python<'_>) -> PyResult<Option<i128>> {
        Ok(self.0.spent(py)?.iter().map(|spent| spent.fee).sum())
    }

    /// The transactions, starting with the coinbase.
    #[getter]
    fn transactions(&self) -> Vec<Transaction> {
        (0..self.transaction_count()).map(|index| Transaction::new(&self.0, index)).collect()
    }

    /// The stored record: its file, offset, bytes and key.
    #[getter]
    fn raw(&self) -> RawBlock {
        RawBlock(self.0.record.raw().clone())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!(
            "Block(height={}, block_hash='{}', time='{}', transaction_count={})",
            or_none(self.height()),
            self.block_hash(),
            self.time(py)?,
            self.transaction_count()
        ))
    }
}
