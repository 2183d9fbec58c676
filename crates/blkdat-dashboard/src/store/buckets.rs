//! How many scripts hold how much.

use std::{collections::BTreeMap, ops::Range};

use blkdat::{Network, Script};
use serde::{Deserialize, Serialize};

pub const COIN: u128 = 100_000_000;

/// In coins, in the order of drilling down.
pub const WIDTHS: [u128; 4] = [1000, 100, 10, 1];

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub scripts: i64,
    pub addresses: i64,
    pub balance: i128,
}

impl Counts {
    /// One funded script that enters its bucket, or with a negative sign leaves it.
    pub fn of(script: &[u8], network: Option<Network>, balance: u128, sign: i8) -> Self {
        let has_address = Script::new(script, network).address().is_some();
        let (scripts, balance) = (i64::from(sign), balance as i128 * i128::from(sign));
        Self { scripts, addresses: scripts * i64::from(has_address), balance }
    }

    pub fn add(&mut self, other: Self) {
        self.scripts += other.scripts;
        self.addresses += other.addresses;
        self.balance += other.balance;
    }
}

/// By whole coins.
pub type Classes = BTreeMap<u128, Counts>;

#[derive(Default)]
pub struct Buckets {
    /// For each width, by the bucket's number.
    scales: [BTreeMap<u128, Counts>; 4],
    pub total: Counts,
}

impl Buckets {
    pub fn add(&mut self, coins: u128, counts: Counts) {
        self.total.add(counts);
        for (scale, width) in self.scales.iter_mut().zip(WIDTHS) {
            let bucket = scale.entry(coins / width).or_default();
            bucket.add(counts);
            if bucket.scripts == 0 && bucket.balance == 0 {
                scale.remove(&(coins / width));
            }
        }
    }

    pub fn class(&self, coins: u128) -> Counts {
        self.scales[WIDTHS.len() - 1].get(&coins).copied().unwrap_or_default()
    }

    /// The buckets of one of the widths with these numbers.
    pub fn range(
        &self,
        scale: usize,
        numbers: Range<u128>,
    ) -> impl Iterator<Item = (&u128, &Counts)> + Clone {
        self.scales[scale].range(numbers)
    }
}
