//! Object stores, web servers and HDFS as sources of blocks, and as places to write to.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! let store = blkdat_remote::RemoteStore::new([("region", "eu-central-1")])?;
//! let chain = blkdat::Options::new().store(Arc::new(store)).open(["s3://bucket/bitcoin"])?;
//! println!("{} transactions", chain.count()?.transactions);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call blocks, and may be made from any thread, inside any async runtime, and after a fork.
//!
//! # Features
//!
//! | Feature (all on by default) | URLs |
//! |---|---|
//! | `s3` | `s3://`, `s3a://` |
//! | `gcs` | `gs://` |
//! | `azure` | `az://` |
//! | `http` | `https://`, `http://` |
//! | `hdfs` | `hdfs://` |

#![cfg_attr(
    not(all(feature = "s3", feature = "http", feature = "hdfs")),
    allow(unused, reason = "each store uses its own part of what they share")
)]

mod address;
mod backend;
mod file;
mod runtime;
mod settings;
mod store;
mod upload;

pub use settings::{SettingError, is_secret, is_setting};
pub use store::RemoteStore;
