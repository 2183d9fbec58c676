//! Work runs on a thread of its own, so that the calling thread is free to release the interpreter,
//! answer Ctrl-C and show progress.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Mutex, PoisonError,
        mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel},
    },
    thread,
    time::{Duration, Instant},
};

use blkdat::Progress;
use pyo3::prelude::*;

use crate::failure::{Failure, Result};

/// How often a waiting thread looks for signals and reports progress.
const TICK: Duration = Duration::from_millis(100);

/// How long an abandoned job is given to remove its files. One that is stuck in a read ends later.
const GRACE: Duration = Duration::from_millis(500);

/// A Python callable that is told the stage, the bytes done and the bytes in all.
pub type Watcher = Option<Py<PyAny>>;

/// An item, the end, or the failure that came instead of it.
type Message<T> = Result<Option<T>>;

/// Where a job puts its items.
pub struct Sink<T> {
    sender: SyncSender<Message<T>>,
    pub progress: Progress,
}

impl<T> Sink<T> {
    /// Waits until there is room, and fails if the job was abandoned.
    pub fn send(&self, item: T) -> Result<()> {
        self.progress.check()?;
        Ok(self.sender.send(Ok(Some(item))).map_err(|_| blkdat::Error::Cancelled)?)
    }
}

/// The items of a running job. Dropping it cancels the job.
pub struct Job<T> {
    /// The lock is never contended; Python objects must be `Sync`.
    receiver: Mutex<Receiver<Message<T>>>,
    progress: Progress,
    /// An item that has arrived, and was not yet given.
    ready: Option<T>,
    outcome: Option<Result<()>>,
    watcher: Watcher,
    reported: Instant,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        watcher: Watcher,
        work: impl FnOnce(&Sink<T>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((sender, receiver), progress) = (sync_channel(1), Progress::default());
        let sink = Sink { sender, progress: progress.clone() };
        let run = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&sink)));
            let outcome = outcome.unwrap_or_else(|panic| Err(Failure::from_panic(&*panic)));
            // Sending fails only if nobody waits for the outcome.
            sink.sender.send(outcome.map(|()| None)).ok();
        };
        let thread = thread::Builder::new().name("blkdat-job".into());
        thread.spawn(run).map_err(blkdat::Error::io("starting a thread"))?;
        let receiver = Mutex::new(receiver);
        Ok(Self {
            receiver,
            progress,
            ready: None,
            outcome: None,
            watcher,
            reported: Instant::now(),
        })
    }

    /// Waits for a tick at most, and says whether an item or the outcome is there.
    pub fn is_ready(&mut self) -> bool {
        if self.ready.is_none() && self.outcome.is_none() {
            match self.receiver().recv_timeout(TICK) {
                Ok(Ok(Some(item))) => self.ready = Some(item),
                Ok(last) => self.outcome = Some(last.map(drop)),
                Err(RecvTimeoutError::Timeout) => return false,
                Err(RecvTimeoutError::Disconnected) => {
                    self.outcome = Some(Err(Failure::from_panic(&"a job vanished")));
                }
            }
        }
        true
    }

    /// The next item, or `None` if a tick passes first. The end and a failure are given for ever.
    pub fn poll(&mut self) -> Option<Message<T>> {
        self.is_ready().then(|| self.outcome.clone().unwrap_or(Ok(())).map(|()| self.ready.take()))
    }

    /// Waits for the next item. After an interruption it can be called again.
    pub fn next(&mut self, py: Python<'_>) -> PyResult<Option<T>> {
        loop {
            py.check_signals()?;
            if let Some(watcher) = self.watcher.as_ref().filter(|_| self.reported.elapsed() >= TICK)
            {
                let stage = self.progress.stage();
                watcher.call1(py, (stage.name, stage.done, stage.total))?;
                self.reported = Instant::now();
            }
            if let Some(message) = py.detach(|| self.poll()) {
                return Ok(message?);
            }
        }
    }
}

impl<T> Job<T> {
    fn receiver(&mut self) -> &Receiver<Message<T>> {
        self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        // What a finished job made may still refer to its progress handle.
        if self.outcome.is_none() {
            self.progress.cancel();
            let deadline = Instant::now() + GRACE;
            let left = || deadline.saturating_duration_since(Instant::now());
            while self.receiver().recv_timeout(left()).is_ok() {}
        }
    }
}

/// Runs a job that has one result.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    watcher: Watcher,
    work: impl FnOnce(Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut job = Job::start(watcher, |sink| sink.send(work(sink.progress.clone())?))?;
    let result = job.next(py)?.expect("the job sends its result or fails");
    job.outcome = Some(Ok(()));
    Ok(result)
}

/// Reports cross to the Python side as JSON.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("reports have only text as keys")
}
