//! Decompresses a file, because blocks are stored out of order and must be read in order.

use std::{
    io::{self, BufReader, Read, Write},
    path::Path,
};

use bytes::Bytes;

use super::Compression;
use crate::{Error, Options, Result, StoreFile, store::LocalFile};

/// Up to this size the result stays in memory; above, it goes to a nameless temporary file.
const IN_MEMORY: u64 = 2 << 20;

/// Blocks shrink by a third or so; the allowance covers a node's preallocated zeros.
const MAX_RATIO: u64 = 32;
const ALLOWANCE: u64 = 256 << 20;

/// How zstd words its refusal of a window above 128 MiB, the size of a node's largest files.
const HUGE_WINDOW: &str = "Frame requires too much memory for decoding";

pub(super) struct Inflated {
    pub file: Box<dyn StoreFile>,
    /// Why the stream could not be read to its end. `file` has what came before.
    pub fault: Option<String>,
}

pub(super) fn inflate(
    path: &str,
    file: &dyn StoreFile,
    compression: Compression,
    options: &Options,
) -> Result<Inflated> {
    let limit = ALLOWANCE + MAX_RATIO * file.size();
    let mut stored = Sequential { file, at: 0, failure: None };
    let reader = BufReader::with_capacity(file.read_sizes().buffer as usize, &mut stored);
    let mut decoder = decoder(compression, reader).map_err(Error::io(path))?;

    let (mut chunk, mut spill, mut total) = (Vec::new(), None, 0);
    let fault = loop {
        options.progress.check()?;
        chunk.clear();
        let fault = decoder.by_ref().take(IN_MEMORY).read_to_end(&mut chunk).err();
        total += chunk.len() as u64;
        if total > limit {
            let cause = format!("it decompresses to over {limit} bytes, more than blocks can");
            return Err(Error::BadSource { path: path.into(), cause });
        }
        let is_last = fault.is_some() || (chunk.len() as u64) < IN_MEMORY;
        if spill.is_none() && !is_last {
            let dir = options.temp_path()?;
            spill = Some((tempfile::tempfile_in(&dir).map_err(no_room(path, &dir))?, dir));
        }
        if let Some((file, dir)) = &mut spill {
            file.write_all(&chunk).map_err(no_room(path, dir))?;
        }
        if is_last {
            break fault;
        }
    };
    drop(decoder);
    if let Some(failure) = stored.failure {
        return Err(Error::io(path)(failure));
    }

    if fault.as_ref().is_some_and(|error| error.to_string() == HUGE_WINDOW) {
        let cause = "its zstd window is above 128 MiB; compress it with at most --long=27".into();
        return Err(Error::BadSource { path: path.into(), cause });
    }

    let file: Box<dyn StoreFile> = match spill {
        Some((file, dir)) => Box::new(LocalFile::new(file).map_err(Error::io(dir.display()))?),
        None => Box::new(Bytes::from(chunk)),
    };
    let fault = fault.map(|error| format!("the compressed file is truncated or damaged ({error})"));
    Ok(Inflated { file, fault })
}

fn no_room(path: &str, dir: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        let message = format!(
            "cannot decompress {path} here: {cause}; \
             choose another directory with the temp_dir option (--temp-dir)"
        );
        Error::io(dir.display())(io::Error::new(cause.kind(), message))
    }
}

#[allow(unreachable_patterns, unused_variables, reason = "depends on the features")]
fn decoder<'a>(
    compression: Compression,
    stored: impl io::BufRead + 'a,
) -> io::Result<Box<dyn Read + 'a>> {
    match compression {
        #[cfg(feature = "gzip")]
        Compression::Gzip => Ok(Box::new(flate2::bufread::MultiGzDecoder::new(stored))),
        #[cfg(feature = "bzip2")]
        Compression::Bzip2 => Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(stored))),
        #[cfg(feature = "zstd")]
        Compression::Zstd => Ok(Box::new(zstd::Decoder::with_buffer(stored)?)),
        _ => {
            let feature = format!("{compression:?}").to_lowercase();
            let message = format!("this build lacks the cargo feature {feature}");
            Err(io::Error::new(io::ErrorKind::Unsupported, message))
        }
    }
}

/// Reads a file from start to end, and keeps a failure of the store apart from one of the data.
struct Sequential<'a> {
    file: &'a dyn StoreFile,
    at: u64,
    failure: Option<io::Error>,
}

impl Read for Sequential<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(self.at, buffer).map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other
        })?;
        self.at += count as u64;
        Ok(count)
    }
}
