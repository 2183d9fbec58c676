//! Tells junk that loses nothing from blocks that are lost.

use std::collections::BTreeMap;

use super::{Plan, PlannedFile, Role, best_chain::BestChain};
use crate::{
    LeftOut, Location, Loss,
    scan::{FRAME_SIZE, Junk, JunkKind, RecordState, SMALLEST_RECORD},
    source::{file_name, parent},
};

/// Pruning spares the odd old file that holds a late block, but not more than this many.
const FILES_SPARED_BY_PRUNING: usize = 4;

/// Bounds on how far from its child a missing block would have been stored, in records. A node
/// downloads at most 1,024 blocks ahead.
const REACH: std::ops::RangeInclusive<u32> = 16..=2048;

/// A frame, a header and a coinbase with the shortest scripts.
const SMALLEST_BLOCK: u64 = 150;

/// A place in the best chain where a block's parent is absent.
struct Hole {
    /// The blocks above it and, if known, below it.
    above: u32,
    below: Option<u32>,
    first_missing: Option<u32>,
    /// At least this many blocks are missing.
    missing: u32,
}

/// Junk that nothing explains.
struct Suspect<'a> {
    /// The record that follows it.
    position: u32,
    file: &'a PlannedFile,
    offset: u64,
    cause: String,
    /// How many blocks it can have swallowed.
    capacity: u64,
}

pub(super) fn left_out(plan: &Plan, best: &BestChain) -> LeftOut {
    let mut left_out = LeftOut::default();
    for (id, record) in (0..).zip(&plan.records) {
        let is_sound = record.state != RecordState::Damaged;
        match plan.tree.role(id) {
            Role::Stale => left_out.stale_blocks += 1,
            Role::Unconnected => left_out.unconnected_blocks += 1,
            Role::Repeated => left_out.duplicate_blocks += 1,
            Role::OtherNetwork if is_sound => left_out.other_network_blocks += 1,
            Role::Damaged if is_sound => {
                left_out.skipped_bytes += FRAME_SIZE + u64::from(record.size)
            }
            _ => {}
        }
    }
    left_out.stale_blocks += left_out.unconnected_blocks;
    let junk = plan.files.iter().flat_map(|file| &file.junk);
    let skipped = junk.filter(|junk| !(junk.is_tail && junk.kind == JunkKind::Zeros));
    left_out.skipped_bytes += skipped.map(|junk| junk.size).sum::<u64>();

    let holes = holes(plan, best);
    let lost = &mut left_out.lost;
    lost.extend(plan.files.iter().filter_map(|file| {
        let (offset, cause) = file.fault.clone()?;
        Some(file.loss(offset, None, cause))
    }));
    lost.extend(missing_files(plan, best, &holes));
    lost.extend(damaged_ancestors(plan, best));
    lost.extend(junk_beside_holes(plan, best, &holes));
    lost.extend(erased_start(plan, best));
    left_out
}

fn has_genesis(best: &BestChain) -> bool {
    best.branches.iter().any(|branch| branch.first_height == Some(0))
}

fn holes(plan: &Plan, best: &BestChain) -> Vec<Hole> {
    let root = |tip| plan.tree.ancestry(tip).last().unwrap_or(tip);
    let mut holes = Vec::new();
    for branches in best.branches.chunk_by(|a, b| a.network == b.network) {
        if branches.len() == 1 {
            continue;
        }
        // Blocks of unknown height are from before BIP34: after the start, before the rest.
        let mut branches = branches.to_vec();
        branches.sort_by_key(|branch| {
            (branch.first_height.unwrap_or(1), branch.first_height.is_none())
        });
        holes.extend(branches.array_windows().map(|[lower, upper]| {
            let first_missing = plan.tree.height(lower.tip).map(|top| top + 1);
            let missing =
                upper.first_height.zip(first_missing).map(|(to, from)| to.saturating_sub(from));
            let missing = missing.unwrap_or(1).max(1);
            Hole {
                above: root(upper.tip),
                below: first_missing.and(Some(lower.tip)),
                first_missing,
                missing,
            }
        }));
    }
    holes
}

fn missing_files(plan: &Plan, best: &BestChain, holes: &[Hole]) -> Vec<Loss> {
    let mut directories = BTreeMap::<&str, BTreeMap<u32, &PlannedFile>>::new();
    for file in &plan.files {
        if let Some(number) = file.source.number {
            directories.entry(parent(&file.data.entry.path)).or_default().insert(number, file);
        }
    }
    let last_tip = best.branches.iter().map(|branch| branch.tip).max().unwrap_or(0);

    let mut losses = Vec::new();
    for (directory, files) in directories {
        for (before, ((&low, _), (&high, next))) in
            (1..).zip(files.iter().zip(files.iter().skip(1)))
        {
            let was_pruned = !has_genesis(best) && before <= FILES_SPARED_BY_PRUNING;
            // Other sources can fill in for a file.
            let is_unbroken = holes.is_empty() && last_tip >= next.records.start;
            if high == low + 1 || was_pruned || is_unbroken {
                continue;
            }
            let hole = holes.iter().find(|hole| hole.above >= next.records.start);
            let location = Location {
                file: format!("{directory}blk{:05}.dat", low + 1),
                offset: 0,
                height: hole.and_then(|hole| hole.first_missing),
            };
            let cause =
                format!("the file is missing; the next is {}", file_name(&next.data.entry.path));
            losses.push(Loss { location, cause });
        }
    }
    losses
}

/// Damaged records whose headers the best chain runs through.
fn damaged_ancestors(plan: &Plan, best: &BestChain) -> Vec<Loss> {
    if plan.records.iter().all(|record| record.state != RecordState::Damaged) {
        return Vec::new();
    }
    let blocks = best.branches.iter().rev().flat_map(|branch| plan.tree.ancestry(branch.tip));
    let mut losses: Vec<_> = blocks
        .filter(|&id| plan.tree.role(id) == Role::Damaged)
        .map(|id| {
            let (junk, offset) = (&plan.file_of(id).junk, plan.record(id).offset);
            let junk = &junk[junk.partition_point(|junk| junk.offset < offset)];
            let cause = match &junk.kind {
                JunkKind::Record(cause) => cause,
                _ => "the record's magic or length is damaged",
            };
            Loss {
                location: plan.location(id),
                cause: format!("{cause}, and there is no intact copy"),
            }
        })
        .collect();
    losses.reverse();
    losses
}

fn junk_beside_holes(plan: &Plan, best: &BestChain, holes: &[Hole]) -> Vec<Loss> {
    if holes.is_empty() {
        return Vec::new();
    }
    let mut suspects = suspects(plan, has_genesis(best));
    suspects.sort_by_key(|suspect| suspect.position);
    let ids = (0..plan.records.len() as u32).filter(|&id| plan.tree.role(id) == Role::Best);
    let disorder = ids.filter_map(|id| Some(plan.tree.parent(id)?.abs_diff(id))).max().unwrap_or(0);
    let reach = disorder.saturating_mul(2).clamp(*REACH.start(), *REACH.end());

    let mut losses = BTreeMap::new();
    for hole in holes {
        let near = |id: u32| {
            let start =
                suspects.partition_point(|suspect| suspect.position < id.saturating_sub(reach));
            let near =
                suspects[start..].iter().take_while(move |suspect| suspect.position <= id + reach);
            near.map(move |suspect| (suspect.position.abs_diff(id), suspect))
        };
        let candidates = hole.below.into_iter().chain([hole.above]).flat_map(near);
        let candidates = candidates.filter(|(_, suspect)| suspect.capacity >= hole.missing.into());
        if let Some((_, suspect)) = candidates.min_by_key(|&(distance, _)| distance) {
            let cause = format!("{}, and the chain has a hole there", suspect.cause);
            let loss = suspect.file.loss(suspect.offset, hole.first_missing, cause);
            losses.entry((suspect.position, suspect.offset)).or_insert(loss);
        }
    }
    losses.into_values().collect()
}

fn suspects(plan: &Plan, has_genesis: bool) -> Vec<Suspect<'_>> {
    let mut suspects = Vec::new();
    for (index, file) in plan.files.iter().enumerate() {
        let next = plan.files.get(index + 1).and_then(|next| next.source.number);
        let is_continued = file.source.number.zip(next).is_some_and(|(own, next)| own < next);
        let records = &plan.records[file.records.start as usize..file.records.end as usize];
        let mut suspect = |offset, cause: &str, capacity| {
            let position = file.records.start
                + records.partition_point(|record| record.offset < offset) as u32;
            suspects.push(Suspect { position, file, offset, cause: cause.into(), capacity });
        };

        if is_continued && file.records.is_empty() && file.junk.is_empty() {
            suspect(0, "the file is empty", u64::MAX);
        }
        for id in file.records.clone().filter(|&id| plan.tree.role(id) == Role::Damaged) {
            if plan.record(id).state == RecordState::LacksWork {
                suspect(
                    plan.record(id).offset,
                    "the header is damaged: it lacks proof of work",
                    u64::MAX,
                );
            }
        }
        for junk in file.junk.iter().filter(|_| file.fault.is_none()) {
            let at = records.binary_search_by_key(&junk.offset, |record| record.offset);
            let header = at.ok().map(|at| file.records.start + at as u32);
            let is_explained = header.is_some_and(|id| {
                plan.tree.role(id) != Role::Damaged || plan.tree.island_index(id).is_some()
            });
            let is_leading = junk.offset == 0 && (index == 0 || file.source.number.is_none());
            if is_explained || is_leading || (junk.is_tail && !is_continued) {
                continue;
            }
            match &junk.kind {
                // Without the start of the chain, holes are normal, so it takes more than an
                // untrimmed file or a few stray bytes.
                JunkKind::Zeros if junk.is_tail && !has_genesis => {}
                JunkKind::Zeros => suspect(junk.offset, &zeros(junk), junk.size / SMALLEST_BLOCK),
                _ if junk.size < SMALLEST_RECORD && !junk.is_tail && !has_genesis => {}
                JunkKind::Bytes => {
                    suspect(junk.offset, &format!("{} bytes are damaged", junk.size), u64::MAX)
                }
                JunkKind::Record(cause) => suspect(junk.offset, cause, u64::MAX),
            }
        }
    }
    suspects
}

/// A node's first file starts with the genesis block, so nothing explains zeros there.
fn erased_start(plan: &Plan, best: &BestChain) -> Option<Loss> {
    let file =
        plan.files.first().filter(|file| file.source.number == Some(0) && !has_genesis(best))?;
    let junk = file.junk.first().filter(|junk| junk.offset == 0 && junk.size >= SMALLEST_BLOCK)?;
    match &junk.kind {
        JunkKind::Zeros => Some(file.loss(0, Some(0), zeros(junk))),
        JunkKind::Record(cause) => Some(file.loss(0, Some(0), cause.clone())),
        JunkKind::Bytes => None,
    }
}

fn zeros(junk: &Junk) -> String {
    format!("{} bytes are zeros", junk.size)
}
