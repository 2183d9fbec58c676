//! What the objects of one block share.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use blkdat::{BlockRecord, Chain, Progress, Txid};
use pyo3::prelude::*;

use super::SpentOutput;
use crate::{failure::Result, job};

/// A chain, and the same with its spent outputs once somebody has asked for one.
pub struct Origin {
    pub chain: Chain,
    with_spent_outputs: OnceLock<Chain>,
    /// Whether a txid has been read.
    wants_txids: AtomicBool,
}

impl Origin {
    pub fn new(chain: Chain) -> Arc<Self> {
        Arc::new(Self { chain, with_spent_outputs: OnceLock::new(), wants_txids: false.into() })
    }

    fn with_spent_outputs(&self, py: Python<'_>) -> PyResult<&Chain> {
        cached(&self.with_spent_outputs, || {
            let chain = self.chain.clone();
            job::run(py, None, move |progress| {
                let chain = blkdat_spill::with_spent_outputs(&chain.with_progress(progress))?;
                Ok(chain.with_progress(Progress::default()))
            })
        })
    }
}

/// What one transaction spends.
pub struct Spent {
    pub outputs: Vec<Option<SpentOutput>>,
    pub value: Option<i64>,
    pub fee: Option<i128>,
}

pub struct ParsedBlock {
    pub record: BlockRecord,
    origin: Arc<Origin>,
    /// In the origin's reading order.
    position: usize,
    txids: OnceLock<Vec<Txid>>,
    spent: OnceLock<Vec<Spent>>,
}

impl ParsedBlock {
    pub fn new(record: BlockRecord, origin: Arc<Origin>, position: usize) -> Arc<Self> {
        Arc::new(Self { record, origin, position, txids: OnceLock::new(), spent: OnceLock::new() })
    }

    /// Computes the txids now, if any of the chain's has been read. A wrong merkle root is left for
    /// `txids` to report, to those who ask.
    pub fn hash_ahead(&self) {
        if self.origin.wants_txids.load(Relaxed) {
            self.txids().ok();
        }
    }

    /// All at once, since that is faster and checks the merkle root.
    pub fn txids(&self) -> Result<&[Txid]> {
        let hash = || {
            self.origin.wants_txids.store(true, Relaxed);
            self.record.txids()
        };
        Ok(cached(&self.txids, hash)?)
    }

    /// Reads the block again with its undo record, so that only those who ask pay for it.
    pub fn spent(&self, py: Python<'_>) -> PyResult<&[Spent]> {
        let read = || -> PyResult<_> {
            let chain = self.origin.with_spent_outputs(py)?.slice(self.position..self.position + 1);
            Ok(py.detach(|| spent_in(&chain.blocks().next().expect("the slice has a block")?))?)
        };
        Ok(cached(&self.spent, read)?)
    }
}

fn spent_in(block: &BlockRecord) -> Result<Vec<Spent>> {
    let (spends, network) = (block.spends()?, block.info().network);
    let spent_by = |index| Spent {
        outputs: spends.coins(index).map(|coin| Some(SpentOutput::new(coin?, network))).collect(),
        value: spends.input_value(index),
        fee: spends.fee(index),
    };
    Ok((0..block.transaction_count()).map(spent_by).collect())
}

/// Holds no lock while it computes, which could deadlock with the interpreter's.
fn cached<T, E>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}
