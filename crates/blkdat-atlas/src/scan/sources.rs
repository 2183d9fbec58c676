//! From what the user names to a list of WARC and WET files.

use std::{
    collections::HashSet,
    io::{self, BufRead, Read},
    path::is_separator,
};

use blkdat::{Error, Result, StoreEntry, expand_glob, resolve, url_scheme};
use flate2::bufread::MultiGzDecoder;

use crate::{Scan, warc::Stored};

/// A whole crawl's list has about 10 MB.
const MAX_LIST: u64 = 128 << 20;
/// Where the paths of Common Crawl's lists start.
const CRAWL_ROOT: &str = "crawl-data/";

impl Scan {
    /// The files of some sources, each once: those of a directory or glob by name, and those of a
    /// list, whose name ends in `.paths` or `.paths.gz`, in its order.
    pub fn files(&self, sources: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let store = &*self.options.store;
        let mut files = Vec::new();
        for source in sources {
            let path = resolve(store, source.as_ref())?;
            let mut named = match store.entry(&path).map_err(Error::io(&path))? {
                Some(entry) => vec![entry],
                None => expand_glob(store, &path)?,
            };
            if named.is_empty() {
                return Err(not_found(path, ""));
            } else if named.iter().any(is_crawl_file) {
                // A glob such as `crawl/*` meets indexes and logs too.
                named.retain(|entry| is_crawl_file(entry) || self.has_crawl_files(entry));
            }
            for entry in named {
                if entry.is_dir {
                    files.extend(self.in_directory(entry.path)?);
                } else if stem(&entry.path).ends_with(".paths") {
                    files.extend(self.in_list(&entry)?);
                } else {
                    files.push(entry.path);
                }
            }
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        if files.is_empty() {
            let reason = "name at least one WARC or WET file";
            return Err(Error::invalid("source", "", reason));
        }
        Ok(files)
    }

    /// A directory that cannot be listed may have some, and is left to fail when it is read.
    fn has_crawl_files(&self, entry: &StoreEntry) -> bool {
        let list = || self.options.store.list(&entry.path);
        entry.is_dir && list().map_or(true, |entries| entries.iter().any(is_crawl_file))
    }

    fn in_directory(&self, path: String) -> Result<Vec<String>> {
        let entries = self.options.store.list(&path).map_err(Error::io(&path))?;
        let mut files: Vec<_> = entries.into_iter().filter(is_crawl_file).map(|e| e.path).collect();
        if files.is_empty() {
            let cause = "it has no *.warc or *.wet files, plain or compressed".into();
            return Err(Error::BadSource { path, cause });
        }
        files.sort();
        Ok(files)
    }

    fn in_list(&self, list: &StoreEntry) -> Result<Vec<String>> {
        let (store, path) = (&*self.options.store, &list.path);
        let refuse = |cause: String| Error::BadSource { path: path.clone(), cause };
        let bytes = self.read_list(list).map_err(Error::io(path))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed || text.contains('\0') || bytes.len() as u64 > MAX_LIST {
            return Err(refuse("a list is up to 128M of UTF-8 text, one path to a line".into()));
        }
        let lines = text.split(['\n', '\r']).map(str::trim);
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();

        let beside = &path[..path.rfind(is_separator).map_or(0, |at| at + 1)];
        let root = path.rfind(CRAWL_ROOT).map_or(beside, |at| &path[..at]);
        let base = self.base.as_ref().map(|base| resolve(store, base)).transpose()?;
        let locate = |line: &&str| {
            let is_absolute = url_scheme(line).is_some() || std::path::Path::new(line).has_root();
            // Whoever wrote a remote list must not choose what else is read with the user's rights.
            let leaves_base =
                is_absolute || line.replace("%2e", ".").replace("%2E", ".").contains("..");
            if leaves_base && url_scheme(path).is_some() {
                return Err(refuse("a list at a URL may only have paths below its base".into()));
            } else if is_absolute {
                return resolve(store, line);
            }
            let default = if line.starts_with(CRAWL_ROOT) { root } else { beside };
            let base = base.as_deref().unwrap_or(default).trim_end_matches(is_separator);
            resolve(store, &format!("{base}/{line}"))
        };
        let files = lines.iter().map(locate).collect::<Result<Vec<_>>>()?;
        let first = files.first().ok_or_else(|| refuse("the list is empty".into()))?;
        if base.is_none() && store.entry(first).map_err(Error::io(first))?.is_none() {
            let hint = "; say what the list's paths are relative to with the base option (--base), \
                        such as https://data.commoncrawl.org";
            return Err(not_found(first.clone(), hint));
        }
        Ok(files)
    }

    fn read_list(&self, list: &StoreEntry) -> io::Result<Vec<u8>> {
        let file = self.options.store.open(list)?;
        let watcher = |_| self.options.progress.check();
        let mut stored = Stored::new(&*file, &list.path, file.read_sizes().buffer, &watcher);
        let reader: Box<dyn Read + '_> = match stored.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stored)),
            _ => Box::new(stored),
        };
        let mut bytes = Vec::new();
        reader.take(MAX_LIST + 1).read_to_end(&mut bytes).map(|_| bytes)
    }
}

pub(super) fn not_found(path: String, hint: &str) -> Error {
    let message = format!("no such file or directory{hint}");
    Error::Io { path, cause: io::Error::new(io::ErrorKind::NotFound, message) }
}

/// A file's name in lower case, without the extension of its compression.
fn stem(path: &str) -> String {
    let name = path.rsplit(is_separator).next().unwrap_or(path).to_ascii_lowercase();
    let stem = [".gz", ".bz2", ".zst"].iter().find_map(|ending| name.strip_suffix(ending));
    stem.unwrap_or(&name).into()
}

pub(crate) fn is_crawl_file(entry: &StoreEntry) -> bool {
    let stem = stem(&entry.path);
    !entry.is_dir && !stem.starts_with('.') && (stem.ends_with(".warc") || stem.ends_with(".wet"))
}
