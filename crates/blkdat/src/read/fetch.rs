//! Reads extents of files into buffers that are reused once nobody holds them.

use std::{cell::RefCell, io};

use bytes::{Bytes, BytesMut};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Location, Options, Result, StoreEntry,
    source::{OpenFile, OpenFiles, XorKey},
};

/// Enough for the files of one batch, in most batches.
const SPARE_BUFFERS: usize = 4;
const SMALLEST_READ: u64 = 4 << 10;
const CACHE_LINE: usize = 64;

thread_local! {
    /// A buffer that is still in the cache is a sixth faster than a fresh one.
    static SPARE: RefCell<Vec<Bytes>> = const { RefCell::new(Vec::new()) };
}

/// A file with the key that decodes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DataFile {
    pub entry: StoreEntry,
    pub key: XorKey,
    /// The path of a block file's undo file.
    pub undo: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    pub file: &'a DataFile,
    pub offset: u64,
    pub size: u64,
}

impl Extent<'_> {
    fn end(&self) -> u64 {
        self.offset + self.size
    }

    fn changed(&self) -> Error {
        let file = self.file.entry.path.clone();
        Error::Changed { location: Location { file, offset: self.offset, height: None } }
    }
}

pub(crate) fn fetch_one(extent: Extent<'_>, open: &OpenFiles, options: &Options) -> Result<Bytes> {
    Ok(fetch(&[extent], open, options)?.remove(0))
}

/// The decoded bytes of each extent. Extents that lie close together are read at once.
pub(crate) fn fetch(
    extents: &[Extent<'_>],
    open: &OpenFiles,
    options: &Options,
) -> Result<Vec<Bytes>> {
    let mut sorted: Vec<_> = extents.iter().copied().enumerate().collect();
    sorted.sort_unstable_by_key(|(_, extent)| (std::ptr::from_ref(extent.file), extent.offset));
    let mut fetched = vec![Bytes::new(); extents.len()];
    for wanted in sorted.chunk_by(|(_, a), (_, b)| std::ptr::eq(a.file, b.file)) {
        let file = open.get(&wanted[0].1.file.entry, options)?;
        fetch_from(&file, wanted, options, &mut fetched)?;
    }
    Ok(fetched)
}

/// A stretch of a file that is read at once.
struct Run {
    offset: u64,
    size: usize,
}

fn fetch_from(
    file: &OpenFile,
    wanted: &[(usize, Extent<'_>)],
    options: &Options,
    fetched: &mut [Bytes],
) -> Result<()> {
    let key = wanted[0].1.file.key;
    if let Some((_, extent)) = wanted.iter().find(|(_, extent)| extent.end() > file.size()) {
        return Err(extent.changed());
    }
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::UnexpectedEof => wanted[0].1.changed(),
        _ => Error::io(&file.path)(error),
    };
    let sizes = file.file.read_sizes();
    let runs = runs(wanted, sizes.gap);
    let map = |run: &Run| file.file.map(run.offset, run.size).map_err(failed);
    let maps: Option<Vec<Bytes>> =
        if options.direct_buffer { runs.iter().map(map).collect::<Result<_>>()? } else { None };

    let decoded = match maps {
        Some(maps) if key.is_zero() => maps,
        Some(maps) => fill_buffer(&runs, |buffers| {
            for ((offset, buffer), map) in buffers.into_iter().zip(maps) {
                for (piece, at) in buffer
                    .chunks_mut(sizes.buffer as usize)
                    .zip((0..).step_by(sizes.buffer as usize))
                {
                    piece.copy_from_slice(&map[at..at + piece.len()]);
                    key.apply(offset + at as u64, piece);
                }
            }
            Ok(())
        })?,
        None => fill_buffer(&runs, |buffers| {
            let read_size = options.buffer_size.unwrap_or(sizes.buffer).max(SMALLEST_READ);
            read_and_decode(file, key, buffers, read_size as usize).map_err(failed)
        })?,
    };

    let mut runs = runs.iter().zip(&decoded).peekable();
    for &(index, extent) in wanted {
        while runs.next_if(|(run, _)| run.offset + (run.size as u64) < extent.end()).is_some() {}
        let (run, bytes) = runs.peek().expect("every extent is in a run");
        let at = (extent.offset - run.offset) as usize;
        fetched[index] = bytes.slice(at..at + extent.size as usize);
    }
    Ok(())
}

/// Reads about `read_size` bytes at a time, and decodes them while they are in the cache.
fn read_and_decode(
    file: &OpenFile,
    key: XorKey,
    buffers: Vec<(u64, &mut [u8])>,
    read_size: usize,
) -> io::Result<()> {
    let pieces = buffers.into_iter().flat_map(|(offset, buffer)| {
        (offset..).step_by(read_size).zip(buffer.chunks_mut(read_size))
    });
    let (mut pieces, mut reads, mut size) = (pieces.peekable(), Vec::new(), 0);
    while let Some(piece) = pieces.next() {
        size += piece.1.len();
        reads.push(piece);
        if size >= read_size || pieces.peek().is_none() {
            file.file.read_all_at(&mut reads)?;
            reads.drain(..).for_each(|(offset, bytes)| key.apply(offset, bytes));
            size = 0;
        }
    }
    Ok(())
}

/// Joins extents across gaps of up to `max_gap`, while most of what is read is wanted.
fn runs(wanted: &[(usize, Extent<'_>)], max_gap: u64) -> Vec<Run> {
    let mut allowance = max_gap + 2 * wanted.iter().map(|(_, extent)| extent.size).sum::<u64>();
    let mut runs = Vec::<Run>::new();
    for (_, extent) in wanted {
        let gap = |run: &Run| extent.offset.saturating_sub(run.offset + run.size as u64);
        match runs.last_mut() {
            Some(run) if gap(run) <= max_gap.min(allowance) => {
                allowance -= gap(run);
                run.size = run.size.max((extent.end() - run.offset) as usize);
            }
            _ => runs.push(Run { offset: extent.offset, size: extent.size as usize }),
        }
    }
    runs
}

/// Lets `fill` write each run, given with its offset, into one buffer, and returns the parts.
fn fill_buffer(
    runs: &[Run],
    fill: impl FnOnce(Vec<(u64, &mut [u8])>) -> Result<()>,
) -> Result<Vec<Bytes>> {
    let size = runs.iter().map(|run| run.size + CACHE_LINE).sum();
    let spare = SPARE.with_borrow_mut(|spare| {
        let free = spare.iter().rposition(Bytes::is_unique)?;
        spare.remove(free).try_into_mut().ok()
    });
    let mut buffer = match spare {
        Some(buffer) if buffer.len() >= size => buffer,
        // Its records are not being kept, so room to grow costs nothing.
        Some(_) => BytesMut::zeroed(2 * size),
        None => BytesMut::zeroed(size),
    };

    let (start, mut rest) = (buffer.as_ptr().addr(), &mut buffer[..]);
    let (mut parts, mut places) = (Vec::new(), Vec::new());
    for run in runs {
        // Copying is fastest where source and destination lie alike within their cache lines.
        let padding = (run.offset as usize).wrapping_sub(rest.as_ptr().addr()) % CACHE_LINE;
        let part;
        (part, rest) = rest[padding..].split_at_mut(run.size);
        let at = part.as_ptr().addr() - start;
        places.push(at..at + run.size);
        parts.push((run.offset, part));
    }
    fill(parts)?;

    let buffer = buffer.freeze();
    SPARE.with_borrow_mut(|spare| {
        spare.drain(..spare.len().saturating_sub(SPARE_BUFFERS - 1));
        spare.push(buffer.clone());
    });
    Ok(places.into_iter().map(|place| buffer.slice(place)).collect())
}
