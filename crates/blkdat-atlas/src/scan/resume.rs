//! The results of finished files, kept until the whole scan is written.
//!
//! Each is a file of its own: a line with the format's version, a hash of all that the result
//! depends on, a hash of the rest, and the result. One that does not fit is not used, and its WARC
//! file is scanned again.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use blkdat::{Error, Options, Result, StoreEntry, resolve, url_scheme};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::findings::Findings;

const FORMAT: &[u8] = b"blkdat atlas scan 1\n";
const PREFIX: &str = "scanned-";

pub(super) struct Saved {
    directory: PathBuf,
    /// The options that findings depend on, encoded.
    settings: Vec<u8>,
}

impl Saved {
    /// Beside the output or, if that is a URL, in the temporary directory.
    pub fn open(out: &Path, settings: Vec<u8>, options: &Options) -> Result<Self> {
        let out = resolve(&*options.store, &out.to_string_lossy())?;
        let directory = match url_scheme(&out) {
            Some(_) => {
                options.temp_path()?.join(format!("{:016x}.resume", xxh3_64(out.as_bytes())))
            }
            None => format!("{out}.resume").into(),
        };
        match fs::create_dir(&directory) {
            Err(error) if !directory.is_dir() => Err(Error::io(directory.display())(error)),
            _ => Ok(Self { directory, settings }),
        }
    }

    pub fn load(&self, file: &StoreEntry) -> Option<Findings> {
        let bytes = fs::read(self.path_of(file)).ok()?;
        let (hash, rest) = bytes.strip_prefix(&self.heading(file)?[..])?.split_first_chunk()?;
        (*hash == xxh3_64(rest).to_le_bytes()).then(|| postcard::from_bytes(rest).ok())?
    }

    pub fn save(&self, file: &StoreEntry, findings: &Findings) -> Result<()> {
        let Some(heading) = self.heading(file) else { return Ok(()) };
        let write = || {
            let rest = postcard::to_stdvec(findings).map_err(io::Error::other)?;
            let mut unfinished =
                tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.directory)?;
            unfinished.write_all(&[&heading, &xxh3_64(&rest).to_le_bytes()[..], &rest].concat())?;
            unfinished.persist(self.path_of(file)).map(drop).map_err(|refused| refused.error)
        };
        write().map_err(Error::io(self.directory.display()))
    }

    /// Leaves no directory behind if it has nothing to resume from.
    pub fn close(&self, is_finished: bool) {
        let entries = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        // What stays behind costs only its space.
        for entry in
            entries.filter(|e| is_finished && e.file_name().to_string_lossy().starts_with(PREFIX))
        {
            fs::remove_file(entry.path()).ok();
        }
        fs::remove_dir(&self.directory).ok();
    }

    fn path_of(&self, file: &StoreEntry) -> PathBuf {
        self.directory.join(format!("{PREFIX}{:032x}", xxh3_128(file.path.as_bytes())))
    }

    /// `None` for a file whose changes could not be noticed.
    fn heading(&self, file: &StoreEntry) -> Option<Vec<u8>> {
        let version = file.version.as_ref()?;
        let all = (env!("CARGO_PKG_VERSION"), &self.settings, &file.path, file.size, version);
        Some([FORMAT, &xxh3_128(&postcard::to_stdvec(&all).ok()?).to_le_bytes()].concat())
    }
}
