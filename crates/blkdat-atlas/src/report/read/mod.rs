//! Reads hits from the files that a scan, Spark or a spreadsheet wrote.

mod columnar;
mod row;
mod text;

use std::{
    io::{self, Read},
    path::{Path, is_separator},
    sync::Arc,
};

use blkdat::{Options, Store, StoreEntry, StoreFile};
use blkdat_arrow::file::FileFormat;

use self::row::Rows;
use super::{
    Report,
    mentions::{Collector, Mentions},
    quotes::Quotes,
};
use crate::{Error, Result, Scan, scan::is_crawl_file};

#[derive(Default)]
pub(super) struct Files {
    tables: Vec<(StoreEntry, FileFormat)>,
    /// WARC and WET files, which are yet to be scanned.
    crawl: Vec<String>,
}

fn bad(place: &str, cause: impl ToString) -> Error {
    Error::BadHits { place: place.into(), cause: cause.to_string() }
}

/// The files that paths, directories and globs stand for.
pub(super) fn list(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &Options,
) -> Result<Files> {
    let (store, mut files) = (&*options.store, Files::default());
    for path in paths {
        let path = blkdat::resolve(store, &path.as_ref().to_string_lossy())?;
        let entries = match store.entry(&path).map_err(blkdat::Error::io(&path))? {
            Some(entry) => vec![entry],
            None => without_markers(blkdat::expand_glob(store, &path)?),
        };
        if entries.is_empty() {
            return Err(bad(&path, "there is no such file"));
        }
        for entry in entries {
            for entry in if entry.is_dir { parts(store, &entry.path)? } else { vec![entry] } {
                if is_crawl_file(&entry) {
                    files.crawl.push(entry.path);
                } else {
                    let format = format_of(&entry.path)?;
                    files.tables.push((entry, format));
                }
            }
        }
    }
    if files.tables.is_empty() && files.crawl.is_empty() {
        let reason = "name at least one file";
        return Err(blkdat::Error::invalid("hits", "", reason).into());
    }
    Ok(files)
}

fn name_of(entry: &StoreEntry) -> &str {
    entry.path.trim_end_matches(is_separator).rsplit(is_separator).next().unwrap_or_default()
}

/// Spark leaves `_SUCCESS` and hidden checksums beside its parts.
fn without_markers(mut entries: Vec<StoreEntry>) -> Vec<StoreEntry> {
    entries.retain(|entry| !name_of(entry).starts_with(['.', '_']));
    entries
}

fn parts(store: &dyn Store, directory: &str) -> Result<Vec<StoreEntry>> {
    let entries = store.list(directory).map_err(blkdat::Error::io(directory))?;
    if entries.iter().any(|entry| name_of(entry) == "_temporary") {
        return Err(bad(directory, "the job that writes it has not finished (see _temporary)"));
    }
    let mut entries = without_markers(entries);
    entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    match entries.iter().find(|entry| entry.is_dir) {
        Some(inner) => Err(bad(
            &inner.path,
            "directories inside a directory of hits are not read; name their files with a glob, \
             and do not partition by a column of the hits",
        )),
        None if entries.is_empty() => Err(bad(directory, "the directory has no files")),
        None => Ok(entries),
    }
}

fn format_of(path: &str) -> Result<FileFormat> {
    // Spark calls JSON Lines `.json`.
    let is_json = Path::new(path).extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
    let format = if is_json { Ok(FileFormat::Jsonl) } else { FileFormat::from_path(path) };
    format.map_err(|_| bad(path, "the name of a file of hits ends in .parquet, .csv or .jsonl"))
}

pub(super) fn mentions(
    files: Files,
    report: &Report,
    quotes: Quotes,
    options: &Options,
) -> Result<Mentions> {
    let mut collector = Collector::new(report.max_addresses, quotes);
    let (trusted, progress) = (report.country_sources.as_deref(), &options.progress);
    progress.begin("reading hits", files.tables.iter().map(|(entry, _)| entry.size).sum());
    for (entry, format) in &files.tables {
        let opened = options.store.open(entry).map_err(blkdat::Error::io(&entry.path))?;
        let file = Cursor { file: opened.into(), offset: 0 };
        let mut rows = Rows { file: &entry.path, trusted, progress, collector: &mut collector };
        match format {
            FileFormat::Parquet => columnar::read_parquet(file, &mut rows),
            FileFormat::Csv => text::read_csv(file, &mut rows),
            FileFormat::Jsonl => text::read_json_lines(file, &mut rows),
        }?;
        progress.advance(entry.size)?;
    }
    let mut skipped_records = 0;
    if !files.crawl.is_empty() {
        // `lenient` is meant for the chain: a report has no place to list files that were lost.
        let scan = Scan { options: options.clone().lenient(false), ..Scan::default() };
        let mut hits = scan.read(&files.crawl)?;
        let mut rows = Rows { file: "the crawl", trusted, progress, collector: &mut collector };
        columnar::read_batches(hits.by_ref().map(|batch| Ok(batch?)), &mut rows)?;
        skipped_records = hits.summary().skipped_records();
    }
    collector.finish(skipped_records)
}

/// A store's file, from an offset on.
#[derive(Clone)]
struct Cursor {
    file: Arc<dyn StoreFile>,
    offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(self.offset, buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}
