//! Saved scans. An entry is used only if its checksum holds and it was made from the same version
//! of the same file under the same rules; any failure just means scanning again.

use std::{fs, io::Write, path::PathBuf};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Options, StoreEntry,
    encoding::{decode, encode},
    sha256d,
};

pub(super) struct CacheEntry {
    path: PathBuf,
    /// Leads the saved bytes, so that a new version of a file replaces the old one's entry.
    stamp: [u8; 32],
}

impl CacheEntry {
    pub fn new(options: &Options, file: &StoreEntry, rules: &impl Serialize) -> Option<Self> {
        file.version.as_ref()?;
        let name = const_hex::encode(&sha256d(&[&encode(&(&file.path, rules))])[..16]);
        let path = options.cache_path()?.join("scans").join(&name[..2]).join(&name[2..]);
        Some(Self { path, stamp: sha256d(&[&encode(&(file, rules))]) })
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        decode(fs::read(&self.path).ok()?.strip_prefix(&self.stamp)?, "scan").ok()
    }

    pub fn save(&self, encoded: &[u8]) -> Option<()> {
        let directory = self.path.parent()?;
        fs::create_dir_all(directory).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(directory).ok()?;
        file.write_all(&self.stamp).and_then(|()| file.write_all(encoded)).ok()?;
        file.persist(&self.path).ok().map(drop)
    }
}
