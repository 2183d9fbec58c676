//! Spent outputs from the undo files of a running node.

use std::{collections::HashMap, path::Path};

use blkdat::{BlockHash, BlockRecord, Chain, Options, Result, expand_glob};

use super::rows::{Coin, Coins};

/// The heights that are paired with their undo records at once, in a backfill.
const WINDOW: u32 = 10_000;

pub(super) struct UndoFiles {
    source: String,
    options: Options,
    whole: Chain,
    paired: Chain,
    positions: HashMap<BlockHash, usize>,
}

impl UndoFiles {
    pub fn open(source: &str, options: &Options) -> Result<Self> {
        // Disconnected blocks are looked up too.
        let mut options = options.clone().all_blocks(true);
        (options.from_height, options.to_height) = (None, None);
        let whole = options.survey([source])?;
        let (paired, positions) = (whole.slice(0..0), HashMap::new());
        Ok(Self { source: source.into(), options, whole, paired, positions })
    }

    /// The coins of each transaction after the coinbase, if the files have the block's record.
    pub fn coins(&mut self, hash: BlockHash, height: u32) -> Result<Option<Vec<Coins>>> {
        let has_record = |block: &BlockRecord| block.raw().has_undo_record();
        let mut block = self.block(hash, height)?;
        // A node stores a block before it connects it, which it may have done since.
        if block.as_ref().is_some_and(|block| !has_record(block)) {
            self.positions.clear();
            self.whole = self.options.survey([&self.source])?;
            block = self.block(hash, height)?;
        }
        let Some(block) = block.filter(has_record) else { return Ok(None) };
        let spends = block.spends()?;
        let own =
            |coin: blkdat::Coin<'_>| Coin::new(coin.height(), coin.value(), &coin.script_pubkey());
        let coins = |index| spends.coins(index).map(|coin| coin.map(own)).collect();
        Ok(Some((1..block.transaction_count()).map(coins).collect()))
    }

    fn block(&mut self, hash: BlockHash, height: u32) -> Result<Option<BlockRecord>> {
        if !self.positions.contains_key(&hash) {
            self.paired = self.chain_with(hash, height)?.with_undo()?;
            self.positions = self.paired.infos().map(|info| info.hash).zip(0..).collect();
        }
        let Some(&at) = self.positions.get(&hash) else { return Ok(None) };
        self.paired.slice(at..at + 1).blocks().next().transpose()
    }

    /// A new block is nearly always in the last files, which are far cheaper to open than all.
    fn chain_with(&mut self, hash: BlockHash, height: u32) -> Result<Chain> {
        let has_block = |chain: &Chain| chain.infos().any(|info| info.hash == hash);
        let window = |whole: &Chain| whole.heights(height..height.saturating_add(WINDOW));
        let known = window(&self.whole);
        if has_block(&known) {
            return Ok(known);
        }
        if let Some(last) = self.last_files()?.filter(has_block) {
            return Ok(last.filter(|info| info.hash == hash || info.height > Some(height)));
        }
        self.whole = self.options.survey([&self.source])?;
        Ok(window(&self.whole))
    }

    fn last_files(&self) -> Result<Option<Chain>> {
        let directory = self.whole.files().last().and_then(|file| Path::new(file).parent());
        let Some(directory) = directory else { return Ok(None) };
        let files =
            expand_glob(&*self.options.store, &format!("{}/blk*.dat", directory.display()))?;
        let last = &files[files.len().saturating_sub(2)..];
        let open = || self.options.survey(last.iter().map(|file| &file.path));
        (!last.is_empty()).then(open).transpose()
    }
}
