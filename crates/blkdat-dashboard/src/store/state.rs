//! The store at one tip: a snapshot of the database, and the sums that are kept in memory.

use std::sync::Arc;

use blkdat::{Excerpts, HeightRanges, Network, Options};
use fjall::{Readable, Snapshot};
use serde::{Deserialize, Serialize};

use super::{block::BlockEntry, buckets::Buckets, tables::Tables, timeline::Timeline};
use crate::{Error, Result};

/// What holds for a database from its build on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct About {
    pub network: Option<Network>,
    pub is_whole: bool,
    pub has_undo_files: bool,
    /// A repeated coinbase changes what earlier blocks count for, so it cannot be taken out.
    pub last_repeat: Option<u32>,
}

/// Times in headers are out of order by up to about this many seconds.
const CLOCK_SLACK: u32 = 2 * 60 * 60;

pub const ABOUT: &[u8] = b"about";

/// Enough of a block to tell whether the source still has it, and where gaps lie in time.
pub struct Indexed {
    pub height: u32,
    pub time: u32,
    pub file: u32,
    pub mark: u64,
}

pub struct State {
    pub about: About,
    pub blocks: Vec<Indexed>,
    pub ranges: Vec<(u32, u32)>,
    pub transaction_count: i64,
    pub blocks_without_fees: i64,
    pub timeline: Timeline,
    pub buckets: Buckets,
    pub(super) snapshot: Snapshot,
    pub(super) excerpts: Excerpts,
    pub(super) tables: Arc<Tables>,
}

impl State {
    pub(super) fn load(tables: Tables, options: &Options) -> Result<Self> {
        let (snapshot, tables) = (tables.database.snapshot(), Arc::new(tables));
        let about = snapshot.get(&tables.meta, ABOUT)?.ok_or(Error::Damaged)?;
        let mut state = Self {
            about: postcard::from_bytes(&about)?,
            blocks: Vec::new(),
            ranges: Vec::new(),
            transaction_count: 0,
            blocks_without_fees: 0,
            timeline: Timeline::default(),
            buckets: Buckets::default(),
            snapshot,
            excerpts: Excerpts::new(options),
            tables: tables.clone(),
        };
        for block in tables.blocks.iter() {
            state.push(&postcard::from_bytes(&block.value()?)?);
        }
        for class in tables.buckets.iter() {
            let (coins, counts) = class.into_inner()?;
            let coins = u128::from_be_bytes(*coins.first_chunk().ok_or(Error::Damaged)?);
            state.buckets.add(coins, postcard::from_bytes(&counts)?);
        }
        Ok(state)
    }

    pub(super) fn push(&mut self, block: &BlockEntry) {
        let BlockEntry { height, time, file, mark, .. } = *block;
        self.blocks.push(Indexed { height, time, file, mark });
        match self.ranges.last_mut().filter(|(_, last)| *last + 1 == height) {
            Some((_, last)) => *last = height,
            None => self.ranges.push((height, height)),
        }
        self.count(block, 1);
    }

    pub(super) fn pop(&mut self, block: &BlockEntry) {
        self.blocks.pop();
        let shortened = self.ranges.pop().filter(|(first, last)| first < last);
        self.ranges.extend(shortened.map(|(first, last)| (first, last - 1)));
        self.count(block, -1);
    }

    fn count(&mut self, block: &BlockEntry, sign: i8) {
        self.transaction_count += i64::from(sign) * i64::from(block.transaction_count);
        self.blocks_without_fees += i64::from(sign) * i64::from(block.fees.is_none());
        self.timeline.add(block, sign);
    }

    pub fn tip_height(&self) -> u32 {
        self.blocks.last().map_or(0, |tip| tip.height)
    }

    pub fn tip(&self) -> Result<BlockEntry> {
        self.block(self.tip_height())?.ok_or(Error::Damaged)
    }

    pub fn confirmations(&self, height: u32) -> u32 {
        (self.tip_height() - height).saturating_add(1)
    }

    pub fn heights(&self) -> HeightRanges {
        self.ranges.iter().map(|&(first, last)| first..=last).collect()
    }

    /// The first and last seconds of the stretches of time in which the source may lack blocks:
    /// before its first height, between its ranges, and after its tip. They ascend, and lie apart.
    pub fn gaps(&self) -> Vec<(u32, u32)> {
        let (mut gaps, mut at, mut last_time) = (Vec::new(), 0, 0u32);
        for &(first, last) in &self.ranges {
            let first_time = self.blocks[at].time;
            if first > 0 {
                let (from, to) = (last_time.min(first_time), last_time.max(first_time));
                gaps.push((from.saturating_sub(CLOCK_SLACK), to.saturating_add(CLOCK_SLACK)));
            }
            at += (last - first) as usize + 1;
            last_time = self.blocks[at - 1].time;
        }
        gaps.push((self.timeline.extent().1, u32::MAX));
        gaps.sort_unstable();
        gaps.dedup_by(|later, earlier| {
            let overlap = later.0 <= earlier.1;
            if overlap {
                earlier.1 = earlier.1.max(later.1);
            }
            overlap
        });
        gaps
    }

    /// Whether every payment and spend is known, as balances need.
    pub fn has_totals(&self) -> bool {
        self.about.is_whole && self.blocks_without_fees == 0
    }
}
