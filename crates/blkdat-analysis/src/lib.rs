//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.
//!
//! ```
//! use blkdat_analysis::{Accounts, Query};
//!
//! # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
//! let chain = blkdat::open(data_dir)?;
//! let mut balances = Accounts::new(&chain, Query::new().funded(true))?.balances(None)?;
//! while let Some(batch) = balances.next_batch()? {
//!     assert!(batch.column_by_name("address").is_some());
//! }
//! assert_eq!(balances.totals().utxo_value, Some(1_246_250_000_000));
//! # Ok::<(), blkdat_analysis::Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | get balances or unspent outputs, at any height or date | [`Accounts`], [`Query`] |
//! | see what each transaction did to each script | [`Flows`] |
//! | sum a chain by minute, hour or day | [`series()`] |
//! | turn files of trades into prices | [`Prices`] |
//! | see who paid whom | [`Graph`] |
//! | list every fault of a source | [`verify()`] |
//! | make balances on a cluster | [`Parts`] |
//! | list columns without a source | [`AnalysisTable`] |
//! | write a table to a file | [`blkdat_arrow::file::write_file`] |

mod accounts;
mod address_list;
mod catalog;
mod error;
mod graph;
mod layout;
mod period;
mod prices;
mod reader;
mod scope;
mod series;
mod verify;

pub use accounts::{
    Accounts, Credit, Cutoff, Flows, Moment, Part, Parts, Query, Repeats, Rules, Sightings,
    note_coinbase,
};
pub use address_list::AddressList;
pub use catalog::AnalysisTable;
pub use error::{Error, Result};
pub use graph::{Graph, GraphSummary, GraphTool};
pub use period::Period;
pub use prices::{DateOrder, DecimalMark, PriceFile, PriceSeries, Prices};
pub use reader::{AnalysisReader, Totals};
pub use scope::require_one_best_chain;
pub use series::series;
pub use verify::{Check, Fault, Tally, Verification, verify};
