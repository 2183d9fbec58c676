//! The reading side.

use blkdat::{Error, Progress, Result};

use crate::{
    Order,
    budget::Shares,
    pile::Pile,
    record::{Record, take_bytes},
    sort::{Entry, Sorter},
};

/// What reading needs to know of its spill.
#[derive(Clone)]
pub(crate) struct Reading {
    pub order: Order,
    pub shares: Shares,
    pub progress: Progress,
}

/// The partitions of a spill, in the order of their keys. It ends after its first error.
pub struct Partitions {
    /// The next is the last.
    piles: Vec<Pile>,
    reading: Reading,
}

impl Partitions {
    pub(crate) fn new(mut piles: Vec<Pile>, reading: Reading) -> Self {
        piles.reverse();
        Self { piles, reading }
    }

    fn try_next(&mut self) -> Result<Option<Partition>> {
        let Reading { order, shares, progress } = &self.reading;
        progress.check()?;
        let limit = shares.partition as u64;
        let (mut piles, mut size) = (Vec::new(), 0);
        while let Some(pile) = self.piles.pop_if(|next| size == 0 || size + next.size() <= limit) {
            if pile.size() > limit && !pile.has_one_key {
                let parts = pile.split(order, shares.partition / 2, shares.held_by_thread)?;
                self.piles.extend(parts.into_iter().rev());
            } else if pile.size() > 0 {
                size += pile.size();
                piles.push(pile);
            }
        }
        Ok((size > 0).then(|| Partition { piles, reading: self.reading.clone() }))
    }
}

impl Iterator for Partitions {
    type Item = Result<Partition>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().inspect_err(|_| self.piles.clear()).transpose()
    }
}

/// All records of a range of keys: no more than a thread's share of memory, or else one key's.
pub struct Partition {
    piles: Vec<Pile>,
    reading: Reading,
}

impl Partition {
    /// Visits each key with its values, in the spill's order.
    pub fn for_each_group<E: From<Error>>(
        self,
        mut visit: impl FnMut(Group<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut bytes, mut entries, mut sorter) = (Vec::new(), Vec::new(), Sorter::default());
        for pile in self.piles {
            self.reading.progress.advance(pile.size())?;
            if pile.size() > self.reading.shares.partition as u64 {
                visit(Group { key: &pile.only_key()?, values: Values::Stored(&pile) })?;
                continue;
            }

            pile.load(&mut bytes)?;
            let mut end = 0;
            entries.clear();
            entries.extend(Record::all(&bytes).map(|record| {
                end += record.whole.len();
                (self.reading.order.rank(record.key), end - record.whole.len())
            }));
            sorter.sort(&mut entries);

            let key = |&(_, at): &Entry| take_bytes(&mut &bytes[at..]);
            for of_one_rank in entries.chunk_by_mut(|a, b| a.0 == b.0) {
                let first = key(&of_one_rank[0]);
                if of_one_rank[1..].iter().all(|entry| key(entry) == first) {
                    visit(Group { key: first, values: Values::Loaded(&bytes, of_one_rank) })?;
                    continue;
                }
                of_one_rank.sort_unstable_by_key(key);
                for same in of_one_rank.chunk_by(|a, b| key(a) == key(b)) {
                    visit(Group { key: key(&same[0]), values: Values::Loaded(&bytes, same) })?;
                }
            }
        }
        Ok(())
    }
}

/// A key and its values, which come in no particular order and can be read more than once.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    key: &'a [u8],
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Loaded(&'a [u8], &'a [Entry]),
    /// Too many for memory.
    Stored(&'a Pile),
}

impl<'a> Group<'a> {
    /// The key.
    #[inline]
    pub fn key(&self) -> &'a [u8] {
        self.key
    }

    /// Visits the values. Fails only if they must be read from disk and cannot be.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(&[u8])) -> Result<()> {
        self.try_for_each(|value| {
            visit(value);
            Ok(())
        })
    }

    /// Visits the values until the first error.
    #[inline]
    pub fn try_for_each<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.values {
            Values::Loaded(bytes, entries) => {
                entries.iter().try_for_each(|&(_, at)| visit(Record::first(&bytes[at..]).value))
            }
            Values::Stored(pile) => pile.for_each(|record| visit(record.value)),
        }
    }
}
