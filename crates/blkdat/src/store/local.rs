//! The local file system as a store.

use std::{
    fs::{self, File, Metadata},
    io,
    ops::Range,
    path::{self, Path, PathBuf},
    sync::{Arc, OnceLock},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use bytes::Bytes;
use memmap2::Mmap;

use super::{Store, StoreEntry, StoreFile};
use crate::source::{expand_home, url_scheme};

/// The local file system.
#[derive(Debug, Clone, Copy, Default)]
pub struct LocalStore;

impl Store for LocalStore {
    fn resolve(&self, path: &str) -> io::Result<String> {
        let path = path_in_file_url(path, cfg!(windows)).unwrap_or(path);
        if let Some(scheme) = url_scheme(path) {
            let message = format!(
                "this build has no store for {scheme}:// URLs; build the command with \
                 `--features remote`, install the Python package, or in Rust use blkdat-remote"
            );
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        let mut absolute = PathBuf::new();
        for part in path::absolute(expand_home(path))?.components() {
            absolute.push(part);
            // So that a file has one name. Other links stay, as `xor.dat` lies beside the link.
            if part == path::Component::ParentDir {
                absolute = absolute.canonicalize().unwrap_or(absolute);
            }
        }
        let text = absolute.into_string();
        text.map_err(|_| io::Error::new(io::ErrorKind::InvalidFilename, "the path is not UTF-8"))
    }

    fn entry(&self, path: &str) -> io::Result<Option<StoreEntry>> {
        use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        match fs::metadata(path) {
            Ok(metadata) => Ok(Some(entry(path.into(), Some(metadata)))),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn list(&self, directory: &str) -> io::Result<Vec<StoreEntry>> {
        let mut entries = Vec::new();
        for found in fs::read_dir(directory)? {
            let path = found?.path();
            // A broken link is listed, so that it fails when opened instead of going missing.
            let metadata = fs::metadata(&path).ok();
            entries.push(entry(path.to_string_lossy().into(), metadata));
        }
        Ok(entries)
    }

    fn open(&self, entry: &StoreEntry) -> io::Result<Box<dyn StoreFile>> {
        let path = Path::new(&entry.path);
        // Opening a pipe would block, and its bytes could be read only once.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Box::new(LocalFile::new(File::open(path)?)?))
    }
}

fn path_in_file_url(url: &str, has_drives: bool) -> Option<&str> {
    // Hadoop writes `file:/path` as well as `file:///path`.
    let path = url.strip_prefix("file://").or(url.strip_prefix("file:"))?;
    Some(match path.as_bytes() {
        [b'/', _, b':', ..] if has_drives => &path[1..],
        _ => path,
    })
}

fn entry(path: String, metadata: Option<Metadata>) -> StoreEntry {
    StoreEntry {
        path,
        is_dir: metadata.as_ref().is_some_and(Metadata::is_dir),
        size: metadata.as_ref().map_or(0, Metadata::len),
        version: metadata.as_ref().and_then(version),
    }
}

/// `None` while a write could still leave the timestamp as it is.
fn version(metadata: &Metadata) -> Option<String> {
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;
        let seconds = metadata.ctime().try_into().ok()?;
        (Duration::new(seconds, metadata.ctime_nsec() as u32), metadata.ino())
    };
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0);

    let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
    let settled = UNIX_EPOCH + changed + tick < SystemTime::now();
    settled.then(|| format!("{modified:?} {changed:?} {inode}"))
}

pub(crate) struct LocalFile {
    file: File,
    size: u64,
    map: OnceLock<Arc<Mmap>>,
}

impl LocalFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file, map: OnceLock::new() })
    }
}

impl StoreFile for LocalFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let (rest, at) = (&mut buffer[filled..], offset + filled as u64);
            #[cfg(unix)]
            let read = std::os::unix::fs::FileExt::read_at(&self.file, rest, at);
            #[cfg(windows)]
            let read = std::os::windows::fs::FileExt::seek_read(&self.file, rest, at);
            match read {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn map(&self, offset: u64, size: usize) -> io::Result<Option<Bytes>> {
        let map = match self.map.get() {
            Some(map) => map,
            None => {
                // SAFETY: the map is read-only, and sound for as long as nobody rewrites or
                // truncates the mapped records. Users promise that by choosing `direct_buffer`,
                // which is off by default.
                let map = unsafe { Mmap::map(&self.file) }?;
                // What is read from disk then lands in huge pages, which map ten times faster.
                #[cfg(target_os = "linux")]
                map.advise(memmap2::Advice::HugePage).ok();
                self.map.get_or_init(|| Arc::new(map))
            }
        };
        let range = offset as usize..offset as usize + size;
        if range.end > map.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Some(Bytes::from_owner(MappedRange { map: map.clone(), range })))
    }
}

struct MappedRange {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl AsRef<[u8]> for MappedRange {
    fn as_ref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

/// Gives the pages back on the thread that read them, not all at the end on one.
#[cfg(target_os = "linux")]
impl Drop for MappedRange {
    fn drop(&mut self) {
        const WORTH_A_CALL: usize = 64 << 10;
        if self.range.len() >= WORTH_A_CALL {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the map is a shared one of a file, so whoever else reads these pages finds
            // the same bytes again.
            unsafe { self.map.unchecked_advise_range(advice, self.range.start, self.range.len()) }
                .ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_letter_leads_the_path_of_a_file_url() {
        assert_eq!(path_in_file_url("file:///C:/blocks", true), Some("C:/blocks"));
        assert_eq!(path_in_file_url("file:///C:/blocks", false), Some("/C:/blocks"));
        assert_eq!(path_in_file_url("file:/blocks", true), Some("/blocks"));
    }
}
