//! A source that is never on disk.

use std::{collections::BTreeMap, io};

use blkdat::{Store, StoreEntry, StoreFile};
use bytes::Bytes;

/// The store's only directory.
pub const DIRECTORY: &str = "/source";

/// Files by their full paths.
#[derive(Debug)]
pub struct MemoryStore(pub BTreeMap<String, Bytes>);

impl Store for MemoryStore {
    fn resolve(&self, path: &str) -> io::Result<String> {
        Ok(path.into())
    }

    fn entry(&self, path: &str) -> io::Result<Option<StoreEntry>> {
        let is_dir = path == DIRECTORY;
        let size = self.0.get(path).map(Bytes::size).or(is_dir.then_some(0));
        Ok(size.map(|size| StoreEntry { path: path.into(), is_dir, size, version: None }))
    }

    fn list(&self, _directory: &str) -> io::Result<Vec<StoreEntry>> {
        self.0.keys().filter_map(|path| self.entry(path).transpose()).collect()
    }

    fn open(&self, entry: &StoreEntry) -> io::Result<Box<dyn StoreFile>> {
        Ok(Box::new(self.0[&entry.path].clone()))
    }
}
