//! Runs scans: from the cache where it can, or in another process.

use serde::{Deserialize, Serialize};

use super::{FileScan, Rules, UndoScan, blocks::Scanner, cache::CacheEntry, undo};
use crate::{
    Magic, Options, Result, StoreEntry,
    encoding::{decode, encode},
    source::{Compression, OpenFiles, SourceFile, XorKey, list_sources},
};

fn block_cache(file: &SourceFile, rules: &Rules, options: &Options) -> Option<CacheEntry> {
    CacheEntry::new(options, &file.entry, &(file.key, rules))
}

fn undo_cache(
    undo: &StoreEntry,
    key: Option<XorKey>,
    magics: &[Magic],
    options: &Options,
) -> Option<CacheEntry> {
    CacheEntry::new(options, undo, &(key, magics))
}

pub(crate) fn scan_blocks(
    file: &SourceFile,
    rules: &Rules,
    open: &OpenFiles,
    options: &Options,
) -> Result<FileScan> {
    let cache = block_cache(file, rules, options);
    if let Some(scan) = cache.as_ref().and_then(CacheEntry::load) {
        return Ok(scan);
    }
    let scan =
        Scanner::scan(&*open.get(&file.entry, options)?, file.key, rules, &options.progress)?;
    // A node trims a file when it has finished it. One with a tail may still grow.
    let may_grow =
        Compression::of(&file.entry.path).is_none() && scan.junk.iter().any(|junk| junk.is_tail);
    if let Some(cache) = cache.filter(|_| !may_grow) {
        cache.save(&encode(&scan));
    }
    Ok(scan)
}

/// Scans an undo file whose block file has the given magics.
pub(crate) fn scan_undo(
    undo: &StoreEntry,
    key: Option<XorKey>,
    magics: &[Magic],
    open: &OpenFiles,
    options: &Options,
) -> Result<UndoScan> {
    let cache = undo_cache(undo, key, magics, options);
    if let Some(scan) = cache.as_ref().and_then(CacheEntry::load) {
        return Ok(scan);
    }
    let opened = open.get(undo, options)?;
    let scan = undo::scan(&opened, key, magics, &options.progress)?;
    let is_trimmed = |last: &super::UndoRecord| last.offset + last.stored_size() == opened.size();
    if let Some(cache) = cache.filter(|_| scan.records.last().is_some_and(is_trimmed)) {
        cache.save(&encode(&scan));
    }
    Ok(scan)
}

/// The header pass over one block file and its undo file, for another process to run.
///
/// A cluster's driver lists the [`pending`](Self::pending) tasks, has its workers
/// [`run`](Self::run) them, and [`save`](Self::save)s what they return. Opening the source then
/// finds every scan in the cache.
#[derive(Debug, Serialize, Deserialize)]
pub struct ScanTask {
    file: SourceFile,
    rules: Rules,
}

impl ScanTask {
    /// The tasks for those files of the sources whose scans could be in the cache and are not.
    pub fn pending(sources: &[String], options: &Options) -> Result<Vec<Self>> {
        let files = list_sources(sources, options)?.into_iter();
        let tasks = files.map(|file| Self { file, rules: Rules::new(options) });
        let is_missing = |cache: CacheEntry| cache.load::<FileScan>().is_none();
        Ok(tasks.filter(|task| task.block_cache(options).is_some_and(is_missing)).collect())
    }

    /// Scans the files. Of the options, only the store and the directories matter.
    pub fn run(&self, options: &Options) -> Result<Vec<u8>> {
        let open = OpenFiles::new(options);
        let blocks = scan_blocks(&self.file, &self.rules, &open, options)?;
        let magics = blocks.magics();
        let undo = self.file.undo.as_ref().filter(|_| !magics.is_empty());
        let undo = undo.map(|undo| scan_undo(undo, self.file.key, &magics, &open, options));
        Ok(encode(&(blocks, undo.transpose()?)))
    }

    /// Puts what [`run`](Self::run) returned into the cache.
    pub fn save(&self, result: &[u8], options: &Options) -> Result<()> {
        let (blocks, undo): (FileScan, Option<UndoScan>) = decode(result, "scan")?;
        if let Some(cache) = self.block_cache(options) {
            cache.save(&encode(&blocks));
        }
        let cache = |file| undo_cache(file, self.file.key, &blocks.magics(), options);
        if let Some((cache, undo)) = self.file.undo.as_ref().and_then(cache).zip(undo) {
            cache.save(&encode(&undo));
        }
        Ok(())
    }

    /// The task as bytes, for a process with the same version of the library.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes, "scan task")
    }

    fn block_cache(&self, options: &Options) -> Option<CacheEntry> {
        block_cache(&self.file, &self.rules, options)
    }
}
