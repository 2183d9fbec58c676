//! What can go wrong, with the place where it did.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::{HeightRanges, IntegrityError, ParseError};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A place in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The file's path or URL.
    pub file: String,
    /// Where the record starts, at its magic. In a compressed file, after decompression.
    pub offset: u64,
    /// The height of the block that belongs there, if known.
    pub height: Option<u32>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, offset {}", self.file, self.offset)?;
        self.height.map_or(Ok(()), |height| write!(f, ", height {height}"))
    }
}

/// A place where blocks that the chain needs cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loss {
    /// Where the blocks should be.
    #[serde(flatten)]
    pub location: Location,
    /// What is there instead.
    pub cause: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.cause)
    }
}

/// Why a record does not hold the block that was mined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// The bytes are not a block.
    #[error("it has {0}")]
    Malformed(#[from] ParseError),
    /// The bytes are a block, and its hashes show that they were changed.
    #[error(transparent)]
    Altered(#[from] IntegrityError),
}

const LENIENT: &str = "restore the file, or set the lenient option (--lenient) to go on without";

/// Any failure to open or read a source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The operating system or a remote store refused.
    #[error("{path}: {cause}")]
    Io { path: String, cause: io::Error },
    /// No option has this name.
    #[error("unknown option {name:?}; the nearest is {nearest}")]
    UnknownOption { name: String, nearest: &'static str },
    /// An option cannot take this value.
    #[error("invalid {name} {value:?}: {reason}")]
    InvalidOption { name: &'static str, value: String, reason: String },
    /// A source, or a file that belongs to it, is not what it should be.
    #[error("{path}: {cause}")]
    BadSource { path: String, cause: String },
    /// The source holds no block.
    #[error("no blocks found in {path}: {cause}")]
    NoBlocks { path: String, cause: String },
    /// The source holds several networks, and the options choose none.
    #[error("the source mixes networks: {found}; choose with the magic option (--magic)")]
    MixedNetworks { found: String },
    /// Blocks that the chain needs are damaged or missing.
    #[error("lost block at {0}; {LENIENT} it")]
    Lost(Box<Loss>),
    /// A block turned out to be damaged when it was read.
    #[error("{location}: the block is damaged: {cause}; {LENIENT} it")]
    Damaged { location: Location, cause: Damage },
    /// An undo record does not fit its block.
    #[error("{location}: the undo record is damaged: {cause}")]
    DamagedUndo { location: Location, cause: String },
    /// A block is larger than `max_block_size`.
    #[error(
        "{location}: a block of {size} bytes is above the limit of {limit}; \
         raise the max_block_size option (--max-block-size)"
    )]
    TooLarge { location: Location, size: u32, limit: u64 },
    /// A file no longer holds what it held when the source was opened.
    #[error("{location}: the file was changed or truncated after the source was opened")]
    Changed { location: Location },
    /// The source lacks heights that were asked for, or that the job needs.
    #[error("the source does not have {missing}; it has {present}")]
    MissingHeights { missing: String, present: HeightRanges },
    /// Bytes that are not a split or a scan of this version of the library.
    #[error("not a serialised {what} of blkdat {}", env!("CARGO_PKG_VERSION"))]
    BadEncoding { what: &'static str },
    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Whether the options are at fault, not the data.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::UnknownOption { .. } | Self::InvalidOption { .. })
    }

    /// An [`InvalidOption`](Self::InvalidOption).
    pub fn invalid(name: &'static str, value: impl ToString, reason: impl ToString) -> Self {
        Self::InvalidOption { name, value: value.to_string(), reason: reason.to_string() }
    }

    /// Names the path in an I/O error: `file.read(..).map_err(Error::io(path))`.
    pub fn io(path: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            // A store that waits for a server reports a cancelled job this way.
            Some(Self::Cancelled) => Self::Cancelled,
            _ => Self::Io { path: path.to_string(), cause },
        }
    }
}
