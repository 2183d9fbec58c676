//! Finds the undo record of each block without the node's index.

use std::collections::{HashMap, HashSet, VecDeque};

use rayon::prelude::*;

use super::{UndoFile, UndoFiles, UndoPlace, UndoScans, checksum_holds, siblings::Siblings};
use crate::{
    BlockHash, Chain, Result,
    parallel::in_pool,
    plan::Role,
    read::{DataFile, fetch},
};

pub(crate) struct Pairing {
    /// By the position of the block file in the plan.
    files: Vec<Option<DataFile>>,
    /// By record.
    places: Vec<Option<UndoPlace>>,
    pub ambiguous: HashSet<u32>,
}

type Pairs = Vec<(u32, UndoPlace)>;

impl Pairing {
    /// Blocks that spend nothing need no record; they get theirs only if `every_block` is set.
    pub fn new(chain: &Chain, ids: &[u32], every_block: bool) -> Result<Self> {
        let (plan, options) = (&*chain.plan, chain.options());
        // Not the plan's scans: a syncing node writes to one file while the next is scanned, so
        // those can lack the records of the tip's ancestors.
        let scans = UndoScans::new(plan);
        let files = scans.of(plan, &chain.open, options);
        let siblings = Siblings::new(&files);
        let copies = plan.tree.copies.iter();
        let originals: HashMap<_, _> = copies
            .flat_map(|(&original, copies)| copies.iter().map(move |&copy| (copy, original)))
            .collect();
        let original = |id: &u32| *originals.get(id).unwrap_or(id);

        let is_wanted = |&id: &u32| {
            let record = plan.record(id);
            record.transaction_count > 1 || (every_block && record.parent != BlockHash::ZERO)
        };
        let mut wanted: Vec<u32> = ids.iter().map(original).filter(is_wanted).collect();
        wanted.sort_unstable_by_key(|&id| {
            let record = plan.record(id);
            (record.file, record.transaction_count, plan.tree.height(id), plan.tree.depth(id), id)
        });
        wanted.dedup();

        let by_file: Vec<_> =
            wanted.chunk_by(|&a, &b| plan.record(a).file == plan.record(b).file).collect();
        let size =
            |ids: &[u32]| plan.file_of(ids[0]).source.undo.as_ref().map_or(0, |undo| undo.size);
        options.progress.begin("pairing undo records", by_file.iter().map(|ids| size(ids)).sum());
        let pair_file = |ids: &&[u32]| {
            let mut pairs = Pairs::new();
            let count = |id: u32| plan.record(id).transaction_count;
            for group in ids.chunk_by(|&a, &b| count(a) == count(b)) {
                pair_group(&files, &siblings, group, &mut pairs)?;
            }
            options.progress.advance(size(ids)).map(|()| pairs)
        };
        let pairs: Result<Vec<_>> =
            in_pool(options, || by_file.par_iter().with_max_len(1).map(pair_file).collect())?;

        let mut places = vec![None; plan.records.len()];
        for (id, place) in pairs?.into_iter().flatten() {
            places[id as usize] = Some(place);
        }
        for (copy, original) in originals {
            places[copy as usize] = places[original as usize];
        }
        let ambiguous = siblings.into_ambiguous();
        Ok(Self { files: scans.into_data_files(), places, ambiguous })
    }

    pub fn place(&self, id: u32) -> Option<(UndoPlace, &DataFile)> {
        let place = self.places[id as usize]?;
        Some((place, self.files[place.file as usize].as_ref()?))
    }
}

/// Pairs blocks of one file that have the same number of transactions, given in order of height.
fn pair_group(
    files: &UndoFiles<'_>,
    siblings: &Siblings<'_>,
    group: &[u32],
    pairs: &mut Pairs,
) -> Result<()> {
    let (plan, tree) = (files.plan, &files.plan.tree);
    let (plain, doubtful): (Vec<u32>, Vec<u32>) =
        group.iter().partition(|&&id| !tree.has_sibling(id) && !tree.copies.contains_key(&id));
    for &id in &doubtful {
        pairs.extend(siblings.own_record(id)?.map(|place| (id, place)));
    }

    let (index, count) = (plan.record(group[0]).file, plan.record(group[0]).transaction_count);
    let Some(file) = files.get(index)? else { return Ok(()) };
    let mut unpaired = plain;
    if count == 1 {
        unpaired.retain(|&id| {
            let record = file.empty_record(plan.record(id).parent);
            pairs.extend(record.map(|record| (id, UndoPlace::new(index, record))));
            record.is_none()
        });
    }

    // A node connects a chain in order of height. Reading confirms each pair by its checksum; a
    // lenient reader must know beforehand.
    let records = file.with_count(count);
    let is_in_step = records.len() == unpaired.len()
        && doubtful.is_empty()
        && unpaired.iter().all(|&id| tree.role(id) == Role::Best);
    if is_in_step && !files.options.lenient {
        pairs.extend(
            unpaired.into_iter().zip(records.iter().map(|record| UndoPlace::new(index, record))),
        );
    } else if !unpaired.is_empty() {
        pair_by_checksum(files, file, &unpaired, pairs)?;
    }
    Ok(())
}

/// Each search starts after the last match, so blocks that are in order take one hash each.
fn pair_by_checksum(
    files: &UndoFiles<'_>,
    file: &UndoFile,
    ids: &[u32],
    pairs: &mut Pairs,
) -> Result<()> {
    let first = files.plan.record(ids[0]);
    let records = file.with_count(first.transaction_count).iter();
    let places: Vec<_> = records.map(|record| UndoPlace::new(first.file, record)).collect();
    let extents: Vec<_> = places.iter().map(|place| place.extent(&file.data)).collect();
    let mut unclaimed: VecDeque<_> =
        places.into_iter().zip(fetch(&extents, files.open, files.options)?).collect();
    for &id in ids {
        files.options.progress.check()?;
        let parent = files.plan.record(id).parent;
        if let Some(at) = unclaimed.iter().position(|(_, record)| checksum_holds(record, parent)) {
            unclaimed.rotate_left(at);
            pairs.extend(unclaimed.pop_front().map(|(place, _)| (id, place)));
        }
    }
    Ok(())
}
