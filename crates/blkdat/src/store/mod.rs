//! Where files come from. The core reads local ones; other crates add remote stores.

mod local;

use std::{fmt::Debug, io};

use bytes::Bytes;
pub(crate) use local::LocalFile;
pub use local::LocalStore;
use serde::{Deserialize, Serialize};

/// A tree of files, named by paths or URLs with `/` between their parts.
pub trait Store: Debug + Send + Sync {
    /// The form of a user's path that means the same in any process, and holds no credential.
    fn resolve(&self, path: &str) -> io::Result<String>;

    /// What is at a path, or `None` if nothing is.
    fn entry(&self, path: &str) -> io::Result<Option<StoreEntry>>;

    /// What a directory holds, in any order. A store that cannot list fails with
    /// [`io::ErrorKind::Unsupported`].
    fn list(&self, directory: &str) -> io::Result<Vec<StoreEntry>>;

    /// Opens a file that [`entry`](Self::entry) or [`list`](Self::list) has found.
    fn open(&self, entry: &StoreEntry) -> io::Result<Box<dyn StoreFile>>;

    /// Starts to write a result to a resolved URL. Local results do not go through a store.
    fn create(&self, _url: &str) -> io::Result<Box<dyn Upload>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Removes a file that [`create`](Self::create) has made, even if the job was cancelled.
    fn remove(&self, _url: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A file on its way to a [`Store`]. Dropping it unfinished discards it.
pub trait Upload: io::Write + Send {
    /// Sends the rest. Only now does the file appear, or replace the one that is there.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A file or a directory in a [`Store`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoreEntry {
    /// The full path or URL.
    pub path: String,
    /// Whether it is a directory.
    pub is_dir: bool,
    /// The length of a file.
    pub size: u64,
    /// Changes whenever the contents do. Without one, nothing about the file is cached.
    pub version: Option<String>,
}

/// An open file of a [`Store`].
pub trait StoreFile: Send + Sync {
    /// The length when it was opened.
    fn size(&self) -> u64;

    /// Fills the buffer from an offset, and says how far: short only at the end of the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Fills every buffer from its offset, in any order, or fails with
    /// [`io::ErrorKind::UnexpectedEof`].
    fn read_all_at(&self, reads: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        for (offset, buffer) in reads {
            if self.read_at(*offset, buffer)? < buffer.len() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(())
    }

    /// Some bytes borrowed from a memory map, where the store has maps.
    fn map(&self, _offset: u64, _size: usize) -> io::Result<Option<Bytes>> {
        Ok(None)
    }

    /// What a read costs in this store.
    fn read_sizes(&self) -> ReadSizes {
        ReadSizes { gap: 8 << 10, buffer: 256 << 10 }
    }
}

/// The sizes of reads that suit a store.
#[derive(Debug, Clone, Copy)]
pub struct ReadSizes {
    /// Up to this many unwanted bytes cost less to read than to skip with another request.
    pub gap: u64,
    /// The default of the `buffer_size` option.
    pub buffer: u64,
}

impl StoreFile for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut &self[offset.min(self.size()) as usize..], buffer)
    }
}
