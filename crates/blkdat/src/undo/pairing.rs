//! Finds the undo record of each block without the node's index.

use std::collections::{HashMap, HashSet, VecDeque};

use rayon::prelude::*;

use super::{UndoFile, UndoFiles, UndoPlace, UndoScans, siblings::Siblings};
use crate::{
    BlockHash, Chain, Error, Result,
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

/// Up to so many blocks of a file are paired by their order alone. Reading searches the file for each pair
/// that proves wrong, so their number must be small.
const MOST_TAKEN_ON_TRUST: usize = 2048;

/// A block that is stored twice has its record beside only one copy, so it is first looked for
/// among just so many.
const TRIES_FOR_A_COPY: usize = 4;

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
        // Each block with the files to look in. Those of a sibling are searched all at once.
        let with_files = |id: u32| {
            let most = if plan.tree.has_sibling(id) { 1 } else { usize::MAX };
            files.files_holding(id).take(most).map(move |file| (file, id))
        };
        let count = |id: u32| plan.record(id).transaction_count;
        let mut wanted: Vec<_> =
            ids.iter().map(original).filter(is_wanted).flat_map(with_files).collect();
        wanted.sort_unstable_by_key(|&(file, id)| {
            (file, count(id), plan.tree.height(id), plan.tree.depth(id), id)
        });
        wanted.dedup();

        let by_file: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).collect();
        let size =
            |file: u32| plan.files[file as usize].source.undo.as_ref().map_or(0, |undo| undo.size);
        let total = by_file.iter().map(|wanted| size(wanted[0].0)).sum();
        options.progress.begin("pairing undo records", total);
        let pair_file = |wanted: &&[(u32, u32)]| {
            let (file, mut pairs) = (wanted[0].0, Pairs::new());
            for group in wanted.chunk_by(|a, b| count(a.1) == count(b.1)) {
                let ids: Vec<_> = group.iter().map(|&(_, id)| id).collect();
                let may_trust = pairs.len() + ids.len() <= MOST_TAKEN_ON_TRUST;
                match pair_group(&files, &siblings, file, &ids, may_trust, &mut pairs) {
                    Err(Error::BadSource { .. }) if options.lenient => break,
                    paired => paired?,
                }
            }
            options.progress.advance(size(file)).map(|()| pairs)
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

/// Pairs blocks of the file at `index` that have the same number of transactions, given in order of
/// height.
fn pair_group(
    files: &UndoFiles<'_>,
    siblings: &Siblings<'_>,
    index: u32,
    group: &[u32],
    may_trust: bool,
    pairs: &mut Pairs,
) -> Result<()> {
    let (plan, tree) = (files.plan, &files.plan.tree);
    let (contested, mut unpaired): (Vec<u32>, Vec<u32>) =
        group.iter().partition(|&&id| tree.has_sibling(id));
    for &id in &contested {
        pairs.extend(siblings.own_record(id)?.map(|place| (id, place)));
    }

    let count = plan.record(group[0]).transaction_count;
    let Some(file) = files.get(index)? else { return Ok(()) };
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
        && contested.is_empty()
        && unpaired.iter().all(|id| tree.role(*id) == Role::Best && !tree.copies.contains_key(id));
    if is_in_step && may_trust && !files.options.lenient {
        pairs.extend(
            unpaired.into_iter().zip(records.iter().map(|record| UndoPlace::new(index, record))),
        );
    } else if !unpaired.is_empty() {
        pair_by_checksum(files, index, file, &unpaired, pairs)?;
    }
    Ok(())
}

/// Each search starts after the last match, so blocks that are in order take one hash each.
fn pair_by_checksum(
    files: &UndoFiles<'_>,
    index: u32,
    file: &UndoFile,
    ids: &[u32],
    pairs: &mut Pairs,
) -> Result<()> {
    let records = file.with_count(files.plan.record(ids[0]).transaction_count).iter();
    let places: Vec<_> = records.map(|record| UndoPlace::new(index, record)).collect();
    let extents: Vec<_> = places.iter().map(|place| place.extent(&file.data)).collect();
    let mut unclaimed: VecDeque<_> =
        places.into_iter().zip(fetch(&extents, files.open, files.options)?).collect();
    let mut claim = |id: u32, tries: usize| -> Result<bool> {
        files.options.progress.check()?;
        for at in 0..tries.min(unclaimed.len()) {
            if file.try_record(&unclaimed[at].1, files.plan.record(id).parent)? {
                unclaimed.rotate_left(at);
                pairs.extend(unclaimed.pop_front().map(|(place, _)| (id, place)));
                return Ok(true);
            }
        }
        Ok(false)
    };
    let mut postponed = Vec::new();
    for &id in ids {
        if !files.plan.tree.copies.contains_key(&id) {
            claim(id, usize::MAX)?;
        } else if !claim(id, TRIES_FOR_A_COPY)? {
            postponed.push(id);
        }
    }
    postponed.into_iter().try_for_each(|id| claim(id, usize::MAX).map(drop))
}
