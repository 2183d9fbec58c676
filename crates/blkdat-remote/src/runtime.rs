//! Runs async clients for blocking callers.

use std::{
    io, mem,
    pin::pin,
    process,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::Duration,
};

use blkdat::Progress;
use tokio::runtime::{Builder, Runtime};

/// How long a cancelled job may go on waiting for a server.
const CANCEL_CHECK: Duration = Duration::from_millis(50);

/// These threads only move bytes off sockets.
const MOST_WORKERS: usize = 8;

static RUNTIME: PerProcess<Runtime> = PerProcess::new();

/// Waits for a future, or for the job to be cancelled.
///
/// The future is polled on the calling thread, so it can fill borrowed buffers, while the crate's
/// own runtime drives its sockets and timers. Unlike tokio's `block_on`, this works inside another
/// runtime.
pub(crate) fn wait<T>(
    progress: &Progress,
    future: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let runtime = RUNTIME.get_or_make(|| {
        let workers = thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(workers).thread_name("blkdat-remote").enable_all().build()
    })?;
    let _entered = runtime.enter();
    // The budget of a caller's task is renewed only when the task yields, which it now cannot.
    let mut future = pin!(tokio::task::coop::unconstrained(future));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        progress.check().map_err(io::Error::other)?;
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        thread::park_timeout(CANCEL_CHECK);
    }
}

/// Fails if the future takes longer than `limit`.
pub(crate) async fn within<T>(
    limit: Duration,
    future: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    tokio::time::timeout(limit, future).await.unwrap_or_else(|_| {
        let message = format!("no answer in {}", humantime::format_duration(limit));
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    })
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// A value that is made anew after a fork.
///
/// The child has none of the parent's threads and shares its sockets, so it must neither use nor
/// drop the old value.
pub(crate) struct PerProcess<T>(Mutex<Option<(u32, Arc<T>)>>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get_or_make(&self, make: impl FnOnce() -> io::Result<T>) -> io::Result<Arc<T>> {
        let mut slot = self.own_slot();
        match &*slot {
            Some((_, value)) => Ok(value.clone()),
            None => Ok(slot.insert((process::id(), Arc::new(make()?))).1.clone()),
        }
    }

    fn own_slot(&self) -> MutexGuard<'_, Option<(u32, Arc<T>)>> {
        let mut slot = lock(&self.0);
        mem::forget(slot.take_if(|(owner, _)| *owner != process::id()));
        slot
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        self.own_slot().take();
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
