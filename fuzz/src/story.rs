//! Reads any bytes as the story of a blocks directory: what a node stored, and what befell it.
//!
//! A fuzzer cannot find hashes that link, so a story takes its blocks from a mined pool.

use std::{
    collections::{BTreeMap, HashSet},
    sync::LazyLock,
};

use blkdat_testkit::{Chain, MinedBlock, REGTEST_MAGIC, frame, undo_record, xor};
use libfuzzer_sys::arbitrary::Unstructured;

use crate::memory::{DIRECTORY, MemoryStore};

/// The number of blocks in the pool's best chain. They come first, by height.
pub const BEST: usize = 24;

/// The key of an obfuscated directory.
pub const KEY: [u8; 8] = [0x5d, 0xc3, 0x19, 0xe8, 0x74, 0xa2, 0x0b, 0x96];

const MOST_STEPS: usize = 64;

/// A block with its two records.
pub struct Pooled {
    pub mined: MinedBlock,
    pub record: Vec<u8>,
    undo_record: Vec<u8>,
}

/// The best chain, then three stale branches of two blocks.
pub static POOL: LazyLock<Vec<Pooled>> = LazyLock::new(|| {
    let (mut chain, mut stale) = (Chain::sample(1, 1), Vec::new());
    for height in 2..BEST {
        if [3, 12, BEST - 3].contains(&height) {
            let mut fork = chain.clone();
            stale.extend([1, 0].map(|spends| fork.mine_spends(spends).clone()));
        }
        chain.mine_spends(usize::from(height % 3 == 0));
    }
    let pooled = |mined: MinedBlock| Pooled {
        record: frame(REGTEST_MAGIC, &mined.bytes()),
        undo_record: undo_record(REGTEST_MAGIC, &mined),
        mined,
    };
    chain.blocks().iter().cloned().chain(stale).map(pooled).collect()
});

/// The byte that starts each step. Its arguments follow it.
pub mod step {
    /// Stores a run of blocks: the first, and how many.
    pub const STORE: u8 = 0;
    /// Starts the next file.
    pub const NEXT_FILE: u8 = 1;
    /// Leaves zeros: how many.
    pub const GAP: u8 = 2;
    /// Stores only the start of a block: which, and how much.
    pub const TEAR: u8 = 3;
    /// Stores a block, and does not connect it: which.
    pub const STORE_AHEAD: u8 = 4;
    /// Appends anything to a file: which, the length, and the bytes.
    pub const APPEND: u8 = 5;
    /// Changes a byte of a file: which file, where, and the bits to flip.
    pub const FLIP: u8 = 6;
    /// Zeroes a part of a file: which file, where, and how much.
    pub const ERASE: u8 = 7;
    /// Truncates a file: which, and where.
    pub const TRUNCATE: u8 = 8;
    /// Loses a file, and starts the next.
    pub const LOSE_FILE: u8 = 9;
    pub(super) const COUNT: u8 = 10;
}

/// A directory, and what is known about it.
#[derive(Default)]
pub struct Story {
    /// Each block file with its undo file, as they are on disk; `None` for a lost pair.
    files: Vec<Option<[Vec<u8>; 2]>>,
    key: [u8; 8],
    stored: HashSet<usize>,
    tears: usize,
    has_gap: bool,
    is_damaged: bool,
}

impl Story {
    /// With `is_complete`, the best chain's other blocks are stored at the end.
    pub fn tell(steps: &[u8], is_obfuscated: bool, is_complete: bool) -> Self {
        let key = if is_obfuscated { KEY } else { [0; 8] };
        let mut story = Self { files: vec![Some(Default::default())], key, ..Self::default() };
        let mut input = Unstructured::new(steps);
        for _ in 0..MOST_STEPS {
            if !input.is_empty() {
                story.take_step(&mut input);
            }
        }
        for index in (0..BEST).filter(|_| is_complete) {
            if !story.stored.contains(&index) {
                story.store(index);
            }
        }
        story
    }

    /// Whether the whole best chain is stored, beside nothing that may excuse a reader: a node
    /// leaves gaps, or a torn record that it then writes over.
    pub fn is_intact(&self) -> bool {
        let is_usual = self.tears + usize::from(self.has_gap) <= 1;
        is_usual && !self.is_damaged && (0..BEST).all(|index| self.stored.contains(&index))
    }

    /// Whether a block of a stale branch may be stored.
    pub fn may_fork(&self) -> bool {
        self.is_damaged || self.stored.iter().any(|&index| index >= BEST)
    }

    /// The directory.
    pub fn store_of(&self, has_undo_files: bool) -> MemoryStore {
        let mut files =
            BTreeMap::from([(format!("{DIRECTORY}/xor.dat"), self.key.to_vec().into())]);
        for (number, pair) in self.files.iter().enumerate() {
            let named = ["blk", "rev"].into_iter().zip(pair.iter().flatten());
            for (prefix, bytes) in named.take(1 + usize::from(has_undo_files)) {
                files.insert(format!("{DIRECTORY}/{prefix}{number:05}.dat"), bytes.clone().into());
            }
        }
        MemoryStore(files)
    }

    fn take_step(&mut self, input: &mut Unstructured<'_>) {
        let step = byte(input) as u8 % step::COUNT;
        self.is_damaged |= step > step::TEAR;
        match step {
            step::STORE => {
                let first = byte(input) % POOL.len();
                (first..POOL.len()).take(1 + byte(input) % 16).for_each(|index| self.store(index));
            }
            step::NEXT_FILE => self.files.push(Some(Default::default())),
            step::GAP => {
                self.has_gap = true;
                self.file(0).extend(vec![0; 1 + word(input) % 2048]);
            }
            step::TEAR => {
                self.tears += 1;
                let record = &POOL[byte(input) % POOL.len()].record;
                self.append(0, &record[..word(input) % record.len()]);
            }
            step::STORE_AHEAD => self.append(0, &POOL[byte(input) % POOL.len()].record),
            step::APPEND => {
                let (side, length) = (byte(input), word(input));
                self.append(side, input.bytes(length.min(input.len())).unwrap());
            }
            step::LOSE_FILE => {
                self.files.pop();
                self.files.extend([None, Some(Default::default())]);
            }
            _ => {
                let file = self.file(byte(input));
                let at = word(input) % (file.len() + 1);
                match step {
                    step::FLIP => {
                        file[at..].iter_mut().take(1).for_each(|it| *it ^= byte(input) as u8)
                    }
                    step::ERASE => file[at..].iter_mut().take(word(input)).for_each(|it| *it = 0),
                    step::TRUNCATE => file.truncate(at),
                    _ => unreachable!("the other steps are matched above"),
                }
            }
        }
    }

    fn store(&mut self, index: usize) {
        let block = &POOL[index];
        self.append(0, &block.record);
        if self.stored.insert(index) && block.mined.connected {
            self.append(1, &block.undo_record);
        }
    }

    fn append(&mut self, side: usize, bytes: &[u8]) {
        let (key, file) = (self.key, self.file(side));
        let start = file.len();
        file.extend_from_slice(bytes);
        xor(&mut file[start..], key, start as u64);
    }

    /// The last block file for an even `side`, and its undo file for an odd one.
    fn file(&mut self, side: usize) -> &mut Vec<u8> {
        &mut self.files.last_mut().unwrap().as_mut().unwrap()[side % 2]
    }
}

fn byte(input: &mut Unstructured<'_>) -> usize {
    input.arbitrary::<u8>().unwrap().into()
}

fn word(input: &mut Unstructured<'_>) -> usize {
    input.arbitrary::<u16>().unwrap().into()
}
