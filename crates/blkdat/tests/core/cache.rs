//! Saved scans spare reading, and never change a result.

use std::{
    fs, io,
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use blkdat::{LocalStore, ScanTask, Store, StoreEntry, StoreFile};
use blkdat_testkit::{Chain, Layout};

use crate::common::{PLAIN, Scratch, expected, framed, listed};

/// Local files, with a list of the block files that were opened.
#[derive(Debug, Default)]
struct Watched(Mutex<Vec<String>>);

impl Store for Watched {
    fn resolve(&self, path: &str) -> io::Result<String> {
        LocalStore.resolve(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<StoreEntry>> {
        LocalStore.entry(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<StoreEntry>> {
        LocalStore.list(directory)
    }

    fn open(&self, entry: &StoreEntry) -> io::Result<Box<dyn StoreFile>> {
        self.0.lock().unwrap().push(entry.path.rsplit(['/', '\\']).next().unwrap().into());
        LocalStore.open(entry)
    }
}

fn opened_by_planning(scratch: &Scratch) -> Vec<String> {
    let store = Arc::new(Watched::default());
    scratch.options().store(store.clone()).open([scratch.source()]).unwrap();
    store.0.lock().unwrap().clone()
}

/// A file is cached only once its timestamp can show the next change.
fn settle(scratch: &Scratch) {
    let source = scratch.source().display().to_string();
    while LocalStore.list(&source).unwrap().iter().any(|entry| entry.version.is_none()) {
        thread::sleep(Duration::from_millis(10));
    }
}

fn saved_scans(scratch: &Scratch) -> Vec<PathBuf> {
    let folders = fs::read_dir(scratch.path().join("cache/scans")).unwrap();
    folders
        .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap())
        .map(|file| file.unwrap().path())
        .collect()
}

#[test]
fn only_the_unfinished_file_is_scanned_again() {
    let scratch = Scratch::new();
    let dir = scratch.write(
        Layout { max_file_size: 8000, zero_tail: 100, ..PLAIN },
        Chain::sample(1, 30).blocks(),
    );
    let last = dir.records().last().unwrap().block.file;
    settle(&scratch);
    assert_eq!(opened_by_planning(&scratch).len(), last as usize + 1);
    assert_eq!(opened_by_planning(&scratch), [format!("blk{last:05}.dat")]);
}

#[test]
fn a_file_changed_under_the_same_size_and_time_is_scanned_again() {
    let (chain, scratch) = (Chain::sample(1, 9), Scratch::new());
    let path = scratch.file("blk00000.dat", framed(chain.blocks()));
    settle(&scratch);
    scratch.count().unwrap();
    assert_eq!(saved_scans(&scratch).len(), 1);

    let modified = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, framed(chain.blocks().iter().rev())).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    settle(&scratch);
    assert_eq!(listed(scratch.open().unwrap().blocks()), expected(chain.blocks()));
    assert_eq!(saved_scans(&scratch).len(), 1);
}

#[test]
fn a_damaged_or_unwritable_cache_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write(Layout { undo_files: true, ..PLAIN }, Chain::sample(1, 9).blocks());
    settle(&scratch);
    let (clean, mut rng) = (scratch.count().unwrap(), fastrand::Rng::with_seed(1));
    assert_eq!(saved_scans(&scratch).len(), 2);
    for round in 0..60 {
        for path in saved_scans(&scratch) {
            let mut bytes = fs::read(&path).unwrap();
            let at = rng.usize(..bytes.len());
            if round % 4 == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] ^= 1 << rng.u8(..8)
            }
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(scratch.count().unwrap(), clean);
    }
    let below_a_file = scratch.options().cache_dir(scratch.source().join("blk00000.dat/cache"));
    assert_eq!(below_a_file.open([scratch.source()]).unwrap().count().unwrap(), clean);
}

#[test]
fn scans_can_run_in_other_processes() {
    let (scratch, worker) = (Scratch::new(), Scratch::new());
    scratch.write(
        Layout { max_file_size: 8000, zero_tail: 100, ..PLAIN },
        Chain::sample(1, 30).blocks(),
    );
    settle(&scratch);
    let pending = || {
        ScanTask::pending(&[scratch.source().display().to_string()], &scratch.options()).unwrap()
    };
    assert!(pending().len() > 2);
    for task in pending() {
        let result =
            ScanTask::from_bytes(&task.to_bytes()).unwrap().run(&worker.options()).unwrap();
        task.save(&result, &scratch.options()).unwrap();
    }
    assert!(pending().is_empty());
    assert!(opened_by_planning(&scratch).is_empty());
}
