//! What each transaction paid to and spent from each script.

use std::{collections::HashMap, fmt};

use arrow_schema::SchemaRef;
use blkdat::{BlockRecord, Chain, InOrder, OutPoint, Script, Split};
use blkdat_arrow::Dialect;
use blkdat_spill::{memory_budget, with_spent_outputs};

use super::{
    AnalysisReader, Totals,
    columns::{self, Row},
    layout::{BatchBuilder, Layout},
    rules::Rules,
    sums::{Sums, SumsByScript},
};
use crate::{
    Result,
    reader::{Batches, block_by_block, flatten, require_undo},
    scope::coverage_metadata,
};

/// The `flows` table with a choice of its columns: one row for each transaction and script.
///
/// It works on any range of blocks. Summed by script over a whole history, it gives the balances.
///
/// ```
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::open(data_dir)?.heights(100..=110);
/// let columns = ["address", "received", "sent"].map(String::from);
/// for batch in blkdat_analysis::Flows::new(Some(&columns), &chain)?.read(&chain) {
///     assert_eq!(batch?.num_columns(), 3);
/// }
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
#[derive(Clone)]
pub struct Flows {
    layout: Layout,
}

impl Flows {
    /// The named columns in the order given, or all. `source` is the `&Chain` or `&Split` to be
    /// read, or its [`Dialect`].
    pub fn new(columns: Option<&[String]>, source: impl Into<Dialect>) -> Result<Self> {
        let (dialect, mut all) = (source.into(), columns::FLOWS.to_vec());
        let named = columns.is_some();
        all.extend((named || dialect.all_blocks).then_some(columns::IN_BEST_CHAIN));
        all.extend((named || dialect.several_networks).then_some(columns::NETWORK));
        Ok(Self { layout: Layout::new("flows", &all, columns, dialect, HashMap::new())? })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.layout.schema()
    }

    /// Reads a chain in order, on all threads. Where undo files are absent, spent outputs are
    /// derived before the first batch. The schema's metadata has the `network` and the `ranges`.
    pub fn read(&self, chain: &Chain) -> AnalysisReader {
        let (chain, metadata) = (chain.clone(), coverage_metadata(chain));
        AnalysisReader::new(self.layout.with_metadata(metadata), move |layout| {
            let (chain, options) = (with_spent_outputs(&chain)?, chain.options());
            let share = memory_budget(options) / 64 / options.thread_count() as u64;
            let splits = chain.work_units(share.min(2 << 20));
            options.progress.begin("reading", chain.size());
            let work = move |split| batches(&split, layout.clone()).collect::<Result<Vec<_>>>();
            Ok(flatten(InOrder::new(splits, work, options)?))
        })
        .counting(Totals::OF_SPENDS)
    }

    /// Fails if a block of the best chain has no undo record in the split. This reads nothing.
    pub fn check(split: &Split) -> Result<()> {
        require_undo(split, "flows")
    }

    /// Reads a split on the calling thread. It must be from a chain
    /// [`with_undo`](Chain::with_undo), and have its blocks' undo records.
    pub fn read_split(&self, split: &Split) -> AnalysisReader {
        let split = split.clone();
        AnalysisReader::new(self.layout.clone(), move |layout| {
            Self::check(&split).map(|()| batches(&split, layout))
        })
        .counting(Totals::OF_SPENDS)
    }
}

impl fmt::Debug for Flows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Flows").field(&self.schema()).finish()
    }
}

fn batches(split: &Split, layout: Layout) -> Batches {
    let (rules, has_txid) = (Rules::known(), layout.has("txid"));
    block_by_block(split, layout, move |block, batch| append(block, &rules, has_txid, batch))
}

fn append(
    block: &BlockRecord,
    rules: &Rules,
    has_txid: bool,
    batch: &mut BatchBuilder,
) -> Result<()> {
    /// Clearing a table takes time for every row that it ever had.
    const MOST_REUSED_BYTES: usize = 32 << 10;

    let (info, spends) = (block.info(), block.spends()?);
    // The rules need no other txid than the coinbase's.
    let txids = if has_txid { block.txids()? } else { vec![block.coinbase().txid()] };
    let network = info.network.map_or_else(|| info.magic.to_string(), |known| known.to_string());
    let mut sums = SumsByScript::default();
    for (index, tx) in block.transactions().enumerate() {
        let (txid, mut unknown) = (txids.get(index).copied().unwrap_or(blkdat::Txid::ZERO), 0);
        for coin in spends.coins(index).filter(|_| index > 0) {
            match coin {
                Some(coin) => sums.add(&coin.script_pubkey(), Sums::spend(coin.value(), 0)),
                None => unknown += 1,
            }
        }
        for credit in
            rules.credits(block, txid, tx).filter(|credit| credit.overwritten_at.is_none())
        {
            sums.add(credit.output.script_pubkey(), Sums::payment(credit.output.value(), 0));
        }

        let outpoint = OutPoint { txid, index: 0 };
        let mut row = Row { block: Some(info), outpoint, label: network.as_bytes(), ..Row::EMPTY };
        if unknown > 0 {
            batch.totals.unknown_spent_outputs += unknown;
            batch.push(&row)?;
        }
        for (script, &sums) in sums.iter() {
            (row.script, row.sums) = (Some(Script::new(script, info.network)), sums);
            batch.push(&row)?;
        }
        if sums.size() > MOST_REUSED_BYTES { sums = SumsByScript::default() } else { sums.clear() }
    }
    Ok(())
}
