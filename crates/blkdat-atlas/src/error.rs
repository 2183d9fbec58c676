//! What can go wrong in a scan or a report.

use arrow_schema::ArrowError;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of a scan or a report.
///
/// It converts to an [`ArrowError`] and back without loss.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A file, a store or an option is at fault, or the job was cancelled.
    #[error(transparent)]
    Source(#[from] blkdat::Error),
    /// A file is not what a crawl is made of.
    #[error("{file}: not a WARC or WET file: {cause}")]
    NotWarc { file: String, cause: &'static str },
    /// A file ends inside a record.
    #[error("{file}: the file is truncated, in the record at offset {offset}")]
    Truncated { file: String, offset: u64 },
    /// A bzip2 or zstd file cannot be decompressed to its end.
    #[error("{file}: the compressed file is damaged: {cause}")]
    Unreadable { file: String, cause: String },
    /// Links were asked of a file that has only the text of pages.
    #[error("{file}: a WET file has no link targets; scan the WARC file, or use the text mode")]
    NoLinks { file: String },
    /// A file of hits, or one of its rows, is not what a scan writes.
    #[error("{place}: {cause}")]
    BadHits { place: String, cause: String },
    /// A report was asked of another coin's chain.
    #[error("the hits are Bitcoin addresses, but the chain is {network}")]
    NotBitcoin { network: String },
    /// A report would replace a file that is not its own.
    #[error("{file} would be replaced, but {cause}; choose another directory for the report")]
    InTheWay { file: String, cause: &'static str },
    /// A report cannot number its pages or addresses.
    #[error("the hits have more than 2^32 pages or addresses")]
    TooManyHits,
    /// A report's sums do not fit its columns.
    #[error("the found addresses received {sum} satoshis, which does not fit 64 bits")]
    TooMuchReceived { sum: i128 },
    /// The chain's accounts could not be drawn up.
    #[error(transparent)]
    Analysis(blkdat_analysis::Error),
    /// A table could not be built or written.
    #[error(transparent)]
    Table(blkdat_arrow::Error),
}

impl Error {
    /// Whether the request is at fault, not the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Source(error) => error.is_usage(),
            Self::Table(error) => error.is_usage(),
            Self::Analysis(error) => error.is_usage(),
            Self::NoLinks { .. } => true,
            _ => false,
        }
    }
}

impl From<blkdat_arrow::Error> for Error {
    fn from(error: blkdat_arrow::Error) -> Self {
        match error {
            blkdat_arrow::Error::Source(error) => Self::Source(error),
            blkdat_arrow::Error::Arrow(ArrowError::ExternalError(cause)) if cause.is::<Self>() => {
                *cause.downcast().expect("its type was checked")
            }
            error => Self::Table(error),
        }
    }
}

impl From<blkdat_analysis::Error> for Error {
    fn from(error: blkdat_analysis::Error) -> Self {
        match error {
            blkdat_analysis::Error::Chain(error) => Self::Source(error),
            error => Self::Analysis(error),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        blkdat_arrow::Error::from(error).into()
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error {
            Error::Source(error) => blkdat_arrow::Error::from(error).into(),
            Error::Table(error) => error.into(),
            error => Self::ExternalError(Box::new(error)),
        }
    }
}
