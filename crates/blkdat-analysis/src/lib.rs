//! Analyses of a [`blkdat::Chain`], each returning Arrow record batches.

mod error;

pub use error::{Error, Result};
