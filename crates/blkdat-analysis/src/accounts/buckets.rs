//! How many scripts hold how much.

use std::collections::BTreeMap;

use blkdat::Script;
use hashbrown::HashMap;

use super::{Accounts, balances, columns::Row, layout::Layout};
use crate::{Result, reader::Batches};

const COIN: i64 = 100_000_000;

/// The widths of the buckets, and `None` for the powers of ten.
const SCALES: [Option<i64>; 5] =
    [Some(1000 * COIN), Some(100 * COIN), Some(10 * COIN), Some(COIN), None];

pub(super) struct Bucket {
    pub width: Option<i64>,
    pub lower: i128,
    pub upper: i128,
    pub counts: Counts,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub scripts: i64,
    pub addresses: i64,
    pub balance: i128,
}

impl Counts {
    fn add(&mut self, other: Self, sign: i64) {
        self.scripts += sign * other.scripts;
        self.addresses += sign * other.addresses;
        self.balance += i128::from(sign) * other.balance;
    }
}

impl Bucket {
    /// The empty bucket that a balance above zero belongs in.
    fn of(balance: i128, width: Option<i64>) -> Self {
        let (lower, upper) = match width.map(i128::from) {
            Some(width) => (balance / width * width, (balance / width + 1) * width),
            None => (10i128.pow(balance.ilog10()), 10i128.pow(balance.ilog10() + 1)),
        };
        Self { width, lower, upper, counts: Counts::default() }
    }
}

/// The least balance above zero that is in the same bucket on every scale.
fn class(balance: i128) -> i128 {
    Bucket::of(balance, Some(COIN).filter(|&coin| balance >= i128::from(coin))).lower
}

/// A batch for each moment.
pub(super) fn count(accounts: &Accounts, layout: Layout) -> Result<Batches> {
    // A holding enters its class at one moment, and leaves it at another.
    type Changes = HashMap<(usize, i128), Counts>;
    let changes = balances::collect(accounts)?.fold(
        Changes::new,
        |changes, holding, script| {
            let balance = holding.sums.balance();
            if balance > 0 {
                let has_address =
                    Script::new(script, accounts.selector.network).address().is_some();
                let counts = Counts { scripts: 1, addresses: has_address.into(), balance };
                let class = class(balance);
                changes.entry((holding.moments.start, class)).or_default().add(counts, 1);
                changes.entry((holding.moments.end, class)).or_default().add(counts, -1);
            }
            Ok(())
        },
        |mut all, more| {
            more.into_iter().for_each(|(key, counts)| all.entry(key).or_default().add(counts, 1));
            all
        },
    )?;

    let mut changes = changes.into_iter().collect::<BTreeMap<_, _>>().into_iter().peekable();
    let (moments, mut classes) = (accounts.moments.clone(), BTreeMap::<i128, Counts>::new());
    Ok(Box::new((0..moments.len()).map(move |moment| {
        while let Some(((_, class), counts)) = changes.next_if(|((at, _), _)| *at == moment) {
            classes.entry(class).or_default().add(counts, 1);
        }
        classes.retain(|_, counts| counts.scripts > 0);

        let mut batch = layout.batch();
        for bucket in SCALES.into_iter().flat_map(|width| buckets(&classes, width)) {
            batch.push(&Row {
                moment: Some(&moments[moment]),
                bucket: Some(&bucket),
                ..Row::EMPTY
            })?;
        }
        batch.finish()
    })))
}

fn buckets(classes: &BTreeMap<i128, Counts>, width: Option<i64>) -> Vec<Bucket> {
    let mut buckets = Vec::<Bucket>::new();
    for (&class, &counts) in classes {
        match buckets.last_mut().filter(|bucket| class < bucket.upper) {
            Some(bucket) => bucket.counts.add(counts, 1),
            None => buckets.push(Bucket { counts, ..Bucket::of(class, width) }),
        }
    }
    buckets
}
