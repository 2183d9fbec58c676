//! Keeps the most recently used files open, since neighbouring heights lie in a dozen of them.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, OnceLock, PoisonError, TryLockError},
};

use super::{Compression, SourceFile, inflate::inflate};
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

#[derive(Default)]
struct Slot {
    file: OnceLock<Arc<OpenFile>>,
    /// Held while the file is opened, so that two threads do not both decompress it.
    opening: Mutex<()>,
}

impl Slot {
    fn fill(&self, open: impl FnOnce() -> Result<OpenFile>) -> Result<Arc<OpenFile>> {
        let _opening = self.opening.lock().unwrap_or_else(PoisonError::into_inner);
        self.fill_unguarded(open)
    }

    /// `None` if another thread is opening the file.
    fn try_fill(&self, open: impl FnOnce() -> Result<OpenFile>) -> Option<Result<Arc<OpenFile>>> {
        match self.opening.try_lock() {
            Err(TryLockError::WouldBlock) => self.file.get().cloned().map(Ok),
            _opening => Some(self.fill_unguarded(open)),
        }
    }

    fn fill_unguarded(&self, open: impl FnOnce() -> Result<OpenFile>) -> Result<Arc<OpenFile>> {
        if let Some(file) = self.file.get() {
            return Ok(file.clone());
        }
        let file = Arc::new(open()?);
        Ok(self.file.get_or_init(|| file).clone())
    }
}

pub(crate) struct OpenFiles {
    recent: Mutex<VecDeque<(String, Arc<Slot>)>>,
    capacity: usize,
    /// The compressed block files of the source, in stored order.
    compressed: Vec<StoreEntry>,
}

impl OpenFiles {
    pub fn new(options: &Options) -> Self {
        Self::of_source(&[], options)
    }

    pub fn of_source(files: &[SourceFile], options: &Options) -> Self {
        let entries = files.iter().map(|file| &file.entry);
        let compressed = entries.filter(|entry| Compression::of(&entry.path).is_some());
        Self {
            recent: Mutex::default(),
            capacity: 28 + 2 * options.thread_count(),
            compressed: compressed.cloned().collect(),
        }
    }

    pub fn get(&self, entry: &StoreEntry, options: &Options) -> Result<Arc<OpenFile>> {
        self.get_found(&entry.path, || Ok(entry.clone()), options)
    }

    /// `find` is called only if the file is not open.
    pub fn get_found(
        &self,
        path: &str,
        find: impl Fn() -> Result<StoreEntry>,
        options: &Options,
    ) -> Result<Arc<OpenFile>> {
        let (slot, open) = (self.slot(path), || OpenFile::open(&find()?, options));
        slot.try_fill(open).unwrap_or_else(|| {
            self.open_one_after(path, options);
            slot.fill(open)
        })
    }

    /// Threads that read in order all need the same compressed file at once. Instead of waiting for
    /// the one that decompresses it, each of the others decompresses one that is needed next.
    fn open_one_after(&self, path: &str, options: &Options) {
        let following = self.compressed.iter().skip_while(|entry| entry.path != path).skip(1);
        for entry in following.take(options.thread_count()) {
            let slot = self.slot(&entry.path);
            // A failure is met again by whoever needs the file.
            let open = || OpenFile::open(entry, options);
            if slot.file.get().is_none() && slot.try_fill(open).is_some() {
                return;
            }
        }
    }

    fn slot(&self, path: &str) -> Arc<Slot> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().position(|(open, _)| open == path);
        let (path, slot) =
            known.and_then(|at| recent.remove(at)).unwrap_or_else(|| (path.into(), Arc::default()));
        recent.push_front((path, slot.clone()));
        let evicted = (recent.len() > self.capacity).then(|| recent.pop_back());
        // Unmapping a file takes milliseconds, which other threads should not wait for.
        drop(recent);
        drop(evicted);
        slot
    }
}

#[cfg(all(test, feature = "zstd"))]
mod tests {
    use std::{fs, thread, time::Duration};

    use super::*;
    use crate::source::list_sources;

    #[test]
    fn a_thread_that_must_wait_for_a_compressed_file_opens_the_next() {
        let (dir, options) = (tempfile::tempdir().unwrap(), Options::new().threads(2));
        for number in 0..3 {
            let packed = zstd::encode_all(&[number; 5][..], 1).unwrap();
            fs::write(dir.path().join(format!("blk0000{number}.dat.zst")), packed).unwrap();
        }
        let files = list_sources(&[dir.path().display().to_string()], &options).unwrap();
        let open = OpenFiles::of_source(&files, &options);
        let [first, second, third] = [0, 1, 2].map(|at| open.slot(&files[at].entry.path));

        thread::scope(|scope| {
            let _opening = first.opening.lock().unwrap();
            scope.spawn(|| assert_eq!(open.get(&files[0].entry, &options).unwrap().size(), 5));
            let mut looks = (0..6000).inspect(|_| thread::sleep(Duration::from_millis(10)));
            assert!(looks.any(|_| second.file.get().is_some()));
        });
        assert!(first.file.get().is_some() && third.file.get().is_none());
    }
}
