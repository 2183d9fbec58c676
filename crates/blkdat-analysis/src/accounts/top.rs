//! The largest holdings at each moment, however many are asked for.

use std::{cmp::Reverse, collections::BinaryHeap};

use blkdat_spill::{Order, Partition, Spill, Writer, memory_budget, put, take};

use super::holdings::{Chunk, Chunks, Holding, Holdings};
use crate::{Result, reader::flatten};

/// Sorts the candidates in a spill, by moment, falling balance, and outpoint or script.
pub(super) fn largest(holdings: Holdings, count: u64) -> Result<Chunks> {
    let accounts = holdings.accounts.clone();
    let (options, moments) = (accounts.history.options(), accounts.moments.len());
    let candidates = Spill::new(options, Order::numbered(moments), 0);

    let affordable = memory_budget(options) / 8 / (16 * moments * options.thread_count()) as u64;
    let start = || Contest {
        writer: candidates.writer(),
        key: Vec::new(),
        leaders: vec![BinaryHeap::new(); if count <= affordable { moments } else { 0 }],
        count,
    };
    holdings.fold(start, Contest::enter, |contest, _| contest)?;

    let (last, mut taken) = (moments - 1, vec![0; moments]);
    let chunks_of = move |partition: blkdat::Result<Partition>| {
        (taken[last] < count).then(|| {
            Chunk::collect(&accounts, |visit| {
                partition?.for_each_group(|group| {
                    group.try_for_each(|mut value| {
                        let holding: Holding = take(&mut value);
                        let taken = &mut taken[holding.moments.start];
                        *taken += 1;
                        if *taken <= count { visit(holding, value) } else { Ok(()) }
                    })
                })
            })
        })
    };
    Ok(flatten(candidates.into_partitions("ranking").map_while(chunks_of)))
}

/// One thread's part in the search.
struct Contest<'a> {
    writer: Writer<'a>,
    key: Vec<u8>,
    /// For each moment, the largest balances so far, if memory allows. They keep nearly all others
    /// out of the spill.
    leaders: Vec<BinaryHeap<Reverse<i128>>>,
    count: u64,
}

impl Contest<'_> {
    fn enter(&mut self, holding: Holding, script: &[u8]) -> Result<()> {
        let balance = holding.sums.balance();
        for moment in holding.moments.clone() {
            if let Some(leaders) = self.leaders.get_mut(moment) {
                if (leaders.len() as u64) < self.count {
                    leaders.push(Reverse(balance));
                } else if let Some(mut least) =
                    leaders.peek_mut().filter(|least| least.0 <= balance)
                {
                    *least = Reverse(balance);
                } else {
                    continue;
                }
            }

            self.key.clear();
            self.key.extend((moment as u32).to_be_bytes());
            self.key.extend((balance ^ i128::MAX).to_be_bytes());
            match holding.output {
                Some(output) => {
                    self.key.extend(output.txid.to_display_bytes());
                    self.key.extend(output.index.to_be_bytes());
                }
                None => self.key.extend_from_slice(script),
            }
            self.writer.push_with(&self.key, |value| {
                put(value, &Holding { moments: moment..moment + 1, ..holding });
                value.extend_from_slice(script);
            })?;
        }
        Ok(())
    }
}
