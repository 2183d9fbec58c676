//! Balances: each thread adds up what its blocks did to each script, and a spill brings those sums
//! together. The undo records give the spends, so no block depends on another.

use std::{
    ops::Range,
    sync::{Mutex, PoisonError},
};

use blkdat::{BlockRecord, Chain, Split, in_pool};
use blkdat_spill::{Partition, Spill, memory_budget, put, take, with_spent_outputs};
use rayon::prelude::*;

use super::{
    Accounts, height_of,
    holdings::{Holding, Holdings, Visit},
    query::Selector,
    recent::Recent,
    rules::{Rules, Sightings, note_coinbase},
    script_order::script_order,
    sums::{Change, Sums},
};
use crate::{Error, Result};

/// Visits each payment and spend of a block, with the height at which a payment is overwritten.
#[inline]
pub(super) fn for_each_change(
    block: &BlockRecord,
    rules: &Rules,
    selector: &Selector,
    mut visit: impl FnMut(&[u8], Change, Option<u32>) -> blkdat::Result<()>,
) -> Result<()> {
    let (height, spends) = (height_of(block), block.spends()?);
    for (index, (txid, tx)) in block.txids()?.into_iter().zip(block.transactions()).enumerate() {
        for credit in rules.credits(block, txid, tx) {
            let payment = Change::payment(credit.output.value(), height);
            if let Some(script) = selector.select(credit.output.script_pubkey()) {
                visit(&script, payment, credit.overwritten_at)?;
            }
        }
        if index == 0 {
            continue;
        }
        let mut coins = spends.coins(index);
        while let Some(coin) = coins.next() {
            let Some(coin) = coin else {
                let position = tx.input_count() - coins.len() - 1;
                let outpoint = tx.inputs().nth(position).expect("a coin's input").outpoint();
                return Err(Error::NoSuchOutput { height, outpoint });
            };
            if let Some(script) = selector.select(&coin.script_pubkey()) {
                visit(&script, Change::spend(coin.value(), height), None)?;
            }
        }
    }
    Ok(())
}

pub(super) fn collect(accounts: &Accounts) -> Result<Holdings> {
    let chain = with_spent_outputs(&accounts.history)?;
    // Looking for repeated coinbases beforehand would cost every chain a pass. This way it costs
    // only those whose repeats are not the known ones.
    let expected = Rules::expected(&chain);
    let (mut spill, coinbases) = read(&chain, accounts, &expected)?;
    let found = Rules::find_among(coinbases, &accounts.history)?;
    if found != expected {
        drop(spill);
        (spill, _) = read(&chain, accounts, &found)?;
    }
    Ok(Holdings { accounts: accounts.clone(), spill, settle })
}

/// A key is a script. A value is a change within one moment and, if it is a payment that is
/// overwritten, the first moment that it no longer counts for.
fn read(chain: &Chain, accounts: &Accounts, rules: &Rules) -> Result<(Spill, Sightings)> {
    let options = chain.options();
    let least_bytes = if accounts.selector.addresses.is_some() { 0 } else { chain.size() / 32 };
    let spill = Spill::new(options, script_order(), least_bytes);
    let share = memory_budget(options) / 16 / options.thread_count() as u64;
    let room = share.min(chain.size() / 16) as usize;

    // Tellers wait here between splits, so there are no more of them than threads.
    let idle = Mutex::new(Vec::new());
    let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let read_split = |mut coinbases: Sightings, split: Split| {
        let waiting = lock().pop();
        let mut teller = match waiting {
            Some(teller) => teller,
            None => Teller { recent: Recent::new(spill.writer(), room)?, moment: 0 },
        };
        for block in split.blocks() {
            let block = block?;
            teller.add(&block, accounts, rules)?;
            note_coinbase(&block, height_of(&block), &mut coinbases);
        }
        lock().push(teller);
        Ok::<_, Error>(coinbases)
    };
    let coinbases =
        chain.try_fold_splits("reading", Vec::new, read_split, |a, b| [a, b].concat())?;
    let tellers = idle.into_inner().unwrap_or_else(PoisonError::into_inner);
    in_pool(options, || tellers.into_par_iter().try_for_each(|mut teller| teller.recent.flush()))??;
    Ok((spill, coinbases))
}

/// One thread's sums over blocks that all count from the same moment.
struct Teller<'a> {
    recent: Recent<'a>,
    moment: usize,
}

impl Teller<'_> {
    fn add(&mut self, block: &BlockRecord, accounts: &Accounts, rules: &Rules) -> Result<()> {
        let moment = accounts.first_moment_from(height_of(block));
        if moment != self.moment {
            self.recent.flush()?;
            self.moment = moment;
        }
        for_each_change(block, rules, &accounts.selector, |script, change, overwritten_at| {
            match overwritten_at.map(|height| accounts.first_moment_from(height)) {
                None => self.recent.add(script, change),
                Some(until) if until == moment => Ok(()),
                Some(until) => self.recent.writer.push_with(script, |value| {
                    change.spilled(|change| value.extend_from_slice(change));
                    put(value, &until);
                }),
            }
        })
    }
}

fn settle(accounts: &Accounts, partition: Partition, visit: &mut Visit<'_>) -> Result<()> {
    let end = accounts.moments.len();
    if end == 1 {
        return settle_once(accounts, partition, visit);
    }
    // What is added at each moment, and the moments at which anything changes.
    let (mut added, mut changes) = (vec![Sums::NONE; end], Vec::new());
    let mut passing = Vec::<(Range<usize>, Sums)>::new();
    partition.for_each_group(|group| {
        changes.clear();
        passing.clear();
        group.for_each(|mut value| {
            let sums = Sums::from(Change::take(&mut value));
            let moment = accounts.first_moment_from(sums.first_height);
            if value.is_empty() {
                changes.extend(added[moment].is_none().then_some(moment));
                added[moment].add(&sums);
            } else {
                let until = take(&mut value);
                changes.extend([moment, until]);
                passing.push((moment..until, sums));
            }
        })?;
        changes.push(end);
        changes.sort_unstable();
        changes.dedup();

        let mut lasting = Sums::NONE;
        for &[moment, next] in changes.array_windows() {
            lasting.add(&std::mem::replace(&mut added[moment], Sums::NONE));
            let mut sums = lasting;
            let counted = passing.iter().filter(|(moments, _)| moments.contains(&moment));
            counted.for_each(|(_, passing)| sums.add(passing));
            if !sums.is_none() && accounts.query.keeps(sums.balance()) {
                visit(Holding { moments: moment..next, sums, output: None }, group.key())?;
            }
        }
        Ok(())
    })
}

/// With one moment every change counts, since a payment that is overwritten by then is not spilled.
fn settle_once(accounts: &Accounts, partition: Partition, visit: &mut Visit<'_>) -> Result<()> {
    partition.for_each_group(|group| {
        let mut sums = Sums::NONE;
        group.for_each(|mut value| sums.add(&Change::take(&mut value).into()))?;
        match accounts.query.keeps(sums.balance()) {
            true => visit(Holding { moments: 0..1, sums, output: None }, group.key()),
            false => Ok(()),
        }
    })
}
