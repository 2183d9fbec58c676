//! Who holds what: balances, unspent outputs, balance buckets, and the flows that add up to them.

mod balances;
mod buckets;
pub(crate) mod columns;
mod cutoff;
mod flows;
mod holdings;
mod layout;
mod parts;
mod query;
mod recent;
mod rules;
mod script_order;
mod sums;
mod top;
mod utxos;

use std::{collections::HashMap, sync::Arc};

use blkdat::{BlockRecord, Chain};
pub use cutoff::{Cutoff, Moment};
pub use flows::Flows;
pub use parts::{Part, Parts, Repeats};
pub use query::Query;
pub use rules::{Credit, Rules, Sightings, note_coinbase};

use self::{
    holdings::{Holdings, batches_of},
    layout::{Column, Layout},
    query::Selector,
};
use crate::{AnalysisReader, Result, Totals};

/// A chain's accounts at one or more cut-offs.
///
/// ```
/// use blkdat_analysis::{Accounts, Cutoff, Query};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::open(data_dir)?;
/// let accounts = Accounts::new(&chain, Query::new().at(Cutoff::Height(100)).top(10))?;
/// let mut rows = 0;
/// for batch in accounts.balances(None)? {
///     rows += batch?.num_rows();
/// }
/// assert_eq!(rows, 10);
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
///
/// Each table takes the names of its columns, or `None` for all. A reader has its schema at once,
/// and reads the chain when its first batch is asked for.
#[derive(Debug, Clone)]
pub struct Accounts {
    history: Chain,
    moments: Arc<[Moment]>,
    query: Arc<Query>,
    selector: Selector,
}

impl Accounts {
    /// Places the cut-offs, which reads no block. Fails unless the chain has its whole history up
    /// to the last of them.
    pub fn new(chain: &Chain, query: Query) -> Result<Self> {
        let selector = query.selector(chain.network())?;
        let (moments, history) = cutoff::resolve(chain, &query.cutoffs)?;
        Ok(Self { history, moments: moments.into(), query: Arc::new(query), selector })
    }

    /// The blocks from genesis to the last cut-off.
    pub fn history(&self) -> &Chain {
        &self.history
    }

    /// Where the cut-offs fall, in ascending order. There is at least one.
    pub fn moments(&self) -> &[Moment] {
        &self.moments
    }

    /// One row for each spendable script that was ever paid, in the order of the scripts' bytes.
    pub fn balances(&self, columns: Option<&[String]>) -> Result<AnalysisReader> {
        let layout = self.layout("balances", columns::BALANCES, columns)?;
        let mut metadata = self.metadata();
        if self.query.top.is_none() {
            metadata.insert("sorted_by".into(), "script_pubkey".into());
        }
        Ok(self.rows(layout.with_metadata(metadata), balances::collect))
    }

    /// One row for each unspent output, in the order of `txid` and `output_index`.
    pub fn utxos(&self, columns: Option<&[String]>) -> Result<AnalysisReader> {
        let layout = self.layout("utxos", columns::UTXOS, columns)?;
        Ok(self.rows(layout, utxos::collect))
    }

    /// The numbers of funded scripts in ranges of balance: 1000, 100, 10 and 1 coins wide, and from
    /// each power of ten to the next.
    pub fn buckets(&self, columns: Option<&[String]>) -> Result<AnalysisReader> {
        if let Some(top) = self.query.top {
            return Err(blkdat::Error::invalid("top", top, "buckets count all scripts").into());
        }
        let (layout, accounts) = (self.layout("buckets", columns::BUCKETS, columns)?, self.clone());
        Ok(AnalysisReader::new(layout, move |layout| buckets::count(&accounts, layout)))
    }

    /// The network, and the height and block hash of the last cut-off, as each schema has them.
    pub fn metadata(&self) -> HashMap<String, String> {
        let Moment { height, block_hash, date } = &self.moments[self.moments.len() - 1];
        let entries = [
            ("network", Some(self.history.coverage().network)),
            ("height", Some(height.to_string())),
            ("block_hash", Some(block_hash.to_string())),
            ("date", date.clone()),
            ("merge_pubkeys", Some(self.query.merge_pubkeys.to_string())),
            ("cutoffs", serde_json::to_string(&self.moments).ok().filter(|_| self.has_several())),
        ];
        entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
    }

    /// Whether rows say which cut-off they are for. It depends on the query alone.
    fn has_several(&self) -> bool {
        self.query.cutoffs.len() > 1 || self.query.cutoffs.contains(&Cutoff::MonthEnds)
    }

    fn layout(
        &self,
        table: &'static str,
        own: &[Column],
        names: Option<&[String]>,
    ) -> Result<Layout> {
        let is_of_cutoff = |name: &&String| columns::CUTOFF.iter().any(|it| it.name == *name);
        if let Some(name) = names.into_iter().flatten().find(is_of_cutoff)
            && !self.has_several()
        {
            return Err(blkdat::Error::invalid(
                "columns",
                name,
                "it is there only with several cut-offs",
            )
            .into());
        }
        let all = [if self.has_several() { columns::CUTOFF } else { &[] }, own].concat();
        Layout::new(table, &all, names, (&self.history).into(), self.metadata())
    }

    /// The first of the moments that a block counts for, or their number if it counts for none.
    #[inline]
    fn first_moment_from(&self, height: u32) -> usize {
        self.moments.partition_point(|moment| moment.height < height)
    }

    fn rows(&self, layout: Layout, collect: fn(&Self) -> Result<Holdings>) -> AnalysisReader {
        let accounts = self.clone();
        AnalysisReader::new(layout, move |layout| {
            let holdings = collect(&accounts)?;
            match accounts.query.top {
                Some(count) => batches_of(top::largest(holdings, count)?, accounts, layout),
                None => holdings.into_batches(layout),
            }
        })
        .counting(Totals::OF_COINS)
    }
}

/// For a block of a whole history.
fn height_of(block: &BlockRecord) -> u32 {
    block.height().expect("a whole history has every height")
}
