//! Blocks and transactions as Python objects. Each shares its block's bytes, and computes an
//! attribute only when it is read.

mod block;
mod inputs_outputs;
mod iterators;
mod parsed;
mod transaction;

pub use block::{Block, RawBlock};
pub use inputs_outputs::{Input, Output, SpentOutput};
pub use iterators::Records;
pub use parsed::Origin;
use pyo3::{
    prelude::*,
    types::{PyDateTime, PyTzInfo},
};
pub use transaction::Transaction;

fn datetime(py: Python<'_>, seconds: u32) -> PyResult<Bound<'_, PyDateTime>> {
    PyDateTime::from_timestamp(py, seconds.into(), Some(&*PyTzInfo::utc(py)?))
}

/// A number as Python prints it.
fn or_none(number: Option<u32>) -> String {
    number.map_or_else(|| "None".into(), |number| number.to_string())
}
