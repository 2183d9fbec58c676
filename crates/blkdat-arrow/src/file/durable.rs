//! Small local files that survive a crash or a power cut, and locks that do not.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::Path,
};

/// Replaces a file whole or not at all, by way of `unfinished` on the same file system.
pub fn replace(path: &Path, unfinished: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::create(unfinished)?;
    let written = file.write_all(contents).and_then(|()| file.sync_all());
    drop(file);
    let renamed = written.and_then(|()| fs::rename(unfinished, path));
    renamed.inspect_err(|_| drop(fs::remove_file(unfinished)))?;
    sync_name(path)
}

/// Makes the name of a new file or directory last through a power cut.
pub fn sync_name(path: &Path) -> io::Result<()> {
    std::path::absolute(path)?.parent().map_or(Ok(()), sync_directory)
}

/// Makes all names in a directory last through a power cut. Only Unix has the means.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(directory)?.sync_all() {
        // Some network and user-space file systems cannot.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

/// Locks a file, which is made if need be, until it is closed or the process ends. `None` if
/// somebody else has the lock.
pub fn try_lock(path: &Path) -> io::Result<Option<File>> {
    // Windows does not lock a file that is open only for appending.
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
