//! The live feed.

use std::{
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        mpsc::{Receiver, sync_channel},
    },
    task::Poll,
    time::Duration,
};

use blkdat_live::{Follow, Follower, Notes, Rolling, now};
use pyo3::prelude::*;

use crate::{
    failure::{Failure, Result},
    job::json,
    source::parse_options,
};

/// Notes beyond these are dropped while nobody iterates.
const MOST_NOTES: usize = 100;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    rpc: String,
    rpc_cookie: Option<PathBuf>,
    source: Option<String>,
    zmq: Option<String>,
    position: Option<PathBuf>,
    restart: bool,
    poll_interval: f64,
    mempool: bool,
    transactions: bool,
    kraken: Vec<String>,
    kraken_url: Option<String>,
    options: Vec<(String, String)>,
}

#[pyclass(module = "blkdat._native", frozen)]
pub struct Feed {
    /// `None` once closed.
    follower: Mutex<Option<Follower>>,
    notes: Mutex<Receiver<String>>,
    rolling: Mutex<Rolling>,
}

#[pymethods]
impl Feed {
    #[new]
    fn new(settings: Settings) -> Result<Self> {
        let options = parse_options(&settings.options)?;
        let interval = Duration::try_from_secs_f64(settings.poll_interval)
            .map_err(|_| Failure::usage("poll_interval must be a number of seconds"))?;
        let (sender, notes) = sync_channel(MOST_NOTES);
        let follower = Follow::new(settings.rpc)
            .cookie(settings.rpc_cookie)
            .source(settings.source)
            .zmq(settings.zmq)
            .position(settings.position)
            .restart(settings.restart)
            .poll_interval(interval)
            .mempool(settings.mempool)
            .transactions(settings.transactions)
            .kraken(settings.kraken, settings.kraken_url.unwrap_or(blkdat_live::KRAKEN_URL.into()))
            .notes(Notes::new(move |note| sender.try_send(note.into()).unwrap_or_default()))
            .options(options)
            .start()?;
        Ok(Self { follower: Some(follower).into(), notes: notes.into(), rolling: Mutex::default() })
    }

    /// Waits a moment at most, extends `lines` by the next events in JSON, and says whether the
    /// feed goes on. Were they returned, a Ctrl-C during the wait would be raised in their place.
    fn poll(&self, py: Python<'_>, lines: &Bound<'_, PyAny>) -> PyResult<bool> {
        let Some(json) = py.detach(|| self.next_json())? else { return Ok(false) };
        let new: Vec<&[u8]> = json.split_inclusive(|&byte| byte == b'\n').collect();
        lines.call_method1("extend", (new,)).map(|_| true)
    }

    fn notes(&self) -> Vec<String> {
        lock(&self.notes).try_iter().collect()
    }

    fn statistics(&self) -> String {
        json(&lock(&self.rolling).statistics(now()))
    }

    fn recent(&self) -> String {
        json(&lock(&self.rolling).recent(now()).collect::<Vec<_>>())
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(lock(&self.follower).take()));
    }
}

impl Feed {
    /// Empty if a moment passes first, and `None` at the end.
    fn next_json(&self) -> Result<Option<Vec<u8>>> {
        match lock(&self.follower).as_mut().map(Follower::poll) {
            Some(Poll::Pending) => Ok(Some(Vec::new())),
            Some(Poll::Ready(Some(events))) => {
                let events = events?;
                lock(&self.rolling).record(&events);
                Ok(Some(events.json_lines()))
            }
            _ => Ok(None),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
