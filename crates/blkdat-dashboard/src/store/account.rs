//! A script's totals and history.
//!
//! The history is a list of positions, cut into chunks. The last chunk lies with the totals, so most
//! scripts are one entry, and any page of any history is one or two more.

use serde::{Deserialize, Serialize};

use super::keys::Position;
use crate::Result;

pub const CHUNK: u64 = 256;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub balance: i128,
    pub received: i128,
    pub utxo_count: i64,
}

/// A coin that a script gains or loses.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Movement {
    Paid(i64),
    Spent(i64),
}

impl Totals {
    #[inline]
    pub fn record(&mut self, movement: Movement) {
        match movement {
            Movement::Paid(value) => {
                self.add(Self { balance: value.into(), received: value.into(), utxo_count: 1 }, 1);
            }
            Movement::Spent(value) => {
                self.add(Self { balance: value.into(), received: 0, utxo_count: 1 }, -1);
            }
        }
    }

    #[inline]
    pub fn add(&mut self, other: Self, sign: i8) {
        self.balance += other.balance * i128::from(sign);
        self.received += other.received * i128::from(sign);
        self.utxo_count += other.utxo_count * i64::from(sign);
    }
}

#[derive(Default)]
pub struct Account {
    pub totals: Totals,
    /// The length of the whole history.
    pub count: u64,
    /// Its last chunk, which is empty only if all of it is.
    pub tail: Vec<Position>,
}

impl Account {
    pub fn decode(value: &[u8]) -> Result<Self> {
        let ((totals, count), tail) = postcard::take_from_bytes(value)?;
        Ok(Self { totals, count, tail: decode_chunk(tail)? })
    }

    pub fn balance_in(value: &[u8]) -> Result<i128> {
        Ok(postcard::from_bytes(value)?)
    }

    pub fn encode_parts(totals: Totals, count: u64, tail: &[Position], out: &mut Vec<u8>) {
        append(out, &(totals, count));
        encode_chunk(tail, out);
    }

    /// The number of the chunk that `tail` is.
    pub fn last_chunk(&self) -> u64 {
        self.count.saturating_sub(1) / CHUNK
    }
}

/// Each position is the rise in height and the index.
pub fn encode_chunk(positions: &[Position], out: &mut Vec<u8>) {
    let mut height = 0;
    for position in positions {
        append(out, &(position.height - height, position.index));
        height = position.height;
    }
}

pub fn decode_chunk(mut bytes: &[u8]) -> Result<Vec<Position>> {
    let (mut positions, mut height) = (Vec::with_capacity(bytes.len() / 2), 0);
    while !bytes.is_empty() {
        let ((rise, index), rest): ((u32, u32), _) = postcard::take_from_bytes(bytes)?;
        (height, bytes) = (height + rise, rest);
        positions.push(Position { height, index });
    }
    Ok(positions)
}

#[inline]
fn append(out: &mut Vec<u8>, numbers: &impl Serialize) {
    out.extend_from_slice(postcard::to_slice(numbers, &mut [0; 64]).expect("four numbers fit"));
}
