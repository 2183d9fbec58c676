//! Keeps the most recently used files open, since neighbouring heights lie in a dozen of them.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use super::{Compression, inflate::inflate};
use crate::{Error, Options, Result, StoreEntry, StoreFile};

/// Each real record holds a hash, which no compressor can shorten to this.
const LEAST_STORED_RECORD: u64 = 16;
const SPARE_RECORDS: u64 = 10_000;

/// A file, decompressed if need be, but still obfuscated.
pub(crate) struct OpenFile {
    pub path: String,
    pub file: Box<dyn StoreFile>,
    /// Why a compressed file could not be read to its end.
    pub fault: Option<String>,
    stored_size: u64,
}

impl OpenFile {
    fn open(entry: &StoreEntry, options: &Options) -> Result<Self> {
        let path = entry.path.clone();
        let (mut file, mut fault) = (options.store.open(entry).map_err(Error::io(&path))?, None);
        let stored_size = file.size();
        if let Some(compression) = Compression::of(&path).filter(|_| file.size() > 0) {
            let inflated = inflate(&path, &*file, compression, options)?;
            (file, fault) = (inflated.file, inflated.fault);
        }
        Ok(Self { path, file, fault, stored_size })
    }

    pub fn size(&self) -> u64 {
        self.file.size()
    }

    /// Fails if a scan has found more records than the file's size in its store can account for.
    /// A scan keeps them all in memory.
    pub fn check_record_count(&self, count: usize) -> Result<()> {
        let limit = SPARE_RECORDS + self.stored_size / LEAST_STORED_RECORD;
        if count as u64 <= limit {
            return Ok(());
        }
        let size = self.stored_size;
        let cause = format!("it has over {limit} records in {size} bytes, more than a node's can");
        Err(Error::BadSource { path: self.path.clone(), cause })
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        self.file.read_at(offset, buffer).map_err(Error::io(&self.path))
    }
}

/// Locked while the file is opened, so that two threads do not both decompress it.
type Slot = Arc<Mutex<Option<Arc<OpenFile>>>>;

pub(crate) struct OpenFiles {
    recent: Mutex<VecDeque<(String, Slot)>>,
    capacity: usize,
}

impl OpenFiles {
    pub fn new(options: &Options) -> Self {
        Self { recent: Mutex::default(), capacity: 28 + 2 * options.thread_count() }
    }

    pub fn get(&self, entry: &StoreEntry, options: &Options) -> Result<Arc<OpenFile>> {
        self.get_found(&entry.path, || Ok(entry.clone()), options)
    }

    /// `find` is called only if the file is not open.
    pub fn get_found(
        &self,
        path: &str,
        find: impl FnOnce() -> Result<StoreEntry>,
        options: &Options,
    ) -> Result<Arc<OpenFile>> {
        let slot = self.slot(path);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(file) => Ok(file.clone()),
            None => Ok(slot.insert(Arc::new(OpenFile::open(&find()?, options)?)).clone()),
        }
    }

    fn slot(&self, path: &str) -> Slot {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().position(|(open, _)| open == path);
        let (path, slot) = known
            .and_then(|at| recent.remove(at))
            .unwrap_or_else(|| (path.into(), Slot::default()));
        recent.push_front((path, slot.clone()));
        let evicted = (recent.len() > self.capacity).then(|| recent.pop_back());
        // Unmapping a file takes milliseconds, which other threads should not wait for.
        drop(recent);
        drop(evicted);
        slot
    }
}
