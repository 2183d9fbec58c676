//! Iterators whose blocks are read and parsed a little ahead, on another thread.

use std::{iter, mem, ops::Range, sync::Arc, vec};

use pyo3::{IntoPyObjectExt, prelude::*};

use super::{Block, Origin, RawBlock, Transaction, parsed::ParsedBlock};
use crate::{
    failure::Result,
    job::{Job, Sink},
};

/// Small blocks cross to the Python thread together, since waking it costs more than they do.
const HANDOVER_BYTES: u32 = 256 << 10;

enum Record {
    Raw(blkdat::RawBlock),
    Block(Arc<ParsedBlock>),
    Transactions(Arc<ParsedBlock>, Range<usize>),
}

/// An iterator of blocks, raw blocks or transactions.
#[pyclass(module = "blkdat._native")]
pub struct Records {
    job: Job<Vec<Record>>,
    ready: vec::IntoIter<Record>,
}

impl Records {
    pub fn raw_blocks(origin: &Arc<Origin>) -> Result<Self> {
        Self::start(origin, |raw, _, _| Ok(Record::Raw(raw)))
    }

    pub fn blocks(origin: &Arc<Origin>) -> Result<Self> {
        Self::start(origin, |raw, origin, position| {
            Ok(Record::Block(ParsedBlock::new(raw.decode()?, origin.clone(), position)))
        })
    }

    pub fn transactions(origin: &Arc<Origin>) -> Result<Self> {
        Self::start(origin, |raw, origin, position| {
            let block = ParsedBlock::new(raw.decode()?, origin.clone(), position);
            // This thread has time to spare, since Python makes an object of each transaction.
            block.hash_ahead();
            let count = block.record.transaction_count();
            Ok(Record::Transactions(block, 0..count))
        })
    }

    fn start(origin: &Arc<Origin>, make: MakeRecord) -> Result<Self> {
        let origin = origin.clone();
        let job = Job::start(None, move |sink| read(&origin, make, sink))?;
        Ok(Self { job, ready: vec::IntoIter::default() })
    }
}

type MakeRecord = fn(blkdat::RawBlock, &Arc<Origin>, usize) -> Result<Record>;

fn read(origin: &Arc<Origin>, make: MakeRecord, sink: &Sink<Vec<Record>>) -> Result<()> {
    let (mut records, mut bytes) = (Vec::new(), 0u32);
    let blocks = origin.chain.with_progress(sink.progress.clone()).raw_blocks();
    let outcome = iter::zip(0.., blocks).try_for_each(|(position, raw)| {
        let raw = raw?;
        bytes = bytes.saturating_add(raw.info().size);
        records.push(make(raw, origin, position)?);
        if bytes < HANDOVER_BYTES {
            return Ok(());
        }
        bytes = 0;
        sink.send(mem::take(&mut records))
    });
    // The sound blocks before a damaged one are given first.
    sink.send(records).and(outcome)
}

#[pymethods]
impl Records {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        loop {
            if let [Record::Transactions(block, indices), ..] = self.ready.as_mut_slice()
                && let Some(index) = indices.next()
            {
                return Transaction::new(block, index).into_py_any(py).map(Some);
            }
            match self.ready.next() {
                Some(Record::Raw(raw)) => return RawBlock(raw).into_py_any(py).map(Some),
                Some(Record::Block(block)) => return Block(block).into_py_any(py).map(Some),
                Some(Record::Transactions(..)) => {}
                None => match self.job.next(py)? {
                    Some(records) => self.ready = records.into_iter(),
                    None => return Ok(None),
                },
            }
        }
    }
}
