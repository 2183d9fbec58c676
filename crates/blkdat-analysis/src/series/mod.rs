//! A chain's activity by minute, hour or day.

mod columns;
mod gaps;
mod sums;

use std::{collections::HashMap, iter};

use arrow_schema::SchemaRef;
use blkdat::{Chain, InOrder, Network, Split};
use blkdat_arrow::Dialect;
use blkdat_spill::with_spent_outputs;

use self::{columns::Row, gaps::Gaps, sums::PeriodSums};
use crate::{
    AnalysisReader, Period, Result, Totals,
    layout::{Layout, schema_of},
    reader::{BATCH_BYTES, Batch},
    scope::{coverage_metadata, require_one_best_chain},
};

const WORK_UNIT: u64 = 4 << 20;

/// One row for each period that has a block, in order of time. A block counts for the period of the
/// time in its header.
///
/// It works on any range of blocks, which it reads when the first batch is asked for. `columns`
/// names those to give, or is `None` for all.
///
/// ```
/// use blkdat_analysis::{Period, series};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// for batch in series(&blkdat::open(data_dir)?, Period::Day, None)? {
///     assert!(batch?.column_by_name("fees").is_some());
/// }
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
pub fn series(chain: &Chain, by: Period, columns: Option<&[String]>) -> Result<AnalysisReader> {
    require_one_best_chain(chain, "a series")?;
    let mut metadata = coverage_metadata(chain);
    metadata.insert("by".into(), by.name().into());
    let layout =
        Layout::new("series", &columns::of(chain.network()), columns, chain.into(), metadata)?;

    let chain = chain.clone();
    Ok(AnalysisReader::new(layout, move |layout| {
        let (chain, options) = (with_spent_outputs(&chain)?, chain.options());
        let mut periods = Periods::new(&chain, by);
        options.progress.begin("reading", chain.size());
        let work = move |split| sum_split(&split, by);
        let mut parts = InOrder::new(chain.work_units(WORK_UNIT), work, options)?;
        let mut next_batch = move || -> Result<Option<Batch>> {
            let (mut batch, mut has_read) = (layout.batch(), false);
            while batch.size() < BATCH_BYTES
                && let Some(part) = parts.next()
            {
                has_read = true;
                part?.into_iter().for_each(|(number, sums)| periods.add(number, sums));
                while let Some(row) = periods.next_finished() {
                    batch.totals.unknown_spent_outputs += row.sums.unknown_spent_outputs;
                    batch.push(&row)?;
                }
            }
            has_read.then(|| batch.finish()).transpose()
        };
        Ok(Box::new(iter::from_fn(move || next_batch().transpose())))
    })
    .counting(Totals::OF_SPENDS))
}

pub(crate) fn schema(network: Option<Network>, dialect: Dialect) -> SchemaRef {
    schema_of(&columns::of(network), dialect)
}

/// The sums of each run of blocks in one period, with the period's number.
fn sum_split(split: &Split, by: Period) -> blkdat::Result<Vec<(u32, PeriodSums)>> {
    let mut runs = Vec::<(u32, PeriodSums)>::new();
    for block in split.blocks() {
        let block = block?;
        let (number, sums) = (block.info().time / by.seconds(), PeriodSums::of(&block)?);
        match runs.last_mut() {
            Some((last, run)) if *last == number => run.add(sums),
            _ => runs.push((number, sums)),
        }
    }
    Ok(runs)
}

/// Times can run backwards, so no later block shows that a period is over. The plan does: it has
/// every block's time. Only the periods that are still open take memory.
struct Periods {
    by: Period,
    gaps: Gaps,
    /// The number of each period that is still to be given, with its count of blocks. The next is
    /// the last.
    planned: Vec<(u32, u32)>,
    open: HashMap<u32, Row>,
}

impl Periods {
    fn new(chain: &Chain, by: Period) -> Self {
        let mut numbers: Vec<_> = chain.infos().map(|info| info.time / by.seconds()).collect();
        numbers.sort_unstable();
        let planned = numbers.chunk_by(u32::eq).rev().map(|same| (same[0], same.len() as u32));
        Self { by, gaps: Gaps::of(chain, by), planned: planned.collect(), open: HashMap::new() }
    }

    fn add(&mut self, number: u32, sums: PeriodSums) {
        let mut row = match self.open.remove(&number) {
            Some(mut row) => {
                row.sums.add(sums);
                row
            }
            None => {
                let (start, is_partial) = (self.by.start(number), self.gaps.touch(number));
                Row { start, is_partial, sums, fee_rates: None }
            }
        };
        let (_, blocks) = self.planned[self.planned.partition_point(|&(later, _)| later > number)];
        if row.sums.blocks == i64::from(blocks) {
            row.fee_rates = row.sums.take_fee_rates();
        }
        self.open.insert(number, row);
    }

    fn next_finished(&mut self) -> Option<Row> {
        let is_finished = |&mut (number, blocks): &mut (u32, u32)| {
            self.open.get(&number).is_some_and(|row| row.sums.blocks == i64::from(blocks))
        };
        let (number, _) = self.planned.pop_if(is_finished)?;
        self.open.remove(&number)
    }
}
