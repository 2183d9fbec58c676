//! What some blocks did to one script, and the table in which a thread adds that up.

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
        Self { received: value.into(), utxo_count: 1, ..Self::at(height) }
    }

    #[inline]
    pub fn spend(value: i64, height: u32) -> Self {
        Self { sent: value.into(), utxo_count: -1, ..Self::at(height) }
    }

    #[inline]
    fn at(height: u32) -> Self {
        Self { first_height: height, last_height: height, ..Self::NONE }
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
