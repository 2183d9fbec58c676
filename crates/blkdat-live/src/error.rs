//! What can end a feed. No message holds a credential.

use std::path::PathBuf;

use arrow_schema::ArrowError;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure to follow a node or to publish its events.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A setting is wrong.
    #[error("{0}")]
    Usage(String),
    /// The node does not answer, is busy or is starting. A running feed waits this out.
    #[error("the node at {node} is unavailable: {cause}")]
    Unavailable { node: String, cause: String },
    /// The node wants other credentials.
    #[error(
        "the node at {node} refused {tried}; name its .cookie file with rpc_cookie \
         (--rpc-cookie), or set BLKDAT_RPC_USER and BLKDAT_RPC_PASSWORD"
    )]
    Unauthorized { node: String, tried: String },
    /// The node answered with an error.
    #[error("the node refused {method}: {message} (code {code})")]
    Refused { method: &'static str, code: i64, message: String },
    /// The answer is not one that a node gives.
    #[error("unexpected answer to {method}: {cause}")]
    BadReply { method: &'static str, cause: String },
    /// The saved position cannot be used.
    #[error("{}: {cause}", path.display())]
    Position { path: PathBuf, cause: String },
    /// The position is not from this node's chain.
    #[error(
        "the node has none of the last blocks of the saved position, which is from another \
         chain; name another position (--position), or start over (--restart)"
    )]
    OtherChain,
    /// The exchange refused for good.
    #[error("Kraken refused {pair}: {cause}")]
    Exchange { pair: String, cause: String },
    /// Kafka refused for good.
    #[error("Kafka: {0}")]
    Kafka(String),
    /// A file could not be read or written, or the job was cancelled.
    #[error(transparent)]
    Source(#[from] blkdat::Error),
    /// Rows could not be built or written.
    #[error(transparent)]
    Table(#[from] blkdat_arrow::Error),
}

impl Error {
    /// Whether the request is at fault, not the data or a service.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Source(error) => error.is_usage(),
            _ => matches!(self, Self::Usage(_)),
        }
    }

    pub(crate) fn bad_reply(method: &'static str, cause: impl ToString) -> Self {
        Self::BadReply { method, cause: cause.to_string() }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        matches!(self, Self::Source(blkdat::Error::Cancelled))
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Table(error.into())
    }
}
