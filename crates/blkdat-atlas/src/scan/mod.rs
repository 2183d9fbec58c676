//! Scans WARC and WET files for addresses.

mod codes;
mod file;
mod findings;
mod reader;
mod record;
mod resume;
mod settings;
mod sources;

use std::{
    io,
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

use arrow_array::RecordBatchIterator;
use blkdat::StoreFile;
use blkdat_arrow::file::{FileFormat, write_file};
use findings::Findings;
pub use reader::HitReader;
use resume::Saved;
pub use settings::{Mode, Scan};
pub(crate) use sources::is_crawl_file;

use crate::{Error, Hit, Result, Summary, country::IpDatabase, hits};

/// With fewer files than this to each thread, threads share files.
const FILES_TO_A_THREAD: usize = 4;

/// A scan that is under way.
struct Scanner {
    scan: Scan,
    database: Option<IpDatabase>,
    saved: Option<Saved>,
    splits_files: bool,
    /// Set when nobody wants the rest.
    is_abandoned: AtomicBool,
}

impl Scan {
    /// Starts to scan [files, directories, globs and lists](Self::files).
    ///
    /// ```
    /// # let crawl = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/crawl");
    /// let mut reader = blkdat_atlas::Scan::default().read(&[crawl])?;
    /// let mut rows = 0;
    /// for batch in &mut reader {
    ///     rows += batch?.num_rows() as u64;
    /// }
    /// assert_eq!(rows, reader.summary().hits);
    /// # Ok::<(), blkdat_atlas::Error>(())
    /// ```
    pub fn read(&self, sources: &[impl AsRef<str>]) -> Result<HitReader> {
        self.read_files(self.files(sources)?)
    }

    /// Starts to scan some of what [`files`](Self::files) gave, as a cluster's task does.
    pub fn read_files(&self, files: Vec<String>) -> Result<HitReader> {
        HitReader::new(Arc::new(self.begin(&files)?), files)
    }

    /// Scans into a Parquet, CSV or JSON Lines file, which appears whole or not at all.
    ///
    /// The results of finished files are kept in a directory named `<out>.resume` until then. So
    /// after any failure the same call goes on with the other files, and with those that changed.
    ///
    /// ```
    /// # let crawl = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/crawl");
    /// # let folder = tempfile::tempdir().unwrap();
    /// let out = folder.path().join("hits.parquet");
    /// let summary = blkdat_atlas::Scan::default().write(&[crawl], out)?;
    /// assert!(summary.hits > 0 && summary.damaged_records == 0);
    /// # Ok::<(), blkdat_atlas::Error>(())
    /// ```
    pub fn write(&self, sources: &[impl AsRef<str>], out: impl AsRef<Path>) -> Result<Summary> {
        let out = out.as_ref();
        FileFormat::from_path(out)?;
        let files = self.files(sources)?;
        let read = sources.iter().map(AsRef::<str>::as_ref);
        blkdat::require_outside(&*self.options.store, "out", out, read)?;
        let mut scanner = self.begin(&files)?;
        scanner.saved = Some(Saved::open(out, scanner.settings(), &self.options)?);
        let scanner = Arc::new(scanner);
        let written = HitReader::new(scanner.clone(), files).and_then(|mut reader| {
            write_file(out, RecordBatchIterator::new(&mut reader, hits::schema()), &self.options)?;
            Ok(reader.summary().clone())
        });
        scanner.saved.iter().for_each(|saved| saved.close(written.is_ok()));
        written
    }

    /// Scans one file on the calling thread. `name` is for errors and the `file` column.
    ///
    /// [`bytes::Bytes`](https://docs.rs/bytes) is a [`StoreFile`], so the file may be in memory.
    pub fn file(&self, name: &str, file: &dyn StoreFile) -> Result<(Vec<Hit>, Summary)> {
        let scanner = Scanner::new(self)?;
        let (findings, failure) = scanner.scan_file(name, file);
        let findings = scanner.conclude(findings, failure)?;
        let summary = findings.summary.clone();
        Ok((findings.hits(name.into(), self.country_sources.clone()).collect(), summary))
    }

    fn begin(&self, files: &[String]) -> Result<Scanner> {
        let threads = self.options.thread_count();
        let are_few = files.len() < FILES_TO_A_THREAD * threads;
        // Asking a server for the size of every file of a crawl would take an hour.
        let sample = &files[..files.len().min(FILES_TO_A_THREAD * threads)];
        let size_of = |path: &String| Some(self.options.store.entry(path).ok()??.size);
        let size: u64 = sample.iter().filter_map(size_of).sum();
        let total = u128::from(size) * files.len() as u128 / sample.len().max(1) as u128;
        self.options.progress.begin("scanning pages", total as u64);
        Ok(Scanner { splits_files: are_few && threads > 1, ..Scanner::new(self)? })
    }
}

impl Scanner {
    fn new(scan: &Scan) -> Result<Self> {
        Ok(Self {
            scan: scan.clone(),
            database: scan.geoip.as_deref().map(IpDatabase::open).transpose()?,
            saved: None,
            splits_files: false,
            is_abandoned: AtomicBool::new(false),
        })
    }

    /// All that a file's findings depend on. Which signals are trusted matters only to rows.
    fn settings(&self) -> Vec<u8> {
        let Scan { mode, qr, max_record_size, max_image_size, max_image_pixels, .. } = self.scan;
        let database = self.database.as_ref().map(|database| database.hash);
        let settings = (mode, qr, max_record_size, max_image_size, max_image_pixels, database);
        postcard::to_stdvec(&settings).expect("numbers can be encoded")
    }

    fn open_and_scan(&self, path: &str) -> Result<Findings> {
        let (store, progress) = (&self.scan.options.store, &self.scan.options.progress);
        let Some(entry) = store.entry(path).map_err(blkdat::Error::io(path))? else {
            let failure = sources::not_found(path.into(), "").into();
            return self.conclude(Findings::default(), Some(failure));
        };
        if let Some(mut findings) = self.saved.as_ref().and_then(|saved| saved.load(&entry)) {
            findings.summary.resumed_files = 1;
            progress.advance(entry.size)?;
            return self.conclude(findings, None);
        }
        let file = store.open(&entry).map_err(blkdat::Error::io(path))?;
        let (findings, failure) = self.scan_file(path, &*file);
        if let (Some(saved), None) = (&self.saved, &failure) {
            saved.save(&entry, &findings)?;
        }
        self.conclude(findings, failure)
    }

    fn conclude(&self, mut findings: Findings, failure: Option<Error>) -> Result<Findings> {
        findings.summary.files = 1;
        match failure {
            Some(failure) if !self.tolerates(&failure) => return Err(failure),
            failure => findings.summary.failures.extend(failure.map(|f| f.to_string())),
        }
        Ok(findings)
    }

    /// `lenient` goes past what is wrong with a file, but not past a store that may soon recover.
    fn tolerates(&self, failure: &Error) -> bool {
        let is_of_the_file = match failure {
            Error::Source(blkdat::Error::Io { cause, .. }) => {
                cause.kind() == io::ErrorKind::NotFound
            }
            Error::NotWarc { .. } | Error::Truncated { .. } | Error::Unreadable { .. } => true,
            _ => false,
        };
        is_of_the_file && self.scan.options.lenient
    }
}
