//! A nameless file, made when it is first written to.

use std::{
    fs::File,
    io::{self, ErrorKind, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
    thread,
};

use blkdat::{Error, Options, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Free space is checked again after so many bytes.
const CHECK_EVERY: u64 = 8 << 20;

/// A large job stops short of filling the disk, which a node may be running on.
const LEFT_FREE: u64 = 256 << 20;

const SLOW_TO_FREE: u64 = 64 << 20;

/// Where some bytes were written.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Extent {
    offset: u64,
    len: usize,
    checksum: u64,
}

pub(crate) struct Scratch {
    options: Options,
    /// What the job will write at the least, if it writes at all.
    expected: u64,
    open: OnceLock<(File, PathBuf)>,
    /// The length of the file. The lock also guards its cursor.
    end: Mutex<u64>,
}

impl Scratch {
    pub fn new(options: &Options, expected: u64) -> Self {
        Self { options: options.clone(), expected, open: OnceLock::new(), end: Mutex::new(0) }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn append(&self, bytes: &[u8]) -> Result<Extent> {
        self.options.progress.check()?;
        let checksum = xxh3_64(bytes);
        let mut end = self.end.lock().unwrap_or_else(PoisonError::into_inner);
        if self.open.get().is_none() {
            let dir = self.options.temp_path()?;
            let file =
                require_space(&dir, self.expected).and_then(|()| tempfile::tempfile_in(&dir));
            let file = file.map_err(explain(&dir))?;
            self.open.get_or_init(|| (file, dir));
        }

        let (mut file, dir) = self.file();
        let (offset, after) = (*end, *end + bytes.len() as u64);
        if offset / CHECK_EVERY != after / CHECK_EVERY {
            require_space(dir, LEFT_FREE).map_err(explain(dir))?;
        }
        let written = file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes));
        written.map_err(explain(dir))?;
        *end = after;
        Ok(Extent { offset, len: bytes.len(), checksum })
    }

    /// Appends the bytes of an extent to `out`.
    pub fn read(&self, extent: Extent, out: &mut Vec<u8>) -> Result<()> {
        self.options.progress.check()?;
        let (file, dir) = self.file();
        let start = out.len();
        out.resize(start + extent.len, 0);
        self.read_at(file, extent.offset, &mut out[start..]).map_err(explain(dir))?;
        if xxh3_64(&out[start..]) != extent.checksum {
            return Err(explain(dir)(io::Error::other("it does not read back as it was written")));
        }
        Ok(())
    }

    fn file(&self) -> (&File, &Path) {
        let (file, dir) = self.open.get().expect("the first append opens the file");
        (file, dir)
    }

    #[cfg(unix)]
    fn read_at(&self, file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
    }

    #[cfg(not(unix))]
    fn read_at(&self, mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let _cursor = self.end.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut file, buffer)
    }
}

impl Drop for Scratch {
    /// Closing a large file waits for the disk to free it, which would hold up the job's threads.
    fn drop(&mut self) {
        let size = *self.end.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(open) = self.open.take().filter(|_| size > SLOW_TO_FREE) {
            // If no thread can be had, the file is closed here.
            thread::Builder::new().spawn(move || drop(open)).ok();
        }
    }
}

fn require_space(dir: &Path, needed: u64) -> io::Result<()> {
    let free = fs4::available_space(dir)?;
    if free >= needed {
        return Ok(());
    }
    let cause =
        format!("{} MiB are free, and at least {} MiB are needed", free >> 20, needed >> 20);
    Err(io::Error::new(ErrorKind::StorageFull, cause))
}

fn explain(dir: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        let message = format!(
            "cannot use a spill file here: {cause}; \
             choose another directory with the temp_dir option (--temp-dir)"
        );
        Error::io(dir.display())(io::Error::new(cause.kind(), message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_bytes_are_noticed() {
        let dir = tempfile::tempdir().unwrap();
        let scratch = Scratch::new(&Options::new().temp_dir(dir.path().into()), 0);
        let extent = scratch.append(b"records").unwrap();
        let (mut file, _) = scratch.file();
        file.rewind().unwrap();
        file.write_all(b"R").unwrap();
        let error = scratch.read(extent, &mut Vec::new()).unwrap_err();
        assert!(error.to_string().contains("does not read back"), "{error}");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_names_the_directory_and_the_option() {
        let scratch = Scratch::new(&Options::new(), 0);
        let full = File::options().write(true).open("/dev/full").unwrap();
        scratch.open.set((full, "spill".into())).unwrap();
        let message = scratch.append(b"records").unwrap_err().to_string();
        assert!(message.starts_with("spill: ") && message.contains("No space left"), "{message}");
        assert!(message.contains("--temp-dir"), "{message}");
    }
}
