//! Reads and encodes, on all threads, the blocks that the jobs need from the source.

use std::{ops::Range, sync::Arc};

use blkdat::{Chain, InOrder, Split};

use super::layout::{Job, Origin, Plan};
use crate::{
    Projection, Result,
    file::{Encoded, Encoder, FileFormat},
    read::{BlockStats, build_batches_by_block},
};

/// A unit gives one row group in each table: of outputs, about 100,000 rows.
const PARQUET_UNIT: u64 = 24 << 20;
/// Text is several times the size of its blocks, and has no groups.
const TEXT_UNIT: u64 = 2 << 20;
const LEAST_UNIT: u64 = 1 << 20;

/// Consecutive blocks of a job whose rows come from the same place.
pub(super) struct Piece {
    /// Positions in the job's blocks.
    pub blocks: Range<usize>,
    /// The tables that are read from the source. The job's others are copied from their files.
    pub built: Arc<[usize]>,
    /// How many of the [`Units`] are this piece's.
    pub units: usize,
}

/// The rows of some blocks, for each table that the piece builds.
pub(super) struct Unit {
    pub tables: Vec<Encoded>,
    pub blocks: Vec<BlockStats>,
}

/// In the order of the jobs and their pieces. Threads run on across the ends of files.
pub(super) type Units = InOrder<Result<Unit>>;

/// Gives the pieces of each job, and their units.
pub(super) fn start(
    plan: &Plan,
    tables: &[Projection],
    encoders: &[Encoder],
    format: FileFormat,
) -> Result<(Vec<Vec<Piece>>, Units)> {
    let (chain, positions) = blocks_to_read(plan, tables)?;
    let options = chain.options();
    options.progress.begin("exporting", chain.size());
    let unit_size = unit_size(&chain, format);

    let mut splits = Vec::new();
    let mut pieces_of = |job: &Job| {
        let (all, lacking): (Arc<[_]>, Arc<[_]>) =
            (job.tables[..].into(), plan.lacking(job).into());
        let position = |origin| {
            positions.binary_search(&plan.position_to_read(origin, !lacking.is_empty())?).ok()
        };
        let continues = |&one: &Origin, &next: &Origin| {
            let are_adjacent = match (one, next) {
                (Origin::Exported(one), Origin::Exported(next)) => one + 1 == next,
                (Origin::Source(_), Origin::Source(_)) => true,
                _ => false,
            };
            are_adjacent && position(one).map(|at| at + 1) == position(next)
        };
        let mut end = 0;
        let runs = job.blocks.chunk_by(continues).filter(|_| !job.tables.is_empty());
        let pieces = runs.map(|run| {
            let built = if matches!(run[0], Origin::Source(_)) { &all } else { &lacking }.clone();
            let read = position(run[0]).map_or(0..0, |start| start..start + run.len());
            let units = chain.slice(read).work_units(unit_size);
            end += run.len();
            let piece =
                Piece { blocks: end - run.len()..end, built: built.clone(), units: units.len() };
            splits.push(units.map(move |split| (split, built.clone())));
            piece
        });
        pieces.collect()
    };
    let pieces = plan.jobs.iter().map(&mut pieces_of).collect();

    let (tables, encoders) = (tables.to_vec(), encoders.to_vec());
    let build = move |(split, built): (Split, Arc<[usize]>)| {
        let projections: Vec<_> = built.iter().map(|&table| tables[table].clone()).collect();
        let mut parts: Vec<_> = built.iter().map(|&table| encoders[table].part()).collect();
        let failed = || blkdat::Error::io("encoding");
        let (_, blocks) = build_batches_by_block(&projections, &split, |table, batch| {
            Ok(parts[table].write(batch).map_err(failed())?)
        })?;
        let tables: Result<_, _> = parts.into_iter().map(|part| part.finish()).collect();
        Ok(Unit { tables: tables.map_err(failed())?, blocks })
    };
    Ok((pieces, InOrder::new(splits.into_iter().flatten(), build, options)?))
}

/// The blocks, and their positions in the source. Spent outputs are prepared for these alone.
fn blocks_to_read(plan: &Plan, tables: &[Projection]) -> Result<(Chain, Vec<u32>)> {
    let (mut positions, mut needs_spent_outputs) = (Vec::new(), false);
    for job in plan.jobs.iter().filter(|job| !job.tables.is_empty()) {
        let (lacks_files, before) = (!plan.lacking(job).is_empty(), positions.len());
        let read =
            job.blocks.iter().filter_map(|&origin| plan.position_to_read(origin, lacks_files));
        positions.extend(read);
        needs_spent_outputs |= positions.len() > before
            && job.tables.iter().any(|&table| tables[table].needs_spent_outputs());
    }
    positions.sort_unstable();
    let chain = plan.source.chain.pick(positions.iter().map(|&position| position as usize));
    Ok((
        if needs_spent_outputs { blkdat_spill::with_spent_outputs(&chain)? } else { chain },
        positions,
    ))
}

/// Smaller where a full size would leave threads idle, or the units in flight would fill the memory.
fn unit_size(chain: &Chain, format: FileFormat) -> u64 {
    let threads = chain.options().thread_count() as u64;
    let affordable = blkdat_spill::memory_budget(chain.options()) / (4 * (2 * threads + 1));
    let full = if format == FileFormat::Parquet { PARQUET_UNIT } else { TEXT_UNIT };
    (chain.size() / (2 * threads)).min(affordable).clamp(LEAST_UNIT, full)
}
