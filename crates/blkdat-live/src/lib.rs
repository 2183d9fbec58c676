//! Follows a node's blocks and mempool, as rows with the columns of blkdat's tables.
//!
//! ```no_run
//! use blkdat_live::{Follow, Rolling};
//!
//! let mut rolling = Rolling::default();
//! for events in Follow::new("http://127.0.0.1:8332").start()? {
//!     let events = events?;
//!     rolling.record(&events);
//!     println!("{} × {}", events.rows().num_rows(), events.kind());
//! }
//! # Ok::<(), blkdat_live::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose a node, a start and a saved position | [`Follow`] |
//! | take events yourself | [`Follower`], an iterator of [`Events`] |
//! | send them to Kafka, Parquet or a stream | [`Follower::publish`], [`sink`] |
//! | keep the last ten minutes' statistics | [`Rolling`] |
//!
//! # Features
//!
//! `kafka` adds the Kafka sink, and `https` lets the node and the exchange be `https://` URLs.

mod amount;
mod error;
mod events;
mod exchange;
mod feed;
mod follow;
mod follower;
mod http;
mod node;
mod notes;
mod outbox;
mod position;
mod rolling;
pub mod sink;
mod zmq;

pub use error::{Error, Result};
pub use events::{EventKind, Events, now};
pub use exchange::KRAKEN_URL;
pub use follow::Follow;
pub use follower::Follower;
pub use notes::Notes;
pub use position::default_position;
pub use rolling::{Party, RecentTransaction, Rolling, Statistics, Summary};
