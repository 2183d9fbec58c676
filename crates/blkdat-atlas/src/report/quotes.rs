//! The text around each hit. It is most of a hit's bytes and the map shows only a few, so it waits
//! in a file without a name.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use blkdat::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

/// In characters.
const LONGEST: usize = 240;

/// Where a text is. Quotes compare by a hash of it, so alike in whatever order they were added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Quote {
    hash: u32,
    length: u16,
    offset: u64,
}

pub(super) struct Quotes {
    file: BufWriter<File>,
    size: u64,
    directory: PathBuf,
}

impl Quotes {
    pub fn new(directory: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(directory).map_err(Error::io(directory.display()))?;
        Ok(Self { file: BufWriter::new(file), size: 0, directory: directory.into() })
    }

    pub fn add(&mut self, text: &str) -> Result<Quote> {
        let length = text.char_indices().nth(LONGEST).map_or(text.len(), |(at, _)| at);
        let (bytes, offset) = (&text.as_bytes()[..length], self.size);
        self.file.write_all(bytes).map_err(|cause| self.failed(cause))?;
        self.size += length as u64;
        Ok(Quote { hash: xxh3_64(bytes) as u32, length: length as u16, offset })
    }

    /// Ends the adding, so that all can be read.
    pub fn finish(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| self.failed(cause))
    }

    pub fn read(&self, quote: Quote) -> Result<String> {
        let mut file = self.file.get_ref();
        let text = file.seek(SeekFrom::Start(quote.offset));
        let text = text.and_then(|_| io::read_to_string(file.take(quote.length.into())));
        text.map_err(|cause| self.failed(cause))
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::io(self.directory.display())(cause)
    }
}
