//! Who paid whom: scripts as vertices, and the value that went between them as edges.

pub(crate) mod columns;
mod share;
mod sums;
mod tables;
mod transfer;
mod vertex;
mod write;

use blkdat::Chain;
use blkdat_spill::with_spent_outputs;
pub use columns::GraphTool;
pub use write::GraphSummary;

use crate::{
    AddressList, AnalysisReader, Result, Totals,
    layout::Layout,
    scope::{coverage_metadata, require_one_best_chain},
};

/// The wallet graph of any range of blocks.
///
/// Each sender of a transaction pays each receiver in proportion to what it brings, to the satoshi.
/// Where that would take too many edges, or a spent output is unknown, the transaction is a vertex
/// between them. New coins and fees are no edges, but sums on the vertices.
///
/// ```
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::open(data_dir)?;
/// for batch in blkdat_analysis::Graph::new().edges(&chain)? {
///     assert!(batch?.column_by_name("src").is_some());
/// }
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Graph {
    per_transaction: bool,
    addresses: Option<AddressList>,
    max_pairs: usize,
}

#[derive(Clone, Copy)]
enum Part {
    Vertices,
    Edges,
}

impl Graph {
    /// The default of [`max_pairs`](Self::max_pairs).
    pub const MAX_PAIRS: usize = 100;

    /// The largest [`max_pairs`](Self::max_pairs).
    pub const MAX_PAIRS_LIMIT: usize = 100_000;

    /// The whole graph, with one edge for each pair of vertices.
    pub fn new() -> Self {
        Self { per_transaction: false, addresses: None, max_pairs: Self::MAX_PAIRS }
    }

    /// Gives each transaction edges of its own.
    pub fn per_transaction(self, per_transaction: bool) -> Self {
        Self { per_transaction, ..self }
    }

    /// Keeps only the edges from or to these addresses, and the vertices at their ends.
    pub fn addresses(self, addresses: impl Into<Option<AddressList>>) -> Self {
        Self { addresses: addresses.into(), ..self }
    }

    /// A transaction with more pairs of a sender and a receiver becomes a vertex, if that takes
    /// fewer edges.
    pub fn max_pairs(self, max_pairs: usize) -> Self {
        Self { max_pairs, ..self }
    }

    /// The vertices, in an order that is the same on every run. The chain is read when the first
    /// batch is asked for.
    pub fn vertices(&self, chain: &Chain) -> Result<AnalysisReader> {
        self.read(Part::Vertices, chain, with_spent_outputs)
    }

    /// The edges, likewise. Those of single transactions are in the order of the chain.
    pub fn edges(&self, chain: &Chain) -> Result<AnalysisReader> {
        self.read(Part::Edges, chain, with_spent_outputs)
    }

    fn check(&self, chain: &Chain) -> blkdat::Result<()> {
        if self.max_pairs > Self::MAX_PAIRS_LIMIT {
            return Err(blkdat::Error::invalid(
                "max_pairs",
                self.max_pairs,
                format!("the most is {}", Self::MAX_PAIRS_LIMIT),
            ));
        }
        require_one_best_chain(chain, "a graph")
    }

    /// `prepare` gives the chain its spent outputs.
    fn read(
        &self,
        part: Part,
        chain: &Chain,
        prepare: fn(&Chain) -> blkdat::Result<Chain>,
    ) -> Result<AnalysisReader> {
        self.check(chain)?;
        let (columns, read): (_, fn(&_, &_, _) -> _) = match (part, self.per_transaction) {
            (Part::Vertices, _) => (columns::VERTICES, tables::vertices),
            (Part::Edges, false) => (columns::EDGES, tables::edges),
            (Part::Edges, true) => (columns::TRANSACTION_EDGES, tables::transaction_edges),
        };
        let mut metadata = coverage_metadata(chain);
        metadata.insert("max_pairs".into(), self.max_pairs.to_string());
        let layout = Layout::of(columns.into(), chain.into(), metadata);
        let (graph, chain) = (self.clone(), chain.clone());
        let start = move |layout| read(&graph, &prepare(&chain)?, layout);
        Ok(AnalysisReader::new(layout, start).counting(Totals::OF_SPENDS))
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}
