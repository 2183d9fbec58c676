//! Filling an empty database: one pass over the blocks, and then each keyspace in key order.

use blkdat::{Chain, InOrder, Options, Split};
use blkdat_analysis::{Rules, Sightings, note_coinbase};
use blkdat_spill::{Group, Order, Partition, Spill, Writer, memory_budget, put, take};
use fjall::{Keyspace, PersistMode};

use super::{
    REVERSIBLE,
    account::{Account, CHUNK, Movement, Totals, encode_chunk},
    block::{Digest, hash_keys},
    buckets::{COIN, Classes, Counts},
    keys::{self, Position},
    state::{ABOUT, About},
    tables::{Tables, encode},
};
use crate::{Error, Result};

/// The chain has only blocks of known height.
pub fn build(chain: &Chain, tables: &Tables) -> Result<()> {
    let (chain, options) = (blkdat_spill::with_spent_outputs(chain)?, chain.options());
    let is_whole = chain.require_whole_history().is_ok();
    let mut rules = if is_whole { Rules::expected(&chain) } else { Rules::default() };
    let (mut spills, coinbases) = collect(&chain, &rules, tables)?;
    if is_whole {
        let found = Rules::find_among(coinbases, &chain)?;
        if found != rules {
            rules = found;
            drop(spills);
            (spills, _) = collect(&chain, &rules, tables)?;
        }
    }

    let Spills { blocks, spans, changes, hashes, accounts } = spills;
    let (network, ignore) = (chain.network(), |_: &[u8], _: &[u8]| Ok(()));
    let loader = |stage| Loader { stage, options };
    loader("indexing blocks").load(blocks, &tables.blocks, as_it_is, ignore)?;
    loader("indexing blocks").load(changes, &tables.changes, as_it_is, ignore)?;
    loader("indexing transactions").load(spans, &tables.spans, as_it_is, ignore)?;
    loader("indexing hashes").load(hashes, &tables.hashes, as_it_is, ignore)?;

    let ranks = Spill::new(&share(options, 2), keys::order_of_ranks(), 0);
    let mut writer = ranks.writer();
    loader("indexing addresses").load(accounts, &tables.accounts, sum_up, |key, value| {
        if is_whole && keys::script_in(key).is_some() {
            let balance = Account::balance_in(value)?;
            if balance > 0 {
                writer.push(&keys::rank(balance as u128, key), &[])?;
            }
        }
        Ok(())
    })?;
    drop(writer);

    let mut classes = Classes::new();
    loader("ranking balances").load(ranks, &tables.ranks, as_it_is, |rank, _| {
        let (balance, key) = keys::ranked(rank).ok_or(Error::Damaged)?;
        let script = keys::script_in(key).ok_or(Error::Damaged)?;
        classes.entry(balance / COIN).or_default().add(Counts::of(script, network, balance, 1));
        Ok(())
    })?;

    let mut batch = tables.database.batch().durability(Some(PersistMode::SyncAll));
    for (coins, counts) in classes {
        batch.insert(&tables.buckets, coins.to_be_bytes(), encode(&counts));
    }
    let (has_undo_files, last_repeat) = (chain.has_undo_files(), rules.last_repeat());
    let about = About { network, is_whole, has_undo_files, last_repeat };
    batch.insert(&tables.meta, ABOUT, encode(&about));
    tables.commit(batch)
}

struct Spills {
    blocks: Spill,
    spans: Spill,
    changes: Spill,
    hashes: Spill,
    accounts: Spill,
}

/// A job may have two spills at a time, so more than two must share the room of one.
fn share(options: &Options, parts: u64) -> Options {
    options.clone().memory_limit(memory_budget(options) / parts)
}

fn collect(chain: &Chain, rules: &Rules, tables: &Tables) -> Result<(Spills, Sightings)> {
    let options = chain.options();
    let tip = chain.infos().next_back().and_then(|tip| tip.height).ok_or(Error::NoHeights)?;
    let by_height = || Spill::new(&share(options, 16), Order::numbered(tip as usize + 1), 0);
    let spills = Spills {
        blocks: by_height(),
        spans: by_height(),
        changes: by_height(),
        hashes: Spill::new(&share(options, 4), Order::bytes(), 0),
        accounts: Spill::new(options, Order::bytes(), chain.size() / 8),
    };

    let read = |writers: &mut [Writer<'_>; 5], coinbases: &mut Sightings, split: Split| {
        let [blocks, spans, changes, hashes, accounts] = writers;
        for block in split.blocks() {
            let block = block?;
            let digest = Digest::new(&block, tables)?;
            let height = digest.height;
            note_coinbase(&block, height, coinbases);
            blocks.push(&height.to_be_bytes(), &encode(&digest.entry()))?;
            digest.spans().try_for_each(|(key, value)| spans.push(&key, &value))?;
            hash_keys(height, block.hash(), digest.prefixes())
                .try_for_each(|key| hashes.push(&key, &[]))?;
            digest.for_each_movement(rules, |key, index, movement| {
                accounts.push_with(key, |value| put(value, &(Position { height, index }, movement)))
            })?;
            if tip - height < REVERSIBLE {
                changes.push(&height.to_be_bytes(), &encode(&digest.changes(rules)?))?;
            }
        }
        Ok::<_, Error>(())
    };
    let Spills { blocks, spans, changes, hashes, accounts } = &spills;
    let (writers, coinbases) = chain.try_fold_splits(
        "reading blocks",
        || ([blocks, spans, changes, hashes, accounts].map(Spill::writer), Sightings::new()),
        |(mut writers, mut coinbases), split| {
            read(&mut writers, &mut coinbases, split).map(|()| (writers, coinbases))
        },
        |(writers, mut coinbases), (_, more)| {
            coinbases.extend(more);
            (writers, coinbases)
        },
    )?;
    drop(writers);
    Ok((spills, coinbases))
}

/// Keys and values in one buffer, on their way from a worker to the database.
#[derive(Default)]
struct Entries {
    bytes: Vec<u8>,
    ends: Vec<(usize, usize)>,
    /// Room for one account's history at a time.
    history: Vec<Position>,
}

impl Entries {
    fn push(&mut self, key: &[u8], write_value: impl FnOnce(&mut Vec<u8>)) {
        self.bytes.extend_from_slice(key);
        let key_end = self.bytes.len();
        write_value(&mut self.bytes);
        self.ends.push((key_end, self.bytes.len()));
    }
}

type Convert = fn(Group<'_>, &mut Entries) -> blkdat::Result<()>;

fn as_it_is(group: Group<'_>, entries: &mut Entries) -> blkdat::Result<()> {
    group.for_each(|value| entries.push(group.key(), |out| out.extend_from_slice(value)))
}

fn sum_up(group: Group<'_>, entries: &mut Entries) -> blkdat::Result<()> {
    let (mut totals, mut history) = (Totals::default(), std::mem::take(&mut entries.history));
    history.clear();
    group.for_each(|mut value| {
        let (position, movement): (Position, Movement) = take(&mut value);
        totals.record(movement);
        history.push(position);
    })?;
    history.sort_unstable();
    history.dedup();

    let (earlier, tail) = history.split_at((history.len() - 1) / CHUNK as usize * CHUNK as usize);
    entries.push(group.key(), |out| Account::encode_parts(totals, history.len() as u64, tail, out));
    for (number, chunk) in (0..).zip(earlier.chunks(CHUNK as usize)) {
        entries.push(&keys::chunk(group.key(), number), |out| encode_chunk(chunk, out));
    }
    entries.history = history;
    Ok(())
}

struct Loader<'a> {
    stage: &'static str,
    options: &'a Options,
}

impl Loader<'_> {
    /// Sorts and converts on all threads, while this one writes and shows each entry to `seen`.
    fn load(
        &self,
        spill: Spill,
        keyspace: &Keyspace,
        convert: Convert,
        mut seen: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let work = move |partition: blkdat::Result<Partition>| {
            let mut entries = Entries::default();
            partition?.for_each_group(|group| convert(group, &mut entries)).map(|()| entries)
        };
        let mut ingestion = keyspace.start_ingestion()?;
        for entries in InOrder::new(spill.into_partitions(self.stage), work, self.options)? {
            let (Entries { bytes, ends, .. }, mut start) = (entries?, 0);
            for (key_end, end) in ends {
                let (key, value) = (&bytes[start..key_end], &bytes[key_end..end]);
                seen(key, value)?;
                ingestion.write(key, value)?;
                start = end;
            }
        }
        Ok(ingestion.finish()?)
    }
}
