//! The refusals of an export.

use blkdat::HeightRanges;

/// Why an export into a directory was refused. Nothing that it held has been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ExportError {
    /// Another process holds the directory's lock.
    #[error("another export is running into {directory}")]
    Locked { directory: String },
    /// The directory holds an export that was made with other options.
    #[error(
        "the directory was exported with different options: {what} was {before} and is now {now}; \
         use the same options, or another directory"
    )]
    DifferentOptions { what: String, before: String, now: String },
    /// The directory holds an export of another network.
    #[error("the directory holds an export of the network {before}, and the source is {now}")]
    OtherNetwork { before: String, now: String },
    /// The source contradicts the export, and has no block in common with it below that.
    #[error(
        "the source is another chain than the one exported: they differ at height {height}, and \
         the source does not show where they part; export to another directory"
    )]
    OtherChain { height: u32 },
    /// The source contradicts the export, and ends far below it.
    #[error(
        "the source leaves the exported chain at height {fork} and ends at {tip}, far below the \
         exported {exported}; if it is right, delete the files from height {fork} on"
    )]
    FarBehind { fork: u32, tip: u32, exported: u32 },
    /// A later release wrote the directory.
    #[error(
        "{path} has format version {found}, and this release reads up to {known}; upgrade blkdat"
    )]
    NewerVersion { path: String, found: u64, known: u64 },
    /// The manifest or a list of blocks cannot be used.
    #[error(
        "{path} is damaged or is not an export's: {cause}; restore it, or export to another directory"
    )]
    Damaged { path: String, cause: String },
    /// A file has a name that the export uses.
    #[error(
        "{path} is named like an exported file, and the manifest does not list it; move it away"
    )]
    ForeignFile { path: String },
    /// An exported file is not as it was written.
    #[error("{path} was changed after it was exported; move it away to have it written again")]
    ChangedFile { path: String },
    /// A URL holds an export already.
    #[error(
        "{url} holds an export already, and one at a URL cannot be brought up to date; export \
         the new heights to another URL, or export locally and copy the directory"
    )]
    AlreadyExported { url: String },
    /// A URL holds the files of an export, and no manifest.
    #[error(
        "{path} is from an export that is running or was cut off, and one at a URL cannot be \
         resumed; delete its files, or export to another URL"
    )]
    Unfinished { path: String },
    /// A deleted file cannot be written again.
    #[error(
        "{path} is gone, and the source no longer has {heights}; restore it, or give the range up \
         by deleting its file in every table"
    )]
    CannotRewrite { path: String, heights: HeightRanges },
}
