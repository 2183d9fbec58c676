//! The writing side.

use std::sync::{Mutex, MutexGuard, PoisonError};

use blkdat::{Error, Options, Result, in_pool};
use rayon::prelude::*;

use crate::{
    Order, Partition, Partitions, budget::Shares, partition::Reading, pile::Pile,
    record::put_bytes, scratch::Scratch,
};

/// A file takes one write at a time. And each gives its space back as soon as it has been read.
const FILES: usize = 8;

/// Records that are being collected from any number of threads.
///
/// It holds up to a quarter of the [`memory_budget`](crate::memory_budget), and the rest in
/// nameless files in the options' `temp_dir`.
pub struct Spill {
    options: Options,
    reading: Reading,
    /// Equal ranges of ranks.
    piles: Vec<Mutex<Pile>>,
}

impl Spill {
    /// An empty spill. If it comes to need a file, the disk must have room for what memory cannot
    /// hold of `least_bytes`: a low estimate, so that a hopeless job fails at its start.
    pub fn new(options: &Options, order: Order, least_bytes: u64) -> Self {
        let shares = Shares::of(options, least_bytes);
        let on_disk = least_bytes.saturating_sub(shares.held as u64);
        let files = (0..FILES).map(|_| Scratch::new(options, on_disk));
        Self {
            options: options.clone(),
            reading: Reading { order, shares, progress: options.progress.clone() },
            piles: Pile::several(shares.piles, shares.held, files).map(Mutex::new).collect(),
        }
    }

    /// A handle for one thread. Its records are all in the spill once it is dropped.
    pub fn writer(&self) -> Writer<'_> {
        let share = self.reading.shares.held_by_thread / 2 / self.piles.len();
        Writer {
            spill: self,
            batches: vec![Vec::new(); self.piles.len()],
            batch_size: share.clamp(128, 1 << 10),
            value: Vec::new(),
        }
    }

    /// The partitions in the order of their keys, to be handed to [`blkdat::InOrder`] or read one
    /// by one. Progress shows their reading under the name `stage`.
    pub fn into_partitions(self, stage: &'static str) -> Partitions {
        let (piles, reading) = self.finish(stage);
        Partitions::new(piles, reading)
    }

    /// Folds the partitions on all threads and in no order, as
    /// [`Chain::try_fold_splits`](blkdat::Chain::try_fold_splits) does with blocks.
    pub fn try_fold<T: Send, E: From<Error> + Send>(
        self,
        stage: &'static str,
        identity: impl Fn() -> T + Sync,
        fold: impl Fn(T, Partition) -> Result<T, E> + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, E> {
        let options = self.options.clone();
        let (piles, reading) = self.finish(stage);
        let fold_pile = |state, pile| {
            Partitions::new(vec![pile], reading.clone())
                .try_fold(state, |state, partition| fold(state, partition?))
        };
        in_pool(&options, || {
            let folded = piles.into_iter().par_bridge().try_fold(&identity, fold_pile);
            folded.try_reduce(&identity, |a, b| Ok(merge(a, b)))
        })?
    }

    fn finish(self, stage: &'static str) -> (Vec<Pile>, Reading) {
        let unlock = |pile: Mutex<Pile>| pile.into_inner().unwrap_or_else(PoisonError::into_inner);
        let piles: Vec<_> = self.piles.into_iter().map(unlock).collect();
        self.options.progress.begin(stage, piles.iter().map(Pile::size).sum());
        (piles, self.reading)
    }

    fn pile(&self, index: usize) -> MutexGuard<'_, Pile> {
        self.piles[index].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One thread's way into a [`Spill`].
pub struct Writer<'a> {
    spill: &'a Spill,
    /// For each pile, a few records that go in under one lock.
    batches: Vec<Vec<u8>>,
    batch_size: usize,
    value: Vec<u8>,
}

impl Writer<'_> {
    /// Adds a record. Fails if the disk is full or the job was cancelled.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let rank = self.spill.reading.order.rank(key);
        let index = ((u128::from(rank) * self.batches.len() as u128) >> 64) as usize;
        let batch = &mut self.batches[index];
        put_bytes(batch, key);
        put_bytes(batch, value);
        if batch.len() >= self.batch_size {
            self.spill.pile(index).push(batch)?;
            batch.clear();
            batch.shrink_to(2 * self.batch_size);
        }
        Ok(())
    }

    /// Adds a record whose value `write` appends to an empty buffer.
    #[inline]
    pub fn push_with(&mut self, key: &[u8], write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let mut value = std::mem::take(&mut self.value);
        value.clear();
        write(&mut value);
        let pushed = self.push(key, &value);
        self.value = value;
        pushed
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        for (index, batch) in self.batches.iter().enumerate().filter(|(_, batch)| !batch.is_empty())
        {
            let mut pile = self.spill.pile(index);
            pile.hold(batch);
            // After a failure the records stay in memory, and the next push reports it.
            pile.settle().ok();
        }
    }
}
