//! Groups and sorts more records than fit in memory.
//!
//! Threads write keys and values to a [`Spill`]. It gives them back as [`Partition`]s that each fit
//! a thread's share of memory, with the values of each key together and the keys in an [`Order`].
//! That order does not depend on the threads or the memory limit.
//!
//! ```
//! use blkdat_spill::{Order, Spill, put, take};
//!
//! let spill = Spill::new(&blkdat::Options::new(), Order::bytes(), 0);
//! let mut writer = spill.writer();
//! for (word, count) in [("pear", 1u64), ("apple", 2), ("pear", 3)] {
//!     writer.push_with(word.as_bytes(), |value| put(value, &count))?;
//! }
//! drop(writer);
//!
//! let mut sums = Vec::new();
//! for partition in spill.into_partitions("summing") {
//!     partition?.for_each_group(|group| {
//!         let mut sum = 0;
//!         group.for_each(|mut value| sum += take::<u64>(&mut value))?;
//!         sums.push((group.key().to_vec(), sum));
//!         Ok::<_, blkdat::Error>(())
//!     })?;
//! }
//! assert_eq!(sums, [(b"apple".to_vec(), 2), (b"pear".to_vec(), 4)]);
//! # Ok::<(), blkdat::Error>(())
//! ```
//!
//! Spill files have no name, so nothing is left of them however the process ends.
//!
//! On this stand [`OutpointJoin`], which brings outputs and their spends together, and
//! [`with_spent_outputs`], which makes up for absent undo files.

mod budget;
mod order;
mod outpoints;
mod partition;
mod pile;
mod record;
mod scratch;
mod sort;
mod spent;
mod spill;
mod txid_filter;

pub use budget::memory_budget;
pub use order::Order;
pub use outpoints::{Funding, OutpointJoin, OutpointWriter, Spend};
pub use partition::{Group, Partition, Partitions};
pub use record::{put, take};
pub use spent::with_spent_outputs;
pub use spill::{Spill, Writer};
pub use txid_filter::TxidFilter;
