//! Balances and unspent outputs on their way from a spill to rows.

use std::ops::Range;

use blkdat::{InOrder, OutPoint, Script};
use blkdat_spill::{Partition, Spill, memory_budget};
use serde::{Deserialize, Serialize};

use super::{
    Accounts,
    columns::Row,
    layout::{BatchBuilder, Layout},
    sums::Sums,
};
use crate::{
    Result,
    reader::{Batches, flatten},
};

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
    /// All holdings as rows, in order.
    pub fn into_batches(self, layout: Layout) -> Result<Batches> {
        let Self { accounts, spill, settle } = self;
        let (options, partitions) =
            (accounts.history.options().clone(), spill.into_partitions(STAGE));
        // A holding can make a row for each moment, so with several it waits in a chunk.
        if accounts.moments.len() > 1 {
            let own = accounts.clone();
            let work = move |partition: blkdat::Result<Partition>| {
                Chunk::collect(&own, |visit| settle(&own, partition?, visit))
            };
            return batches_of(
                flatten(InOrder::new(partitions, work, &options)?),
                accounts,
                layout,
            );
        }
        let work = move |partition: blkdat::Result<Partition>| {
            let (mut batches, mut batch, mut room) =
                (Vec::new(), layout.batch(), Room::new(&accounts));
            settle(&accounts, partition?, &mut |holding, script| {
                push_rows(&mut batch, &accounts, holding, script)?;
                if room.is_filled_by(1, script) {
                    batches.push(batch.take()?);
                }
                Ok(())
            })?;
            batches.push(batch.finish()?);
            Ok(batches)
        };
        Ok(flatten(InOrder::new(partitions, work, &options)?))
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
        let (mut chunks, mut chunk, mut room) = (Vec::new(), Self::default(), Room::new(accounts));
        fill(&mut |holding, script| {
            let rows = holding.moments.len();
            chunk.scripts.extend_from_slice(script);
            chunk.holdings.push((holding, chunk.scripts.len()));
            if room.is_filled_by(rows, script) {
                chunks.push(std::mem::take(&mut chunk));
            }
            Ok(())
        })?;
        chunks.push(chunk);
        Ok(chunks)
    }
}

/// Makes a batch of each chunk, on all threads.
pub(super) fn batches_of(chunks: Chunks, accounts: Accounts, layout: Layout) -> Result<Batches> {
    let options = accounts.history.options().clone();
    let build = move |chunk: Result<Chunk>| {
        accounts.history.options().progress.check()?;
        let (Chunk { holdings, scripts }, mut batch, mut start) = (chunk?, layout.batch(), 0);
        for (holding, end) in holdings {
            push_rows(&mut batch, &accounts, holding, &scripts[start..end])?;
            start = end;
        }
        batch.finish()
    };
    Ok(Box::new(InOrder::new(chunks, build, &options)?))
}

#[inline]
fn push_rows(
    batch: &mut BatchBuilder,
    accounts: &Accounts,
    Holding { moments, sums, output }: Holding,
    script: &[u8],
) -> Result<()> {
    let script = Some(Script::new(script, accounts.selector.network));
    let shows_pubkey_address = accounts.query.merge_pubkeys;
    let mut row = Row { script, shows_pubkey_address, sums, ..Row::EMPTY };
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
    Ok(())
}

/// Counts rows towards the size of a batch.
struct Room {
    batch_bytes: usize,
    used: usize,
}

impl Room {
    /// What a row takes beside its script.
    const ROW_BYTES: usize = 128;

    fn new(accounts: &Accounts) -> Self {
        let options = accounts.history.options();
        let share = memory_budget(options) / 64 / options.thread_count() as u64;
        Self { batch_bytes: share.clamp(64 << 10, 1 << 20) as usize, used: 0 }
    }

    /// After a `true`, it counts for the next batch.
    #[inline]
    fn is_filled_by(&mut self, rows: usize, script: &[u8]) -> bool {
        self.used += rows * (Self::ROW_BYTES + script.len());
        let is_full = self.used >= self.batch_bytes;
        if is_full {
            self.used = 0;
        }
        is_full
    }
}
