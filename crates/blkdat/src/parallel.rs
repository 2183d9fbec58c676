//! Threads for one job. Each job has its own pool, so that `threads` holds and a forked process
//! inherits none.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc,
        mpsc::{Receiver, sync_channel},
    },
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Options, Result};

fn pool(options: &Options) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(options.thread_count());
    let pool = builder.thread_name(|index| format!("blkdat-{index}")).build();
    pool.map_err(|error| Error::io("starting threads")(std::io::Error::other(error)))
}

/// Runs a job whose rayon iterators use as many threads as the options allow.
pub fn in_pool<T: Send>(options: &Options, job: impl FnOnce() -> T + Send) -> Result<T> {
    Ok(pool(options)?.install(job))
}

type Task<T> = Box<dyn FnOnce() -> T + Send>;

/// The results of work done on several threads, in the order of its inputs.
///
/// Workers run only a little ahead of the consumer, so memory stays bounded. A panic in one of
/// them is resumed in the consumer.
///
/// ```
/// use blkdat::{InOrder, Result, Split, Txid};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// fn txids(split: Split) -> Result<Vec<Vec<Txid>>> {
///     split.blocks().map(|block| block?.txids()).collect()
/// }
///
/// let chain = blkdat::open(data_dir)?;
/// let mut by_height = Vec::new();
/// for unit in InOrder::new(chain.work_units(64 << 10), txids, chain.options())? {
///     by_height.extend(unit?);
/// }
/// assert_eq!(by_height[170], chain.heights(170..).blocks().next().unwrap()?.txids()?);
/// # Ok::<(), blkdat::Error>(())
/// ```
pub struct InOrder<T> {
    tasks: Box<dyn Iterator<Item = Task<T>> + Send>,
    running: VecDeque<Receiver<thread::Result<T>>>,
    pool: ThreadPool,
}

impl<T: Send + 'static> InOrder<T> {
    /// Applies `work` to each input. Nothing runs until the first result is asked for.
    pub fn new<I: Send + 'static>(
        inputs: impl Iterator<Item = I> + Send + 'static,
        work: impl Fn(I) -> T + Send + Sync + 'static,
        options: &Options,
    ) -> Result<Self> {
        let work = Arc::new(work);
        let tasks = inputs.map(move |input| {
            let work = work.clone();
            Box::new(move || work(input)) as Task<T>
        });
        Ok(Self { tasks: Box::new(tasks), running: VecDeque::new(), pool: pool(options)? })
    }
}

impl<T: Send + 'static> Iterator for InOrder<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let room = 2 * self.pool.current_num_threads() + 1 - self.running.len();
        for task in self.tasks.by_ref().take(room) {
            let (sender, receiver) = sync_channel(1);
            // Sending fails only if the consumer has gone, and then nobody wants the result.
            self.pool.spawn_fifo(move || drop(sender.send(catch_unwind(AssertUnwindSafe(task)))));
            self.running.push_back(receiver);
        }
        let result = self.running.pop_front()?.recv().expect("every task sends its result");
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
