//! The columns of the analyses, without a source to read.

use arrow_schema::SchemaRef;
use blkdat::Options;
use blkdat_arrow::Dialect;

use crate::{Flows, accounts, graph, layout::schema_of, prices, series};

/// A table that an analysis gives.
///
/// ```
/// use blkdat_analysis::AnalysisTable;
///
/// let series = AnalysisTable::ALL.iter().find(|table| table.name == "series").unwrap();
/// let schema = series.schema(&blkdat::Options::new());
/// assert_eq!(schema.field(0).metadata()["description"], "The start of the period");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct AnalysisTable {
    /// The name, in snake case.
    pub name: &'static str,
    /// What a row is.
    pub description: &'static str,
    schema: fn(&Options, Dialect) -> SchemaRef,
}

impl AnalysisTable {
    /// Every table.
    pub const ALL: &[Self] = &[
        Self {
            name: "balances",
            description: "One row for each spendable script that was ever paid",
            schema: |_, dialect| schema_of(accounts::columns::BALANCES, dialect),
        },
        Self {
            name: "utxos",
            description: "One row for each unspent output",
            schema: |_, dialect| schema_of(accounts::columns::UTXOS, dialect),
        },
        Self {
            name: "buckets",
            description: "One row for each range of balances",
            schema: |_, dialect| schema_of(accounts::columns::BUCKETS, dialect),
        },
        Self {
            name: "flows",
            description: "One row for each transaction and script that it pays or spends from",
            schema: |_, dialect| Flows::new(None, dialect).expect("no column is named").schema(),
        },
        Self {
            name: "series",
            description: "One row for each period that has a block",
            schema: |options, dialect| series::schema(options.network, dialect),
        },
        Self {
            name: "prices",
            description: "One row for each period and currency",
            schema: |_, _| prices::schema(),
        },
        Self {
            name: "vertices",
            description: "One row for each vertex of the wallet graph",
            schema: |_, dialect| schema_of(graph::columns::VERTICES, dialect),
        },
        Self {
            name: "edges",
            description: "One row for each pair of vertices of which the first paid the second",
            schema: |_, dialect| schema_of(graph::columns::EDGES, dialect),
        },
    ];

    /// The default columns under these options. Each field has a `description` in its metadata.
    pub fn schema(&self, options: &Options) -> SchemaRef {
        (self.schema)(options, Dialect::new(options, &[]))
    }
}
