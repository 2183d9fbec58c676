//! The index: from hashes and scripts to positions, with totals. Bodies stay in the source.

mod account;
mod block;
pub mod buckets;
mod build;
mod directory;
pub mod keys;
mod look_up;
mod state;
mod tables;
pub mod timeline;
mod update;

use std::{collections::HashSet, mem, path::Path, sync::RwLockReadGuard};

pub use account::Account;
use blkdat::{Chain, Excerpts, Options};
use blkdat_spill::with_spent_outputs;
pub use block::BlockEntry;
pub use directory::Directory;
pub use look_up::{Body, Confirmed, Resolved};
pub use state::State;

use self::{tables::Tables, update::Update};
use crate::{Error, Notes, Result, locks::Shared};

/// The blocks at the tip that can be taken out again. A coinbase is spendable at this depth.
const REVERSIBLE: u32 = 100;

/// About how many times faster a build takes in a block than an update does.
const BUILD_ADVANTAGE: u64 = 20;

/// Up to this many bytes, updating is quick in any case.
const SMALL_UPDATE: u64 = 32 << 20;

pub struct Store {
    state: Shared<State>,
    directory: Directory,
    notes: Notes,
}

/// The way from the store to a chain.
enum Route {
    /// Keep this many blocks, and then add the chain's others.
    Keep(usize),
    Build(&'static str),
}

impl Store {
    /// Opens or builds the store, and brings it to the chain, whose blocks all have a height.
    pub fn open(directory: Directory, chain: &Chain, notes: Notes) -> Result<Self> {
        let (options, mut state) = (chain.options(), None);
        if let Some(database) = directory.tidy()? {
            let found = load(&database, options)?;
            match route(&found, &settled(&found, chain))? {
                Route::Keep(_) => state = Some(found),
                Route::Build(reason) => {
                    notes(&format!("the store is out of date: {reason}"));
                    drop(found);
                    directory.delete(&database)?;
                }
            }
        }
        let state = state.map_or_else(|| build(&directory, chain, &notes), Ok)?;
        let store = Self { state: Shared::new(state), directory, notes };
        store.sync(chain)?;
        Ok(store)
    }

    /// The store does not change while this is held.
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// Makes the store that of the chain, while it is being read. One thread at a time may call it.
    pub fn sync(&self, chain: &Chain) -> Result<()> {
        let chain = &settled(&self.read(), chain);
        let route = route(&self.read(), chain)?;
        let reason = match route {
            Route::Build(reason) => reason,
            Route::Keep(kept) => match self.update(chain, kept)? {
                Some(obstacle) => obstacle,
                None => return Ok(()),
            },
        };
        (self.notes)(&format!("the store is out of date: {reason}"));
        let fresh = build(&self.directory, chain, &self.notes)?;
        let old = mem::replace(&mut *self.state.write(), fresh);
        drop(old);
        self.directory.tidy().map(drop)
    }

    /// Gives the reason if it comes to a step that only a build can make.
    fn update(&self, chain: &Chain, kept: usize) -> Result<Option<&'static str>> {
        // A file that is open may have been replaced by a longer one, or deleted.
        self.state.write().excerpts = Excerpts::new(chain.options());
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

fn load(database: &Path, options: &Options) -> Result<State> {
    State::load(Tables::open(database, options)?, options)
}

fn build(directory: &Directory, chain: &Chain, notes: &Notes) -> Result<State> {
    notes(&format!("building the store in {}", directory.path().display()));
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

/// How many blocks the store and the chain start with alike.
fn in_common(state: &State, chain: &Chain) -> usize {
    let pairs = state.blocks.iter().zip(chain.infos());
    pairs
        .take_while(|(ours, info)| {
            Some(ours.height) == info.height && ours.mark == block::mark(info)
        })
        .count()
}

/// A node stores blocks before it connects them, and out of order. Those in a file that has no undo
/// file yet pass for connected, so they are left for later, and so are those beyond a new hole.
fn settled(state: &State, chain: &Chain) -> Chain {
    let kept = in_common(state, chain);
    let old = chain.slice(0..kept);
    let expects_undo = old.infos().any(|info| info.transaction_count > 1) && old.has_undo_files();
    let stays_whole = state.about.is_whole && kept == state.blocks.len();
    let is_early = |&at: &usize| {
        let is_past_hole = chain.info(at).and_then(|info| info.height) != Some(at as u32);
        (stays_whole && is_past_hole) || (expects_undo && !chain.slice(at..at + 1).has_undo_files())
    };
    chain.slice(0..(kept..chain.len()).find(is_early).unwrap_or(chain.len()))
}

fn route(state: &State, chain: &Chain) -> Result<Route> {
    let kept = in_common(state, chain);
    let present: HashSet<_> = chain.files().collect();
    let used: HashSet<_> = state.blocks[..kept].iter().map(|block| block.file).collect();
    let used = used.into_iter().map(|file| state.tables.file(file)).collect::<Result<Vec<_>>>()?;
    let new_bytes = chain.slice(kept..chain.len()).size();

    Ok(if kept == 0 || state.about.is_whole != chain.require_whole_history().is_ok() {
        Route::Build("the source has other heights or another chain")
    } else if state.blocks.len() - kept > REVERSIBLE as usize {
        Route::Build("the source no longer has its last blocks")
    } else if used.iter().any(|file| !present.contains(file.path())) {
        Route::Build("block files have moved")
    } else if state.about.has_undo_files && !chain.slice(0..kept).has_undo_files() {
        Route::Build("undo files are gone")
    } else if state.blocks_without_fees > 0 && !state.about.has_undo_files && chain.has_undo_files()
    {
        Route::Build("undo files have been added")
    } else if new_bytes > SMALL_UPDATE.max(chain.size() / BUILD_ADVANTAGE) {
        Route::Build("so many blocks are new that a build is quicker")
    } else {
        Route::Keep(kept)
    })
}
