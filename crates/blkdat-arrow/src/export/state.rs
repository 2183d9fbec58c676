//! The two things that a run compares: what the directory holds, and what the source has.

use std::{collections::HashSet, ops::Range, sync::OnceLock};

use blkdat::{BlockHash, Chain};

use super::{
    block_list::{self, Listed},
    directory::Directory,
    manifest::{Manifest, RangeEntry, Searched},
};
use crate::{Projection, Result};

/// What earlier runs left.
#[derive(Default)]
pub(super) struct Exported {
    pub ranges: Vec<OldRange>,
    /// The blocks of all ranges that still have a file.
    pub blocks: Vec<Listed>,
}

pub(super) struct OldRange {
    pub entry: RangeEntry,
    /// Its part of [`Exported::blocks`].
    pub blocks: Range<usize>,
    /// For each table, whether its file is still there.
    pub has_file: Vec<bool>,
}

impl Exported {
    pub fn read(directory: &Directory, manifest: &Manifest, tables: &[Projection]) -> Result<Self> {
        let mut exported = Self::default();
        for entry in &manifest.ranges {
            let has_file =
                |table: &Projection| directory.has_file(manifest, table.table().name(), entry);
            let has_file: Vec<bool> = tables.iter().map(has_file).collect::<Result<_>>()?;
            let start = exported.blocks.len();
            if has_file.contains(&true) {
                directory.read_list(entry, &mut exported.blocks)?;
            }
            let blocks = start..exported.blocks.len();
            exported.ranges.push(OldRange { entry: entry.clone(), blocks, has_file });
        }
        Ok(exported)
    }
}

/// All blocks of the source. Those outside the selection are not exported, but they are evidence.
pub(super) struct Source {
    pub chain: Chain,
    pub blocks: Vec<Listed>,
    pub is_selected: Vec<bool>,
    pub extent: Searched,
    stale: OnceLock<HashSet<BlockHash>>,
}

impl Source {
    pub fn new(selection: &Chain) -> Self {
        let chain = selection.unselected();
        let (mut blocks, mut is_selected) = (Vec::with_capacity(chain.len()), Vec::new());
        let mut selected = selection.infos().peekable();
        for info in chain.infos() {
            is_selected
                .push(selection.len() == chain.len() || selected.next_if_eq(&info).is_some());
            blocks.push(Listed::new(info));
        }
        let extent = Searched {
            ranges: block_list::heights(&blocks),
            unknown_height_blocks: blocks.iter().filter(|block| block.height.is_none()).count()
                as u64,
        };
        Self { chain, blocks, is_selected, extent, stale: OnceLock::new() }
    }

    /// Whether the source stores a block on a branch that lost.
    pub fn has_as_stale(&self, hash: BlockHash) -> bool {
        self.stale.get_or_init(|| self.chain.stale_hashes().collect()).contains(&hash)
    }

    pub fn has_undo_file(&self, position: usize) -> bool {
        self.chain.undo_file(position).is_some()
    }

    /// Reads the block, since the plan does not give parents.
    pub fn parent(&self, position: usize) -> Result<Option<BlockHash>> {
        let block = self.chain.slice(position..position + 1).raw_blocks().next().transpose()?;
        Ok(block.map(|block| block.header().previous_block_hash()))
    }
}
