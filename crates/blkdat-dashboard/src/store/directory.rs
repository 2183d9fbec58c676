//! The store's directory: a label that is also its lock, and one database for each build.
//!
//! A database counts once it has its `complete` mark, so a build can be killed at any moment.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use crate::{Error, Result};

/// Changes with the layout of the directory, or of any key or value.
const FORMAT_VERSION: u32 = 1;

const LABEL: &str = "blkdat-store";
const DATABASE: &str = "database-";
const COMPLETE: &str = "complete";

pub struct Directory {
    path: PathBuf,
    /// The system lifts its lock however the process ends.
    _label: File,
}

impl Directory {
    pub fn open(path: &Path, network: &str) -> Result<Self> {
        let refuse = |cause: String| Error::Store { path: path.into(), cause };
        let failed = |error: io::Error| refuse(error.to_string());
        fs::create_dir_all(path).map_err(failed)?;
        if !path.join(LABEL).exists() && path.read_dir().map_err(failed)?.next().is_some() {
            return Err(refuse("it is neither empty nor a store".into()));
        }
        let mut options = File::options();
        let mut label =
            options.read(true).append(true).create(true).open(path.join(LABEL)).map_err(failed)?;
        label.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => refuse("another server is using this store".into()),
            TryLockError::Error(error) => failed(error),
        })?;

        let (mut found, wanted) = (String::new(), format!("format {FORMAT_VERSION}\n{network}\n"));
        label.read_to_string(&mut found).map_err(failed)?;
        if found.is_empty() {
            label.write_all(wanted.as_bytes()).and_then(|()| label.sync_all()).map_err(failed)?;
        } else if found != wanted {
            let mut lines = found.lines().zip(wanted.lines());
            let (found, wanted) = lines.find(|(a, b)| a != b).unwrap_or(("another kind", network));
            return Err(refuse(format!("the store is of {found}, not of {wanted}")));
        }
        Ok(Self { path: path.into(), _label: label })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn failed(&self, error: io::Error) -> Error {
        blkdat::Error::io(self.path.display())(error).into()
    }

    /// In the order of their builds.
    fn databases(&self) -> Result<Vec<(u64, PathBuf)>> {
        let mut found = Vec::new();
        for entry in self.path.read_dir().map_err(|error| self.failed(error))? {
            let entry = entry.map_err(|error| self.failed(error))?;
            let name = entry.file_name();
            let number = name.to_str().and_then(|name| name.strip_prefix(DATABASE)?.parse().ok());
            found.extend(number.map(|number| (number, entry.path())));
        }
        found.sort();
        Ok(found)
    }

    /// Gives the latest complete database, and deletes the others, which must be closed.
    pub fn tidy(&self) -> Result<Option<PathBuf>> {
        let mut databases = self.databases()?;
        let latest = databases.iter().rposition(|(_, path)| path.join(COMPLETE).exists());
        let latest = latest.map(|at| databases.remove(at).1);
        databases.iter().try_for_each(|(_, path)| self.delete(path))?;
        Ok(latest)
    }

    pub fn delete(&self, database: &Path) -> Result<()> {
        // Half a database must not pass for a whole one.
        fs::remove_file(database.join(COMPLETE)).ok();
        fs::remove_dir_all(database).map_err(|error| self.failed(error))
    }

    pub fn next_database(&self) -> Result<PathBuf> {
        let number = self.databases()?.last().map_or(1, |(last, _)| last + 1);
        Ok(self.path.join(format!("{DATABASE}{number}")))
    }

    pub fn complete(&self, database: &Path) -> Result<()> {
        let mark = File::create(database.join(COMPLETE));
        mark.and_then(|mark| mark.sync_all()).map_err(|error| self.failed(error))
    }
}
