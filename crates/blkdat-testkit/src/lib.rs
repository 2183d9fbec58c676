//! Builds chains and blocks directories for tests and benchmarks.
//!
//! It stands on rust-bitcoin and shares no code with `blkdat`, so its totals are an oracle.
//! Everything follows from a seed. Signatures are well-formed random bytes. Misuse and failed
//! writes panic, as suits a test.
//!
//! ```
//! use blkdat_testkit::{Chain, Layout};
//!
//! let mut chain = Chain::sample(1, 20);
//! let stale = chain.clone().mine_spends(2).clone();
//! chain.next_block().spends(5).time(1_700_000_000).mine();
//! chain.mine_empty(1);
//!
//! let folder = tempfile::tempdir().unwrap();
//! let layout = Layout { max_file_size: 10_000, shuffle_window: 8, ..Layout::default() };
//! let mut dir = layout.write(folder.path(), chain.blocks());
//! dir.append([stale.unconnected()]);
//! dir.record(chain.block(7)).block.overwrite(8, &[0; 80]); // loses a header
//!
//! assert_eq!(chain.totals().blocks, 23);
//! ```

mod block;
mod blocks_dir;
mod chain;
mod draft;
mod ledger;
mod paths;
mod record;
mod scripts;
mod servers;
mod wallet;

pub use bitcoin;
pub use block::{Coin, MinedBlock, commit_to_witnesses, output, seal, transaction};
pub use blocks_dir::{BlocksDir, Layout, Location, Record};
pub use chain::Chain;
pub use draft::Draft;
pub use ledger::{Balance, Totals};
pub use paths::{shared_data, testdata};
pub use record::{REGTEST_MAGIC, frame, put_varint, undo_record, xor};
pub use scripts::ScriptKind;
pub use servers::Server;
pub use wallet::Mix;
