//! Buffered reading of a file as it is stored.

use std::{
    io::{self, BufRead, Read},
    mem,
};

use blkdat::StoreFile;
use memchr::memmem;

/// Is told how many bytes were read, and fails when the job should stop.
pub(crate) type Watcher<'a> = &'a (dyn Fn(u64) -> blkdat::Result<()> + Sync);

/// Its errors hold a [`blkdat::Error`], which tells them from a decompressor's.
pub(crate) struct Stored<'a> {
    file: &'a dyn StoreFile,
    pub path: &'a str,
    pub watcher: Watcher<'a>,
    buffer: Vec<u8>,
    /// Where in the file the buffer starts, and how much of it is filled.
    buffered: (u64, usize),
    pub position: u64,
}

impl<'a> Stored<'a> {
    pub fn new(file: &'a dyn StoreFile, path: &'a str, size: u64, watcher: Watcher<'a>) -> Self {
        let buffer = vec![0; size.min(file.size()).clamp(64, 256 << 20) as usize];
        Self { file, path, watcher, buffer, buffered: (0, 0), position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.file.size()
    }

    /// Moves out of a decompressor that is about to be dropped.
    pub(super) fn detach(&mut self) -> Self {
        Self { buffer: mem::take(&mut self.buffer), ..*self }
    }

    /// The next bytes: at least `least` of them, unless the file ends first.
    pub(super) fn peek(&mut self, least: usize) -> io::Result<&[u8]> {
        let (start, length) = self.buffered;
        let wanted_end = (self.position + least as u64).min(self.size()).max(self.position);
        if self.position < start || wanted_end > start + length as u64 {
            let read = self.file.read_at(self.position, &mut self.buffer);
            let count = read.map_err(blkdat::Error::io(self.path)).map_err(io::Error::other)?;
            // Where a record ends just there, nothing else would show the loss.
            if count < self.buffer.len() && self.position + (count as u64) < self.size() {
                let cause = "the file was truncated while it was read".into();
                return Err(io::Error::other(blkdat::Error::BadSource {
                    path: self.path.into(),
                    cause,
                }));
            }
            self.buffered = (self.position, count);
            (self.watcher)(count as u64).map_err(io::Error::other)?;
        }
        let (start, length) = self.buffered;
        Ok(&self.buffer[(self.position - start) as usize..length])
    }

    /// Goes to the next occurrence of some bytes, if it starts before `until`.
    pub(super) fn find(&mut self, needle: &[u8], until: u64) -> io::Result<bool> {
        while self.position < until {
            let bytes = self.peek(needle.len())?;
            let (found, length) = (memmem::find(bytes, needle), bytes.len());
            if let Some(at) = found {
                self.position += at as u64;
                return Ok(self.position < until);
            } else if length < needle.len() {
                break;
            }
            self.position += (length + 1 - needle.len()) as u64;
        }
        Ok(false)
    }
}

impl BufRead for Stored<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl Read for Stored<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use blkdat::{LocalStore, Store};

    #[test]
    fn a_file_that_shrinks_to_the_end_of_a_record_is_an_error() {
        let record = "WARC/1.1\r\nWARC-Type: resource\r\nContent-Length: 1\r\n\r\na\r\n\r\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, record.repeat(2)).unwrap();
        let entry = LocalStore.entry(file.path().to_str().unwrap()).unwrap().unwrap();
        let opened = LocalStore.open(&entry).unwrap();
        std::fs::write(&file, record).unwrap();
        let error = crate::Scan::default().file("a.warc", &*opened).unwrap_err();
        assert_eq!(error.to_string(), "a.warc: the file was truncated while it was read");
    }
}
