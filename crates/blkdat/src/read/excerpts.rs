//! Reading a few bytes of a source again, for an index that has noted where they lie.

use std::io;

use serde::{Deserialize, Serialize};

use super::DataFile;
use crate::{
    Error, Location, Options, Result,
    source::{OpenFiles, XorKey},
};

/// A block or undo file, with the key that decodes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFile {
    path: String,
    key: XorKey,
}

impl SourceFile {
    pub(crate) fn of(file: &DataFile) -> Self {
        Self { path: file.entry.path.clone(), key: file.key }
    }

    /// The path or URL.
    pub fn path(&self) -> &str {
        &self.path
    }
}

/// Reads parts of files, and keeps the last ones open. The caller checks what it is given.
pub struct Excerpts {
    open: OpenFiles,
    options: Options,
}

impl Excerpts {
    /// Reads through the options' store.
    pub fn new(options: &Options) -> Self {
        Self { open: OpenFiles::new(options), options: options.clone() }
    }

    /// The bytes at an offset, decompressed and without obfuscation.
    pub fn read(&self, file: &SourceFile, offset: u64, size: usize) -> Result<Vec<u8>> {
        let path = file.path();
        let find = || {
            let entry = self.options.store.entry(path).map_err(Error::io(path))?;
            entry.ok_or_else(|| Error::io(path)(io::ErrorKind::NotFound.into()))
        };
        let mut bytes = vec![0; size];
        if self.open.get_found(path, find, &self.options)?.read_at(offset, &mut bytes)? < size {
            let location = Location { file: path.into(), offset, height: None };
            return Err(Error::Changed { location });
        }
        file.key.apply(offset, &mut bytes);
        Ok(bytes)
    }
}
