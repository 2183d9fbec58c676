//! The index: from hashes and scripts to positions, with totals. Bodies stay in the source.

mod account;
mod block;
pub mod buckets;
mod build;
mod directory;
pub mod keys;
mod look_up;
mod route;
mod state;
mod tables;
pub mod timeline;
mod update;

use std::{mem, path::Path, sync::RwLockReadGuard};

pub use account::Account;
use blkdat::{Chain, Excerpts, Options};
use blkdat_live::Notes;
use blkdat_spill::with_spent_outputs;
pub use block::BlockEntry;
pub use directory::Directory;
pub use look_up::{Body, Confirmed, Resolved};
pub use state::State;

use self::{route::Route, tables::Tables, update::Update};
use crate::{Error, Result, locks::Shared};

/// The blocks at the tip that can be taken out again. A coinbase is spendable at this depth.
const REVERSIBLE: u32 = 100;

pub struct Store {
    state: Shared<State>,
    directory: Directory,
    notes: Notes,
}

impl Store {
    /// Opens or builds the store, and brings it to the chain, whose blocks all have a height.
    pub fn open(directory: Directory, chain: &Chain, notes: Notes) -> Result<Self> {
        let Some(database) = directory.tidy()? else {
            let state = build(&directory, &route::without_early_blocks(chain)?, &notes)?;
            return Ok(Self { state: Shared::new(state), directory, notes });
        };
        let mut state = load(&database, chain.options())?;
        let route = Route::new(&state, chain)?;
        if let Some(reason) = route.obstacle {
            // Nobody reads the old one yet, so the disk need not hold two.
            note_out_of_date(&notes, reason);
            drop(state);
            directory.delete(&database)?;
            state = build(&directory, &route.target, &notes)?;
        }
        let store = Self { state: Shared::new(state), directory, notes };
        if route.obstacle.is_none() {
            store.follow(&route)?;
        }
        Ok(store)
    }

    /// The store does not change while this is held.
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// Makes the store that of the chain, while it is being read. One thread at a time may call it.
    pub fn sync(&self, chain: &Chain) -> Result<()> {
        let route = Route::new(&self.read(), chain)?;
        self.follow(&route)
    }

    fn follow(&self, &Route { ref target, kept, obstacle }: &Route) -> Result<()> {
        let obstacle = if obstacle.is_some() { obstacle } else { self.update(target, kept)? };
        let Some(reason) = obstacle else { return Ok(()) };
        note_out_of_date(&self.notes, reason);
        let fresh = build(&self.directory, target, &self.notes)?;
        let old = mem::replace(&mut *self.state.write(), fresh);
        drop(old);
        self.directory.tidy().map(drop)
    }

    /// Gives the reason if it comes to a step that only a build can make.
    fn update(&self, chain: &Chain, kept: usize) -> Result<Option<&'static str>> {
        if kept == chain.len() && kept == self.read().blocks.len() {
            return Ok(None);
        }
        // A file that is open may have been replaced by a longer one, or deleted.
        let old = mem::replace(&mut self.state.write().excerpts, Excerpts::new(chain.options()));
        // Closing files takes time, so the lock is given up first.
        drop(old);
        while self.read().blocks.len() > kept {
            let update = Update::remove_tip(&self.read())?;
            let Some(update) = update else { return Ok(Some("a reorganisation goes too deep")) };
            update.apply(&self.state)?;
        }
        if kept == chain.len() {
            return Ok(None);
        }
        let new = with_spent_outputs(&chain.slice(kept..chain.len()))?;
        chain.options().progress.begin("adding blocks", new.size());
        for block in new.blocks() {
            let update = Update::add(&self.read(), &block?)?;
            let Some(update) = update else { return Ok(Some("a block repeats a coinbase")) };
            update.apply(&self.state)?;
        }
        Ok(None)
    }
}

fn note_out_of_date(notes: &Notes, reason: &str) {
    notes.add(format_args!("the store is out of date: {reason}"));
}

fn load(database: &Path, options: &Options) -> Result<State> {
    State::load(Tables::open(database, options)?, options)
}

fn build(directory: &Directory, chain: &Chain, notes: &Notes) -> Result<State> {
    notes.add(format_args!("building the store in {}", directory.path().display()));
    let database = directory.next_database()?;
    let attempt = || {
        let tables = Tables::open(&database, chain.options())?;
        build::build(chain, &tables)?;
        let state = State::load(tables, chain.options())?;
        directory.complete(&database).map(|()| state)
    };
    // What cannot be deleted now is at the next start.
    attempt().inspect_err(|_: &Error| drop(directory.delete(&database)))
}
