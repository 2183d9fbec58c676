//! Hourly Parquet files. The current hour waits in local spool files, which outlive a crash.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use arrow_array::RecordBatchIterator;
use blkdat::{Options, Progress, resolve, url_scheme};
use blkdat_arrow::file::{durable::sync_name, write_file};
use chrono::DateTime;

use super::{
    Sink,
    spool::{self, Spool},
};
use crate::{Error, EventKind, Events, Notes, Result, now};

const HOUR: i64 = 3_600_000_000;

/// A backfill fills an hour far beyond a handy file, so files also end at this many Arrow bytes.
const LARGEST_SPOOL: u64 = 512 << 20;
const RETRY: Duration = Duration::from_secs(60);

/// Writing it shows at the start whether the archive can be written at all.
const MARKER: (&str, &[u8]) = ("_blkdat_archive.json", b"{\"version\": 1}\n");

/// Writes `<table>/<time>.parquet` for `blocks`, `transactions`, `mempool`, `gaps` and `trades`,
/// and the trades also as `prices/<time>.csv`.
pub struct Archive {
    root: String,
    spool_dir: PathBuf,
    options: Options,
    notes: Notes,
    hour: i64,
    open: BTreeMap<&'static str, (PathBuf, Spool)>,
    failed_at: Option<Instant>,
}

impl Archive {
    /// Opens a directory, or a URL of the options' store, and publishes what an earlier run left in
    /// `spool_dir`. That must be local, and only this archive's.
    pub fn open(place: &str, spool_dir: &Path, options: &Options, notes: Notes) -> Result<Self> {
        let root = resolve(&*options.store, place)?.trim_end_matches('/').to_owned();
        let spool_dir = std::path::absolute(spool_dir)
            .and_then(|dir| fs::create_dir_all(&dir).map(|()| dir))
            .map_err(blkdat::Error::io(spool_dir.display()))?;
        // The last files are written after the job is cancelled.
        let options = options.clone().progress(Progress::default());
        let (hour, open) = (now() / HOUR, BTreeMap::new());
        let mut archive = Self { root, spool_dir, options, notes, hour, open, failed_at: None };
        archive.write_marker().map_err(blkdat::Error::io(&archive.root))?;
        archive.publish()?;
        Ok(archive)
    }

    fn is_local(&self) -> bool {
        url_scheme(&self.root).is_none()
    }

    fn write_marker(&self) -> io::Result<()> {
        let path = format!("{}/{}", self.root, MARKER.0);
        if self.is_local() {
            return fs::create_dir_all(&self.root).and_then(|()| fs::write(path, MARKER.1));
        }
        let mut upload = self.options.store.create(&path)?;
        upload.write_all(MARKER.1).and_then(|()| upload.finish())
    }

    /// Ends the files if their hour is over. A store that is down is tried again later.
    fn rotate_if_due(&mut self, time: i64) -> Result<()> {
        let is_full = self.open.values().any(|(_, spool)| spool.size >= LARGEST_SPOOL);
        let is_due = is_full || time / HOUR != self.hour;
        if is_due {
            self.sync()?;
            self.open.clear();
            self.hour = time / HOUR;
        }
        if is_due || self.failed_at.is_some_and(|failed| failed.elapsed() > RETRY) {
            self.failed_at = self.publish().err().map(|error| {
                let spool = self.spool_dir.display();
                self.notes.add(format_args!(
                    "the archive is not written: {error}; its rows wait in {spool}"
                ));
                Instant::now()
            });
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        let flush = |(path, spool): &mut (PathBuf, Spool)| {
            spool.flush().map_err(blkdat::Error::io(path.display()))
        };
        Ok(self.open.values_mut().try_for_each(flush)?)
    }

    /// A spool always gives the same name, so a crash before it is deleted repeats nothing.
    fn publish(&mut self) -> Result<()> {
        let failed = || blkdat::Error::io(self.spool_dir.display());
        for entry in fs::read_dir(&self.spool_dir).map_err(failed())? {
            let path = entry.map_err(failed())?.path();
            if self.open.values().any(|(open, _)| *open == path) {
                continue;
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let [table, time, spool::EXTENSION] = name.split('.').collect::<Vec<_>>()[..] else {
                self.notes
                    .add(format_args!("{} is not a spool that this build reads", path.display()));
                continue;
            };
            self.convert(&path, table, &format!("{time}.parquet"))?;
            if table == table_of(EventKind::Trade) {
                self.convert(&path, "prices", &format!("{time}.csv"))?;
            }
            fs::remove_file(&path).map_err(failed())?;
        }
        Ok(())
    }

    fn convert(&self, spool: &Path, table: &str, name: &str) -> Result<()> {
        let file = File::open(spool).map_err(blkdat::Error::io(spool.display()))?;
        let mut batches = spool::read(file).peekable();
        let schema = match batches.peek() {
            Some(Ok(first)) => first.schema(),
            Some(Err(error)) => {
                return Err(blkdat::Error::io(spool.display())(io::Error::other(
                    error.to_string(),
                ))
                .into());
            }
            None => return Ok(()),
        };
        let directory = format!("{}/{table}", self.root);
        let (path, failed) = (format!("{directory}/{name}"), || blkdat::Error::io(&directory));
        if self.is_local() {
            fs::create_dir_all(&directory).map_err(failed())?;
        }
        write_file(&path, RecordBatchIterator::new(batches, schema), &self.options)?;
        if self.is_local() {
            [&path, &directory]
                .into_iter()
                .try_for_each(|made| sync_name(made.as_ref()))
                .map_err(failed())?;
        }
        Ok(())
    }

    fn write_at(&mut self, events: &Events, time: i64) -> Result<()> {
        self.rotate_if_due(time)?;
        let table = table_of(events.kind());
        let (path, spool) = match self.open.entry(table) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let start = DateTime::from_timestamp_micros(time).unwrap_or_default();
                let start = start.format("%Y-%m-%dT%H-%M-%S-%6f");
                let path = self.spool_dir.join(format!("{table}.{start}.{}", spool::EXTENSION));
                let spool = Spool::create(&path).map_err(blkdat::Error::io(path.display()))?;
                place.insert((path, spool))
            }
        };
        spool
            .push(events.rows())
            .map_err(|error| Error::from(blkdat::Error::io(path.display())(error)))
    }
}

fn table_of(kind: EventKind) -> &'static str {
    match kind {
        EventKind::Block | EventKind::BlockDisconnected => "blocks",
        EventKind::Transaction => "transactions",
        EventKind::MempoolAdded | EventKind::MempoolRemoved => "mempool",
        EventKind::Gap => "gaps",
        EventKind::Trade => "trades",
    }
}

impl Sink for Archive {
    fn write(&mut self, events: &Events) -> Result<()> {
        self.write_at(events, now())
    }

    fn flush(&mut self) -> Result<()> {
        self.sync()?;
        self.rotate_if_due(now())
    }

    fn close(&mut self) -> Result<()> {
        self.sync()?;
        self.open.clear();
        self.publish()
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use super::*;
    use crate::events::texts;

    fn open(home: &Path) -> Archive {
        let place = home.join("archive");
        Archive::open(
            place.to_str().unwrap(),
            &home.join("spool"),
            &Options::new(),
            Notes::default(),
        )
        .unwrap()
    }

    fn gaps(count: usize) -> Events {
        Events::new(EventKind::Gap, None, &[("reason", texts(vec![Some("stopped"); count]))])
            .unwrap()
    }

    fn files(directory: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(directory).into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    fn rows_by_file(home: &Path) -> Vec<i64> {
        let open = |path| SerializedFileReader::new(File::open(path).unwrap()).unwrap();
        let files = files(&home.join("archive/gaps")).into_iter().map(open);
        files.map(|file| file.metadata().file_metadata().num_rows()).collect()
    }

    #[test]
    fn each_hour_gets_a_file_once_it_is_over() {
        let home = tempfile::tempdir().unwrap();
        let mut archive = open(home.path());
        archive.write_at(&gaps(1), HOUR).unwrap();
        archive.write_at(&gaps(2), 2 * HOUR - 1).unwrap();
        assert!(rows_by_file(home.path()).is_empty());
        archive.write_at(&gaps(4), 2 * HOUR).unwrap();
        assert_eq!(rows_by_file(home.path()), [3]);
        archive.close().unwrap();
        assert_eq!(rows_by_file(home.path()), [3, 4]);
        assert!(home.path().join("archive/gaps/1970-01-01T02-00-00-000000.parquet").exists());
        assert!(files(&home.path().join("spool")).is_empty());
    }

    #[test]
    fn flushed_rows_outlive_a_crash_in_mid_write() {
        let home = tempfile::tempdir().unwrap();
        let mut archive = open(home.path());
        for count in [1, 2, 4] {
            archive.write_at(&gaps(count), HOUR).and_then(|()| archive.sync()).unwrap();
        }
        drop(archive);
        let spool =
            File::options().write(true).open(&files(&home.path().join("spool"))[0]).unwrap();
        spool.set_len(spool.metadata().unwrap().len() - 20).unwrap();
        open(home.path());
        assert_eq!(rows_by_file(home.path()), [3]);
    }

    #[test]
    fn rows_wait_while_the_archive_cannot_be_written() {
        let home = tempfile::tempdir().unwrap();
        let (mut archive, obstacle) = (open(home.path()), home.path().join("archive/gaps"));
        fs::write(&obstacle, "").unwrap();
        archive.write_at(&gaps(1), HOUR).unwrap();
        archive.write_at(&gaps(2), 2 * HOUR).unwrap();
        assert!(archive.close().is_err());
        fs::remove_file(obstacle).unwrap();
        open(home.path());
        assert_eq!(rows_by_file(home.path()), [1, 2]);
    }
}
