//! What some blocks did to a script.

use std::{hash::BuildHasher, ops::Range};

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
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Change {
    received: i64,
    sent: i64,
    utxo_count: i32,
    first_height: u32,
    last_height: u32,
}

impl Change {
    #[inline]
    pub const fn payment(value: i64, height: u32) -> Self {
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

    /// Fixed widths take a third more disk than varints, and a fraction of their time.
    #[inline]
    pub fn to_bytes(self) -> [u8; 28] {
        let mut bytes = [0; 28];
        bytes[..8].copy_from_slice(&self.received.to_ne_bytes());
        bytes[8..16].copy_from_slice(&self.sent.to_ne_bytes());
        bytes[16..20].copy_from_slice(&self.utxo_count.to_ne_bytes());
        bytes[20..24].copy_from_slice(&self.first_height.to_ne_bytes());
        bytes[24..].copy_from_slice(&self.last_height.to_ne_bytes());
        bytes
    }

    /// Takes what [`to_bytes`](Self::to_bytes) gave from the front of a value.
    #[inline]
    pub fn take(value: &mut &[u8]) -> Self {
        fn next<const N: usize>(value: &mut &[u8]) -> [u8; N] {
            let (bytes, rest) = value.split_first_chunk().expect("the bytes of a change");
            *value = rest;
            *bytes
        }
        Self {
            received: i64::from_ne_bytes(next(value)),
            sent: i64::from_ne_bytes(next(value)),
            utxo_count: i32::from_ne_bytes(next(value)),
            first_height: u32::from_ne_bytes(next(value)),
            last_height: u32::from_ne_bytes(next(value)),
        }
    }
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
