//! Unsorted records of one range of keys: the latest in memory, the others in a scratch file.

use std::{iter::once, sync::Arc};

use blkdat::{Error, Result};

use crate::{
    Order, put,
    record::Record,
    scratch::{Extent, Scratch},
    take,
};

/// Smaller writes cost more in calls and seeks than they save in memory.
pub(crate) const SMALLEST_CHUNK: usize = 16 << 10;

/// Each chunk in the file names the one before it, so a pile of any size takes the same memory.
pub(crate) struct Pile {
    scratch: Arc<Scratch>,
    chunk_size: usize,
    last_chunk: Option<Extent>,
    tail: Vec<u8>,
    size: u64,
    /// Whether all records are known to have the same key.
    pub has_one_key: bool,
}

/// Room for a chunk's link to the one before it, and for the link's length.
const LINK_ROOM: usize = 32;

impl Pile {
    /// So many piles, which together hold about `held` bytes in memory. Neighbours share a file.
    pub fn several(
        count: usize,
        held: usize,
        files: impl Iterator<Item = Scratch>,
    ) -> impl Iterator<Item = Self> {
        let files: Vec<_> = files.map(Arc::new).collect();
        let chunk_size = (held / count).clamp(1 << 10, 16 << 20);
        (0..count).map(move |index| Self {
            scratch: files[index * files.len() / count].clone(),
            chunk_size,
            last_chunk: None,
            tail: Vec::new(),
            size: 0,
            has_one_key: false,
        })
    }

    /// The bytes of all records.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Adds whole records.
    #[inline]
    pub fn push(&mut self, records: &[u8]) -> Result<()> {
        if self.tail.len() + records.len() + LINK_ROOM > self.chunk_size && !self.tail.is_empty() {
            self.write_tail()?;
        }
        self.hold(records);
        self.settle()
    }

    /// Writes what is held, if that is more than a chunk. A failure loses nothing.
    #[inline]
    pub fn settle(&mut self) -> Result<()> {
        if self.tail.len() > self.chunk_size { self.write_tail() } else { Ok(()) }
    }

    /// Adds whole records without writing to the file.
    #[inline]
    pub fn hold(&mut self, records: &[u8]) {
        let needed = self.tail.len() + records.len() + LINK_ROOM;
        if needed > self.tail.capacity() {
            // Growing in small steps would leave the heap full of holes.
            let room = if needed > self.chunk_size { needed + needed / 2 } else { self.chunk_size };
            self.tail.reserve_exact(room - self.tail.len());
        }
        self.tail.extend_from_slice(records);
        self.size += records.len() as u64;
    }

    fn write_tail(&mut self) -> Result<()> {
        let records = self.tail.len();
        put(&mut self.tail, &self.last_chunk);
        self.tail.push((self.tail.len() - records) as u8);
        let written = self.scratch.append(&self.tail);
        self.last_chunk = Some(written.inspect_err(|_| self.tail.truncate(records))?);
        self.tail.clear();
        self.tail.shrink_to(self.chunk_size);
        Ok(())
    }

    /// Appends a chunk's records to `out`, and gives the chunk before it.
    fn read_chunk(&self, chunk: Extent, out: &mut Vec<u8>) -> Result<Option<Extent>> {
        self.scratch.read(chunk, out)?;
        let records_end = out.len() - 1 - usize::from(out[out.len() - 1]);
        let previous = take(&mut &out[records_end..]);
        out.truncate(records_end);
        Ok(previous)
    }

    /// Replaces the contents of `out` with all records.
    pub fn load(&self, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        out.reserve(self.size as usize + LINK_ROOM);
        out.extend_from_slice(&self.tail);
        let mut next = self.last_chunk;
        while let Some(chunk) = next {
            next = self.read_chunk(chunk, out)?;
        }
        Ok(())
    }

    /// Visits the records, holding one chunk at a time.
    pub fn for_each<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        Record::all(&self.tail).try_for_each(&mut visit)?;
        let (mut next, mut buffer) = (self.last_chunk, Vec::new());
        while let Some(chunk) = next {
            buffer.clear();
            next = self.read_chunk(chunk, &mut buffer)?;
            Record::all(&buffer).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Divides the records among piles of about `wanted` bytes, in the order of their keys.
    ///
    /// The bounds are keys from a sample, and each bound gets a pile of its own. So a frequent key
    /// ends up alone, and every other pile is smaller than this one.
    pub fn split(mut self, order: &Order, wanted: usize, held: usize) -> Result<Vec<Self>> {
        // The records are gone through twice.
        if self.size <= held as u64 / 2 {
            let mut all = Vec::new();
            self.load(&mut all)?;
            (self.tail, self.last_chunk) = (all, None);
        }
        let most = (held / SMALLEST_CHUNK).clamp(16, 512) as u64;
        let bounds = self.bounds(order, self.size.div_ceil(wanted as u64).clamp(2, most))?;
        let ranks: Vec<u64> = bounds.iter().map(|(rank, _)| *rank).collect();

        // A pile that is only a little too large is split in memory, however uneven its parts.
        let fits = self.size <= held as u64;
        let held = self.size.saturating_mul(2).min(held as u64) as usize;
        let scratch = Scratch::new(self.scratch.options(), self.size.saturating_sub(held as u64));
        let mut piles: Vec<_> = Self::several(2 * bounds.len() + 1, held, once(scratch)).collect();
        piles.iter_mut().skip(1).step_by(2).for_each(|pile| pile.has_one_key = true);
        self.for_each(|Record { key, whole, .. }| {
            let rank = order.rank(key);
            let below = ranks.partition_point(|&bound| bound < rank);
            let search =
                || bounds.binary_search_by(|(at, bound)| (*at, &bound[..]).cmp(&(rank, key)));
            let pile = match if ranks.get(below) == Some(&rank) { search() } else { Err(below) } {
                Ok(equal) => &mut piles[2 * equal + 1],
                Err(below) => &mut piles[2 * below],
            };
            if !fits {
                return pile.push(whole);
            }
            pile.hold(whole);
            Ok(())
        })?;
        Ok(piles)
    }

    /// At least one of the pile's ranked keys, which cut it into about so many equal parts.
    fn bounds(&self, order: &Order, parts: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        const SAMPLES_PER_PART: usize = 8;
        let stride = self.size.div_ceil(parts * SAMPLES_PER_PART as u64);
        let (mut sample, mut seen, mut next) = (Vec::new(), 0, 0);
        self.for_each(|record| {
            seen += record.whole.len() as u64;
            if seen > next {
                sample.push((order.rank(record.key), record.key.to_vec()));
                next = seen + stride;
            }
            Ok::<_, Error>(())
        })?;
        sample.sort_unstable();
        let first = (sample.len() / 2).min(SAMPLES_PER_PART);
        let mut bounds: Vec<_> = sample.into_iter().skip(first).step_by(SAMPLES_PER_PART).collect();
        bounds.dedup();
        Ok(bounds)
    }

    /// The key of a pile that has just one.
    pub fn only_key(&self) -> Result<Vec<u8>> {
        let mut chunk = Vec::new();
        if let Some(last) = self.last_chunk.filter(|_| self.tail.is_empty()) {
            self.read_chunk(last, &mut chunk)?;
        }
        Ok(Record::first(if chunk.is_empty() { &self.tail } else { &chunk }).key.to_vec())
    }
}
