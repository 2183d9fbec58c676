//! A table as a stream of batches.

use std::{
    collections::VecDeque,
    fmt, iter, mem,
    sync::{Mutex, PoisonError},
};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use arrow_select::concat::concat_batches;
use blkdat::{Chain, InOrder, Split};

use super::{Batcher, Pass, Stats, batcher::BATCH_BYTES};
use crate::{Projection, Result};

/// The block bytes that all threads together work on ahead of the consumer, as far as the bounds
/// of one unit allow.
const BYTES_AHEAD: u64 = 32 << 20;
const SMALLEST_UNIT: u64 = 1 << 20;
const LARGEST_UNIT: u64 = 4 << 20;

/// Batches below both sizes are joined, since each costs its consumer a fixed time.
const SMALL_BYTES: usize = 512 << 10;
const SMALL_ROWS: usize = 8192;

/// The most units that are joined, so that the first rows do not wait for gigabytes of blocks.
const MOST_JOINED: usize = 64;

/// The batches of a table, in order. None is empty, and the stream ends after its first error.
///
/// As an iterator it gives [`ArrowError`]s, which convert back to this crate's
/// [`Error`](crate::Error).
pub struct TableReader {
    schema: SchemaRef,
    units: Box<dyn Iterator<Item = Result<Unit>> + Send>,
    current: Unit,
    /// What came after small batches, and was not joined to them.
    held: Option<Result<RecordBatch>>,
}

/// A split, with the batches that a worker has built of it.
#[derive(Default)]
struct Unit {
    batches: VecDeque<RecordBatch>,
    /// Left to the consumer, where a few blocks give more rows than should wait in memory.
    rest: Option<Pass>,
    stats: Stats,
}

/// What the threads of one read share.
struct Workshop {
    projection: Projection,
    /// A unit is left to the consumer once it has this many bytes of batches.
    allowance: usize,
    idle: Mutex<Vec<Batcher>>,
}

impl Workshop {
    fn new(projection: &Projection, allowance: usize) -> Self {
        Self { projection: projection.clone(), allowance, idle: Mutex::default() }
    }

    fn build(&self, split: &Split) -> Result<Unit> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let batcher = idle().pop().unwrap_or_else(|| Batcher::new(&self.projection));
        let mut pass = Pass::new(vec![batcher], split)?;
        let (mut batches, mut size) = (VecDeque::new(), 0);
        while size < self.allowance {
            let Some((_, batch)) = pass.next_batch()? else {
                let stats = pass.take_stats();
                idle().extend(pass.into_batchers());
                return Ok(Unit { batches, rest: None, stats });
            };
            size += batch.get_array_memory_size();
            batches.push_back(batch);
        }
        Ok(Unit { batches, stats: pass.take_stats(), rest: Some(pass) })
    }
}

impl Unit {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (true, Some(pass)) = (self.batches.is_empty(), &mut self.rest) else {
            return Ok(self.batches.pop_front());
        };
        let next = pass.next_batch()?;
        self.stats += pass.take_stats();
        Ok(next.map(|(_, batch)| batch))
    }
}

impl TableReader {
    pub(crate) fn of_chain(projection: &Projection, chain: &Chain) -> Result<Self> {
        let options = chain.options();
        let unit_size = BYTES_AHEAD / (2 * options.thread_count() as u64);
        let splits = chain.work_units(unit_size.clamp(SMALLEST_UNIT, LARGEST_UNIT));
        options.progress.begin("reading", chain.size());
        let workshop = Workshop::new(projection, 2 * BATCH_BYTES);
        let units = InOrder::new(splits, move |split| workshop.build(&split), options)?;
        Ok(Self::new(projection.schema(), units))
    }

    pub(crate) fn of_split(projection: &Projection, split: &Split) -> Self {
        Self::new(projection.schema(), iter::once(Workshop::new(projection, 0).build(split)))
    }

    fn new(schema: SchemaRef, units: impl Iterator<Item = Result<Unit>> + Send + 'static) -> Self {
        Self { schema, units: Box::new(units), current: Unit::default(), held: None }
    }

    /// What the reader has met so far; all of it once the stream has ended.
    pub fn stats(&self) -> Stats {
        self.current.stats
    }

    /// The next batch, with this crate's error type.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (mut small, mut rows, mut size) = (Vec::new(), 0, 0);
        while is_small(rows, size) && small.len() < MOST_JOINED {
            match self.held.take().or_else(|| self.next_built()) {
                Some(Ok(batch)) if is_small(batch.num_rows(), batch.get_array_memory_size()) => {
                    (rows, size) = (rows + batch.num_rows(), size + batch.get_array_memory_size());
                    small.push(batch);
                }
                other if small.is_empty() => return other.transpose(),
                other => {
                    self.held = other;
                    break;
                }
            }
        }
        Ok(if small.len() == 1 { small.pop() } else { Some(concat_batches(&self.schema, &small)?) })
    }

    fn next_built(&mut self) -> Option<Result<RecordBatch>> {
        let error = loop {
            match self.current.next_batch() {
                Ok(Some(batch)) => return Some(Ok(batch)),
                Ok(None) => {}
                Err(error) => break error,
            }
            match self.units.next()? {
                Ok(unit) => {
                    let finished = mem::replace(&mut self.current, unit);
                    self.current.stats += finished.stats;
                }
                Err(error) => break error,
            }
        };
        self.units = Box::new(iter::empty());
        self.current.rest = None;
        Some(Err(error))
    }
}

fn is_small(rows: usize, size: usize) -> bool {
    rows < SMALL_ROWS && size < SMALL_BYTES
}

impl Iterator for TableReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(ArrowError::from).transpose()
    }
}

impl RecordBatchReader for TableReader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl fmt::Debug for TableReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableReader").field("stats", &self.stats()).finish_non_exhaustive()
    }
}
