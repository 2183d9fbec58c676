//! How much memory a job may use, and how a spill divides it.

use std::sync::LazyLock;

use blkdat::Options;
use sysinfo::{MemoryRefreshKind, System};

use crate::pile::SMALLEST_CHUNK;

/// More buys little: what spare memory there is serves the spill files as page cache.
const LARGEST_DEFAULT: u64 = 256 << 20;

/// With one further split, this is enough for a terabyte.
const MOST_PILES: usize = 1024;

/// Larger writes are no quicker.
const AMPLE_CHUNK: usize = 64 << 10;

static DEFAULT: LazyLock<u64> =
    LazyLock::new(|| ram().map_or(LARGEST_DEFAULT, |ram| LARGEST_DEFAULT.min(ram / 4)));

fn ram() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let ram = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (ram > 0).then_some(ram)
}

/// The `memory_limit` option. Its default is 256 MiB, or a quarter of the machine's or the
/// container's memory if that is less.
pub fn memory_budget(options: &Options) -> u64 {
    options.memory_limit.unwrap_or_else(|| *DEFAULT)
}

/// The shares of the budget. A job has up to two spills at a time, one being read and one written,
/// and leaves the rest to its blocks and its output.
#[derive(Clone, Copy)]
pub(crate) struct Shares {
    /// What a spill holds before it writes to disk.
    pub held: usize,
    /// The number of piles that it is divided among.
    pub piles: usize,
    /// What is held of a partition that a thread splits again.
    pub held_by_thread: usize,
    /// The most that is sorted at once. Each thread has several partitions in flight, and what it
    /// makes of one is a few times larger.
    pub partition: usize,
}

impl Shares {
    /// `least_bytes` is a low estimate of what will be spilled, or 0 if there is none.
    pub fn of(options: &Options, least_bytes: u64) -> Self {
        let budget = usize::try_from(memory_budget(options)).unwrap_or(usize::MAX);
        let threads = options.thread_count();
        let mut held = budget / 4;
        let mut piles = (held / SMALLEST_CHUNK).clamp(16, MOST_PILES);
        if least_bytes > 0 && options.memory_limit.is_none() {
            // Fewer piles and less memory keep a modest job in the processor's caches.
            piles = (least_bytes / AMPLE_CHUNK as u64).max(256).min(piles as u64) as usize;
            held = held.min(piles * AMPLE_CHUNK);
        }
        Self {
            held,
            piles,
            held_by_thread: budget / 8 / threads,
            // Above a few megabytes, sorting leaves the processor's cache.
            partition: (budget / 48 / threads).clamp(4 << 10, 2 << 20),
        }
    }
}
