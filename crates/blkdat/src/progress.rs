//! Watching and stopping a job from another thread.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{Error, Result};

/// A handle shared between a job and whoever shows its progress. Clones see the same job.
///
/// ```
/// use blkdat::{Error, Options, Progress};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let progress = Progress::default();
/// let chain = Options::new().progress(progress.clone()).open([data_dir])?;
/// chain.count()?;
/// assert_eq!(progress.stage().done, chain.size());
///
/// progress.cancel();
/// assert!(matches!(chain.count(), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

/// How far a job has come with its current stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// What the job is doing; empty before it starts.
    pub name: &'static str,
    /// Bytes done.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

impl Progress {
    /// Where the job stands.
    pub fn stage(&self) -> Stage {
        let (name, total) = *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        Stage { name, done: self.0.done.load(Relaxed).min(total), total }
    }

    /// Makes the job end soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// For jobs: starts a stage of `total` bytes.
    pub fn begin(&self, name: &'static str, total: u64) {
        *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner) = (name, total);
        self.0.done.store(0, Relaxed);
    }

    /// For jobs: reports more bytes done, and fails if the job was cancelled.
    pub fn advance(&self, bytes: u64) -> Result<()> {
        self.0.done.fetch_add(bytes, Relaxed);
        self.check()
    }

    /// For jobs: fails if the job was cancelled.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
