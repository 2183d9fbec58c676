use std::{fs, io::Write, path::Path, sync::Arc};

use blkdat::{BlockHash, Chain, Options, Split, Store};
use blkdat_remote::RemoteStore;
use blkdat_testkit::testdata;
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use tempfile::TempDir;

/// A store, and options that use it with a cache of their own.
pub struct Client {
    pub store: RemoteStore,
    pub options: Options,
    pub cache: TempDir,
}

impl Client {
    pub fn new(settings: &[(&str, String)]) -> Self {
        let store = RemoteStore::new(settings.iter().cloned()).unwrap();
        let cache = TempDir::new().unwrap();
        let options = Options::new().cache_dir(cache.path().into()).store(Arc::new(store.clone()));
        Self { store, options, cache }
    }

    pub fn open(&self, source: impl AsRef<Path>) -> Chain {
        self.options.open([source]).unwrap()
    }

    /// The message with which opening fails, followed by the error's `Debug` form.
    pub fn failure(&self, source: &str) -> String {
        let error = self.options.open([source]).expect_err(source);
        format!("{error}\n{error:?}")
    }

    pub fn put(&self, url: &str, bytes: &[u8]) {
        let mut upload = self.store.create(url).unwrap();
        upload.write_all(bytes).unwrap();
        upload.finish().unwrap();
    }

    /// Compares counts, blocks and spent outputs.
    pub fn assert_same(&self, url: &str, local: impl AsRef<Path>) {
        let (remote, local) = (self.open(url), self.open(local));
        let totals = |chain: &Chain| {
            let count = chain.count().unwrap();
            (count.blocks, count.transactions, count.inputs, count.outputs, count.coverage.ranges)
        };
        assert_eq!(totals(&remote), totals(&local), "{url}");
        let read = |chain: Chain| contents(chain.with_undo().unwrap().splits());
        assert!(read(remote) == read(local), "{url} has other blocks or spends");
    }
}

/// Each block's hash, bytes and spent values.
pub fn contents(splits: impl Iterator<Item = Split>) -> Vec<(BlockHash, Bytes, Vec<Option<i64>>)> {
    let mut contents = Vec::new();
    for block in splits.flat_map(|split| split.blocks()) {
        let block = block.unwrap();
        let spends = block.spends().unwrap();
        let values = (0..block.transaction_count()).map(|index| spends.input_value(index));
        contents.push((block.hash(), block.raw().data(), values.collect()));
    }
    assert!(!contents.is_empty());
    contents
}

/// A copy of the test chain's directory, with the files whose names contain `part` compressed.
pub fn gzipped(part: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for (name, bytes) in files_in(&testdata().join("blocks")) {
        if name.contains(part) {
            let file = fs::File::create(copy.path().join(name + ".gz")).unwrap();
            GzEncoder::new(file, Compression::fast()).write_all(&bytes).unwrap();
        } else {
            fs::write(copy.path().join(name), bytes).unwrap();
        }
    }
    copy
}

/// The names and bytes of all files below a directory, sorted.
pub fn files_in(directory: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let below = files_in(&entry.path()).into_iter();
            files.extend(below.map(|(rest, bytes)| (format!("{name}/{rest}"), bytes)));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files.sort();
    files
}

#[track_caller]
pub fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in: {message}");
}
