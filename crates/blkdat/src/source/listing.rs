//! Finds the block files of a source, each with its key and its undo file.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use serde::{Deserialize, Serialize};

use super::{OpenFiles, XorKey, expand_glob, names::Name, parent, paths::join, resolve};
use crate::{Error, Network, Options, Result, StoreEntry};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SourceFile {
    pub entry: StoreEntry,
    /// The N of `blkN.dat`.
    pub number: Option<u32>,
    /// From the `xor.dat` beside the file.
    pub key: Option<XorKey>,
    pub undo: Option<StoreEntry>,
}

/// The block files of the sources in stored order: as the sources are given, and by number in each.
pub(crate) fn list_sources(sources: &[String], options: &Options) -> Result<Vec<SourceFile>> {
    let mut lister = Lister { options, directories: HashMap::new(), keys: HashMap::new() };
    let (mut entries, mut paths) = (Vec::new(), Vec::new());
    for source in sources {
        let path = resolve(&*options.store, source)?;
        entries.extend(lister.block_files(path.clone())?);
        paths.push(path);
    }
    if entries.is_empty() {
        let cause = "no block file is named (blk*.dat, *.blk or bootstrap.dat)".into();
        return Err(Error::NoBlocks { path: format!("{paths:?}"), cause });
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.path.clone()));
    entries.into_iter().map(|entry| lister.with_companions(entry)).collect()
}

/// A directory's files by their stems; `None` if it cannot be listed.
type Siblings = Option<HashMap<String, StoreEntry>>;

struct Lister<'a> {
    options: &'a Options,
    directories: HashMap<String, Siblings>,
    keys: HashMap<String, Option<XorKey>>,
}

impl Lister<'_> {
    fn block_files(&mut self, path: String) -> Result<Vec<StoreEntry>> {
        let mut named = match self.entry(&path)? {
            Some(entry) => vec![entry],
            None => expand_glob(&*self.options.store, &path)?,
        };
        if named.is_empty() {
            let cause = io::Error::new(io::ErrorKind::NotFound, "no such file or directory");
            return Err(Error::Io { path, cause });
        }
        if named.iter().any(is_block_file) {
            named.retain(is_block_file);
            sort_by_number(&mut named);
        }

        let mut files = Vec::new();
        for entry in named {
            if entry.is_dir {
                files.extend(self.in_directory(&entry.path)?);
            } else if !Name::of(&entry.path).is_companion() {
                files.push(entry);
            }
        }
        Ok(files)
    }

    /// Looks where a node would put its files if this were its data directory, then in the
    /// directory itself, then in the subfolders of the test networks.
    fn in_directory(&mut self, directory: &str) -> Result<Vec<StoreEntry>> {
        let blocks_of = |subfolder| match subfolder {
            "" => join(directory, "blocks"),
            subfolder => join(&join(directory, subfolder), "blocks"),
        };
        let chosen = self.options.network.map(|network| blocks_of(network.params().subfolder));
        for place in chosen.into_iter().chain([blocks_of(""), directory.into()]) {
            let files = self.directly_in(&place)?;
            if !files.is_empty() {
                return Ok(files);
            }
        }

        let mut places =
            Vec::from(Network::ALL.map(|network| blocks_of(network.params().subfolder)));
        places.sort();
        places.dedup();
        let mut found = Vec::new();
        for place in places {
            let files = self.directly_in(&place)?;
            found.extend((!files.is_empty()).then_some((place, files)));
        }
        let cause = match found.as_mut_slice() {
            [(_, files)] => return Ok(std::mem::take(files)),
            [] => "it has no block files (blk*.dat, *.blk or bootstrap.dat), and no blocks \
                   directory that has any; a node run with -blocksdir keeps them there"
                .into(),
            several => {
                let places: Vec<_> = several.iter().map(|(place, _)| place.as_str()).collect();
                format!("it holds several networks; name one of {}", places.join(", "))
            }
        };
        Err(Error::NoBlocks { path: directory.into(), cause })
    }

    fn directly_in(&mut self, directory: &str) -> Result<Vec<StoreEntry>> {
        if !self.entry(directory)?.is_some_and(|entry| entry.is_dir) {
            return Ok(Vec::new());
        }
        let mut entries = self.options.store.list(directory).map_err(Error::io(directory))?;
        if let Some(entry) = entries.first() {
            self.directories.insert(parent(&entry.path).into(), Some(by_stem(&entries)));
        }
        entries.retain(is_block_file);
        sort_by_number(&mut entries);
        Ok(entries)
    }

    fn with_companions(&mut self, entry: StoreEntry) -> Result<SourceFile> {
        let (name, directory) = (Name::of(&entry.path), parent(&entry.path));
        if !self.keys.contains_key(directory) {
            let key = self.sibling(directory, Name::KEY)?.map(|entry| self.read_key(&entry));
            self.keys.insert(directory.into(), key.transpose()?);
        }
        let undo = match name.undo_stem() {
            Some(stem) => self.sibling(directory, &stem)?,
            None => None,
        };
        Ok(SourceFile { number: name.number(), key: self.keys[directory], undo, entry })
    }

    fn sibling(&mut self, directory: &str, stem: &str) -> Result<Option<StoreEntry>> {
        use io::ErrorKind::{PermissionDenied, Unsupported};
        if !self.directories.contains_key(directory) {
            let siblings = match self.options.store.list(directory) {
                Ok(entries) => Some(by_stem(&entries)),
                Err(error) if matches!(error.kind(), Unsupported | PermissionDenied) => None,
                Err(error) => return Err(Error::io(directory)(error)),
            };
            self.directories.insert(directory.into(), siblings);
        }
        match &self.directories[directory] {
            Some(siblings) => Ok(siblings.get(stem).cloned()),
            None => self.entry(&join(directory, stem)),
        }
    }

    fn read_key(&self, entry: &StoreEntry) -> Result<XorKey> {
        let file = OpenFiles::new(self.options).get(entry, self.options)?;
        let mut key = [0; 8];
        if file.size() != 8 || file.read_at(0, &mut key)? != 8 {
            let cause = format!("the key must be 8 bytes long, and is {}", file.size());
            return Err(Error::BadSource { path: entry.path.clone(), cause });
        }
        Ok(XorKey::new(key))
    }

    fn entry(&self, path: &str) -> Result<Option<StoreEntry>> {
        self.options.store.entry(path).map_err(Error::io(path))
    }
}

fn is_block_file(entry: &StoreEntry) -> bool {
    !entry.is_dir && Name::of(&entry.path).is_block_file()
}

fn sort_by_number(entries: &mut [StoreEntry]) {
    entries.sort_by_cached_key(|entry| {
        (parent(&entry.path).to_owned(), Name::of(&entry.path).number(), entry.path.clone())
    });
}

/// Of a file and its compressed copy, the plain one is kept.
fn by_stem(entries: &[StoreEntry]) -> HashMap<String, StoreEntry> {
    let mut siblings = HashMap::new();
    for entry in entries.iter().filter(|entry| !entry.is_dir) {
        let name = Name::of(&entry.path);
        if name.compression.is_none() || !siblings.contains_key(&name.stem) {
            siblings.insert(name.stem, entry.clone());
        }
    }
    siblings
}
