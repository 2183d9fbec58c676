//! The unit of work of a thread or of a cluster's task.

use std::{collections::HashMap, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{BlockInfo, Blocks, DataFile, RawBlocks, Transactions};
use crate::{
    Chain, HeightRanges, Magic, Network, Options, Progress, Result, Store,
    encoding::{decode, encode},
    source::OpenFiles,
    undo::{DerivedUndo, UndoPlace},
};

/// Some blocks of a chain with all that is needed to read them, on any thread or in any process.
///
/// ```
/// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::Options::new().split_size(64 << 10).open([source])?;
/// let mut blocks = 0;
/// for split in chain.splits() {
///     let sent = split.to_bytes();
///     for block in blkdat::Split::from_bytes(&sent)?.blocks() {
///         blocks += usize::from(block?.height().is_some());
///     }
/// }
/// assert_eq!(blocks, chain.len());
/// # Ok::<(), blkdat::Error>(())
/// ```
#[derive(Clone)]
pub struct Split(pub(super) Arc<Shared>);

/// What the records of a split share.
pub(super) struct Shared {
    pub contents: Contents,
    pub open: Arc<OpenFiles>,
    pub derived: Option<Arc<dyn DerivedUndo>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    pub options: Options,
    pub networks: Vec<(Magic, Option<Network>)>,
    pub files: Vec<DataFile>,
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub info: BlockInfo,
    /// A position in the split's files, here and in `undo`.
    pub file: u32,
    pub undo: Option<UndoPlace>,
}

impl Split {
    pub(crate) fn new(chain: &Chain, ids: &[u32]) -> Self {
        let (mut files, mut positions, mut last) = (Vec::new(), HashMap::new(), [None; 2]);
        let mut position_of = |is_undo: bool, index: u32, file: &DataFile| {
            let last: &mut Option<(u32, u32)> = &mut last[usize::from(is_undo)];
            if let Some((_, position)) = last.filter(|&(known, _)| known == index) {
                return position;
            }
            let position = *positions.entry((is_undo, index)).or_insert_with(|| {
                files.push(file.clone());
                files.len() as u32 - 1
            });
            last.insert((index, position)).1
        };

        let plan = &chain.plan;
        let entry = |&id: &u32| Entry {
            info: plan.info(id),
            file: position_of(false, plan.record(id).file, &plan.file_of(id).data),
            undo: chain.pairing.as_ref().and_then(|pairing| {
                let (place, file) = pairing.place(id)?;
                Some(UndoPlace { file: position_of(true, place.file, file), ..place })
            }),
        };
        let entries = ids.iter().map(entry).collect();
        let (options, networks) = (chain.options().clone(), chain.networks().to_vec());
        let contents = Contents { options, networks, files, entries };
        Self(Arc::new(Shared {
            contents,
            open: chain.open.clone(),
            derived: chain.derived.clone(),
        }))
    }

    /// The blocks, undecoded.
    pub fn raw_blocks(&self) -> RawBlocks {
        RawBlocks::new([self.clone()].into_iter())
    }

    /// The blocks.
    pub fn blocks(&self) -> Blocks {
        Blocks::new(self.raw_blocks())
    }

    /// The transactions of the blocks.
    pub fn transactions(&self) -> Transactions {
        Transactions::new(self.blocks())
    }

    /// What the plan knows of each block, without any reading.
    pub fn infos(&self) -> impl ExactSizeIterator<Item = &BlockInfo> + DoubleEndedIterator {
        self.0.contents.entries.iter().map(|entry| &entry.info)
    }

    /// The known heights of the blocks.
    pub fn heights(&self) -> HeightRanges {
        self.infos().filter_map(|info| info.height).collect()
    }

    /// The bytes of the blocks.
    pub fn size(&self) -> u64 {
        self.infos().map(|info| u64::from(info.size)).sum()
    }

    /// The options of the chain that the split is from.
    pub fn options(&self) -> &Options {
        &self.0.contents.options
    }

    /// The networks of the chain that the split is from: see [`Chain::networks`].
    pub fn networks(&self) -> &[(Magic, Option<Network>)] {
        &self.0.contents.networks
    }

    /// The blocks that spend something and have no undo record, neither the node's nor a derived
    /// one. This reads nothing.
    pub fn lacking_undo(&self) -> impl Iterator<Item = &BlockInfo> {
        let unpaired = self.0.contents.entries.iter().filter(|entry| entry.undo.is_none());
        let infos = unpaired.map(|entry| &entry.info);
        infos.filter(|info| info.transaction_count > 1 && self.0.derived.is_none())
    }

    /// The split as bytes, for a process with the same version of the library. Undo records that
    /// were derived, not read from a node's files, stay behind.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.0.contents)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes), for a split of local files.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_in(bytes, Options::new().store, Progress::default())
    }

    /// The inverse of [`to_bytes`](Self::to_bytes), with the two options that are not serialised.
    pub fn from_bytes_in(bytes: &[u8], store: Arc<dyn Store>, progress: Progress) -> Result<Self> {
        let mut contents: Contents = decode(bytes, "split")?;
        contents.options = contents.options.store(store).progress(progress);
        let open = Arc::new(OpenFiles::new(&contents.options));
        Ok(Self(Arc::new(Shared { contents, open, derived: None })))
    }
}

impl fmt::Debug for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Split({} blocks, {} bytes, {})", self.infos().len(), self.size(), self.heights())
    }
}
