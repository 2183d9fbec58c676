//! Reads extents of files into buffers that are reused once nobody holds them.

use std::cell::RefCell;

use bytes::{Bytes, BytesMut};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Location, Options, Result, StoreEntry,
    source::{OpenFile, OpenFiles, XorKey},
};

/// Enough for the files of one batch, in most batches.
const SPARE_BUFFERS: usize = 4;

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

/// A stretch of a file that is read at once, and where it goes in the buffer.
struct Run {
    offset: u64,
    size: usize,
    at: usize,
}

fn fetch_from(
    file: &OpenFile,
    wanted: &[(usize, Extent<'_>)],
    options: &Options,
    fetched: &mut [Bytes],
) -> Result<()> {
    let key = wanted[0].1.file.key;
    let map = if options.direct_buffer { file.map()? } else { None };
    let size = map.map_or(file.size(), |map| map.len() as u64);
    if let Some((_, extent)) = wanted.iter().find(|(_, extent)| extent.end() > size) {
        return Err(extent.changed());
    }
    if let Some(map) = map.filter(|_| key.is_zero()) {
        for &(index, extent) in wanted {
            fetched[index] = map.slice(extent.offset as usize..extent.end() as usize);
        }
        return Ok(());
    }

    let (runs, positions) =
        runs(wanted, if map.is_some() { 0 } else { file.file.read_sizes().gap });
    let buffer = with_buffer(runs.last().map_or(0, |run| run.at + run.size), |mut rest| {
        let mut reads = Vec::with_capacity(runs.len());
        for run in &runs {
            reads.push((
                run.offset,
                rest.split_off_mut(..run.size).expect("the runs fill the buffer"),
            ));
        }
        match map {
            Some(map) => reads.iter_mut().for_each(|(offset, bytes)| {
                bytes.copy_from_slice(&map[*offset as usize..][..bytes.len()]);
            }),
            None => file.file.read_all_at(&mut reads).map_err(|error| match error.kind() {
                std::io::ErrorKind::UnexpectedEof => wanted[0].1.changed(),
                _ => Error::io(&file.path)(error),
            })?,
        }
        reads.into_iter().for_each(|(offset, bytes)| key.apply(offset, bytes));
        Ok(())
    })?;
    for (&(index, extent), at) in wanted.iter().zip(positions) {
        fetched[index] = buffer.slice(at..at + extent.size as usize);
    }
    Ok(())
}

/// Joins extents across gaps of up to `max_gap`. Also gives each extent's place in the buffer.
fn runs(wanted: &[(usize, Extent<'_>)], max_gap: u64) -> (Vec<Run>, Vec<usize>) {
    let mut allowance = max_gap + 2 * wanted.iter().map(|(_, extent)| extent.size).sum::<u64>();
    let (mut runs, mut positions) = (Vec::<Run>::new(), Vec::with_capacity(wanted.len()));
    for (_, extent) in wanted {
        let gap = runs.last().map(|run| extent.offset.saturating_sub(run.offset + run.size as u64));
        match gap.filter(|&gap| gap <= max_gap.min(allowance)) {
            Some(gap) => allowance -= gap,
            None => {
                let at = runs.last().map_or(0, |run| run.at + run.size);
                runs.push(Run { offset: extent.offset, size: 0, at });
            }
        }
        let run = runs.last_mut().expect("one was just found or added");
        run.size = run.size.max((extent.end() - run.offset) as usize);
        positions.push(run.at + (extent.offset - run.offset) as usize);
    }
    (runs, positions)
}

/// Lets `fill` write `size` bytes, and returns a buffer that starts with them.
fn with_buffer(size: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Bytes> {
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
    fill(&mut buffer[..size])?;
    let buffer = buffer.freeze();
    SPARE.with_borrow_mut(|spare| {
        spare.drain(..spare.len().saturating_sub(SPARE_BUFFERS - 1));
        spare.push(buffer.clone());
    });
    Ok(buffer)
}
