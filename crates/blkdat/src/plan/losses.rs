//! Tells junk that loses nothing from blocks that are lost.

use std::collections::BTreeMap;

use super::{
    Plan, PlannedFile, Role,
    best_chain::{BestChain, Branch},
    suspects::{SMALLEST_BLOCK, Suspect, describe, suspects},
};
use crate::{
    LeftOut, Location, Loss, Result,
    scan::{FRAME_SIZE, JunkKind, RecordState},
    source::{file_name, parent},
    undo::UndoFiles,
};

/// Pruning spares the odd old file that holds a late block, but not more than this many.
const FILES_SPARED_BY_PRUNING: usize = 4;

/// Bounds on how far from its child a missing block would have been stored, in records. A node
/// downloads at most 1,024 blocks ahead.
const REACH: std::ops::RangeInclusive<u32> = 16..=2048;

/// A place in the best chain where a block's parent is absent.
struct Hole {
    /// The blocks above it and, if known, below it.
    above: u32,
    below: Option<u32>,
    first_missing: Option<u32>,
    /// At least this many blocks are missing.
    missing: u32,
}

pub(super) fn left_out(plan: &Plan, best: &BestChain, undo: &UndoFiles<'_>) -> Result<LeftOut> {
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

    let holes = holes(plan, &best.branches);
    left_out.breaks = holes.len() as u64;
    let lost = &mut left_out.lost;
    lost.extend(plan.files.iter().filter_map(|file| unreadable(plan, file)));
    lost.extend(missing_files(plan, best, &holes));
    lost.extend(damaged_ancestors(plan, best));

    // A hole can also be why a branch lost to a stale one.
    let outrun = best.outrun.iter().flat_map(|&pair| self::holes(plan, &pair));
    let holes: Vec<_> = holes.into_iter().chain(outrun).collect();
    if !holes.is_empty() || !has_genesis(best) {
        let suspects = suspects(plan, undo, has_genesis(best))?;
        lost.extend(erased_start(plan, best, &suspects));
        lost.extend(junk_beside_holes(plan, &holes, &suspects, has_genesis(best)));
    }
    Ok(left_out)
}

fn unreadable(plan: &Plan, file: &PlannedFile) -> Option<Loss> {
    let is_read = plan.networks.iter().any(|&(magic, _)| Some(magic) == file.first_magic);
    match (&file.fault, file.junk.first()) {
        // The scan could not know the magic that the other files have shown.
        (Some((0, _)), _) if is_read => None,
        (Some((offset, cause)), _) => Some(file.loss(*offset, None, cause.clone())),
        // Only a node's file can be waiting for the rest of its first record.
        (None, Some(junk)) if is_read && file.magics.is_empty() && file.source.number.is_none() => {
            Some(file.loss(0, None, describe(junk)))
        }
        _ => None,
    }
}

fn has_genesis(best: &BestChain) -> bool {
    best.branches.iter().any(|branch| branch.first_height == Some(0))
}

fn holes(plan: &Plan, branches: &[Branch]) -> Vec<Hole> {
    let root = |tip| plan.tree.ancestry(tip).last().unwrap_or(tip);
    let mut holes = Vec::new();
    for branches in branches.chunk_by(|a, b| a.network == b.network) {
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

/// Damaged records whose headers the best chain runs through, or would run through if the blocks
/// that build on them had been connected.
fn damaged_ancestors(plan: &Plan, best: &BestChain) -> Vec<Loss> {
    if plan.records.iter().all(|record| record.state != RecordState::Damaged) {
        return Vec::new();
    }
    let junk_at = |id: u32| {
        let (junk, offset) = (&plan.file_of(id).junk, plan.record(id).offset);
        &junk[junk.partition_point(|junk| junk.offset < offset)]
    };
    let is_damaged = |&id: &u32| plan.record(id).state == RecordState::Damaged;
    let mut damaged: Vec<u32> = best
        .branches
        .iter()
        .flat_map(|branch| plan.tree.ancestry(branch.tip))
        .filter(is_damaged)
        .collect();
    let parents = best.unconnected.iter().filter_map(|&id| plan.tree.parent(id)).filter(is_damaged);
    damaged.extend(parents.filter(|&id| !junk_at(id).is_tail));
    damaged.sort_unstable_by_key(|&id| (plan.tree.height(id), id));
    damaged.dedup();

    let loss = |id| {
        let cause = match &junk_at(id).kind {
            JunkKind::Record(cause) => cause,
            _ => "the record's magic or length is damaged",
        };
        Loss { location: plan.location(id), cause: format!("{cause}, and there is no intact copy") }
    };
    damaged.into_iter().map(loss).collect()
}

fn junk_beside_holes(
    plan: &Plan,
    holes: &[Hole],
    suspects: &[Suspect<'_>],
    has_genesis: bool,
) -> Vec<Loss> {
    if holes.is_empty() || suspects.is_empty() {
        return Vec::new();
    }
    let ids = (0..plan.records.len() as u32).filter(|&id| plan.tree.role(id) == Role::Best);
    let disorder = ids.filter_map(|id| Some(plan.tree.parent(id)?.abs_diff(id))).max().unwrap_or(0);
    let reach = disorder.saturating_mul(2).clamp(*REACH.start(), *REACH.end());

    let mut blamed = Vec::new();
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
        blamed.extend(
            candidates.min_by_key(|&(distance, _)| distance).map(|nearest| (nearest, hole)),
        );
    }
    // Junk is named once: with the first of its holes or, where some are normal, with the nearest.
    if !has_genesis {
        blamed.sort_by_key(|&((distance, _), _)| distance);
    }
    let mut losses = BTreeMap::new();
    for ((_, suspect), hole) in blamed {
        let cause = format!("{}, and the chain has a hole there", suspect.cause);
        let loss = suspect.file.loss(suspect.offset, hole.first_missing, cause);
        losses.entry((suspect.position, suspect.offset)).or_insert(loss);
    }
    // Where undo records prove a loss, the junk need not be near a hole, nor fill one.
    for proven in suspects.chunk_by(|a, b| std::ptr::eq(a.file, b.file)) {
        let is_named =
            proven.iter().any(|suspect| losses.contains_key(&(suspect.position, suspect.offset)));
        let largest = proven
            .iter()
            .filter(|suspect| suspect.is_proven)
            .max_by_key(|suspect| suspect.capacity);
        if let Some(suspect) = largest.filter(|_| !is_named) {
            let cause = format!(
                "{}, and the undo file has records for blocks that are gone",
                suspect.cause
            );
            losses.insert(
                (suspect.position, suspect.offset),
                suspect.file.loss(suspect.offset, None, cause),
            );
        }
    }
    losses.into_values().collect()
}

/// A node's first file starts with the genesis block, so nothing explains zeros there. Other bytes
/// can be those of a file that was cut out of a larger one.
fn erased_start(plan: &Plan, best: &BestChain, suspects: &[Suspect<'_>]) -> Option<Loss> {
    let file =
        plan.files.first().filter(|file| file.source.number == Some(0) && !has_genesis(best))?;
    let junk = file.junk.first().filter(|junk| junk.offset == 0 && junk.size >= SMALLEST_BLOCK)?;
    let is_proven =
        suspects.first().is_some_and(|first| first.is_proven && std::ptr::eq(first.file, file));
    (junk.kind != JunkKind::Bytes || is_proven).then(|| file.loss(0, Some(0), describe(junk)))
}
