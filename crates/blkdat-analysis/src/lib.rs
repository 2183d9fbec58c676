//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.

mod address_list;
mod error;

pub use address_list::AddressList;
pub use error::{Error, Result};
