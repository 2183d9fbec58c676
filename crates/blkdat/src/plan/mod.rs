//! From the scans of a source's files to its best chain.

mod best_chain;
mod losses;
mod networks;
mod suspects;
mod tree;

use std::collections::BTreeSet;

use rayon::prelude::*;
pub(crate) use tree::{Role, Tree};

use crate::{
    BlockInfo, Error, LeftOut, Location, Loss, Magic, Network, Options, Result,
    parallel::in_pool,
    read::{DataFile, Extent, fetch_one},
    scan::{FRAME_SIZE, Junk, Record, RecordState, Rules, check_block, format_of, scan_blocks},
    source::{OpenFiles, SourceFile, list_sources, parent},
    undo::UndoScans,
};

/// How often to start over when files change under a plan that then fails.
const ATTEMPTS: usize = 3;

/// Everything known about a source without reading its transactions.
pub(crate) struct Plan {
    pub files: Vec<PlannedFile>,
    /// In stored order. A position here identifies a record.
    pub records: Vec<Record>,
    pub tree: Tree,
    /// The magics that are read.
    pub networks: Vec<(Magic, Option<Network>)>,
    pub left_out: LeftOut,
}

pub(crate) struct PlannedFile {
    pub source: SourceFile,
    pub data: DataFile,
    /// Its part of [`Plan::records`].
    pub records: std::ops::Range<u32>,
    pub magics: Vec<Magic>,
    junk: Vec<Junk>,
    first_magic: Option<Magic>,
    fault: Option<(u64, String)>,
}

/// A plan, its best chain in reading order, and the files that it left open.
pub(crate) type Planned = (Plan, Vec<u32>, OpenFiles);

pub(crate) fn plan(sources: &[String], options: &Options) -> Result<Planned> {
    let mut files = list_sources(sources, options)?;
    for _ in 1..ATTEMPTS {
        let planned = plan_files(&files, options);
        // A running node can show a block before its parent is whole, or prune a listed file.
        let is_doubtful = match &planned {
            Ok((plan, ..)) => !plan.left_out.lost.is_empty(),
            Err(error) => matches!(error, Error::Io { .. } | Error::Changed { .. }),
        };
        if !is_doubtful {
            return planned;
        }
        let before = std::mem::replace(&mut files, list_sources(sources, options)?);
        if before == files {
            return planned;
        }
    }
    plan_files(&files, options)
}

fn plan_files(files: &[SourceFile], options: &Options) -> Result<Planned> {
    let open = OpenFiles::of_source(files, options);
    let (mut rules, mut distrusted) = (Rules::new(options), BTreeSet::new());
    let mut plan = loop {
        let mut plan = scan_files(files, &rules, &distrusted, &open, options)?;
        plan.networks = networks::choose(&plan, &rules, options)?;
        if let Some(network) = networks::misread(&plan, &rules) {
            rules.network = Some(network);
            continue;
        }
        plan.tree = Tree::link(&plan.records, &plan.networks);
        let known = distrusted.len();
        distrusted.extend(plan.files_with_damaged_copies(&open, options)?);
        if distrusted.len() == known {
            break plan;
        }
    };

    let undo = UndoScans::new(&plan);
    let best = best_chain::select(&plan, &undo.of(&plan, &open, options))?;
    plan.tree.assign_roles(&plan.records, &best);
    plan.left_out = losses::left_out(&plan, &best, &undo.of(&plan, &open, options))?;
    let order = best_chain::reading_order(&plan, &best);
    Ok((plan, order, open))
}

/// Every block of a `distrusted` file is checked.
fn scan_files(
    files: &[SourceFile],
    rules: &Rules,
    distrusted: &BTreeSet<u32>,
    open: &OpenFiles,
    options: &Options,
) -> Result<Plan> {
    options.progress.begin("scanning", files.iter().map(|file| file.entry.size).sum());
    let scan = |(index, file): (usize, &SourceFile)| {
        let thorough = rules.thorough || distrusted.contains(&(index as u32));
        let scan = scan_blocks(file, &Rules { thorough, ..rules.clone() }, open, options)?;
        options.progress.advance(file.entry.size).map(|()| scan)
    };
    let scans: Result<Vec<_>> =
        in_pool(options, || files.par_iter().with_max_len(1).enumerate().map(scan).collect())?;

    let (mut planned, mut records) = (Vec::new(), Vec::new());
    for (source, mut scan) in files.iter().zip(scans?) {
        let (start, magics) = (records.len() as u32, scan.magics());
        scan.records.iter_mut().for_each(|record| record.file = planned.len() as u32);
        if records.is_empty() {
            records = scan.records;
        } else {
            records.append(&mut scan.records);
        }
        planned.push(PlannedFile {
            source: source.clone(),
            data: DataFile {
                entry: source.entry.clone(),
                key: scan.key,
                undo: source.undo.as_ref().map(|undo| undo.path.clone()),
            },
            records: start..records.len() as u32,
            magics,
            junk: scan.junk,
            first_magic: scan.first_magic,
            fault: scan.fault,
        });
    }
    let (tree, networks, left_out) = Default::default();
    Ok(Plan { files: planned, records, tree, networks, left_out })
}

impl Plan {
    pub fn record(&self, id: u32) -> &Record {
        &self.records[id as usize]
    }

    pub fn file_of(&self, id: u32) -> &PlannedFile {
        &self.files[self.record(id).file as usize]
    }

    pub fn network_of(&self, id: u32) -> Option<Network> {
        let magic = self.record(id).magic;
        self.networks.iter().find(|(known, _)| *known == magic)?.1
    }

    pub fn location(&self, id: u32) -> Location {
        let file = self.file_of(id).data.entry.path.clone();
        Location { file, offset: self.record(id).offset, height: self.tree.height(id) }
    }

    pub fn info(&self, id: u32) -> BlockInfo {
        let record = self.record(id);
        BlockInfo {
            hash: record.hash,
            height: self.tree.height(id),
            in_best_chain: self.tree.role(id) == Role::Best,
            magic: record.magic,
            network: self.network_of(id),
            offset: record.offset,
            size: record.size,
            time: record.time,
            transaction_count: record.transaction_count,
            median_time: self.tree.median_time(id, &self.records),
            chainwork: self.tree.chainwork(id),
        }
    }

    /// A block's bytes, without their frame.
    pub fn read_block(&self, id: u32, open: &OpenFiles, options: &Options) -> Result<bytes::Bytes> {
        let (file, record) = (&self.file_of(id).data, self.record(id));
        let extent = Extent { file, offset: record.offset + FRAME_SIZE, size: record.size.into() };
        fetch_one(extent, open, options)
    }

    /// A node stores a block again when a crash has damaged it, and such damage need not show at
    /// the ends of the record.
    fn files_with_damaged_copies(&self, open: &OpenFiles, options: &Options) -> Result<Vec<u32>> {
        let mut read: Vec<u32> = self.tree.copies.keys().copied().collect();
        if options.all_blocks {
            read.extend(self.tree.copies.values().flatten());
        }
        read.retain(|&id| self.oversize(id, options).is_none());
        if read.is_empty() || options.lenient {
            return Ok(Vec::new());
        }
        read.sort_unstable();
        let sizes = read.iter().map(|&id| u64::from(self.record(id).size));
        options.progress.begin("checking repeated blocks", sizes.sum());
        let damaged_file = |&id: &u32| {
            let block = self.read_block(id, open, options)?;
            options.progress.advance(block.len() as u64)?;
            let damage = check_block(&block, format_of(self.network_of(id))).err();
            Ok(damage.map(|_| self.record(id).file))
        };
        in_pool(options, || {
            read.par_iter().map(damaged_file).filter_map(Result::transpose).collect()
        })?
    }

    /// The error for a block above `max_block_size`.
    pub fn oversize(&self, id: u32, options: &Options) -> Option<Error> {
        let size = self.record(id).size;
        let limit = options.max_block_size;
        let limit = limit.unwrap_or_else(|| crate::scan::size_limit_of(self.network_of(id)));
        (u64::from(size) > limit).then(|| Error::TooLarge {
            location: self.location(id),
            size,
            limit,
        })
    }

    /// A path that stands for the source in messages.
    pub fn whole_source(&self) -> String {
        let first = &self.files[0].data.entry.path;
        if self.files.len() == 1 { first } else { parent(first) }.into()
    }

    fn sound_records(&self) -> impl Iterator<Item = (u32, &Record)> {
        (0..).zip(&self.records).filter(|(_, record)| record.state != RecordState::Damaged)
    }
}

impl PlannedFile {
    fn loss(&self, offset: u64, height: Option<u32>, cause: String) -> Loss {
        Loss { location: Location { file: self.data.entry.path.clone(), offset, height }, cause }
    }
}
