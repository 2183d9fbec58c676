//! The bytes of a file of prices.

use std::{
    fs::File,
    io::{self, Read},
    mem,
    path::Path,
};

use blkdat::Progress;
use flate2::read::MultiGzDecoder;

/// Prices shrink to a fifth or so, and rows that repeat one price to a twentieth.
const MAX_RATIO: u64 = 100;
const ALLOWANCE: u64 = 16 << 20;

/// The contents, decompressed, in which every line ends in one line feed.
pub(super) fn open<'a>(path: &Path, progress: &'a Progress) -> io::Result<impl Read + use<'a>> {
    let file = Watched { file: File::open(path)?, progress, total: 0 };
    let input: Box<dyn Read> = if is_gzip(path) {
        Box::new(Inflated { decoder: MultiGzDecoder::new(file), total: 0 })
    } else {
        Box::new(file)
    };
    Ok(LineFeeds { input, previous: 0 }.chain(&b"\n"[..]))
}

pub(super) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// A file that reports how much of it was read, and fails once the job is cancelled.
struct Watched<'a> {
    file: File,
    progress: &'a Progress,
    total: u64,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.total += count as u64;
        self.progress.advance(count as u64).map(|()| count).map_err(io::Error::other)
    }
}

/// Fails as soon as the text outgrows the bytes that it came from.
struct Inflated<'a> {
    decoder: MultiGzDecoder<Watched<'a>>,
    total: u64,
}

impl Read for Inflated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.total += count as u64;
        if self.total > ALLOWANCE + MAX_RATIO * self.decoder.get_ref().total {
            let cause =
                format!("it decompresses to over {MAX_RATIO} times its size, more than prices can");
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(count)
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
