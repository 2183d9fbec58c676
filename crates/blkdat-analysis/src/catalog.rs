//! The columns of the analyses, without a source to read.

use arrow_schema::SchemaRef;
use blkdat::Options;
use blkdat_arrow::Dialect;

use crate::{Flows, prices, series};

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
    /// The tables whose columns are known without a source.
    pub const ALL: &[Self] = &[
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
    ];

    /// The default columns under these options. Each field has a `description` in its metadata.
    pub fn schema(&self, options: &Options) -> SchemaRef {
        (self.schema)(options, Dialect::new(options, &[]))
    }
}
