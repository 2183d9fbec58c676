//! Lays blocks out in files as a node does.

use std::{
    borrow::Borrow,
    collections::HashMap,
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use bitcoin::BlockHash;
use fastrand::Rng;

use crate::{MinedBlock, REGTEST_MAGIC, frame, undo_record, xor};

const WRITE_SIZE: usize = 1 << 20;

/// How a blocks directory is written. The default is a recent node's, in order and without a tail.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// The contents of `xor.dat`; `None` for plain files without one.
    pub xor_key: Option<[u8; 8]>,
    /// What each record starts with.
    pub magic: [u8; 4],
    /// A `blk` file stays under this size, unless one block alone is larger.
    pub max_file_size: u64,
    /// The number of the first file.
    pub first_file: u32,
    /// Each run of so many blocks is stored in random order; genesis stays first.
    pub shuffle_window: usize,
    /// The seed of that order.
    pub seed: u64,
    /// The raw zeros after the last `blk` and `rev` files' records, as preallocation leaves them.
    pub zero_tail: u64,
    /// Whether each `blk` file has a `rev` file, be it empty.
    pub undo_files: bool,
}

impl Default for Layout {
    fn default() -> Self {
        let xor_key = Some([0x5d, 0xc3, 0x19, 0xe8, 0x74, 0xa2, 0x0b, 0x96]);
        Self { xor_key, undo_files: true, ..Self::PLAIN }
    }
}

impl Layout {
    /// As the default, without obfuscation and without undo files.
    pub const PLAIN: Self = Self {
        xor_key: None,
        magic: REGTEST_MAGIC,
        max_file_size: 128 << 20,
        first_file: 0,
        shuffle_window: 1,
        seed: 0,
        zero_tail: 0,
        undo_files: false,
    };

    /// Writes `blocks` into a directory, which is made if need be. See [`BlocksDir::append`].
    pub fn write(
        self,
        path: impl AsRef<Path>,
        blocks: impl IntoIterator<Item = impl Borrow<MinedBlock>>,
    ) -> BlocksDir {
        let path = path.as_ref();
        expect_written(path, fs::create_dir_all(path));
        if let Some(key) = self.xor_key {
            expect_written(path, fs::write(path.join("xor.dat"), key));
        }
        let mut dir = BlocksDir {
            path: path.into(),
            layout: self,
            rng: Rng::with_seed(self.seed),
            blk: Vec::new(),
            rev: Vec::new(),
            records: Vec::new(),
            first_copies: HashMap::new(),
        };
        dir.append(blocks);
        dir
    }
}

/// Where a record lies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The file.
    pub path: Arc<Path>,
    /// The number in the file's name.
    pub file: u32,
    /// The offset of the magic. The body starts 8 bytes on.
    pub offset: u64,
    /// The length of the whole record, with its frame and any checksum.
    pub length: u64,
    key: [u8; 8],
}

impl Location {
    /// The offset just past the record.
    pub fn end(&self) -> u64 {
        self.offset + self.length
    }

    /// Writes from `at` bytes into the record, so that a reader decodes `bytes` there.
    pub fn overwrite(&self, at: u64, bytes: &[u8]) {
        let mut bytes = bytes.to_vec();
        xor(&mut bytes, self.key, self.offset + at);
        self.overwrite_raw(at, &bytes);
    }

    /// Writes from `at` bytes into the record, without obfuscation.
    pub fn overwrite_raw(&self, at: u64, bytes: &[u8]) {
        edit(&self.path, |file| write_at(file, self.offset + at, bytes));
    }

    /// Ends the file `at` bytes into the record.
    pub fn truncate(&self, at: u64) {
        edit(&self.path, |file| file.set_len(self.offset + at));
    }
}

/// One stored copy of a block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The block's hash.
    pub hash: BlockHash,
    /// The block's height.
    pub height: u32,
    /// Its record in a `blk` file.
    pub block: Location,
    /// Its record in a `rev` file. Of several copies, only the first stored has one.
    pub undo: Option<Location>,
}

/// A written blocks directory, which can grow as a running node's does.
#[derive(Debug)]
pub struct BlocksDir {
    path: PathBuf,
    layout: Layout,
    rng: Rng,
    blk: Vec<FlatFile>,
    rev: Vec<FlatFile>,
    records: Vec<Record>,
    first_copies: HashMap<BlockHash, usize>,
}

/// A block that waits for its turn in the shuffle window.
struct Arrival {
    hash: BlockHash,
    height: u32,
    record: Vec<u8>,
}

impl BlocksDir {
    /// The directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every stored block, in stored order.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The first stored copy of a block.
    pub fn record(&self, block: &MinedBlock) -> &Record {
        &self.records[self.first_copies[&block.hash()]]
    }

    /// Stores any blocks, stale and repeated ones too, over the zero tail.
    ///
    /// Their order is that of connection, in which the `connected` ones get undo records.
    pub fn append(&mut self, blocks: impl IntoIterator<Item = impl Borrow<MinedBlock>>) {
        let Layout { magic, shuffle_window, .. } = self.layout;
        let mut blocks = blocks.into_iter().peekable();
        while blocks.peek().is_some() {
            let (mut window, mut undo) = (Vec::new(), Vec::new());
            for block in blocks.by_ref().take(shuffle_window.max(1)) {
                let block = block.borrow();
                let (hash, height) = (block.hash(), block.height);
                window.push(Arrival { hash, height, record: frame(magic, &block.bytes()) });
                undo.extend(block.connected.then(|| (hash, undo_record(magic, block))));
            }
            let fixed = usize::from(window[0].height == 0);
            self.rng.shuffle(&mut window[fixed..]);
            window.into_iter().for_each(|arrival| self.store(arrival));
            undo.into_iter().for_each(|(hash, record)| self.store_undo(hash, &record));
        }
        self.flush();
    }

    /// Writes the undo record of a block that was stored unconnected.
    pub fn connect(&mut self, block: &MinedBlock) {
        self.store_undo(block.hash(), &undo_record(self.layout.magic, block));
        self.flush();
    }

    fn store(&mut self, Arrival { hash, height, record }: Arrival) {
        let room = self.layout.max_file_size.saturating_sub(record.len() as u64);
        if self.blk.last().is_none_or(|file| file.length >= room) {
            let number = self.layout.first_file + self.blk.len() as u32;
            let key = self.layout.xor_key.unwrap_or_default();
            self.blk.push(FlatFile::create(&self.path, "blk", number, key));
            if self.layout.undo_files {
                self.rev.push(FlatFile::create(&self.path, "rev", number, key));
            }
        }
        let block = self.blk.last_mut().expect("made above").push(&record);
        self.first_copies.entry(hash).or_insert(self.records.len());
        self.records.push(Record { hash, height, block, undo: None });
    }

    fn store_undo(&mut self, hash: BlockHash, bytes: &[u8]) {
        let record = &mut self.records[self.first_copies[&hash]];
        if let Some(file) = self.rev.get_mut((record.block.file - self.layout.first_file) as usize)
        {
            record.undo.get_or_insert_with(|| file.push(bytes));
        }
    }

    fn flush(&mut self) {
        for files in [&mut self.blk, &mut self.rev] {
            if let Some((last, finished)) = files.split_last_mut() {
                finished.iter_mut().for_each(|file| file.flush(0));
                last.flush(self.layout.zero_tail);
            }
        }
    }
}

#[derive(Debug)]
struct FlatFile {
    path: Arc<Path>,
    number: u32,
    key: [u8; 8],
    /// The end of the records, those still pending included.
    length: u64,
    pending: Vec<u8>,
    tail: u64,
}

impl FlatFile {
    fn create(dir: &Path, prefix: &str, number: u32, key: [u8; 8]) -> Self {
        let path = dir.join(format!("{prefix}{number:05}.dat"));
        expect_written(&path, File::create_new(&path).map(drop));
        Self { path: path.into(), number, key, length: 0, pending: Vec::new(), tail: 0 }
    }

    fn push(&mut self, record: &[u8]) -> Location {
        let (offset, length) = (self.length, record.len() as u64);
        self.pending.extend_from_slice(record);
        self.length += length;
        if self.pending.len() >= WRITE_SIZE {
            self.flush(self.tail);
        }
        Location { path: self.path.clone(), file: self.number, offset, length, key: self.key }
    }

    /// A file with nothing new is not touched: it keeps its time, and stays gone if it was pruned.
    fn flush(&mut self, tail: u64) {
        if self.pending.is_empty() && tail == self.tail {
            return;
        }
        let mut bytes = std::mem::take(&mut self.pending);
        let offset = self.length - bytes.len() as u64;
        xor(&mut bytes, self.key, offset);
        edit(&self.path, |file| {
            write_at(file, offset, &bytes)?;
            file.set_len(self.length + tail)
        });
        self.tail = tail;
    }
}

fn edit(path: &Path, change: impl FnOnce(&mut File) -> io::Result<()>) {
    let file = File::options().write(true).open(path);
    expect_written(path, file.and_then(|mut file| change(&mut file)));
}

fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

fn expect_written(path: &Path, result: io::Result<()>) {
    result.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}
