//! A Bitcoin node's block files as Arrow tables.
//!
//! ```
//! use blkdat_arrow::{Projection, Table};
//!
//! # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
//! let chain = blkdat::open(data_dir)?;
//! let columns = ["address".to_owned(), "value".to_owned()];
//! let mut outputs = 0;
//! for batch in Projection::new(Table::Outputs, Some(&columns), &chain)?.read(&chain)? {
//!     outputs += batch?.num_rows() as u64;
//! }
//! assert_eq!(outputs, chain.count()?.outputs);
//! # Ok::<(), blkdat_arrow::Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | list tables and columns | [`Table`], [`Column`] |
//! | read a table on all cores, in order | [`Projection::read`] |
//! | read one split, as a cluster's task does | [`Projection::read_split`] |
//! | read several tables in one pass | [`build_batches`] |
//! | write any table as Parquet, CSV or JSON Lines | [`file::write_file`] |
//! | keep a directory of tables in step with a node | [`export::Export`] |
//! | make other tables with the same types | [`builders`] |

pub mod builders;
mod columns;
mod dialect;
mod error;
pub mod export;
pub mod file;
mod projection;
mod read;
mod table;

pub use columns::{Column, Presence, type_name};
pub use dialect::Dialect;
pub use error::{Error, Result};
pub use projection::Projection;
pub use read::{Stats, TableReader, Unstored, build_batches};
pub use table::Table;
