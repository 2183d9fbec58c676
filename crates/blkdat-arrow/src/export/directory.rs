//! Every operation of an export on the local file system.
//!
//! ```text
//! DIR/<table>/<range>.<format>        finished files, and nothing else
//! DIR/_manifest.json
//! DIR/_blkdat/lock
//! DIR/_blkdat/<hash>.blocks           the list of a range's blocks
//! DIR/_blkdat/<table>-<range>.tmp     a file that is being written
//! ```
//!
//! A commit syncs the new files, writes a manifest that names them and the renames still to be
//! made, makes those, and writes the manifest again. The next run completes a commit that was cut.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, ErrorKind::NotFound},
    path::{Path, PathBuf},
};

use super::{
    ExportError,
    block_list::{self, Listed},
    destination::Destination,
    layout::is_range_name,
    manifest::{Manifest, RangeEntry, Swap},
};
use crate::{
    Result,
    file::{FileFormat, durable},
};

pub(super) const MANIFEST: &str = "_manifest.json";
pub(super) const BOOKKEEPING: &str = "_blkdat";

pub(super) struct Directory {
    root: PathBuf,
    format: FileFormat,
}

/// Names the path in an I/O error.
fn at<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    Ok(result.map_err(blkdat::Error::io(path.display()))?)
}

fn unless_absent<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == NotFound => Ok(None),
        result => at(path, result).map(Some),
    }
}

fn exists(path: &Path) -> Result<bool> {
    Ok(unless_absent(path, fs::symlink_metadata(path))?.is_some())
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

impl Directory {
    pub fn new(root: &Path, format: FileFormat) -> Self {
        Self { root: root.into(), format }
    }

    fn staged_path(&self, table: &str, range: &str) -> PathBuf {
        self.own(&format!("{table}-{range}.tmp"))
    }

    fn list_path(&self, range: &RangeEntry) -> PathBuf {
        self.own(&format!("{}.blocks", range.hash))
    }

    fn own(&self, name: &str) -> PathBuf {
        self.root.join(BOOKKEEPING).join(name)
    }

    /// The lock lasts until the file is closed, which the end of the process does too.
    pub fn lock(&self) -> Result<File> {
        let path = self.own("lock");
        at(&self.root, fs::create_dir_all(self.own("")))?;
        let locked = || ExportError::Locked { directory: text(&self.root) }.into();
        at(&path, durable::try_lock(&path))?.ok_or_else(locked)
    }

    pub fn read_manifest(&self) -> Result<Option<Manifest>> {
        let path = self.root.join(MANIFEST);
        let json = unless_absent(&path, fs::read(&path))?;
        Ok(json.map(|json| Manifest::parse(&json, &text(&path))).transpose()?)
    }

    pub fn read_list(&self, range: &RangeEntry, blocks: &mut Vec<Listed>) -> Result<()> {
        let path = self.list_path(range);
        let cause = match unless_absent(&path, fs::read(&path))? {
            Some(list) if block_list::hash(&list) == range.hash => {
                blocks.extend(block_list::decode(&list));
                return Ok(());
            }
            Some(_) => "its hash is not the manifest's",
            None => "it is gone",
        };
        Err(ExportError::Damaged { path: text(&path), cause: cause.into() }.into())
    }

    /// Whether a range's file is there. One that was changed is no longer the export's to replace.
    pub fn has_file(&self, manifest: &Manifest, table: &str, range: &RangeEntry) -> Result<bool> {
        if manifest.pending.as_ref().is_some_and(|swap| swap.new.as_ref() == Some(&range.name)) {
            return Ok(true);
        }
        let path = self.file_path(table, &range.name);
        match unless_absent(&path, fs::metadata(&path))? {
            Some(file) if file.len() != range.files[table].bytes => {
                Err(ExportError::ChangedFile { path: text(&path) }.into())
            }
            file => Ok(file.is_some()),
        }
    }

    /// Files of other origin that a glob over a table would read. One named like a range is refused.
    pub fn foreign_files(&self, manifest: &Manifest) -> Result<Vec<String>> {
        let leaving = manifest.pending.iter().flat_map(|swap| &swap.old);
        let own = manifest.ranges.iter().map(|range| &range.name).chain(leaving);
        let own: HashSet<_> = own.map(String::as_str).collect();
        let mut foreign = Vec::new();
        for table in manifest.options.tables.keys() {
            for path in list(&self.root.join(table))? {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                if path.extension() != Some(self.format.name().as_ref()) || own.contains(&*stem) {
                    continue;
                }
                if is_range_name(&stem) {
                    return Err(ExportError::ForeignFile { path: text(&path) }.into());
                }
                foreign.push(text(&path));
            }
        }
        foreign.sort();
        Ok(foreign)
    }

    /// Makes the manifest's pending renames, any of which may have been made before.
    pub fn complete(&self, manifest: &mut Manifest) -> Result<()> {
        let Some(swap) = manifest.pending.take() else { return Ok(()) };
        for table in &swap.tables {
            let directory = self.root.join(table);
            at(&directory, fs::create_dir_all(&directory))?;
            let old = swap.old.as_ref().map(|old| self.file_path(table, old));
            if let Some(new) = &swap.new {
                let (staged, new) = (self.staged_path(table, new), self.file_path(table, new));
                // By way of the old name, so that at any moment a reader sees exactly one of them.
                if let Some(old) = &old {
                    unless_absent(old, fs::rename(&staged, old))?;
                }
                let from = old.unwrap_or(staged);
                if from != new && exists(&from)? {
                    if exists(&new)? {
                        return Err(ExportError::ForeignFile { path: text(&new) }.into());
                    }
                    at(&new, fs::rename(&from, &new))?;
                }
            } else if let Some(old) = &old {
                unless_absent(old, fs::remove_file(old))?;
            }
            at(&directory, durable::sync_directory(&directory))?;
        }
        self.write_whole(&self.root.join(MANIFEST), &manifest.to_json())
    }

    /// Deletes the export's own files that the stored manifest has no use for.
    pub fn tidy(&self) -> Result<()> {
        let manifest = self.read_manifest()?;
        if manifest.as_ref().is_some_and(|manifest| manifest.pending.is_some()) {
            return Ok(());
        }
        let ranges = manifest.iter().flat_map(|manifest| &manifest.ranges);
        let lists: HashSet<_> = ranges.map(|range| self.list_path(range)).collect();
        for path in list(&self.own(""))? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_own = match name.rsplit_once('.') {
                Some((hash, "blocks")) => const_hex::decode_to_array::<_, 32>(hash).is_ok(),
                Some(("whole", "tmp")) => true,
                Some((stem, "tmp")) => {
                    stem.split_once('-').is_some_and(|(_, range)| is_range_name(range))
                }
                _ => false,
            };
            if is_own && !lists.contains(&path) {
                at(&path, fs::remove_file(&path))?;
            }
        }
        Ok(())
    }

    fn write_whole(&self, path: &Path, contents: &[u8]) -> Result<()> {
        at(path, durable::replace(path, &self.own("whole.tmp"), contents))
    }
}

impl Destination for Directory {
    type Staged = File;

    fn file_path(&self, table: &str, range: &str) -> PathBuf {
        self.root.join(table).join(format!("{range}.{}", self.format))
    }

    fn open(&self, table: &str, range: &str) -> Result<File> {
        let path = self.file_path(table, range);
        at(&path, File::open(&path))
    }

    fn stage(&self, table: &str, range: &str) -> Result<File> {
        let path = self.staged_path(table, range);
        at(&path, File::create(&path))
    }

    fn size(file: &File) -> io::Result<u64> {
        Ok(file.metadata()?.len())
    }

    fn commit(
        &self,
        manifest: &mut Manifest,
        swap: Swap,
        new: Option<(RangeEntry, Vec<u8>)>,
        staged: Vec<File>,
    ) -> Result<()> {
        if let Some((range, list)) = &new {
            for (table, file) in swap.tables.iter().zip(&staged) {
                at(&self.file_path(table, &range.name), file.sync_all())?;
            }
            self.write_whole(&self.list_path(range), list)?;
        }
        manifest.replace(swap.old.as_deref(), new.map(|(range, _)| range));
        manifest.pending = Some(swap);
        self.write_whole(&self.root.join(MANIFEST), &manifest.to_json())?;
        self.complete(manifest)
    }
}

fn list(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = unless_absent(directory, fs::read_dir(directory))?;
    entries.into_iter().flatten().map(|entry| Ok(at(directory, entry)?.path())).collect()
}
