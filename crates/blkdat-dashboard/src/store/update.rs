//! Adding a block at the tip, or taking the tip out, in one atomic write each.

use std::mem;

use blkdat::BlockRecord;
use blkdat_analysis::Rules;
use fjall::{OwnedWriteBatch, Readable};

use super::{
    REVERSIBLE, State,
    account::{Account, CHUNK, encode_chunk},
    block::{BlockEntry, Changes, Digest, SPANS, hash_keys},
    buckets::{COIN, Classes, Counts},
    keys::{self, Position},
    tables::encode,
};
use crate::{Error, Result, locks::Shared};

/// One block's way into the store or out of it, worked out against the current state.
pub struct Update {
    batch: OwnedWriteBatch,
    block: BlockEntry,
    is_addition: bool,
    classes: Classes,
}

impl Update {
    /// `None` if the block repeats a coinbase, which only a build can account for.
    pub fn add(state: &State, block: &BlockRecord) -> Result<Option<Self>> {
        let (tables, digest) = (&state.tables, Digest::new(block, &state.tables)?);
        if state.about.is_whole && state.find_transaction(digest.txids[0])?.is_some() {
            return Ok(None);
        }
        let (height, changes) = (digest.height, digest.changes(&Rules::default())?);
        let mut update = Self::new(state, digest.entry(), true, &changes)?;
        let batch = &mut update.batch;
        batch.insert(&tables.blocks, height.to_be_bytes(), encode(&update.block));
        digest.spans().for_each(|(key, value)| batch.insert(&tables.spans, key, value));
        hash_keys(height, block.hash(), digest.prefixes())
            .for_each(|key| batch.insert(&tables.hashes, key, []));
        batch.insert(&tables.changes, height.to_be_bytes(), encode(&changes));
        if let Some(settled) = height.checked_sub(REVERSIBLE) {
            batch.remove(&tables.changes, settled.to_be_bytes());
        }
        Ok(Some(update))
    }

    /// `None` if what the tip changed is no longer on record. The source is not read.
    pub fn remove_tip(state: &State) -> Result<Option<Self>> {
        let (tables, tip) = (&state.tables, state.tip()?);
        let BlockEntry { height, hash, transaction_count, .. } = tip;
        let changes = state.snapshot.get(&tables.changes, height.to_be_bytes())?;
        let Some(changes) = changes.filter(|_| Some(height) > state.about.last_repeat) else {
            return Ok(None);
        };
        let changes: Changes = postcard::from_bytes(&changes)?;
        let mut update = Self::new(state, tip, false, &changes)?;
        let batch = &mut update.batch;
        batch.remove(&tables.blocks, height.to_be_bytes());
        for index in (0..transaction_count).step_by(SPANS as usize) {
            batch.remove(&tables.spans, keys::position(Position { height, index }));
        }
        hash_keys(height, hash, changes.prefixes.into_iter())
            .for_each(|key| batch.remove(&tables.hashes, key));
        batch.remove(&tables.changes, height.to_be_bytes());
        Ok(Some(update))
    }

    /// With the accounts, their ranks and the buckets.
    fn new(state: &State, block: BlockEntry, is_addition: bool, changes: &Changes) -> Result<Self> {
        let (tables, classes) = (&state.tables, Classes::new());
        let mut update = Self { batch: tables.database.batch(), block, is_addition, classes };
        for (key, (totals, indexes)) in &changes.accounts {
            let mut account = state.account(key)?;
            let before = account.totals.balance;
            account.totals.add(*totals, if is_addition { 1 } else { -1 });
            for &index in indexes {
                match is_addition {
                    true => update.lengthen(state, key, &mut account, index),
                    false => update.shorten(state, key, &mut account)?,
                }
            }
            let mut value = Vec::new();
            Account::encode_parts(account.totals, account.count, &account.tail, &mut value);
            match account.count {
                0 => update.batch.remove(&tables.accounts, &key[..]),
                _ => update.batch.insert(&tables.accounts, &key[..], value),
            }
            if state.about.is_whole && totals.balance != 0 {
                update.rank(state, key, before, -1)?;
                update.rank(state, key, account.totals.balance, 1)?;
            }
        }
        for (&coins, &change) in &update.classes {
            let mut counts = state.buckets.class(coins);
            counts.add(change);
            match counts.scripts {
                0 => update.batch.remove(&tables.buckets, coins.to_be_bytes()),
                _ => update.batch.insert(&tables.buckets, coins.to_be_bytes(), encode(&counts)),
            }
        }
        Ok(update)
    }

    fn lengthen(&mut self, state: &State, key: &[u8], account: &mut Account, index: u32) {
        if account.tail.len() as u64 == CHUNK {
            let (chunk_key, mut value) = (keys::chunk(key, account.last_chunk()), Vec::new());
            encode_chunk(&mem::take(&mut account.tail), &mut value);
            self.batch.insert(&state.tables.accounts, chunk_key, value);
        }
        account.tail.push(Position { height: self.block.height, index });
        account.count += 1;
    }

    fn shorten(&mut self, state: &State, key: &[u8], account: &mut Account) -> Result<()> {
        account.tail.pop().ok_or(Error::Damaged)?;
        account.count -= 1;
        if account.tail.is_empty() && account.count > 0 {
            account.tail = state.chunk(key, account.last_chunk())?;
            self.batch.remove(&state.tables.accounts, keys::chunk(key, account.last_chunk()));
        }
        Ok(())
    }

    /// Enters an account among the funded ones, or with a negative sign strikes it out.
    fn rank(&mut self, state: &State, key: &[u8], balance: i128, sign: i8) -> Result<()> {
        let Ok(balance @ 1..) = u128::try_from(balance) else { return Ok(()) };
        match sign > 0 {
            true => self.batch.insert(&state.tables.ranks, keys::rank(balance, key), []),
            false => self.batch.remove(&state.tables.ranks, keys::rank(balance, key)),
        }
        let script = keys::script_in(key).ok_or(Error::Damaged)?;
        let counts = Counts::of(script, state.about.network, balance, sign);
        self.classes.entry(balance / COIN).or_default().add(counts);
        Ok(())
    }

    /// Readers go on with the old snapshot while this writes, and then see all of it at once.
    pub fn apply(self, state: &Shared<State>) -> Result<()> {
        let tables = state.read().tables.clone();
        tables.commit(self.batch)?;
        let mut state = state.write();
        state.snapshot = tables.database.snapshot();
        if self.is_addition {
            state.push(&self.block)
        } else {
            state.pop(&self.block)
        }
        self.classes.into_iter().for_each(|(coins, counts)| state.buckets.add(coins, counts));
        Ok(())
    }
}
