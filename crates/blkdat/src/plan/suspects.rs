//! Junk that nothing explains, and that may have been blocks.

use super::{Plan, PlannedFile, Role};
use crate::{
    BlockHash, Result,
    scan::{Junk, JunkKind, RecordState, SMALLEST_RECORD},
    undo::UndoFiles,
};

/// A frame, a header and a coinbase with the shortest scripts.
pub(super) const SMALLEST_BLOCK: u64 = 150;

/// A node preallocates its open files in multiples of this. It has two during a snapshot sync.
const ALLOCATION_STEP: u64 = 64 << 10;

pub(super) struct Suspect<'a> {
    /// The record that follows it.
    pub position: u32,
    pub file: &'a PlannedFile,
    pub offset: u64,
    pub cause: String,
    /// How many blocks it can have swallowed.
    pub capacity: u64,
    /// Whether the file's undo records show that it has lost a block.
    pub is_proven: bool,
}

/// What the undo records of a file say about its blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Testimony {
    /// There are records for blocks that the file does not have.
    BlocksLost,
    /// There is one for each block, and no other.
    NoneLost,
    Unknown,
}

/// In stored order.
pub(super) fn suspects<'a>(
    plan: &'a Plan,
    undo: &UndoFiles<'_>,
    has_genesis: bool,
) -> Result<Vec<Suspect<'a>>> {
    let mut suspects = Vec::new();
    for (index, file) in plan.files.iter().enumerate().filter(|(_, file)| file.fault.is_none()) {
        let next = plan.files.get(index + 1).and_then(|next| next.source.number);
        let is_continued = file.source.number.zip(next).is_some_and(|(own, next)| own < next);
        let records = &plan.records[file.records.start as usize..file.records.end as usize];
        let position = |offset| {
            file.records.start + records.partition_point(|record| record.offset < offset) as u32
        };
        let mut suspect = |offset, cause, capacity, is_proven| {
            suspects.push(Suspect {
                position: position(offset),
                file,
                offset,
                cause,
                capacity,
                is_proven,
            });
        };

        if is_continued && file.records.is_empty() && file.junk.is_empty() {
            suspect(0, "the file is empty".into(), u64::MAX, false);
        }
        for (id, record) in file.records.clone().zip(records) {
            if plan.tree.role(id) == Role::Damaged && record.state == RecordState::LacksWork {
                suspect(
                    record.offset,
                    "the header is damaged: it lacks proof of work".into(),
                    u64::MAX,
                    false,
                );
            }
        }

        let is_unexplained = |junk: &&Junk| {
            let id = position(junk.offset);
            let has_known_header = id < file.records.end
                && plan.record(id).offset == junk.offset
                && (plan.tree.role(id) != Role::Damaged || plan.tree.island_index(id).is_some());
            let is_open_end = junk.is_tail
                && (!is_continued
                    || (junk.offset > 0
                        && (junk.offset + junk.size).is_multiple_of(ALLOCATION_STEP)));
            !has_known_header && !is_open_end
        };
        let unexplained: Vec<_> = file.junk.iter().filter(is_unexplained).collect();
        if unexplained.is_empty() {
            continue;
        }
        let testimony = testimony(plan, undo, index)?;
        for junk in unexplained {
            let is_zeros = junk.kind == JunkKind::Zeros;
            let is_leading = junk.offset == 0 && (index == 0 || file.source.number.is_none());
            // Without the start of the chain holes are normal, and it takes more to blame junk.
            let is_slight = if junk.is_tail {
                is_zeros && junk.offset > 0
            } else {
                junk.size < SMALLEST_RECORD
            };
            let is_suspect = match testimony {
                Testimony::BlocksLost => true,
                Testimony::NoneLost => has_genesis && !is_zeros && !is_leading,
                Testimony::Unknown => !is_leading && (has_genesis || !is_slight),
            };
            if is_suspect {
                let capacity = if is_zeros { junk.size / SMALLEST_BLOCK } else { u64::MAX };
                suspect(junk.offset, describe(junk), capacity, testimony == Testimony::BlocksLost);
            }
        }
    }
    suspects.sort_by_key(|suspect| suspect.position);
    Ok(suspects)
}

pub(super) fn describe(junk: &Junk) -> String {
    match &junk.kind {
        JunkKind::Zeros => format!("{} bytes are zeros", junk.size),
        JunkKind::Bytes => format!("{} bytes are damaged", junk.size),
        JunkKind::Record(cause) => cause.clone(),
    }
}

fn testimony(plan: &Plan, undo: &UndoFiles<'_>, index: usize) -> Result<Testimony> {
    let Some(records) = undo.record_count(index as u32)? else { return Ok(Testimony::Unknown) };
    let (mut surely, mut perhaps) = (0, 0);
    for id in
        plan.files[index].records.clone().filter(|&id| plan.record(id).parent != BlockHash::ZERO)
    {
        match plan.tree.role(id) {
            Role::Best if !plan.tree.copies.contains_key(&id) => surely += 1,
            Role::Best | Role::Stale | Role::Repeated => perhaps += 1,
            Role::Damaged if plan.tree.island_index(id).is_some() => perhaps += 1,
            _ => {}
        }
    }
    Ok(match records {
        _ if records > surely + perhaps => Testimony::BlocksLost,
        _ if records == surely => Testimony::NoneLost,
        _ => Testimony::Unknown,
    })
}
