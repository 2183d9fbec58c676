//! Reads a Bitcoin node's `blk*.dat` files as zero-copy records, exactly and at the speed of the
//! disk cache.
//!
//! ```
//! # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
//! let chain = blkdat::open(data_dir)?;
//! let mut inputs = 0;
//! for block in chain.blocks() {
//!     inputs += block?.transactions().map(|tx| tx.input_count()).sum::<usize>();
//! }
//! println!("{inputs} inputs in {}", chain.coverage().ranges);
//! # Ok::<(), blkdat::Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | open a source | [`open`], or [`Options::open`] |
//! | read it in order | [`Chain::blocks`], [`Chain::raw_blocks`], [`Chain::transactions`] |
//! | read it on all cores | [`Chain::fold_transactions`], [`Chain::fold_blocks`], [`InOrder`] |
//! | read it on a cluster | [`Chain::splits`], [`Split`] |
//! | know what it lacks | [`Chain::coverage`] |
//! | get spent outputs and fees | [`Chain::with_undo`], [`Spends`] |
//! | get script types and addresses | [`Script`], [`Address`] |
//! | parse bytes from elsewhere | [`Block::parse`], [`Transaction::parse`] |
//! | read from another store | [`Store`] |
//!
//! # Features
//!
//! `gzip`, `bzip2` and `zstd`, all on by default, read compressed block files.

mod address;
mod chain;
mod coin;
mod coverage;
mod digest;
mod encoding;
mod error;
mod hash;
mod network;
mod options;
mod parallel;
mod plan;
mod prefetch;
mod progress;
mod read;
mod scan;
mod script;
mod source;
mod store;
mod subsidy;
mod undo;
mod view;
mod work;

pub use address::{Address, AddressText, ParseAddressError};
pub use chain::{Chain, Count, open};
pub use coin::{BlockUndo, Coin, Coins, write_coin, write_count, write_unknown_coin};
pub use coverage::{Coverage, HeightRanges, LeftOut};
pub use digest::sha256d;
pub use error::{Damage, Error, Location, Loss, Result};
pub use hash::{BlockHash, MerkleRoot, ParseHashError, Txid, Wtxid};
pub use network::{Format, Magic, Network};
pub use options::{Hashes, OptionSpec, Options, nearest_name};
pub use parallel::{InOrder, in_pool};
#[doc(hidden)]
pub use prefetch::prefetch;
pub use progress::{Progress, Stage};
pub use read::{
    BlockInfo, BlockRecord, Blocks, Excerpts, RawBlock, RawBlocks, SourceFile, Split,
    TransactionRecord, Transactions,
};
pub use scan::ScanTask;
pub use script::{NameOperation, Script, ScriptBytes, ScriptType};
pub use source::{
    default_data_dir, expand_glob, expand_home, local_path, quotable, real_path, require_outside,
    resolve, url_scheme,
};
pub use store::{LocalStore, ReadSizes, Store, StoreEntry, StoreFile, Upload};
pub use undo::{DerivedUndo, Spends};
pub use view::{
    AuxPow, Block, Header, Input, Inputs, IntegrityError, MerkleBranch, OutPoint, Output, Outputs,
    ParseError, ParseErrorKind, Transaction, Witness, WitnessItems, Witnesses,
};
pub use work::meets_target;
