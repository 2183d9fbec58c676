//! `blkdat._native`, the private half of the Python package. `python/blkdat` is the public half,
//! and has the stubs of everything here.

mod by_block;
mod capsules;
mod chain;
mod command;
mod export;
mod failure;
mod job;
mod records;
mod source;
mod table;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        by_block::{ByBlock, read_split},
        capsules::Batch,
        chain::Chain,
        command::run_command,
        records::{Block, Input, Output, RawBlock, Records, SpentOutput, Transaction},
        source::{Source, check_option, is_secret, option_help},
        table::{Batches, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
