//! An export to a URL, laid out like a local one.
//!
//! Stores have neither locks nor atomic swaps, so such an export is written once: each file appears
//! whole, and the manifest appears last. A run that fails removes what it wrote.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use blkdat::{Store, Upload};

use super::{
    ExportError,
    destination::Destination,
    directory::{BOOKKEEPING, MANIFEST},
    layout::is_range_name,
    manifest::{Manifest, RangeEntry, Swap},
};
use crate::{Projection, Result, file::FileFormat};

pub(super) struct Remote<'a> {
    store: &'a dyn Store,
    /// With a slash at its end.
    root: String,
    format: FileFormat,
    published: Mutex<Vec<String>>,
}

pub(super) struct Staged {
    url: String,
    upload: Box<dyn Upload>,
    size: u64,
}

impl<'a> Remote<'a> {
    pub fn new(store: &'a dyn Store, url: &str, format: FileFormat) -> Self {
        Self { store, root: as_directory(url), format, published: Mutex::default() }
    }

    /// Fails if an export, or a part of one, is there. Returns the other files that a glob over a
    /// table would read.
    pub fn require_unused(&self, tables: &[Projection]) -> Result<Vec<String>> {
        let manifest = format!("{}{MANIFEST}", self.root);
        if at(&manifest, self.store.entry(&manifest))?.is_some() {
            return Err(ExportError::AlreadyExported { url: self.root.clone() }.into());
        }
        let (mut foreign, extension) = (Vec::new(), format!(".{}", self.format));
        for table in tables {
            let directory = format!("{}{}/", self.root, table.table().name());
            let files = match self.store.list(&directory) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                files => at(&directory, files)?,
            };
            for path in files.into_iter().map(|file| file.path) {
                match path.rsplit('/').next().and_then(|name| name.strip_suffix(&extension)) {
                    Some(stem) if is_range_name(stem) => {
                        return Err(ExportError::Unfinished { path }.into());
                    }
                    Some(_) => foreign.push(path),
                    None => {}
                }
            }
        }
        foreign.sort();
        Ok(foreign)
    }

    /// Ends a run: with the manifest, or by removing its files for as long as the store answers.
    pub fn conclude(self, written: Result<()>, manifest: &Manifest) -> Result<()> {
        let result = written.and_then(|()| self.write_whole(MANIFEST, &manifest.to_json()));
        if result.is_err() {
            let published = self.published.into_inner().unwrap_or_else(PoisonError::into_inner);
            published.iter().rev().try_for_each(|url| self.store.remove(url)).ok();
        }
        result
    }

    fn create(&self, name: &str) -> Result<Staged> {
        let url = format!("{}{name}", self.root);
        Ok(Staged { upload: at(&url, self.store.create(&url))?, url, size: 0 })
    }

    fn publish(&self, file: Staged) -> Result<()> {
        // Noted first, since a store may take a file and fail to say so.
        self.published.lock().unwrap_or_else(PoisonError::into_inner).push(file.url.clone());
        at(&file.url, file.upload.finish())
    }

    fn write_whole(&self, name: &str, contents: &[u8]) -> Result<()> {
        let mut file = self.create(name)?;
        at(&file.url, file.upload.write_all(contents))?;
        self.publish(file)
    }

    fn file_name(&self, table: &str, range: &str) -> String {
        format!("{table}/{range}.{}", self.format)
    }
}

impl Destination for Remote<'_> {
    type Staged = Staged;

    fn file_path(&self, table: &str, range: &str) -> PathBuf {
        format!("{}{}", self.root, self.file_name(table, range)).into()
    }

    fn open(&self, _: &str, _: &str) -> Result<File> {
        Err(ExportError::AlreadyExported { url: self.root.clone() }.into())
    }

    fn stage(&self, table: &str, range: &str) -> Result<Staged> {
        self.create(&self.file_name(table, range))
    }

    fn size(file: &Staged) -> io::Result<u64> {
        Ok(file.size)
    }

    fn commit(
        &self,
        manifest: &mut Manifest,
        _: Swap,
        new: Option<(RangeEntry, Vec<u8>)>,
        staged: Vec<Staged>,
    ) -> Result<()> {
        let Some((range, list)) = new else { return Ok(()) };
        staged.into_iter().try_for_each(|file| self.publish(file))?;
        self.write_whole(&format!("{BOOKKEEPING}/{}.blocks", range.hash), &list)?;
        manifest.replace(None, Some(range));
        Ok(())
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.write(bytes).inspect(|&count| self.size += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.upload.flush()
    }
}

fn as_directory(url: &str) -> String {
    if url.ends_with('/') { url.into() } else { format!("{url}/") }
}

fn at<T>(url: &str, result: io::Result<T>) -> Result<T> {
    Ok(result.map_err(blkdat::Error::io(url))?)
}
