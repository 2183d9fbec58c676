//! The bytes of a file of prices.

use std::{
    fs::File,
    io::{self, Read},
    mem,
    path::Path,
};

use blkdat::Progress;
use flate2::read::MultiGzDecoder;

/// The contents, decompressed, in which every line ends in one line feed.
pub(super) fn open<'a>(path: &Path, progress: &'a Progress) -> io::Result<impl Read + use<'a>> {
    let file = Watched(File::open(path)?, progress);
    let is_gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let input: Box<dyn Read> =
        if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(LineFeeds { input, previous: 0 }.chain(&b"\n"[..]))
}

/// A file that reports how much of it was read, and fails once the job is cancelled.
struct Watched<'a>(File, &'a Progress);

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.advance(count as u64).map(|()| count).map_err(io::Error::other)
    }
}

/// The CSV reader takes any line end, but its line numbers are right only with line feeds.
struct LineFeeds<R> {
    input: R,
    previous: u8,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if count == 0 || (self.previous != b'\r' && !buffer[..count].contains(&b'\r')) {
            return Ok(count);
        }
        let mut kept = 0;
        for at in 0..count {
            let (byte, previous) = (buffer[at], mem::replace(&mut self.previous, buffer[at]));
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from((previous, byte) != (b'\r', b'\n'));
        }
        if kept == 0 { self.read(buffer) } else { Ok(kept) }
    }
}
