//! Charts, look-ups and a JSON API over a node's block files.
//!
//! ```
//! # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
//! # let cache = tempfile::tempdir().unwrap();
//! let options = blkdat::Options::new().cache_dir(cache.path().into());
//! let server = blkdat_dashboard::Dashboard::new([data_dir], options.clone()).port(0).open()?;
//! println!("{}", server.url());
//! options.progress.cancel(); // usually from another thread
//! server.run()?;
//! # Ok::<(), blkdat_dashboard::Error>(())
//! ```

mod api;
mod app;
mod dashboard;
mod error;
mod events;
mod live;
mod locks;
mod prices;
mod server;
mod store;
mod watch;

pub use dashboard::Dashboard;
pub use error::{Error, Result};
pub use server::Server;

/// The OpenAPI description of the API.
pub const OPENAPI: &str = include_str!("../openapi.json");
