//! Groups blocks into ranges, and orders the work so that every step leaves a sound export.

use std::collections::BTreeMap;

use blkdat::Magic;

use super::{
    ExportError,
    block_list::{self, Listed},
    changes::{Changes, Fate},
    manifest::Held,
    state::{Exported, Source},
};
use crate::{Dialect, Projection, Result, file::FileFormat};

/// A range holds the blocks of so many splits: by default, 1 GiB.
const SPLITS_IN_A_RANGE: u64 = 8;

/// Blocks that fill a hole later join the range around it, so its holes are bounded. This many
/// covers the ragged edge of a pruned node.
const MOST_MISSING_IN_A_RANGE: u32 = 1024;

const STORED: &str = "stored";
const UNKNOWN: &str = "unknown";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A position among the exported blocks. Its rows are copied from their file.
    Exported(u32),
    /// A position in the source.
    Source(u32),
}

/// One range as it will be. It replaces at most one, which keeps each commit a matter of renames.
pub(super) struct Job {
    /// A position among the exported ranges.
    pub old: Option<usize>,
    pub name: String,
    /// Empty if the range is removed.
    pub blocks: Vec<Origin>,
    /// The tables whose files are written; none if the range is kept as it is.
    pub tables: Vec<usize>,
}

/// What a run will do.
pub(super) struct Plan {
    pub exported: Exported,
    pub source: Source,
    pub changes: Changes,
    /// In the order in which to run them.
    pub jobs: Vec<Job>,
}

struct Draft {
    old: Option<usize>,
    /// The number of a range in stored order; `None` for one in order of height.
    serial: Option<u32>,
    blocks: Vec<Origin>,
    bytes: u64,
    span: Option<(u32, u32)>,
}

impl Draft {
    fn new(old: Option<usize>, serial: Option<u32>) -> Self {
        Self { old, serial, blocks: Vec::new(), bytes: 0, span: None }
    }

    fn push(&mut self, origin: Origin, block: &Listed) {
        self.blocks.push(origin);
        self.bytes += u64::from(block.size);
        if let Some(height) = block.height.filter(|_| self.serial.is_none()) {
            let (first, last) = self.span.unwrap_or((height, height));
            self.span = Some((first.min(height), last.max(height)));
        }
    }

    fn takes(&self, block: &Listed, most_bytes: u64) -> bool {
        let has_room = self.bytes + u64::from(block.size) <= most_bytes;
        match self.span.zip(block.height) {
            Some(((_, last), height)) if height < last => true,
            Some(((first, _), height)) => {
                let missing = (height - first).saturating_sub(self.blocks.len() as u32);
                has_room && missing <= MOST_MISSING_IN_A_RANGE
            }
            None => has_room,
        }
    }
}

impl Plan {
    pub fn new(
        exported: Exported,
        source: Source,
        tables: &[Projection],
        format: FileFormat,
    ) -> Result<Self> {
        let changes = Changes::find(&exported, &source, tables)?;
        let mut plan = Self { exported, source, changes, jobs: Vec::new() };
        let mut drafts = plan.surviving_ranges();
        plan.place_added(&mut drafts);
        let mut jobs: Vec<_> =
            drafts.into_iter().map(|draft| plan.job(draft, tables.len())).collect();
        jobs.iter().try_for_each(|job| plan.require_rewritable(job, tables, format))?;

        // Rows go before those that replace them arrive: whole ranges from the top down, then blocks
        // whose height has become known.
        jobs.sort_by(|a, b| a.name.cmp(&b.name));
        let (removals, mut others): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|job| job.blocks.is_empty());
        others.sort_by_key(|job| !(job.old.is_some() && job.name.starts_with(UNKNOWN)));
        plan.jobs = removals.into_iter().rev().chain(others).collect();
        Ok(plan)
    }

    pub fn block(&self, origin: Origin) -> &Listed {
        match origin {
            Origin::Exported(index) => &self.exported.blocks[index as usize],
            Origin::Source(position) => &self.source.blocks[position as usize],
        }
    }

    pub fn held(&self, job: &Job) -> Held {
        let blocks = || job.blocks.iter().map(|&origin| self.block(origin));
        Held {
            ranges: block_list::heights(blocks()),
            blocks: job.blocks.len() as u64,
            unknown_height_blocks: blocks().filter(|block| block.height.is_none()).count() as u64,
        }
    }

    /// The tables of a job that have no earlier file to copy from.
    pub fn lacking(&self, job: &Job) -> Vec<usize> {
        let has_file =
            |table: usize| job.old.is_some_and(|old| self.exported.ranges[old].has_file[table]);
        job.tables.iter().copied().filter(|&table| !has_file(table)).collect()
    }

    /// Where in the source a block is read, unless all its rows are copied.
    pub fn position_to_read(&self, origin: Origin, lacks_files: bool) -> Option<u32> {
        match origin {
            Origin::Source(position) => Some(position),
            Origin::Exported(index) => self.changes.twins[index as usize].filter(|_| lacks_files),
        }
    }

    fn surviving_ranges(&self) -> Vec<Draft> {
        let ranges = self.exported.ranges.iter().enumerate();
        let drafts = ranges.map(|(old, range)| {
            let mut draft = Draft::new(Some(old), serial_of(&range.entry.name));
            for index in range.blocks.clone() {
                let origin = match self.changes.fates[index] {
                    Fate::Kept => Origin::Exported(index as u32),
                    Fate::Rebuilt(position) => Origin::Source(position),
                    Fate::Dropped => continue,
                };
                draft.push(origin, self.block(origin));
            }
            draft
        });
        drafts.collect()
    }

    /// Each new block joins the range around it or before it, while that has room. So daily runs
    /// cut the same ranges as a single one.
    fn place_added(&self, drafts: &mut Vec<Draft>) {
        let options = self.source.chain.options();
        let most_bytes = options.split_size.saturating_mul(SPLITS_IN_A_RANGE);
        let (mut by_start, mut last_stored) = (BTreeMap::<(Magic, u32), usize>::new(), None);
        for (index, draft) in drafts.iter().enumerate() {
            match (draft.blocks.first(), draft.span) {
                (Some(&origin), Some((first, _))) => {
                    by_start.insert((self.block(origin).magic, first), index);
                }
                (Some(_), None) => last_stored = Some(index),
                (None, _) => {}
            }
        }
        for &position in &self.changes.added {
            let block = &self.source.blocks[position as usize];
            let place = block.place().filter(|_| !options.all_blocks);
            let before = match place {
                Some(place) => {
                    by_start.range((place.0, 0)..=place).next_back().map(|(_, &index)| index)
                }
                None => last_stored,
            };
            let index = before.filter(|&index| drafts[index].takes(block, most_bytes));
            let index = index.unwrap_or_else(|| {
                let next_serial = before
                    .and_then(|index| drafts[index].serial)
                    .map_or(0, |last| last.saturating_add(1));
                match place {
                    Some(place) => by_start.extend([(place, drafts.len())]),
                    None => last_stored = Some(drafts.len()),
                }
                drafts.push(Draft::new(None, place.is_none().then_some(next_serial)));
                drafts.len() - 1
            });
            drafts[index].push(Origin::Source(position), block);
        }
    }

    fn job(&self, Draft { old, serial, mut blocks, span, .. }: Draft, tables: usize) -> Job {
        let range = old.map(|old| &self.exported.ranges[old]);
        let options = self.source.chain.options();
        let name = match span {
            Some((first, last)) => {
                blocks.sort_by_key(|&origin| self.block(origin).height);
                match Dialect::from(&self.source.chain).several_networks {
                    false => format!("{first:010}-{last:010}"),
                    true => format!("{}-{first:010}-{last:010}", self.block(blocks[0]).magic),
                }
            }
            None => range.map(|range| range.entry.name.clone()).unwrap_or_else(|| {
                let order = if options.all_blocks { STORED } else { UNKNOWN };
                format!("{order}-{:010}", serial.unwrap_or(0))
            }),
        };
        let unchanged = range.filter(|range| {
            let before = range.blocks.clone().map(|index| Origin::Exported(index as u32));
            !blocks.is_empty() && before.eq(blocks.iter().copied())
        });
        let is_written = |&table: &usize| unchanged.is_none_or(|range| !range.has_file[table]);
        Job { old, name, blocks, tables: (0..tables).filter(is_written).collect() }
    }

    fn require_rewritable(
        &self,
        job: &Job,
        tables: &[Projection],
        format: FileFormat,
    ) -> Result<()> {
        let Some((&table, old)) = self.lacking(job).first().zip(job.old) else { return Ok(()) };
        let is_gone = |&origin: &Origin| {
            let now = self.position_to_read(origin, true).map(|at| self.block(Origin::Source(at)));
            now.is_none_or(|now| now.height != self.block(origin).height)
        };
        let gone: Vec<_> = job.blocks.iter().copied().filter(is_gone).collect();
        if gone.is_empty() {
            return Ok(());
        }
        let name = &self.exported.ranges[old].entry.name;
        Err(ExportError::CannotRewrite {
            path: format!("{}/{name}.{format}", tables[table].table().name()),
            heights: gone.iter().filter_map(|&origin| self.block(origin).height).collect(),
        }
        .into())
    }
}

fn serial_of(name: &str) -> Option<u32> {
    let (order, serial) = name.split_once('-')?;
    serial.parse().ok().filter(|_| [STORED, UNKNOWN].contains(&order))
}

/// Whether a file's stem is one that some export could give.
pub(super) fn is_range_name(name: &str) -> bool {
    let is_number = |part: &str| part.len() == 10 && part.bytes().all(|byte| byte.is_ascii_digit());
    match name.split('-').collect::<Vec<_>>()[..] {
        [STORED | UNKNOWN, serial] => is_number(serial),
        [first, last] => is_number(first) && is_number(last),
        [magic, first, last] => {
            magic.parse::<Magic>().is_ok() && is_number(first) && is_number(last)
        }
        _ => false,
    }
}
