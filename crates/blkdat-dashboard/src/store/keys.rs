//! The database's keys. Numbers are big-endian, so that keys sort as they do.

use blkdat_spill::Order;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A transaction's place in the chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub height: u32,
    pub index: u32,
}

/// The index under which a block's own hash is filed.
pub const WHOLE_BLOCK: u32 = u32::MAX;

/// The start of a txid or block hash. What it leads to is always checked against the whole hash.
pub type Prefix = [u8; 6];

pub fn prefix(hash: &[u8; 32]) -> Prefix {
    std::array::from_fn(|at| hash[at])
}

pub fn position(Position { height, index }: Position) -> [u8; 8] {
    (u64::from(height) << 32 | u64::from(index)).to_be_bytes()
}

pub fn hash(prefix: Prefix, at: Position) -> [u8; 14] {
    let mut key = [0; 14];
    key[..6].copy_from_slice(&prefix);
    key[6..].copy_from_slice(&position(at));
    key
}

pub fn position_in(hash_key: &[u8]) -> Option<Position> {
    let packed = u64::from_be_bytes(*hash_key.last_chunk()?);
    Some(Position { height: (packed >> 32) as u32, index: packed as u32 })
}

const SPREAD: usize = 4;
const LONG: u8 = u8::MAX;

/// A hash that spreads the keys evenly, the script's length, and the script. So two scripts never
/// share a key, and no key is the start of another. The script must be spendable, and so short.
#[inline]
pub fn write_account(key: &mut Vec<u8>, script: &[u8]) {
    key.extend_from_slice(&xxh3_64(script).to_be_bytes()[..SPREAD]);
    match u8::try_from(script.len()) {
        Ok(length) if length < LONG => key.push(length),
        _ => key.extend([LONG, (script.len() >> 8) as u8, script.len() as u8]),
    }
    key.extend_from_slice(script);
}

pub fn account(script: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(script.len() + SPREAD + 3);
    write_account(&mut key, script);
    key
}

/// `None` for any key but an account's own.
pub fn script_in(account: &[u8]) -> Option<&[u8]> {
    let (length, script) = match *account.get(SPREAD..)? {
        [LONG, high, low, ref script @ ..] => (u16::from_be_bytes([high, low]), script),
        [length, ref script @ ..] => (length.into(), script),
        [] => return None,
    };
    (script.len() == usize::from(length)).then_some(script)
}

/// One of the earlier parts of an account's history.
pub fn chunk(account: &[u8], number: u64) -> Vec<u8> {
    [account, &(number as u32).to_be_bytes()].concat()
}

/// Sorts the richest first: the number of the balance's leading zero bytes, its other bytes
/// inverted, and the account.
pub fn rank(balance: u128, account: &[u8]) -> Vec<u8> {
    let zeros = balance.leading_zeros() as usize / 8;
    [&[zeros as u8], &(!balance).to_be_bytes()[zeros..], account].concat()
}

/// The balance and the account.
pub fn ranked(rank: &[u8]) -> Option<(u128, &[u8])> {
    let (&zeros, rest) = rank.split_first()?;
    let (digits, account) = rest.split_at_checked(16usize.checked_sub(zeros.into())?)?;
    Some((digits.iter().fold(0, |balance, &digit| balance << 8 | u128::from(!digit)), account))
}

/// A balance above zero has fewer than 16 zero bytes, so the first four bits tell nothing.
pub fn order_of_ranks() -> Order {
    Order::ranked(|key| Order::leading_bits(key) << 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_sort_the_richest_first_and_keep_their_parts() {
        let balances = [u128::MAX, 1 << 64, (1 << 64) - 1, 65_536, 257, 256, 255, 1, 0];
        let ranks = balances.map(|balance| rank(balance, b"\xff"));
        assert!(ranks.is_sorted());
        for (balance, rank) in balances.iter().zip(&ranks) {
            assert_eq!(ranked(rank), Some((*balance, &b"\xff"[..])));
        }
    }

    #[test]
    fn an_account_key_holds_its_whole_script() {
        for length in [0, 25, 254, 255, 256, 10_000] {
            let script = vec![0xff; length];
            assert_eq!(script_in(&account(&script)), Some(&script[..]));
            assert_eq!(script_in(&chunk(&account(&script), 0)), None);
        }
    }
}
