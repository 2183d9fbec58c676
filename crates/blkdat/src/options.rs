//! The one definition of the options, from which every front end takes its names and help.

use std::{env, fmt::Display, num::NonZero, path::PathBuf, str::FromStr, sync::Arc, thread};

use serde::{Deserialize, Serialize};

use crate::{Error, LocalStore, Magic, Network, Progress, Result, Store, source::expand_home};

/// How hashes appear in tables. Both forms are in the order that explorers display.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hashes {
    /// Strings of 64 hexadecimal digits.
    #[default]
    Hex,
    /// 32 bytes.
    Binary,
}

/// An option as a front end presents it.
#[derive(Debug)]
#[non_exhaustive]
pub struct OptionSpec {
    /// The name, in snake case.
    pub name: &'static str,
    /// What the value is, for help texts; `None` for a switch.
    pub value_name: Option<&'static str>,
    /// What the option does.
    pub help: &'static str,
    set: fn(&mut Options, &str) -> Result<(), String>,
}

macro_rules! options {
    ($(
        #[doc = $help:literal]
        $name:ident($argument:ty) -> $field:ty = $default:expr, $parse:expr $(, $value_name:literal)?;
    )*) => {
        /// What to read and how. Each option is a field, and a builder method of the same name.
        ///
        /// ```
        /// let mut options = blkdat::Options::new().from_height(100).direct_buffer(true);
        /// options.set("split_size", "8M")?;
        /// assert_eq!(options.split_size, 8 << 20);
        /// # Ok::<(), blkdat::Error>(())
        /// ```
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct Options {
            $(#[doc = $help] pub $name: $field,)*
            /// Where files come from. It is not serialised.
            #[serde(skip, default = "local_store")]
            pub store: Arc<dyn Store>,
            /// Where jobs report to. It is not serialised.
            #[serde(skip)]
            pub progress: Progress,
        }

        impl Options {
            /// Every option that [`set`](Self::set) takes.
            pub const SPECS: &[OptionSpec] = &[$(OptionSpec {
                name: stringify!($name),
                value_name: [$(Some($value_name),)? None][0],
                help: $help.trim_ascii(),
                set: |options, text| {
                    let value: $argument = $parse(text)?;
                    options.$name = value.into();
                    Ok(())
                },
            },)*];

            /// The defaults.
            pub fn new() -> Self {
                Self { $($name: $default,)* store: local_store(), progress: Progress::default() }
            }

            $(
                #[doc = $help]
                #[must_use]
                pub fn $name(mut self, $name: $argument) -> Self {
                    self.$name = $name.into();
                    self
                }
            )*
        }
    };
}

options! {
    /// The network, where the magic and the genesis block do not tell, or to pick one of several
    network(Network) -> Option<Network> = None, parse, "NAME";
    /// Read only records with these magics, such as F9BEB4D9,0B110907 (default: the source's own)
    magic(Vec<Magic>) -> Vec<Magic> = Vec::new(), parse_magics, "HEX,...";
    /// A block above this size is an error (default: the network's limit)
    max_block_size(u64) -> Option<u64> = None, parse_size, "SIZE";
    /// A hint for the size of reads (default: tuned to the store)
    buffer_size(u64) -> Option<u64> = None, parse_size, "SIZE";
    /// Read local files through a memory map; not for a running node, which truncates its files
    direct_buffer(bool) -> bool = false, parse_switch;
    /// The most block bytes handed to one task (default: 128M)
    split_size(u64) -> u64 = 128 << 20, parse_size, "SIZE";
    /// The first height to read
    from_height(u32) -> Option<u32> = None, parse, "HEIGHT";
    /// The last height to read
    to_height(u32) -> Option<u32> = None, parse, "HEIGHT";
    /// Read every stored block, stale and repeated ones too, in stored order
    all_blocks(bool) -> bool = false, parse_switch;
    /// Check every block first, then go on past lost blocks and gaps, and list them
    lenient(bool) -> bool = false, parse_switch;
    /// Hashes in tables as hex or binary (default: hex)
    hashes(Hashes) -> Hashes = Hashes::Hex, parse_hashes, "FORM";
    /// The number of threads (default: all cores)
    threads(usize) -> Option<usize> = None, parse_threads, "N";
    /// The memory that a job fills before it spills to disk (default: 256M, at most 1/4 of RAM)
    memory_limit(u64) -> Option<u64> = None, parse_size, "SIZE";
    /// Where header scans are saved (default: blkdat in the user's cache directory)
    cache_dir(PathBuf) -> Option<PathBuf> = None, parse_path, "DIR";
    /// Where spill files and decompressed copies go (default: the cache directory)
    temp_dir(PathBuf) -> Option<PathBuf> = None, parse_path, "DIR";
}

/// hadoopcryptoledger's keys, without their prefix and normalised. The last two have no
/// counterpart: AuxPoW follows from the network, and splitting is always safe.
const HADOOP_KEYS: [(&str, Option<&str>); 6] = [
    ("io.file.buffer.size", Some("buffer_size")),
    ("filter.magic", Some("magic")),
    ("usedirectbuffer", Some("direct_buffer")),
    ("readauxpow", None),
    ("issplitable", None),
    ("issplittable", None),
];
const HADOOP_PREFIXES: [&str; 2] =
    ["hadoopcryptoledger.bitcoinblockinputformat.", "hadoopcryptoledeger.bitcoinblockinputformat."];

impl Options {
    /// Sets an option from text. Names match in any letter case, with or without `_` and `-`, and
    /// hadoopcryptoledger's keys are taken too.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let normalise = |name: &str| name.to_ascii_lowercase().replace(['_', '-'], "");
        let full = normalise(name);
        let key = HADOOP_PREFIXES.iter().find_map(|prefix| full.strip_prefix(prefix));
        let key = match HADOOP_KEYS.iter().find(|(known, _)| *known == key.unwrap_or(&full)) {
            Some((_, None)) => return Ok(()),
            Some((_, Some(ours))) => normalise(ours),
            None => key.unwrap_or(&full).into(),
        };
        let Some(spec) = Self::SPECS.iter().find(|spec| normalise(spec.name) == key) else {
            let nearest = nearest_name(name, Self::SPECS.iter().map(|spec| spec.name));
            return Err(Error::UnknownOption { name: name.into(), nearest });
        };
        (spec.set)(self, value.trim()).map_err(|reason| Error::invalid(spec.name, value, reason))
    }

    /// Reads files from another store than the local file system.
    #[must_use]
    pub fn store(self, store: Arc<dyn Store>) -> Self {
        Self { store, ..self }
    }

    /// Reports to a handle that another thread watches.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The `threads` option, or its default.
    pub fn thread_count(&self) -> usize {
        let chosen = self.threads.and_then(NonZero::new);
        chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }

    /// The `temp_dir` option, or its default; the directory is made if need be.
    pub fn temp_path(&self) -> Result<PathBuf> {
        if let Some(dir) = &self.temp_dir {
            std::fs::create_dir_all(dir).map_err(Error::io(dir.display()))?;
            return Ok(dir.clone());
        }
        // Containers and cluster workers often have no home that they can write to.
        let usable = |dir: &PathBuf| {
            std::fs::create_dir_all(dir).and_then(|()| tempfile::tempfile_in(dir)).is_ok()
        };
        Ok(self.cache_path().filter(usable).unwrap_or_else(env::temp_dir))
    }

    /// The `cache_dir` option, or its default if the user has a cache directory.
    pub fn cache_path(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("blkdat")))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

/// Of some known names, the one that a misspelt name most likely means.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let name = name.to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&name, known);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

fn local_store() -> Arc<dyn Store> {
    Arc::new(LocalStore)
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn parse_magics(text: &str) -> Result<Vec<Magic>, String> {
    text.split(',').map(parse).collect()
}

fn parse_size(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text).ok();
    let size = size.filter(|&size| size > 0);
    size.ok_or_else(|| "a size is a number of bytes above 0, such as 4096, 64K, 8M or 1G".into())
}

fn parse_switch(text: &str) -> Result<bool, String> {
    parse(&text.to_ascii_lowercase())
}

fn parse_hashes(text: &str) -> Result<Hashes, String> {
    match text.to_ascii_lowercase().as_str() {
        "hex" => Ok(Hashes::Hex),
        "binary" => Ok(Hashes::Binary),
        _ => Err("the forms are hex and binary".into()),
    }
}

fn parse_threads(text: &str) -> Result<usize, String> {
    let threads = text.parse().ok().filter(|threads| (1..=1024).contains(threads));
    threads.ok_or_else(|| "the number of threads is from 1 to 1024".into())
}

fn parse_path(text: &str) -> Result<PathBuf, String> {
    if text.is_empty() { Err("the path is empty".into()) } else { Ok(expand_home(text).into()) }
}
