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
    /// A cut-off is not between the dates of the first and the last block.
    #[error("the source does not have {wanted}; its blocks are from {first} to {last} (UTC)")]
    DateNotCovered {
        /// The cut-off.
        wanted: String,
        /// The date of the genesis block.
        first: chrono::NaiveDate,
        /// The latest date of any block.
        last: chrono::NaiveDate,
    },
    /// A block of a whole history spends an output that no block before it made.
    #[error(
        "the block at height {height} spends {}:{}, which the chain does not have, so the node \
         rejected it; choose a lower height, or put the node's rev*.dat files beside its blk*.dat",
        outpoint.txid,
        outpoint.index
    )]
    NoSuchOutput {
        /// The height of the block.
        height: u32,
        /// What it spends.
        outpoint: blkdat::OutPoint,
    },
    /// A sum does not fit its column.
    #[error(
        "{column} is {sum} in one row, which does not fit 64 bits; leave that column out or, if \
         this is Dogecoin, set the network option (--network), which makes sums decimal"
    )]
    SumTooLarge {
        /// The column's name.
        column: String,
        /// The true sum.
        sum: i128,
    },
    /// A table has no column of this name.
    #[error("the {table} table has no column {name:?}; the nearest is {nearest}")]
    UnknownColumn {
        /// The table's name.
        table: &'static str,
        /// What was asked for.
        name: String,
        /// What was probably meant.
        nearest: &'static str,
    },
    /// A table could not be built or written.
    #[error(transparent)]
    Table(blkdat_arrow::Error),
    /// Arrow refused the columns.
    #[error(transparent)]
    Arrow(ArrowError),
}

impl Error {
    /// Whether the request is at fault, not the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Chain(error) => error.is_usage(),
            Self::Table(error) => error.is_usage(),
            Self::UnknownColumn { .. } => true,
            _ => false,
        }
    }
}

impl From<blkdat_arrow::Error> for Error {
    fn from(error: blkdat_arrow::Error) -> Self {
        match error {
            blkdat_arrow::Error::Source(error) => Self::Chain(error),
            blkdat_arrow::Error::Arrow(ArrowError::ExternalError(cause)) => cause
                .downcast()
                .map_or_else(|other| Self::Arrow(ArrowError::ExternalError(other)), |own| *own),
            blkdat_arrow::Error::Arrow(error) => Self::Arrow(error),
            error => Self::Table(error),
        }
    }
}

/// An error that came through a reader gets its type back.
impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        blkdat_arrow::Error::from(error).into()
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error {
            Error::Chain(error) => blkdat_arrow::Error::from(error).into(),
            Error::Table(error) => error.into(),
            Error::Arrow(error) => error,
            error => Self::ExternalError(Box::new(error)),
        }
    }
}
