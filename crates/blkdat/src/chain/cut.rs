//! Cuts a chain into splits.

use std::ops::Range;

use super::Chain;
use crate::{Split, source::Compression};

/// Small enough to keep threads evenly busy, and large enough that handing it out costs nothing.
pub(super) const WORK_UNIT: u64 = 4 << 20;

/// Where blocks are tiny, it is their number that takes time and memory.
const MOST_BLOCKS_IN_A_UNIT: usize = 4096;

/// A chain's blocks in some order, and the parts that they are cut into.
pub(super) struct Cut {
    chain: Chain,
    /// Positions in reading order, rearranged to bring those of a compressed file together.
    rearranged: Option<Vec<u32>>,
    pub parts: Vec<Range<usize>>,
}

impl Chain {
    /// Splits of at most `split_size` block bytes, or of one block, which together give every block
    /// exactly once.
    ///
    /// They follow the reading order, except that all blocks of a compressed file are in one split.
    pub fn splits(&self) -> impl ExactSizeIterator<Item = Split> + Send + use<> {
        Cut::new(self, self.options().split_size, usize::MAX, true).into_splits()
    }

    /// Splits of at most `size` block bytes, or of one block, strictly in reading order. They are
    /// for the threads of one process, which share what they decompress.
    pub fn work_units(&self, size: u64) -> impl ExactSizeIterator<Item = Split> + Send + use<> {
        Cut::new(self, size.min(self.options().split_size), MOST_BLOCKS_IN_A_UNIT, false)
            .into_splits()
    }

    /// The parts for threads that need no order.
    pub(super) fn cut_for_threads(&self) -> Cut {
        Cut::new(self, WORK_UNIT.min(self.options().split_size), MOST_BLOCKS_IN_A_UNIT, true)
    }
}

impl Cut {
    fn new(chain: &Chain, most_bytes: u64, most_blocks: usize, whole_files: bool) -> Self {
        let (plan, ids) = (&chain.plan, &chain.selected);
        let files = plan.files.iter();
        let stays_whole: Vec<_> = files
            .map(|file| whole_files && Compression::of(&file.data.entry.path).is_some())
            .collect();
        let record = |position: u32| plan.record(ids[position as usize]);
        let whole_file =
            |position: u32| Some(record(position).file).filter(|&file| stays_whole[file as usize]);

        let mut positions: Vec<u32> = (0..ids.len() as u32).collect();
        let is_rearranged = stays_whole.contains(&true);
        if is_rearranged {
            let mut first_of_file = vec![None; plan.files.len()];
            positions.sort_by_cached_key(|&position| match whole_file(position) {
                Some(file) => *first_of_file[file as usize].get_or_insert(position),
                None => position,
            });
        }

        let (mut parts, mut bytes, mut at) = (Vec::<Range<usize>>::new(), 0, 0);
        for atom in positions.chunk_by(|&a, &b| {
            is_rearranged && whole_file(a).is_some() && whole_file(a) == whole_file(b)
        }) {
            let size: u64 = atom.iter().map(|&position| u64::from(record(position).size)).sum();
            at += atom.len();
            match parts.last_mut() {
                Some(part) if bytes + size <= most_bytes && at - part.start <= most_blocks => {
                    (part.end, bytes) = (at, bytes + size);
                }
                _ => {
                    parts.push(at - atom.len()..at);
                    bytes = size;
                }
            }
        }
        Self { chain: chain.clone(), rearranged: is_rearranged.then_some(positions), parts }
    }

    pub fn split(&self, part: Range<usize>) -> Split {
        let Some(positions) = &self.rearranged else {
            return Split::new(&self.chain, &self.chain.selected[part]);
        };
        let mut ids = positions[part].to_vec();
        ids.sort_unstable();
        ids.iter_mut().for_each(|position| *position = self.chain.selected[*position as usize]);
        Split::new(&self.chain, &ids)
    }

    fn into_splits(mut self) -> impl ExactSizeIterator<Item = Split> + Send {
        std::mem::take(&mut self.parts).into_iter().map(move |part| self.split(part))
    }
}
