//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.

mod address_list;
mod error;
mod verify;

pub use address_list::AddressList;
pub use error::{Error, Result};
pub use verify::{Check, Fault, Tally, Verification, verify};
