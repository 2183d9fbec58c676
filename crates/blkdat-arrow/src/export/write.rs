//! Carries a plan out, range by range.

use std::{io, panic::resume_unwind, sync::mpsc::sync_channel, thread};

use super::{
    block_list::{self, Listed},
    destination::Destination,
    layout::{Job, Origin, Plan},
    manifest::{FileEntry, Manifest, RangeEntry, Searched, Swap},
    units::{self, Piece, Units},
};
use crate::{
    Projection, Result, Table,
    file::{Encoder, Writer},
    read::BlockStats,
};

/// A job whose files are written but not yet part of the export.
struct Staged<F> {
    swap: Swap,
    range: Option<(RangeEntry, Vec<u8>)>,
    files: Vec<F>,
}

struct Run<'a, D> {
    plan: &'a Plan,
    tables: &'a [Projection],
    encoders: Vec<Encoder>,
    directory: &'a D,
}

pub(super) fn run<D: Destination>(
    plan: &Plan,
    tables: &[Projection],
    directory: &D,
    manifest: &mut Manifest,
) -> Result<()> {
    if plan.jobs.iter().all(|job| job.tables.is_empty()) {
        return Ok(());
    }
    let format = manifest.options.format;
    let encoders = tables.iter().map(|table| {
        Encoder::new(format, table.schema()).map_err(blkdat::Error::io(table.table().name()))
    });
    let run = Run { plan, tables, encoders: encoders.collect::<Result<_, _>>()?, directory };
    let (pieces, mut units) = units::start(plan, tables, &run.encoders, format)?;

    // One range is synced to disk while the next is written.
    let (sender, receiver) = sync_channel::<Staged<D::Staged>>(0);
    thread::scope(|scope| {
        let committer = scope.spawn(|| {
            receiver.into_iter().try_for_each(|Staged { swap, range, files }| {
                directory.commit(manifest, swap, range, files)
            })
        });
        let stage_all = move || {
            for (job, pieces) in
                plan.jobs.iter().zip(pieces).filter(|(job, _)| !job.tables.is_empty())
            {
                if sender.send(run.stage(job, &pieces, &mut units)?).is_err() {
                    break;
                }
            }
            Ok(())
        };
        let staged = { stage_all }();
        committer.join().unwrap_or_else(|panic| resume_unwind(panic)).and(staged)
    })
}

impl<D: Destination> Run<'_, D> {
    fn stage(&self, job: &Job, pieces: &[Piece], units: &mut Units) -> Result<Staged<D::Staged>> {
        let old = job.old.map(|old| &self.plan.exported.ranges[old].entry);
        let swap = Swap {
            old: old.map(|old| old.name.clone()),
            new: (!job.blocks.is_empty()).then(|| job.name.clone()),
            tables: job.tables.iter().map(|&table| self.name(table).into()).collect(),
        };
        if job.blocks.is_empty() {
            return Ok(Staged { swap, range: None, files: Vec::new() });
        }

        let mut blocks: Vec<_> =
            job.blocks.iter().map(|&origin| *self.plan.block(origin)).collect();
        let stage = |&table: &usize| self.directory.stage(self.name(table), &job.name);
        let mut files: Vec<_> = job.tables.iter().map(stage).collect::<Result<_>>()?;
        let start = |(&table, file)| self.at(job, table, Writer::new(file, &self.encoders[table]));
        let mut writers: Vec<_> =
            job.tables.iter().zip(&mut files).map(start).collect::<Result<_>>()?;
        for piece in pieces {
            self.write_piece(job, piece, units, &mut writers, &mut blocks)?;
        }
        let rows = |table: usize| block_list::rows(&blocks, self.tables[table].table());
        for (&table, writer) in job.tables.iter().zip(writers) {
            // Later runs find a block's rows by these counts.
            assert_eq!(
                writer.rows(),
                rows(table),
                "each block has the rows that are listed for it"
            );
            self.at(job, table, writer.finish())?;
        }

        let mut entries = old.map(|old| old.files.clone()).unwrap_or_default();
        for (&table, file) in job.tables.iter().zip(&files) {
            let bytes = self.at(job, table, D::size(file))?;
            entries.insert(self.name(table).into(), FileEntry { rows: rows(table), bytes });
        }
        let list = block_list::encode(&blocks);
        let unknown = blocks.iter().map(|block| u64::from(block.unknown_spent_outputs)).sum();
        let range = RangeEntry {
            name: job.name.clone(),
            held: self.plan.held(job),
            last_block_hash: blocks[blocks.len() - 1].hash,
            hash: block_list::hash(&list),
            unknown_spent_outputs: unknown,
            searched: (unknown > 0)
                .then(|| self.searched(old.and_then(|old| old.searched.as_ref()))),
            files: entries,
        };
        Ok(Staged { swap, range: Some((range, list)), files })
    }

    fn write_piece(
        &self,
        job: &Job,
        piece: &Piece,
        units: &mut Units,
        writers: &mut [Writer<&mut D::Staged>],
        blocks: &mut [Listed],
    ) -> Result<()> {
        let mut building = Vec::new();
        for (&table, writer) in job.tables.iter().zip(writers) {
            self.plan.source.chain.options().progress.check()?;
            match (job.old, job.blocks[piece.blocks.start]) {
                (Some(old), Origin::Exported(first)) if !piece.built.contains(&table) => {
                    let (old, first) = (&self.plan.exported.ranges[old], first as usize);
                    let rows_before = |end| {
                        let blocks = &self.plan.exported.blocks[old.blocks.start..end];
                        block_list::rows(blocks, self.tables[table].table())
                    };
                    let rows = rows_before(first)..rows_before(first + piece.blocks.len());
                    let file = self.directory.open(self.name(table), &old.entry.name)?;
                    self.at(job, table, writer.copy(file, rows))?;
                }
                _ => building.push((table, writer)),
            }
        }

        let mut indexes = piece.blocks.clone();
        for unit in units.take(piece.units) {
            let unit = unit?;
            for ((table, writer), encoded) in building.iter_mut().zip(unit.tables) {
                self.at(job, *table, writer.append(encoded))?;
            }
            for (stats, index) in unit.blocks.iter().zip(&mut indexes) {
                self.note(&mut blocks[index], job.blocks[index], stats, &piece.built);
            }
        }
        Ok(())
    }

    /// Records what reading a block showed. If only deleted files were written again, the block
    /// counts as known no better than in the worse of its files.
    fn note(&self, block: &mut Listed, origin: Origin, stats: &BlockStats, built: &[usize]) {
        let Some(position) = self.plan.position_to_read(origin, true) else { return };
        let source = &self.plan.source;
        if matches!(origin, Origin::Source(_)) {
            (block.inputs, block.outputs) = (stats.inputs, stats.outputs);
            block.had_undo_file = source.has_undo_file(position as usize);
        }
        if built.iter().any(|&table| self.tables[table].table() == Table::Blocks) {
            let now = &source.blocks[position as usize];
            (block.has_median_time, block.has_chainwork) = (now.has_median_time, now.has_chainwork);
        }
        if stats.unknown_spent_outputs > block.unknown_spent_outputs {
            block.unknown_spent_outputs = stats.unknown_spent_outputs;
            block.had_undo_file = source.has_undo_file(position as usize);
        }
    }

    fn searched(&self, before: Option<&Searched>) -> Searched {
        let now = &self.plan.source.extent;
        let ranges = before.iter().flat_map(|before| before.ranges.iter());
        Searched { ranges: ranges.chain(now.ranges.iter()).collect(), ..*now }
    }

    fn name(&self, table: usize) -> &'static str {
        self.tables[table].table().name()
    }

    /// Names the file that was being written in an error.
    fn at<T>(&self, job: &Job, table: usize, result: io::Result<T>) -> Result<T> {
        let path = || self.directory.file_path(self.name(table), &job.name);
        Ok(result.map_err(|error| blkdat::Error::io(path().display())(error))?)
    }
}
