//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.

mod accounts;
mod address_list;
mod error;
mod verify;

pub use accounts::{AccountReader, Accounts, Cutoff, Flows, Moment, Part, Parts, Query, Totals};
pub use address_list::AddressList;
pub use error::{Error, Result};
pub use verify::{Check, Fault, Tally, Verification, verify};
