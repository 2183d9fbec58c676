//! Folds over a chain on all threads.

use rayon::prelude::*;

use super::Chain;
use crate::{BlockRecord, Error, RawBlock, Result, Split, Transaction, parallel::in_pool};

impl Chain {
    /// Folds the transactions on all threads. Each thread starts from `identity` and `merge` joins
    /// the results, so neither `fold` nor `merge` may depend on order.
    ///
    /// ```
    /// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
    /// let chain = blkdat::open(source)?;
    /// let inputs = chain.fold_transactions(|| 0, |sum, tx| sum + tx.input_count(), |a, b| a + b)?;
    /// assert_eq!(inputs as u64, chain.count()?.inputs);
    /// # Ok::<(), blkdat::Error>(())
    /// ```
    pub fn fold_transactions<T: Send>(
        &self,
        identity: impl Fn() -> T + Sync,
        fold: impl Fn(T, Transaction<'_>) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        self.fold_blocks(identity, |state, block| block.transactions().fold(state, &fold), merge)
    }

    /// As [`fold_transactions`](Self::fold_transactions), over blocks.
    pub fn fold_blocks<T: Send>(
        &self,
        identity: impl Fn() -> T + Sync,
        fold: impl Fn(T, BlockRecord) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let fold = |state, split: Split| {
            split.blocks().try_fold(state, |state, block| Ok(fold(state, block?)))
        };
        self.try_fold_splits("reading", identity, fold, merge)
    }

    /// As [`fold_transactions`](Self::fold_transactions), over blocks that are never decoded.
    pub fn fold_raw_blocks<T: Send>(
        &self,
        identity: impl Fn() -> T + Sync,
        fold: impl Fn(T, RawBlock) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let fold = |state, split: Split| {
            split.raw_blocks().try_fold(state, |state, block| Ok(fold(state, block?)))
        };
        self.try_fold_splits("reading", identity, fold, merge)
    }

    /// The fold that the others are built on: over splits of a few megabytes, ending at the first
    /// error. Progress shows it under the name `stage`.
    pub fn try_fold_splits<T: Send, E: From<Error> + Send>(
        &self,
        stage: &'static str,
        identity: impl Fn() -> T + Sync,
        fold: impl Fn(T, Split) -> Result<T, E> + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, E> {
        self.options().progress.begin(stage, self.size());
        let cut = self.cut_for_threads();
        // Parts are handed out one by one: blocks differ too much in size to be divided up front.
        in_pool(self.options(), || {
            cut.parts
                .iter()
                .par_bridge()
                .try_fold(&identity, |state, part| fold(state, cut.split(part.clone())))
                .try_reduce(&identity, |a, b| Ok(merge(a, b)))
        })?
    }
}
