//! Balances and unspent outputs on their way from a spill to rows.

use std::ops::Range;

use blkdat::{InOrder, OutPoint, Script};
use blkdat_spill::{Partition, Spill, memory_budget};
use serde::{Deserialize, Serialize};

use super::{Accounts, columns::Row, layout::Layout, reader::Batch, sums::Sums};
use crate::{Result, reader::flatten};

/// What a script holds, in all or in one output, unchanged over a run of moments.
#[derive(Serialize, Deserialize)]
pub(super) struct Holding {
    pub moments: Range<usize>,
    pub sums: Sums,
    pub output: Option<UnspentOutput>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct UnspentOutput {
    pub txid: blkdat::Txid,
    pub index: u32,
    pub is_coinbase: bool,
}

/// Takes a holding and its script.
pub(super) type Visit<'a> = dyn FnMut(Holding, &[u8]) -> Result<()> + 'a;

/// Visits the holdings of a partition that the query keeps.
pub(super) type Settle = fn(&Accounts, Partition, &mut Visit<'_>) -> Result<()>;

pub(super) type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// The records of a whole history, and how they are settled.
pub(super) struct Holdings {
    pub accounts: Accounts,
    pub spill: Spill,
    pub settle: Settle,
}

const STAGE: &str = "settling";

impl Holdings {
    /// All holdings, in order.
    pub fn into_chunks(self) -> Result<Chunks> {
        let Self { accounts, spill, settle } = self;
        let options = accounts.history.options().clone();
        let work = move |partition: blkdat::Result<Partition>| {
            Chunk::collect(&accounts, |visit| settle(&accounts, partition?, visit))
        };
        Ok(flatten(InOrder::new(spill.into_partitions(STAGE), work, &options)?))
    }

    /// Folds all holdings on all threads, in no order.
    pub fn fold<T: Send>(
        self,
        identity: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Holding, &[u8]) -> Result<()> + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let Self { accounts, spill, settle } = self;
        let fold = |mut state, partition| {
            settle(&accounts, partition, &mut |holding, script| add(&mut state, holding, script))?;
            Ok(state)
        };
        spill.try_fold(STAGE, identity, fold, merge)
    }
}

/// The holdings for one batch.
#[derive(Default)]
pub(super) struct Chunk {
    /// Each with the end of its script.
    holdings: Vec<(Holding, usize)>,
    scripts: Vec<u8>,
}

impl Chunk {
    /// Cuts the holdings that `fill` visits into chunks.
    pub fn collect(
        accounts: &Accounts,
        fill: impl FnOnce(&mut Visit<'_>) -> Result<()>,
    ) -> Result<Vec<Self>> {
        /// What a row takes beside its script.
        const ROW_BYTES: usize = 128;
        let options = accounts.history.options();
        let share = memory_budget(options) / 64 / options.thread_count() as u64;
        let batch_bytes = share.clamp(64 << 10, 1 << 20) as usize;

        let (mut chunks, mut room) = (Vec::new(), 0usize);
        fill(&mut |holding, script| {
            if room == 0 {
                chunks.push(Self::default());
                room = batch_bytes;
            }
            room = room.saturating_sub((ROW_BYTES + script.len()) * holding.moments.len());
            let Self { holdings, scripts } = chunks.last_mut().expect("one has room");
            scripts.extend_from_slice(script);
            holdings.push((holding, scripts.len()));
            Ok(())
        })?;
        Ok(chunks)
    }

    pub fn into_batch(self, accounts: &Accounts, layout: &Layout) -> Result<Batch> {
        accounts.history.options().progress.check()?;
        let (mut batch, mut start) = (layout.batch(), 0);
        let mut row = Row { shows_pubkey_address: accounts.query.merge_pubkeys, ..Row::EMPTY };
        for (Holding { moments, sums, output }, end) in self.holdings {
            row.script = Some(Script::new(&self.scripts[start..end], accounts.selector.network));
            (row.sums, start) = (sums, end);
            if let Some(UnspentOutput { txid, index, is_coinbase }) = output {
                (row.outpoint, row.is_coinbase) = (OutPoint { txid, index }, is_coinbase);
            }
            if moments.end == accounts.moments.len() {
                batch.totals.utxos += sums.utxo_count;
                batch.totals.utxo_value += sums.balance();
            }
            for moment in &accounts.moments[moments] {
                row.moment = Some(moment);
                batch.push(&row)?;
            }
        }
        batch.finish()
    }
}
