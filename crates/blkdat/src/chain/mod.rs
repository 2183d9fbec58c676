//! A planned source, and the ways to read it.

mod count;
mod cut;
mod fold;
mod open;

use std::{fmt, ops::RangeBounds, sync::Arc};

pub use count::Count;
pub use open::open;

use crate::{
    BlockHash, BlockInfo, Blocks, Coverage, DerivedUndo, Error, Magic, Network, Options, Progress,
    RawBlocks, Result, Transactions,
    plan::{Plan, Role},
    source::OpenFiles,
    undo::Pairing,
};

/// The blocks of a source as they were when it was opened, in reading order.
///
/// It can be read any number of times, and is cheap to clone.
///
/// ```
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::open(data_dir)?;
/// // Selecting reads no block: the plan has heights, times, sizes and transaction counts.
/// let busy = chain.heights(200..=300).filter(|info| info.transaction_count > 1);
/// for block in busy.blocks() {
///     let block = block?;
///     assert_eq!(block.txids()?.len(), block.info().transaction_count as usize);
/// }
/// assert_eq!(chain.heights(200..=300).coverage().ranges.to_string(), "heights 200-300");
/// # Ok::<(), blkdat::Error>(())
/// ```
#[derive(Clone)]
pub struct Chain {
    pub(crate) plan: Arc<Plan>,
    /// Positions in the plan's records: before any selection, and those that are read.
    whole: Arc<[u32]>,
    selected: Arc<[u32]>,
    sources: Arc<[String]>,
    options: Arc<Options>,
    pub(crate) open: Arc<OpenFiles>,
    pub(crate) pairing: Option<Arc<Pairing>>,
    pub(crate) derived: Option<Arc<dyn DerivedUndo>>,
}

impl Chain {
    /// The blocks, undecoded.
    pub fn raw_blocks(&self) -> RawBlocks {
        RawBlocks::new(self.work_units(cut::WORK_UNIT))
    }

    /// The blocks.
    pub fn blocks(&self) -> Blocks {
        Blocks::new(self.raw_blocks())
    }

    /// The transactions of the blocks.
    pub fn transactions(&self) -> Transactions {
        Transactions::new(self.blocks())
    }

    /// The number of blocks.
    pub fn len(&self) -> usize {
        self.selected.len()
    }

    /// Whether there is no block, as can be after a selection.
    pub fn is_empty(&self) -> bool {
        self.selected.is_empty()
    }

    /// The bytes of the blocks.
    pub fn size(&self) -> u64 {
        self.selected.iter().map(|&id| u64::from(self.plan.record(id).size)).sum()
    }

    /// What the plan knows of each block, without any reading.
    pub fn infos(&self) -> impl ExactSizeIterator<Item = BlockInfo> + DoubleEndedIterator + '_ {
        self.selected.iter().map(|&id| self.plan.info(id))
    }

    /// What the plan knows of the block at a position in reading order.
    pub fn info(&self, position: usize) -> Option<BlockInfo> {
        Some(self.plan.info(*self.selected.get(position)?))
    }

    /// The options that the source was opened with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The magics that are read, each with its network if that is known.
    pub fn networks(&self) -> &[(Magic, Option<Network>)] {
        &self.plan.networks
    }

    /// The network, unless it is unknown or there are several.
    pub fn network(&self) -> Option<Network> {
        if let [(_, network)] = self.networks() { *network } else { None }
    }

    /// The sources, resolved: as absolute paths, or as URLs without credentials.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// The blocks that the source stores on branches that lost, whatever the selection.
    pub fn stale_hashes(&self) -> impl Iterator<Item = BlockHash> + '_ {
        self.hashes_in_role(Role::Stale)
    }

    /// The blocks that the source stores past the last one that its node connected.
    pub fn unconnected_hashes(&self) -> impl Iterator<Item = BlockHash> + '_ {
        self.hashes_in_role(Role::Unconnected)
    }

    fn hashes_in_role(&self, role: Role) -> impl Iterator<Item = BlockHash> + '_ {
        let records = (0..).zip(&self.plan.records);
        records
            .filter(move |&(id, _)| self.plan.tree.role(id) == role)
            .map(|(_, record)| record.hash)
    }

    /// The paths or URLs of the block files, in stored order.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.plan.files.iter().map(|file| file.data.entry.path.as_str())
    }

    /// The heights that the chain gives, and what was left out of it.
    pub fn coverage(&self) -> Coverage {
        let tree = &self.plan.tree;
        let best = || self.selected.iter().copied().filter(|&id| tree.role(id) == Role::Best);
        let ranges: crate::HeightRanges = best().filter_map(|id| tree.height(id)).collect();
        let tip = best().max_by_key(|&id| (tree.height(id), tree.island_index(id), tree.depth(id)));
        let name = |&(magic, network): &(Magic, Option<Network>)| {
            network.map_or_else(|| magic.to_string(), |network| network.to_string())
        };
        Coverage {
            network: self.networks().iter().map(name).collect::<Vec<_>>().join(","),
            first_height: ranges.first(),
            tip_height: ranges.last(),
            tip: tip.map(|id| self.plan.record(id).hash),
            ranges,
            unknown_height_blocks: self
                .selected
                .iter()
                .filter(|&&id| tree.height(id).is_none())
                .count() as u64,
            left_out: self.plan.left_out.clone(),
        }
    }

    /// Fails unless the chain is one network's best chain, unbroken from its genesis block.
    pub fn require_whole_history(&self) -> Result<()> {
        let tree = &self.plan.tree;
        let mut parent = None;
        let is_whole = self.selected.iter().zip(0..).all(|(&id, height)| {
            tree.height(id) == Some(height) && tree.parent(id) == parent.replace(id)
        });
        if is_whole && !self.is_empty() {
            return Ok(());
        }
        let Coverage { ranges, unknown_height_blocks, .. } = self.coverage();
        let absent =
            ranges.missing(0..=ranges.last().unwrap_or(0) + u32::from(unknown_height_blocks > 0));
        let missing = match absent.is_empty() {
            true => "one unbroken chain and nothing else, which this job needs".into(),
            false => format!("{absent}, and this job needs the whole history"),
        };
        Err(Error::MissingHeights { missing, present: ranges })
    }

    /// Those of the blocks that pass a test.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&BlockInfo) -> bool) -> Self {
        self.select(|id| keep(&self.plan.info(id)))
    }

    /// Those of the blocks whose heights are known and in a range. Unlike the options
    /// `from_height` and `to_height`, this does not ask that the source has them.
    #[must_use]
    pub fn heights(&self, heights: impl RangeBounds<u32>) -> Self {
        self.select(|id| self.plan.tree.height(id).is_some_and(|height| heights.contains(&height)))
    }

    /// The blocks at some positions in reading order.
    ///
    /// # Panics
    ///
    /// If the positions go past [`len`](Self::len).
    #[must_use]
    pub fn slice(&self, positions: std::ops::Range<usize>) -> Self {
        Self { selected: self.selected[positions].into(), ..self.clone() }
    }

    /// As [`slice`](Self::slice), for any ascending positions.
    #[must_use]
    pub fn pick(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let selected = positions.into_iter().map(|position| self.selected[position]).collect();
        Self { selected, ..self.clone() }
    }

    /// The chain before any selection, that of `from_height` and `to_height` included.
    #[must_use]
    pub fn unselected(&self) -> Self {
        Self { selected: self.whole.clone(), ..self.clone() }
    }

    /// The same blocks, reporting to another handle. A cancelled handle stays cancelled.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Self {
        Self { options: Arc::new(self.options().clone().progress(progress)), ..self.clone() }
    }

    /// Pairs the blocks with the node's undo records, so that
    /// [`BlockRecord::spends`](crate::BlockRecord::spends) knows what they spend.
    pub fn with_undo(&self) -> Result<Self> {
        self.paired(false)
    }

    /// As [`with_undo`](Self::with_undo), and also pairs blocks that spend nothing with their
    /// empty records, which are of use only to check them.
    pub fn with_every_undo_record(&self) -> Result<Self> {
        self.paired(true)
    }

    /// The blocks that spend something and have not been paired with an undo record.
    #[must_use]
    pub fn lacking_undo(&self) -> Self {
        let is_paired =
            |id| self.pairing.as_ref().is_some_and(|pairing| pairing.place(id).is_some());
        self.select(|id| self.plan.record(id).transaction_count > 1 && !is_paired(id))
    }

    /// Those of the blocks [`lacking_undo`](Self::lacking_undo) whose record is intact, but cannot
    /// be told from that of a block with the same parent.
    #[must_use]
    pub fn ambiguous_undo(&self) -> Self {
        self.select(|id| self.pairing.as_ref().is_some_and(|paired| paired.ambiguous.contains(&id)))
    }

    /// Whether each block that spends something has an undo file beside its own. This reads nothing.
    pub fn has_undo_files(&self) -> bool {
        let mut spending =
            self.selected.iter().filter(|&&id| self.plan.record(id).transaction_count > 1);
        spending.all(|&id| self.plan.file_of(id).source.undo.is_some())
    }

    /// The undo file beside that of the block at a position in reading order, if there is one.
    pub fn undo_file(&self, position: usize) -> Option<&str> {
        self.plan.file_of(*self.selected.get(position)?).data.undo.as_deref()
    }

    /// Gives the blocks [`lacking_undo`](Self::lacking_undo) their records from elsewhere.
    #[must_use]
    pub fn with_derived_undo(&self, derived: Arc<dyn DerivedUndo>) -> Self {
        Self { derived: Some(derived), ..self.clone() }
    }

    fn paired(&self, every_block: bool) -> Result<Self> {
        let pairing = Pairing::new(self, &self.selected, every_block)?;
        Ok(Self { pairing: Some(Arc::new(pairing)), ..self.clone() })
    }

    fn select(&self, mut keep: impl FnMut(u32) -> bool) -> Self {
        Self {
            selected: self.selected.iter().copied().filter(|&id| keep(id)).collect(),
            ..self.clone()
        }
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Coverage { network, ranges, .. } = self.coverage();
        write!(f, "Chain({network}, {} blocks, {ranges})", self.len())
    }
}
