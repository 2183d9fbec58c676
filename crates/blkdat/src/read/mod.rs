//! Reading the blocks of a split.

mod excerpts;
mod fetch;
mod iterators;
mod records;
mod split;

pub use excerpts::{Excerpts, SourceFile};
pub(crate) use fetch::{DataFile, Extent, fetch, fetch_one};
pub use iterators::{Blocks, RawBlocks, Transactions};
pub use records::{BlockInfo, BlockRecord, RawBlock, TransactionRecord};
pub use split::Split;
