//! What can go wrong with a table.

use arrow_schema::ArrowError;
use blkdat::BlockHash;

use crate::{Table, export::ExportError};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure to define, read or write a table.
///
/// It converts to an [`ArrowError`] and back without loss.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The source could not be read.
    #[error(transparent)]
    Source(#[from] blkdat::Error),
    /// No table has this name.
    #[error("unknown table {name:?}; the nearest is {nearest}")]
    UnknownTable { name: String, nearest: &'static str },
    /// The table has no column of this name.
    #[error("the {table} table has no column {name:?}; the nearest is {nearest}")]
    UnknownColumn { table: Table, name: String, nearest: &'static str },
    /// A column was asked for twice.
    #[error("the column {name} is named twice")]
    RepeatedColumn { name: &'static str },
    /// A split was asked for columns that it cannot know by itself.
    #[error(
        "the spent outputs of block {block} are needed for {columns}, and the split has no undo \
         record of it; put the node's rev*.dat files beside its blk*.dat files, leave those \
         columns out, or export the tables with `blkdat export`, which works them out"
    )]
    NoSpentOutputs { columns: String, block: BlockHash },
    /// A sum does not fit its column.
    #[error(
        "{column} in block {block} does not fit 64 bits; if this is Dogecoin, set the network \
         option (--network), which makes sums decimal"
    )]
    Overflow { column: &'static str, block: BlockHash },
    /// An export was refused.
    #[error(transparent)]
    Export(#[from] ExportError),
    /// Arrow refused.
    #[error(transparent)]
    Arrow(ArrowError),
}

impl Error {
    /// Whether the request is at fault, not the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Source(error) => error.is_usage(),
            Self::UnknownTable { .. }
            | Self::UnknownColumn { .. }
            | Self::RepeatedColumn { .. } => true,
            _ => false,
        }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error {
            Error::Arrow(error) => error,
            error => Self::ExternalError(Box::new(error)),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let ArrowError::ExternalError(cause) = error else { return Self::Arrow(error) };
        cause
            .downcast()
            .map_or_else(|other| Self::Arrow(ArrowError::ExternalError(other)), |own| *own)
    }
}
