//! What some blocks did to a script.

use std::{hash::BuildHasher, hint::select_unpredictable, ops::Range};

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};
use serde::{Deserialize, Serialize};

/// Amounts are 128 bits wide, which no chain that fits a disk can overflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Sums {
    pub received: i128,
    pub sent: i128,
    /// Coins made less coins spent.
    pub utxo_count: i64,
    pub first_height: u32,
    pub last_height: u32,
}

impl Sums {
    pub const NONE: Self =
        Self { received: 0, sent: 0, utxo_count: 0, first_height: u32::MAX, last_height: 0 };

    #[inline]
    pub fn payment(value: i64, height: u32) -> Self {
        Change::payment(value, height).into()
    }

    #[inline]
    pub fn spend(value: i64, height: u32) -> Self {
        Change::spend(value, height).into()
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.received += other.received;
        self.sent += other.sent;
        self.utxo_count += other.utxo_count;
        self.first_height = self.first_height.min(other.first_height);
        self.last_height = self.last_height.max(other.last_height);
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.first_height > self.last_height
    }

    #[inline]
    pub fn balance(&self) -> i128 {
        self.received - self.sent
    }
}

/// [`Sums`] of a few payments and spends, in half the space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Change {
    received: i64,
    sent: i64,
    utxo_count: i32,
    first_height: u32,
    last_height: u32,
}

impl Change {
    #[inline]
    pub fn payment(value: i64, height: u32) -> Self {
        Self { received: value, sent: 0, utxo_count: 1, first_height: height, last_height: height }
    }

    #[inline]
    pub fn spend(value: i64, height: u32) -> Self {
        Self { sent: value, utxo_count: -1, ..Self::payment(0, height) }
    }

    #[inline]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self {
            received: self.received.checked_add(other.received)?,
            sent: self.sent.checked_add(other.sent)?,
            utxo_count: self.utxo_count.checked_add(other.utxo_count)?,
            first_height: self.first_height.min(other.first_height),
            last_height: self.last_height.max(other.last_height),
        })
    }

    /// One amount and the heights come first, which is all that a short form keeps.
    #[inline]
    pub fn to_bytes(self) -> [u8; 28] {
        let mut bytes = [0; 28];
        bytes[..8].copy_from_slice(&self.received.to_ne_bytes());
        bytes[8..12].copy_from_slice(&self.first_height.to_ne_bytes());
        bytes[12..16].copy_from_slice(&self.last_height.to_ne_bytes());
        bytes[16..24].copy_from_slice(&self.sent.to_ne_bytes());
        bytes[24..].copy_from_slice(&self.utxo_count.to_ne_bytes());
        bytes
    }

    #[inline]
    pub fn from_bytes(mut bytes: &[u8]) -> Self {
        Self {
            received: i64::from_ne_bytes(next(&mut bytes)),
            first_height: u32::from_ne_bytes(next(&mut bytes)),
            last_height: u32::from_ne_bytes(next(&mut bytes)),
            sent: i64::from_ne_bytes(next(&mut bytes)),
            utxo_count: i32::from_ne_bytes(next(&mut bytes)),
        }
    }

    /// Lends the change as the start of a spilled value. Most changes are one coin's payment, its
    /// spend, or both, and need only one amount. Varints would save little more, and take longer.
    #[inline(always)]
    pub fn spilled<T>(self, lend: impl FnOnce(&[u8]) -> T) -> T {
        let Self { received, sent, utxo_count, first_height, last_height } = self;
        let (amount, coins) = (received | sent, utxo_count.signum());
        let mut value = [LONG as u8; 29];
        if self == Self::short(amount, coins, first_height, last_height) {
            value[0] = coins as u8;
            value[1..].copy_from_slice(&Self { received: amount, ..self }.to_bytes());
            return lend(&value[..17]);
        }
        value[1..].copy_from_slice(&self.to_bytes());
        lend(&value)
    }

    /// Takes what [`spilled`](Self::spilled) lent from the front of a value.
    #[inline(always)]
    pub fn take(value: &mut &[u8]) -> Self {
        match i8::from_ne_bytes(next(value)) {
            LONG => Self::from_bytes(&next::<28>(value)),
            coins => Self::short(
                i64::from_ne_bytes(next(value)),
                coins.into(),
                u32::from_ne_bytes(next(value)),
                u32::from_ne_bytes(next(value)),
            ),
        }
    }

    /// An amount that was paid (1), spent (-1) or both (0).
    #[inline]
    fn short(amount: i64, utxo_count: i32, first_height: u32, last_height: u32) -> Self {
        let received = select_unpredictable(utxo_count >= 0, amount, 0);
        let sent = select_unpredictable(utxo_count <= 0, amount, 0);
        Self { received, sent, utxo_count, first_height, last_height }
    }
}

/// In place of a short change's `utxo_count`.
const LONG: i8 = 2;

#[inline]
fn next<const N: usize>(value: &mut &[u8]) -> [u8; N] {
    let (bytes, rest) = value.split_first_chunk().expect("the bytes of a change");
    *value = rest;
    *bytes
}

impl From<Change> for Sums {
    #[inline]
    fn from(change: Change) -> Self {
        Self {
            received: change.received.into(),
            sent: change.sent.into(),
            utxo_count: change.utxo_count.into(),
            first_height: change.first_height,
            last_height: change.last_height,
        }
    }
}

/// Sums by script, in the order in which the scripts were first seen.
#[derive(Default)]
pub(super) struct SumsByScript {
    /// Positions in `rows`.
    table: HashTable<u32>,
    rows: Vec<(Range<usize>, Sums)>,
    scripts: Vec<u8>,
    hasher: DefaultHashBuilder,
}

impl SumsByScript {
    #[inline]
    pub fn add(&mut self, script: &[u8], sums: Sums) {
        let script_at = |&row: &u32| &self.scripts[self.rows[row as usize].0.clone()];
        let entry = self.table.entry(
            self.hasher.hash_one(script),
            |row| script_at(row) == script,
            |row| self.hasher.hash_one(script_at(row)),
        );
        match entry {
            Entry::Occupied(known) => self.rows[*known.get() as usize].1.add(&sums),
            Entry::Vacant(new) => {
                new.insert(self.rows.len() as u32);
                self.rows.push((self.scripts.len()..self.scripts.len() + script.len(), sums));
                self.scripts.extend_from_slice(script);
            }
        }
    }

    /// About the memory that the rows take.
    #[inline]
    pub fn size(&self) -> usize {
        self.scripts.len() + self.rows.len() * (size_of::<(Range<usize>, Sums)>() + 10)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &Sums)> {
        self.rows.iter().map(|(script, sums)| (&self.scripts[script.clone()], sums))
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.rows.clear();
        self.scripts.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spilled_change_comes_back_and_is_short_if_it_has_one_amount() {
        let amounts = [0, 1, 2, 3, -1, i64::MAX, i64::MIN];
        for (received, sent) in amounts.into_iter().flat_map(|a| amounts.map(|b| (a, b))) {
            for utxo_count in [-2, -1, 0, 1, 2, 256, i32::MIN] {
                let change = Change { received, sent, utxo_count, first_height: 7, last_height: 9 };
                let value = change.spilled(<[u8]>::to_vec);
                let mut rest = &value[..];
                assert_eq!((Change::take(&mut rest), rest.len()), (change, 0));
                let is_short = matches!((received, sent, utxo_count), (_, 0, 1) | (0, _, -1))
                    || (received == sent && utxo_count == 0);
                assert_eq!(value.len() < 28, is_short, "{change:?}");
            }
        }
    }
}
