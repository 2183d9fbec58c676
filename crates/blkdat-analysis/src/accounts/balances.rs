//! Balances: each thread adds up what its blocks did to each script, and a spill brings those sums
//! together. The undo records give the spends, so no block depends on another.

use std::{
    ops::Range,
    sync::{Mutex, PoisonError},
};

use blkdat::{BlockRecord, Split};
use blkdat_spill::{Partition, Spill, Writer, memory_budget, put, take, with_spent_outputs};

use super::{
    Accounts, height_of,
    holdings::{Holding, Holdings, Visit},
    query::Selector,
    rules::Rules,
    script_order::script_order,
    sums::{Sums, SumsByScript},
};
use crate::{Error, Result};

/// Visits each payment and spend of a block, with the height at which a payment is overwritten.
#[inline]
pub(super) fn for_each_change(
    block: &BlockRecord,
    rules: &Rules,
    selector: &Selector,
    mut visit: impl FnMut(&[u8], Sums, Option<u32>),
) -> Result<()> {
    let (height, spends) = (height_of(block), block.spends()?);
    for (index, (txid, tx)) in block.txids()?.into_iter().zip(block.transactions()).enumerate() {
        for credit in rules.credits(block, txid, tx) {
            let payment = Sums::payment(credit.output.value(), height);
            selector.select(credit.output.script_pubkey(), |script| {
                visit(script, payment, credit.overwritten_at);
            });
        }
        for (position, coin) in spends.coins(index).enumerate().filter(|_| index > 0) {
            let Some(coin) = coin else {
                let outpoint = tx.inputs().nth(position).expect("a coin's input").outpoint();
                return Err(Error::NoSuchOutput { height, outpoint });
            };
            let spend = Sums::spend(coin.value(), height);
            selector.select(&coin.script_pubkey(), |script| visit(script, spend, None));
        }
    }
    Ok(())
}

/// A key is a script. A value is the first moment that some sums count for, the first that they no
/// longer count for if there is one, and those sums.
pub(super) fn collect(accounts: &Accounts) -> Result<Holdings> {
    let (chain, options) = (&accounts.history, accounts.history.options());
    let rules = Rules::find(chain)?;
    let least_bytes = if accounts.selector.addresses.is_some() { 0 } else { chain.size() / 32 };
    let chain = with_spent_outputs(chain)?;
    let spill = Spill::new(options, script_order(), least_bytes);

    // Most coins are spent soon. A larger table would catch more of them, and leave the cache.
    let room = (memory_budget(options) / 8 / options.thread_count() as u64).min(8 << 20) as usize;
    let start = || Teller { writer: spill.writer(), sums: SumsByScript::default(), moment: 0 };
    // Tellers wait here between splits, so there are no more of them than threads.
    let idle = Mutex::new(Vec::new());
    let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let read = |(), split: Split| {
        let mut teller = lock().pop().unwrap_or_else(start);
        for block in split.blocks() {
            teller.add(&block?, accounts, &rules)?;
            if teller.sums.size() > room {
                teller.flush()?;
            }
        }
        lock().push(teller);
        Ok::<_, Error>(())
    };
    chain.try_fold_splits("reading", || (), read, |(), ()| ())?;
    let tellers = idle.into_inner().unwrap_or_else(PoisonError::into_inner);
    tellers.into_iter().try_for_each(|mut teller| teller.flush())?;
    Ok(Holdings { accounts: accounts.clone(), spill, settle })
}

/// One thread's sums over blocks that all count from the same moment.
struct Teller<'a> {
    writer: Writer<'a>,
    sums: SumsByScript,
    moment: usize,
}

impl Teller<'_> {
    fn add(&mut self, block: &BlockRecord, accounts: &Accounts, rules: &Rules) -> Result<()> {
        let moment = accounts.first_moment_from(height_of(block));
        if moment != self.moment {
            self.flush()?;
            self.moment = moment;
        }
        let mut overwritten = Vec::new();
        for_each_change(block, rules, &accounts.selector, |script, sums, until| match until {
            None => self.sums.add(script, sums),
            Some(height) => overwritten.push((script.to_vec(), sums, height)),
        })?;
        for (script, sums, height) in overwritten {
            let until = accounts.first_moment_from(height);
            if until > moment {
                self.writer.push_with(&script, |value| put(value, &(moment, Some(until), sums)))?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        for (script, sums) in self.sums.iter() {
            self.writer
                .push_with(script, |value| put(value, &(self.moment, None::<usize>, sums)))?;
        }
        self.sums.clear();
        Ok(())
    }
}

fn settle(accounts: &Accounts, partition: Partition, visit: &mut Visit<'_>) -> Result<()> {
    let end = accounts.moments.len();
    // What is added at each moment, and the moments at which anything changes.
    let (mut added, mut changes) = (vec![Sums::NONE; end], Vec::new());
    let mut passing = Vec::<(Range<usize>, Sums)>::new();
    partition.for_each_group(|group| {
        changes.clear();
        passing.clear();
        group.for_each(|mut value| match take::<(usize, Option<usize>, Sums)>(&mut value) {
            (moment, None, sums) => {
                changes.extend(added[moment].is_none().then_some(moment));
                added[moment].add(&sums);
            }
            (moment, Some(until), sums) => {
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
