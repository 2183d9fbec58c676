//! What can keep the dashboard from starting, or its store from being read.

use std::{io, net::SocketAddr, path::PathBuf};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure to build the store or to serve it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The directory cannot be used as this source's store.
    #[error("{}: {cause}; name another store (--store)", path.display())]
    Store { path: PathBuf, cause: String },
    /// The database failed.
    #[error("the store's database failed: {0}")]
    Database(String),
    /// The database does not hold what was written to it.
    #[error("the store is damaged; delete it, and it is built again")]
    Damaged,
    /// The source no longer has the bytes that were indexed.
    #[error("{0} has changed since it was indexed; delete the store, and it is built again")]
    Changed(String),
    /// The node has stored blocks that it has not connected yet.
    #[error(
        "the newest blocks await a parent or an undo file; if no node will write it, add the \
         missing files, or serve the block files without any undo file"
    )]
    Unsettled,
    /// The source has nothing to show.
    #[error("no block of the source has a known height, and the dashboard finds blocks by height")]
    NoHeights,
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {address}: {cause}; choose with --host and --port")]
    Listen { address: SocketAddr, cause: io::Error },
    /// The source or another file could not be read, or the job was cancelled.
    #[error(transparent)]
    Source(#[from] blkdat::Error),
    /// The prices or the accounting rules could not be worked out.
    #[error(transparent)]
    Analysis(#[from] blkdat_analysis::Error),
    /// The node's settings are wrong.
    #[error(transparent)]
    Live(#[from] blkdat_live::Error),
}

impl Error {
    /// Whether the request is at fault, not the data or a service.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Source(error) => error.is_usage(),
            Self::Analysis(error) => error.is_usage(),
            Self::Live(error) => error.is_usage(),
            _ => false,
        }
    }
}

/// The database prints its errors as Rust values. Only their root cause is for people to read.
impl From<fjall::Error> for Error {
    fn from(error: fjall::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Self::Database(cause.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}
