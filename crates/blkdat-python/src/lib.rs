//! `blkdat._native`, the private half of the Python package. `python/blkdat` is the public half,
//! and has the stubs of everything here.

mod analyses;
mod atlas;
mod by_block;
mod capsules;
mod chain;
mod cluster_balances;
mod command;
mod export;
mod failure;
mod follow;
mod job;
mod prices;
mod records;
mod rows;
mod source;
mod table;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        analyses::{accounts, edges, series, vertices, write_graph},
        atlas::{Crawl, atlas_report},
        by_block::{ByBlock, read_split},
        capsules::Batch,
        chain::Chain,
        cluster_balances::{BalancePlan, find_repeats, read_part},
        command::run_command,
        follow::Feed,
        prices::prices,
        records::{Block, Input, Output, RawBlock, Records, SpentOutput, Transaction},
        source::{Source, is_option, is_secret, nearest_name, option_help},
        table::{Batches, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
