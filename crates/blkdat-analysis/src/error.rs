//! What can go wrong in an analysis.

use arrow_schema::ArrowError;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of an analysis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source, the options or a spill file are at fault.
    #[error(transparent)]
    Chain(#[from] blkdat::Error),
    /// A list of addresses holds something else.
    #[error("{place}: {text:?} is not a {network} address: {cause}")]
    BadAddress {
        /// The file and line, or the position in the list.
        place: String,
        /// What is there.
        text: String,
        /// The network that is read.
        network: blkdat::Network,
        /// What is wrong with it.
        cause: blkdat::ParseAddressError,
    },
    /// A file that should list addresses has none.
    #[error("{file}: no address was found; the file must be text, such as one address to a line")]
    NoAddresses {
        /// The file's path.
        file: String,
    },
    /// Arrow refused the columns.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
}

impl Error {
    /// Whether the request is at fault, not the data.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Chain(error) if error.is_usage())
    }
}
