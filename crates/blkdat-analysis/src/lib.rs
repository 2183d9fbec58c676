//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.

mod accounts;
mod address_list;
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
pub use error::{Error, Result};
pub use graph::{Graph, GraphSummary, GraphTool};
pub use period::Period;
pub use prices::{DateOrder, DecimalMark, PriceFile, PriceSeries, Prices};
pub use reader::{AnalysisReader, Totals};
pub use scope::require_one_best_chain;
pub use series::series;
pub use verify::{Check, Fault, Tally, Verification, verify};
