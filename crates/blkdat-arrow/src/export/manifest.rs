//! What an export directory holds, and how it was made.

use std::collections::BTreeMap;

use blkdat::{BlockHash, Chain, Hashes, HeightRanges};
use serde::{Deserialize, Serialize};

use super::ExportError;
use crate::{Projection, file::FileFormat};

/// Covers the lists of blocks too. Raise it with any change that an earlier release would misread.
const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format_version: u64,
    pub options: Settings,
    pub coverage: Held,
    /// In the order of their names.
    pub ranges: Vec<RangeEntry>,
    /// Renames that may not have been made yet. `ranges` already describes their result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<Swap>,
}

/// The options that shape the rows, and so must be the same in every run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Settings {
    pub format: FileFormat,
    /// Each magic with its network's name, if that is known.
    pub networks: BTreeMap<String, Option<String>>,
    pub hashes: Hashes,
    pub all_blocks: bool,
    /// The names of each table's columns.
    pub tables: BTreeMap<String, Vec<String>>,
}

/// The blocks that an export holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Held {
    /// The heights of the best chain.
    pub ranges: HeightRanges,
    /// The number of blocks.
    pub blocks: u64,
    /// Those of them whose height is unknown.
    pub unknown_height_blocks: u64,
}

/// Blocks that share one file in each table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct RangeEntry {
    /// The files' name, without the extension.
    pub name: String,
    #[serde(flatten)]
    pub held: Held,
    pub last_block_hash: BlockHash,
    /// Of the list of its blocks.
    pub hash: String,
    pub unknown_spent_outputs: u64,
    /// Where those outputs were looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searched: Option<Searched>,
    /// By table.
    pub files: BTreeMap<String, FileEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Searched {
    pub ranges: HeightRanges,
    pub unknown_height_blocks: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct FileEntry {
    pub rows: u64,
    pub bytes: u64,
}

/// In some tables, one range's file gives way to another's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Swap {
    pub old: Option<String>,
    pub new: Option<String>,
    pub tables: Vec<String>,
}

impl Manifest {
    pub fn new(options: Settings) -> Self {
        let (coverage, ranges, pending) = Default::default();
        Self { format_version: FORMAT_VERSION, options, coverage, ranges, pending }
    }

    pub fn parse(json: &[u8], path: &str) -> Result<Self, ExportError> {
        #[derive(Deserialize)]
        struct Version {
            format_version: u64,
        }
        let damaged = |cause: String| ExportError::Damaged { path: path.into(), cause };
        let unreadable = |error: serde_json::Error| damaged(error.to_string());
        let Version { format_version: found } = serde_json::from_slice(json).map_err(unreadable)?;
        if found > FORMAT_VERSION {
            return Err(ExportError::NewerVersion {
                path: path.into(),
                found,
                known: FORMAT_VERSION,
            });
        }
        let manifest: Self = serde_json::from_slice(json).map_err(unreadable)?;

        // These become parts of paths.
        let ranges = manifest.ranges.iter().flat_map(|range| [&range.name, &range.hash]);
        let swap = manifest.pending.iter();
        let swap = swap.flat_map(|swap| swap.old.iter().chain(&swap.new).chain(&swap.tables));
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if let Some(name) = ranges.chain(swap).find(|name| !name.bytes().all(is_plain)) {
            return Err(damaged(format!("{name:?} is not a name that an export gives")));
        }
        let lacks_a_table =
            |range: &&RangeEntry| !range.files.keys().eq(manifest.options.tables.keys());
        match manifest.ranges.iter().find(lacks_a_table) {
            Some(range) => {
                Err(damaged(format!("{} does not have one file for each table", range.name)))
            }
            None => Ok(manifest),
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec_pretty(self).expect("every key is text");
        json.push(b'\n');
        json
    }

    /// Puts one range in the place of another. Either may be absent.
    pub fn replace(&mut self, old: Option<&str>, new: Option<RangeEntry>) {
        self.ranges.retain(|range| Some(range.name.as_str()) != old);
        self.ranges.extend(new);
        self.ranges.sort_by(|a, b| a.name.cmp(&b.name));
        self.coverage = Held::sum(self.ranges.iter().map(|range| &range.held));
    }
}

impl Held {
    pub(super) fn sum<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        Self {
            ranges: parts.clone().flat_map(|part| part.ranges.iter()).collect(),
            blocks: parts.clone().map(|part| part.blocks).sum(),
            unknown_height_blocks: parts.map(|part| part.unknown_height_blocks).sum(),
        }
    }
}

impl Settings {
    pub fn new(format: FileFormat, projections: &[Projection], chain: &Chain) -> Self {
        let networks = chain.networks().iter().map(|(magic, network)| {
            (magic.to_string(), network.map(|network| network.to_string()))
        });
        let tables = projections.iter().map(|projection| {
            let schema = projection.schema();
            let columns = schema.fields().iter().map(|field| field.name().clone());
            (projection.table().name().into(), columns.collect())
        });
        Self {
            format,
            networks: networks.collect(),
            hashes: chain.options().hashes,
            all_blocks: chain.options().all_blocks,
            tables: tables.collect(),
        }
    }

    pub fn require_same(&self, now: &Self) -> Result<(), ExportError> {
        if self.networks != now.networks {
            let [before, now] = [self, now].map(Self::describe_networks);
            return Err(ExportError::OtherNetwork { before, now });
        }
        match self.describe().zip(now.describe()).find(|(before, now)| before != now) {
            Some(((what, before), (_, now))) => {
                Err(ExportError::DifferentOptions { what, before, now })
            }
            None => Ok(()),
        }
    }

    fn describe_networks(&self) -> String {
        let names = self.networks.iter().map(|(magic, name)| match name {
            Some(name) => format!("{name} ({magic})"),
            None => magic.clone(),
        });
        names.collect::<Vec<_>>().join(", ")
    }

    fn describe(&self) -> impl Iterator<Item = (String, String)> {
        let general = [
            ("format", self.format.to_string()),
            ("hashes", format!("{:?}", self.hashes).to_lowercase()),
            ("all_blocks", self.all_blocks.to_string()),
            ("tables", self.tables.keys().cloned().collect::<Vec<_>>().join(",")),
        ];
        let columns = self.tables.iter();
        let columns =
            columns.map(|(table, names)| (format!("columns of {table}"), names.join(",")));
        general.into_iter().map(|(what, value)| (what.into(), value)).chain(columns)
    }
}
